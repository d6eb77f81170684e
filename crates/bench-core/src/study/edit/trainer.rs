//! Runs a command in a snapshot of a git repository.

use super::Edit;
use crate::run::named;
use crate::snapshot::{Checkout, listed};
use crate::trainers::Log;
use crate::{Context, Error, Fault, Outcome, Result, Run, Trainer};

impl Edit {
    /// The trainer that the stand must have. It suits [`Executor::threads`](crate::Executor::threads).
    pub fn trainer(&self) -> impl Trainer + use<> {
        self.clone()
    }

    /// An error is no fault of the version that ran.
    fn train_in_copy(&self, run: &Run, context: &Context) -> Result<Result<Outcome, Fault>> {
        let id = run.recipe()["version"].as_str().ok_or_else(|| Error::Input("this run is of no snapshot".into()))?;
        let (checkout, mut log) = (Checkout::new(&self.snapshots, id)?, Log::default());
        self.seen().runs += 1;
        let run = Run::new(run.arm(), run.recipe()["command"].clone(), run.seed(), run.config().clone());
        let mut train = || self.command.train_in(&run, context, &checkout.run_dir, Some(&checkout), &mut log);
        // One run shows where the code comes from. Watching them all would often catch the user opening a file.
        let known = self.seen().watched.get(id).copied();
        let (result, has_opened) = if let Some(known) = known { (train(), known) } else { checkout.watch(train)? };
        checkout.check()?;
        self.seen().outputs.extend((id == self.snapshots.idea).then(|| (run.seed(), log.tails.to_string())));
        if let Some(file) = checkout.thawed() {
            return Ok(Err(Fault::new(format!("it changed its copy of {}, which is frozen", file.display()))));
        }
        self.seen().watched.extend(result.is_ok().then(|| (id.to_owned(), has_opened)));
        Ok(result.map_err(|cause| match &self.snapshots.survey.left_out[..] {
            [] => log.explain(cause),
            paths => Fault::new(format!(
                "{}\nIt lacked {}. A run gets no cache, and no ignored file that was written since the edit began, \
                 unless {} names it.",
                log.explain(cause),
                listed(paths),
                named("link")
            )),
        }))
    }
}

impl Trainer for Edit {
    fn train(&self, run: &Run, context: &Context) -> Result<Outcome, Fault> {
        if let Some(trouble) = &self.seen().trouble {
            return Err(Fault::new(trouble));
        }
        self.train_in_copy(run, context).map_err(|error| Fault::new(self.seen().trouble.get_or_insert(error)))?
    }

    fn fingerprint(&self, _: &serde_json::Value) -> Result<Option<String>, Fault> {
        Ok(Some(String::new()))
    }
}
