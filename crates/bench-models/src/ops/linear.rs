//! f(x Wᵀ + b), a block of rows at a time, so that each block is finished while it is in cache.

use super::Result;
use super::elementwise::{self, Activation, ActivationKernel};
use super::fused::{Gradients, Inputs, Kernel, apply};
use super::numeric::{Addend, Buffer, Left, Matrix, multiply};
use tch::Tensor;

/// With more weights than this, BLAS is as fast.
const MOST_WEIGHTS: usize = 1 << 16;
/// Rows in a block: a whole number of tiles.
const BLOCK: usize = 72;

/// `then(x weightᵀ + bias)`, for `x` of `[.., in]` and `weight` of `[out, in]`.
pub fn linear(x: &Tensor, weight: &Tensor, bias: &Tensor, then: Activation) -> Result<Tensor> {
    let reference = move |[x, w, b]: [&Tensor; 3]| elementwise::reference(&x.f_linear(w, Some(b))?, then);
    apply([x, weight, bias], reference, |shapes| {
        let [&[ref rows @ .., inputs], weight, &[outputs]] = shapes else { return None };
        let fits = weight == [outputs, inputs] && inputs * outputs <= MOST_WEIGHTS;
        fits.then(|| (LinearKernel { inputs, outputs, then: ActivationKernel::new(then) }, [rows, &[outputs]].concat()))
    })
}

struct LinearKernel {
    inputs: usize,
    outputs: usize,
    then: ActivationKernel,
}

impl Kernel<3> for LinearKernel {
    fn forward(&mut self, [x, weight, bias]: Inputs<3>, output: &mut [f32], recording: bool) {
        let Self { inputs, outputs, .. } = *self;
        self.then.prepare(output.len(), recording);
        let transposed = Matrix::new(weight, inputs).transposed();
        let weight = Matrix::new(&transposed, outputs); // [inputs, outputs]
        let blocks = x.chunks(BLOCK * inputs).zip(output.chunks_mut(BLOCK * outputs));
        for (block, (x, y)) in blocks.enumerate() {
            multiply(Left::Plain(Matrix::new(x, inputs)), weight, Addend::Row(bias), y, outputs);
            self.then.apply(block * BLOCK * outputs, y);
        }
    }

    fn reads_output(&self) -> bool {
        self.then.reads_output()
    }

    fn backward(&self, [x, weight, _]: Inputs<3>, y: &[f32], upstream: &[f32], [d_x, d_weight, d_bias]: Gradients<3>) {
        let Self { inputs, outputs, .. } = *self;
        let weight = Matrix::new(weight, inputs);
        let mut space = Buffer::new(BLOCK * outputs);
        let mut d_x = d_x.chunks_mut(BLOCK * inputs);
        // A few inputs would fill only part of a vector, so then the weights' gradient is summed as [inputs, outputs].
        let mut turned = (inputs < outputs.min(16)).then(|| Buffer::new(d_weight.len()));
        d_bias.fill(0.0);
        let blocks = x.chunks(BLOCK * inputs).zip(upstream.chunks(BLOCK * outputs));
        for (block, (x, upstream)) in blocks.enumerate() {
            let d_sum = self.then.pull_back(block * BLOCK * outputs, y, upstream, &mut space);
            let d_sum = Matrix::new(d_sum, outputs); // [rows, outputs]
            if let Some(d_x) = d_x.next() {
                multiply(Left::Plain(d_sum), weight, Addend::Zero, d_x, inputs);
            }
            let start = if block == 0 { Addend::Zero } else { Addend::Output };
            match &mut turned {
                Some(turned) => multiply(Left::Transposed(Matrix::new(x, inputs)), d_sum, start, turned, outputs),
                None => multiply(Left::Transposed(d_sum), Matrix::new(x, inputs), start, d_weight, inputs),
            }
            d_sum.add_column_sums(d_bias);
        }
        turned.inspect(|turned| Matrix::new(turned, outputs).transpose_into(d_weight, inputs));
    }
}
