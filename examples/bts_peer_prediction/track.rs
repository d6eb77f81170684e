//! The track `belief_sensitive_peer_prediction`.

use bench_cli::prelude::*;

pub const NAME: &str = "belief_sensitive_peer_prediction";
const FEATURES: usize = 8;
/// Each class's mean lies 0.75 √8 = 2.12 sd from the best boundary, which so errs on 1.7% of examples.
const OFFSET: f32 = 0.75;

/// Two equally likely classes, each a unit Gaussian around ±0.75 in every one of 8 features.
pub struct TwoClusters;

impl Track for TwoClusters {
    fn info(&self) -> TrackInfo {
        TrackInfo::new(NAME, Metric::ErrorRate)
            .with_description("Tell two nearly separable Gaussian clusters apart")
            .with_domain("peer-prediction")
            .with_references(bench_tracks::References::default().with_trivial(0.5).with_noise_floor(0.017))
    }

    fn generate(&self, seed: u64, scale: f64) -> bench_tracks::Result<Dataset> {
        Synthetic::new(NAME, &[FEATURES]).sizes(400, 400, 200).classes(seed, scale, 2, |rng, input| {
            let class: bool = rng.random();
            input.fill_with(|| normal(rng) + if class { OFFSET } else { -OFFSET });
            class.into()
        })
    }
}

impl Task for TwoClusters {
    fn source_file(&self) -> Option<&str> {
        Some(file!())
    }
}
