//! A model's trained tensors.

use tch::Tensor;

use crate::error::expect_shape;
use crate::{Error, Result};

/// A model's parameters, in the order in which it made them.
#[derive(Debug, Default)]
pub struct Parameters {
    pub(crate) names: Vec<String>,
    pub(crate) tensors: Vec<Tensor>,
    /// Each keeps its parameter's node of autograd alive, which every step would otherwise make anew.
    pub(crate) views: Vec<Tensor>,
}

impl Parameters {
    /// Their full names, such as `fc1.weight`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Their tensors, in the same order.
    pub fn tensors(&self) -> &[Tensor] {
        &self.tensors
    }

    /// The parameter of this name.
    pub fn get(&self, name: &str) -> Result<&Tensor> {
        let index = self.names.iter().position(|known| known == name);
        let unknown = || Error::unknown("parameter", name, self.names.iter().map(String::as_str));
        Ok(&self.tensors[index.ok_or_else(unknown)?])
    }

    /// Copies of the present values, outside the graph of gradients.
    pub fn snapshot(&self) -> Result<Vec<Tensor>> {
        self.tensors.iter().map(|tensor| Ok(tensor.f_detach()?.f_alias_copy()?)).collect()
    }

    /// Overwrites every parameter, with a tensor of its own shape.
    pub fn assign(&self, values: &[Tensor]) -> Result<()> {
        self.expect_like(values, "value")?;
        let _no_grad = tch::no_grad_guard();
        self.tensors.iter().zip(values).try_for_each(|(tensor, value)| Ok(tensor.shallow_clone().f_copy_(value)?))
    }

    pub(crate) fn expect_like(&self, others: &[Tensor], what: &str) -> Result<()> {
        let (count, given) = (self.tensors.len(), others.len());
        if given != count {
            return Err(Error::other(format!("{count} parameters need a {what} each, and got {given}")));
        }
        for ((name, tensor), other) in self.names.iter().zip(&self.tensors).zip(others) {
            expect_shape(other, &tensor.size(), || format!("the {what} for {name}"))?;
        }
        Ok(())
    }

    pub(crate) fn count(&self) -> u64 {
        self.tensors.iter().map(|tensor| tensor.numel() as u64).sum()
    }
}
