//! The trainer: it owns the loop and the scores, and calls the hooks.

mod batch;
mod blocks;
mod network;
mod parameters;
mod pass;
mod stack;
mod step;
mod trainer;

pub use batch::Batch;
pub(crate) use batch::Examples;
pub(crate) use network::Network;
pub use network::Outputs;
pub use parameters::Parameters;
pub use pass::Pass;
pub(crate) use stack::Stack;
pub use step::{Step, Stepper};
pub(crate) use trainer::{Setup, Training};
