//! The edit loop: a git repository's working tree as the idea, and a commit as the baseline.

mod decide;
mod rule;
mod summary;
mod trainer;
mod trial;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

pub use crate::snapshot::EditOptions;
use crate::snapshot::{Snapshots, committed_file, listed};
use crate::{ArmSpec, CommandTrainer, Error, Experiment, Result, SPEC_FILE, Store};

const SHORT_ID: usize = 10;

impl EditOptions {
    /// Takes the paths that a spec names under `frozen`, `link` and `no_link`.
    pub fn of(spec: &ArmSpec) -> Self {
        Self { base: None, frozen: spec.frozen.clone(), link: spec.link.clone(), no_link: spec.no_link.clone() }
    }

    /// Takes this commit as the baseline, in place of `HEAD`.
    pub fn base(self, commit: impl Into<String>) -> Self {
        Self { base: Some(commit.into()), ..self }
    }
}

/// Snapshots of a working tree and of a commit, for [`Stand::try_edit`](crate::Stand::try_edit) or for a study.
/// It prints as what they hold. `docs/edits.md` describes them.
#[derive(Clone)]
pub struct Edit {
    snapshots: Arc<Snapshots>,
    /// The id of its version.
    baseline: String,
    command: CommandTrainer,
    store: Store,
    seen: Arc<Mutex<Seen>>,
}

/// What the runs have shown besides their outcomes.
#[derive(Default)]
struct Seen {
    runs: usize,
    /// The versions that have been shown to run their own code, and whether they opened any changed file.
    watched: HashMap<String, bool>,
    /// A failure that is no fault of the version that ran.
    trouble: Option<Error>,
    /// The end of the output of the edit's runs, by seed.
    outputs: HashMap<u64, String>,
}

impl Edit {
    /// The `ideabench.toml` that `folder` has in a commit.
    pub fn rules(folder: impl AsRef<Path>, commit: &str) -> Result<Option<Vec<u8>>> {
        committed_file(folder.as_ref(), commit, SPEC_FILE)
    }

    /// Takes the snapshots of the repository around `folder`, which `command` will run in. It changes nothing there.
    pub fn take(
        folder: impl AsRef<Path>,
        options: &EditOptions,
        command: CommandTrainer,
        store: &Store,
    ) -> Result<Self> {
        let snapshots = Arc::new(Snapshots::take(folder.as_ref(), options, store.path())?);
        let baseline = snapshots.version_at(&snapshots.trees.base.id)?;
        Ok(Self { snapshots, baseline, command, store: store.clone(), seen: Arc::default() })
    }

    /// The id of the baseline's commit.
    pub fn base(&self) -> &str {
        &self.snapshots.trees.base.id
    }

    /// Moves an experiment of [`Commands`](crate::Commands) into the snapshots, for a study of all that has changed.
    pub fn experiment(&self, experiment: Experiment) -> Result<Experiment> {
        let frozen = self.snapshots.frozen_changes();
        if !frozen.is_empty() {
            return Err(Error::Input(format!(
                "the frozen {} changed, so the scores cannot be compared",
                listed(frozen)
            )));
        }
        self.arms(experiment)
    }

    fn arms(&self, mut experiment: Experiment) -> Result<Experiment> {
        let Snapshots { trees, idea, .. } = &*self.snapshots;
        if ["idea", &experiment.baseline.name].contains(&&*experiment.idea.name) {
            experiment.idea.name = format!("edit of {}", listed(&trees.changed));
        }
        experiment.baseline.name = trees.base.id[..SHORT_ID].to_owned();
        experiment.baseline.recipe = self.recipe(&self.baseline, &experiment.baseline.recipe)?;
        experiment.idea.recipe = self.recipe(idea, &experiment.idea.recipe)?;
        Ok(experiment.with_version("code", &trees.with_new[..SHORT_ID]))
    }

    /// It is the key of a version's runs in the store, and the same whichever arm the version is.
    fn recipe(&self, version: &str, command: &Value) -> Result<Arc<Value>> {
        let (folder, start) = (self.snapshots.folder.to_string_lossy(), self.store.start_of_tries()?);
        Ok(json!({"kind": "snapshot", "version": version, "folder": folder, "start": start, "command": command}).into())
    }

    /// The snapshots as a JSON object, for programs.
    pub fn to_json(&self) -> Value {
        let Snapshots { trees, survey, .. } = &*self.snapshots;
        json!({
            "baseline": trees.base.id, "tree": trees.with_new, "files": names(&trees.changed), "new": names(&trees.new),
            "linked": names(&survey.shared), "left_out": names(&survey.left_out),
        })
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        crate::process::locked(&self.seen)
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Snapshots { trees, survey, .. } = &*self.snapshots;
        write!(f, "the working tree against {}", &trees.base.id[..SHORT_ID])?;
        let paths = [&trees.changed, &trees.new, &survey.shared, &survey.left_out];
        let lines = ["changed", "in both", "shared", "left out"].into_iter().zip(paths);
        lines.filter(|it| !it.1.is_empty()).try_for_each(|(label, paths)| write!(f, "\n  {label:<9} {}", listed(paths)))
    }
}

fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}
