//! What a run gave, as text, and the outcome that this makes.

use super::printed::{fields, is_null, items, number, unquoted};
use crate::report::{Code, Guard};
use crate::{ExampleScores, Fault, Outcome};

/// Further numbers in one result, beyond which it is more likely a table than a set of metrics.
const MAX_METRICS: usize = 200;
const MAX_EXAMPLES: usize = 1_000_000;
/// A longer curve is thinned evenly, since a report holds one for each run and no plot shows more.
const MAX_CURVE_POINTS: usize = 1000;

/// The text of a score, or why it cannot be read.
pub(super) type Text = Result<String, Fault>;

#[derive(Default)]
pub struct Given {
    pub(super) val: Option<Text>,
    pub(super) test: Option<Text>,
    /// The other fields of the result, each with the text of its value.
    pub(super) others: Vec<(String, String)>,
}

impl Given {
    /// What a program gave on its standard output and error together. The order of lines across two streams is a
    /// matter of timing, so they must agree.
    pub fn of_streams(out: Self, error: Self) -> Result<Self, Fault> {
        for (name, texts) in [("test", [&out.test, &error.test]), ("val", [&out.val, &error.val])] {
            if let [Some(Ok(on_out)), Some(Ok(on_error))] = texts.map(|text| mean_score(name, text))
                && on_out != on_error
                && (on_out.is_finite() || on_error.is_finite())
            {
                return Err(Fault::new(format!(
                    "its last \"{name}\" score was {on_out} on standard output and {on_error} on standard error, and \
                     the order of two streams cannot be seen. To count the last of both, wrap the command in \
                     `sh -c '... 2>&1'`, with its output unbuffered (`python -u`); to count standard output alone, \
                     in `sh -c '... 2>/dev/null'`"
                )));
            }
        }
        Ok(out.or(error))
    }

    /// With what it lacks taken from `other`.
    pub(super) fn or(self, other: Self) -> Self {
        let others = if self.test.is_some() || other.test.is_none() { self.others } else { other.others };
        Self { val: self.val.or(other.val), test: self.test.or(other.test), others }
    }

    /// Adds a metric, unless the run gave it.
    pub fn set_default(&mut self, metric: &str, value: f64) {
        if self.others.iter().all(|(name, _)| name != metric) {
            self.others.push((metric.to_owned(), value.to_string()));
        }
    }

    pub(super) fn outcome(mut self, val: f64, guards: &[Guard]) -> Result<Outcome, Fault> {
        let mut outcome = self.with_test(val)?;
        if let Some(curve) = self.take("curve") {
            let curve = numbers("curve", &curve)?;
            let points = curve.len().min(MAX_CURVE_POINTS);
            outcome = outcome.with_curve((0..points).map(|at| curve[at * (curve.len() - 1) / (points - 1).max(1)]));
        }
        let (probes, checks) = (self.take("probes").unwrap_or("{}".into()), self.take("checks").unwrap_or("[]".into()));
        for (name, value) in fields(&probes).ok_or_else(|| malformed("probes", &probes, "an object of numbers"))? {
            outcome = outcome.with_probe(&*name, one_number(&name, value)?);
        }
        self.with_metrics(list("checks", &checks)?.into_iter().try_fold(outcome, with_check)?, guards)
    }

    /// Removes a field, and gives its text unless it is null.
    fn take(&mut self, key: &str) -> Option<String> {
        let (_, text) = self.others.extract_if(.., |(name, _)| name == key).last()?;
        Some(text).filter(|text| !is_null(text))
    }

    fn with_test(&mut self, val: f64) -> Result<Outcome, Fault> {
        let scores = scores("test", &self.test.take().transpose()?.unwrap_or_default())?;
        let (ids, clusters) = (self.take("example_ids"), self.take("clusters"));
        // A number of clusters is a metric, and a run that diverged may have no list to give.
        let has_labels = ids.is_some() || clusters.as_ref().is_some_and(|text| text.starts_with('['));
        if scores.len() == 1 && !(scores[0].is_finite() && has_labels) {
            self.others.extend(clusters.map(|count| ("clusters".to_owned(), count)));
            return Ok(Outcome::new(val, scores[0]));
        }
        let mut examples = ExampleScores::new(scores);
        if let Some(ids) = &ids {
            examples = examples.with_ids(list("example_ids", ids)?.into_iter().map(unquoted))?;
        }
        if let Some(clusters) = &clusters {
            examples = examples.with_clusters(list("clusters", clusters)?.into_iter().map(unquoted))?;
        }
        Ok(Outcome::new(val, f64::NAN).with_examples(examples))
    }

    fn with_metrics(self, mut outcome: Outcome, guards: &[Guard]) -> Result<Outcome, Fault> {
        let metrics: Vec<_> = self.others.iter().filter_map(|(name, text)| Some((name, number(text)?))).collect();
        for (index, &(name, value)) in metrics.iter().enumerate() {
            if index < MAX_METRICS || guards.iter().any(|guard| guard.metric() == name) {
                outcome = outcome.with_metric(name, value);
            }
        }
        let count = metrics.len();
        if count > MAX_METRICS {
            let message = format!(
                "A run gave {count} further numbers, which is over the limit of {MAX_METRICS} metrics. Only the first \
                 {MAX_METRICS} are compared, and any that has a guard."
            );
            outcome = outcome.with_caveat(Code::TooManyMetrics.into(), message);
        }
        // At once, so that a misspelt name shows at the first run.
        let has_scores = outcome.test().or(outcome.validation()).is_some();
        let unmet = guards.iter().find(|guard| has_scores && outcome.metric(guard.metric()).is_none());
        let Some(guard) = unmet else { return Ok(outcome) };
        Err(Fault::new(format!("its result has no finite \"{}\", which the guard {guard} needs", guard.metric())))
    }
}

fn with_check(outcome: Outcome, check: &str) -> Result<Outcome, Fault> {
    let fields = fields(check).unwrap_or_default();
    let field = |key| fields.iter().rfind(|(name, _)| name == key).map(|&(_, text)| text);
    let (Some(name), Some(error), Some(tolerance)) = (field("name"), field("error"), field("tolerance")) else {
        return Err(Fault::new(format!("each of its \"checks\" needs a name, an error and a tolerance: {check:.200}")));
    };
    let valid = number(tolerance).filter(|tolerance| (0.0..f64::INFINITY).contains(tolerance));
    let tolerance = valid.ok_or_else(|| malformed("tolerance", tolerance, "a number from 0 up"))?;
    Ok(outcome.with_check(unquoted(name), one_number("error", error)?, tolerance))
}

pub(super) fn mean_score(key: &str, text: &Option<Text>) -> Option<Result<f64, Fault>> {
    let scores = text.as_ref()?.as_ref().map_err(Fault::clone).and_then(|text| scores(key, text));
    Some(scores.map(|scores| crate::run::mean(&scores)))
}

/// One score, or one for each example.
fn scores(key: &str, text: &str) -> Result<Vec<f64>, Fault> {
    let scores = if text.starts_with('[') { numbers(key, text)? } else { vec![one_number(key, text)?] };
    match scores.len() {
        0 => Err(Fault::new(format!("its \"{key}\" is an empty list"))),
        1..=MAX_EXAMPLES => Ok(scores),
        count => Err(Fault::new(format!("its \"{key}\" has {count} scores, over the limit of {MAX_EXAMPLES}"))),
    }
}

/// A list of numbers, in which a right answer counts as 1 and a wrong one as 0.
fn numbers(key: &str, text: &str) -> Result<Vec<f64>, Fault> {
    let item = |(index, text): (usize, &str)| match text.trim_start_matches("np.").trim_end_matches('_') {
        "true" | "True" => Ok(1.0),
        "false" | "False" => Ok(0.0),
        _ => number(text).ok_or_else(|| malformed(&format!("{key}[{index}]"), text, "a number")),
    };
    list(key, text)?.into_iter().enumerate().map(item).collect()
}

fn list<'a>(key: &str, text: &'a str) -> Result<Vec<&'a str>, Fault> {
    items(text).ok_or_else(|| malformed(key, text, "a list"))
}

fn one_number(key: &str, text: &str) -> Result<f64, Fault> {
    number(text).ok_or_else(|| malformed(key, text, "a number"))
}

fn malformed(key: &str, text: &str, wanted: &str) -> Fault {
    Fault::new(format!("its \"{key}\" is {text:.200}, which is not {wanted}"))
}
