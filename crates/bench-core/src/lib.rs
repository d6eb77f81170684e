//! Protocols, reports, the run store and executors of ideabench. This crate knows nothing of tensors:
//! it asks a [`Trainer`] to train an arm with a config on a seed, and gets back scores and cost.
//!
//! ```
//! use bench_core::{Arm, Context, Direction, Experiment, Fault, Knob, Options, Outcome, Run, Stand, Trainer};
//! use serde_json::json;
//!
//! /// A loss that is least at a learning rate of 0.01, less the gain that the recipe names.
//! struct Bowl;
//!
//! impl Trainer for Bowl {
//!     fn train(&self, run: &Run, _: &Context) -> Result<Outcome, Fault> {
//!         let lr = run.config().number("lr").ok_or_else(|| Fault::new("no lr"))?;
//!         let loss = 2.0 + (lr / 0.01).ln().powi(2) - run.recipe().as_f64().unwrap_or(0.0);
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

mod error;
mod executors;
mod knobs;
mod outcome;
mod protocols;
pub mod reports;
mod runner;
mod seam;
mod stand;
pub mod store;

pub use bench_tracks::Direction;
pub use error::{Error, Result};
pub use executors::{CommandTrainer, Commands, Executor, Generation, SlurmOptions, executable_digest, serve_if_worker};
pub use knobs::{Config, Knob, KnobValue};
pub use outcome::Outcome;
pub use protocols::{
    Arm, Calibration, CalibrationArms, Control, Experiment, MathCheck, Options, Plan, Prediction, Protocol, Rate,
    SuitePlan,
};
pub use reports::Report;
pub use seam::{Cancel, Context, Fault, Run, Trainer};
pub use stand::{Progress, Stand};
pub use store::Store;
