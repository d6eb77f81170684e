//! The stock transformers, which have learned positions and a norm before each sublayer.

use tch::Tensor;

use super::plain::Body;
use crate::nn::{Forward, Init, Layer, LayerNorm, Linear, Part, Parts, Scope, layer};
use crate::{Error, Result, Shape, ops};

/// The hidden state before the first block: `[batch, tokens, width]`.
const EMBEDDING: &str = "embedding";
const ENCODER_HEADS: i64 = 2;
/// Attention's cost grows with the square of the length.
const MOST_TOKENS: i64 = 1024;

/// Its features are those of the last token.
pub(super) fn encoder(shape: &Shape, scope: &Scope, parts: &mut Parts, [width, layers, _]: [i64; 3]) -> Result<Body> {
    let (tokens, inputs) = shape.as_sequence();
    if tokens > MOST_TOKENS {
        return Err(Error::unfit(format!("transformer_tiny takes up to {MOST_TOKENS} tokens, not {tokens}")));
    }
    let embed = Linear::new(&scope.sub("embed"), inputs, width)?;
    // PyTorch's rule for an embedding table.
    let positions = parts.positions(scope, tokens, width, Init::Normal(1.0))?;
    let blocks = blocks(scope, parts, [layers, width, ENCODER_HEADS, 2 * width])?;
    let body = layer(move |x, pass| {
        let tokens = x.f_reshape([x.size()[0], -1, inputs])?; // [B, T, inputs]
        let mut states = positions.forward(&embed.apply(&tokens)?, pass)?; // [B, T, width]
        pass.record(EMBEDDING, &states);
        for (number, block) in (1..).zip(&blocks) {
            // Nothing reads the other tokens of the last block, so they are not computed.
            states = if number == layers { block.forward_last(&states, pass) } else { block.forward(&states, pass) }?;
        }
        Ok(states)
    });
    Ok((body, width))
}

/// It is causal, and has features at each position.
pub(super) fn gpt(shape: &Shape, scope: &Scope, parts: &mut Parts, [width, layers, heads]: [i64; 3]) -> Result<Body> {
    // With GPT-2's 0.02, a short run stalls at the score of a bigram model.
    let init = Init::Normal(0.3);
    let embed = scope.sub("embed").parameter("weight", &[shape.outputs, width], init)?;
    let positions = parts.positions(scope, shape.as_sequence().0, width, init)?;
    let blocks = blocks(scope, parts, [layers, width, heads, 4 * width])?;
    let norm = parts.norm(&scope.sub("norm"), width, LayerNorm::new)?;
    let body = layer(move |tokens, pass| {
        let embedded = positions.forward(&ops::embedding(&embed, tokens)?, pass)?; // [B, T, width]
        pass.record(EMBEDDING, &embedded);
        let states = blocks.iter().try_fold(embedded, |states, block| block.forward(&states, pass))?;
        norm.forward(&states, pass)
    });
    Ok((body, width))
}

/// `block1`, `block2` and so on, with feed-forward parts that widen to `inner`.
fn blocks(scope: &Scope, parts: &mut Parts, [layers, width, heads, inner]: [i64; 4]) -> Result<Vec<TransformerBlock>> {
    let block = |number| {
        let name = format!("block{number}");
        let scope = scope.sub(&name);
        let norm = parts.norm(&scope.sub("norm1"), width, LayerNorm::new)?;
        let layer = parts.attention(&scope.sub("attention"), width, heads)?;
        let attention = parts.residual(&scope.sub("join1"), width, norm, layer)?;

        let norm = parts.norm(&scope.sub("norm2"), width, LayerNorm::new)?;
        let layer = parts.feed_forward(&scope, width, inner)?;
        let has_own_layer = layer.replaced.is_none();
        let feed_forward = parts.residual(&scope.sub("join2"), width, norm, layer)?;
        let ends_by_token = has_own_layer && feed_forward.replaced.is_none();
        Ok(TransformerBlock { name, attention, feed_forward, ends_by_token })
    };
    (1..=layers).map(block).collect()
}

struct TransformerBlock {
    /// Its scope, and the name of the hidden state that follows it.
    name: String,
    attention: Part,
    feed_forward: Part,
    /// Whether all that follows attention is the model's own, and so treats each token alone.
    ends_by_token: bool,
}

impl Layer for TransformerBlock {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let attended = self.attention.forward(x, pass)?;
        let states = self.feed_forward.forward(&attended, pass)?; // [B, T, width]
        pass.record(&self.name, &states);
        Ok(states)
    }

    fn forward_last(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        if !self.ends_by_token {
            return Ok(self.forward(x, pass)?.f_select(1, -1)?);
        }
        let attended = self.attention.forward_last(x, pass)?; // [B, width]
        self.feed_forward.forward(&attended, pass)
    }
}
