//! Vectorised building blocks on slices of `f32`, which know nothing of tensors.

pub mod functions;
pub mod lanes;
pub mod matrix;
mod multiply;
mod scratch;

pub use multiply::{Start, multiply};
pub use scratch::Scratch;
