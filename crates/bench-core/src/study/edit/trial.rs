//! The protocol of a try. It gives up as soon as the edit cannot pass.

use std::f64::consts::SQRT_2;

use super::rule::{self, Hurdle, KeepRule, RunPair};
use crate::protocol::{failed_search, order_of_arms, refuse_opposed_scores};
use crate::report::{ExampleEvidence, Objection, OtherMetric};
use crate::run::{DEFAULT_ALPHA, Played, RunTable, Situation, Stop, ignores_seed, named};
use crate::runner::Runner;
use crate::search::{Aim, Tuner};
use crate::store::{FALSE_KEEP_RATE, Reason, TriedPair};
use crate::study::arms::{BASELINE, IDEA};
use crate::{Config, Error, Outcome, Plan, Result, Run};

/// Screening asks for a win on both of its seeds.
pub(super) const SCREENING: Hurdle = Hurdle { pairs: 2, level: 1.0 / 4.0 };

#[derive(Clone)]
pub(super) struct Trial<'a> {
    pub(super) plan: &'a Plan,
    pub(super) rule: KeepRule,
    pub(super) tuners: [Tuner; 2],
    /// How the edit stands so far.
    pub(super) reason: Reason,
    /// The reason in words, where its pairs do not show it.
    pub(super) why: Option<String>,
    pub(super) screening: Vec<RunPair>,
    pub(super) confirmation: Option<Vec<RunPair>>,
    /// The seed on which the edit crashed or diverged, and the cause of a crash.
    pub(super) failure: Option<(u64, Option<String>)>,
    pub(super) other_metrics: Vec<OtherMetric>,
    /// Whether `val` decides. The baseline's first run settles it, so that both arms are judged by the same score.
    pub(super) uses_val: Option<bool>,
    /// Those of screening and tuning.
    seeds: Vec<u64>,
    /// How many pairs can be trained at once.
    width: usize,
}

impl<'a> Trial<'a> {
    /// The baseline is tuned from `config` if it has one.
    pub(super) fn new(plan: &'a Plan, rule: KeepRule, first_seed: u64, config: Option<&Config>, jobs: usize) -> Self {
        let seeds = Vec::from_iter((first_seed..).take(SCREENING.pairs));
        let tuner = |arm| Tuner::new(plan.contender(arm, None).tuner.entrant().clone(), seeds.clone(), None);
        let mut tuners = [BASELINE, IDEA].map(tuner);
        config.inspect(|config| tuners[BASELINE].settle_on(config));
        Self {
            plan,
            rule,
            tuners,
            reason: Reason::Better,
            why: None,
            screening: Vec::new(),
            confirmation: None,
            failure: None,
            other_metrics: Vec::new(),
            uses_val: None,
            seeds,
            width: jobs.div_ceil(2),
        }
    }

    /// Takes one step, unless the edit is out already. Its crash is a discard, where the baseline's is an error.
    pub(super) fn then(
        self,
        runner: &mut Runner,
        phase: &'static str,
        step: impl Fn(&mut Self, &RunTable) -> Played<()>,
    ) -> Result<Self> {
        if !self.reason.keeps() {
            return Ok(self);
        }
        runner.play(|table| {
            let mut next = self.clone();
            match step(&mut next, table) {
                Err(Stop::Failed(Error::Run { run, cause })) if *run.recipe() == *self.plan.arms[IDEA].arm.recipe => {
                    (next.reason, next.failure) = (Reason::Crashed, Some((run.seed(), Some(cause.to_string()))));
                }
                result => result.map_err(|stop| stop.during(|| Situation::of(phase)))?,
            }
            Ok(next)
        })
    }

    pub(super) fn is_tuned(&self) -> bool {
        self.tuners[IDEA].entrant().is_tuned()
    }

    fn run(&self, arm: usize, seed: u64) -> Run {
        let mut run = self.tuners[arm].entrant().run(self.tuners[arm].config(), seed);
        // A crash at the chosen config is no longer a search's own fault.
        run.is_invented = false;
        run
    }

    /// The baseline's runs are stored, so all of its edits share them. An edit takes a step each way from its config.
    fn tune(&mut self, table: &RunTable) -> Played<()> {
        let [baseline, idea] = &mut self.tuners;
        baseline.bracket(table)?;
        baseline.tune(table, Aim::rough(0.0, 0.5))?;
        *idea = Tuner::new(idea.entrant().clone(), self.seeds.clone(), Some(baseline));
        idea.tune(table, Aim::rough(0.0, 1.5))?;
        refuse_opposed_scores([baseline, idea], self.seeds[0])?;
        let behind = idea.pilot_loss(table)? - baseline.pilot_loss(table)?;
        if behind > 0.0 { idea.tune(table, Aim::rough(behind, 0.5)) } else { Ok(()) }
    }

    pub(super) fn screen(&mut self, table: &RunTable) -> Played<()> {
        if self.is_tuned() {
            self.tune(table)?;
        }
        self.screen_at_configs(table)?;
        // The baseline appeals for as long as it is behind, so that an edit cannot win by scaling a knob.
        while self.is_tuned() && self.reason == Reason::Better {
            let gains = self.rule.gains(&self.screening, Reason::Better);
            let (stake, sd) = (gains[0].midpoint(gains[1]), (gains[0] - gains[1]).abs() / SQRT_2);
            let aim = Aim::of_appeal(self.seeds.len() - 1, sd, stake); // The first seed is the pilot's.
            let [baseline, idea] = &mut self.tuners;
            let before = baseline.config().clone();
            baseline.tune(table, aim)?;
            baseline.look_wider(table)?;
            baseline.tune(table, aim)?;
            refuse_opposed_scores([baseline, idea], self.seeds[0])?;
            if *baseline.config() == before {
                if let Some(Objection { message, advice, .. }) = failed_search(baseline, idea) {
                    return Err(Error::Input(format!("{message}. {}", advice.unwrap_or_default())).into());
                }
                if !baseline.room_left(aim).is_some_and(|(room, _)| room >= stake) {
                    break;
                }
                self.rule.may_be_better = false;
            }
            self.screen_at_configs(table)?;
        }
        Ok(())
    }

    fn screen_at_configs(&mut self, table: &RunTable) -> Played<()> {
        self.screening.clear();
        for seed in self.seeds.clone() {
            let Some(pair) = self.pair(table, self.run(BASELINE, seed))? else { break };
            self.screening.push(pair);
            self.reason = self.rule.prospect(&self.screening, SCREENING)?;
            if !self.reason.keeps() {
                break;
            }
        }
        Ok(())
    }

    /// Discards the edit for a reason that its pairs do not show.
    pub(super) fn lose(&mut self, reason: Reason, why: String) {
        (self.reason, self.why) = (reason, Some(why));
    }

    pub(super) fn confirm(&mut self, table: &RunTable, seeds: &[u64]) -> Played<()> {
        let (guards, hurdle) = (&self.plan.experiment.guards, Hurdle { pairs: seeds.len(), level: FALSE_KEEP_RATE });
        let limits_time = guards.iter().all(|guard| guard.metric() != "seconds");
        let mut pairs = Vec::new();
        self.confirmation = Some(Vec::new());
        for (index, &seed) in seeds.iter().enumerate() {
            if index % self.width == 0 {
                let in_order =
                    |&seed: &u64| order_of_arms(self.plan.experiment.idea(), seed).map(|arm| self.run(arm, seed));
                table.get_all(&Vec::from_iter(seeds[index..].iter().take(self.width).flat_map(in_order)))?;
            }
            let Some(pair) = self.pair(table, self.run(BASELINE, seed))? else { return Ok(()) };
            pairs.push(pair);
            self.confirmation = Some(pairs.clone());
            let is_slower = limits_time && rule::is_slower(&pairs, seeds.len());
            self.reason = if is_slower { Reason::Slower } else { self.rule.prospect(&pairs, hurdle)? };
            if !self.reason.keeps() {
                return Ok(());
            }
        }
        self.refuse_ignored_seeds(&pairs)?;
        // A guard on the time gets our own measure, in which the edit has no say.
        let timed =
            |run: &Outcome| if limits_time { run.clone() } else { run.clone().with_metric("seconds", run.seconds) };
        let [baseline, idea] =
            [BASELINE, IDEA].map(|arm| Vec::from_iter(pairs.iter().map(|pair| timed(&pair.runs[arm]))));
        self.other_metrics =
            OtherMetric::all(&Vec::from_iter(&baseline), &Vec::from_iter(&idea), guards, DEFAULT_ALPHA)?;
        if self.rule.overfits(&pairs, self.reason) {
            self.reason = Reason::Overfits;
        } else if self.other_metrics.iter().any(OtherMetric::breaks_guard) {
            self.reason = Reason::Guard;
        }
        Ok(())
    }

    /// Asks the edit to keep within the margin of other runs than the baseline's too, on the confirming seeds.
    pub(super) fn hold_against(&mut self, table: &RunTable, rival: &[Run]) -> Played<()> {
        let (hurdle, mut pairs) = (Hurdle { pairs: rival.len(), level: FALSE_KEEP_RATE }, Vec::new());
        for run in rival {
            pairs.extend(self.pair(table, run.clone())?);
            if !self.rule.may_show(Reason::NoWorse, &pairs, hurdle)? {
                self.lose(Reason::NotBetter, format!("not shown to be within the margin of {}", run.arm()));
                break;
            }
        }
        Ok(())
    }

    /// The edit against a run of its rival. `None` if the edit diverged.
    fn pair(&mut self, table: &RunTable, rival: Run) -> Played<Option<RunPair>> {
        let seed = rival.seed();
        // The rival goes first, so that a command that cannot run at all is an error and no discard.
        let runs = [table.get(&rival)?, table.get(&self.run(IDEA, seed))?];
        let with_scores = runs.iter().find(|run| run.validation().or(run.test()).is_some());
        self.uses_val = self.uses_val.or(with_scores.map(|run| run.validation().is_some()));
        let score = |run: &Outcome| if self.uses_val == Some(false) { run.test() } else { run.validation() };
        // Tuning may choose a config beside a cliff. Its failure scores as the worst of the configs that it tried.
        let tried = self.tuners[BASELINE].entrant().outcomes().filter_map(score);
        let worst_tried = tried.max_by(|a, b| (self.rule.sign * a).total_cmp(&(self.rule.sign * b)));
        let Some(baseline) = score(&runs[BASELINE]).or(self.plan.experiment.worst).or(worst_tried) else {
            let problem = format!("{} diverged on seed {seed}, so there is no decision", rival.arm());
            return Err(Error::Input(format!("{problem}; say what such a run scores with {}", named("worst"))).into());
        };
        let Some(idea) = score(&runs[IDEA]) else {
            (self.reason, self.failure) = (Reason::Diverged, Some((seed, None)));
            return Ok(None);
        };
        if let Some(check) = runs[IDEA].checks.iter().find(|it| it.error.is_none_or(|error| error.abs() > it.tolerance))
        {
            self.lose(Reason::Guard, format!("its math check {} failed", check.name));
            return Ok(None);
        }
        // It refuses runs that were scored on different examples.
        ExampleEvidence::of(&[[&runs[BASELINE], &runs[IDEA]]], self.plan.experiment.direction)?;
        Ok(Some(RunPair { scores: TriedPair { seed, baseline, idea }, runs }))
    }

    /// An arm that ignores its seed is one run, which may just be a lucky or an unlucky one.
    fn refuse_ignored_seeds(&self, confirming: &[RunPair]) -> Result<()> {
        for (arm, planned) in self.plan.arms.iter().enumerate().filter(|(_, arm)| !arm.is_deterministic) {
            let pairs = || self.screening.iter().chain(confirming);
            let scores = [Outcome::validation, Outcome::test]
                .map(|score| Vec::from_iter(pairs().filter_map(|it| score(&it.runs[arm]))));
            if scores.iter().all(|scores| ignores_seed(scores)) && scores.iter().any(|scores| scores.len() > 1) {
                return Err(Error::Input(format!(
                    "the score of {} did not change over {} seeds, so those are really one run and there is no \
                     decision. Make the seed drive the training, or declare an arm that truly has no luck with {}",
                    planned.label(),
                    pairs().count(),
                    named("deterministic")
                )));
            }
        }
        Ok(())
    }
}
