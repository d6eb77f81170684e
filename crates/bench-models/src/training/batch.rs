//! Examples as tensors, and their shapes.

use bench_tracks::{Dataset, Split, Targets};
use tch::{Device, Tensor};

use crate::error::expect_shape;
use crate::{Error, Result, ops};

/// The shapes that a model adapts to.
#[derive(Clone, Debug, PartialEq, getset::CopyGetters)]
pub struct Shape {
    pub(crate) input: Vec<i64>,
    /// The number of outputs: values to predict, classes, or the size of the vocabulary.
    #[getset(get_copy = "pub")]
    pub(crate) outputs: i64,
    /// Whether inputs and targets are tokens: whole numbers of shape `[batch, tokens]`. The model then
    /// answers with `[batch, tokens, outputs]`.
    #[getset(get_copy = "pub")]
    pub(crate) is_tokens: bool,
}

impl Shape {
    /// One example: `[features]`, `[steps, features]`, `[channels, height, width]` or `[tokens]`.
    pub fn input(&self) -> &[i64] {
        &self.input
    }

    /// An example read as `(steps, features)`: each feature of a table row is a step, as is each line of an image.
    pub(crate) fn as_sequence(&self) -> (i64, i64) {
        match self.input[..] {
            [features] => (features, 1),
            [ref steps @ .., features] => (steps.iter().product(), features),
            [] => (1, 1),
        }
    }
}

/// Some examples with their targets.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch {
    /// `[batch, ..input]`. Tokens are `[batch, tokens]`, of kind `Int64`.
    pub inputs: Tensor,
    /// `[batch, outputs]`: the values to predict or, for classes, one-hot rows that a hook may soften.
    /// For tokens it is the target token of each position, shaped as the inputs are.
    pub targets: Tensor,
}

impl Batch {
    /// A batch of these tensors.
    pub fn new(inputs: Tensor, targets: Tensor) -> Self {
        Self { inputs, targets }
    }

    /// The number of examples.
    pub fn size(&self) -> i64 {
        if self.inputs.defined() { self.inputs.size().first().copied().unwrap_or(0) } else { 0 }
    }

    pub(super) fn expect(&self, shape: &Shape, maker: &str) -> Result<()> {
        let size = self.size().max(1);
        let inputs = [&[size], &shape.input[..]].concat();
        expect_shape(&self.inputs, &inputs, || format!("the batch of inputs from {maker}"))?;
        let width = if shape.is_tokens { shape.input[0] } else { shape.outputs };
        expect_shape(&self.targets, &[size, width], || format!("the batch of targets from {maker}"))
    }
}

/// Makes tensors from one split. Each is a new copy, so no hook can alter the data of a later run.
pub(crate) struct Examples<'a> {
    data: &'a Dataset,
    split: &'a Split,
    device: Device,
}

impl<'a> Examples<'a> {
    pub(crate) fn new(data: &'a Dataset, split: &'a Split, device: Device) -> Self {
        Self { data, split, device }
    }

    pub(crate) fn all(&self) -> Result<Batch> {
        self.batch(&(0..self.split.len()).collect::<Vec<_>>())
    }

    pub(crate) fn batch(&self, rows: &[usize]) -> Result<Batch> {
        Ok(Batch { inputs: self.inputs(rows)?, targets: self.targets(rows)? })
    }

    pub(crate) fn inputs(&self, rows: &[usize]) -> Result<Tensor> {
        let inputs = self.split.inputs();
        let values = inputs.as_slice().ok_or_else(|| Error::other("a split's inputs are not in C order"))?;
        let width = values.len() / self.split.len();
        Ok(ops::filled(&[&[rows.len()], &inputs.shape()[1..]].concat(), self.device, |gathered| {
            for (input, row) in gathered.chunks_exact_mut(width).zip(rows) {
                input.copy_from_slice(&values[row * width..][..width]);
            }
        })?)
    }

    fn targets(&self, rows: &[usize]) -> Result<Tensor> {
        let width = self.split.targets().width();
        let mut gathered = vec![0.0; rows.len() * width];
        for (target, &row) in gathered.chunks_mut(width).zip(rows) {
            match self.split.targets() {
                Targets::Classes { labels, .. } => target[labels[row] as usize] = 1.0,
                Targets::Values(values) => {
                    for (column, target) in target.iter_mut().enumerate() {
                        let value = values[[row, column]];
                        *target =
                            self.data.output_scaling().map_or(value, |(mean, sd)| (value - mean[column]) / sd[column]);
                    }
                }
                _ => return Err(Error::other("this kind of target cannot be trained on")),
            }
        }
        Ok(ops::filled(&[rows.len(), width], self.device, |values| values.copy_from_slice(&gathered))?)
    }
}
