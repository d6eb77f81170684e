//! Judges a report that someone else wrote. The code that judges a study is run again on the report's own
//! measurements, and the two are compared as JSON.

mod again;
mod cautions;
mod differences;
mod file;
mod older;
mod printing;
mod records;

pub use differences::Contradiction;
pub use file::ReportFile;
use serde::Serialize;
use serde_json::{Value, json};

use crate::report::{BenchReport, Judgement, Report, Warning};
use crate::run::{Error, MAX_PAIRS, Result};

/// What checking a report found. It shows whether the report is consistent, not whether its runs happened.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The report's name.
    pub file: String,
    /// The figures and verdicts that its scores do not support.
    pub contradictions: Vec<Contradiction>,
    /// Reasons to trust it less, even if it is consistent.
    pub weaknesses: Vec<Warning>,
    /// The judgement that the scores give; `None` if they cannot be judged.
    pub judgement: Option<Judgement>,
    /// That judgement in plain words.
    #[serde(skip)]
    pub verdict: Option<String>,
    /// The measurements with every contradicted figure put right, if the scores can be judged.
    #[serde(skip)]
    pub corrected: Option<BenchReport>,
}

impl Check {
    /// Checks `report`, which the result calls `name`. It fails only on more than 100,000 pairs.
    pub fn of(name: &str, report: &Report) -> Result<Self> {
        let (file, pairs) = (name.to_owned(), report.bench_report.baseline.full.per_seed.len());
        if pairs > MAX_PAIRS {
            return Err(Error::Input(format!("{name}: its {pairs} pairs are over the limit of {MAX_PAIRS}")));
        }
        let claimed = older::naming_its_test(report.bench_report.clone());
        let actual = match again::judged_again(claimed.clone()) {
            Ok(actual) => actual,
            Err(unfit) => return Ok(Self { file, contradictions: vec![*unfit], ..Self::default() }),
        };
        let nudged = printing::nudged(&claimed).into_iter().filter_map(|bench| again::judged_again(bench).ok());
        let near: Vec<_> = nudged.map(|bench| answer(&bench, report)).collect();
        let mut contradictions = records::contradictions(&actual);
        let (claims, right, place) = (claims(report), answer(&actual, report), printing::place(&claimed));
        contradictions.extend(differences::find("", &claims, &right, &Vec::from_iter(&near), place));

        let weaknesses = [actual.weaknesses().0, cautions::about(report, &actual)].concat();
        let (judgement, verdict) = (Some(Judgement::of(&actual)), Some(actual.verdict()));
        Ok(Self { file, contradictions, weaknesses, judgement, verdict, corrected: Some(actual) })
    }

    /// Whether nothing was contradicted.
    pub fn is_consistent(&self) -> bool {
        self.contradictions.is_empty()
    }
}

/// What a report says that can be checked, in the shape of [`answer`].
fn claims(report: &Report) -> Value {
    let stated = report.metrics.clone().unwrap_or_default();
    let wins = stated["paired_wins"].as_str().and_then(|text| text.split_once('/'));
    let wins = wins.and_then(|(wins, pairs)| wins.trim().parse::<u64>().ok().zip(pairs.trim().parse::<u64>().ok()));
    let [delta_mean, p_value] = ["delta_mean", "p_value"].map(|name| stated[name].as_f64());
    let figures = [("delta_mean", json!(delta_mean)), ("p_value", json!(p_value)), ("paired_wins", json!(wins))];
    let metrics = Some(figures.into_iter().filter(|(_, figure)| !figure.is_null()).collect());
    let rest = Report { bench_report: older::checkable(report.bench_report.clone()), metrics, ..Report::default() };
    let Report { worked, confidence, system_verdict, practical_verdict, mechanism_ok, .. } = *report;
    json!(Report { worked, confidence, system_verdict, practical_verdict, mechanism_ok, ..rest })
}

/// All that follows from some measurements.
fn answer(bench: &BenchReport, claimed: &Report) -> Value {
    let test = &bench.comparison;
    let mut answer = json!(older::judgement(bench, claimed));
    answer["metrics"] =
        json!({"delta_mean": test.delta_mean, "p_value": test.p_value, "paired_wins": [test.idea_wins, test.n_pairs]});
    answer["bench_report"] = json!(bench);
    answer
}
