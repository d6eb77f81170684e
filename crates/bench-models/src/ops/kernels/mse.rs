//! The mean of (output − target)².

use crate::ops::fused::{Kernel, apply};
use crate::ops::{Result, reference, unchecked};
use tch::Tensor;

/// This kernel saves overhead, not arithmetic, so it leaves long inputs to libtorch.
const MOST_ELEMENTS: usize = 1 << 15;

pub fn mse(outputs: &Tensor, targets: &Tensor) -> Option<Result<Tensor>> {
    let shape = unchecked::shape(outputs)?;
    let fits = unchecked::shape(targets)? == shape && shape.iter().product::<usize>() <= MOST_ELEMENTS;
    fits.then(|| apply(Mse, [outputs, targets], &[]))
}

struct Mse;

impl Kernel<2> for Mse {
    fn reference(&self, [outputs, targets]: &[Tensor; 2]) -> Result<Tensor> {
        reference::mse(outputs, targets)
    }

    fn forward(&mut self, [outputs, targets]: [&[f32]; 2], loss: &mut [f32], _: bool) {
        let squares = outputs.iter().zip(targets).map(|(output, target)| (output - target) * (output - target));
        loss[0] = squares.map(f64::from).sum::<f64>() as f32 / outputs.len() as f32;
    }

    fn backward(
        &self,
        [outputs, targets]: [&[f32]; 2],
        _: &[f32],
        upstream: &[f32],
        [d_outputs, d_targets]: [&mut [f32]; 2],
    ) {
        let scale = 2.0 / outputs.len() as f32 * upstream[0];
        for (gradients, scale) in [(d_outputs, scale), (d_targets, -scale)] {
            for (gradient, (output, target)) in gradients.iter_mut().zip(outputs.iter().zip(targets)) {
                *gradient = (output - target) * scale;
            }
        }
    }
}
