//! The `tabular` track.

use std::f64::consts::PI;

use rand::RngExt;

use crate::synthetic::{Synthetic, noise};
use crate::{Dataset, Metric, References, Result, Track, TrackInfo};

const NAME: &str = "tabular";
const NOISE_SD: f64 = 0.5;

/// Friedman #1 regression, unscaled. Inputs are [n, 10], uniform on [0, 1), and five do not matter:
///
/// y = 10 sin(π x₁ x₂) + 20 (x₃ − ½)² + 10 x₄ + 5 x₅ + noise of sd 0.5
#[derive(Clone, Copy, Debug, Default)]
pub struct Tabular;

impl Track for Tabular {
    fn info(&self) -> TrackInfo {
        let references = References::default().with_trivial(23.9).with_linear(6.37).with_noise_floor(0.25);
        TrackInfo::new(NAME, Metric::Mse)
            .with_description("Friedman #1 regression from 10 uniform features")
            .with_references(references)
    }

    fn generate(&self, seed: u64, scale: f64) -> Result<Dataset> {
        Synthetic::new(NAME, &[10]).values(seed, scale, |rng, features| {
            features.fill_with(|| rng.random());
            let x = |i: usize| f64::from(features[i]);
            let curved = 10.0 * (PI * x(0) * x(1)).sin() + 20.0 * (x(2) - 0.5).powi(2);
            [(curved + 10.0 * x(3) + 5.0 * x(4) + noise(rng, NOISE_SD)) as f32]
        })
    }
}
