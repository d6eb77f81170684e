//! Two arms under way: their pairs, and the noise that those show.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::contender::{ArmRuns, Contender};
use super::contrast::{Contrast, verdict};
use super::searches::refuse_opposed_scores;
use super::terms::Terms;
use crate::report::{Objection, Rules, Verdict};
use crate::run::{Config, Error, Outcome, Played, RunTable, Situation, TUNING_SEEDS, mean_and_std, named, together};

pub(super) struct Contest<'a> {
    pub(super) table: &'a RunTable,
    pub(super) terms: &'a Terms,
    pub(super) arms: [Contender; 2],
    pub(super) phase: &'static str,
    /// The seeds of the pairs that are being tested.
    pub(super) seeds: Vec<u64>,
}

impl<'a> Contest<'a> {
    pub(super) fn new(table: &'a RunTable, terms: &'a Terms, arms: [Contender; 2]) -> Self {
        Self { table, terms, arms, phase: "pilot", seeds: Vec::new() }
    }

    /// Both arms' runs on the first of the pairs.
    pub(super) fn first_pairs(&mut self, count: usize) -> Played<[ArmRuns; 2]> {
        let seeds = self.seeds[..count.min(self.seeds.len())].to_vec();
        let in_order = |&seed: &u64| order_of_arms(&self.terms.idea, seed).map(|arm| self.arms[arm].run(seed));
        self.table.get_all(&seeds.iter().flat_map(in_order).collect::<Vec<_>>())?;
        let runs = [self.arms[0].runs(self.table, &seeds)?, self.arms[1].runs(self.table, &seeds)?];
        let (worst_seen, caps) = (Contender::worst_seen(&self.arms), !self.terms.protocol.is_legacy());
        let [baseline, idea] = runs;
        Ok([self.arms[0].side(baseline, worst_seen, caps)?, self.arms[1].side(idea, worst_seen, caps)?])
    }

    /// Both arms' runs on all the pairs. An arm that ignores its seed is one run counted many times, so it is refused.
    pub(super) fn pairs(&mut self) -> Played<[ArmRuns; 2]> {
        let sides = match self.first_pairs(TUNING_SEEDS) {
            // Where neither arm varies, the first few pairs say so and spare the rest.
            Ok(few) if (0..2).all(|arm| self.arms[arm].ignores_seed(&few[arm])) => few,
            _ => self.first_pairs(self.seeds.len())?,
        };
        let who = match [0, 1].map(|arm| self.arms[arm].ignores_seed(&sides[arm])) {
            [false, false] => return Ok(sides),
            [true, true] => "neither arm's score changed".to_owned(),
            [_, is_idea] => {
                format!("the score of {} did not change", self.arms[usize::from(is_idea)].tuner.entrant().label)
            }
        };
        Err(Error::Input(format!(
            "{who} over {} seeds, so those are really one run and there is no verdict. Make the seed drive the \
             initial weights, the batch order or the data split, or declare an arm that truly has no luck with {}",
            sides[0].runs.len(),
            named("deterministic")
        ))
        .into())
    }

    /// Refuses scores that tuning has shown to run in opposite directions.
    pub(super) fn check_directions(&self) -> Played<()> {
        let Some(&seed) = self.terms.tuning_seeds().first() else { return Ok(()) };
        Ok(refuse_opposed_scores(self.arms.each_ref().map(|arm| &arm.tuner), seed)?)
    }

    /// The idea's gain in each pair.
    pub(super) fn gains(&self, [baseline, idea]: &[ArmRuns; 2]) -> Vec<f64> {
        let sign = self.arms[0].tuner.entrant().sign;
        baseline.scores.iter().zip(&idea.scores).map(|(baseline, idea)| sign * (baseline - idea)).collect()
    }

    /// The noise of a pair, and the stake: the larger of the gap and the least effect that the pairs could show.
    /// Both are in the units of the score that chooses configs.
    pub(super) fn noise_and_stake(&self, sides: &[ArmRuns; 2], pairs: usize) -> (f64, f64) {
        let on_validation = |pair: usize| {
            let has_failed = sides.iter().any(|side| side.failed[pair]);
            let [baseline, idea] = sides.each_ref().map(|side| side.runs[pair].validation().filter(|_| !has_failed));
            Some(self.arms[0].tuner.entrant().sign * (baseline? - idea?))
        };
        let gains = self.gains(sides).into_iter().enumerate().map(|(pair, gain)| on_validation(pair).unwrap_or(gain));
        let (gap, sd) = mean_and_sd(&gains.collect::<Vec<_>>());
        (sd, gap.abs().max(2.4 * sd / (pairs as f64).sqrt()))
    }

    pub(super) fn contrast(&mut self, mut objections: Vec<Objection>) -> Played<Contrast> {
        let sides = self.pairs()?;
        let is_planned = self.terms.looks.contains(&self.seeds.len());
        let rules = if is_planned { self.terms.rules.clone() } else { self.terms.rules.at_one_look() };
        objections.extend(together([0, 1].map(|arm| self.divergence(arm, &sides, &rules)))?.into_iter().flatten());
        Ok(Contrast { arms: self.arms.clone(), seeds: self.seeds.clone(), sides, objections, rules })
    }

    /// The worst score seen, which stands in for a diverged run's, may be hardly worse than usual. So a lead must
    /// survive each such pair being lost by as much as any is won.
    fn divergence(&self, arm: usize, sides: &[ArmRuns; 2], rules: &Rules) -> Played<Option<Objection>> {
        let (entrant, mut harsh) = (self.arms[arm].tuner.entrant(), sides.clone());
        let most = self.gains(sides).into_iter().map(f64::abs).fold(0.0, f64::max);
        for (pair, run) in sides[arm].runs.iter().enumerate() {
            if run.test().or(run.trivial_test).or(entrant.worst).is_none() && !sides[1 - arm].failed[pair] {
                harsh[arm].scores[pair] = sides[1 - arm].scores[pair] + entrant.sign * most;
            }
        }
        let leads = |sides| verdict(sides, rules).map(|found| found == [Verdict::Worse, Verdict::Better][arm]);
        let is_undone = harsh[arm].scores != sides[arm].scores && leads(sides)? && !leads(&harsh)?;
        let objection = Objection::new("diverged", format!("{} diverged too often", entrant.label));
        Ok(is_undone.then(|| objection.advising(format!("Say what such a run scores with {}.", named("worst")))))
    }

    pub(super) fn situation(&self) -> Situation {
        let config = |arm: &Contender| {
            let tuned = arm.tuner.entrant().knobs.iter().filter(|knob| knob.is_tuned());
            let values = tuned.filter_map(|knob| Some((knob.name(), arm.tuner.config().get(knob.name())?.clone())));
            (arm.tuner.entrant().label.clone(), values.fold(Config::default(), |all, (name, it)| all.with(name, it)))
        };
        let is_win = |&seed: &u64| {
            let [baseline, idea] = self.arms.each_ref().map(|arm| self.table.get(&arm.run(seed)).ok());
            let loss = |run: Arc<Outcome>| run.test().map_or(f64::MAX, |it| self.arms[0].tuner.entrant().sign * it);
            Some(loss(idea?) < loss(baseline?))
        };
        let finished: Vec<_> = self.seeds.iter().filter_map(is_win).collect();
        let mut situation = Situation::of(self.phase);
        situation.configs = self.arms.iter().filter(|arm| arm.tuner.entrant().is_tuned()).map(config).collect();
        (situation.pairs, situation.wins) = (finished.len(), finished.iter().filter(|&&won| won).count());
        situation
    }
}

/// Drawn for each pair, so that a machine or a dataset that drifts favours neither arm.
pub(crate) fn order_of_arms(idea: &str, seed: u64) -> [usize; 2] {
    let mut order = [0, 1];
    order.shuffle(&mut bench_tracks::stream(seed, "order of arms", idea));
    order
}

/// The mean, and the standard deviation of a sample.
pub(super) fn mean_and_sd(values: &[f64]) -> (f64, f64) {
    let ((mean, std), count) = (mean_and_std(values), values.len() as f64);
    (mean, std * (count / (count - 1.0).max(1.0)).sqrt())
}
