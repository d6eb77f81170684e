//! # Fisher-geodesic noise spacing
//!
//! **Claim.** A denoiser learns better when its noise levels are equally hard to tell apart. For Gaussian
//! tokens with covariance eigenvalues λᵢ, that means even spacing in the Fisher–Rao arc length
//! ∫ √(Σᵢ 2σ² / (λᵢ + σ²)²) dσ. The baseline spaces its levels evenly in σ.
//!
//! **Choices.**
//! - There are 16 tokens, with λᵢ = 0.75ⁱ on the cosine basis, and 400 validation examples.
//! - There are 8 levels from 0.05 to `smax`. Both arms tune `smax`, starting from 0.5, 1 and 2.
//! - Each training example gets a new stage and new noise at every visit, the same in both arms.
//! - Validation and test noise is log-uniform from 0.05 to 1, which is neither arm's spacing.
//! - The denoiser adds a correction to its input, from one hidden layer of 64 with GELU.
//! - The divergence is the exact KL from a level to the next higher one.
//! - A stage's error is the MSE at that level of the arm's own schedule. Variation is sd / mean.

pub(crate) mod track;

use bench_cli::prelude::*;
use track::{LEVELS, LOWEST_SIGMA, eigenvalues, even_spacing, noise_and_sigma, noisy};

/// Intervals of the midpoint rule for the arc length.
const INTERVALS: usize = 2000;

/// The idea.
pub struct FisherSchedule;

/// The rate at which arc length grows with σ.
fn fisher_speed(sigma: f64) -> f64 {
    eigenvalues().iter().map(|lambda| 2.0 * (sigma / (lambda + sigma * sigma)).powi(2)).sum::<f64>().sqrt()
}

/// The noise levels of one run, `[levels]`.
pub struct Respacing(Tensor);

impl Respacing {
    /// Levels from the lowest to `smax`, evenly spaced in the integral of `speed`.
    pub fn new(speed: fn(f64) -> f64, run: &Run) -> Result<Self> {
        let width = (run.knob("smax")? - LOWEST_SIGMA) / INTERVALS as f64;
        let sigma = |intervals: f64| LOWEST_SIGMA + width * intervals;
        let mut arc = vec![0.0];
        (0..INTERVALS).for_each(|i| arc.push(arc[i] + width * speed(sigma(i as f64 + 0.5))));
        let levels: [f32; LEVELS] = std::array::from_fn(|stage| {
            let wanted = arc[INTERVALS] * stage as f64 / (LEVELS - 1) as f64;
            let i = arc.partition_point(|&length| length < wanted).clamp(1, INTERVALS) - 1;
            sigma(i as f64 + (wanted - arc[i]) / (arc[i + 1] - arc[i])) as f32
        });
        Ok(Self(Tensor::from_slice(&levels).to(run.device())))
    }
}

impl Hooks for Respacing {
    /// Keeps each example's stage and noise, and moves only the level that the stage stands for.
    fn batch(&mut self, batch: Batch, run: &mut Run) -> Result<Batch> {
        let (noise, sigma) = noise_and_sigma(&batch);
        let stage = ((sigma - LOWEST_SIGMA) / even_spacing(run)?).round().to_kind(Kind::Int64); // [batch, 1]
        Ok(Batch::new(noisy(&batch.targets, &noise, &self.0.take(&stage)), batch.targets))
    }
}

impl Idea for FisherSchedule {
    fn about(&self) -> About {
        let claim = "The error varies less across the stages than the baseline's does.";
        About::new("fisher_schedule")
            .summary("noise levels evenly spaced in Fisher–Rao arc length")
            .only_on(track::NAME)
            .track_justification("Gaussian tokens have a Fisher metric in closed form, so the spacing is exact.")
            .predicts(Prediction::lower(claim, "stage_error_cv", Control::Baseline))
            .limitation("A schedule gains by resembling the test noise, so another test noise may rank them otherwise.")
    }

    fn start(&self, run: &Run) -> Result<Box<dyn Hooks>> {
        Ok(Box::new(Respacing::new(fisher_speed, run)?))
    }

    fn math_checks(&self, lab: &Lab) -> Result<Vec<MathCheck>> {
        let levels = trained_levels(&mut lab.untrained()?)?;
        Ok(vec![
            MathCheck::new("levels_missing", LEVELS as f64 - levels.len() as f64, 0.0),
            MathCheck::new("neighbour_kl_cv", divergence_variation(&levels), 0.05),
        ])
    }

    fn probe(&self, subject: &mut Subject) -> Result<Probes> {
        let (levels, batch) = (trained_levels(subject)?, subject.validation()?);
        let (noise, sigma) = noise_and_sigma(&batch);
        let mut errors = Vec::new();
        for &level in &levels {
            let outputs = subject.forward(&noisy(&batch.targets, &noise, &sigma.full_like(level)))?;
            errors.push(subject.task_loss(outputs.prediction(), &batch.targets)?.double_value(&[]));
        }
        Ok(Probes::default()
            .with("stage_error_cv", variation(errors))
            .with("neighbour_kl_cv", divergence_variation(&levels)))
    }
}

/// The levels that an arm really trains on, in order, read from a batch as its training prepares it.
fn trained_levels(subject: &mut Subject) -> Result<Vec<f64>> {
    let (_, sigma) = noise_and_sigma(&subject.prepare(subject.validation()?)?);
    let mut levels = Vec::<f64>::try_from(sigma.flatten(0, -1))?;
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    Ok(levels)
}

/// How much the KL divergence between the noisy tokens at neighbouring levels varies.
fn divergence_variation(levels: &[f64]) -> f64 {
    let divergence = |pair: &[f64]| {
        let ratios = eigenvalues().map(|lambda| (lambda + pair[0].powi(2)) / (lambda + pair[1].powi(2)));
        ratios.iter().map(|ratio| (ratio - 1.0 - ratio.ln()) / 2.0).sum()
    };
    variation(levels.windows(2).map(divergence).collect())
}

fn variation(values: Vec<f64>) -> f64 {
    let values = ndarray::Array1::from(values);
    values.mean().map_or(f64::NAN, |mean| values.std(0.0) / mean)
}

/// An idea with this study's track and model.
pub fn registry(idea: impl Idea + 'static) -> Registry {
    Registry::from(idea).task(track::Denoising).model(track::Denoiser)
}

fn main() -> ExitCode {
    bench_cli::main(registry(FisherSchedule))
}
