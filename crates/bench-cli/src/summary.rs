//! A study's result on one screen.

use bench_core::reports::{ArmCost, BenchReport, Chosen, Comparison, ConfidenceInterval, Scores, SweepEntry, figure};
use bench_core::{Progress, Report};

use crate::console::{printable, table, wrap};
use crate::page::plain;

const PAIRS_SHOWN: usize = 8;

pub(crate) fn study(report: &Report, progress: &Progress) -> String {
    let bench = &report.bench_report;
    let names = bench.names.clone().unwrap_or_default();
    let with = if names.with.is_empty() { String::new() } else { format!(", both with {}", names.with.join(", ")) };
    let protocol = bench.protocol.as_deref().unwrap_or_default();
    let title =
        format!("{} against {} on {} ({}, {protocol}{with})", names.idea, names.baseline, bench.track, bench.model);
    let mut blocks = vec![wrap("", &title), wrap("", report.verdict.as_deref().unwrap_or_default())];

    let scores = |scores: &Scores| format!("{} ± {}", figure(scores.mean), figure(scores.std));
    let metric = format!("test {}, {}", bench.metric.as_deref().unwrap_or("score"), bench.metric_direction);
    let mut lines = vec![
        line("baseline", &format!("{} ({metric})", scores(&bench.baseline.full))),
        line("idea", &scores(&bench.idea.scores)),
        line("effect", &effect(&bench.comparison, bench.baseline.full.mean)),
        line("p", &p_value(&bench.comparison)),
    ];
    for prediction in bench.predictions() {
        let p = prediction.p_value.map_or("a probe was not finite".to_owned(), |p| format!("p = {}", figure(p)));
        // A small p beside a failed prediction would otherwise read as a near miss.
        let is_reversed = !prediction.holds && prediction.p_value.is_some_and(|p| Some(p) <= bench.comparison.alpha);
        let evidence = if is_reversed { format!("the opposite was found, {p}") } else { p };
        lines.push(line(
            if prediction.holds { "held" } else { "not held" },
            &format!("{} ({evidence})", prediction.claim),
        ));
    }
    if let Some(cost) = &bench.cost {
        let arm = |cost: &ArmCost| format!("{} runs, {:.1} s", cost.runs, cost.seconds);
        let (took, reused) = (bench.runtime_sec.unwrap_or_default(), progress.reused);
        let text = format!(
            "baseline {}; idea {}; took {took:.1} s, {reused} runs reused",
            arm(&cost.baseline),
            arm(&cost.idea)
        );
        lines.push(line("cost", &text));
    }
    blocks.extend([lines.join("\n"), pairs(bench)]);

    let mut lines: Vec<_> =
        bench.warnings.iter().flatten().map(|warning| wrap("warning: ", &warning.message)).collect();
    lines.push(printable(&format!("wrote {}", report.files.as_deref().unwrap_or_default().join(" and "))));
    blocks.push(lines.join("\n"));
    blocks.join("\n\n")
}

fn line(label: &str, text: &str) -> String {
    wrap(&format!("  {label:<9} "), text)
}

pub(crate) fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, figure(value))
}

/// An interval's two ends, each worded by `text`.
pub(crate) fn ends(ci: Option<&ConfidenceInterval>, text: impl Fn(f64) -> String) -> String {
    let ends = ci.and_then(|ci| ci.low.zip(ci.high));
    ends.map_or("unbounded".to_owned(), |(low, high)| format!("{} to {}", text(low), text(high)))
}

/// The mean difference and its interval, in units and in percent of the baseline.
pub(crate) fn effect(comparison: &Comparison, baseline_mean: f64) -> String {
    let both = |value: f64| match 100.0 * value / baseline_mean.abs() {
        percent if percent.is_finite() => format!("{} ({percent:+.1}%)", signed(value)),
        _ => signed(value),
    };
    let interval = comparison
        .ci
        .as_ref()
        .map_or(String::new(), |ci| format!(", {}% interval {}", figure(100.0 * ci.level), ends(Some(ci), both)));
    format!("{}{interval}", both(comparison.delta_mean))
}

/// The p-value, its method, and what stands beside it.
pub(crate) fn p_value(comparison: &Comparison) -> String {
    let mut text = format!("{} ({})", figure(comparison.p_value), comparison.p_method.as_deref().unwrap_or("sampled"));
    text.extend(comparison.p_exact.map(|p| format!(", exactly {}", figure(p))));
    text.extend(comparison.sequential.as_ref().map(|looks| format!(", allowing for looks at {:?} pairs", looks.looks)));
    if let Some(correction) = comparison.correction.as_ref().filter(|correction| correction.p_values.len() > 1) {
        text += &format!("; {} corrected among {} tests", figure(correction.p_value), correction.p_values.len());
    }
    text
}

fn pairs(bench: &BenchReport) -> String {
    let sweeps = [&bench.baseline.sweep, &bench.idea_sweep].map(|sweep| sweep.as_deref().unwrap_or_default());
    let differences = bench.comparison.per_seed_diffs.as_deref().unwrap_or_default();
    let mut rows = vec![
        ["seed", "baseline", "idea", "difference", "baseline's config", "idea's config"].map(String::from).to_vec(),
    ];
    for (index, (pair, &difference)) in bench.pairs.iter().flatten().zip(differences).take(PAIRS_SHOWN).enumerate() {
        let score = |scores: &Scores, chosen: &Chosen| {
            format!("{}{}", figure(scores.per_seed[index]), if chosen.failed { " (failed)" } else { "" })
        };
        rows.push(vec![
            pair.seed.to_string(),
            score(&bench.baseline.full, &pair.baseline),
            score(&bench.idea.scores, &pair.idea),
            signed(difference),
            tuned_values(&pair.baseline, sweeps[0]),
            tuned_values(&pair.idea, sweeps[1]),
        ]);
    }
    match differences.len().saturating_sub(PAIRS_SHOWN) {
        0 => table(&rows),
        1 => format!("{}\n  and 1 more pair in the report", table(&rows)),
        more => format!("{}\n  and {more} more pairs in the report", table(&rows)),
    }
}

/// The learning rate, and whatever else was tuned.
fn tuned_values(chosen: &Chosen, sweep: &[SweepEntry]) -> String {
    let varies = |name: &str| sweep.windows(2).any(|entries| entries[0].cfg.get(name) != entries[1].cfg.get(name));
    let shown = chosen.cfg.iter().filter(|(name, _)| *name == "lr" || varies(name));
    shown.map(|(name, value)| format!("{name}={}", plain(value))).collect::<Vec<_>>().join(" ")
}
