//! What every other module speaks of: knobs, runs, outcomes, trainers and errors.

mod error;
mod examples;
mod fault;
mod figures;
mod knobs;
mod naming;
mod outcome;
mod protocol;
mod seam;
mod table;

pub use error::{Error, Result};
pub use examples::ExampleScores;
pub(crate) use examples::Labels;
pub use fault::Fault;
pub use figures::figure;
pub(crate) use figures::{
    agreement, counted, finite, ignores_seed, listed, mean, mean_and_std, median, percent, short, span,
};
pub use knobs::{Config, Knob, KnobValue};
pub(crate) use knobs::{Ladder, Setting, Side, is_geometric, split_values};
pub(crate) use naming::named;
pub use naming::{as_flag, spell_options_as};
pub(crate) use outcome::CLEARLY_BETTER;
pub use outcome::Outcome;
pub use protocol::Protocol;
pub(crate) use protocol::{DEFAULT_ALPHA, MAX_PAIRS, PILOT_OFFSET, TUNING_SEEDS, checked_alpha};
pub use seam::{Cancel, Context, Run, Trainer};
pub use table::Situation;
pub(crate) use table::{Played, RunTable, Stop, together};
