//! The cost of each engine, from the scores to the answer.

use std::hint::black_box;
use std::time::Duration;

use bench_stats::{Pairs, SignFlip, compare};
use criterion::{BenchmarkId, Criterion, SamplingMode};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

fn normal(rng: &mut Pcg64) -> f64 {
    rng.sample(StandardNormal)
}

fn error_rate(rng: &mut Pcg64) -> f64 {
    f64::from(rng.random_range(10..30)) / 597.0
}

fn time(criterion: &mut Criterion, name: &str, score: fn(&mut Pcg64) -> f64, sizes: &[usize]) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    let mut rng = Pcg64::seed_from_u64(0);
    let options = SignFlip::default();
    for &size in sizes {
        let (baseline, idea): (Vec<_>, Vec<_>) = (0..size).map(|_| (score(&mut rng), score(&mut rng))).unzip();
        let pairs = || Pairs::new(black_box(&baseline), black_box(&idea)).unwrap();
        let id = |task| BenchmarkId::new(task, size);
        group.bench_function(id("p"), |b| b.iter(|| pairs().sign_flip(&options).unwrap()));
        group.bench_function(id("interval"), |b| b.iter(|| pairs().interval(0.05, &options).unwrap()));
        group.bench_function(id("compare"), |b| b.iter(|| compare(black_box(&baseline), &idea).unwrap()));
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    time(&mut criterion, "normal", normal, &[8, 16, 20, 32, 40, 64, 10_000]);
    time(&mut criterion, "error_rates", error_rate, &[8, 32, 64, 500]);
    criterion.final_summary();
}
