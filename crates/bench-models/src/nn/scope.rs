//! Named parameters, whose initial values depend on the seed and the name alone.

use std::cell::RefCell;
use std::rc::Rc;

use rand::RngExt;
use tch::{Device, Tensor};

use crate::{Error, Parameters, Result, ops};

/// The most elements in a tensor that we draw: 4 GB of `f32`.
const MOST_ELEMENTS: i64 = 1 << 30;

/// How a parameter starts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Init {
    /// Every element has this value.
    Constant(f64),
    /// Uniform between minus and plus this bound.
    Uniform(f64),
    /// Normal with mean 0 and this standard deviation.
    Normal(f64),
}

impl Init {
    /// PyTorch's rule for linear and convolutional layers: uniform within ±1/√`fan_in`.
    pub fn fan_in(fan_in: i64) -> Self {
        Self::Uniform(1.0 / (fan_in as f64).sqrt())
    }
}

struct Shared {
    seed: u64,
    purpose: String,
    device: Device,
    parameters: RefCell<Parameters>,
}

/// A place in a model's tree of names, such as `block1.attention`.
///
/// A parameter with the same name, shape and rule starts with the same values in both arms of a seed,
/// whatever else either model holds.
#[derive(Clone)]
pub struct Scope {
    path: String,
    shared: Rc<Shared>,
}

impl Scope {
    /// A `draw` other than 0 gives other initial values for the same seed.
    pub(crate) fn root(seed: u64, draw: u32, device: Device) -> Self {
        let shared = Shared { seed, purpose: format!("init/{draw}"), device, parameters: RefCell::default() };
        Self { path: String::new(), shared: Rc::new(shared) }
    }

    /// The scope `name` within this one.
    pub fn sub(&self, name: &str) -> Self {
        let path = if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) };
        Self { path, shared: Rc::clone(&self.shared) }
    }

    /// The full name.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Makes a trained parameter. Its name must be new in this scope.
    pub fn parameter(&self, name: &str, shape: &[i64], init: Init) -> Result<Tensor> {
        let Shared { seed, purpose, device, parameters } = &*self.shared;
        let name = self.sub(name).path;
        if parameters.borrow().names.contains(&name) {
            return Err(Error::NameTaken { name });
        }
        let mut rng = bench_tracks::stream(*seed, purpose, &name);
        let values = drawn(shape, *device, || match init {
            Init::Constant(value) => value as f32,
            Init::Uniform(bound) => (2.0 * rng.random::<f32>() - 1.0) * bound as f32,
            Init::Normal(sd) => rng.sample::<f32, _>(rand_distr::StandardNormal) * sd as f32,
        })?;
        let tensor = values.f_set_requires_grad(true)?;
        let mut parameters = parameters.borrow_mut();
        parameters.names.push(name);
        parameters.tensors.push(tensor.shallow_clone());
        parameters.views.push(tensor.f_alias()?);
        Ok(tensor)
    }

    pub(crate) fn take_parameters(&self) -> Parameters {
        self.shared.parameters.take()
    }
}

/// A tensor filled by calling `draw` for each element, in C order.
pub(crate) fn drawn(shape: &[i64], device: Device, draw: impl FnMut() -> f32 + Sync) -> Result<Tensor> {
    let count = shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size >= 0));
    if count.is_none_or(|count| count > MOST_ELEMENTS) {
        let rule = "sizes start at 0, and 2^30 elements is the limit";
        return Err(Error::other(format!("cannot make a tensor of shape {shape:?}: {rule}")));
    }
    let shape = Vec::from_iter(shape.iter().map(|&size| size as usize));
    Ok(ops::filled(&shape, device, |values| values.fill_with(draw))?)
}
