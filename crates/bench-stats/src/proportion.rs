//! An interval for a rate.

use crate::Interval;
use crate::distributions::{beta_cdf, least_where};
use crate::error::{Result, check_alpha, require};

/// The Clopper–Pearson interval: the rates at which neither binomial tail of `hits` in `trials` is
/// below alpha / 2. It assumes independent trials with one rate, and covers that rate at least
/// 1 − alpha of the time. Both ends are always present.
///
/// # Errors
/// [`Error::OutOfRange`](crate::Error::OutOfRange) for alpha, no trials, or more hits than trials.
///
/// ```
/// let interval = bench_stats::proportion_interval(0, 20, 0.05)?;
/// assert_eq!(interval.low(), Some(0.0));
/// assert!((interval.high().unwrap() - 0.168_433).abs() < 1e-6);
/// # Ok::<(), bench_stats::Error>(())
/// ```
pub fn proportion_interval(hits: usize, trials: usize, alpha: f64) -> Result<Interval> {
    check_alpha(alpha)?;
    require(trials > 0, "the number of trials", trials as f64, "at least 1")?;
    require(hits <= trials, "the number of hits", hits as f64, "at most the number of trials")?;
    let (hits, misses) = (hits as f64, (trials - hits) as f64);
    let as_many = |rate: f64| beta_cdf(hits, misses + 1.0, rate, 1.0 - rate);
    let as_few = |rate: f64| beta_cdf(misses, hits + 1.0, 1.0 - rate, rate);
    let low = if hits == 0.0 { 0.0 } else { least_where(0.0, 1.0, |rate| as_many(rate) >= alpha / 2.0) };
    let high = if misses == 0.0 { 1.0 } else { least_where(0.0, 1.0, |rate| as_few(rate) <= alpha / 2.0) };
    Ok(Interval::new(Some(low), Some(high), alpha))
}
