//! The stock models that have no attention.

use tch::Tensor;

use crate::nn::{Activation, Forward, Init, Layer, Linear, Parts, Scope, layer};
use crate::{Error, Result, Shape, ops};

/// So many layers of `cnn_small` end in a pooling, which halves each side.
const POOLED: i64 = 2;

/// A model without its head, and the number of features that it gives.
pub(super) type Body = (Box<dyn Layer>, i64);

pub(super) fn mlp(shape: &Shape, scope: &Scope, parts: &mut Parts, [width, layers, _]: [i64; 3]) -> Result<Body> {
    let hidden = |number: i64| -> Result<Box<dyn Layer>> {
        let named = |name: &str| scope.sub(&format!("{name}{number}"));
        let inputs = if number == 1 { shape.input.iter().product() } else { width };
        let linear = Linear::new(&named("fc"), inputs, width)?;
        let norm = parts.norm(&named("norm"), width, no_norm)?;
        let activation = parts.activation(&named("act"), width, Activation::Relu)?;
        let hidden = layer(move |x, pass| {
            if norm.pointwise() == Some(Activation::Identity) {
                return linear.apply_then(x, &activation, pass);
            }
            let normed = norm.forward(&linear.apply(x)?, pass)?;
            activation.forward(&normed, pass)
        });
        Ok(if number == 1 { hidden } else { Box::new(parts.skippable(&named("join"), width, hidden)?) })
    };
    let hidden = (1..=layers).map(hidden).collect::<Result<Vec<_>>>()?;
    let body = layer(move |x, pass| {
        let rows = if x.dim() == 2 { x.shallow_clone() } else { x.f_flatten(1, -1)? };
        through(&hidden, rows, pass)
    });
    Ok((body, width))
}

pub(super) fn rnn(shape: &Shape, scope: &Scope, parts: &mut Parts, [width, layers, _]: [i64; 3]) -> Result<Body> {
    let (_, inputs) = shape.as_sequence();
    let recurrent = |number: i64| match number {
        1 => parts.recurrent(&scope.sub("gru"), inputs, width),
        _ => parts.recurrent(&scope.sub(&format!("gru{number}")), width, width),
    };
    let recurrent = (1..=layers).map(recurrent).collect::<Result<Vec<_>>>()?;
    let norm = parts.norm(&scope.sub("norm"), width, no_norm)?;
    let body = layer(move |x, pass| {
        let steps = x.f_reshape([x.size()[0], -1, inputs])?; // [B, T, inputs], for any T
        let states = recurrent.iter().try_fold(steps, |x, layer| layer.forward(&x, pass))?; // [B, T, width]
        pass.record("states", &states);
        norm.forward(&ops::last_token(&states)?, pass)
    });
    Ok((body, width))
}

/// `width` is the first layer's channels. Each later layer has twice as many as that.
pub(super) fn cnn(shape: &Shape, scope: &Scope, parts: &mut Parts, [width, layers, _]: [i64; 3]) -> Result<Body> {
    let (colours, rows, columns) = match shape.input[..] {
        [colours, rows, columns] if rows.min(columns) >= 1 << POOLED => (colours, rows, columns),
        [rows, columns] if rows.min(columns) >= 1 << POOLED => (1, rows, columns),
        ref other => Err(Error::unfit(format!("cnn_small needs images of 4×4 or more, and an example is {other:?}")))?,
    };
    let channels = |number: i64| if number == 0 { colours } else { width * number.min(2) };
    let stages = (1..=layers).map(|number| stage(scope, number, channels(number - 1), channels(number), parts));
    let stages = stages.collect::<Result<Vec<_>>>()?;
    let halvings = layers.min(POOLED);
    let features = channels(layers) * (rows >> halvings) * (columns >> halvings);
    let norm = parts.norm(&scope.sub("norm"), features, no_norm)?;
    let body = layer(move |x, pass| {
        let maps = through(&stages, x.f_reshape([-1, colours, rows, columns])?, pass)?; // [B, C, H / 4, W / 4]
        norm.forward(&maps.f_flatten(1, -1)?, pass)
    });
    Ok((body, features))
}

fn stage(scope: &Scope, number: i64, inputs: i64, outputs: i64, parts: &mut Parts) -> Result<Box<dyn Layer>> {
    let (conv, init) = (scope.sub(&format!("conv{number}")), Init::fan_in(inputs * 9));
    let weight = conv.parameter("weight", &[outputs, inputs, 3, 3], init)?;
    let bias = conv.parameter("bias", &[outputs], init)?;
    let activation = parts.activation(&scope.sub(&format!("act{number}")), outputs, Activation::Relu)?;
    Ok(layer(move |x, pass| {
        let fused = activation.pointwise();
        let mut maps = ops::conv3x3(x, &weight, &bias, fused.unwrap_or(Activation::Identity))?; // [B, C, H, W]
        if fused.is_none() {
            // An idea's activation expects its width last.
            maps = activation.forward(&maps.f_permute([0, 2, 3, 1])?, pass)?.f_permute([0, 3, 1, 2])?;
        }
        Ok(if number <= POOLED { ops::max_pool2(&maps)? } else { maps })
    }))
}

/// The default of a place where an idea may add a normalisation.
fn no_norm(_: &Scope, _: i64) -> Result<Activation> {
    Ok(Activation::Identity)
}

/// Passes `x` through each layer, and records their outputs as `hidden1`, `hidden2` and so on.
fn through(layers: &[Box<dyn Layer>], x: Tensor, pass: &mut Forward) -> Result<Tensor> {
    (1..).zip(layers).try_fold(x, |x, (number, layer): (usize, _)| {
        layer.forward(&x, pass).inspect(|state| pass.record(&format!("hidden{number}"), state))
    })
}
