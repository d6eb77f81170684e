//! Further numbers that runs give besides their scores, and the guards that a user puts on them.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use bench_stats::{Allowance, Pairs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ConfidenceInterval, takes_t_test};
use crate::run::{figure, mean_and_std, percent};
use crate::{Direction, Error, Outcome, Result};

/// How far a metric may move: `latency_ms=+5%` lets it rise by 5% of the baseline's mean, and `accuracy=-0.01`
/// lets it fall by 0.01.
#[derive(Clone, Debug, PartialEq, serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
pub struct Guard {
    metric: String,
    limit: String,
    /// The way in which the metric is free to move.
    direction: Direction,
    allowance: Allowance,
}

impl Guard {
    pub(crate) fn new(metric: &str, limit: &str) -> Option<Self> {
        let (sign, size) = limit.split_at_checked(1)?;
        let direction = match sign {
            "+" => Direction::Minimize,
            "-" => Direction::Maximize,
            _ => return None,
        };
        let share = size.strip_suffix('%');
        let size: f64 = share.unwrap_or(size).trim().parse().ok()?;
        let allowance = if share.is_some() { Allowance::Share(size / 100.0) } else { Allowance::Units(size) };
        let guard = Self { metric: metric.to_owned(), limit: limit.to_owned(), direction, allowance };
        (size >= 0.0 && size.is_finite() && !metric.is_empty()).then_some(guard)
    }

    /// The name of the metric.
    pub(crate) fn metric(&self) -> &str {
        &self.metric
    }
}

impl FromStr for Guard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.rsplit_once('=').and_then(|(metric, limit)| Self::new(metric.trim(), limit.trim())).ok_or_else(|| {
            let problem = format!(
                "`{text}` is not a metric and a limit with its sign, such as latency_ms=+5% (it may rise by 5%) \
                 or accuracy=-0.01 (it may fall by 0.01)"
            );
            Error::option("guard", problem)
        })
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.metric, self.limit)
    }
}

/// A further number of the chosen runs, compared pair by pair. It prints as one line.
///
/// The figures are null unless every one of those runs gave a finite value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OtherMetric {
    /// Its name.
    pub name: String,
    /// Always false: the verdict does not rest on it, and its interval is not corrected for the other metrics.
    pub primary: bool,
    /// The baseline's value in each pair.
    pub baseline_per_seed: Vec<Option<f64>>,
    /// The idea's value in each pair.
    pub idea_per_seed: Vec<Option<f64>>,
    /// The baseline's mean.
    pub baseline_mean: Option<f64>,
    /// The idea's mean.
    pub idea_mean: Option<f64>,
    /// The mean difference, idea minus baseline.
    pub delta_mean: Option<f64>,
    /// The same, in percent of the baseline's mean.
    pub delta_rel_pct: Option<f64>,
    /// The paired interval of that difference.
    pub ci: Option<ConfidenceInterval>,
    /// The guard on it, if it has one.
    pub guard: Option<TestedGuard>,
}

/// Whether a metric was shown to keep within its limit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestedGuard {
    /// The limit as it was given, such as `+5%`.
    pub limit: String,
    /// The one-sided test of the differences, shifted by the limit.
    pub p_value: Option<f64>,
    /// Whether `p_value` is at most alpha or, in a study with several looks, the share that its last one spent.
    pub holds: bool,
}

impl OtherMetric {
    /// An entry for each guard, and then for each other metric of these paired runs.
    pub(crate) fn all(baseline: &[&Outcome], idea: &[&Outcome], guards: &[Guard], alpha: f64) -> Result<Vec<Self>> {
        let names: BTreeSet<&str> = baseline.iter().chain(idea).flat_map(|run| run.metric_names()).collect();
        let unguarded = names.into_iter().filter(|name| guards.iter().all(|guard| guard.metric != *name));
        let compare = |(name, guard): (&str, Option<&Guard>)| {
            Self::of(name, [baseline, idea].map(|runs| runs.iter().map(|run| run.metric(name)).collect()), guard, alpha)
        };
        let guarded = guards.iter().map(|guard| (guard.metric(), Some(guard)));
        guarded.chain(unguarded.map(|name| (name, None))).map(compare).collect()
    }

    /// `values` has the baseline's and the idea's.
    pub(crate) fn of(name: &str, values: [Vec<Option<f64>>; 2], guard: Option<&Guard>, alpha: f64) -> Result<Self> {
        let whole = |values: &Vec<_>| values.iter().copied().collect::<Option<Vec<f64>>>().filter(|it| !it.is_empty());
        let [baseline, idea] = values.each_ref().map(whole);
        let pairs = baseline.as_ref().zip(idea.as_ref()).and_then(|(baseline, idea)| Pairs::new(baseline, idea).ok());
        let [baseline_mean, idea_mean] = [baseline, idea].map(|values| Some(mean_and_std(&values?).0));
        let (delta_mean, by_t) = (pairs.as_ref().map(Pairs::mean_difference), takes_t_test(values[1].len()));
        let guard = guard.map(|guard| {
            let test = if by_t { Pairs::t_guard } else { Pairs::guard };
            let p_value = pairs.as_ref().and_then(|it| Some(test(it, guard.direction, guard.allowance).ok()?.value()));
            TestedGuard { limit: guard.limit.clone(), p_value, holds: p_value.is_some_and(|p| p <= alpha) }
        });
        let [baseline_per_seed, idea_per_seed] = values;
        Ok(Self {
            name: name.to_owned(),
            primary: false,
            baseline_per_seed,
            idea_per_seed,
            baseline_mean,
            idea_mean,
            delta_mean,
            delta_rel_pct: delta_mean.zip(baseline_mean).and_then(|(delta, mean)| percent(delta, mean)),
            guard,
            ci: pairs.map(|pairs| ConfidenceInterval::of(&pairs, alpha, by_t)).transpose()?,
        })
    }

    /// Whether it has a guard that was not shown to hold.
    pub(crate) fn breaks_guard(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| !guard.holds)
    }
}

impl fmt::Display for OtherMetric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.name)?;
        match self.baseline_mean.zip(self.idea_mean).zip(self.delta_mean) {
            Some(((baseline, idea), delta)) => {
                write!(f, "{} against {}, a difference of {}", figure(idea), figure(baseline), figure(delta))?;
                self.delta_rel_pct.iter().try_for_each(|percent| write!(f, " ({percent:+.1}%)"))?;
            }
            None => f.write_str("some runs gave no finite value")?,
        }
        if let Some(ConfidenceInterval { low: Some(low), high: Some(high), level, .. }) = self.ci {
            write!(f, ", {}% interval {} to {}", figure(100.0 * level), figure(low), figure(high))?;
        }
        let Some(guard) = &self.guard else { return Ok(()) };
        write!(f, "; {} to keep within {}", if guard.holds { "shown" } else { "not shown" }, guard.limit)?;
        guard.p_value.iter().try_for_each(|&p| write!(f, " (p = {})", figure(p)))
    }
}
