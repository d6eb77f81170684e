//! The protocols: how arms are tuned, paired and compared.

pub(crate) mod arms;
mod calibration;
mod claims;
mod experiment;
pub(crate) mod mechanism;
mod options;
pub(crate) mod plan;
pub(crate) mod search;
pub(crate) mod study;
mod suite;
pub(crate) mod tuning;

pub use calibration::{Calibration, CalibrationArms, Rate};
pub use claims::{Control, MathCheck, Prediction};
pub use experiment::{Arm, Experiment};
pub use options::{Options, Protocol};
pub use plan::Plan;
pub use suite::SuitePlan;
