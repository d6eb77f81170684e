//! The `dynamics` track.

use rand::RngExt;

use crate::synthetic::{Synthetic, noise};
use crate::{Dataset, Metric, References, Result, Track, TrackInfo};

const NAME: &str = "dynamics";
const STEPS: usize = 8;
/// About half a swing. With short steps, a linear fit reaches the noise floor.
const STEP_SECONDS: f64 = 1.0;
const SUBSTEPS: usize = 20;
const DAMPING: f64 = 0.15;
const NOISE_SD: f64 = 0.02;

/// Predicts a damped pendulum's next angle from 8 steps of (angle, velocity, torque). Inputs are
/// [n, 8, 3].
///
/// θ″ = −k sin θ − 0.15 θ′ + torque
///
/// Each example has its own stiffness k, which only the history reveals, and a new random torque at
/// each step. The target alone is noisy, with sd 0.02.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dynamics;

impl Track for Dynamics {
    fn info(&self) -> TrackInfo {
        let references = References::default().with_trivial(0.228).with_linear(0.00566).with_noise_floor(0.0004);
        TrackInfo::new(NAME, Metric::Mse)
            .with_description("Predict a driven, damped pendulum's next angle from 8 steps")
            .with_references(references)
    }

    fn generate(&self, seed: u64, scale: f64) -> Result<Dataset> {
        Synthetic::new(NAME, &[STEPS, 3]).values(seed, scale, |rng, steps| {
            let stiffness: f64 = rng.random_range(6.0..12.0);
            let mut angle: f64 = rng.random_range(-1.8..1.8);
            let mut velocity: f64 = rng.random_range(-1.0..1.0);
            for step in steps.chunks_exact_mut(3) {
                let torque: f64 = rng.random_range(-1.0..1.0);
                step.copy_from_slice(&[angle, velocity, torque].map(|value| value as f32));
                // Semi-implicit Euler, which unlike the explicit kind adds no energy.
                let dt = STEP_SECONDS / SUBSTEPS as f64;
                for _ in 0..SUBSTEPS {
                    velocity += dt * (torque - stiffness * angle.sin() - DAMPING * velocity);
                    angle += dt * velocity;
                }
            }
            [(angle + noise(rng, NOISE_SD)) as f32]
        })
    }
}
