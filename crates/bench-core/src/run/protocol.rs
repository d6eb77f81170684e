//! The protocols by name, and what a reader of a report must know of each.

use serde::{Deserialize, Serialize};

use super::error::{Error, Result};

pub(crate) const DEFAULT_ALPHA: f64 = 0.05;
pub(crate) const MAX_PAIRS: usize = 100_000;
/// Seeds on which `classic`'s sweep compares configs.
pub(crate) const TUNING_SEEDS: usize = 4;
/// Pairs use seeds below this and pilots those above, which still fit the 31 bits that scripts accept.
pub(crate) const PILOT_OFFSET: u64 = 1_000_000_000;

pub(crate) fn checked_alpha(alpha: Option<f64>) -> Result<f64> {
    match alpha.unwrap_or(DEFAULT_ALPHA) {
        alpha if alpha > 0.0 && alpha <= 0.5 => Ok(alpha),
        bad => Err(Error::option("alpha", format!("{bad} must be above 0 and at most 0.5; 0.05 gives 95% confidence"))),
    }
}

/// How the arms are tuned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Protocol {
    /// Each arm is tuned coarsely on seeds of its own. After the test, the loser is tuned further.
    #[default]
    Strict,
    /// One sweep, chosen on the test scores of the first four seeds. Biased; kept for comparison.
    Classic,
    /// No tuning: one run for each arm and seed.
    Fixed,
}

impl Protocol {
    pub(crate) fn tunes(self) -> bool {
        self != Self::Fixed
    }

    /// Whether it keeps the flaws of version 1 reports: selection on test scores, and a sampled p-value.
    pub(crate) fn is_legacy(self) -> bool {
        self == Self::Classic
    }
}
