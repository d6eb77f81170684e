//! Streams, metrics, splits and datasets.

use bench_tracks::ndarray::{Array2, ArrayD, array};
use bench_tracks::rand::Rng;
use bench_tracks::{Dataset, Metric, Split, Targets, stream};

fn classes(labels: &[i64], classes: usize) -> Targets {
    Targets::Classes { labels: labels.iter().copied().collect(), classes }
}

fn values(values: &[f32]) -> Targets {
    Targets::Values(Array2::from_shape_vec((values.len(), 1), values.to_vec()).unwrap())
}

fn split(examples: usize, targets: Targets) -> Split {
    Split::new(ArrayD::zeros(vec![examples, 1]), targets).unwrap()
}

#[test]
fn streams_never_change_and_their_key_parts_do_not_run_together() {
    // From the documented recipe, with Python's blake3 and NumPy's PCG64.
    assert_eq!(stream(7, "init", "weight").next_u64(), 0x106e7f30854a59e2);
    assert_ne!(stream(7, "ab", "c").next_u64(), stream(7, "a", "bc").next_u64());
}

#[test]
fn squared_errors_are_averaged_in_f64() {
    let targets = Targets::Values(array![[0.0, 0.0], [1.0, 1.0]]);
    assert_eq!(Metric::Mse.score(array![[1.0, 2.0], [1.0, 4.0]].view(), &targets).unwrap(), 3.5);
    let huge = Metric::Mse.score(array![[2_f32.powi(100)]].view(), &values(&[0.0]));
    assert_eq!(huge.unwrap(), 2_f64.powi(200));
}

#[test]
fn error_rate_is_an_exact_share_and_ties_go_to_the_first_class() {
    let outputs = array![[0.0, 1.0], [5.0, 5.0], [-1.0, -2.0]];
    let score = Metric::ErrorRate.score(outputs.view(), &classes(&[1, 0, 1], 2));
    assert_eq!(score.unwrap(), 1.0 / 3.0);
}

#[test]
fn a_non_finite_output_scores_nan() {
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert!(Metric::Mse.score(array![[bad]].view(), &values(&[0.0])).unwrap().is_nan());
        let score = Metric::ErrorRate.score(array![[1.0, bad]].view(), &classes(&[0], 2));
        assert!(score.unwrap().is_nan());
    }
}

#[test]
fn outputs_of_the_wrong_shape_or_kind_are_errors() {
    let outputs = array![[1.0, 2.0]];
    let error = Metric::Mse.score(outputs.view(), &values(&[1.0, 2.0])).unwrap_err();
    assert_eq!(error.to_string(), "the outputs have shape [1, 2], but the targets need [2, 1]");
    assert!(Metric::Mse.score(outputs.view(), &classes(&[0], 2)).is_err());
    assert!(Metric::ErrorRate.score(array![[1.0]].view(), &values(&[1.0])).is_err());
}

#[test]
fn unsound_splits_are_refused_with_their_cause() {
    let two = || ArrayD::zeros(vec![2, 1]);
    for (inputs, targets, cause) in [
        (two(), values(&[1.0]), "2 inputs but 1 targets"),
        (ArrayD::zeros(vec![1]), values(&[1.0]), "shape [1]"),
        (ArrayD::zeros(vec![0, 1]), values(&[]), "empty"),
        (array![[0.0], [f32::NAN]].into_dyn(), values(&[1.0, 2.0]), "example 1 has NaN in its input"),
        (two(), values(&[f32::INFINITY, 2.0]), "example 0 has inf in its target"),
        (two(), classes(&[0, 2], 2), "label 2"),
        (two(), classes(&[-1, 0], 2), "label -1"),
        (two(), classes(&[0, 0], 1), "2 classes or more"),
    ] {
        let error = Split::new(inputs, targets).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn splits_are_stored_in_c_order() {
    let transposed = array![[1.0, 2.0], [3.0, 4.0]].reversed_axes().into_dyn();
    let split = Split::new(transposed, values(&[0.0, 0.0])).unwrap();
    assert_eq!(split.inputs().as_slice().unwrap(), [1.0, 3.0, 2.0, 4.0]);
}

#[test]
fn the_splits_of_a_dataset_must_agree() {
    let one = || split(1, values(&[0.0]));
    let wider = Split::new(ArrayD::zeros(vec![1, 2]), values(&[0.0])).unwrap();
    assert!(Dataset::new(one(), wider, one()).is_err());
    assert!(Dataset::new(one(), one(), split(1, classes(&[0], 2))).is_err());
}

#[test]
fn the_trivial_predictor_and_the_scaling_come_from_the_training_split() {
    let held_out = split(1, values(&[10.0]));
    let data = Dataset::new(split(2, values(&[1.0, 5.0])), held_out.clone(), held_out).unwrap();
    assert_eq!(data.trivial_score(Metric::Mse, data.test()).unwrap(), 49.0);
    assert_eq!(data.output_scaling(), None);
    assert_eq!(data.with_output_scaling().output_scaling(), Some((&array![3.0], &array![2.0])));

    let held_out = split(4, classes(&[0, 0, 0, 1], 2));
    let data = Dataset::new(split(3, classes(&[1, 0, 1], 2)), held_out.clone(), held_out).unwrap();
    assert_eq!(data.trivial_score(Metric::ErrorRate, data.test()).unwrap(), 0.75);
}
