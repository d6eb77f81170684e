//! The stock models, and what any model must provide.

mod cnn;
mod mlp;
mod rnn;
mod transformer;

use std::sync::Arc;

use crate::Result;
use crate::nn::{Activation, Layer, Parts, Scope};

/// The hidden state that extra heads read: `[batch, width]`, just before the model's own head.
pub(crate) const FEATURES: &str = "features";

/// The shapes that a model adapts to.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub(crate) input: Vec<i64>,
    pub(crate) outputs: i64,
}

impl Shape {
    /// One example: `[features]`, `[steps, features]` or `[channels, height, width]`.
    pub fn input(&self) -> &[i64] {
        &self.input
    }

    /// The number of outputs: values to predict, or classes.
    pub fn outputs(&self) -> i64 {
        self.outputs
    }

    /// An example read as `(steps, features)`: each feature of a table row is a step, as is each line of an image.
    fn as_sequence(&self) -> (i64, i64) {
        match self.input[..] {
            [features] => (features, 1),
            [ref steps @ .., features] => (steps.iter().product(), features),
            [] => (1, 1),
        }
    }
}

/// A way to build a network from `[batch, ..input]` to `[batch, outputs]`.
pub trait Model: Send + Sync {
    /// Its name in reports and after `--model`.
    fn name(&self) -> &str;

    /// A line for `ideabench list`.
    fn summary(&self) -> &str {
        ""
    }

    /// Makes the parameters in `scope`, and takes replaceable parts from `parts`. To allow extra
    /// heads, the network records a hidden state `features`.
    fn build(&self, shape: &Shape, scope: &Scope, parts: &mut Parts) -> Result<Box<dyn Layer>>;
}

pub(crate) fn stock() -> Vec<Arc<dyn Model>> {
    vec![
        Arc::new(mlp::MlpTiny),
        Arc::new(rnn::RnnSmall),
        Arc::new(transformer::TransformerTiny),
        Arc::new(cnn::CnnSmall),
    ]
}

/// The default of a place where an idea may add a normalisation.
fn no_norm(_: &Scope, _: i64) -> Result<Activation> {
    Ok(Activation::Identity)
}
