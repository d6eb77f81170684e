//! The ideas, tasks and models that a program knows.

use std::sync::Arc;

use bench_core::Knob;
use bench_tracks::{Dynamics, Sequence, Tabular, TrackInfo, Vision};

use crate::engine::DataCache;
use crate::{About, Error, Idea, Model, Result, Task, models, stock, task};

/// Put before a name, it means the stock entry even in a program that has its own of that name.
const STOCK_PREFIX: &str = "stock:";

/// Entries of one kind. A program's own hides a stock one of the same name.
#[derive(Clone)]
pub(crate) struct Shelf<T> {
    kind: &'static str,
    stock: Vec<T>,
    own: Vec<T>,
    /// Not called as an entry is added: it may print, and `main` has yet to guard standard output.
    name_of: fn(&T) -> String,
}

impl<T: Clone> Shelf<T> {
    fn new(kind: &'static str, stock: Vec<T>, name_of: fn(&T) -> String) -> Self {
        Self { kind, stock, own: Vec::new(), name_of }
    }

    fn visible(&self) -> impl Iterator<Item = &T> {
        self.stock.iter().filter(|entry| self.is_stock(&(self.name_of)(entry))).chain(&self.own)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.visible().map(self.name_of).collect()
    }

    pub(crate) fn get(&self, name: &str) -> Result<T> {
        let find = |entries: &[T], name: &str| entries.iter().find(|entry| (self.name_of)(entry) == name).cloned();
        let found = find(&self.own, name).or_else(|| find(&self.stock, name.trim_start_matches(STOCK_PREFIX)));
        found.ok_or_else(|| Error::unknown(self.kind, name, self.names().iter().map(String::as_str)))
    }

    pub(crate) fn is_stock(&self, name: &str) -> bool {
        self.own.iter().all(|entry| (self.name_of)(entry) != name)
    }

    /// The name by which this program reaches the stock entry `name`.
    pub(crate) fn stock_name(&self, name: &str) -> String {
        format!("{}{name}", if self.is_stock(name) { "" } else { STOCK_PREFIX })
    }

    fn check(&self) -> Result<()> {
        let names: Vec<_> = self.own.iter().map(self.name_of).collect();
        for (index, name) in names.iter().enumerate() {
            let is_plain = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
            let problem = match name.as_str() {
                "baseline" => "is the name of the baseline",
                _ if names[..index].contains(name) => "is registered twice",
                _ if name.is_empty() || name.starts_with('-') || !name.chars().all(is_plain) => {
                    "must be letters, digits, `_` and `-`, and not begin with `-`"
                }
                _ => continue,
            };
            return Err(Error::other(format!("the {} name `{name}` {problem}", self.kind)));
        }
        Ok(())
    }
}

/// An explicit list of what can be trained. The default holds the stock ideas, tracks and models.
/// An entry that you add hides a stock one of its name, which `stock:NAME` still reaches.
/// It is the [`Trainer`](bench_core::Trainer) of its studies.
#[derive(Clone)]
pub struct Registry {
    pub(crate) ideas: Shelf<Arc<dyn Idea>>,
    pub(crate) tasks: Shelf<Arc<dyn Task>>,
    pub(crate) models: Shelf<Arc<dyn Model>>,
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
        self.ideas.own.push(Arc::new(idea));
        self
    }

    /// Adds each of `ideas`. Those of different types go in as `Box<dyn Idea>`.
    pub fn with_ideas(self, ideas: impl IntoIterator<Item = impl Idea + 'static>) -> Self {
        ideas.into_iter().fold(self, Self::idea)
    }

    /// Adds a track of your own.
    pub fn task(mut self, task: impl Task + 'static) -> Self {
        self.tasks.own.push(Arc::new(task));
        // A clone of this registry could give the same name to another track.
        Self { data: Arc::default(), ..self }
    }

    /// Adds a model.
    pub fn model(mut self, model: impl Model + 'static) -> Self {
        self.models.own.push(Arc::new(model));
        self
    }

    /// Call this first in `main`, to train in worker processes. See [`bench_core::serve_if_worker`].
    pub fn serve_if_worker(&self) {
        bench_core::serve_if_worker(self);
    }

    /// Whether any idea was added.
    pub fn has_own_idea(&self) -> bool {
        !self.ideas.own.is_empty()
    }

    /// The ideas.
    pub fn ideas(&self) -> Vec<Listing> {
        let listing =
            |About { name, summary, knobs, .. }| Listing { is_stock: self.ideas.is_stock(&name), name, summary, knobs };
        self.ideas.visible().map(|idea| listing(idea.about())).collect()
    }

    /// The tracks, each with its metric and reference scores.
    pub fn tracks(&self) -> Vec<(Listing, TrackInfo)> {
        let listing = |task: &Arc<dyn Task>| {
            let info = task.info();
            let (name, summary) = (info.name().to_owned(), info.description().to_owned());
            (Listing { is_stock: self.tasks.is_stock(&name), name, summary, knobs: task::knobs(task.as_ref()) }, info)
        };
        self.tasks.visible().map(listing).collect()
    }

    /// The models.
    pub fn models(&self) -> Vec<Listing> {
        let listing = |model: &Arc<dyn Model>| Listing {
            name: model.name().to_owned(),
            summary: model.summary().to_owned(),
            knobs: model.knobs(),
            is_stock: self.models.is_stock(model.name()),
        };
        self.models.visible().map(listing).collect()
    }

    pub(crate) fn first_own_idea(&self) -> Option<String> {
        self.ideas.own.first().map(|idea| idea.about().name)
    }

    /// Refuses names that are given twice, or could not be typed.
    pub(crate) fn check(&self) -> Result<()> {
        self.ideas.check().and(self.tasks.check()).and(self.models.check())
    }
}
