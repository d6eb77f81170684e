//! `cnn_small`.

use tch::Tensor;

use super::{FEATURES, Model, Shape, no_norm};
use crate::nn::{Activation, Forward, Init, Layer, Linear, Part, Parts, Scope};
use crate::ops::{self, Pointwise};
use crate::{Error, Result};

const CHANNELS: [i64; 2] = [16, 32];
/// Two poolings halve each side twice.
const SHRINK: i64 = 4;

pub(super) struct CnnSmall;

impl Model for CnnSmall {
    fn name(&self) -> &str {
        "cnn_small"
    }

    fn summary(&self) -> &str {
        "3×3 convolutions of 16 and 32 channels, each with ReLU and 2×2 pooling"
    }

    fn build(&self, shape: &Shape, scope: &Scope, parts: &mut Parts) -> Result<Box<dyn Layer>> {
        let image = match shape.input[..] {
            [channels, height, width] if height.min(width) >= SHRINK => [channels, height, width],
            [height, width] if height.min(width) >= SHRINK => [1, height, width],
            ref other => {
                return Err(Error::unfit(format!(
                    "cnn_small needs images of 4×4 or more, and an example is {other:?}"
                )));
            }
        };
        let features = CHANNELS[1] * (image[1] / SHRINK) * (image[2] / SHRINK);
        Ok(Box::new(Cnn {
            image,
            first: Stage::new(scope, 1, image[0], CHANNELS[0], parts)?,
            second: Stage::new(scope, 2, CHANNELS[0], CHANNELS[1], parts)?,
            norm: parts.norm(&scope.sub("norm"), features, no_norm)?,
            head: Linear::new(&scope.sub("head"), features, shape.outputs)?,
        }))
    }
}

struct Stage {
    weight: Tensor,
    bias: Tensor,
    activation: Part,
}

impl Stage {
    fn new(scope: &Scope, number: usize, inputs: i64, outputs: i64, parts: &mut Parts) -> Result<Self> {
        let (conv, init) = (scope.sub(&format!("conv{number}")), Init::fan_in(inputs * 9));
        Ok(Self {
            weight: conv.parameter("weight", &[outputs, inputs, 3, 3], init)?,
            bias: conv.parameter("bias", &[outputs], init)?,
            activation: parts.activation(&scope.sub(&format!("act{number}")), outputs, Activation::Relu)?,
        })
    }
}

impl Layer for Stage {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let fused = self.activation.pointwise();
        let mut maps = ops::conv3x3(x, &self.weight, &self.bias, fused.unwrap_or(Pointwise::Identity))?; // [B, C, H, W]
        if fused.is_none() {
            // An idea's activation expects its width last.
            maps = self.activation.forward(&maps.f_permute([0, 2, 3, 1])?, pass)?.f_permute([0, 3, 1, 2])?;
        }
        Ok(ops::max_pool2(&maps)?) // [B, C, H / 2, W / 2]
    }
}

struct Cnn {
    image: [i64; 3],
    first: Stage,
    second: Stage,
    norm: Part,
    head: Linear,
}

impl Layer for Cnn {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let [channels, height, width] = self.image;
        let first = self.first.forward(&x.f_reshape([-1, channels, height, width])?, pass)?; // [B, 16, H / 2, W / 2]
        pass.record("hidden1", &first);
        let second = self.second.forward(&first, pass)?; // [B, 32, H / 4, W / 4]
        let features = self.norm.forward(&second.f_flatten(1, -1)?, pass)?;
        pass.record(FEATURES, &features);
        self.head.apply(&features) // [B, outputs]
    }
}
