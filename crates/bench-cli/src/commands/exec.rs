//! `ideabench exec`.

use std::num::NonZeroUsize;

use bench_core::{Commands, Executor, Experiment};

use crate::app::App;
use crate::error::{Result, Status};
use crate::spec_args::{CommandArgs, SourceArgs, command_line};
use crate::study_args::StudyArgs;
use crate::{deliver, stand_args};

/// How much of a diff a report keeps.
const DIFF_BYTES: usize = 100_000;

const EXAMPLE: &str = r#"Each program prints a line such as {"val": 0.41, "test": 0.43}. "val" is optional, and "test" may be a list with a score for each example.

Example:
  ideabench exec --baseline 'python train.py --lr {lr} --seed {seed}' \
                 --idea 'python train.py --lr {lr} --seed {seed} --gelu' \
                 --minimize --tune lr=0.001,0.003,0.009"#;

#[derive(clap::Args, serde::Serialize)]
#[command(after_help = EXAMPLE)]
pub(crate) struct Args {
    /// The baseline's command; {seed}, {run_dir} and {KNOB} are filled in, and no shell is used
    #[arg(long, value_name = "CMD")]
    baseline: Option<String>,
    /// The idea's command; repeat it for several ideas, which share the baseline's runs and one corrected table
    #[arg(long, value_name = "CMD")]
    idea: Vec<String>,
    /// The command of each arm that has none of its own, when arms differ only in a knob (--set idea.act=gelu)
    #[arg(long, value_name = "CMD")]
    command: Option<String>,
    /// Compare the full idea with this command, which lacks one of its parts (repeatable)
    #[arg(long, value_name = "NAME=CMD")]
    ablation: Vec<String>,
    /// Start this program once for each job, and send it the words of each run instead of running them
    #[arg(long, value_name = "CMD")]
    worker: Option<String>,
    /// Go on from the finished runs of these commands, even if they do not repeat exactly; their data must be the same
    #[arg(long)]
    resume: bool,
    /// The baseline's name in the report and the ledger [default: what differs from the idea]
    #[arg(long, value_name = "NAME")]
    baseline_name: Option<String>,
    /// The text of each idea, which Python gives for the report
    #[arg(long, hide = true)]
    #[serde(skip)]
    idea_source: Vec<String>,
    #[command(flatten)]
    #[serde(skip)]
    source: SourceArgs,
    #[command(flatten)]
    #[serde(flatten)]
    programs: CommandArgs,
    #[command(flatten)]
    #[serde(flatten)]
    study: StudyArgs,
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let spec = args.source.spec(args)?;
    let (commands, options, store) = (Commands::of(&spec.arms), &spec.options, args.study.stand.store.open()?);
    let experiments = commands.clone().keeping_files_in(&store)?.experiments(options)?;
    let with_command = |(idea, experiment): (_, Experiment)| {
        let source = args.idea_source.get(idea).cloned().or_else(uncommitted_changes);
        let experiment = source.into_iter().fold(experiment, Experiment::with_source);
        experiment.with_command(command_line(&["exec"], &spec.arms.of_idea(idea)))
    };
    let experiments: Vec<_> = experiments.into_iter().enumerate().map(with_command).collect();

    let mut trainers = app.trainers.clone();
    trainers.command = commands.trainer(spec.stand.jobs);
    let stand =
        stand_args::stand(&spec.stand, store, trainers, |jobs| Executor::threads(jobs.unwrap_or(NonZeroUsize::MIN)))?;
    let (output, name) = (&args.study.output.output, if let [name] = &spec.arms.name[..] { name } else { "exec" });
    match <[_; 1]>::try_from(experiments) {
        Ok([experiment]) => deliver::study(app, &args.study.output, name, stand, experiment, options),
        Err(experiments) => deliver::suite(app, output, name, stand, experiments, options),
    }
}

/// With the commit that a report names, this gives the code that ran.
fn uncommitted_changes() -> Option<String> {
    let mut git = std::process::Command::new("git");
    git.args(["diff-index", "--patch", "HEAD", "--", ":/", ":(top,exclude)*.ipynb", ":(top,exclude)*.env"]);
    let output = git.output().ok()?;
    let diff = String::from_utf8_lossy(&output.stdout[..output.stdout.len().min(DIFF_BYTES)]).into_owned();
    match output.stdout.len() {
        0 => None,
        1..=DIFF_BYTES => Some(diff),
        _ => Some(format!("{diff}\n[The diff is cut here, at the limit of {DIFF_BYTES} bytes.]\n")),
    }
}
