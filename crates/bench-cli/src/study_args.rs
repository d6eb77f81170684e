//! The flags that `run`, `exec` and `try` share.

use crate::deliver::StudyOutputArgs;
use crate::spec_args::{ProtocolArgs, ScrutinyArgs};
use crate::stand_args::StandArgs;

#[derive(clap::Args, serde::Serialize)]
pub(crate) struct StudyArgs {
    #[command(flatten)]
    #[serde(flatten)]
    protocol: ProtocolArgs,
    #[command(flatten)]
    #[serde(flatten)]
    scrutiny: ScrutinyArgs,
    #[command(flatten)]
    #[serde(flatten)]
    pub stand: StandArgs,
    #[command(flatten)]
    #[serde(flatten)]
    pub output: StudyOutputArgs,
}
