//! `ideabench completions`.

use std::path::Path;

use clap::CommandFactory;

use crate::app::{App, program};
use crate::args::Cli;
use crate::error::{Result, Status};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let (program, mut script) = (program(), Vec::new());
    let name = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
    clap_complete::generate(args.shell, &mut Cli::command(), name, &mut script);
    app.console.print(String::from_utf8_lossy(&script))?;
    Ok(Status::Done)
}
