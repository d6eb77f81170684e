//! What git makes of the working tree, and how that differs from a commit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::git::Git;
use super::own::OwnFiles;
use crate::{Error, Result};

/// More than this in new files is data or output, which the history of edits need not hold.
const MOST_NEW_BYTES: u64 = 50_000_000;
const MOST_NEW_FILES: usize = 5_000;
const SUBMODULE_MODE: &str = "160000";
const ABSENT_MODE: &str = "000000";

#[derive(Clone)]
pub(crate) struct Commit {
    pub(crate) id: String,
    pub(crate) tree: String,
    pub(super) time: SystemTime,
}

impl Commit {
    pub(super) fn named(git: &Git, name: &str) -> Result<Self> {
        let find = |name: &str| git.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
        let id = find(name).and_then(|id| find(&format!("{id}^{{commit}}"))).map_err(|_| match find("HEAD") {
            Ok(_) => Error::option("base", format!("`{name}` names no commit of this repository")),
            Err(_) => {
                Error::Input("this repository has no commit yet, and the baseline is one; commit it, then edit".into())
            }
        })?;
        let dated = git.text(&["rev-list", "--timestamp", "--max-count=1", &id, "--"])?;
        let seconds: u32 = dated.split(' ').next().and_then(|time| time.parse().ok()).unwrap_or_default();
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into());
        Ok(Self { tree: find(&format!("{id}^{{tree}}"))?, id, time })
    }
}

/// The working tree at one moment, as an edit of a commit. Paths are from the repository's root.
pub(crate) struct Trees {
    pub(crate) base: Commit,
    /// The id of the tree that `git commit --all` would make.
    pub(crate) of_tracked: String,
    /// The same with the new files.
    pub(crate) with_new: String,
    pub(super) tracked: Vec<PathBuf>,
    pub(super) untracked: HashSet<PathBuf>,
    /// The files in which the arms differ.
    pub(crate) changed: Vec<PathBuf>,
    /// The smallest of the untracked files that have been written since the base commit.
    pub(crate) new: Vec<PathBuf>,
}

impl Trees {
    pub(super) fn take(git: &Git, base: Commit, own: &OwnFiles) -> Result<Self> {
        git.copy_index()?;
        if let Some(file) = git.paths(&["diff-files", "-z", "--name-only", "--diff-filter=U"])?.first() {
            return Err(Error::Input(format!("{} has a conflict; resolve it, and `git add` it", file.display())));
        }
        git.bytes(&["add", "--update"])?;
        // A partial clone lacks the files that it has not checked out.
        let write_tree = || git.text(&["write-tree", "--missing-ok"]);
        let (of_tracked, tracked) = (write_tree()?, git.paths(&["ls-files", "-z"])?);
        let changed = changes(git, &base, &of_tracked)?.into_iter().map(|change| change.path).collect();
        let untracked = git.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let untracked: HashSet<_> = untracked.into_iter().filter(|path| !own.contains(path)).collect();
        let if_new = |path: &PathBuf| {
            // git lists a nested repository as a folder, which it cannot add.
            let file = git.root.join(path).symlink_metadata().ok().filter(|file| !file.is_dir())?;
            let is_installed = || path.ancestors().any(|folder| is_environment(&git.root.join(folder)));
            (file.modified().ok()? >= base.time && !is_installed()).then(|| (file.len(), path.clone()))
        };
        let [mut new, _] = smallest(untracked.iter().filter_map(if_new).collect(), MOST_NEW_BYTES);
        new.truncate(MOST_NEW_FILES);
        new.sort();
        git.on_files(&["update-index", "--add", "--remove", "--replace"], &new)?;
        Ok(Self { base, of_tracked, with_new: write_tree()?, tracked, untracked, changed, new })
    }
}

/// Of files with their sizes, the smallest that fit in `room` bytes, and then the others.
pub(super) fn smallest(mut files: Vec<(u64, PathBuf)>, room: u64) -> [Vec<PathBuf>; 2] {
    files.sort();
    let (mut parts, mut bytes) = ([Vec::new(), Vec::new()], 0);
    for (size, path) in files {
        bytes += size;
        parts[usize::from(bytes > room)].push(path);
    }
    parts
}

/// Whether a folder is a virtual or conda environment.
pub(super) fn is_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|marker| folder.join(marker).exists())
}

/// A file in which a commit and the working tree differ.
pub(super) struct ChangedFile {
    pub(super) path: PathBuf,
    pub(super) is_in_commit: bool,
    pub(super) keeps_mode: bool,
}

pub(super) fn changes(git: &Git, commit: &Commit, tree: &str) -> Result<Vec<ChangedFile>> {
    let change = |[header, path]: &[PathBuf; 2]| {
        // Each path follows `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`.
        let header = header.to_string_lossy();
        let [old, new] = [1..7, 8..14].map(|mode| header.get(mode).unwrap_or_default());
        match [old, new].contains(&SUBMODULE_MODE) {
            true => {
                Err(Error::Input(format!("the edit changes the submodule {}, which cannot be tried", path.display())))
            }
            false => Ok(ChangedFile { path: path.clone(), is_in_commit: old != ABSENT_MODE, keeps_mode: old == new }),
        }
    };
    git.paths(&["diff-tree", "-r", "-z", &commit.tree, tree])?.as_chunks().0.iter().map(change).collect()
}
