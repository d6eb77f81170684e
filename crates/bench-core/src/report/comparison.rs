//! The test of two arms' scores. `run`, `compare` and `check` all come through here.

use bench_stats::{Looks, Method, Pairs, Sides, SignFlip};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Correction, ExampleEvidence, Family, Fields, Rules, takes_t_test};
use crate::run::{DEFAULT_ALPHA, finite, mean_and_std, percent};
use crate::{Direction, Error, Outcome, Result};

/// The `p_method` of the earlier stand's sampled test.
pub(crate) const LEGACY_METHOD: &str = "legacy_sampled";
/// The chance of finding an effect, at which further pairs are advised.
const POWER: f64 = 0.8;
/// A greater number of pairs, worked out from an effect that is mostly noise, is no advice.
pub(super) const MOST_PAIRS_ADVISED: usize = 200;

/// What the test says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Verdict {
    /// The idea is significantly better.
    #[serde(rename = "idea better (significant)")]
    Better,
    /// The idea is significantly worse.
    #[serde(rename = "idea worse (significant)")]
    Worse,
    /// The difference is not significant.
    #[default]
    #[serde(rename = "no measurable effect")]
    NoEffect,
}

impl Verdict {
    /// From the arm that is significantly better, if one is.
    pub(crate) fn of(winner: Option<bench_stats::Arm>) -> Self {
        match winner {
            Some(bench_stats::Arm::Idea) => Self::Better,
            Some(bench_stats::Arm::Baseline) => Self::Worse,
            None => Self::NoEffect,
        }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The paired test. Differences are idea minus baseline.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// The mean difference.
    pub delta_mean: f64,
    /// The same, in percent of the baseline's mean.
    pub delta_rel_pct: Option<f64>,
    /// The effects that the test would not reject.
    pub ci: Option<ConfidenceInterval>,
    /// Pairs in which the idea is strictly better.
    pub idea_wins: usize,
    /// The number of pairs.
    pub n_pairs: usize,
    /// The number of different test examples, where the test allows for their choice.
    pub n_examples: Option<usize>,
    /// What the scores of single examples show. Without it the test covers only the choice of seeds.
    pub examples: Option<ExampleEvidence>,
    /// The difference in each pair.
    pub per_seed_diffs: Option<Vec<f64>>,
    /// This study's own two-sided p-value, allowing for its looks if it had several.
    pub p_value: f64,
    /// How `p_value` was computed.
    pub p_method: Option<String>,
    /// The exact p-value, where `p_value` is the earlier stand's sampled one.
    pub p_exact: Option<f64>,
    /// A result is significant when `p_value` is at most this; 0.05 if absent.
    pub alpha: Option<f64>,
    /// The effect that would just be significant in a t-test, and so is found about half the time.
    pub mde: Option<f64>,
    /// `mde` in percent of the baseline's mean.
    pub mde_rel_pct: Option<f64>,
    /// The effect that a t-test finds 80% of the time; absent when no result could be significant.
    pub mde_80: Option<f64>,
    /// With no measurable effect: the pairs that would find one of the observed size 80% of the time.
    pub pairs_to_decide: Option<usize>,
    /// Present when the study could stop early.
    pub sequential: Option<Sequential>,
    /// Present when a margin was given.
    pub equivalence: Option<Equivalence>,
    /// `p_value` corrected for other attempts. `verdict` does not use it.
    pub correction: Option<Correction>,
    /// What the test says.
    pub verdict: Verdict,
    /// Whether the idea is significantly better.
    pub system_worked: Option<bool>,
    /// Any other fields.
    #[serde(flatten)]
    pub other: Fields,
}

/// A closed interval for the mean difference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ConfidenceInterval {
    /// Its lower end; null if unbounded.
    pub low: Option<f64>,
    /// Its upper end; null if unbounded.
    pub high: Option<f64>,
    /// Its confidence level, such as 0.95.
    pub level: f64,
}

impl From<bench_stats::Interval> for ConfidenceInterval {
    fn from(interval: bench_stats::Interval) -> Self {
        Self { low: interval.low(), high: interval.high(), level: interval.level() }
    }
}

impl ConfidenceInterval {
    /// The interval of the exact test or of Student's, which is a point if the differences do not vary.
    pub(super) fn of(pairs: &Pairs, alpha: f64, by_t: bool) -> Result<Self> {
        let ci = Self::from(if by_t { pairs.t_interval(alpha) } else { pairs.interval(alpha, &SignFlip::default()) }?);
        let mean = Some(pairs.mean_difference());
        Ok(if by_t && pairs.sd() == Some(0.0) { Self { low: mean, high: mean, ..ci } } else { ci })
    }
}

/// The looks of a study that could stop early.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sequential {
    /// The planned numbers of pairs.
    pub looks: Vec<usize>,
    /// The p-value at the stopping look, before allowing for the others.
    pub p_raw: f64,
    /// The share of alpha that the stopping look spent.
    pub alpha_spent: f64,
}

/// Whether the effect is too small to matter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Equivalence {
    /// The margin as it was given, such as `1%`.
    pub margin: String,
    /// The margin in the metric's units.
    pub bound: f64,
    /// Whether all of `ci` lies strictly within ± `bound`, and there is no pair in which both arms failed.
    pub equivalent: bool,
}

impl Rules {
    /// The verdict alone, which costs far less than a whole [`Comparison`].
    pub(crate) fn verdict(&self, baseline: &[f64], idea: &[f64]) -> Result<Verdict> {
        Ok(self.test(&Pairs::new(baseline, idea)?)?.settled(baseline, self).verdict)
    }

    /// The part of a comparison that gives its p-value.
    pub(super) fn test(&self, pairs: &Pairs) -> Result<Comparison> {
        let (delta_mean, n_pairs) = (pairs.mean_difference(), pairs.len());
        let (p_raw, method) = if takes_t_test(n_pairs) && !self.legacy && !self.never_t {
            // Differences that do not vary leave no doubt, unless they are all 0.
            (pairs.t_test(Sides::Two).map_or(f64::from(delta_mean == 0.0), |p| p.value()), Method::StudentT)
        } else {
            pairs.sign_flip(&SignFlip::default()).map(|p| (p.value(), p.method()))?
        };
        let (p_value, sequential) = match &self.looks {
            Some(planned) => {
                let looks = Looks::new(planned, self.alpha)?;
                let unplanned = || Error::Input(format!("{n_pairs} pairs is none of the looks {planned:?}"));
                let (p, spent) = looks.adjusted_p(n_pairs, p_raw).zip(looks.spend(n_pairs)).ok_or_else(unplanned)?;
                (p, Some(Sequential { looks: planned.clone(), p_raw, alpha_spent: spent }))
            }
            None => (if self.legacy { pairs.legacy_sampled_p() } else { p_raw }, None),
        };
        let p_method = Some(if self.legacy { LEGACY_METHOD } else { method.name() }.to_owned());
        let (p_exact, alpha) = (self.legacy.then_some(p_raw), Some(self.alpha));
        Ok(Comparison { delta_mean, n_pairs, p_value, p_method, p_exact, alpha, sequential, ..Comparison::default() })
    }
}

impl Comparison {
    /// Tests paired scores.
    pub fn of(baseline: &[f64], idea: &[f64], rules: &Rules) -> Result<Self> {
        let pairs = Pairs::new(baseline, idea)?;
        let mut test = rules.test(&pairs)?;
        let is_gain = |difference: &&f64| rules.direction.favours(**difference) == Some(bench_stats::Arm::Idea);
        test.idea_wins = pairs.differences().iter().filter(is_gain).count();
        test.per_seed_diffs = Some(pairs.differences().to_vec());
        test.ci = Some(ConfidenceInterval::of(&pairs, test.level_of_look(), test.is_by(Method::StudentT))?);
        test.mde = pairs.mde(rules.alpha)?;
        test.mde_80 = if test.is_by(Method::StudentT) {
            let size = bench_stats::detectable_effect(pairs.len(), rules.alpha, POWER)?;
            pairs.sd().and_then(|sd| finite(sd * size))
        } else {
            pairs.mde_80(rules.alpha)?
        };
        let test = test.settled(baseline, rules);
        Ok(Self {
            pairs_to_decide: if test.is_settled() { None } else { pairs_to_decide(&pairs, rules.alpha) },
            ..test
        })
    }

    /// [`Comparison::of`], allowing for the choice of test examples too where the runs scored each one.
    ///
    /// `baseline` and `idea` are the scores that count, a failed run's included, and `outcomes` has the baseline's
    /// and the idea's run of each pair. A pair with a failed run adds to the noise of the seeds only. It is an error
    /// if the two runs of a pair scored different examples.
    pub fn with_examples(baseline: &[f64], idea: &[f64], outcomes: &[[&Outcome; 2]], rules: &Rules) -> Result<Self> {
        Self::counting(ExampleEvidence::of(outcomes, rules.direction)?, baseline, idea, rules)
    }

    /// Tests independent runs, which only other people's scores need. `n_pairs` counts the runs of the smaller arm.
    pub(crate) fn unpaired(baseline: &[f64], idea: &[f64], rules: &Rules) -> Result<Self> {
        let test = bench_stats::compare_unpaired(baseline, idea, rules.alpha)?;
        let test = Self {
            delta_mean: test.difference,
            ci: Some(test.interval.into()),
            n_pairs: baseline.len().min(idea.len()),
            p_value: test.p.value(),
            p_method: Some(test.p.method().name().to_owned()),
            alpha: Some(rules.alpha),
            ..Self::default()
        };
        Ok(test.settled(baseline, rules))
    }

    /// The same kind of test on these scores, keeping what the runs said of single examples.
    pub(crate) fn again(self, baseline: &[f64], idea: &[f64], rules: &Rules) -> Result<Self> {
        match self.is_paired() {
            true => Self::counting(self.examples, baseline, idea, rules),
            false => Self::unpaired(baseline, idea, rules),
        }
    }

    /// Of `examples` it reads only the sums and the counts, so `check` can pass what a report claims.
    fn counting(examples: Option<ExampleEvidence>, baseline: &[f64], idea: &[f64], rules: &Rules) -> Result<Self> {
        let mut test = Self::of(baseline, idea, rules)?;
        let Some(mut examples) = examples else { return Ok(test) };
        let both = Pairs::new(baseline, idea)?.with_examples(&examples.luck)?;
        // Where the exact test on the seeds can be significant at all, it must be too.
        let seeds_count = test.n_pairs >= bench_stats::min_pairs(rules.alpha)?;
        let stricter = |p: f64, of_seeds: f64| if seeds_count { p.max(of_seeds) } else { p };
        (examples.p_value, examples.p_seeds_alone) = (both.p().value(), test.p_value);
        if let Some(sequential) = &mut test.sequential {
            sequential.p_raw = stricter(examples.p_value, sequential.p_raw);
            let looks = Looks::new(&sequential.looks, rules.alpha)?;
            examples.p_value = looks.adjusted_p(test.n_pairs, examples.p_value).unwrap_or(1.0);
        }
        test.p_value = stricter(examples.p_value, test.p_value);
        test.p_method = Some(both.p().method().name().to_owned());
        let mut ci = ConfidenceInterval::from(both.interval(test.level_of_look())?);
        if let Some(of_seeds) = test.ci.as_ref().filter(|_| seeds_count) {
            ci.low = ci.low.zip(of_seeds.low).map(|(a, b)| a.min(b));
            ci.high = ci.high.zip(of_seeds.high).map(|(a, b)| a.max(b));
        }
        (test.ci, test.mde, test.mde_80) = (Some(ci), both.mde(rules.alpha)?, both.mde_80(rules.alpha)?);
        let mut test = test.settled(baseline, rules);

        let count = examples.idea_better.saturating_add(examples.baseline_better).saturating_add(examples.same);
        let (seeds, more) = if test.is_settled() { None } else { test.growth_to_decide(&both) }.unwrap_or((1.0, 1.0));
        let grown = |count: usize, factor: f64| (factor > 1.0).then(|| (count as f64 * factor).ceil() as usize);
        (test.pairs_to_decide, examples.examples_to_decide) = (grown(test.n_pairs, seeds), grown(count, more));
        Ok(Self { n_examples: Some(count), examples: Some(examples), ..test })
    }

    /// Fills in what follows from the difference, its p-value and its interval, whichever test gave those.
    fn settled(mut self, baseline: &[f64], rules: &Rules) -> Self {
        let baseline_mean = mean_and_std(baseline).0;
        self.delta_rel_pct = percent(self.delta_mean, baseline_mean);
        self.mde_rel_pct = self.mde.and_then(|mde| percent(mde, baseline_mean));
        self.verdict = Verdict::of(rules.direction.favours(self.delta_mean).filter(|_| self.p_value <= rules.alpha));
        self.system_worked = Some(self.verdict == Verdict::Better);
        self.equivalence = rules.margin.map(|margin| {
            let bound = margin.in_units(baseline_mean);
            let is_within = self.ends().is_some_and(|(low, high)| -bound < low && high < bound);
            Equivalence { margin: margin.to_string(), bound, equivalent: is_within && !rules.has_void_pair }
        });
        self
    }

    /// By what factors the seeds and the examples must grow for the observed effect to be found. Growing only one is
    /// advised unless that takes several times the growth of both.
    fn growth_to_decide(&self, test: &bench_stats::ExampleTest) -> Option<(f64, f64)> {
        const MOST_GROWTH: f64 = 1000.0;
        const WORTH_OF_ONE_CHANGE: f64 = 4.0;
        let finds = |&(seeds, more): &(f64, f64)| {
            let seeds = (self.n_pairs as f64 * seeds).ceil() as usize;
            test.power(self.delta_mean, seeds, more, self.level_of_test()).is_ok_and(|power| power >= POWER)
        };
        let factors = || std::iter::successors(Some(1.25), |factor| Some(factor * 1.125));
        let up_to = |limit: f64| factors().take_while(move |&factor| factor <= limit);
        // One pair shows nothing of what further seeds would do.
        if self.n_pairs == 1 {
            return up_to(MOST_GROWTH).map(|factor| (1.0, factor)).find(finds);
        }
        let both = up_to(MOST_GROWTH).map(|factor| (factor, factor)).find(finds)?;
        up_to(WORTH_OF_ONE_CHANGE * both.0).flat_map(|factor| [(factor, 1.0), (1.0, factor)]).find(finds).or(Some(both))
    }

    /// The ends of the interval, unless it is unbounded.
    pub(crate) fn ends(&self) -> Option<(f64, f64)> {
        self.ci.as_ref().and_then(|ci| ci.low.zip(ci.high))
    }

    /// The idea's gain at the best end of the interval. `None` if that is unbounded.
    pub(crate) fn greatest_gain(&self, direction: Direction) -> Option<f64> {
        let ci = self.ci.as_ref()?;
        if direction == Direction::Minimize { ci.low.map(|low| -low) } else { ci.high }
    }

    pub(super) fn is_by(&self, method: Method) -> bool {
        self.p_method.as_deref() == Some(method.name())
    }

    /// Whether the arms' scores were paired by seed, as they are in every study.
    pub fn is_paired(&self) -> bool {
        !self.is_by(Method::Permutation) && !self.is_by(Method::Welch)
    }

    /// Whether the arms are equivalent within a stated margin.
    pub fn is_equivalent(&self) -> bool {
        self.equivalence.as_ref().is_some_and(|equivalence| equivalence.equivalent)
    }

    /// Whether the study is a confirmation on fresh seeds.
    pub fn is_confirmation(&self) -> bool {
        self.correction.as_ref().is_some_and(|correction| correction.family == Family::Confirmations)
    }

    /// The p-value after its correction, if it has one.
    pub fn corrected_p(&self) -> f64 {
        self.correction.as_ref().map_or(self.p_value, |correction| correction.p_value)
    }

    /// Whether the result is significant after its correction, if it has one.
    pub fn survives_correction(&self) -> bool {
        let passes = |correction: &Correction| correction.p_value <= self.level_of_test();
        self.verdict != Verdict::NoEffect && self.correction.as_ref().is_none_or(passes)
    }

    /// The verdict after its correction, if it has one.
    pub(crate) fn corrected_verdict(&self) -> Verdict {
        if self.survives_correction() { self.verdict } else { Verdict::NoEffect }
    }

    pub(crate) fn level_of_test(&self) -> f64 {
        self.alpha.unwrap_or(DEFAULT_ALPHA)
    }

    /// The alpha of the look at which the study stopped. A guard that spent more could pass by the choice of look.
    pub(crate) fn level_of_look(&self) -> f64 {
        self.sequential.as_ref().map_or(self.level_of_test(), |looks| looks.alpha_spent)
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.verdict != Verdict::NoEffect || self.is_equivalent()
    }
}

/// Absent when the observed effect is zero, or too small for any number of pairs to be named.
fn pairs_to_decide(pairs: &Pairs, alpha: f64) -> Option<usize> {
    let fewest = bench_stats::min_pairs(alpha).ok()?.max(pairs.len() + 1);
    match finite(pairs.mean_difference().abs() / pairs.sd().unwrap_or(0.0)) {
        Some(size) => Some(bench_stats::pairs_needed(size, alpha, POWER).ok()?.max(fewest)),
        None => (pairs.mean_difference() != 0.0).then_some(fewest),
    }
}
