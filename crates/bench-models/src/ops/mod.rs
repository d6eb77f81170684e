//! The operations that the stock layers are made of.
//!
//! The stock models are so small that libtorch spends longer dispatching than computing. So on the
//! CPU each operation here is one vectorised kernel and one node of autograd, and mixes freely with
//! libtorch's own. Each also has a *reference*, made of libtorch's own operations. It defines what the
//! kernel must compute, serves other devices and types, large shapes and second derivatives, and words
//! the errors for wrong shapes.

mod adam;
mod attention;
mod conv;
mod elementwise;
mod fused;
mod gru;
mod last_attention;
mod layer_norm;
mod linear;
mod losses;
mod numeric;
mod pool;
#[cfg(test)]
mod tests;
mod tokens;
mod unchecked;

pub use adam::{AdamStep, adam};
pub use attention::self_attention;
pub use conv::conv3x3;
pub use elementwise::{Activation, add, pointwise};
pub use fused::{NO_KERNELS_VARIABLE, USE_KERNELS, filled};
pub use gru::gru;
pub use last_attention::last_attention;
pub use layer_norm::layer_norm;
pub use linear::linear;
pub use losses::{cross_entropy, gradients, mse, value};
pub use pool::max_pool2;
pub use tokens::{embedding, last_token};
use unchecked::Result;
pub use unchecked::{count_dispatched, make_cudnn_exact, skip_libtorch_teardown};
