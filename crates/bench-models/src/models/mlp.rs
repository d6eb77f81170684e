//! `mlp_tiny`.

use tch::Tensor;

use super::{FEATURES, Model, Shape, no_norm};
use crate::Result;
use crate::nn::{Activation, Forward, Layer, Linear, Part, Parts, Scope};

const WIDTH: i64 = 64;

pub(super) struct MlpTiny;

impl Model for MlpTiny {
    fn name(&self) -> &str {
        "mlp_tiny"
    }

    fn summary(&self) -> &str {
        "two hidden layers of 64, ReLU"
    }

    fn build(&self, shape: &Shape, scope: &Scope, parts: &mut Parts) -> Result<Box<dyn Layer>> {
        let mut hidden = |number: usize, inputs: i64| -> Result<Hidden> {
            Ok(Hidden {
                linear: Linear::new(&scope.sub(&format!("fc{number}")), inputs, WIDTH)?,
                norm: parts.norm(&scope.sub(&format!("norm{number}")), WIDTH, no_norm)?,
                activation: parts.activation(&scope.sub(&format!("act{number}")), WIDTH, Activation::Relu)?,
            })
        };
        Ok(Box::new(Mlp {
            first: hidden(1, shape.input.iter().product())?,
            second: hidden(2, WIDTH)?,
            head: Linear::new(&scope.sub("head"), WIDTH, shape.outputs)?,
        }))
    }
}

struct Hidden {
    linear: Linear,
    norm: Part,
    activation: Part,
}

impl Layer for Hidden {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        if self.norm.is_identity() {
            return self.linear.apply_then(x, &self.activation, pass);
        }
        let normed = self.norm.forward(&self.linear.apply(x)?, pass)?;
        self.activation.forward(&normed, pass)
    }
}

struct Mlp {
    first: Hidden,
    second: Hidden,
    head: Linear,
}

impl Layer for Mlp {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let first = match x.dim() {
            2 => self.first.forward(x, pass)?, // [B, 64]
            _ => self.first.forward(&x.f_flatten(1, -1)?, pass)?,
        };
        pass.record("hidden1", &first);
        let features = self.second.forward(&first, pass)?; // [B, 64]
        pass.record(FEATURES, &features);
        self.head.apply(&features) // [B, outputs]
    }
}
