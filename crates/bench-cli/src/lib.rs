//! The ideabench command line, as a library, so that a program with an idea of its own has all of it.

mod app;
mod commands;
mod console;
mod deliver;
mod error;
#[cfg(feature = "torch")]
mod model_args;
mod page;
mod progress;
mod spec_args;
mod stand_args;
mod start;
mod study_args;
mod trainer;

use std::process::ExitCode;

#[cfg(feature = "torch")]
pub use bench_models::{self, ndarray, rand, tch};
pub use {bench_core, bench_stats, bench_tracks};

/// What a program with an idea usually needs.
#[cfg(feature = "torch")]
pub mod prelude {
    pub use std::process::ExitCode;

    pub use bench_models::prelude::*;
}

/// Runs the command line with an idea, or a whole [`Registry`](bench_models::Registry), of your own.
/// With no command, the program runs its first idea.
///
/// Call it first in `main`: worker processes are this program started again, and they end in here.
#[cfg(feature = "torch")]
pub fn main(ideas: impl Into<bench_models::Registry>) -> ExitCode {
    start::start(trainer::Trainers { registry: ideas.into(), ..trainer::Trainers::default() })
}

/// Runs the command line with the stock ideas alone. This is the `ideabench` program.
pub fn stock_main() -> ExitCode {
    start::start(trainer::Trainers::default())
}

/// The manual's Rust, as doctests.
#[cfg(all(doctest, feature = "torch"))]
#[path = "../tests/it/manual/snippets.rs"]
mod manual;
