//! How outputs are scored against targets.

use ndarray::{ArrayView1, ArrayView2};

use crate::error::{bail, ensure};
use crate::{Direction, Result, Targets};

/// The score of a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// The squared error, averaged over examples and outputs.
    Mse,
    /// The share of examples whose largest output is not their class. A tie goes to the first.
    ErrorRate,
    /// −log₂ of the probability that the softmax of the outputs gives the target, averaged over positions.
    BitsPerToken,
    /// The same, where each token is a byte of text.
    BitsPerByte,
}

impl Metric {
    /// The name in reports: `mse`, `error_rate`, `bits_per_token` or `bits_per_byte`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether this is a metric of [`Tokens`](crate::Tokens).
    pub fn is_in_bits(self) -> bool {
        matches!(self, Self::BitsPerToken | Self::BitsPerByte)
    }

    /// Which way this score improves.
    pub fn direction(self) -> Direction {
        Direction::Minimize
    }

    /// Scores `outputs`, of shape [examples, [`Targets::width`]], in `f64`. Tokens are scored as
    /// [`Targets::Classes`], with each position as an example.
    ///
    /// Any output that is not finite makes the score NaN, so that a diverged model never scores by
    /// luck.
    ///
    /// # Errors
    /// `outputs` has another shape, or the targets are empty or of the wrong kind for this metric.
    pub fn score(self, outputs: ArrayView2<f32>, targets: &Targets) -> Result<f64> {
        Ok(self.score_each(outputs, targets)?.iter().sum::<f64>() / targets.len() as f64)
    }

    /// The score of each example, whose mean is the [`score`](Self::score).
    pub fn score_each(self, outputs: ArrayView2<f32>, targets: &Targets) -> Result<Vec<f64>> {
        let (shape, expected) = (outputs.shape(), [targets.len(), targets.width()]);
        ensure!(shape == expected, "the outputs have shape {shape:?}, but the targets need {expected:?}");
        ensure!(!outputs.is_empty(), "there are no outputs to score");
        let rows = outputs.outer_iter();
        let mut scores: Vec<f64> = match (self, targets) {
            (Self::Mse, Targets::Values(values)) => rows.zip(values.outer_iter()).map(squared_error).collect(),
            (Self::ErrorRate, Targets::Classes { labels, .. }) => {
                rows.zip(labels).map(|(row, &label)| f64::from(first_largest(row) as i64 != label)).collect()
            }
            (Self::BitsPerToken | Self::BitsPerByte, Targets::Classes { labels, .. }) => {
                rows.zip(labels).map(|(row, &label)| bits(row, label)).collect()
            }
            _ => bail!("the metric {} cannot score targets that are {}", self.name(), targets.describe()),
        };
        if !outputs.fold(true, |all, output| all & output.is_finite()) {
            scores.fill(f64::NAN);
        }
        Ok(scores)
    }
}

fn squared_error((outputs, targets): (ArrayView1<f32>, ArrayView1<f32>)) -> f64 {
    let errors = outputs.iter().zip(targets).map(|(&a, &b)| f64::from(a) - f64::from(b));
    errors.map(|error| error * error).sum::<f64>() / outputs.len() as f64
}

/// −log₂ of the softmax of `logits` at `label`; NaN if there is no such class.
fn bits(logits: ArrayView1<f32>, label: i64) -> f64 {
    let largest = f64::from(logits[first_largest(logits)]);
    let sum = logits.fold(0.0, |sum, &logit| sum + (f64::from(logit) - largest).exp());
    let chosen = logits.get(label as usize).map_or(f64::NAN, |&logit| f64::from(logit));
    (sum.ln() + largest - chosen) / std::f64::consts::LN_2
}

/// The index of the first largest element.
pub(crate) fn first_largest<T: PartialOrd>(values: ArrayView1<T>) -> usize {
    (1..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}
