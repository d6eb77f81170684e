//! The whole comparison in one call.

use crate::error::Result;
use crate::{Arithmetic, Effect, Equivalence, Interval, PValue, Pairs, SignFlip};

/// Settings for [`compare_with`]. The default is a two-sided test at alpha 0.05, with no margin.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Options {
    alpha: f64,
    sign_flip: SignFlip,
    margin: Option<f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { alpha: 0.05, sign_flip: SignFlip::default(), margin: None }
    }
}

impl Options {
    /// The largest p that is significant.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// The sides of every test, and how to sample.
    pub fn sign_flip(self, sign_flip: SignFlip) -> Self {
        Self { sign_flip, ..self }
    }

    /// Also tests for equivalence within ±`margin`, in the scores' units.
    pub fn margin(self, margin: f64) -> Self {
        Self { margin: Some(margin), ..self }
    }
}

/// Everything that [`compare`] finds. The verdict is the sign-flip test's, and the other tests are
/// for information: picking the smallest of their p-values is not a valid test.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Comparison {
    pairs: usize,
    alpha: f64,
    p: PValue,
    interval: Interval,
    effect: Effect,
    sd: Option<f64>,
    mde: Option<f64>,
    mde_80: Option<f64>,
    wilcoxon: PValue,
    sign_test: PValue,
    t_test: Option<PValue>,
    equivalence: Option<Equivalence>,
    arithmetic: Arithmetic,
    f32_decides: bool,
}

/// Compares paired scores with the two-sided sign-flip test at alpha 0.05. The methods of [`Pairs`]
/// give each part alone, with its formula and assumptions.
///
/// # Errors
/// Those of [`Pairs::new`].
///
/// ```
/// let baseline = [0.702, 0.761, 0.688, 0.745, 0.723, 0.779];
/// let idea = [0.708, 0.765, 0.697, 0.748, 0.730, 0.784];
/// let comparison = bench_stats::compare(&baseline, &idea)?;
/// assert!(comparison.is_significant());
/// assert_eq!(comparison.p().value(), 2.0 / 64.0);
/// assert_eq!(comparison.interval().low(), Some(0.003));
/// # Ok::<(), bench_stats::Error>(())
/// ```
pub fn compare(baseline: &[f64], idea: &[f64]) -> Result<Comparison> {
    compare_with(baseline, idea, &Options::default())
}

/// [`compare`] with other settings.
///
/// # Errors
/// Those of [`Pairs::new`], and [`Error::OutOfRange`](crate::Error::OutOfRange) for a setting.
/// Alpha must be below 0.8, the power of `mde_80`, and below 0.5 with a margin.
///
/// ```
/// use bench_stats::{Options, compare_with};
/// let options = Options::default().alpha(0.1).margin(0.5);
/// let comparison = compare_with(&[5.0; 6], &[5.1, 4.9, 5.2, 5.0, 4.8, 5.1], &options)?;
/// assert!(comparison.equivalence().unwrap().is_equivalent());
/// # Ok::<(), bench_stats::Error>(())
/// ```
pub fn compare_with(baseline: &[f64], idea: &[f64], options: &Options) -> Result<Comparison> {
    let pairs = Pairs::new(baseline, idea)?;
    let &Options { alpha, ref sign_flip, margin } = options;
    let (p, interval) = pairs.test_and_interval(alpha, sign_flip)?;
    Ok(Comparison {
        pairs: pairs.len(),
        alpha,
        p,
        interval,
        effect: pairs.effect(),
        sd: pairs.sd(),
        mde: pairs.mde(alpha)?,
        mde_80: pairs.mde_80(alpha)?,
        wilcoxon: pairs.wilcoxon(sign_flip)?,
        sign_test: pairs.sign_test(sign_flip.sides),
        t_test: pairs.t_test(sign_flip.sides),
        equivalence: margin.map(|margin| pairs.equivalence(margin, alpha, sign_flip)).transpose()?,
        arithmetic: pairs.arithmetic(),
        f32_decides: pairs.f32_decides_with(alpha, sign_flip),
    })
}

impl Comparison {
    /// Whether p ≤ alpha, which is also whether the interval leaves out zero.
    pub fn is_significant(&self) -> bool {
        self.p.value() <= self.alpha
    }

    /// The number of pairs.
    pub fn pairs(&self) -> usize {
        self.pairs
    }

    /// The largest p that is significant.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// See [`Pairs::sign_flip`].
    pub fn p(&self) -> PValue {
        self.p
    }

    /// See [`Pairs::interval`].
    pub fn interval(&self) -> Interval {
        self.interval
    }

    /// See [`Pairs::effect`].
    pub fn effect(&self) -> Effect {
        self.effect
    }

    /// See [`Pairs::sd`].
    pub fn sd(&self) -> Option<f64> {
        self.sd
    }

    /// See [`Pairs::mde`].
    pub fn mde(&self) -> Option<f64> {
        self.mde
    }

    /// See [`Pairs::mde_80`].
    pub fn mde_80(&self) -> Option<f64> {
        self.mde_80
    }

    /// See [`Pairs::wilcoxon`].
    pub fn wilcoxon(&self) -> PValue {
        self.wilcoxon
    }

    /// See [`Pairs::sign_test`].
    pub fn sign_test(&self) -> PValue {
        self.sign_test
    }

    /// See [`Pairs::t_test`].
    pub fn t_test(&self) -> Option<PValue> {
        self.t_test
    }

    /// See [`Pairs::equivalence`]. `None` when no margin was given.
    pub fn equivalence(&self) -> Option<Equivalence> {
        self.equivalence
    }

    /// See [`Pairs::arithmetic`].
    pub fn arithmetic(&self) -> Arithmetic {
        self.arithmetic
    }

    /// See [`Pairs::f32_decides`].
    pub fn f32_decides(&self) -> bool {
        self.f32_decides
    }
}
