//! The `sequence` track.

use crate::synthetic::{Synthetic, noise};
use crate::{Dataset, Metric, References, Result, Track, TrackInfo};

const NAME: &str = "sequence";
const STEPS: usize = 32;
const DISTANT_LAG: usize = 24;
/// Steps that are thrown away, so that the series has settled from its random start.
const BURN_IN: usize = 3 * DISTANT_LAG;
const NOISE_SD: f64 = 0.4;

/// Forecasts the next value of a noisy series from the last 32. Inputs are [n, 32, 1].
///
/// xₜ = 1.1 tanh(xₜ₋₁) − 0.3 xₜ₋₂ − 0.8 sin(2 xₜ₋₂₄) + noise of sd 0.4
///
/// Each example is a series of its own, so no window overlaps another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sequence;

impl Track for Sequence {
    fn info(&self) -> TrackInfo {
        let references = References::default().with_trivial(0.954).with_linear(0.441).with_noise_floor(0.16);
        TrackInfo::new(NAME, Metric::Mse)
            .with_description("Forecast a noisy nonlinear series from its last 32 values")
            .with_references(references)
    }

    fn generate(&self, seed: u64, scale: f64) -> Result<Dataset> {
        Synthetic::new(NAME, &[STEPS, 1]).values(seed, scale, |rng, window| {
            let mut x = [0.0; DISTANT_LAG + BURN_IN + STEPS + 1];
            x[..DISTANT_LAG].fill_with(|| noise(rng, 1.0));
            for t in DISTANT_LAG..x.len() {
                let recent = 1.1 * x[t - 1].tanh() - 0.3 * x[t - 2];
                let distant = 0.8 * (2.0 * x[t - DISTANT_LAG]).sin();
                x[t] = recent - distant + noise(rng, NOISE_SD);
            }
            let kept = &x[DISTANT_LAG + BURN_IN..];
            window.iter_mut().zip(kept).for_each(|(input, &value)| *input = value as f32);
            [kept[STEPS] as f32]
        })
    }
}
