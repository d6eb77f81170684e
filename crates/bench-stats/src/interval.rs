//! A confidence interval.

/// A closed confidence interval, either end of which may be unbounded.
///
/// ```
/// use bench_stats::{Pairs, SignFlip};
/// // Five pairs can rule out nothing at 5%.
/// let pairs = Pairs::new(&[0.0; 5], &[1.0, 2.0, 3.0, 4.0, 5.0])?;
/// let interval = pairs.interval(0.05, &SignFlip::default())?;
/// assert_eq!((interval.low(), interval.high(), interval.level()), (None, None, 0.95));
/// assert!(interval.contains(-1e9));
/// # Ok::<(), bench_stats::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Interval {
    low: Option<f64>,
    high: Option<f64>,
    level: f64,
}

impl Interval {
    pub(crate) fn new(low: Option<f64>, high: Option<f64>, alpha: f64) -> Self {
        Self { low, high, level: 1.0 - alpha }
    }

    /// The lower end, or `None` when there is none.
    pub fn low(&self) -> Option<f64> {
        self.low
    }

    /// The upper end, or `None` when there is none.
    pub fn high(&self) -> Option<f64> {
        self.high
    }

    /// The confidence level, 1 − alpha.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// Whether low ≤ `value` ≤ high.
    pub fn contains(&self, value: f64) -> bool {
        self.low.is_none_or(|low| low <= value) && self.high.is_none_or(|high| value <= high)
    }
}
