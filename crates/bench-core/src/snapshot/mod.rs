//! The working tree as it is on disk, and the same with a commit's files put back. Each run gets a copy of one.

mod checkout;
mod git;
mod opened;
mod own;
mod scratch;
mod stamp;
mod survey;
mod trees;
mod version;

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

pub(crate) use checkout::Checkout;
pub(crate) use git::{ask_git, committed_file, paths_in};

use crate::run::named;
use crate::{Error, Result};
use git::Git;
use own::OwnFiles;
use scratch::ScratchFolder;
use stamp::Stamp;
use survey::Survey;
use trees::{Commit, Trees};

const PATHS_SHOWN: usize = 6;

/// Which commit is the baseline, and which paths are treated specially.
#[derive(Clone, Debug, Default)]
pub struct EditOptions {
    pub(crate) base: Option<String>,
    /// What an edit may not touch. These may be patterns, as for git.
    pub(crate) frozen: Vec<String>,
    /// What the runs get, however lately it was written.
    pub(crate) link: Vec<String>,
    /// What they do not get.
    pub(crate) no_link: Vec<String>,
}

/// An edit as it was at one moment. Paths are from the repository's root.
pub(crate) struct Snapshots {
    pub(crate) trees: Trees,
    /// Where the user is.
    pub(crate) folder: PathBuf,
    /// The files and folders that an edit may not touch.
    frozen: Vec<PathBuf>,
    pub(crate) survey: Survey,
    /// The id of the working tree's version.
    pub(crate) idea: String,
    /// Of the shared files.
    stamp: Stamp,
    git: Git,
    own: OwnFiles,
    _scratch: ScratchFolder,
}

impl Snapshots {
    /// Takes hold of the working tree of the repository around `from`, so that the user can go on editing.
    pub(crate) fn take(from: &Path, options: &EditOptions, store: &Path) -> Result<Self> {
        let (from, _scratch) = (fs::canonicalize(from).map_err(Error::io("find", from))?, ScratchFolder::new()?);
        let (git, base) = (Git::around(&from, _scratch.folder.path())?, options.base.as_deref().unwrap_or("HEAD"));
        let (root, copy) = (&git.root, git.scratch.join("idea"));
        let own = OwnFiles::new(root, store);
        let trees = Trees::take(&git, Commit::named(&git, base)?, &own)?;
        if trees.changed.is_empty() {
            return Err(Error::Input(format!(
                "there is no change to try: the files that git tracks are the same as in {base}, and both arms \
                 get all others. Edit something, `git add` a new file, or name an earlier commit with {}",
                named("base")
            )));
        }
        let outside = |path| Error::Input(format!("{path} is outside the repository; give it from the current folder"));
        let [frozen, link, no_link] = [&options.frozen, &options.link, &options.no_link].map(|paths| {
            paths.iter().map(|it| within(root, &from.join(it)).ok_or_else(|| outside(it))).collect::<Result<Vec<_>>>()
        });
        let frozen = matching(&git, &trees.base, frozen?)?;
        let survey = Survey::take(&own, &trees, &link?, &no_link?, &copy)?;
        version::make_repository(&git, &copy, &Commit::named(&git, "HEAD")?.id, &trees.of_tracked)?;
        let (stamp, folder) = (Stamp::of(root, &survey.shared), within(root, &from).unwrap_or_default());
        let mut taken = Self { trees, folder, frozen, survey, idea: String::new(), stamp, git, own, _scratch };
        taken.idea = taken.name(&copy)?;
        Ok(taken)
    }

    /// The id of the working tree with the files of this commit put back.
    pub(crate) fn version_at(&self, commit: &str) -> Result<String> {
        let (git, commit) = (&self.git, Commit::named(&self.git, commit)?);
        let folder = tempfile::tempdir_in(&git.scratch).map_err(Error::io("write in", &git.scratch))?.keep();
        let changes = trees::changes(git, &commit, &self.trees.of_tracked)?;
        version::put_back(git, &git.scratch.join("idea"), &folder, &commit, &changes)?;
        self.name(&folder)
    }

    fn name(&self, folder: &Path) -> Result<String> {
        let id = version::id(&self.git.root, folder, &self.stamp).map_err(Error::io("read", folder))?;
        self.know_as(folder, &id).map(|()| id)
    }

    /// Has `id` lead to a version, as a link in the scratch folder, unless it leads to one already.
    pub(crate) fn know_as(&self, version: impl AsRef<Path>, id: &str) -> Result<()> {
        let link = self.git.scratch.join(id);
        if link.exists() {
            Ok(())
        } else {
            std::os::unix::fs::symlink(version, &link).map_err(Error::io("write", &link))
        }
    }

    /// What `git diff-tree` says of the edit, new files included.
    pub(crate) fn diff(&self, option: &str) -> Result<Vec<u8>> {
        self.git.bytes(&["diff-tree", "-r", "-M", option, &self.trees.base.tree, &self.trees.with_new])
    }

    /// How many lines the edit adds, and how many it removes.
    pub(crate) fn lines(&self) -> Result<[usize; 2]> {
        let counts = String::from_utf8_lossy(&self.diff("--numstat")?).into_owned();
        Ok([0, 1].map(|at| counts.lines().filter_map(|line| line.split('\t').nth(at)?.parse::<usize>().ok()).sum()))
    }

    /// What the edit has written or deleted among the frozen paths, whether git tracks it or not.
    pub(crate) fn frozen_changes(&self) -> Vec<PathBuf> {
        let touched = self.trees.changed.iter().chain(&self.trees.new).chain(&self.survey.products);
        touched.filter(|path| self.frozen.iter().any(|frozen| path.starts_with(frozen))).cloned().collect()
    }

    /// Whether the tracked files are still those of the idea.
    pub(crate) fn is_current(&self) -> bool {
        Trees::take(&self.git, self.trees.base.clone(), &self.own)
            .is_ok_and(|now| now.of_tracked == self.trees.of_tracked)
    }
}

/// All that these patterns name, in the commit or now.
fn matching(git: &Git, commit: &Commit, patterns: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let (mut paths, patterns): (Vec<_>, Vec<_>) = patterns.into_iter().partition(|path| git.root.join(path).exists());
    for text in patterns.iter().map(|pattern| pattern.display()) {
        let found = git.paths(&["ls-files", "-z", "--with-tree", &commit.tree, "--", &format!("./{text}")])?;
        if found.is_empty() {
            return Err(Error::option("frozen", format!("nothing is called {text}")));
        }
        paths.extend(found);
    }
    Ok(paths)
}

/// The first few of some paths. A full one is shown from the working folder.
pub(crate) fn listed(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let (here, mut paths) = (env::current_dir().unwrap_or_default(), paths.into_iter());
    let short = |path: &Path| path.strip_prefix(&here).unwrap_or(path).display().to_string();
    let shown = Vec::from_iter(paths.by_ref().take(PATHS_SHOWN).map(|path| short(path.as_ref()))).join(", ");
    if let more @ 1.. = paths.count() { format!("{shown} and {more} more") } else { shown }
}

/// `path` from `root`, if it is below that. It follows no link, since the path may be one.
fn within(root: &Path, path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    Some(plain.strip_prefix(root).ok()?.to_owned())
}
