//! Whether a gain is real beyond its one setting: what vetting found, as a report keeps it.

mod judge;
mod words;

pub(crate) use judge::faded_below;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::report::{Comparison, Fields, Objection, Scores};

pub(crate) const LONGER: &str = "longer";
pub(crate) const MORE_DATA: &str = "more_data";
pub(crate) const LARGER: &str = "larger";
pub(crate) const EQUAL_COMPUTE: &str = "equal_compute";
pub(crate) const EQUAL_SIZE: &str = "equal_size";
pub(crate) const KNOWN_TRICKS: &str = "known_tricks";
/// The challenges that every vetted win has, if only as skipped.
pub(crate) const STANDARD: [&str; 6] = [LONGER, MORE_DATA, LARGER, EQUAL_COMPUTE, EQUAL_SIZE, KNOWN_TRICKS];
/// How many times the budget `longer` must reach for a gain to hold. Four times makes a head start look better.
pub(crate) const FULL_LADDER: f64 = 16.0;

/// What became of a gain, in one challenge or in all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum VettingOutcome {
    /// The idea is still significantly better.
    Holds,
    /// Less than a quarter of the relative gain can be left.
    Fades,
    /// The idea is significantly worse.
    Reverses,
    /// The pairs do not tell, or the ladder of budgets was too short to.
    #[default]
    Undecided,
    /// The challenge does not apply.
    Skipped,
    /// The study itself was no win, so there was nothing to challenge.
    #[strum(to_string = "no gain")]
    NoGain,
}

impl VettingOutcome {
    /// Whether it rules out a win.
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Reverses | Self::Fades)
    }
}

/// What vetting found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Vetting {
    /// The outcome of all the challenges together.
    pub outcome: VettingOutcome,
    /// The largest p-value among the study and its challenges, which is the one that the ledger keeps.
    pub p_value: f64,
    /// Each challenge; none if the study was no win.
    pub challenges: Vec<Challenge>,
    /// How much more training the baseline needs to catch up; null if that was not measured.
    pub compute_multiplier: Option<ComputeMultiplier>,
    /// The tuned baseline at rising budgets, from which the multiplier is read.
    pub baseline_curve: Vec<Rung>,
}

/// One tuned, paired study in another setting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Challenge {
    /// `longer`, `more_data`, `larger`, `equal_compute`, `equal_size`, `known_tricks`, or the user's own name.
    pub name: String,
    /// By how much it multiplies the budget, the data, the width, the passes or the parameters.
    pub factor: Option<f64>,
    /// What became of the gain.
    pub outcome: VettingOutcome,
    /// The paired test; null if the challenge was skipped.
    pub comparison: Option<Comparison>,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What was changed and measured, unless it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<ChallengeScores>,
    /// Its p-value after Holm's correction over the challenges, which decides whether it reverses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_holm: Option<f64>,
    /// If the idea fails `known_tricks`: the same with each trick alone. These only explain the outcome.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tricks: Vec<Challenge>,
    /// The one of `tricks` that accounts for the gain, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explained_by: Option<String>,
}

/// The measurements of a challenge, on the study's seeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChallengeScores {
    /// What differs from the study, such as `epochs=60`.
    pub change: String,
    /// The baseline's test scores.
    pub baseline: Scores,
    /// The idea's test scores.
    pub idea: Scores,
    /// The seed of each pair. They are the study's, unless the lead changed sides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seeds: Option<Vec<u64>>,
    /// The baseline's config.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_config: Option<Fields>,
    /// The idea's config.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idea_config: Option<Fields>,
    /// What the tuning says against the test. With any, the challenge is undecided.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objections: Vec<Objection>,
    /// The pairs in which both arms failed. They tie by rule, which is no sign that a gain has faded.
    pub void_pairs: usize,
    /// Forward passes of the idea's chosen runs, as a median; 0 if unknown.
    pub idea_passes: u64,
}

/// The tuned baseline at one budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rung {
    /// The budget, over the study's own.
    pub factor: f64,
    /// Forward passes of the chosen runs, as a median; 0 if unknown.
    pub passes: u64,
    /// The mean validation score of the chosen runs, if all have one.
    pub validation: Option<f64>,
    /// The test scores, on the study's seeds.
    #[serde(flatten)]
    pub scores: Scores,
}

/// How many times the idea's budget the baseline needs. Nothing is extrapolated: what lies outside `range` is null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ComputeMultiplier {
    /// Where the mean scores first cross.
    pub estimate: Option<f64>,
    /// Where the idea stops winning significantly.
    pub low: Option<f64>,
    /// Where the idea first loses significantly.
    pub high: Option<f64>,
    /// The least and the greatest multiple that were measured, up to the last that improved the baseline.
    pub range: [f64; 2],
    /// Whether the baseline is still behind at the top of `range`.
    pub beyond_range: bool,
    /// Whether its validation score stopped improving there.
    pub baseline_stalls: bool,
    /// The idea's budget, over the study's own.
    pub factor: f64,
    /// The same at the first rung of `longer`, where a mere head start looks less good.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_rung: Option<Box<ComputeMultiplier>>,
}
