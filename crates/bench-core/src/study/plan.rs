//! An experiment and its options, checked and ready to run.

use std::sync::Arc;

use bench_stats::Looks;

use super::arms::{self, IDEA, PlannedArm};
use crate::experiment::{Control, Experiment, Options, Prediction, Requirement};
use crate::protocol::{Contender, Estimate, Terms, grid_size, runs_of_arm};
use crate::report::{Margin, MetricDirection, Rules};
use crate::run::{Error, MAX_PAIRS, PILOT_OFFSET, Protocol, Result, Run, checked_alpha, named};
use crate::runner::Work;
use crate::search::{Entrant, Tuner};

pub(crate) const DEFAULT_PAIRS: usize = 8;
const LAST_LOOK: usize = 64;
const MAX_GRID: usize = 10_000;

/// Pairs for one test among `tests` under Holm's correction: two more than the fewest that could pass
/// it, so that a small loss on one seed is not fatal.
pub(crate) fn pairs_for_family(tests: usize, alpha: f64) -> Result<usize> {
    Ok((bench_stats::min_pairs(alpha / tests.max(1) as f64)? + 2).max(DEFAULT_PAIRS))
}

/// A study that has been checked and not yet run. It prints as what a dry run shows.
#[derive(Clone, Debug, getset::CopyGetters)]
pub struct Plan {
    pub(crate) experiment: Experiment,
    pub(crate) options: Options,
    /// The baseline, the idea, then the ablations.
    pub(crate) arms: Vec<PlannedArm>,
    /// Those of the experiment, and then those of the options.
    pub(super) predictions: Vec<Prediction>,
    /// The seed of the first pair.
    #[getset(get_copy = "pub")]
    pub(crate) first_seed: u64,
    /// The numbers of pairs at which the study may stop, rising.
    pub(crate) looks: Vec<usize>,
    pub(crate) rules: Rules,
    /// In a challenge, the gain below which the study's has faded.
    pub(super) faded_below: Option<Margin>,
    /// How many of the study's own runs each run is worth in time; more than 1 in a challenge.
    pub(super) weight: f64,
    /// The time that all of it is likely to take, if a run of it has been timed.
    pub(super) seconds: Option<f64>,
    pub(super) vetting: Option<VetOutline>,
}

/// What vetting would add to a study that wins.
#[derive(Clone, Debug)]
pub(super) struct VetOutline {
    pub(super) work: Work,
    pub(super) most_runs: usize,
    pub(super) text: String,
    pub(super) json: serde_json::Value,
}

impl Plan {
    /// `default_pairs` applies when the options name no number.
    pub(crate) fn new(experiment: Experiment, options: &Options, default_pairs: usize) -> Result<Self> {
        if let Some(worst) = experiment.worst.filter(|worst| !worst.is_finite()) {
            return Err(Error::option("worst", format!("{worst} is not finite")));
        }
        let experiment = if options.protocol.is_legacy() { experiment.for_classic() } else { experiment };
        let (alpha, arms) = (checked_alpha(options.alpha)?, arms::resolve(&experiment, options)?);
        let predictions = predictions(&experiment, options, &arms)?;
        let for_ablations = if arms.len() > 2 { bench_stats::min_pairs(alpha / (arms.len() - 2) as f64)? } else { 0 };
        let looks = looks(options, default_pairs.max(for_ablations), alpha)?;
        let first_seed = options.first_seed.unwrap_or(0);
        if first_seed.saturating_add(3 * looks[looks.len() - 1] as u64) > PILOT_OFFSET {
            let problem = format!("from {first_seed} the seeds reach {PILOT_OFFSET}, where those of pilots begin");
            return Err(Error::option("first_seed", problem));
        }
        for arm in &arms {
            // Only `classic` tries every combination.
            let largest = arm.knobs.iter().map(|knob| knob.grid().len()).max().unwrap_or(0);
            let size = if options.protocol.is_legacy() { grid_size(&arm.knobs) } else { largest };
            if size > MAX_GRID {
                let problem = format!("the grid of {} has {size} configs; the limit is {MAX_GRID}", arm.role);
                return Err(Error::option("tune", problem));
            }
        }
        let mut rules = Rules::new(experiment.direction).with_alpha(alpha);
        rules.margin = options.margin;
        rules.legacy = options.protocol.is_legacy();
        rules.looks = (looks.len() > 1).then(|| looks.clone());
        Ok(Self {
            experiment,
            options: options.clone(),
            arms,
            predictions,
            first_seed,
            looks,
            rules,
            faded_below: None,
            weight: 1.0,
            seconds: None,
            vetting: None,
        })
    }

    /// The same study with one more knob fixed.
    pub(super) fn with_setting(&self, setting: String) -> Result<Self> {
        let plan = Self::new(self.experiment.clone(), &self.options.clone().set(setting), self.looks[0])?;
        Ok(Self { first_seed: self.first_seed, ..plan })
    }

    /// Whether the study is a confirmation on fresh seeds.
    pub fn is_confirmation(&self) -> bool {
        self.options.fresh
    }

    pub(crate) fn protocol(&self) -> Protocol {
        self.options.protocol
    }

    pub(crate) fn most_pairs(&self) -> usize {
        self.looks[self.looks.len() - 1]
    }

    /// The seeds of the pairs, and as many again for a second test, after which a challenge may need a third.
    pub(super) fn seeds_reserved(&self) -> usize {
        self.most_pairs() * if self.protocol() == Protocol::Strict { 3 } else { 1 }
    }

    /// The factor that turns a score into a loss.
    pub(super) fn sign(&self) -> f64 {
        MetricDirection::from(self.experiment.direction).sign()
    }

    /// Whether a study that cannot be won is of no use. Ablations have something to say even then.
    fn wants_only_a_win(&self) -> bool {
        matches!(self.options.require, Some(Requirement::Helps | Requirement::Holds)) && self.arms.len() == IDEA + 1
    }

    pub(super) fn terms(&self) -> Terms {
        Terms {
            protocol: self.protocol(),
            rules: self.rules.clone(),
            first_seed: self.first_seed,
            looks: self.looks.clone(),
            only_a_win: self.wants_only_a_win(),
            faded_below: self.faded_below,
            idea: self.experiment.idea.name.clone(),
            showings: Default::default(),
        }
    }

    /// An arm that is yet to be tuned. It starts from where a like arm ended, if there is one.
    pub(super) fn contender(&self, arm: usize, like: Option<&Contender>) -> Contender {
        let arm = &self.arms[arm];
        let entrant = Entrant {
            label: arm.label(),
            recipe: Arc::clone(&arm.arm.recipe),
            knobs: arm.knobs.clone(),
            sign: self.sign(),
            worst: self.experiment.worst,
            most_runs: runs_of_arm(self.protocol(), &arm.knobs, self.most_pairs(), Estimate::Most),
            rows: Default::default(),
        };
        let tuner = Tuner::new(entrant, self.terms().tuning_seeds(), like.map(|like| &like.tuner));
        Contender::new(tuner, arm.is_deterministic)
    }

    /// The fewest runs that the study can take, stored ones included.
    pub fn least_runs(&self) -> usize {
        self.runs(if self.wants_only_a_win() { self.looks[0].min(3) } else { self.looks[0] }, Estimate::Least)
    }

    /// The most runs that the study can take, a confirmation aside.
    pub fn most_runs(&self) -> usize {
        let of_vetting = self.vetting.as_ref().map_or(0, |vetting| vetting.most_runs);
        self.runs(self.most_pairs(), Estimate::Most).saturating_add(of_vetting)
    }

    /// The runs up to the first look, if each arm's best settings lie near its grid. With vetting, it is those of a win.
    pub(crate) fn likely_runs(&self) -> usize {
        self.work().runs
    }

    pub(super) fn work(&self) -> Work {
        let is_open = self.least_runs() < self.runs(self.most_pairs(), Estimate::Most);
        let own = Work { is_open, ..Work::new(self.runs(self.looks[0], Estimate::Likely), self.weight) };
        [own].into_iter().chain(self.vetting.as_ref().map(|vetting| vetting.work)).sum()
    }

    /// A run that the study makes whatever its scores: an arm at its starting values, on its first seed.
    pub(super) fn first_run(&self, arm: usize) -> Run {
        let (arm, tuning_seed) = (&self.arms[arm], self.terms().tuning_seeds().first().copied());
        let seed = tuning_seed.filter(|_| arm.is_tuned()).unwrap_or(self.first_seed);
        Run::new(arm.label(), Arc::clone(&arm.arm.recipe), seed, arm.starting_config())
    }

    pub(crate) fn runs(&self, pairs: usize, estimate: Estimate) -> usize {
        let of_arm = |arm: &PlannedArm| {
            let training = runs_of_arm(self.protocol(), &arm.knobs, pairs, estimate);
            training.saturating_add(if arm.arm.probing.is_some() { pairs + 1 } else { 0 })
        };
        self.arms.iter().map(of_arm).fold(0, usize::saturating_add)
    }

    /// A command that gives the same report. A confirmation names its seeds, which are no longer fresh.
    pub(crate) fn how_to_run(&self) -> String {
        let Some(mut words) = self.experiment.command.clone() else {
            return shell_words::join(std::env::args_os().map(|word| word.to_string_lossy().into_owned()));
        };
        // What follows `--` is a program with its own arguments.
        let program = words.split_off(words.iter().position(|word| word == "--").unwrap_or(words.len()));
        words.extend(crate::option_words(&self.options.repeating(self.first_seed, &self.looks)));
        shell_words::join(words.iter().chain(&program))
    }
}

fn looks(options: &Options, default_pairs: usize, alpha: f64) -> Result<Vec<usize>> {
    if options.fresh && options.first_seed.is_some() {
        return Err(Error::option(
            "fresh",
            format!("it picks its own seeds, so it cannot take {}", named("first_seed")),
        ));
    }
    if options.fresh && options.protocol.is_legacy() {
        return Err(Error::option("fresh", "new seeds do not remove classic's bias; confirm under strict"));
    }
    let Some(max_seeds) = options.max_seeds else {
        return match options.seeds.unwrap_or(default_pairs) {
            pairs @ 1..=MAX_PAIRS => Ok(vec![pairs]),
            pairs => Err(Error::option("seeds", format!("{pairs} is not between 1 and {MAX_PAIRS}"))),
        };
    };
    let problem = if options.fresh {
        format!("{} fixes its pairs in advance; use {}", named("fresh"), named("seeds"))
    } else if options.protocol.is_legacy() {
        "classic looks once; use strict or fixed".to_owned()
    } else if options.seeds.is_some_and(|seeds| seeds != DEFAULT_PAIRS) {
        format!("the first look is always at {DEFAULT_PAIRS} pairs; leave out {}", named("seeds"))
    } else if !(DEFAULT_PAIRS..=LAST_LOOK).contains(&max_seeds) {
        format!(
            "{max_seeds} is not between {DEFAULT_PAIRS} and {LAST_LOOK}; for more pairs, fix them with {}",
            named("seeds")
        )
    } else {
        match Looks::up_to(max_seeds, alpha) {
            Ok(looks) => return Ok(looks.planned().to_vec()),
            Err(error) => error.to_string(),
        }
    };
    Err(Error::option("max_seeds", problem))
}

fn predictions(experiment: &Experiment, options: &Options, arms: &[PlannedArm]) -> Result<Vec<Prediction>> {
    let mut predictions = experiment.predictions.clone();
    for text in &options.predict {
        let (probe, side) = text.rsplit_once('=').map_or(("", ""), |(probe, side)| (probe.trim(), side.trim()));
        let claim = format!("The idea's {probe} is {side} than the baseline's.");
        predictions.push(match side {
            "lower" if !probe.is_empty() => Prediction::lower(claim, probe, Control::Baseline),
            "higher" if !probe.is_empty() => Prediction::higher(claim, probe, Control::Baseline),
            _ => return Err(Error::option("predict", format!("`{text}` is not PROBE=lower or PROBE=higher"))),
        });
    }
    for control in predictions.iter().map(Prediction::control) {
        if let Control::Ablation(name) = control
            && arms.iter().all(|arm| arm.role != control.to_string())
        {
            return Err(Error::Input(format!("a prediction's control is the unknown ablation `{name}`")));
        }
    }
    Ok(predictions)
}
