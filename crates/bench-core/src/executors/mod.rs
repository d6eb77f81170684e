//! Executors: where runs are trained.

mod command;
mod executable;
mod inline;
mod process;
mod serve;
mod slots;
mod slurm;
mod tail;
mod worker;

use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use command::{CommandTrainer, Commands, Generation};
pub use executable::executable_digest;
pub use serve::serve_if_worker;
pub use slurm::SlurmOptions;

use crate::protocols::tuning::Tuning;
use crate::reports::Warning;
use crate::store::Key;
use crate::{Context, Error, Fault, Outcome, Result, Run, Stand, Trainer};

/// Where runs are trained. The default is a worker process for each core if `main` has called
/// [`serve_if_worker`], and otherwise inline.
#[derive(Clone, Debug)]
pub struct Executor(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Inline,
    Threads(NonZeroUsize),
    Workers(NonZeroUsize, worker::Spares),
    Slurm(SlurmOptions),
}

impl Executor {
    /// One run at a time, on the calling thread.
    pub fn inline() -> Self {
        Self(Kind::Inline)
    }

    /// Up to `jobs` runs at a time, on threads of this process. It suits trainers that start programs.
    pub fn threads(jobs: NonZeroUsize) -> Self {
        Self(Kind::Threads(jobs))
    }

    /// Up to `jobs` runs at a time, each in a copy of this program, so that a crash is contained.
    /// `main` must first call [`serve_if_worker`].
    pub fn workers(jobs: NonZeroUsize) -> Self {
        Self(Kind::Workers(jobs, worker::Spares::default()))
    }

    /// Forks the workers now, which spares each of them loading the program and its libraries.
    /// `trainer` must be the one that the stand gets, and must not have started a GPU.
    ///
    /// It does nothing for other executors, outside Linux, or once this process has a second thread.
    /// Workers are then started as usual, as are those of a second study.
    pub fn forked_from_here(self, trainer: &dyn Trainer) -> Self {
        match self.0 {
            Kind::Workers(jobs, _) => {
                Self(Kind::Workers(jobs, Arc::new(process::Process::forks(jobs.get(), trainer).into())))
            }
            _ => self,
        }
    }

    /// Job arrays on a Slurm cluster, whose tasks are copies of this program. `main` must first call
    /// [`serve_if_worker`], and the stand needs a store that the nodes share.
    pub fn slurm(options: SlurmOptions) -> Self {
        Self(Kind::Slurm(options))
    }

    pub(crate) fn start(&self, stand: &Stand) -> Result<Box<dyn Backend>> {
        Ok(match &self.0 {
            Kind::Inline => Box::new(inline::Inline::new(stand)),
            Kind::Threads(jobs) => {
                let trainer = Arc::clone(&stand.trainer);
                Box::new(slots::Slots::new(stand, *jobs, move || Box::new(Arc::clone(&trainer))))
            }
            Kind::Workers(jobs, spares) => {
                serve::require_serving()?;
                let spares = Arc::clone(spares);
                Box::new(slots::Slots::new(stand, *jobs, move || {
                    Box::new(worker::WorkerSlot::new(Arc::clone(&spares)))
                }))
            }
            Kind::Slurm(options) => {
                serve::require_serving()?;
                Box::new(slurm::Slurm::new(stand, options)?)
            }
        })
    }
}

impl Default for Executor {
    fn default() -> Self {
        match serve::require_serving() {
            Ok(()) => Self::workers(std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)),
            Err(_) => Self::inline(),
        }
    }
}

/// What an executor is given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Job {
    Run(Run),
    /// Every search of one seed. Only a remote backend gets these.
    Searches(Vec<Tuning>),
}

impl Job {
    fn into_run(self) -> Result<Run> {
        match self {
            Self::Run(run) => Ok(run),
            Self::Searches(_) => Err(Error::Executor("a local executor was given a whole search".to_owned())),
        }
    }
}

pub(crate) enum Event {
    /// One job has ended; these are all of its runs.
    Finished(Vec<(Run, Outcome)>),
    Warning(Warning),
    /// Nothing yet.
    Waiting,
}

/// A started executor.
pub(crate) trait Backend {
    /// Queues a job. `key` covers all that decides its result on this machine.
    fn submit(&mut self, key: Key, job: Job);

    /// Waits for news of a queued job. Unless it trains on this thread, it returns several times a second.
    fn wait(&mut self) -> Result<Event>;

    /// Ends all work, and returns the runs that had finished and were not yet reported.
    fn stop(&mut self) -> Vec<(Run, Outcome)>;

    /// Whether jobs go through a queue to other machines, which store their own runs.
    fn is_remote(&self) -> bool {
        false
    }
}

/// Trains in this process; a panic becomes a fault.
fn train_here(trainer: &dyn Trainer, run: &Run, context: &Context) -> Result<Outcome, Fault> {
    Fault::catch(|| trainer.train(run, context))?
}
