//! The track `fisher_multitoken_denoising`, its evenly spaced noise levels, and its model.

use std::f64::consts::PI;

use bench_cli::prelude::*;

pub const NAME: &str = "fisher_multitoken_denoising";
pub const TOKENS: usize = 16;
pub const LEVELS: usize = 8;
pub const LOWEST_SIGMA: f64 = 0.05;
const HIGHEST_TEST_SIGMA: f64 = 1.0;
const WIDTH: i64 = 64;

/// The eigenvalues of the tokens' covariance, from the smoothest direction to the roughest.
pub fn eigenvalues() -> [f64; TOKENS] {
    std::array::from_fn(|i| 0.75f64.powi(i as i32))
}

/// One token of the `i`th eigenvector, in the orthonormal cosine basis.
fn eigenvector(i: usize, token: usize) -> f64 {
    let weight = if i == 0 { 1.0 } else { 2.0 } / TOKENS as f64;
    weight.sqrt() * (PI * i as f64 * (token as f64 + 0.5) / TOKENS as f64).cos()
}

/// The model's input, `[batch, 17]`: the noisy tokens, then σ. `sigma` is `[batch, 1]`.
pub fn noisy(clean: &Tensor, noise: &Tensor, sigma: &Tensor) -> Tensor {
    Tensor::cat(&[&(clean + noise * sigma), sigma], 1)
}

/// The standard normal noise and the σ that [`noisy`] made a batch from.
pub fn noise_and_sigma(batch: &Batch) -> (Tensor, Tensor) {
    let sigma = batch.inputs.narrow(1, TOKENS as i64, 1);
    ((batch.inputs.narrow(1, 0, TOKENS as i64) - &batch.targets) / &sigma, sigma)
}

/// The distance between the baseline's levels.
pub fn even_spacing(run: &Run) -> Result<f64> {
    Ok((run.knob("smax")? - LOWEST_SIGMA) / (LEVELS - 1) as f64)
}

/// Recover 16 correlated Gaussian tokens from a noisy copy and its noise level.
pub struct Denoising;

impl Track for Denoising {
    fn info(&self) -> TrackInfo {
        TrackInfo::new(NAME, Metric::Mse)
            .with_description("Denoise 16 correlated Gaussian tokens, given the noise level")
            .with_domain("diffusion-sampling")
    }

    fn generate(&self, seed: u64, scale: f64) -> bench_tracks::Result<Dataset> {
        let eigenvalues = eigenvalues();
        let loadings: [[f64; TOKENS]; TOKENS] =
            std::array::from_fn(|token| std::array::from_fn(|i| eigenvalues[i].sqrt() * eigenvector(i, token)));
        Synthetic::new(NAME, &[TOKENS + 1]).sizes(400, 400, 160).values(seed, scale, |rng, input| {
            let factors: [f32; TOKENS] = std::array::from_fn(|_| normal(rng));
            let clean = loadings.map(|row| row.iter().zip(factors).map(|(&a, z)| a as f32 * z).sum::<f32>());
            let sigma = (LOWEST_SIGMA * (HIGHEST_TEST_SIGMA / LOWEST_SIGMA).powf(rng.random())) as f32;
            input[..TOKENS].copy_from_slice(&clean.map(|token| token + sigma * normal(rng)));
            input[TOKENS] = sigma;
            clean
        })
    }
}

impl Task for Denoising {
    fn model(&self) -> Option<&str> {
        Some("custom_denoiser")
    }

    fn knobs(&self) -> Vec<Knob> {
        vec![Knob::integer("epochs", [18]).within(1.0, 1e6), Knob::log("smax", [0.5, 1.0, 2.0]).within(0.125, 8.0)]
    }

    /// Training ignores the stored noise, and draws its own at one of the evenly spaced levels.
    fn prepare(&self, batch: Batch, run: &mut Run) -> Result<Batch> {
        let stage = (run.rand("stage", &[batch.size(), 1])? * LEVELS as f64).floor();
        let noise = run.randn("noise", &batch.targets.size())?;
        let sigma = stage * even_spacing(run)? + LOWEST_SIGMA;
        Ok(Batch::new(noisy(&batch.targets, &noise, &sigma), batch.targets))
    }

    fn source_file(&self) -> Option<&str> {
        Some(file!())
    }
}

/// One hidden layer of 64 with GELU, which gives a correction to the noisy tokens.
pub struct Denoiser;

struct Residual {
    hidden: Linear,
    activation: nn::Part,
    head: Linear,
}

impl Model for Denoiser {
    fn name(&self) -> &str {
        "custom_denoiser"
    }

    fn build(&self, shape: &Shape, scope: &Scope, parts: &mut nn::Parts) -> Result<Box<dyn Layer>> {
        if shape.input() != [shape.outputs() + 1] {
            return Err(Error::unfit("custom_denoiser needs an input of noisy tokens and one noise level"));
        }
        Ok(Box::new(Residual {
            hidden: Linear::new(&scope.sub("fc1"), shape.outputs() + 1, WIDTH)?,
            activation: parts.activation(&scope.sub("act1"), WIDTH, nn::Activation::Gelu)?,
            head: Linear::new(&scope.sub("head"), WIDTH, shape.outputs())?,
        }))
    }
}

impl Layer for Residual {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let features = self.hidden.apply_then(x, &self.activation, pass)?; // [batch, 64]
        Ok(x.slice(1, 0, -1, 1) + self.head.apply(&features)?) // [batch, tokens]
    }
}
