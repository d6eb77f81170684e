//! `rnn_small`.

use tch::Tensor;

use super::{FEATURES, Model, Shape, no_norm};
use crate::Result;
use crate::nn::{Forward, Layer, Linear, Part, Parts, Scope};

const WIDTH: i64 = 64;

pub(super) struct RnnSmall;

impl Model for RnnSmall {
    fn name(&self) -> &str {
        "rnn_small"
    }

    fn summary(&self) -> &str {
        "a GRU of 64, and a linear head on its last state"
    }

    fn build(&self, shape: &Shape, scope: &Scope, parts: &mut Parts) -> Result<Box<dyn Layer>> {
        let (_, inputs) = shape.as_sequence();
        Ok(Box::new(Rnn {
            inputs,
            recurrent: parts.recurrent(&scope.sub("gru"), inputs, WIDTH)?,
            norm: parts.norm(&scope.sub("norm"), WIDTH, no_norm)?,
            head: Linear::new(&scope.sub("head"), WIDTH, shape.outputs)?,
        }))
    }
}

struct Rnn {
    inputs: i64,
    recurrent: Part,
    norm: Part,
    head: Linear,
}

impl Layer for Rnn {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let steps = x.f_reshape([x.size()[0], -1, self.inputs])?; // [B, T, inputs], for any T
        let states = self.recurrent.forward(&steps, pass)?; // [B, T, 64]
        pass.record("states", &states);
        let features = self.norm.forward(&states.f_select(1, -1)?, pass)?; // [B, 64]
        pass.record(FEATURES, &features);
        self.head.apply(&features) // [B, outputs]
    }
}
