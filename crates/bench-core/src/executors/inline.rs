//! Trains on the calling thread.

use std::collections::VecDeque;

use super::{Backend, Event, Job, train_here};
use crate::store::Key;
use crate::{Context, Error, Outcome, Result, Run, Stand};

pub(super) struct Inline {
    stand: Stand,
    queue: VecDeque<Job>,
}

impl Inline {
    pub(super) fn new(stand: &Stand) -> Self {
        Self { stand: stand.clone(), queue: VecDeque::new() }
    }
}

impl Backend for Inline {
    fn submit(&mut self, _: Key, job: Job) {
        self.queue.push_back(job);
    }

    fn wait(&mut self) -> Result<Event> {
        let Some(job) = self.queue.pop_front() else { return Ok(Event::Waiting) };
        let run = job.into_run()?;
        let context = Context::new(0, self.stand.timeout, self.stand.cancel.clone());
        match train_here(self.stand.trainer.as_ref(), &run, &context) {
            Ok(outcome) => Ok(Event::Finished(vec![(run, outcome)])),
            Err(cause) => Err(Error::run(run, cause)),
        }
    }

    fn stop(&mut self) -> Vec<(Run, Outcome)> {
        self.queue.clear();
        Vec::new()
    }
}
