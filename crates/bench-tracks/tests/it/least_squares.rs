//! The linear fit behind the reference scores.

use bench_tracks::ndarray::{Array2, Axis, concatenate};
use bench_tracks::{Split, Targets};

/// A split's inputs as [examples, features].
pub fn flat(split: &Split) -> Array2<f64> {
    let shape = (split.len(), split.inputs().len() / split.len());
    split.inputs().mapv(f64::from).into_shape_with_order(shape).unwrap()
}

/// Fits `inputs` to `targets` (classes one-hot) with an intercept, and predicts for `unseen`.
pub fn predict(inputs: &Array2<f64>, targets: &Targets, unseen: &Array2<f64>) -> Array2<f32> {
    let targets = match targets {
        Targets::Values(values) => values.mapv(f64::from),
        Targets::Classes { labels, classes } => {
            Array2::from_shape_fn((labels.len(), *classes), |(i, c)| f64::from(labels[i] == c as i64))
        }
        _ => unreachable!(),
    };
    let with_ones = |x: &Array2<f64>| concatenate![Axis(1), *x, Array2::ones((x.nrows(), 1))];
    let x = with_ones(inputs);
    let size = x.ncols();
    // The tiny ridge keeps the system solvable where a pixel is always blank.
    let gram = x.t().dot(&x) + Array2::<f64>::eye(size) * 1e-6;
    let mut system = concatenate![Axis(1), gram, x.t().dot(&targets)];
    // Gauss-Jordan elimination; a positive definite matrix needs no pivoting.
    for pivot in 0..size {
        let unit = &system.row(pivot) / system[[pivot, pivot]];
        for mut row in system.rows_mut() {
            row.scaled_add(-row[pivot], &unit);
        }
        system.row_mut(pivot).assign(&unit);
    }
    let weights = system.view().split_at(Axis(1), size).1;
    with_ones(unseen).dot(&weights).mapv(|output| output as f32)
}
