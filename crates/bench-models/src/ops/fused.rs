//! Runs a kernel on tensors as one operation of libtorch's autograd.

use super::unchecked::{self, Axes, Result};
use arrayvec::ArrayVec;
use std::array;
use std::sync::LazyLock;
use tch::{Device, TchError, Tensor};

/// Any value but an empty one turns the kernels off, for debugging.
pub const NO_KERNELS_VARIABLE: &str = "IDEABENCH_NO_FUSED_KERNELS";

/// Without optimisation the kernels are far slower than libtorch, which is always optimised.
pub static USE_KERNELS: LazyLock<bool> = LazyLock::new(|| {
    cfg!(any(test, not(unoptimised))) && std::env::var_os(NO_KERNELS_VARIABLE).is_none_or(|value| value.is_empty())
});

pub type Inputs<'a, const N: usize> = [&'a [f32]; N];
pub type Gradients<'a, const N: usize> = [&'a mut [f32]; N];

/// The arithmetic of an operation on `N` tensors, for sizes that have been checked.
///
/// Slices are in C order. Those to be written arrive holding old values, and must be filled.
pub trait Kernel<const N: usize>: Send + Sync + 'static {
    /// Computes the output. If `recording`, it also keeps what `backward` needs.
    fn forward(&mut self, inputs: Inputs<N>, output: &mut [f32], recording: bool);

    /// Whether `backward` reads the output. If not, the caller may change the output in place.
    fn reads_output(&self) -> bool {
        false
    }

    /// Whether this input's gradient is the output's own, which is then shared instead of copied.
    fn shares_gradient(&self, _input: usize) -> bool {
        false
    }

    /// Computes each input's gradient from the output's, `upstream`. A shared gradient is empty,
    /// and so is the first when nobody wants it, as for a model's first layer.
    fn backward(&self, inputs: Inputs<N>, output: &[f32], upstream: &[f32], gradients: Gradients<N>);
}

/// Runs the kernel that `choose` gives, with the shape of its output, for the shapes of the inputs. If it gives
/// none, or an input is not `f32` on the CPU, `reference` runs instead.
pub fn apply<K: Kernel<N>, const N: usize>(
    inputs: [&Tensor; N],
    reference: impl Fn([&Tensor; N]) -> Result<Tensor> + Send + 'static,
    choose: impl FnOnce([&[usize]; N]) -> Option<(K, Vec<usize>)>,
) -> Result<Tensor> {
    let Some(shapes) = shapes_of(inputs) else { return reference(inputs) };
    let Some((mut kernel, shape)) = choose(shapes.each_ref().map(Axes::as_slice)) else { return reference(inputs) };
    let copies: ArrayVec<_, N> = inputs.into_iter().map(copy_if_scattered).collect::<Result<_>>()?;
    let inputs: [&Tensor; N] = array::from_fn(|index| copies[index].as_ref().unwrap_or(inputs[index]));
    let recording = unchecked::grad_mode() && inputs.iter().any(|input| input.requires_grad());
    let output = blank(&shape)?;
    let ran = unchecked::with_slices(inputs.map(Some), [], [Some(&output)], |inputs, [], [output]| {
        kernel.forward(inputs, output, recording);
    });
    if !ran {
        return reference(inputs);
    }
    if !recording {
        return Ok(output);
    }
    let reads_output = kernel.reads_output();
    unchecked::record(inputs, &output, reads_output, move |inputs, [output, upstream], first_wanted| {
        if unchecked::grad_mode() {
            return differentiate(&reference, inputs, upstream);
        }
        // `set_data` can swap a tensor's contents without autograd noticing.
        if shapes_of(inputs).as_ref() != Some(&shapes) {
            let problem = "a tensor changed shape or type between the forward and backward passes";
            return Err(TchError::Shape(problem.into()));
        }
        let mut gradients = array::from_fn(|_| None);
        for index in (0..N).filter(|&index| (index > 0 || first_wanted) && !kernel.shares_gradient(index)) {
            gradients[index] = Some(blank(&shapes[index])?);
        }
        let copy = copy_if_scattered(upstream)?;
        let around = [reads_output.then_some(output), copy.as_ref().or(Some(upstream))];
        let written = gradients.each_ref().map(Option::as_ref);
        let ran = unchecked::with_slices(inputs.map(Some), around, written, |inputs, [output, upstream], gradients| {
            kernel.backward(inputs, output, upstream, gradients);
        });
        if !ran {
            // A sparse gradient, say.
            let found = tch::with_grad(|| differentiate(&reference, inputs, upstream))?;
            return Ok(found.map(|gradient| gradient.map(|gradient| gradient.detach())));
        }
        for index in (0..N).filter(|&index| kernel.shares_gradient(index)) {
            gradients[index] = Some(upstream.shallow_clone());
        }
        Ok(gradients)
    })?;
    Ok(output)
}

/// The shapes of tensors that kernels may take.
pub fn shapes_of<const N: usize>(tensors: [&Tensor; N]) -> Option<[Axes; N]> {
    let shapes: ArrayVec<_, N> = tensors.into_iter().map_while(unchecked::shape).collect();
    shapes.into_inner().ok().filter(|_| *USE_KERNELS)
}

/// The inputs' gradients with a graph of their own, from running the reference again.
fn differentiate<const N: usize>(
    reference: impl Fn([&Tensor; N]) -> Result<Tensor>,
    inputs: [&Tensor; N],
    upstream: &Tensor,
) -> Result<[Option<Tensor>; N]> {
    // One input may equal or depend on another. Fresh views keep these derivatives partial.
    let views: Vec<_> = inputs.into_iter().map(Tensor::f_alias).collect::<Result<_>>()?;
    let weighted = reference(array::from_fn(|index| &views[index]))?.f_mul(upstream)?;
    let wanted: Vec<_> = views.iter().filter(|view| view.requires_grad()).collect();
    let mut found = Tensor::f_run_backward(&[weighted], &wanted, true, true)?.into_iter();
    Ok(array::from_fn(|index| views[index].requires_grad().then(|| found.next()).flatten()))
}

fn copy_if_scattered(tensor: &Tensor) -> Result<Option<Tensor>> {
    unchecked::is_scattered(tensor).then(|| tensor.f_contiguous()).transpose()
}

fn blank(shape: &[usize]) -> Result<Tensor> {
    let tensor = unchecked::empty(shape)?;
    if cfg!(test) {
        // Shows up any element that a kernel reads too early or leaves unwritten.
        unchecked::with_slices([], [], [Some(&tensor)], |[], [], [data]| data.fill(f32::NAN));
    }
    Ok(tensor)
}

/// A new tensor, all of whose elements `fill` must write, in C order.
pub fn filled(shape: &[usize], device: Device, fill: impl FnOnce(&mut [f32]) + Sync) -> Result<Tensor> {
    let tensor = blank(shape)?;
    unchecked::with_slices([], [], [Some(&tensor)], |[], [], [values]| fill(values));
    if device == Device::Cpu { Ok(tensor) } else { tensor.f_to_device(device) }
}
