//! Enters a study in the ledger, and confirms a win that the other attempts put in doubt.

use super::plan::{Plan, pairs_for_family};
use crate::protocol::{self, Contrast, Terms};
use crate::report::{BenchReport, Comparison, Confirmation, Correction, Family, Objection, Scores, takes_t_test};
use crate::run::{Result, figure};
use crate::runner::{Runner, Work};
use crate::store::{Attempt, Ledger, Store};

/// The most pairs that take a t-test. Fewer would be a weak confirmation, and save little.
const PAIRS_OF_SMALL_CONFIRMATION: usize = 5;

fn attempt(plan: &Plan, bench: &BenchReport) -> Attempt {
    Attempt::of(bench, plan.options.fresh, plan.how_to_run())
}

pub(super) fn record(store: &Store, plan: &Plan, bench: &BenchReport) -> Result<()> {
    store.record(&attempt(plan, bench))
}

/// Adds to the report of a recorded study all that the ledger has to say. A correction that it has already stays.
pub(super) fn weigh(
    store: &Store,
    plan: &Plan,
    own: &Contrast,
    runner: &mut Runner,
    bench: &mut BenchReport,
) -> Result<()> {
    let attempt = attempt(plan, bench);
    let ledger = Ledger::read(store)?;
    bench.warn(ledger.warnings(&attempt));
    let correction = ledger.correction(&attempt, attempt.p_value)?;
    let is_in_doubt = correction.family == Family::Attempts && correction.p_value > plan.rules.alpha;
    if is_in_doubt && bench.standing().is_win() {
        let known = ledger.confirmation_of(&attempt).cloned();
        bench.confirmation = Some(known.map_or_else(|| confirm(store, &attempt, plan, own, runner), Ok)?);
    }
    let confirming = match &bench.confirmation {
        Some(confirmation) => Some(&confirmation.comparison),
        None => Some(&bench.comparison).filter(|_| correction.family == Family::Confirmations),
    };
    if let Some(test) = confirming.filter(|_| bench.standing().is_win()) {
        let objection = same_examples(test, &ledger, &attempt)?;
        objection.into_iter().for_each(|objection| bench.object(objection));
    }
    bench.comparison.correction.get_or_insert(correction);
    Ok(())
}

/// Running a study again with no vetting, or with less, does not undo what vetting found.
pub(super) fn recall_vetting(store: &Store, plan: &Plan, bench: &mut BenchReport) -> Result<()> {
    let earlier = Ledger::read(store)?.failed_vetting(&attempt(plan, bench));
    if let Some(outcome) = earlier.filter(|_| bench.standing().is_win()) {
        let message = format!("an earlier vetting of these very runs found that the gain {outcome}");
        bench.object(Objection::new("vetting", message));
    }
    Ok(())
}

/// Repeats the pairs on seeds that the store has never used. The result is stored, so that it is drawn once.
fn confirm(store: &Store, attempt: &Attempt, plan: &Plan, own: &Contrast, runner: &mut Runner) -> Result<Confirmation> {
    let confirmations = Ledger::read(store)?.family_size(attempt.ground(), true) + 1;
    let pairs = match own.seeds.len() {
        few if takes_t_test(few) => PAIRS_OF_SMALL_CONFIRMATION,
        pairs => pairs.max(pairs_for_family(confirmations, plan.rules.alpha)?),
    };
    let first_seed = store.claim_fresh_seeds(&attempt.id)?;
    let terms = Terms { first_seed, looks: vec![pairs], rules: plan.rules.at_one_look(), ..plan.terms() };
    runner.prepare(plan.weight, plan.sign());
    runner.expect(Work::new(2 * pairs, plan.weight));
    let repeat = runner.play(|table| protocol::repeat(table, &terms, own.arms.clone()))?;
    let [baseline, idea] = repeat.sides.each_ref().map(|side| Scores::of(side.scores.clone()));
    let comparison = repeat.comparison()?;
    let mut confirmation = Confirmation { seeds: repeat.seeds, baseline, idea, comparison };
    let correction =
        Ledger::read(store)?.correction(&attempt.confirmed_by(&confirmation), confirmation.comparison.p_value)?;
    confirmation.comparison.correction = Some(correction);
    store.record(&attempt.confirmed_by(&confirmation))?;
    Ok(confirmation)
}

/// New seeds bring no new examples, so their test keeps the correction for every attempt.
fn same_examples(test: &Comparison, ledger: &Ledger, attempt: &Attempt) -> Result<Option<Objection>> {
    let Some(examples) = &test.examples else { return Ok(None) };
    let among: Correction = ledger.correction_among(false, attempt, examples.p_value)?;
    Ok((among.p_value > test.level_of_test()).then(|| {
        let (count, p) = (among.p_values.len(), figure(among.p_value));
        Objection::new("same_examples", format!("the same test examples have judged {count} attempts (p = {p})"))
            .advising("More seeds cannot settle that; score it on more or other test examples.")
    }))
}
