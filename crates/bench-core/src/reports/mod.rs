//! Reports: their fields, and the judgement that follows from their scores.

mod assemble;
mod check;
mod comparison;
mod correction;
mod figures;
mod judgement;
mod margin;
mod mechanism;
mod power;
mod prose;
mod read;
mod schema;
pub mod scores;
mod suite;
mod training;
mod warnings;
mod weakness;

pub(crate) use assemble::{assemble, conclude};
pub use check::{Check, Contradiction, ReportFile};
pub use comparison::{Comparison, ConfidenceInterval, Equivalence, Rules, Sequential, Verdict};
pub use correction::{Correction, Family};
pub(crate) use figures::counted;
pub use figures::figure;
pub use judgement::{Judgement, PracticalVerdict, SystemVerdict};
pub use margin::Margin;
pub use mechanism::{Expectation, MechanismSignature, TestedPrediction};
pub use power::{Power, PowerEstimate};
pub use read::ReadError;
pub use schema::{
    BENCH_VERSION, BaselineArm, BenchReport, CustomTrack, Fields, IdeaArm, MetricDirection, Report, Scores, SweepEntry,
};
pub use suite::{SUITE_VERSION, SuiteReport, SuiteRow};
pub use training::{ArmCost, Chosen, Cost, Names, Pair, Provenance, ReferenceScores};
pub use warnings::Warning;
pub use weakness::Weakness;
