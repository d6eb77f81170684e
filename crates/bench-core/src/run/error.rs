//! Why a study, or work on a store, ended with no result.

use std::path::{Path, PathBuf};

use super::fault::Fault;
use super::naming::named;
use super::seam::Run;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that ends a study with no verdict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    #[error("knob `{name}`: {problem}")]
    #[non_exhaustive]
    Knob { name: String, problem: String },

    #[error("unknown knob `{name}`; the knobs are: {}", known.join(", "))]
    #[non_exhaustive]
    UnknownKnob { name: String, known: Vec<String> },

    #[error("{}: {problem}", named(name))]
    #[non_exhaustive]
    Option { name: &'static str, problem: String },

    #[error("the run of {} on seed {} with {} failed: {cause}", run.arm(), run.seed(), run.config())]
    #[non_exhaustive]
    Run { run: Box<Run>, cause: Fault },

    #[error(transparent)]
    Trainer(#[from] Fault),

    #[error("stopped with no verdict at the limit of {limit} new runs ({})", named("max_runs"))]
    #[non_exhaustive]
    MaxRuns { limit: usize },

    #[error("the arms must be scored on the same test examples, but in pair {pair} {problem}")]
    #[non_exhaustive]
    Examples { pair: usize, problem: String },

    #[error("every run diverged, so there is no verdict")]
    AllDiverged,

    #[error("interrupted")]
    Interrupted,

    #[error("a prediction needs the probe `{probe}` of {arm}, which gave only: {}", given.join(", "))]
    #[non_exhaustive]
    MissingProbe { probe: String, arm: String, given: Vec<String> },

    #[error("cannot {action} {}: {source}", path.display())]
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, source: std::io::Error },

    #[error("{}: {problem}", path.display())]
    #[non_exhaustive]
    Store { path: PathBuf, problem: String },

    #[error("{0}")]
    Input(String),

    #[error("{0}")]
    Executor(String),

    #[error(transparent)]
    Stats(#[from] bench_stats::Error),
}

impl Error {
    pub(crate) fn knob(name: &str, problem: impl Into<String>) -> Self {
        Self::Knob { name: name.to_owned(), problem: problem.into() }
    }

    /// `name` is a field of the spec.
    pub(crate) fn option(name: &'static str, problem: impl Into<String>) -> Self {
        Self::Option { name, problem: problem.into() }
    }

    pub(crate) fn run(run: Run, cause: Fault) -> Self {
        Self::Run { run: Box::new(run), cause }
    }

    /// For `map_err` on file operations.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}
