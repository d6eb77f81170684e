//! `ideabench try`.

use std::num::NonZeroUsize;

use bench_core::store::{Decision, Tries};
use bench_core::{ArmSpec, Commands, Draft, Edit, EditOptions, Executor, ExecutorName, SPEC_FILE};
use serde_json::json;

use super::try_rules;
use crate::app::App;
use crate::console::{note, wrap};
use crate::error::{Error, Result, Status};
use crate::spec_args::{CommandArgs, command_line};
use crate::study_args::StudyArgs;
use crate::{deliver, page, progress, stand_args};

const TRACK: &str = "try";
const EXAMPLE: &str = r#"The program prints a line such as {"val": 0.41}. The options come from the base commit's ideabench.toml, if it has one, and no flag can loosen them. Commit an edit that is kept, and undo one that is discarded. With --fresh it is a whole study, as in exec, with a report.

Examples:
  ideabench try
  ideabench try --minimize -- python train.py --seed {seed}
  ideabench try --base FIRST_COMMIT --fresh"#;

#[derive(clap::Args, serde::Serialize)]
#[command(
    after_help = EXAMPLE,
    mut_arg("name", |arg| arg.help("The edit's name in the ledger [default: the files that it changes]")),
    mut_arg("track", |arg| arg.help("The name of this loop in the ledger [default: try]")),
    mut_arg("worst", |arg| arg.help("What a run of the baseline scores if it diverges")),
    mut_arg("seeds", |arg| arg.help("Number of confirming pairs [default: 5; with --fresh, as in exec]")),
    mut_arg("fresh", |arg| arg.help("Measure the gain over --base in a study: on test scores and new seeds, with a report")),
    mut_arg("no_cache", |arg| arg.help("Start anew, when data or packages outside the repository have changed: no earlier run or decision is used again")),
    mut_arg("margin", |arg| arg.help("Also keep a shorter or faster edit that loses less than this: 1% of the baseline, or 0.02")),
    mut_arg("first_seed", |arg| arg.help("Repeat a study of --fresh, on the seeds K, K+1, ...")),
    mut_arg("require", |arg| arg.help("Exit with 1 unless the edit is kept; with --fresh, as in exec")),
    mut_arg("executor", |arg| arg.hide(true)), mut_arg("sbatch", |arg| arg.hide(true)),
    mut_arg("max_seeds", |arg| arg.hide(true)),
    mut_arg("jobs", |arg| arg.help("Runs at a time [default: 1]")),
)]
pub(crate) struct Args {
    /// The training command, after `--`; {seed} and {run_dir} are filled in, and no shell is used
    #[arg(last = true, value_name = "COMMAND")]
    #[serde(skip)]
    words: Vec<String>,
    /// The commit that is the baseline
    #[arg(long, value_name = "REF", default_value = "HEAD")]
    #[serde(skip)]
    base: String,
    /// Give the runs this ignored path, though it was written since the edit began (repeatable)
    #[arg(long, value_name = "PATH")]
    link: Vec<String>,
    /// Keep this ignored path from the runs (repeatable)
    #[arg(long, value_name = "PATH")]
    no_link: Vec<String>,
    /// Discard an edit that touches this path or pattern (repeatable)
    #[arg(long, value_name = "PATH")]
    frozen: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    command: CommandArgs,
    #[command(flatten)]
    #[serde(flatten)]
    study: StudyArgs,
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let command = (!args.words.is_empty()).then(|| shell_words::join(&args.words));
    let flags = Draft::of(&json!({"command": command}))?.over(Draft::of(args)?);
    // A report's `how_to_run` names the seeds that were fresh.
    let is_study = flags.keys().any(|key| ["fresh", "first_seed"].contains(&key));
    let mut spec = try_rules::under_rules(flags, &args.base, &json!(args), is_study)?.spec()?;
    let options = spec.options.clone();
    let (output, store) = (&args.study.output.output, args.study.stand.store.open()?);
    if spec.stand.executor == ExecutorName::Slurm {
        return Err(Error::other("the snapshots are on this machine, so start `try` inside a Slurm job instead"));
    }
    if !is_study && (output.out.is_some() || output.markdown) {
        return Err(Error::other("a try writes no report; --out and --markdown are for a study, with --fresh"));
    }
    if spec.arms.command.is_none() {
        return Err(Error::other(format!("give the training command after `--`, or commit it in {SPEC_FILE}")));
    }
    let given = spec.arms.clone();
    spec.arms.track.get_or_insert_with(|| TRACK.to_owned());
    let commands = Commands::of(&spec.arms);
    let commands = if is_study { commands } else { commands.accepting_val_alone() };
    let experiment = commands.experiment(&options).map_err(Error::from).map_err(reworded)?;
    let edit =
        Edit::take(".", &EditOptions::of(&spec.arms).base(&args.base), commands.trainer(spec.stand.jobs), &store)?;
    let experiment = experiment.with_command(command_line_of(edit.base(), given));
    let local = |jobs: Option<NonZeroUsize>| Executor::threads(jobs.unwrap_or(NonZeroUsize::MIN));
    let stand = stand_args::stand(&spec.stand, store.clone(), edit.trainer(), local)?;
    if output.dry_run && !is_study {
        if output.json { app.console.print_json(&edit.to_json()) } else { app.console.print(&edit) }?;
        return Ok(Status::Done);
    }
    note(format_args!("{edit}\n"));
    if spec.stand.no_cache && !output.dry_run {
        store.start_tries_anew()?;
    }
    if is_study {
        let experiment = edit.experiment(experiment)?;
        return deliver::study(app, &args.study.output, TRACK, stand, experiment, &options).map_err(reworded);
    }
    let before = Tries::read(&store)?;
    let tried = progress::watch(stand, |stand| stand.try_edit(&edit, experiment, &options)).0?;
    let stored = before.iter().any(|earlier| earlier.time == tried.time);
    let (mut answer, tally) = (json!(tried), Tries::read(&store)?.tally(&tried.track));
    (answer["stored"], answer["loop"]) = (json!(stored), json!(tally));
    tried.output.iter().for_each(|output| note(format_args!("{output}\n")));
    tried.warnings.iter().for_each(|warning| note(wrap("warning: ", &warning.message)));
    let text = page::decision(&tried, stored, tally);
    if output.json { app.console.print_json(&answer) } else { app.console.print(text) }?;
    Ok(if options.requirement().is_some() && tried.decision != Decision::Keep { Status::NotMet } else { Status::Done })
}

/// `try` has no flag for its command, and `repeat` cannot make a snapshot.
fn reworded(error: Error) -> Error {
    match error {
        Error::Core(bench_core::Error::Option { name: "command", problem, .. }) => {
            Error::other(format!("the command: {problem}"))
        }
        Error::Core(error @ bench_core::Error::Run { .. }) => Error::other(error),
        error => error,
    }
}

/// The command line, without the options of the protocol and of where it runs.
fn command_line_of(commit: &str, mut arms: ArmSpec) -> Vec<String> {
    let command = arms.command.take().map(|command| format!("-- {command}"));
    let mut words = command_line(&["try", "--base", commit], &arms);
    words.extend(shell_words::split(&command.unwrap_or_default()).unwrap_or_default());
    words
}
