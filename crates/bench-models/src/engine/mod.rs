//! Answers bench-core's question, "train this recipe with this config on this seed", with libtorch.

mod cache;
mod fingerprint;
mod recipe;

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use bench_core::{Context, Fault, Outcome, Trainer};
use bench_tracks::Dataset;
use rustix::time::{ClockId, clock_gettime};
use serde::Deserialize;
use serde_json::Value;

pub(crate) use cache::{DataCache, DataSource};
pub(crate) use fingerprint::processor;
pub(crate) use recipe::{ModelRecipe, ProbeRequest};

use crate::training::{REHEARSAL_STEPS, Training};
use crate::{Error, Hardware, Registry, Result, Subject};

/// Runs `work` as the only user of libtorch, whose random generator is global to the process.
pub(crate) fn with_libtorch<T>(work: impl FnOnce() -> T) -> T {
    static LOCK: Mutex<()> = Mutex::new(());
    let _held = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    thread_local! {
        // More threads would change the order of sums. OpenMP, and so BLAS, counts them for each calling thread.
        static ONE_THREAD: () = tch::set_num_threads(1);
    }
    ONE_THREAD.with(|()| {});
    // An earlier panic may have left gradients off.
    tch::with_grad(work)
}

impl Trainer for Registry {
    fn train(&self, run: &bench_core::Run, context: &Context) -> Result<Outcome, Fault> {
        let recipe = ModelRecipe::deserialize(run.recipe()).map_err(Fault::new)?;
        with_libtorch(|| self.carry_out(&recipe, run, context)).map_err(Fault::new)
    }

    fn fingerprint(&self, recipe: &Value) -> Result<Option<String>, Fault> {
        fingerprint::of(self, &ModelRecipe::deserialize(recipe).map_err(Fault::new)?).map_err(Fault::new)
    }
}

impl Registry {
    fn carry_out(&self, recipe: &ModelRecipe, run: &bench_core::Run, context: &Context) -> Result<Outcome> {
        let setup =
            recipe.ingredients(self, recipe.hardware.device(context.slot())?, run.seed(), run.config().clone())?;
        let (data, mut training) = (&setup.data, Training::start(&setup)?);
        let limit = recipe.probing.as_ref().filter(|probing| probing.rehearsal).map(|_| REHEARSAL_STEPS);
        let (curve, seconds) = timed(recipe.hardware, || training.train(limit, context));
        let curve = curve?;
        let validation = training.score(Dataset::validation, context)?.mean();
        let test = training.score(Dataset::test, context)?;
        if validation.is_finite() {
            training.refuse_peeking()?;
        }
        let trivial = |split| data.trivial_score(training.run.metric, split);
        let mut outcome = Outcome::new(validation, test.mean())
            .with_trivial(trivial(data.validation())?, trivial(data.test())?)
            .with_curve(curve)
            .with_counts(training.run.step, training.run.passes, training.network.parameters.count())
            .with_seconds(seconds);
        if recipe.examples_recur {
            outcome = outcome.with_examples(test.named(data.test())?);
        }
        if let Some(count) = training.unfused_operations {
            outcome = outcome.with_unfused_operations(count);
        }

        if let Some(probing) = &recipe.probing {
            let idea = self.ideas.get(&probing.idea)?;
            let probe = |training| {
                let probes = idea.probe(&mut Subject { training, has_idea: probing.has_idea });
                probes.map_err(|error| Error::other(format!("the probe of {} failed: {error}", probing.idea)))
            };
            outcome =
                probe(training)?.0.into_iter().fold(outcome, |outcome, (name, value)| outcome.with_probe(name, value));
            if probing.untrained {
                let probes = probe(Training::start(&setup)?)?.0.into_iter();
                outcome = probes.fold(outcome, |outcome, (name, value)| outcome.with_untrained_probe(name, value));
            }
        }
        Ok(outcome)
    }
}

/// On the CPU this is the thread's own time, so that a busy machine does not make one arm look costlier.
fn timed<T>(hardware: Hardware, work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    let now = || match hardware {
        Hardware::Cpu => {
            let time = clock_gettime(ClockId::ThreadCPUTime);
            time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
        }
        _ => started.elapsed().as_secs_f64(),
    };
    let before = now();
    (work(), now() - before)
}
