//! Layers, and what a model is built with.

mod attention;
mod basic;
mod layer;
mod part;
mod parts;
mod scope;

pub use crate::ops::Activation;
pub use attention::{QkvEdit, SelfAttention};
pub use basic::{Gru, LayerNorm, Linear, Unrolled};
pub use layer::{Forward, Layer};
pub(crate) use layer::{layer, named};
pub use part::{Branch, Join, Part, Site};
pub use parts::Parts;
pub(crate) use scope::drawn;
pub use scope::{Init, Scope};
