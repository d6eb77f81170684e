//! How many pairs an effect needs, and what effect some pairs can find.

use bench_stats::{Pairs, detectable_effect, min_pairs, pairs_needed};
use serde::Serialize;

use super::{Margin, Report, takes_t_test};
use crate::run::{DEFAULT_ALPHA, Error, Result, finite, mean_and_std, named, percent};

const DEFAULT_POWER: f64 = 0.8;

/// Plans a study from the noise of its paired differences. The sums are those of the paired t-test, for the
/// numbers of pairs with which a result can be significant at all.
#[derive(Clone, Debug, derive_setters::Setters)]
#[setters(generate = false, prefix = "with_")]
pub struct Power {
    sd: f64,
    /// Calls a result significant when p ≤ `alpha`.
    #[setters(generate)]
    alpha: f64,
    /// Aims for this chance of a significant result.
    #[setters(generate)]
    target: f64,
    /// The baseline's mean, where a report gave it.
    baseline_mean: Option<f64>,
}

/// A number of pairs, an effect, and the chance that those pairs find it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PowerEstimate {
    /// The number of pairs.
    pub n_pairs: usize,
    /// The size of the true mean difference; `None` if so few pairs can find nothing.
    pub effect: Option<f64>,
    /// The same, in percent of the baseline's mean, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect_rel_pct: Option<f64>,
    /// The chance of a significant result.
    pub power: f64,
    /// The standard deviation of the differences.
    pub sd: f64,
    /// A result is significant when p is at most this.
    pub alpha: f64,
    /// The fewest pairs with which the exact test can be significant.
    pub min_pairs: usize,
    /// When pairs were asked for: those that a t-test would need, which may be too few for a verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub t_test_pairs: Option<usize>,
}

impl Power {
    /// Plans for differences with this standard deviation, at alpha 0.05 and 80% power.
    pub fn from_sd(sd: f64) -> Result<Self> {
        if !(sd > 0.0 && sd.is_finite()) {
            return Err(Error::option("sd", format!("{sd} is not a positive number")));
        }
        Ok(Self { sd, alpha: DEFAULT_ALPHA, target: DEFAULT_POWER, baseline_mean: None })
    }

    /// Plans for differences like those of a report's scores, at its alpha.
    pub fn from_report(report: &Report) -> Result<Self> {
        let bench = &report.bench_report;
        let (baseline, test) = (&bench.baseline.full.per_seed, &bench.comparison);
        let constant = || Error::option("sd", "it is needed, since the report's differences do not vary");
        let spread = |scores: &[f64]| Pairs::new(&vec![0.0; scores.len()], scores).ok()?.sd();
        let sd = match (test.n_pairs, test.mde_80.zip(test.n_examples)) {
            // With one run of each arm, the pairs are the examples.
            (1, Some((found, examples))) => Some(found / detectable_effect(examples, test.level_of_test(), 0.8)?),
            _ if test.is_paired() => Pairs::new(baseline, &bench.idea.scores.per_seed)?.sd(),
            _ => spread(baseline).zip(spread(&bench.idea.scores.per_seed)).map(|(a, b)| a.hypot(b)),
        };
        let sd = sd.filter(|&sd| sd > 0.0).ok_or_else(constant)?;
        let (alpha, baseline_mean) = (bench.comparison.level_of_test(), Some(mean_and_std(baseline).0));
        Ok(Self { alpha, baseline_mean, ..Self::from_sd(sd)? })
    }

    /// The size of an effect in the metric's units. A percentage needs a report, for the baseline's mean.
    pub fn effect_in_units(&self, effect: Margin) -> Result<f64> {
        let problem = format!("{effect} needs a report's baseline; give it in the units of {}", named("sd"));
        finite(effect.in_units(self.baseline_mean.unwrap_or(f64::NAN))).ok_or(Error::option("effect", problem))
    }

    /// The fewest pairs that find `effect` with the target power.
    pub fn pairs_for(&self, effect: f64) -> Result<PowerEstimate> {
        let t_test_pairs = pairs_needed(effect.abs() / self.sd, self.alpha, self.target)?;
        let pairs = if self.can_decide(t_test_pairs.max(3))? { t_test_pairs.max(3) } else { min_pairs(self.alpha)? };
        Ok(PowerEstimate { t_test_pairs: Some(t_test_pairs), ..self.chance(effect, pairs)? })
    }

    /// The least effect that `pairs` pairs find with the target power.
    pub fn effect_for(&self, pairs: usize) -> Result<PowerEstimate> {
        if !self.can_decide(pairs)? {
            return self.estimate(None, pairs, 0.0);
        }
        let effect = finite(self.sd * detectable_effect(pairs, self.alpha, self.target)?);
        self.estimate(effect, pairs, self.target)
    }

    /// The chance that `pairs` pairs find `effect`.
    pub fn chance(&self, effect: f64, pairs: usize) -> Result<PowerEstimate> {
        let possible = self.can_decide(pairs)?;
        let power = if possible { bench_stats::power(effect.abs() / self.sd, pairs, self.alpha)? } else { 0.0 };
        self.estimate(Some(effect.abs()), pairs, power)
    }

    fn can_decide(&self, pairs: usize) -> Result<bool> {
        Ok(takes_t_test(pairs) || pairs >= min_pairs(self.alpha)?)
    }

    fn estimate(&self, effect: Option<f64>, n_pairs: usize, power: f64) -> Result<PowerEstimate> {
        let effect_rel_pct = effect.zip(self.baseline_mean).and_then(|(effect, mean)| percent(effect, mean));
        let (sd, alpha, min_pairs) = (self.sd, self.alpha, min_pairs(self.alpha)?);
        Ok(PowerEstimate { n_pairs, effect, effect_rel_pct, power, sd, alpha, min_pairs, t_test_pairs: None })
    }
}
