//! Compares what a report claims with what follows from its scores.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Value, json};

use super::printing::tolerance;
use crate::report::Report;

/// Fields that only put others into words.
const PROSE: [&str; 2] = ["message", "advice"];

/// A claim that the rest of its report does not support.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{field} claims {claimed}, but should be {actual}")]
#[non_exhaustive]
pub struct Contradiction {
    /// Where it stands, such as `bench_report.comparison.p_value`.
    pub field: String,
    /// What the report says.
    pub claimed: Value,
    /// The right value or, where several would do, the rule in words.
    pub actual: Value,
}

impl Contradiction {
    /// `field` is a path within the measurements.
    pub(super) fn new(field: &str, claimed: impl Serialize, actual: impl Serialize) -> Self {
        Self { field: format!("bench_report.{field}"), claimed: json!(claimed), actual: json!(actual) }
    }
}

/// Each claim that is not `actual`. A number may also be what rounded scores would explain, as the versions in `near`
/// show, and may itself be rounded, at most to `place`. A verdict gets no allowance. What is left out is no claim.
pub(super) fn find(path: &str, claimed: &Value, actual: &Value, near: &[&Value], place: f64) -> Vec<Contradiction> {
    let mut found = Vec::new();
    let mut contradict = |claimed, actual| found.push(Contradiction { field: path.to_owned(), claimed, actual });
    match (claimed, actual) {
        _ if claimed == actual || is_near(claimed, actual, near, place) => {}
        (Value::Object(fields), Value::Object(_)) => {
            let is_checked = |name: &str| !PROSE.contains(&name) && (actual.get(name).is_some() || is_ours(name));
            for (name, claimed) in fields.iter().filter(|(name, _)| is_checked(name)) {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                let near: Vec<_> = near.iter().map(|version| &version[name]).collect();
                found.extend(find(&path, claimed, &actual[name], &near, place));
            }
        }
        (Value::Array(items), Value::Array(right)) if items.len() == right.len() => {
            for (index, claimed) in items.iter().enumerate() {
                let near: Vec<_> = near.iter().map(|version| &version[index]).collect();
                found.extend(find(&format!("{path}[{index}]"), claimed, &right[index], &near, place));
            }
        }
        (Value::Array(items), Value::Array(right)) => {
            contradict(json!(format!("{} entries", items.len())), json!(format!("{} entries", right.len())));
        }
        _ => contradict(claimed.clone(), actual.clone()),
    }
    found
}

fn is_near(claimed: &Value, actual: &Value, near: &[&Value], place: f64) -> bool {
    let Some(printed) = claimed.as_f64() else { return false };
    let Some(value) = actual.as_f64() else { return near.iter().any(|version| version.is_number()) };
    // A few nudges do not find the very worst rounding, so their effect is doubled.
    let shift = |version: &&Value| version.as_f64().map_or(f64::INFINITY, |moved| 2.0 * (moved - value).abs());
    let own = if actual.is_f64() { tolerance(printed, value, place) } else { 0.0 };
    (printed - value).abs() <= own + near.iter().map(shift).fold(0.0, f64::max)
}

/// Whether some block of a report has a field of this name. Other writers may add their own.
fn is_ours(name: &str) -> bool {
    static SCHEMA: LazyLock<Value> = LazyLock::new(Report::json_schema);
    SCHEMA["$defs"].as_object().into_iter().flatten().any(|(_, block)| block["properties"].get(name).is_some())
}
