//! Layers, and what a model is built with.

mod attention;
mod basic;
mod layer;
mod parts;
mod recurrent;
mod scope;

pub use attention::SelfAttention;
pub use basic::{Activation, LayerNorm, Linear};
pub use layer::{Forward, Layer};
pub use parts::{Part, Parts, Site};
pub use recurrent::{Gru, Unrolled};
pub use scope::{Init, Scope};
pub(crate) use scope::{drawn, tensor_of};
