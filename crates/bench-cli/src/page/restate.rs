//! Puts a report from a file right before it is shown, so that the page says what its scores say.

use bench_core::Report;
use bench_core::reports::{Check, Contradiction, SuiteReport, Verdict, Warning};

use super::words::{counted, shortened};
use crate::error::{Error, Result};

/// The code of the warning that a page shows above everything but its headline.
pub(super) const CONTRADICTED: &str = "contradicted";

/// Replaces all that follows from the scores by what does follow, and adds the warnings of `check`.
pub(crate) fn restate(name: &str, report: &mut Report) -> Result<()> {
    let check = Check::of(name, report).map_err(Error::other)?;
    let Some((mut bench, judgement)) = check.corrected.zip(check.judgement) else {
        let causes: Vec<_> = check.contradictions.iter().map(describe).collect();
        return Err(Error::Other(format!("{name}: its scores cannot be paired: {}", causes.join("; "))));
    };
    let warnings = bench.warnings.get_or_insert_default();
    warnings.retain(|stated| check.weaknesses.iter().all(|found| found.code != stated.code));
    warnings.extend(check.weaknesses);
    if let Some(first) = check.contradictions.first() {
        let message = format!(
            "The report contradicts its own scores in {}: {}. What is shown here was worked out again from \
             the scores; ideabench check lists every contradiction.",
            counted(check.contradictions.len(), "place", "places"),
            describe(first)
        );
        warnings.insert(0, Warning::new(CONTRADICTED, message));
    }
    (report.bench_report, report.confidence) = (bench, Some(judgement.confidence));
    Ok(())
}

/// Restates each study, and then makes each row, and the correction, follow from the studies.
pub(crate) fn restate_suite(name: &str, suite: &mut SuiteReport) -> Result<()> {
    let (rows, reports) = (suite.rows.len(), suite.reports.len());
    if rows != reports || rows == 0 {
        return Err(Error::Other(format!(
            "{name}: it has {rows} rows and {reports} reports, and needs one of each for every study"
        )));
    }
    suite.reports.iter_mut().try_for_each(|report| restate(name, report))?;
    let p_values: Vec<f64> = suite.reports.iter().map(|report| report.bench_report.comparison.p_value).collect();
    let corrected = bench_stats::holm(&p_values).map_err(Error::other)?;
    let mut is_contradicted = false;
    for ((row, report), p_holm) in suite.rows.iter_mut().zip(&suite.reports).zip(corrected) {
        let (bench, comparison) = (&report.bench_report, &report.bench_report.comparison);
        let verdict = if p_holm <= suite.alpha { comparison.verdict } else { Verdict::NoEffect };
        is_contradicted |=
            row.corrected_verdict != verdict || bench.warnings.iter().flatten().any(|it| it.code == CONTRADICTED);
        (row.metric_direction, row.baseline_mean) = (bench.metric_direction, bench.baseline.full.mean);
        (row.delta_mean, row.ci) = (comparison.delta_mean, comparison.ci.clone());
        (row.p_value, row.p_holm, row.corrected_verdict) = (comparison.p_value, p_holm, verdict);
    }
    let message = "The file contradicts its own scores. What is shown here was worked out again from the scores.";
    suite.warnings.extend(is_contradicted.then(|| Warning::new(CONTRADICTED, message)));
    Ok(())
}

fn describe(found: &Contradiction) -> String {
    let [claimed, actual] = [&found.claimed, &found.actual].map(|value| shortened(&value.to_string(), 120));
    format!("{} claims {claimed}, but should be {actual}", found.field)
}
