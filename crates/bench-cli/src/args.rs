//! The list of commands.

use clap::{Parser, Subcommand};

use crate::app::App;
use crate::commands;
use crate::error::{Result, Status};

/// If both sides are tuned the same way, does this idea beat the baseline?
#[derive(Parser)]
#[command(name = "ideabench", version, max_term_width = 100, after_help = EXIT_CODES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 done, whatever the verdict; 1 --require was not met, or check found a \
                          contradiction; 2 an error; 130 interrupted.";

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one, for the life of the process")]
pub(crate) enum Command {
    /// Train an idea and an equally tuned baseline, and judge the difference
    #[cfg(feature = "torch")]
    Run(commands::run::Args),
    /// Run several ideas on every track that they fit, in one corrected table
    #[cfg(feature = "torch")]
    Suite(commands::suite::Args),
    /// Measure how often the stand itself is wrong
    #[cfg(feature = "torch")]
    Calibrate(commands::calibrate::Args),
    /// Compare two training commands, in any language
    Exec(commands::exec::Args),
    /// Judge paired scores from a file: CSV, TSV, JSON or JSON Lines
    Compare(commands::compare::Args),
    /// Check that a report's figures and verdicts follow from its scores
    Check(commands::check::Args),
    /// Say how many pairs an effect needs, or what effect some pairs can find
    Power(commands::power::Args),
    /// Make the page of a report, or a Markdown table
    Report(commands::report::Args),
    /// List the ideas, tracks and models
    #[cfg(feature = "torch")]
    List(commands::list::Args),
    /// List every study in the store, corrected for the other attempts
    Ledger(commands::ledger::Args),
    /// Show the size of the run store, or prune it
    Store(commands::store::Args),
    /// Repeat one run in this process, for a debugger
    Repeat(commands::repeat::Args),
    /// Start a crate for an idea of your own, or add an idea to one
    New(commands::new::Args),
    /// Check that this installation works
    Doctor(commands::doctor::Args),
    /// Print the JSON Schema of a report
    Schema,
    /// Print a completion script for a shell
    Completions(commands::completions::Args),
}

impl Command {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        match self {
            #[cfg(feature = "torch")]
            Self::Run(args) => commands::run::run(&args, app),
            #[cfg(feature = "torch")]
            Self::Suite(args) => commands::suite::run(&args, app),
            #[cfg(feature = "torch")]
            Self::Calibrate(args) => commands::calibrate::run(&args, app),
            #[cfg(feature = "torch")]
            Self::List(args) => commands::list::run(&args, app),
            Self::Exec(args) => commands::exec::run(&args, app),
            Self::Compare(args) => commands::compare::run(&args, app),
            Self::Check(args) => commands::check::run(&args, app),
            Self::Power(args) => commands::power::run(&args, app),
            Self::Report(args) => commands::report::run(&args, app),
            Self::Ledger(args) => commands::ledger::run(&args, app),
            Self::Store(args) => commands::store::run(&args, app),
            Self::Repeat(args) => commands::repeat::run(&args, app),
            Self::New(args) => commands::new::run(&args, app),
            Self::Doctor(args) => commands::doctor::run(&args, app),
            Self::Schema => app.console.print_json(&bench_core::Report::json_schema()).map(|()| Status::Done),
            Self::Completions(args) => commands::completions::run(&args, app),
        }
    }
}
