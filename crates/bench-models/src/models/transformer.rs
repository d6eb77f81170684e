//! `transformer_tiny`: learned positions, normalisation before each sublayer, and a head on the last token.

use tch::Tensor;

use super::{FEATURES, Model, Shape};
use crate::nn::{Activation, Forward, Init, Layer, LayerNorm, Linear, Part, Parts, Scope};
use crate::{Error, Result, ops};

const WIDTH: i64 = 32;
const HEADS: i64 = 2;
const FEED_FORWARD: i64 = 64;
/// Attention's cost grows with the square of the length.
const MOST_TOKENS: i64 = 1024;

pub(super) struct TransformerTiny;

impl Model for TransformerTiny {
    fn name(&self) -> &str {
        "transformer_tiny"
    }

    fn summary(&self) -> &str {
        "width 32, 2 heads, 2 layers, feed-forward 64"
    }

    fn build(&self, shape: &Shape, scope: &Scope, parts: &mut Parts) -> Result<Box<dyn Layer>> {
        let (tokens, inputs) = shape.as_sequence();
        if tokens > MOST_TOKENS {
            return Err(Error::unfit(format!("transformer_tiny takes up to {MOST_TOKENS} tokens, not {tokens}")));
        }
        Ok(Box::new(Transformer {
            inputs,
            embed: Linear::new(&scope.sub("embed"), inputs, WIDTH)?,
            // PyTorch's rule for an embedding table.
            positions: scope.parameter("positions", &[tokens, WIDTH], Init::Normal(1.0))?,
            first: Block::new(&scope.sub("block1"), parts)?,
            second: Block::new(&scope.sub("block2"), parts)?,
            head: Linear::new(&scope.sub("head"), WIDTH, shape.outputs)?,
        }))
    }
}

struct Block {
    norm1: Part,
    attention: Part,
    norm2: Part,
    fc1: Linear,
    activation: Part,
    fc2: Linear,
}

impl Block {
    fn new(scope: &Scope, parts: &mut Parts) -> Result<Self> {
        Ok(Self {
            norm1: parts.norm(&scope.sub("norm1"), WIDTH, LayerNorm::new)?,
            attention: parts.attention(&scope.sub("attention"), WIDTH, HEADS)?,
            norm2: parts.norm(&scope.sub("norm2"), WIDTH, LayerNorm::new)?,
            fc1: Linear::new(&scope.sub("fc1"), WIDTH, FEED_FORWARD)?,
            activation: parts.activation(&scope.sub("act"), FEED_FORWARD, Activation::Relu)?,
            fc2: Linear::new(&scope.sub("fc2"), FEED_FORWARD, WIDTH)?,
        })
    }

    /// `[B, T, 32]` to the same shape.
    fn all_tokens(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let normed = self.norm1.forward(x, pass)?;
        self.feed_forward(&ops::add(x, &self.attention.forward(&normed, pass)?)?, pass)
    }

    /// `[B, T, 32]` to `[B, 32]`. Nothing reads the other tokens of the last block, so they are not computed.
    fn last_token(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let normed = self.norm1.forward(x, pass)?;
        self.feed_forward(&ops::add(&ops::last_token(x)?, &self.attention.forward_last(&normed, pass)?)?, pass)
    }

    fn feed_forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let normed = self.norm2.forward(x, pass)?;
        let hidden = self.fc1.apply_then(&normed, &self.activation, pass)?; // [.., 64]
        Ok(ops::add(x, &self.fc2.apply(&hidden)?)?)
    }
}

struct Transformer {
    inputs: i64,
    embed: Linear,
    positions: Tensor,
    first: Block,
    second: Block,
    head: Linear,
}

impl Layer for Transformer {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let tokens = x.f_reshape([x.size()[0], -1, self.inputs])?; // [B, T, inputs]
        let embedded = ops::add(&self.embed.apply(&tokens)?, &self.positions)?; // [B, T, 32]
        let states = self.first.all_tokens(&embedded, pass)?;
        pass.record("block1", &states);
        let features = self.second.last_token(&states, pass)?; // [B, 32]
        pass.record(FEATURES, &features);
        self.head.apply(&features) // [B, outputs]
    }
}
