//! The entry point: a trainer, an executor and a store, ready to run plans.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::arms::BASELINE;
use super::conduct::{self, Findings};
use super::plan::{DEFAULT_PAIRS, pairs_for_family};
use super::vet::VetPlan;
use super::{assemble, attempts, budget};
use crate::report::{BenchReport, Report, takes_t_test};
use crate::run::checked_alpha;
use crate::runner::{Progress, Runner, Setup, Work, code_of};
use crate::store::{Ground, Ledger};
use crate::{Cancel, Error, Executor, Experiment, Options, Plan, Result, Store, Trainer};

/// Runs studies.
#[derive(Clone)]
pub struct Stand {
    pub(super) setup: Setup,
    executor: Executor,
}

/// A study whose own runs are done.
pub(super) struct Measured {
    plan: Plan,
    findings: Findings,
    pub(super) bench: BenchReport,
}

impl Stand {
    /// A stand with the default [`Executor`] and no store.
    pub fn new(trainer: impl Trainer + 'static) -> Self {
        Self { setup: Setup::new(trainer), executor: Executor::inline() }.with_executor(Executor::default())
    }

    /// Chooses where runs are trained. Scores do not depend on it.
    pub fn with_executor(self, executor: Executor) -> Self {
        Self { setup: Setup { jobs: executor.jobs(), ..self.setup }, executor }
    }

    /// Keeps every finished run, and the ledger of attempts, in `store`.
    pub fn with_store(self, store: Store) -> Self {
        Self { setup: Setup { store: Some(store), ..self.setup }, ..self }
    }

    /// Trains every run again, even one that the store holds.
    pub fn without_reuse(self) -> Self {
        Self { setup: Setup { reuses_runs: false, ..self.setup }, ..self }
    }

    /// Goes on from the runs that the same commands left in their latest study, with no repeat unless their code has
    /// changed. This is the caller's word that their data and packages have not.
    pub fn resuming(self) -> Self {
        Self { setup: Setup { resumes: true, ..self.setup }, ..self }
    }

    /// Stops with [`Error::MaxRuns`] rather than train more than this many runs in one call.
    pub fn with_max_runs(self, max_runs: usize) -> Self {
        Self { setup: Setup { max_runs: Some(max_runs), ..self.setup }, ..self }
    }

    /// Fails a run that takes longer than this.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { setup: Setup { timeout: Some(timeout), ..self.setup }, ..self }
    }

    /// Stops with [`Error::Interrupted`] soon after `cancel` is set.
    pub fn with_cancel(self, cancel: Cancel) -> Self {
        Self { setup: Setup { cancel, ..self.setup }, ..self }
    }

    /// Calls `observer` whenever the work advances.
    pub fn with_observer(self, observer: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        Self { setup: Setup { observer: Some(Arc::new(observer)), ..self.setup }, ..self }
    }

    /// Checks an experiment against its options. It trains nothing and writes nothing.
    pub fn plan(&self, experiment: Experiment, options: &Options) -> Result<Plan> {
        let mut plan = self.untimed_plan(experiment, options)?;
        plan.vetting = options.vets.then(|| VetPlan::new(&plan)).transpose()?.map(|vetting| vetting.outline(&plan));
        let timed = self
            .setup
            .stored(&plan.first_run(BASELINE))
            .map(|outcome| outcome.seconds)
            .filter(|&seconds| seconds > 0.0);
        plan.seconds = timed.map(|seconds| seconds * plan.work().worth / self.setup.jobs.unwrap_or(1) as f64);
        Ok(plan)
    }

    fn untimed_plan(&self, experiment: Experiment, options: &Options) -> Result<Plan> {
        if !options.fresh {
            return Plan::new(experiment, options, DEFAULT_PAIRS);
        }
        let store = self.setup.store.as_ref().ok_or_else(|| Error::option("fresh", "it needs a store"))?;
        let alpha = checked_alpha(options.alpha)?;
        let tests = Ledger::read(store)?.family_size(ground(&experiment), true) + 1;
        let mut plan = Plan::new(experiment, options, pairs_for_family(tests, alpha)?)?;
        let needed = bench_stats::min_pairs(alpha / tests as f64)?;
        if plan.most_pairs() < needed && !takes_t_test(plan.most_pairs()) {
            let problem = format!(
                "{} pairs cannot pass the correction for confirmation number {tests} on this track; \
                 it takes {needed} or more",
                plan.most_pairs()
            );
            return Err(Error::option("seeds", problem));
        }
        plan.first_seed = store.next_fresh_seed(&self.identity(&plan)?)?;
        Ok(plan)
    }

    /// Runs a study and judges it. With a store, it is entered in the ledger.
    pub fn run(&self, plan: &Plan) -> Result<Report> {
        let mut plan = plan.clone();
        let mut runner = self.runner_for(std::slice::from_ref(&plan))?;
        if let Some(store) = self.setup.store.as_ref().filter(|_| plan.options.fresh) {
            plan.first_seed = store.claim_fresh_seeds(&self.identity(&plan)?)?;
        }
        let measured = self.measure(&plan, &mut runner)?;
        self.judge(measured, &mut runner)
    }

    pub(super) fn runner(&self, expected: Work) -> Result<Runner<'_>> {
        let mut runner = Runner::start(&self.setup, self.executor.start(&self.setup)?)?;
        runner.expect(expected);
        Ok(runner)
    }

    pub(super) fn runner_for(&self, plans: &[Plan]) -> Result<Runner<'_>> {
        let mut runner = self.runner(plans.iter().map(Plan::work).sum())?;
        let has_guards = plans.iter().any(|plan| !plan.experiment.guards.is_empty());
        runner.watch(&Vec::from_iter(plans.iter().flat_map(recipes)), has_guards)?;
        Ok(runner)
    }

    /// Trains the study's own runs, and enters it in the ledger.
    pub(super) fn measure(&self, plan: &Plan, runner: &mut Runner) -> Result<Measured> {
        let started = Instant::now();
        if let Some(store) = self.setup.store.as_ref().filter(|_| !plan.options.fresh) {
            store.claim_seeds(plan.first_seed, plan.seeds_reserved())?;
        }
        let plan = budget::chosen(plan, runner)?;
        let findings = conduct::conduct(&plan, runner, None)?;
        let mut bench = assemble::assemble(&plan, &findings)?;
        bench.warn(runner.take_warnings());
        bench.runtime_sec = Some(started.elapsed().as_secs_f64());
        if let Some(store) = &self.setup.store {
            attempts::record(store, &plan, &bench)?;
        }
        Ok(Measured { plan, findings, bench })
    }

    /// Gathers the rest of the evidence on a win, a confirmation and then vetting, and writes the report.
    pub(super) fn judge(&self, measured: Measured, runner: &mut Runner) -> Result<Report> {
        let (Measured { plan, findings, mut bench }, started) = (measured, Instant::now());
        if let Some(store) = &self.setup.store {
            attempts::weigh(store, &plan, &findings.own, runner, &mut bench)?;
        }
        if plan.options.vets {
            VetPlan::new(&plan)?.run(&plan, &findings.own, runner, &mut bench)?;
        }
        if let Some(store) = &self.setup.store {
            attempts::recall_vetting(store, &plan, &mut bench)?;
        }
        bench.warn(runner.take_warnings());
        bench.runtime_sec = bench.runtime_sec.map(|seconds| seconds + started.elapsed().as_secs_f64());
        let report = assemble::conclude(&plan, bench);
        if let Some(store) = &self.setup.store {
            attempts::record(store, &plan, &report.bench_report)?;
        }
        Ok(report)
    }

    /// Tells whether an unfinished confirmation is this one, whatever its seeds and number of pairs.
    fn identity(&self, plan: &Plan) -> Result<String> {
        let mut parts = vec![plan.protocol().to_string(), plan.experiment.track.clone()];
        for arm in &plan.arms {
            parts.push(arm.arm.recipe.to_string());
            parts.extend(self.setup.trainer.fingerprint(&arm.arm.recipe)?);
            parts.extend(arm.knobs.iter().map(ToString::to_string));
        }
        parts.extend(code_of(&self.setup, &recipes(plan))?);
        Ok(crate::store::digest(&parts))
    }
}

fn recipes(plan: &Plan) -> Vec<&serde_json::Value> {
    plan.arms.iter().map(|arm| &*arm.arm.recipe).collect()
}

fn ground(experiment: &Experiment) -> Ground<'_> {
    Ground::new(&experiment.track, Some(&experiment.versions))
}
