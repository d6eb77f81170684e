//! What `run`, `exec` and `suite` share: run a plan, write its files, print its result.

mod files;
pub(crate) mod require;

use std::path::PathBuf;

use bench_core::reports::Mask;
use bench_core::{Experiment, Options, Requirement, Stand};
pub(crate) use files::{REPORT_HTML, REPORT_JSON, default_folder, shared, write_ours, write_study, write_suite};
use serde::Serialize;

use crate::app::App;
use crate::console::{note, printable, wrap};
use crate::error::{Result, Status};
use crate::page::{Block, write};
use crate::progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// Folder for the report [default: one in ideabench-out/]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Print one JSON value and nothing else
    #[arg(long)]
    pub(crate) json: bool,
    /// Print a short table for a pull request and nothing else
    #[arg(long, conflicts_with_all = ["json", "dry_run"])]
    pub(crate) markdown: bool,
    /// Print the plan, with its likely number of runs, and train nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
}

/// The output options of a single study.
#[derive(clap::Args, serde::Serialize)]
pub(crate) struct StudyOutputArgs {
    #[command(flatten)]
    #[serde(skip)]
    pub(crate) output: OutputArgs,
    /// Exit with 1 unless the idea wins, is within --margin, or wins and holds in every challenge of --vet
    #[arg(long, value_parser = require::parser(true), value_name = "RESULT")]
    pub(crate) require: Option<Requirement>,
}

impl OutputArgs {
    /// Makes the output folder, and tries it, so that a study does not end with nowhere to write.
    pub(crate) fn prepare(&self, name: &str) -> Result<PathBuf> {
        let folder = self.out.clone().unwrap_or_else(|| files::default_folder(&Mask::SecretsAndHome.text(name)));
        files::prepare(&folder)?;
        Ok(folder)
    }

    /// Prints a result as JSON, as Markdown, or as text that ends with `wrote`.
    pub(crate) fn print(&self, app: &App, result: &impl Serialize, blocks: &[Block], wrote: &str) -> Result<()> {
        if self.json {
            app.console.print_json(result)
        } else if self.markdown {
            app.console.print_unmasked(write::markdown(blocks))
        } else {
            app.console.print_unmasked(format_args!("{}\n\n{}", write::terminal(blocks), printable(wrote)))
        }
    }
}

/// Runs one study from its plan to its summary. `name` names the default output folder.
pub(crate) fn study(
    app: &App,
    args: &StudyOutputArgs,
    name: &str,
    stand: Stand,
    experiment: Experiment,
    options: &Options,
) -> Result<Status> {
    let (plan, output) = (stand.plan(experiment, options)?, &args.output);
    if output.dry_run {
        if output.json { app.console.print_json(&plan.to_json()) } else { app.console.print(&plan) }?;
        return Ok(Status::Done);
    }
    // A confirmation cannot be made again, so no later study may overwrite its report by default.
    let prefix = if plan.is_confirmation() { format!("confirmation-{}-", plan.first_seed()) } else { String::new() };
    let folder = output.prepare(&format!("{prefix}{name}"))?;
    note(format_args!("{plan}\n"));
    let (report, progress) = progress::watch(stand, |stand| stand.run(&plan));
    let mut report = report?;
    let blocks = files::write_or_rescue(&folder, |folder| files::write_study(&mut report, folder))?;
    let wrote = report.files.as_deref().unwrap_or_default().join(" and ");
    let first = report.bench_report.pairs.iter().flatten().next().and_then(|pair| pair.idea.run_dir.as_ref());
    let first = first.map(|folder| format!("; the idea's first run is in {folder}")).unwrap_or_default();
    let wrote = format!("wrote {wrote}; {} runs reused{first}", progress.reused);
    output.print(app, &report, &blocks, &wrote)?;
    Ok(require::status(options.requirement(), &[report]))
}

/// Runs several studies from their plan to their corrected table. Each must meet the requirement.
pub(crate) fn suite(
    app: &App,
    output: &OutputArgs,
    name: &str,
    stand: Stand,
    experiments: Vec<Experiment>,
    options: &Options,
) -> Result<Status> {
    let plan = stand.plan_suite(experiments, options)?;
    plan.warnings().iter().for_each(|warning| note(wrap("warning: ", &warning.message)));
    if output.dry_run {
        if output.json { app.console.print_json(&plan.to_json()) } else { app.console.print(&plan) }?;
        return Ok(Status::Done);
    }
    let folder = output.prepare(name)?;
    note(format_args!("{plan}\n"));
    let mut suite = progress::watch(stand, |stand| stand.run_suite(&plan)).0?;
    let (blocks, wrote) = files::write_or_rescue(&folder, |folder| files::write_suite(&mut suite, folder))?;
    output.print(app, &suite, &blocks, &format!("wrote {}", wrote.join(" and ")))?;
    Ok(require::status(options.requirement(), &suite.reports))
}
