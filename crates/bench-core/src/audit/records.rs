//! What a report's records must have in common, though none follows from the others.

use std::collections::HashSet;

use serde_json::Value;

use super::Contradiction;
use crate::report::{ArmView, BenchReport, SweepEntry, vetting};

pub(super) fn contradictions(bench: &BenchReport) -> Vec<Contradiction> {
    let mut found = Vec::new();
    if bench.bench_version < 2 && bench.pairs.is_some() {
        found.push(Contradiction::new("bench_version", 1, "2, as it has pairs"));
    }
    found.extend(repeated_seed(bench));
    for (field, arm) in ["baseline.best_cfg", "idea.cfg"].into_iter().zip(bench.arms()) {
        found.extend(better_config(bench, &arm).map(|best| Contradiction::new(field, arm.config, &best.cfg)));
    }
    // Leaving out a challenge could turn any outcome into `holds`.
    let Some(challenges @ [_, ..]) = bench.vetting.as_ref().map(|it| &it.challenges[..]) else { return found };
    if let Some(name) = vetting::STANDARD.into_iter().find(|name| challenges.iter().all(|it| it.name != *name)) {
        let rule = "every challenge, if only as skipped";
        found.push(Contradiction::new("vetting.challenges", format!("no `{name}`"), rule));
    }
    // So could leaving out some of its pairs, unless the study could stop early.
    for (index, challenge) in challenges.iter().enumerate().filter(|_| bench.comparison.sequential.is_none()) {
        let pairs = challenge.measured.as_ref().map_or(bench.n_seeds, |measured| measured.idea.per_seed.len());
        let field = format!("vetting.challenges[{index}].measured.idea.per_seed");
        let [claimed, right] = [pairs, bench.n_seeds].map(|count| format!("{count} entries"));
        found.extend((claimed != right).then(|| Contradiction::new(&field, claimed, right)));
    }
    found
}

/// A confirmation's seeds are new too.
fn repeated_seed(bench: &BenchReport) -> Option<Contradiction> {
    let own = bench.seeds.iter().flatten().enumerate().map(|seed| ("seeds", seed));
    let later = bench.confirmation.iter().flat_map(|it| &it.seeds).enumerate().map(|seed| ("confirmation.seeds", seed));
    let mut seen = HashSet::new();
    let (list, (index, seed)) = own.chain(later).find(|(_, (_, seed))| !seen.insert(*seed))?;
    Some(Contradiction::new(&format!("{list}[{index}]"), seed, "a seed that no other pair has"))
}

/// Under `classic` the chosen config is the best of its sweep. It may list more knobs than were swept.
fn better_config<'a>(bench: &BenchReport, arm: &ArmView<'a>) -> Option<&'a SweepEntry> {
    let config = arm.config.filter(|_| bench.known_protocol().is_legacy())?;
    let loss = |entry: &SweepEntry| entry.mean.map_or(f64::INFINITY, |mean| bench.metric_direction.sign() * mean);
    let best = arm.sweep.iter().min_by(|a, b| loss(a).total_cmp(&loss(b)))?;
    let same = |a: &Value, b: &Value| a == b || a.as_f64().is_some_and(|a| Some(a) == b.as_f64());
    let is_chosen = |entry: &SweepEntry| entry.cfg.iter().all(|(name, a)| config.get(name).is_none_or(|b| same(a, b)));
    (!arm.sweep.iter().any(|entry| is_chosen(entry) && loss(entry) <= loss(best))).then_some(best)
}
