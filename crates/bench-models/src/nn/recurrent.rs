//! Recurrent layers, from `[batch, steps, inputs]` to `[batch, steps, width]`, starting from a zero state.

use tch::Tensor;

use super::{Forward, Init, Layer, Scope};
use crate::error::expect_shape;
use crate::{Result, ops};

/// PyTorch's GRU, with its initialisation.
#[derive(Debug)]
pub struct Gru {
    weight_ih: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor,
    bias_hh: Tensor,
}

impl Gru {
    /// Makes the parameters `weight_ih`, `weight_hh`, `bias_ih` and `bias_hh` in `scope`.
    pub fn new(scope: &Scope, inputs: i64, width: i64) -> Result<Self> {
        let init = Init::fan_in(width);
        Ok(Self {
            weight_ih: scope.parameter("weight_ih", &[3 * width, inputs], init)?,
            weight_hh: scope.parameter("weight_hh", &[3 * width, width], init)?,
            bias_ih: scope.parameter("bias_ih", &[3 * width], init)?,
            bias_hh: scope.parameter("bias_hh", &[3 * width], init)?,
        })
    }
}

impl Layer for Gru {
    fn forward(&self, x: &Tensor, _: &mut Forward) -> Result<Tensor> {
        Ok(ops::gru(x, &self.weight_ih, &self.weight_hh, &self.bias_ih, &self.bias_hh)?)
    }
}

/// A recurrent layer made from a cell.
pub struct Unrolled<F> {
    width: i64,
    cell: F,
}

impl<F: Fn(&Tensor, &Tensor, &mut Forward) -> Result<Tensor> + 'static> Unrolled<F> {
    /// `cell` takes an input `[batch, inputs]` and a state `[batch, width]`, and gives the next state.
    pub fn new(width: i64, cell: F) -> Self {
        Self { width, cell }
    }
}

impl<F: Fn(&Tensor, &Tensor, &mut Forward) -> Result<Tensor> + 'static> Layer for Unrolled<F> {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let shape = [x.size3()?.0, self.width];
        let mut states = vec![x.f_new_zeros(shape, (x.kind(), x.device()))?];
        for input in x.f_unbind(1)? {
            let state = (self.cell)(&input, &states[states.len() - 1], pass)?;
            expect_shape(&state, &shape, || "the cell's state".to_owned())?;
            states.push(state);
        }
        Ok(Tensor::f_stack(&states[1..], 1)?)
    }
}
