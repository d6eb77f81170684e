//! Keeps or discards an edit in the light of those before it, and records why.

use bench_stats::{Pairs, SignFlip};
use serde_json::Value;

use super::rule::{KeepRule, RunPair, p_value};
use super::summary::summary;
use super::trial::{SCREENING, Trial};
use super::{Edit, SHORT_ID, names};
use crate::report::{Code, Warning};
use crate::run::{Situation, Stop, mean_and_std, median, named, percent};
use crate::runner::{Runner, Work};
use crate::snapshot::listed;
use crate::store::{Basis, BestCommit, Decision, FALSE_KEEP_RATE, Reason, Tries, Try, digest, now};
use crate::study::arms::{BASELINE, IDEA};
use crate::{Error, Experiment, Options, Plan, Result, Run, Stand};

/// Five wins are the least that reach a p of 1/32.
const FEWEST_PAIRS: usize = 5;
const MOST_PAIRS: usize = 100;
/// A longer diff is cut, since every try reads the record of every other.
const LONGEST_DIFF: usize = 1_000_000;

impl Stand {
    /// Screens an edit on two seeds, confirms it on new ones, and records the decision. An edit that already has one
    /// gets it again. The stand must have the edit's [`trainer`](Edit::trainer) and store, and `experiment` is one
    /// command, of [`Commands`](crate::Commands), as both arms.
    pub fn try_edit(&self, edit: &Edit, experiment: Experiment, options: &Options) -> Result<Try> {
        let (command, snapshots) = (experiment.idea.recipe.clone(), &edit.snapshots);
        let mut plan = Plan::new(edit.arms(experiment)?, checked(options)?, FEWEST_PAIRS)?;
        let (tries, mut basis) = (Tries::read(&edit.store)?, self.basis(edit, &plan, &command)?);
        let mut frozen = snapshots.frozen_changes();
        frozen.extend(snapshots.trees.changed.iter().filter(|path| path.ends_with(crate::SPEC_FILE)).cloned());
        if let Some(stored) = tries.standing(&basis).filter(|_| frozen.is_empty()) {
            let warnings = stored.warnings.iter().filter(|warning| !warning.is(Code::EditedMeanwhile));
            return Ok(Try { runs: 0, warnings: warnings.cloned().collect(), ..stored.clone() });
        }

        let mut runner = self.runner(Work::new(2 * SCREENING.pairs, 1.0))?;
        runner.prepare(1.0, plan.sign());
        if let Some((earlier, id)) = tries.on_other_files(&basis).filter(|_| frozen.is_empty()) {
            // A file has changed that may be data or just a log. If a run repeats, the earlier ones still hold.
            let (pair, config) = (earlier.screening[0], earlier.baseline_config.clone());
            let run = Run::new(plan.arms[BASELINE].label(), plan.arms[BASELINE].arm.recipe.clone(), pair.seed, config);
            let screening = |stop: Stop| stop.during(|| Situation::of("screening"));
            let again = edit.explained(runner.play(|table| table.get(&run).map_err(screening)))?;
            if again.validation().or(again.test()) == Some(pair.baseline) {
                basis.baseline_version = id.to_owned();
                snapshots.know_as(&edit.baseline, id)?;
                plan.arms[BASELINE].arm.recipe = edit.recipe(id, &command)?;
            }
        }

        // A baseline that a try has made has stored runs on the seeds that confirmed it.
        let (parent, [lines_added, lines_removed]) = (tries.parent(&basis), snapshots.lines()?);
        let (made, best) = (parent.map(|(made, _)| made), parent.and_then(|(_, best)| best));
        let first_seed = made.and_then(|made| Some(made.confirmation.as_ref()?.first()?.seed)).unwrap_or(0);
        let is_shorter = lines_removed > lines_added;
        let rule = KeepRule { sign: plan.sign(), margin: options.margin, is_shorter, may_be_better: true };
        let mut trial = Trial::new(&plan, rule, first_seed, made.map(|it| &it.config), self.setup.jobs.unwrap_or(1));
        if !frozen.is_empty() {
            trial.lose(Reason::Frozen, format!("it touches {}, which is frozen", listed(&frozen)));
        }
        let trial = edit.explained(edit.hear(trial, &mut runner, &basis, best, &command))?;

        let mut tried = Try { lines_added, lines_removed, ..edit.record(&trial)? };
        tried.summary = summary(&tried, &trial);
        tried.untried_baseline = tries.is_untried(&tried.track, &basis);
        tried.warnings.extend(runner.take_warnings().into_iter().chain(edit.cautions(&tried)));
        basis.best = BestCommit::after(&tried, best);
        edit.store.record_try(&tried, basis, &snapshots.diff("--binary")?)?;
        Ok(tried)
    }

    fn basis(&self, edit: &Edit, plan: &Plan, command: &Value) -> Result<Basis> {
        let (snapshots, experiment) = (&edit.snapshots, &plan.experiment);
        let [knobs, own] =
            [BASELINE, IDEA].map(|arm| Vec::from_iter(plan.arms[arm].knobs.iter().map(ToString::to_string)));
        if knobs != own {
            return Err(Error::option("set", "the arms of a try differ by the edit alone; give both the same values"));
        }
        let command = digest(&(command, knobs, snapshots.folder.to_string_lossy(), plan.sign()));
        Ok(Basis {
            edit: digest(&(&command, &snapshots.trees.base.tree, &snapshots.trees.with_new)),
            base_tree: snapshots.trees.base.tree.clone(),
            tracked_tree: snapshots.trees.of_tracked.clone(),
            start: edit.store.start_of_tries()?,
            terms: digest(&(plan.most_pairs(), &experiment.guards)),
            versions: digest(&(&edit.baseline, &snapshots.idea, plan.options.margin)),
            baseline_version: edit.baseline.clone(),
            best: None,
            command,
        })
    }
}

fn checked(options: &Options) -> Result<&Options> {
    let of_studies = [
        ("protocol", options.protocol.is_legacy()),
        ("max_seeds", options.max_seeds.is_some()),
        ("first_seed", options.first_seed.is_some()),
        ("alpha", options.alpha.is_some()),
        ("vet", options.vets),
        ("ablate", !options.ablate.is_empty()),
        ("predict", !options.predict.is_empty()),
    ];
    if let Some((field, _)) = of_studies.into_iter().find(|&(_, is_given)| is_given) {
        return Err(Error::option(field, format!("a try has one rule; this is for a study, with {}", named("fresh"))));
    }
    if let Some(pairs) = options.seeds.filter(|pairs| !(FEWEST_PAIRS..=MOST_PAIRS).contains(pairs)) {
        let problem = format!("an edit is confirmed on {FEWEST_PAIRS} to {MOST_PAIRS} pairs, not {pairs}");
        return Err(Error::option("seeds", problem));
    }
    Ok(options)
}

impl Edit {
    /// Takes the edit through each step, for as long as it passes.
    fn hear<'a>(
        &self,
        trial: Trial<'a>,
        runner: &mut Runner,
        basis: &Basis,
        best: Option<&BestCommit>,
        command: &Value,
    ) -> Result<Trial<'a>> {
        let mut trial = trial.then(runner, "screening", Trial::screen)?;
        let is_unread = self.seen().watched.get(&self.snapshots.idea) == Some(&false);
        if trial.reason.keeps() && is_unread && trial.screening.iter().all(|it| it.scores.baseline == it.scores.idea) {
            trial.lose(Reason::NotBetter, "no run opened a changed file, so the edit is untested".into());
        }
        if !trial.reason.keeps() {
            return Ok(trial);
        }

        // The edit keeps these seeds for good, so neither an interruption nor a new start draws its luck again.
        let seeds = Vec::from_iter((self.store.claim_fresh_seeds(&basis.edit)?..).take(trial.plan.most_pairs()));
        runner.expect(Work::new(2 * seeds.len(), 1.0));
        trial = trial.then(runner, "confirming", |trial, table| trial.confirm(table, &seeds))?;
        let Some(best) = best.filter(|_| trial.reason == Reason::NoWorse) else { return Ok(trial) };
        let name = format!("the best commit so far ({})", &best.commit[..SHORT_ID]);
        let recipe = self.recipe(&self.snapshots.version_at(&best.commit)?, command)?;
        let runs = Vec::from_iter(seeds.iter().map(|&seed| Run::new(&name, recipe.clone(), seed, best.config.clone())));
        trial.then(runner, "confirming", |trial, table| trial.hold_against(table, &runs))
    }

    /// Puts first a failure that is no fault of the version that ran.
    fn explained<T>(&self, result: Result<T>) -> Result<T> {
        match (result, self.seen().trouble.take()) {
            (Err(Error::Interrupted), _) => Err(Error::Interrupted),
            (_, Some(trouble)) => Err(trouble),
            (Err(Error::Run { run, cause }), _) => {
                let (arm, seed) = (run.arm(), run.seed());
                Err(Error::Input(format!("{arm} failed on seed {seed}, so there is no decision: {cause}")))
            }
            (result, _) => result,
        }
    }

    fn record(&self, trial: &Trial) -> Result<Try> {
        let (experiment, snapshots, seen) = (&trial.plan.experiment, &self.snapshots, self.seen());
        let confirming = trial.confirmation.as_deref().unwrap_or_default();
        let latest = if confirming.is_empty() { &trial.screening } else { confirming };
        let (baseline, idea): (Vec<_>, Vec<_>) =
            latest.iter().map(|pair| (pair.scores.baseline, pair.scores.idea)).unzip();
        let pairs = Pairs::new(&baseline, &idea).ok();
        let delta_mean = pairs.as_ref().map(Pairs::mean_difference);
        let complete = pairs.filter(|_| confirming.len() == trial.plan.most_pairs());
        let interval = |pairs: &Pairs| pairs.interval(2.0 * FALSE_KEEP_RATE, &SignFlip::default());
        let seconds = |arm: usize| median(latest.iter().map(|pair| pair.runs[arm].seconds).collect());
        let scores = |pairs: &Vec<RunPair>| pairs.iter().map(|pair| pair.scores).collect();
        let printed = |seed| Some(seen.outputs.get(&seed)?.trim_start().to_owned());
        let mut diff = String::from_utf8_lossy(&snapshots.diff("--patch")?).into_owned();
        if diff.len() > LONGEST_DIFF {
            diff.replace_range(diff.floor_char_boundary(LONGEST_DIFF).., "\n(the rest is cut)\n");
        }
        Ok(Try {
            try_version: 2,
            decision: if trial.reason.keeps() { Decision::Keep } else { Decision::Discard },
            runs: seen.runs,
            reason: trial.reason,
            config: trial.tuners[IDEA].config().clone(),
            baseline_config: trial.tuners[BASELINE].config().clone(),
            score: if trial.uses_val == Some(false) { "test" } else { "val" }.to_owned(),
            metric_direction: Some(experiment.direction.into()),
            screening: scores(&trial.screening),
            confirmation: trial.confirmation.as_ref().map(scores),
            p_value: complete.as_ref().map(|_| p_value(&trial.rule.gains(confirming, trial.reason))).transpose()?,
            delta_mean,
            delta_rel_pct: delta_mean.and_then(|delta| percent(delta, mean_and_std(&baseline).0)),
            ci: complete.as_ref().map(interval).transpose()?.map(Into::into),
            seconds: seconds(BASELINE).zip(seconds(IDEA)).map(Into::into),
            other_metrics: trial.other_metrics.clone(),
            output: trial.failure.clone().and_then(|(seed, cause)| cause.or_else(|| printed(seed))),
            warnings: experiment.warnings.clone(),
            time: now(),
            track: experiment.track.clone(),
            idea: experiment.idea.name.clone(),
            baseline: snapshots.trees.base.id.clone(),
            tree: snapshots.trees.with_new.clone(),
            files: names(&[&snapshots.trees.changed[..], &snapshots.trees.new].concat()),
            linked: names(&snapshots.survey.shared),
            how_to_run: trial.plan.how_to_run(),
            diff,
            ..Try::default()
        })
    }

    fn cautions(&self, tried: &Try) -> impl Iterator<Item = Warning> + use<> {
        let is_tied =
            tried.reason == Reason::NotBetter && tried.screening.first().is_some_and(|it| it.baseline == it.idea);
        let tied = "Both arms gave the same score, so the edit may have changed nothing that runs. If it should have, \
                    both may be using an installed package, a cache, or a file that you have not staged.";
        let edited = "The working tree has changed since this try began. The decision is for the edit as it was then, \
                      which the ledger has, and not for what a commit would now hold.";
        let untried = format!(
            "The commit {:.SHORT_ID$} is not what a try of this loop kept. Whatever it changed is part of the baseline, \
             and is credited to no edit.",
            tried.baseline
        );
        let tied = is_tied.then(|| Warning::of(Code::ChangesNothing, tied));
        let edited = (!self.snapshots.is_current()).then(|| Warning::of(Code::EditedMeanwhile, edited));
        tied.into_iter().chain(edited).chain(tried.untried_baseline.then(|| Warning::of(Code::UntriedCommit, untried)))
    }
}
