//! One version, written out for one run.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use super::stamp::Stamp;
use super::{Snapshots, opened, version};
use crate::run::named;
use crate::{Error, Result};

/// Each would give both arms the user's own repository, or one build folder.
const UNSET: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CARGO_TARGET_DIR"];

/// Dropping it deletes it, so nothing that one run writes can reach another.
pub(crate) struct Checkout<'a> {
    snapshots: &'a Snapshots,
    _home: TempDir,
    /// An empty folder beside the copy, which goes with it.
    pub(crate) run_dir: PathBuf,
    root: PathBuf,
    frozen: Stamp,
}

impl<'a> Checkout<'a> {
    pub(crate) fn new(snapshots: &'a Snapshots, id: &str) -> Result<Self> {
        let (users, scratch) = (&snapshots.git.root, &snapshots.git.scratch);
        let home = TempDir::with_prefix_in("run-", scratch).map_err(Error::io("write in", scratch))?;
        let mirrored = |path: &Path| home.path().join("tree").join(path.strip_prefix("/").unwrap_or(path));
        let (root, here) = (mirrored(users), mirrored(&users.join(&snapshots.folder)));
        version::copy(users, &scratch.join(id), &root, &HashSet::new())
            .map_err(Error::io("give a run its copy of", users))?;
        let run_dir = home.path().join("run");
        fs::create_dir_all(&here).and(fs::create_dir(&run_dir)).map_err(Error::io("write in", scratch))?;
        // The folders above have links to all else that is in them, so that `../data` leads where it does for the user.
        for above in users.ancestors().skip(1) {
            for neighbour in fs::read_dir(above).into_iter().flatten().flatten().map(|entry| entry.path()) {
                let _ = symlink(&neighbour, mirrored(&neighbour));
            }
        }
        Ok(Self { frozen: Stamp::of(&root, &snapshots.frozen), snapshots, _home: home, run_dir, root })
    }

    /// Makes `command` run here. Each path to the working tree in its words and variables leads to the copy instead.
    pub(crate) fn enter(&self, command: &Command) -> Command {
        let (users, here) = (&self.snapshots.git.root, self.root.join(&self.snapshots.folder));
        // The shell may know the working tree by another path, through a link.
        let of_shell = PathBuf::from(env::var_os("PWD").unwrap_or_default());
        let of_shell = of_shell.ancestors().filter(|path| fs::canonicalize(path).is_ok_and(|path| path == *users));
        let spellings: Vec<_> = of_shell.chain([&**users]).filter_map(Path::to_str).collect();
        let moved = |text: &OsStr| text.to_str().map_or_else(|| text.to_owned(), |text| self.moved(text, &spellings));

        let own = command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let variables = env::vars_os().chain(own).filter(|(name, _)| !UNSET.iter().any(|unset| name == unset));
        let mut entered = Command::new(moved(command.get_program()));
        entered.args(command.get_args().map(moved)).env_clear().envs(variables.map(|(name, it)| (name, moved(&it))));
        // `uv run` would otherwise point the user's environment at this copy.
        entered.env("UV_NO_SYNC", "1").env("PWD", &here).current_dir(here);
        entered
    }

    fn moved(&self, text: &str, spellings: &[&str]) -> OsString {
        let is_of_name = |letter: char| letter.is_alphanumeric() || "._-+@".contains(letter);
        let scratch = self.snapshots.git.scratch.to_string_lossy();
        let (mut moved, mut done) = (OsString::new(), 0);
        for (start, _) in text.match_indices('/') {
            let (before, rest) = text.split_at(start);
            let is_root = |root: &&&str| rest.strip_prefix(**root).is_some_and(|after| !after.starts_with(is_of_name));
            let starts_path = start >= done && !before.ends_with(is_of_name) && !rest.starts_with(&*scratch);
            if let Some(root) = spellings.iter().find(is_root).filter(|_| starts_path) {
                moved.extend([OsStr::new(&text[done..start]), self.root.as_os_str()]);
                done = start + root.len();
            }
        }
        moved.push(&text[done..]);
        moved
    }

    /// Does a run, and fails if it took a changed file from the working tree and not from this copy. It also says
    /// whether the run opened any changed file.
    pub(crate) fn watch<T>(&self, run: impl FnOnce() -> T) -> Result<(T, bool)> {
        let users = &self.snapshots.git.root;
        let is_file = |path: &&PathBuf| users.join(path).symlink_metadata().is_ok_and(|it| it.is_file());
        let changed = || self.snapshots.trees.changed.iter().filter(is_file);
        let originals = |path: &Path| [vec![users.join(path)], bytecode(&users.join(path))].concat();
        let files: Vec<_> = changed().flat_map(|path| [originals(path), vec![self.root.join(path)]].concat()).collect();
        let (result, opened) = opened::during(&files, run);
        let is_bypassed = |path: &&PathBuf| {
            !opened.contains(&&self.root.join(path)) && originals(path).iter().any(|file| opened.contains(&file))
        };
        let Some(path) = changed().find(is_bypassed) else { return Ok((result, !opened.is_empty())) };
        Err(Error::Input(format!(
            "{} was opened in the working tree during a run, and not in the run's own copy, so both arms would run the \
             same code. If an editable install leads there, put the copy first with the variable PYTHONPATH=src or \
             PYTHONPATH=. If an absolute path does, make it relative. If you opened the file yourself, try again",
            path.display()
        )))
    }

    /// A frozen file that the run has written or deleted in its copy, where a scorer would then have read it.
    pub(crate) fn thawed(&self) -> Option<&PathBuf> {
        self.frozen.lost_in(&Stamp::of(&self.root, &self.snapshots.frozen))
    }

    /// Fails if a shared file has changed, so that one arm may have read what the other wrote.
    pub(crate) fn check(&self) -> Result<()> {
        let Snapshots { git, survey, stamp, .. } = self.snapshots;
        let now = Stamp::of(&git.root, &survey.shared);
        let Some(file) = now.lost_in(stamp).or(stamp.lost_in(&now)) else { return Ok(()) };
        Err(Error::Input(format!(
            "your own {} was written to during a run. It is in an environment or too large to copy, so both arms share \
             it with you. If it is a download, run the script once before you edit. Otherwise write to {{run_dir}}, or \
             keep the path from the runs with {}",
            file.display(),
            named("no_link")
        )))
    }
}

/// What Python opens in place of a module's source.
fn bytecode(source: &Path) -> Vec<PathBuf> {
    let cached = fs::read_dir(source.with_file_name("__pycache__")).into_iter().flatten().flatten();
    let is_of_source = |file: &PathBuf| file.file_prefix() == source.file_stem();
    let is_module = source.extension().is_some_and(|end| end == "py");
    cached.map(|entry| entry.path()).filter(|file| is_module && is_of_source(file)).collect()
}
