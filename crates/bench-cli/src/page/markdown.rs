//! A result as a short table for a pull request.

use bench_core::Report;
use bench_core::reports::{Scores, SuiteReport, figure};

use super::findings::Findings;
use super::suite::Summary;
use super::words::level;

/// A study's verdict, figures, warnings and command.
pub(crate) fn markdown(report: &Report) -> String {
    let bench = &report.bench_report;
    let (findings, comparison) = (Findings::of(bench), &bench.comparison);
    let ([baseline, idea], effect) = (findings.names(), findings.effect());
    let interval = format!("{} interval", level(comparison.ci.as_ref()));
    let scores = |scores: &Scores| format!("{} ± {}", figure(scores.mean), figure(scores.std));
    let row = [
        findings.quantity(),
        scores(&bench.baseline.full),
        scores(&bench.idea.scores),
        effect.size(),
        effect.interval(),
        format!("{} of {}", comparison.idea_wins, comparison.n_pairs),
        figure(comparison.p_value),
    ];
    let mut blocks = vec![
        format!("### {}", escaped(&findings.headline())),
        format!("Setting: {}", escaped(&findings.setting())),
        table(["mean ± sd", baseline, idea, "change", &interval, "pairs won", "p"], [row]),
        format!("Verdict: {}", escaped(&bench.describe())),
    ];
    blocks.extend(warnings(&findings.warnings()));
    // An indented block, unlike a fence, cannot be closed by what is inside it.
    let indented = |command: &str| format!("    {}", command.replace(['\r', '\n'], "\n    "));
    blocks.extend(report.how_to_run.as_deref().map(|command| format!("To reproduce:\n\n{}", indented(command))));
    blocks.join("\n\n")
}

/// A suite's verdicts, a row for each study.
pub(crate) fn suite_markdown(suite: &SuiteReport) -> String {
    let summary = Summary::of(suite);
    let interval = format!("{} interval", summary.level);
    let rows = summary.rows.iter().map(|row| {
        let (gain, ends) = (row.gain.size(), row.gain.interval());
        [&row.idea, &row.track, &gain, &ends, &row.p_value, &row.p_holm, row.outcome()].map(str::to_owned)
    });
    let table = table(["idea", "track", "gain", &interval, "p", "corrected p", "verdict"], rows);
    let mut blocks = vec![format!("### {}", summary.headline()), table, summary.method.clone()];
    blocks.extend(warnings(&summary.warnings));
    blocks.join("\n\n")
}

fn warnings(messages: &[String]) -> Option<String> {
    let items: Vec<_> = messages.iter().map(|message| format!("- Warning: {}", escaped(message))).collect();
    (!items.is_empty()).then(|| items.join("\n"))
}

fn table<const COLUMNS: usize>(head: [&str; COLUMNS], rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let line = |cells: [&str; COLUMNS]| format!("| {} |", cells.map(escaped).join(" | "));
    let mut lines = vec![line(head), line(["---"; COLUMNS])];
    lines.extend(rows.into_iter().map(|row| line(row.each_ref().map(String::as_str))));
    lines.join("\n")
}

/// `text` on one line with no inline markup. It never starts a line, so it cannot open a list or a quotation either.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '#' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
