//! Models, optimisers, the trainer and the idea API of ideabench, on libtorch.
//!
//! An [`Idea`] starts [`Hooks`] for each run; a [`Task`] makes a track trainable; a [`Registry`] lists
//! them; a [`Study`] compares one with its baseline. Training sets libtorch to one thread, and reseeds its
//! generator, for the whole process.
//!
//! ```
//! use bench_models::prelude::*;
//!
//! struct WarmUp;
//!
//! impl Idea for WarmUp {
//!     fn about(&self) -> About {
//!         About::new("warm_up").track("tabular")
//!     }
//!
//!     fn start(&self, _: &Run) -> Result<Box<dyn Hooks>> {
//!         Ok(Box::new(WarmUp))
//!     }
//! }
//!
//! impl Hooks for WarmUp {
//!     fn learning_rate(&mut self, rate: f64, run: &Run) -> Result<f64> {
//!         Ok(rate * (5.0 * run.progress()).min(1.0))
//!     }
//! }
//!
//! let report = Study::new(WarmUp).run(&Options::default().set("epochs=15"))?;
//! assert_eq!(report.system_judged, Some(true));
//! # Ok::<(), Error>(())
//! ```

mod device;
mod engine;
mod error;
mod hooks;
mod idea;
mod lab;
mod models;
pub mod nn;
mod ops;
mod optim;
mod registry;
mod run;
mod stock;
mod study;
mod task;
mod training;

pub use bench_core::{Control, Knob, MathCheck, Options, Prediction, Protocol, Report};
pub use device::Hardware;
pub use error::{Error, Result};
pub use hooks::{Hooks, Replacement};
pub use idea::{About, Idea};
pub use lab::{Lab, Probes, Subject};
pub use models::Model;
#[doc(hidden)]
pub use ops::skip_libtorch_teardown;
pub use optim::{Adam, Optimizer, Sgd, Update};
pub use registry::{Listing, Registry};
pub use run::Run;
pub use study::Study;
pub use task::Task;
pub use training::{Batch, Outputs, Parameters, Pass, Shape, Step, Stepper};
pub use {bench_core, bench_tracks, ndarray, rand, tch};

/// The version of libtorch that this crate was built with.
pub const LIBTORCH_VERSION: &str = env!("IDEABENCH_LIBTORCH_VERSION");

/// What an idea usually needs.
pub mod prelude {
    pub use bench_tracks::{Dataset, Metric, Split, Synthetic, Targets, Tokens, Track, TrackInfo, normal};
    pub use rand::RngExt;
    pub use tch::{Kind, Tensor};

    pub use crate::nn::{Forward, Init, Layer, Linear, Scope, Site};
    pub use crate::{
        About, Adam, Batch, Control, Error, Hooks, Idea, Knob, Lab, MathCheck, Model, Optimizer, Options, Outputs,
        Parameters, Pass, Prediction, Probes, Registry, Replacement, Result, Run, Shape, Step, Stepper, Study, Subject,
        Task, Update, bench_tracks, ndarray, nn, rand, tch,
    };
}
