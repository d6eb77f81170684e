//! Protocols, reports, the run store and executors of ideabench. This crate knows nothing of tensors:
//! it asks a [`Trainer`] to train an arm with a config on a seed, and gets back scores and cost.
//!
//! ```
//! use bench_core::{Arm, Context, Direction, Experiment, Fault, Knob, Options, Outcome, Run, Stand, Trainer};
//! use serde_json::json;
//!
//! /// A loss that is least at a learning rate of 0.01, less the gain that the recipe names, plus the seed's luck.
//! struct Bowl;
//!
//! impl Trainer for Bowl {
//!     fn train(&self, run: &Run, _: &Context) -> Result<Outcome, Fault> {
//!         let lr = run.config().number("lr").ok_or_else(|| Fault::new("no lr"))?;
//!         let (gain, luck) = (run.recipe().as_f64().unwrap_or(0.0), (run.seed() as f64).sin());
//!         let loss = 2.0 + (lr / 0.01).ln().powi(2) - gain + 0.1 * luck;
//!         Ok(Outcome::new(loss, loss))
//!     }
//! }
//!
//! let arm = |name, gain| Arm::new(name, json!(gain)).with_knob(Knob::log("lr", [0.001, 0.003, 0.009]));
//! let experiment = Experiment::new("bowl", Direction::Minimize, arm("plain", 0.0), arm("better", 0.5));
//! let stand = Stand::new(Bowl);
//! let report = stand.run(&stand.plan(experiment, &Options::default())?)?;
//! assert_eq!(report.worked, Some(true));
//! # Ok::<(), bench_core::Error>(())
//! ```

// A module uses only those on lower floors: see docs/contributing.md.
mod audit;
mod executors;
mod experiment;
mod process;
mod protocol;
mod report;
mod run;
mod runner;
mod scores;
mod search;
mod snapshot;
pub mod store;
mod study;
mod trainers;

pub use bench_tracks::Direction;
pub use executors::{Executor, SlurmOptions, serve_if_worker};
pub use experiment::{Arm, Control, Experiment, MathCheck, Options, Prediction, Variants};
pub use experiment::{ArmSpec, Draft, ExecutorName, Requirement, SPEC_FILE, Spec, StandSpec, option_words};
pub use process::executable_digest;
pub use report::Report;
pub use run::{
    Cancel, Config, Context, Error, ExampleScores, Fault, Knob, KnobValue, Outcome, Protocol, Result, Run, Trainer,
};
pub use run::{Situation, as_flag, spell_options_as};
pub use runner::Progress;
pub use store::Store;
pub use study::{Calibration, CalibrationArms, Edit, EditOptions, Plan, Rate, Stand, SuitePlan};
pub use trainers::{CommandTrainer, Commands};

/// Reports: their fields, the judgement that follows from their scores, and the check of someone else's.
pub mod reports {
    pub use crate::audit::{Check, Contradiction, ReportFile};
    pub use crate::report::*;
    pub use crate::run::figure;

    /// Scores from anywhere: CSV, TSV, JSON or JSON Lines, as one wide table, one long table or a file for each arm.
    pub mod scores {
        pub use crate::scores::*;
    }
}
