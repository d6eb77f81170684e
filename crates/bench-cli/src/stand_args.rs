//! The options that say where runs are trained and kept.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bench_core::{Cancel, Executor, ExecutorName, SlurmOptions, Stand, StandSpec, Store, Trainer};
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::console::notice;
use crate::error::{EXIT_INTERRUPTED, Error, Result};
use crate::spec_args::finite;

/// How long an inline run gets to notice Ctrl-C before the process ends without it.
const INLINE_GRACE: Duration = Duration::from_millis(1200);

#[derive(clap::Args)]
pub(crate) struct StoreArg {
    /// Folder of the run store and the ledger [default: .ideabench, here or above in this git repository]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

impl StoreArg {
    pub(crate) fn open(&self) -> Result<Store> {
        Ok(self.store.as_ref().map_or_else(|| Store::find("."), Store::open)?)
    }
}

#[derive(clap::Args, serde::Serialize)]
#[command(next_help_heading = "Running")]
pub(crate) struct StandArgs {
    /// Runs at a time, on one machine at most 200 [default: the number of cores; 1 for exec; no limit on Slurm]
    #[arg(long, short, value_name = "N", value_parser = jobs)]
    jobs: Option<NonZeroUsize>,
    /// Where runs are trained [default: workers]
    #[arg(long, value_parser = executors())]
    executor: Option<String>,
    /// Pass an option to sbatch, as in --sbatch=--time=30 (repeatable)
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Count a run that takes longer than S seconds as crashed
    #[arg(long, value_name = "S", value_parser = finite)]
    timeout: Option<f64>,
    /// Stop with no verdict rather than train more than N new runs
    #[arg(long, value_name = "N")]
    max_runs: Option<usize>,
    /// Reuse no stored run
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    #[serde(skip)]
    pub(crate) store: StoreArg,
}

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "it must be a whole number, 1 or more")
}

fn executors() -> PossibleValuesParser {
    PossibleValuesParser::new([
        PossibleValue::new("workers").help("several processes on this machine"),
        PossibleValue::new("inline").help("one run at a time, in this process"),
        PossibleValue::new("slurm").help("job arrays on a Slurm cluster"),
    ])
}

/// A stand that Ctrl-C stops. `local` makes the executor for this machine from the number of jobs.
pub(crate) fn stand(
    spec: &StandSpec,
    store: Store,
    trainer: impl Trainer + 'static,
    local: impl FnOnce(Option<NonZeroUsize>) -> Executor,
) -> Result<Stand> {
    let executor = match spec.executor {
        ExecutorName::Slurm => slurm(spec)?,
        ExecutorName::Workers => local(spec.jobs),
        ExecutorName::Inline => Executor::inline(),
    };
    let cancel = cancel_on_interrupt(spec.executor == ExecutorName::Inline)?;
    let mut stand = Stand::new(trainer).with_executor(executor).with_store(store).with_cancel(cancel);
    stand = spec.time_limit()?.into_iter().fold(stand, Stand::with_timeout);
    stand = spec.max_runs.into_iter().fold(stand, Stand::with_max_runs);
    stand = if spec.resume { stand.resuming() } else { stand };
    Ok(if spec.no_cache { stand.without_reuse() } else { stand })
}

fn slurm(spec: &StandSpec) -> Result<Executor> {
    let options = SlurmOptions::default().with_notices(|sentence| notice(sentence));
    let options = spec.jobs.into_iter().fold(options, SlurmOptions::with_jobs);
    Ok(Executor::slurm(spec.sbatch.iter().try_fold(options, |options, words| options.with_sbatch(words))?))
}

/// The first signal stops the study in good order. A second one ends the process at once.
fn cancel_on_interrupt(inline: bool) -> Result<Cancel> {
    let cancel = Cancel::default();
    let flag = cancel.clone();
    let handler = move || {
        let repeated = flag.is_cancelled();
        flag.cancel();
        if inline && !repeated {
            std::thread::sleep(INLINE_GRACE);
        }
        if inline || repeated {
            std::process::exit(EXIT_INTERRUPTED.into());
        }
    };
    ctrlc::set_handler(handler).map_err(Error::other)?;
    Ok(cancel)
}
