//! One arm of a sweep that is already finished: the runs that are tested, and what more tuning could still gain.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bench_tracks::table::quoted;
use serde_json::Value;

use super::axis::{self, Tried};
use super::guards::FEWEST_RUNS;
use super::names::{RATES, is_among, refuse};
use super::table::{ScoredArm, ScoredRun, SeedLabel, Swept};
use crate::report::{Fields, NextRun, Objection, SweepEntry};
use crate::run::{Result, agreement, mean_and_std};

/// Turns the scores of one task into losses, for which lower is better.
#[derive(Clone, Copy)]
pub(super) struct Losses {
    /// The factor on a score, and on a validation score.
    signs: [f64; 2],
    /// The worst finite loss of each kind, which a diverged run gets.
    worst: [f64; 2],
}

impl Losses {
    pub fn of(arms: &[ScoredArm], sign: f64) -> Self {
        let runs = || arms.iter().flat_map(|arm| &arm.runs).filter(|run| run.score.is_finite());
        let (scores, validation): (Vec<f64>, Vec<f64>) =
            runs().filter_map(|run| Some((run.score, run.validation?))).unzip();
        // People choose by a loss and report an accuracy.
        let signs = [sign, if agreement(&scores, &validation) < 0.3 { -sign } else { sign }];
        let worst = |losses: Vec<f64>| losses.into_iter().filter(|loss| loss.is_finite()).fold(f64::MIN, f64::max);
        let of_choice = runs().map(|run| signs[1] * run.validation.unwrap_or(run.score)).collect();
        Self { signs, worst: [worst(runs().map(|run| sign * run.score).collect()), worst(of_choice)] }
    }

    /// The score that counts for a run.
    pub fn score(&self, run: &ScoredRun) -> f64 {
        if run.score.is_finite() { run.score } else { self.signs[0] * self.worst[0] }
    }

    fn tested(&self, run: &ScoredRun) -> f64 {
        self.signs[0] * self.score(run)
    }

    fn chosen_by(&self, run: &ScoredRun) -> f64 {
        let value = run.validation.unwrap_or(run.score);
        if value.is_finite() && run.score.is_finite() { self.signs[1] * value } else { self.worst[1] }
    }
}

/// The runs of one config, by seed.
struct SweptConfig<'a> {
    config: &'a [String],
    runs: BTreeMap<&'a SeedLabel, &'a ScoredRun>,
    /// The seeds on which it crashed once, perhaps through no fault of its own, and has no other run.
    crashed: Vec<&'a SeedLabel>,
}

pub(super) struct Sweep<'a> {
    arm: &'a ScoredArm,
    knobs: &'a [Swept],
    losses: Losses,
    trials: Vec<SweptConfig<'a>>,
    /// The config with the most runs, whose scores show which seeds are lucky.
    anchor: usize,
    /// The best config of those with enough runs to be tested.
    choice: usize,
}

/// What an arm could gain if it were tuned further, and the runs that would show.
pub(super) struct Appeal {
    pub room: f64,
    /// Why the room has no end.
    edge: Option<String>,
    pub runs: Vec<NextRun>,
}

impl Appeal {
    /// Against a result that the room of the arm called `name` would undo.
    pub fn objection(&self, name: &str) -> Objection {
        if let Some(edge) = &self.edge {
            return Objection::new("edge", format!("{name} {edge}"));
        }
        let objection = Objection::new("tuning", format!("{name} was not tuned finely enough to rule out a tie"));
        let advice = "Finer tuning would not settle it, but more seeds may.";
        if self.runs.is_empty() { objection.advising(advice) } else { objection }
    }
}

impl<'a> Sweep<'a> {
    pub fn new(arm: &'a ScoredArm, knobs: &'a [Swept], losses: Losses) -> Result<Self> {
        if !arm.runs.iter().any(|run| run.score.is_finite()) {
            refuse!("no run of {} finished with a finite score", quoted(&arm.name));
        }
        let mut by_config = BTreeMap::<&[String], Vec<&ScoredRun>>::new();
        arm.runs.iter().for_each(|run| by_config.entry(&run.config).or_default().push(run));
        let mut trials: Vec<_> = by_config.into_iter().map(|(config, runs)| SweptConfig::of(config, &runs)).collect();
        trials.retain(|trial| !trial.runs.is_empty());
        let mean = |it: usize| mean_and_std(&Vec::from_iter(trials[it].runs.values().map(|run| losses.chosen_by(run))));
        let most = trials.iter().map(|trial| trial.runs.len()).max().unwrap_or(0);
        let anchor = least((0..trials.len()).filter(|&it| trials[it].runs.len() == most), |it| mean(it).0);
        let mut sweep = Self { arm, knobs, losses, trials, anchor, choice: anchor };
        let levels = sweep.levels(Losses::chosen_by);
        sweep.choice = least(sweep.candidates(), |trial| mean_and_std(&levels[trial]).0);
        Ok(sweep)
    }

    fn candidates(&self) -> impl Iterator<Item = usize> {
        let fewest = self.trials[self.anchor].runs.len().min(FEWEST_RUNS);
        (0..self.trials.len()).filter(move |&trial| self.trials[trial].runs.len() >= fewest)
    }

    /// Each config's losses less the luck of their seeds, so that configs with different seeds can be compared.
    fn levels(&self, loss: fn(&Losses, &ScoredRun) -> f64) -> Vec<Vec<f64>> {
        let anchor = &self.trials[self.anchor].runs;
        let usual = anchor.values().map(|run| loss(&self.losses, run) / anchor.len() as f64).sum::<f64>();
        let luck = |seed| anchor.get(seed).map_or(0.0, |run| loss(&self.losses, run) - usual);
        let level = |run: &&'a ScoredRun| loss(&self.losses, run) - luck(&run.seed);
        self.trials.iter().map(|trial| trial.runs.values().map(level).collect()).collect()
    }

    /// The runs to test. Each seed's config is chosen on the other seeds, so that no run is picked for its own luck.
    pub fn chosen(&self) -> Vec<&'a ScoredRun> {
        let (levels, mut configs) = (self.levels(Losses::chosen_by), HashMap::<_, usize>::new());
        let seeds = self.candidates().flat_map(|trial| self.trials[trial].runs.keys());
        seeds.for_each(|seed| *configs.entry(seed).or_default() += 1);
        // Where configs have seeds of their own, the first runs of all are left out together, and so on.
        let mut folds = BTreeMap::<(Option<&SeedLabel>, usize), BTreeMap<usize, (&ScoredRun, f64)>>::new();
        for trial in self.candidates() {
            let mut lone = 0..;
            for ((seed, run), &level) in self.trials[trial].runs.iter().zip(&levels[trial]) {
                let fold = if configs[seed] > 1 { (Some(*seed), 0) } else { (None, lone.next().unwrap_or(0)) };
                folds.entry(fold).or_default().insert(trial, (run, level));
            }
        }
        let sums: Vec<f64> = levels.iter().map(|levels| levels.iter().sum()).collect();
        let choose = |fold: BTreeMap<usize, (&'a ScoredRun, f64)>| {
            let on_the_others = |trial: usize| match (fold.get(&trial), levels[trial].len() as f64) {
                (Some((_, own)), count) if count > 1.0 => (sums[trial] - own) / (count - 1.0),
                (_, count) => sums[trial] / count,
            };
            Some(fold.get(&least(self.candidates(), on_the_others))?.0)
        };
        let mut runs: Vec<_> = folds.into_values().filter_map(choose).collect();
        if runs.len() < FEWEST_RUNS {
            runs = self.trials[self.choice].runs.values().copied().collect();
        }
        runs.sort_by(|a, b| a.seed.cmp(&b.seed));
        runs
    }

    /// Whether a run at the chosen config crashed, and was left out.
    pub fn has_crashed(&self) -> bool {
        !self.trials[self.choice].crashed.is_empty()
    }

    /// The runs that the chosen config lacks.
    pub fn lacking(&self) -> Vec<NextRun> {
        self.missing(self.trials[self.choice].config)
    }

    /// What a config lacks of as many seeds as any other has, and of enough for a verdict.
    fn missing(&self, config: &[String]) -> Vec<NextRun> {
        let (anchor, trial) = (&self.trials[self.anchor], self.trials.iter().find(|trial| trial.config == config));
        let (has, crashed) = trial.map_or((0, &[][..]), |trial| (trial.runs.len(), &trial.crashed));
        let wanted = anchor.runs.len().max(if self.arm.is_deterministic { 1 } else { FEWEST_RUNS });
        let mut taken: BTreeSet<SeedLabel> = trial.iter().flat_map(|it| it.runs.keys().copied().cloned()).collect();
        // A tracker's ids of runs are no seeds to run again.
        let known = anchor.runs.keys().filter(|seed| matches!(seed, SeedLabel::Number(_)));
        let seeds = crashed.iter().chain(known).copied().cloned().chain((0..).map(SeedLabel::Number));
        let seeds = seeds.filter(|seed| taken.insert(seed.clone())).take(wanted.saturating_sub(has).max(crashed.len()));
        let (arm, config) = (&self.arm.name, fields(self.knobs, config));
        seeds.map(|seed| NextRun { arm: arm.clone(), seed: value(&seed.to_string()), config: config.clone() }).collect()
    }

    /// It looks at the tested score, which can only flatter the arm. `noise` is the least difference that can be shown.
    pub fn appeal(&self, noise: f64, has_lost: bool) -> Appeal {
        let levels: Vec<f64> = self.levels(Losses::tested).iter().map(|levels| mean_and_std(levels).0).collect();
        let best = least([self.choice].into_iter().chain(0..levels.len()), |trial| levels[trial]);
        let config = self.trials[best].config;
        let mut appeal = Appeal { room: levels[self.choice] - levels[best], edge: None, runs: self.missing(config) };
        let is_settled = appeal.runs.is_empty();
        for (index, knob) in self.knobs.iter().enumerate() {
            let number = |config: &[String]| config[index].parse::<f64>().ok().filter(|value| value.is_finite());
            let Some(at) = number(config) else {
                // An arm that was swept in other columns, or has no luck, may be a method with no rate.
                let needs_none = config[index].is_empty() && (self.trials.len() > 1 || self.arm.is_deterministic);
                if is_among(&knob.name, RATES) && !needs_none {
                    let edge = format!("has no number for {}; write its rate, or 0 if it has none", knob.name);
                    (appeal.room, appeal.edge) = (f64::INFINITY, Some(edge));
                }
                continue;
            };
            let tried = self.trials.iter().zip(&levels).filter_map(|(trial, level)| {
                let is_on_line = (0..config.len()).all(|other| other == index || trial.config[other] == config[other]);
                Some(Tried { value: number(trial.config)?, rise: level - levels[best], is_on_line })
            });
            let (room, values) = axis::opening(knob, tried.collect(), at, noise, has_lost);
            appeal.room += room;
            let edge = || format!("did best at {}={at}, with nothing tried beyond it", knob.name);
            appeal.edge = appeal.edge.or(room.is_infinite().then(edge));
            // A config that leads on few runs gets its seeds first, as its lead may be luck.
            for value in values.into_iter().filter(|_| is_settled || best == self.choice) {
                let mut moved = config.to_vec();
                moved[index] = value.to_string();
                appeal.runs.extend(self.missing(&moved));
            }
        }
        appeal
    }

    pub fn config(&self) -> Fields {
        fields(self.knobs, self.trials[self.choice].config)
    }

    /// Each config with the mean of the tested score over its runs.
    pub fn entries(&self) -> Vec<SweepEntry> {
        let entry = |trial: &SweptConfig| {
            let (mean, std) = mean_and_std(&Vec::from_iter(trial.runs.values().map(|run| run.score)));
            let [mean, std] = [mean, std].map(|value| Some(value).filter(|_| mean.is_finite()));
            let other = Fields::from_iter([("n".to_owned(), trial.runs.len().into())]);
            SweepEntry { cfg: fields(self.knobs, trial.config), mean, std, other }
        };
        self.trials.iter().map(entry).collect()
    }
}

impl<'a> SweptConfig<'a> {
    /// A crash counts as a divergence once it is repeated: on the same seed, or in every run of the config.
    fn of(config: &'a [String], runs: &[&'a ScoredRun]) -> Self {
        let never_ran = runs.len() > 1 && runs.iter().all(|run| run.has_crashed);
        let mut trial = Self { config, runs: BTreeMap::new(), crashed: Vec::new() };
        for tries in runs.chunk_by(|a, b| a.seed == b.seed) {
            match tries.iter().find(|run| !run.has_crashed).or(tries.first().filter(|_| never_ran || tries.len() > 1)) {
                Some(run) => drop(trial.runs.insert(&run.seed, run)),
                None => trial.crashed.push(&tries[0].seed),
            }
        }
        trial
    }
}

/// The first of `among` with the least loss.
fn least(among: impl Iterator<Item = usize>, loss: impl Fn(usize) -> f64) -> usize {
    among.min_by(|&a, &b| loss(a).total_cmp(&loss(b))).expect("a sweep has a run that finished")
}

fn value(cell: &str) -> Value {
    cell.parse::<serde_json::Number>().map_or_else(|_| cell.into(), Value::Number)
}

/// A config as a report has it, without the columns that its arm leaves empty.
pub(super) fn fields(knobs: &[Swept], config: &[String]) -> Fields {
    let filled = knobs.iter().zip(config).filter(|(_, cell)| !cell.is_empty());
    filled.map(|(knob, cell)| (knob.name.clone(), value(cell))).collect()
}
