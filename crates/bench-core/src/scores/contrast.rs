//! One idea against the baseline on one task: which runs are tested, their test, and what tuning says against it.

use std::collections::BTreeSet;

use bench_tracks::table::quoted;

use super::guards::{self, FEWEST_RUNS};
use super::names::{BASELINE, IDEA, option, refuse};
use super::sweep::{Appeal, Losses, Sweep};
use super::table::{ScoreTable, ScoredArm, ScoredRun, ScoredTask, SeedLabel};
use crate::report::{Comparison, Correction, Family, MetricDirection, NextRun, Objection, Rules, Verdict};
use crate::run::{Error, Outcome, Result, ignores_seed, named};

/// The first idea on each task, then the second, and so on, all corrected for each other.
pub(super) fn contrasts<'a>(table: &'a ScoreTable, rules: &'a Rules) -> Result<Vec<ScoreContrast<'a>>> {
    crate::run::checked_alpha(Some(rules.alpha))?;
    let mut contrasts = Vec::new();
    for (idea, task) in (1..table.tasks[0].arms.len()).flat_map(|idea| table.tasks.iter().map(move |it| (idea, it))) {
        contrasts.push(ScoreContrast::new(table, task, idea, rules).map_err(|error| match table.by {
            Some(_) => Error::Input(format!("on {}: {error}", quoted(&task.name))),
            None => error,
        })?);
    }
    let p_values: Vec<_> = contrasts.iter().map(|contrast| contrast.comparison.p_value).collect();
    for (index, contrast) in contrasts.iter_mut().enumerate() {
        contrast.comparison.correction = holm(&p_values, index)?;
        contrast.hear_appeals()?;
    }
    Ok(contrasts)
}

/// The correction of one test for the others, if there are any.
pub(super) fn holm(p_values: &[f64], index: usize) -> Result<Option<Correction>> {
    (p_values.len() > 1).then(|| Correction::holm(Family::Suite, p_values.to_vec(), index)).transpose()
}

/// The arm that is significantly behind, after any correction.
pub(super) fn loser(test: &Comparison) -> Option<usize> {
    [Verdict::Better, Verdict::Worse].iter().position(|&verdict| verdict == test.corrected_verdict())
}

/// Arrays of two hold the baseline and then the idea.
pub(super) struct ScoreContrast<'a> {
    pub table: &'a ScoreTable,
    pub task: &'a ScoredTask,
    pub rules: &'a Rules,
    pub arms: [&'a ScoredArm; 2],
    pub sweeps: Option<[Sweep<'a>; 2]>,
    pub runs: [Vec<&'a ScoredRun>; 2],
    pub scores: [Vec<f64>; 2],
    /// Runs at the chosen configs that no run of the other arm pairs.
    pub left_out: usize,
    pub comparison: Comparison,
    pub objections: Vec<Objection>,
    pub next_runs: Vec<NextRun>,
}

impl<'a> ScoreContrast<'a> {
    fn new(table: &'a ScoreTable, task: &'a ScoredTask, idea: usize, rules: &'a Rules) -> Result<Self> {
        let arms = [&task.arms[0], &task.arms[idea]];
        let losses = Losses::of(&task.arms, MetricDirection::from(rules.direction).sign());
        let sweep = |arm| Sweep::new(arm, &table.swept, losses);
        let sweeps = if table.swept.is_empty() { None } else { Some([sweep(arms[0])?, sweep(arms[1])?]) };
        let runs = [0, 1].map(|at| sweeps.as_ref().map_or(Vec::from_iter(&arms[at].runs), |it| it[at].chosen()));
        guards::refuse_constant(arms[0], &runs[0], BASELINE)?;
        guards::refuse_constant(arms[1], &runs[1], IDEA)?;
        let (scores, left_out, comparison, objections, next_runs) = Default::default();
        let mut new =
            Self { table, task, rules, arms, sweeps, runs, scores, left_out, comparison, objections, next_runs };
        let mut is_paired = new.pair()?;
        new.scores = new.runs.each_ref().map(|runs| runs.iter().map(|run| losses.score(run)).collect());
        if is_paired && !table.names_seeds && !new.has_examples() {
            is_paired = guards::can_pair_in_order(new.scores.each_ref().map(Vec::as_slice))?;
        }
        Ok(Self { comparison: new.test(is_paired, rules)?, ..new })
    }

    pub fn has_examples(&self) -> bool {
        self.runs[0][0].examples.is_some()
    }

    /// The seed of each pair.
    pub fn seeds(&self) -> impl Iterator<Item = &SeedLabel> {
        self.runs[usize::from(self.arms[0].is_deterministic)].iter().map(|run| &run.seed)
    }

    /// Lines the runs up in pairs, and says whether they make any.
    fn pair(&mut self) -> Result<bool> {
        let (has_examples, counts) = (self.has_examples(), self.runs.each_ref().map(Vec::len));
        let is_constant = |runs: &Vec<&ScoredRun>| ignores_seed(&runs.iter().map(|run| run.score).collect::<Vec<_>>());
        if self.arms.iter().all(|arm| arm.is_deterministic) && self.runs.iter().all(is_constant) {
            if !has_examples {
                refuse!("both arms are deterministic, so there is one pair: give a score for each example");
            }
            self.runs.iter_mut().for_each(|runs| runs.truncate(1));
            return Ok(true);
        }
        // An arm with no luck would score the same on each of the other's seeds.
        if let Some(arm) = (0..2).find(|&arm| self.arms[arm].is_deterministic && counts[arm] == 1) {
            self.runs[arm] = vec![self.runs[arm][0]; counts[1 - arm]];
            return Ok(true);
        }
        let seeds = self.runs.each_ref().map(|runs| runs.iter().map(|run| &run.seed).collect::<BTreeSet<_>>());
        let shared = seeds[0].intersection(&seeds[1]).count();
        let (is_sweep, has_seeds) = (self.sweeps.is_some(), self.table.seed_column.is_some());
        if is_sweep && has_seeds && shared >= FEWEST_RUNS && 2 * shared > counts[0].min(counts[1]) {
            (0..2).for_each(|arm| self.runs[arm].retain(|run| seeds[1 - arm].contains(&run.seed)));
            self.left_out = counts[0] + counts[1] - 2 * shared;
            return Ok(true);
        }
        let are_all_shared = counts == [shared; 2] && (has_seeds || !is_sweep);
        // Any order pairs independent runs, and the test on examples needs pairs.
        if (are_all_shared || is_sweep || shared == 0) && (!has_examples || counts[0] == counts[1]) {
            return Ok(are_all_shared || has_examples);
        }
        let arm = usize::from(counts[0] == shared);
        let counts = format!("{} baseline scores and {} idea scores", counts[0], counts[1]);
        let lone = self.runs[arm].iter().find(|run| !seeds[1 - arm].contains(&run.seed));
        let (Some(ScoredRun { seed, place, .. }), Some(column)) = (lone, &self.table.seed_column) else {
            refuse!("there are {counts}, and no seed column ({}) to show which run is missing", named("seed_col"));
        };
        let [has, lacks] = [arm, 1 - arm].map(|arm| quoted(&self.arms[arm].name));
        let problem = format!("seed {} of {has} is missing from {lacks} ({counts})", quoted(&seed.to_string()));
        let without = option("where", &format!("{column}!={seed}"));
        refuse!("{place}: {problem}: add that run, or leave the seed out with {without}")
    }

    fn test(&self, is_paired: bool, rules: &Rules) -> Result<Comparison> {
        let [baseline, idea] = &self.scores;
        if !is_paired {
            return Comparison::unpaired(baseline, idea, rules);
        }
        let pairs = || self.runs[0].iter().zip(&self.runs[1]);
        let has_void_pair = pairs().any(|(a, b)| !a.score.is_finite() && !b.score.is_finite());
        let outcome = |run: &ScoredRun| run.examples.iter().cloned().fold(Outcome::default(), Outcome::with_examples);
        let outcomes: Vec<_> = pairs().filter(|_| self.has_examples()).map(|(a, b)| [outcome(a), outcome(b)]).collect();
        let outcomes: Vec<_> = outcomes.iter().map(|pair| pair.each_ref()).collect();
        Comparison::with_examples(baseline, idea, &outcomes, &Rules { has_void_pair, ..rules.clone() })
    }

    /// What each arm could gain by more tuning, if this is a sweep.
    pub fn appeals(&self, loser: Option<usize>) -> Option<[Appeal; 2]> {
        let noise = self.comparison.ends().map_or(0.0, |(low, high)| (high - low) / 2.0);
        let sweeps = self.sweeps.as_ref()?;
        Some([0, 1].map(|arm| sweeps[arm].appeal(noise, loser == Some(arm))))
    }

    /// No arm can be tuned further here, so a result stands only if it would with all that tuning could gain.
    fn hear_appeals(&mut self) -> Result<()> {
        let (rules, test, loser) = (self.rules, &self.comparison, loser(&self.comparison));
        let (Some(appeals), Some(sweeps)) = (self.appeals(loser), &self.sweeps) else { return Ok(()) };
        // After a correction, what is left of a lead must be significant at the corrected level.
        let corrected = test.correction.as_ref().filter(|_| test.survives_correction() && test.p_value > 0.0);
        let ends = match corrected.map(|among| rules.clone().with_alpha(rules.alpha * test.p_value / among.p_value)) {
            Some(stricter) => self.test(test.is_paired(), &stricter)?.ends(),
            None => test.ends(),
        };
        let sign = MetricDirection::from(rules.direction).sign();
        let losses = ends.map(|(low, high)| [sign * low, sign * high]);
        let margin = test.equivalence.as_ref().filter(|within| within.equivalent).map(|within| within.bound);
        let (mut objections, mut runs, is_open) = (Vec::new(), Vec::new(), loser.is_none() && margin.is_none());
        for (arm, appeal) in appeals.into_iter().enumerate() {
            // The least and the most by which this arm may be behind the other.
            let behind = losses.map(|ends| ends.map(|end| if arm == 0 { -end } else { end }));
            let [least, most] = behind.map_or([f64::NEG_INFINITY, f64::INFINITY], |[a, b]| [a.min(b), a.max(b)]);
            let upsets_loss = loser == Some(arm) && appeal.room > 0.0 && appeal.room >= least;
            if upsets_loss || margin.is_some_and(|bound| appeal.room - least >= bound) {
                objections.push(appeal.objection(&self.arms[arm].name));
                runs.extend(appeal.runs);
            } else if is_open && (appeal.room > most || appeal.room.is_infinite()) {
                runs.extend(appeal.runs);
            }
            objections.extend(self.crash_of(arm).filter(|_| loser == Some(1 - arm)));
        }
        if !objections.is_empty() || is_open {
            runs.extend(sweeps.iter().flat_map(Sweep::lacking));
        }
        if objections.is_empty() && !runs.is_empty() {
            objections.push(Objection::new("tuning", "further runs could decide it"));
        }
        self.objections = objections;
        self.ask_for(runs);
        Ok(())
    }

    /// A run that crashed was left out, which flatters a winner if the crash was its own fault.
    pub fn crash_of(&self, arm: usize) -> Option<Objection> {
        let message = format!("a run of {} at its best config crashed", self.arms[arm].name);
        self.sweeps.as_ref()?[arm].has_crashed().then(|| Objection::new("crashed", message))
    }

    /// Adds to the runs that are asked for next.
    pub fn ask_for(&mut self, runs: Vec<NextRun>) {
        for mut run in runs {
            run.config.extend(self.table.by.iter().map(|by| (by.clone(), self.task.name.clone().into())));
            if !self.next_runs.contains(&run) {
                self.next_runs.push(run);
            }
        }
    }
}
