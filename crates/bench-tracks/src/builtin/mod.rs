//! The built-in tracks, one to a file.

mod dynamics;
mod sequence;
mod tabular;
mod vision;

pub use dynamics::Dynamics;
pub use sequence::Sequence;
pub use tabular::Tabular;
pub use vision::Vision;
