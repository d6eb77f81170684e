//! The four built-in tracks.

use std::collections::HashSet;
use std::f64::consts::PI;
use std::ops::Range;

use bench_tracks::ndarray::{Array2, ArrayView1, Axis, Slice};
use bench_tracks::{Dynamics, Error, Metric, Sequence, Split, Tabular, Targets, Track, Vision};

use crate::least_squares::{flat, predict};

const TRACKS: [&dyn Track; 4] = [&Tabular, &Sequence, &Dynamics, &Vision];

#[test]
fn shapes_and_sizes_are_as_documented() {
    let shapes: [&[usize]; 4] = [&[400, 10], &[400, 32, 1], &[400, 8, 3], &[800, 1, 8, 8]];
    for (track, shape) in TRACKS.into_iter().zip(shapes) {
        let data = track.generate(0, 1.0).unwrap();
        assert_eq!(data.train().inputs().shape(), shape);
        assert_eq!(data.validation().len(), 400);
        assert_eq!(data.test().len(), if track.info().is_finite() { 597 } else { 1000 });
    }
}

#[test]
fn the_seed_alone_decides_the_data() {
    for track in TRACKS {
        let [a, again, b] = [3, 3, 4].map(|seed| track.generate(seed, 1.0).unwrap());
        assert!(a == again);
        assert!(a.train() != b.train() && a.validation() != b.validation() && a.test() != b.test());
    }
}

#[test]
fn no_example_is_in_two_splits() {
    for track in TRACKS {
        let data = track.generate(1, 1.0).unwrap();
        let mut seen = HashSet::new();
        for split in [data.train(), data.validation(), data.test()] {
            for example in split.inputs().outer_iter() {
                assert!(seen.insert(example.mapv(f32::to_bits)), "{}", track.info().name());
            }
        }
    }
}

#[test]
fn scale_changes_only_how_many_training_examples_there_are() {
    for track in TRACKS {
        let larger = if track.info().is_finite() { 1.0 } else { 2.0 };
        let [small, large] = [larger / 8.0, larger].map(|scale| track.generate(5, scale).unwrap());
        assert_eq!((small.train().len(), large.train().len()), (100, 800));
        let prefix = large.train().inputs().slice_axis(Axis(0), Slice::from(..100));
        assert!(small.train().inputs() == prefix);
        assert!(small.validation() == large.validation() && small.test() == large.test());
    }
}

#[test]
fn impossible_scales_are_refused() {
    for track in TRACKS {
        for scale in [0.0, -1.0, 1e-9, f64::NAN] {
            assert!(matches!(track.generate(0, scale), Err(Error::BadScale(_))), "{scale}");
        }
        for scale in [1e9, f64::INFINITY] {
            assert!(matches!(track.generate(0, scale), Err(Error::TooFewExamples { .. })));
        }
    }
    assert!(Vision.generate(0, 1.01).unwrap_err().to_string().contains("the 800 training"));
}

#[test]
fn digits_run_from_zero_to_one_and_keep_their_labels() {
    let data = Vision.generate(0, 1.0).unwrap();
    let (mut counts, mut brightest) = ([0; 10], 0.0_f32);
    for split in [data.train(), data.validation(), data.test()] {
        let Targets::Classes { labels, .. } = split.targets() else { panic!("not classes") };
        labels.for_each(|&label| counts[label as usize] += 1);
        brightest = split.inputs().fold(brightest, |a, &b| a.max(b));
    }
    // numpy.bincount(sklearn.datasets.load_digits().target)
    assert_eq!(counts, [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]);
    assert_eq!(brightest, 1.0);
}

#[test]
fn reference_scores_are_the_means_over_32_seeds() {
    let mut wrong = Vec::new();
    for track in TRACKS {
        let info = track.info();
        let (mut trivial, mut linear) = (0.0, 0.0);
        for seed in 0..32 {
            let data = track.generate(seed, 1.0).unwrap();
            let outputs = predict(&flat(data.train()), data.train().targets(), &flat(data.test()));
            linear += info.metric().score(outputs.view(), data.test().targets()).unwrap() / 32.0;
            trivial += data.trivial_score(info.metric(), data.test()).unwrap() / 32.0;
        }
        let references = info.references();
        for (stated, measured) in [(references.trivial(), trivial), (references.linear(), linear)] {
            if (stated.unwrap() / measured - 1.0).abs() > 0.005 {
                wrong.push(format!("{}: stated {stated:?}, measured {measured}", info.name()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn pendulum_step(stiffness: f64, step: &[f64]) -> (f64, f64) {
    (0..20).fold((step[0], step[1]), |(angle, velocity), _| {
        let velocity = velocity + 0.05 * (step[2] - stiffness * angle.sin() - 0.15 * velocity);
        (angle + 0.05 * velocity, velocity)
    })
}

/// Finds the stiffness that explains the first seven steps best, and takes the eighth with it.
fn pendulum_oracle(x: ArrayView1<f64>) -> f64 {
    let x = x.to_vec();
    let misfit = |stiffness: f64| -> f64 {
        let error = |t: usize| pendulum_step(stiffness, &x[3 * t..]).1 - x[3 * t + 4];
        (0..7).map(|t| error(t).powi(2)).sum()
    };
    let (mut best, mut step) = (9.0, 1.5);
    for _ in 0..11 {
        best += if misfit(best + 1e-3) < misfit(best) { step } else { -step };
        step /= 2.0;
    }
    pendulum_step(best, &x[21..]).0
}

#[test]
fn the_documented_formulas_reach_the_noise_floor() {
    type Oracle = fn(ArrayView1<f64>) -> f64;
    let oracles: [Oracle; 3] = [
        |x| 10.0 * (PI * x[0] * x[1]).sin() + 20.0 * (x[2] - 0.5).powi(2) + 10.0 * x[3] + 5.0 * x[4],
        |x| 1.1 * x[31].tanh() - 0.3 * x[30] - 0.8 * (2.0 * x[8]).sin(),
        pendulum_oracle,
    ];
    for (track, oracle) in TRACKS.into_iter().zip(oracles) {
        let data = track.generate(0, 10.0).unwrap();
        let outputs = flat(data.train()).map_axis(Axis(1), |x| oracle(x) as f32).insert_axis(Axis(1));
        let score = Metric::Mse.score(outputs.view(), data.train().targets()).unwrap();
        let floor = track.info().references().noise_floor().unwrap();
        // 4,000 squared errors have a relative standard error of 2.2%.
        assert!((score / floor - 1.0).abs() < 0.07, "{score} against {floor}");
    }
}

#[test]
fn a_sequence_needs_both_its_recent_and_its_distant_values() {
    let data = Sequence.generate(0, 10.0).unwrap();
    let score_from = |steps: Range<usize>| {
        let powers = |split: &Split| {
            let x = flat(split);
            Array2::from_shape_fn((x.nrows(), 5 * steps.len()), |(i, j)| {
                x[[i, steps.start + j / 5]].powi(1 + j as i32 % 5)
            })
        };
        let outputs = predict(&powers(data.train()), data.train().targets(), &powers(data.test()));
        Metric::Mse.score(outputs.view(), data.test().targets()).unwrap()
    };
    let (distant, recent, both) = (score_from(0..16), score_from(16..32), score_from(0..32));
    println!("distant {distant}, recent {recent}, both {both}");
    assert!(both < 0.75 * distant.min(recent));
    assert!(both < 0.6 * Sequence.info().references().linear().unwrap());
}
