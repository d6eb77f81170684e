//! What can be wrong with an input.

use std::fmt;

/// The result of anything in this crate that can refuse its input.
pub type Result<T> = std::result::Result<T, Error>;

/// One side of a comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arm {
    /// The scores that are subtracted.
    Baseline,
    /// The scores that they are subtracted from.
    Idea,
}

impl fmt::Display for Arm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Baseline => "baseline",
            Self::Idea => "idea",
        })
    }
}

/// A refused input. Pairs and positions count from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Neither arm has a score.
    #[error("there are no scores to compare")]
    Empty,
    /// The arms cannot be paired.
    #[error("{baseline} baseline scores and {idea} idea scores: every pair needs one of each")]
    UnequalLengths {
        /// How many scores the baseline has.
        baseline: usize,
        /// How many scores the idea has.
        idea: usize,
    },
    /// A score is NaN or infinite.
    #[error("the {arm} score of pair {pair} is {value}, but scores must be finite")]
    NonFinite {
        /// The arm that holds it.
        arm: Arm,
        /// The pair that holds it.
        pair: usize,
        /// The score.
        value: f64,
    },
    /// Two finite scores are further apart than an `f64` can say.
    #[error("the difference of pair {pair}, {idea:e} minus {baseline:e}, is too large for an f64")]
    Overflow {
        /// The pair.
        pair: usize,
        /// Its baseline score.
        baseline: f64,
        /// Its idea score.
        idea: f64,
    },
    /// A member of a family of p-values is not a probability.
    #[error("the p-value at position {position} is {value}, but it must be from 0 to 1")]
    InvalidP {
        /// Its place in the family.
        position: usize,
        /// The value.
        value: f64,
    },
    /// A setting, such as alpha, is NaN or outside its range.
    #[error("{name} is {value}, but it must be {allowed}")]
    OutOfRange {
        /// The setting.
        name: &'static str,
        /// The value given.
        value: f64,
        /// The range, in words.
        allowed: &'static str,
    },
    /// The planned looks are no plan.
    #[error("the planned looks are {planned:?}, but they must be one or more rising numbers of pairs, from 1 up")]
    InvalidLooks {
        /// The looks given.
        planned: Vec<usize>,
    },
}

/// Refuses `value` unless `holds`. State the condition positively, so that NaN fails it.
pub(crate) fn require(holds: bool, name: &'static str, value: f64, allowed: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::OutOfRange { name, value, allowed }) }
}

pub(crate) fn check_alpha(alpha: f64) -> Result<()> {
    require(alpha > 0.0 && alpha < 1.0, "alpha", alpha, "above 0 and below 1")
}
