//! Several studies that share their baseline runs and are corrected as one family.

use std::fmt;

use serde_json::{Value, json};

use super::arms::{has_knob, unknown_knob};
use super::plan::{Plan, pairs_for_family};
use super::plan_text::range_of_runs;
use crate::report::{Code, Correction, Family, SuiteReport, Warning, takes_t_test};
use crate::run::{checked_alpha, named};
use crate::{Error, Experiment, Options, Result, Stand};

/// A suite that has been checked and not yet run. It prints as what a dry run shows.
#[derive(Clone, Debug)]
pub struct SuitePlan {
    plans: Vec<Plan>,
    alpha: f64,
    warnings: Vec<Warning>,
}

impl SuitePlan {
    /// What is known to be wrong before anything is trained.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The plan as a JSON object, for programs.
    pub fn to_json(&self) -> Value {
        let studies: Vec<_> = self.plans.iter().map(Plan::to_json).collect();
        json!({"plan_version": 1, "studies": studies, "warnings": self.warnings})
    }
}

impl fmt::Display for SuitePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plans.iter().try_for_each(|plan| writeln!(f, "{plan}"))?;
        let total = |runs: fn(&Plan) -> usize| self.plans.iter().map(runs).fold(0, usize::saturating_add);
        let runs = range_of_runs(total(Plan::least_runs), total(Plan::likely_runs), total(Plan::most_runs));
        let studies = self.plans.len();
        write!(f, "in all, {runs} runs for {studies} comparison(s), less the baseline runs that they share")
    }
}

impl Stand {
    /// Checks a suite. Unless the options name a number of pairs, it takes enough to pass the correction.
    /// A setting applies to the experiments that have its knob.
    pub fn plan_suite(&self, experiments: Vec<Experiment>, options: &Options) -> Result<SuitePlan> {
        let in_advance = format!("a suite fixes its pairs in advance; use {}", named("seeds"));
        let unfit = [
            (options.max_seeds.is_some(), "max_seeds", &*in_advance),
            (options.fresh, "fresh", "a suite explores; confirm each winner in a study of its own"),
            (options.vets, "vet", "a suite explores; vet each winner in a study of its own"),
        ];
        if let Some((_, field, problem)) = unfit.into_iter().find(|(is_given, ..)| *is_given) {
            return Err(Error::option(field, problem));
        }
        let Some(first) = experiments.first() else { return Err(Error::Input("the suite has no study".to_owned())) };
        for setting in &options.settings {
            let (name, _) = setting.parts()?;
            if !experiments.iter().any(|experiment| has_knob(experiment, name)) {
                return Err(unknown_knob(first, name));
            }
        }
        let (alpha, tests) = (checked_alpha(options.alpha)?, experiments.len());
        let enough = pairs_for_family(tests, alpha)?;
        let plan = |experiment: Experiment| {
            let mut options = options.clone();
            options.settings.retain(|setting| setting.parts().is_ok_and(|(name, _)| has_knob(&experiment, name)));
            Plan::new(experiment, &options, enough)
        };
        let plans = experiments.into_iter().map(plan).collect::<Result<Vec<_>>>()?;

        let (pairs, fewest) = (plans[0].most_pairs(), bench_stats::min_pairs(alpha / tests as f64)?);
        let too_few = (pairs < fewest && !takes_t_test(pairs)).then(|| {
            let message = format!(
                "{pairs} pairs cannot pass Holm's correction among {tests} tests, so nothing can be significant. \
                 That takes {fewest}; without {} the suite uses {enough}.",
                named("seeds")
            );
            Warning::of(Code::FamilyTooLarge, message)
        });
        Ok(SuitePlan { plans, alpha, warnings: too_few.into_iter().collect() })
    }

    /// Runs a suite. With a store, each study is also entered in the ledger.
    pub fn run_suite(&self, suite: &SuitePlan) -> Result<SuiteReport> {
        let mut runner = self.runner_for(&suite.plans)?;
        let measured = suite.plans.iter().map(|plan| self.measure(plan, &mut runner)).collect::<Result<Vec<_>>>()?;
        let p_values: Vec<f64> = measured.iter().map(|study| study.bench.comparison.p_value).collect();
        let mut judged = Vec::new();
        for (index, mut study) in measured.into_iter().enumerate() {
            study.bench.comparison.correction = Some(Correction::holm(Family::Suite, p_values.clone(), index)?);
            judged.push(self.judge(study, &mut runner)?);
        }
        Ok(SuiteReport::new(suite.alpha, judged, suite.warnings.clone()))
    }
}
