//! A part of a model that an idea can replace, and the place where it goes.

use std::any::Any;

use tch::Tensor;

use super::{Activation, Forward, Layer, Scope};
use crate::error::expect_shape;
use crate::{Result, Run, ops};

/// The place where a part goes.
#[derive(getset::Getters, getset::CopyGetters)]
pub struct Site<'a> {
    /// Where the part's parameters belong. Its path tells one site from another.
    #[getset(get = "pub")]
    pub(super) scope: Scope,
    /// The run, with its knobs.
    #[getset(get_copy = "pub")]
    pub(super) run: &'a Run,
    /// The size of the last axis of the part's input.
    #[getset(get_copy = "pub")]
    pub(super) inputs: i64,
    /// The size of the last axis of the part's output.
    #[getset(get_copy = "pub")]
    pub(super) width: i64,
    /// The number of heads, for attention; otherwise 1.
    #[getset(get_copy = "pub")]
    pub(super) heads: i64,
    /// The width between the two layers of a feed-forward part; otherwise as [`width`](Self::width).
    #[getset(get_copy = "pub")]
    pub(super) inner_width: i64,
}

impl Site<'_> {
    /// Whether the output at a position must not depend on later positions, as in any model of tokens.
    pub fn is_causal(&self) -> bool {
        self.run.shape().is_tokens()
    }
}

/// A layer that is the model's own or an idea's. An idea's has the shape of its output checked.
pub struct Part {
    pub(super) layer: Box<dyn Layer>,
    pub(super) width: i64,
    /// Names the part and its idea, if it is a replacement.
    pub(crate) replaced: Option<String>,
}

impl Part {
    pub(crate) fn pointwise(&self) -> Option<Activation> {
        let layer: &dyn Any = self.layer.as_ref();
        layer.downcast_ref::<Activation>().copied()
    }
}

impl Layer for Part {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let y = self.layer.forward(x, pass)?;
        if let Some(part) = &self.replaced {
            let mut expected = x.size();
            expected.pop();
            expected.push(self.width);
            expect_shape(&y, &expected, || format!("the output of {part}"))?;
        }
        Ok(y)
    }

    fn forward_last(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let y = self.layer.forward_last(x, pass)?;
        if let Some(part) = &self.replaced {
            expect_shape(&y, &[x.size3()?.0, self.width], || format!("the last token from {part}"))?;
        }
        Ok(y)
    }
}

/// Gives what follows a branch from what precedes it, in the same shape. In a transformer it stands for
/// `x + branch.layer(branch.norm(x))`.
pub type Join = dyn Fn(&Tensor, &Branch, &mut Forward) -> Result<Tensor>;

/// One branch of a block: its attention or its feed-forward part, with its norm.
pub struct Branch {
    pub(super) norm: Box<dyn Layer>,
    pub(super) layer: Box<dyn Layer>,
}

impl Branch {
    /// The branch's norm of `x`.
    pub fn norm(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        self.norm.forward(x, pass)
    }

    /// The branch's own work on `x`, with no norm before it.
    pub fn layer(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        self.layer.forward(x, pass)
    }
}

/// `x + layer(norm(x))`.
pub(super) struct Residual(pub(super) Branch);

impl Layer for Residual {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let normed = self.0.norm(x, pass)?;
        Ok(ops::add(x, &self.0.layer(&normed, pass)?)?)
    }

    fn forward_last(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let normed = self.0.norm(x, pass)?;
        Ok(ops::add(&ops::last_token(x)?, &self.0.layer.forward_last(&normed, pass)?)?)
    }
}
