//! The ideas, tasks and models that a program knows.

use std::sync::Arc;

use bench_core::Knob;
use bench_tracks::{Dynamics, Sequence, Tabular, TrackInfo, Vision};

use crate::engine::DataCache;
use crate::{About, Error, Idea, Model, Result, Task, models, stock, task};

/// Entries of one kind, the stock ones first.
pub(crate) struct Shelf<T: ?Sized> {
    kind: &'static str,
    entries: Vec<Arc<T>>,
    stock: usize,
    name_of: fn(&T) -> String,
}

impl<T: ?Sized> Clone for Shelf<T> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), ..*self }
    }
}

impl<T: ?Sized> Shelf<T> {
    fn new(kind: &'static str, entries: Vec<Arc<T>>, name_of: fn(&T) -> String) -> Self {
        Self { kind, stock: entries.len(), entries, name_of }
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.entries.iter().map(|entry| (self.name_of)(entry)).collect()
    }

    pub(crate) fn get(&self, name: &str) -> Result<Arc<T>> {
        let found = self.entries.iter().find(|entry| (self.name_of)(entry) == name).cloned();
        found.ok_or_else(|| Error::unknown(self.kind, name, self.names().iter().map(String::as_str)))
    }

    pub(crate) fn is_stock(&self, name: &str) -> bool {
        self.entries[..self.stock].iter().any(|entry| (self.name_of)(entry) == name)
    }

    fn check(&self) -> Result<()> {
        let (kind, names) = (self.kind, self.names());
        for (index, name) in names.iter().enumerate().skip(self.stock) {
            let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
            let problem = match names[..index].iter().position(|earlier| earlier == name) {
                Some(earlier) if earlier < self.stock => "is the name of a built-in one",
                Some(_) => "is registered twice",
                None if name == "baseline" => "is the name of the baseline",
                None if name.is_empty() || name.starts_with('-') || !name.chars().all(is_plain) => {
                    "must be letters, digits, `_` and `-`, and not begin with `-`"
                }
                None => continue,
            };
            return Err(Error::other(format!("the {kind} name `{name}` {problem}")));
        }
        Ok(())
    }
}

/// An explicit list of what can be trained. The default holds the stock ideas, tracks and models.
/// It is the [`Trainer`](bench_core::Trainer) of its studies.
#[derive(Clone)]
pub struct Registry {
    pub(crate) ideas: Shelf<dyn Idea>,
    pub(crate) tasks: Shelf<dyn Task>,
    pub(crate) models: Shelf<dyn Model>,
    pub(crate) data: Arc<DataCache>,
}

impl Default for Registry {
    fn default() -> Self {
        let tasks: Vec<Arc<dyn Task>> =
            vec![Arc::new(Tabular), Arc::new(Dynamics), Arc::new(Sequence), Arc::new(Vision)];
        Self {
            ideas: Shelf::new("idea", stock::ideas(), |idea| idea.about().name),
            tasks: Shelf::new("track", tasks, |task| task.info().name().to_owned()),
            models: Shelf::new("model", models::stock(), |model| model.name().to_owned()),
            data: Arc::default(),
        }
    }
}

impl<I: Idea + 'static> From<I> for Registry {
    fn from(idea: I) -> Self {
        Self::default().idea(idea)
    }
}

/// One line of what a registry holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The name to give on the command line.
    pub name: String,
    /// What it is.
    pub summary: String,
    /// The knobs that it declares.
    pub knobs: Vec<Knob>,
    /// Whether every program has it.
    pub is_stock: bool,
}

impl Registry {
    /// Adds an idea. The first one added is the one that runs when none is named.
    pub fn idea(mut self, idea: impl Idea + 'static) -> Self {
        self.ideas.entries.push(Arc::new(idea));
        self
    }

    /// Adds a track of your own.
    pub fn task(mut self, task: impl Task + 'static) -> Self {
        self.tasks.entries.push(Arc::new(task));
        // A clone of this registry could give the same name to another track.
        Self { data: Arc::default(), ..self }
    }

    /// Adds a model.
    pub fn model(mut self, model: impl Model + 'static) -> Self {
        self.models.entries.push(Arc::new(model));
        self
    }

    /// Call this first in `main`, to train in worker processes. See [`bench_core::serve_if_worker`].
    pub fn serve_if_worker(&self) {
        bench_core::serve_if_worker(self);
    }

    /// Whether any idea was added.
    pub fn has_own_idea(&self) -> bool {
        self.ideas.entries.len() > self.ideas.stock
    }

    /// The ideas.
    pub fn ideas(&self) -> Vec<Listing> {
        let listing =
            |About { name, summary, knobs, .. }| Listing { is_stock: self.ideas.is_stock(&name), name, summary, knobs };
        self.ideas.entries.iter().map(|idea| listing(idea.about())).collect()
    }

    /// The tracks, each with its metric and reference scores.
    pub fn tracks(&self) -> Vec<(Listing, TrackInfo)> {
        let listing = |task: &Arc<dyn Task>| {
            let info = task.info();
            let (name, summary) = (info.name().to_owned(), info.description().to_owned());
            (Listing { is_stock: self.tasks.is_stock(&name), name, summary, knobs: task::knobs(task.as_ref()) }, info)
        };
        self.tasks.entries.iter().map(listing).collect()
    }

    /// The models.
    pub fn models(&self) -> Vec<Listing> {
        let listing = |model: &Arc<dyn Model>| Listing {
            name: model.name().to_owned(),
            summary: model.summary().to_owned(),
            knobs: Vec::new(),
            is_stock: self.models.is_stock(model.name()),
        };
        self.models.entries.iter().map(listing).collect()
    }

    pub(crate) fn first_own_idea(&self) -> Option<Arc<dyn Idea>> {
        self.ideas.entries.get(self.ideas.stock).cloned()
    }

    /// Refuses names that clash, or could not be typed.
    pub(crate) fn check(&self) -> Result<()> {
        self.ideas.check().and(self.tasks.check()).and(self.models.check())
    }
}
