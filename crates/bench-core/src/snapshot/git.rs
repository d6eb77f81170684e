//! Runs git with an index and an object folder of our own, so that it writes nothing in the user's repository.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::process::output;
use crate::{Error, Result};

/// Each of these would write in the repository, or run a program of the user's.
const SETTINGS: [&str; 4] =
    ["core.splitIndex=false", "core.untrackedCache=false", "core.fsmonitor=", "core.hooksPath=/dev/null"];

#[derive(Clone)]
pub(super) struct Git {
    /// The working tree.
    pub(super) root: PathBuf,
    /// The user's `.git`, or its part for this worktree.
    own: PathBuf,
    /// The part that all worktrees share.
    pub(super) common: PathBuf,
    pub(super) scratch: PathBuf,
    pub(super) index: PathBuf,
}

impl Git {
    /// The repository that holds `folder`. New objects and indexes go in `scratch`.
    pub(super) fn around(folder: &Path, scratch: &Path) -> Result<Self> {
        let place = |question: &str| -> Result<PathBuf> {
            let answer = ask_git(folder, &["rev-parse", question]).map_err(|error| {
                Error::Input(format!("an edit is tried against a commit, so this needs a git repository; {error}"))
            })?;
            let place = folder.join(OsStr::from_bytes(answer.strip_suffix(b"\n").unwrap_or(&answer)));
            fs::canonicalize(&place).map_err(Error::io("find", &place))
        };
        let (root, own, common) = (place("--show-toplevel")?, place("--git-dir")?, place("--git-common-dir")?);
        write(&scratch.join("objects/info/alternates"), common.join("objects").as_os_str().as_bytes())?;
        Ok(Self { root, own, common, scratch: scratch.to_owned(), index: scratch.join("index") })
    }

    /// Starts our index as a copy of the user's. It keeps its time, or git would miss a quick edit of equal size.
    pub(super) fn copy_index(&self) -> Result<()> {
        match copy_with_time(&self.own.join("index"), &self.index) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            copied => copied.map_err(Error::io("copy the index of", &self.own)),
        }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let (mut command, objects) = (command(&self.root, arguments), self.scratch.join("objects"));
        command.envs([("GIT_DIR", &self.own), ("GIT_WORK_TREE", &self.root)]);
        command.envs([("GIT_INDEX_FILE", &self.index), ("GIT_OBJECT_DIRECTORY", &objects)]);
        command
    }

    pub(super) fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        output(&mut self.command(arguments)).map_err(Error::Input)
    }

    pub(super) fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim().to_owned())
    }

    pub(super) fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>> {
        Ok(paths_in(&self.bytes(arguments)?))
    }

    /// Runs a command on `files`, which may be too many for a command line.
    pub(super) fn on_files(&self, arguments: &[&str], files: &[PathBuf]) -> Result<()> {
        let list = self.scratch.join("files");
        write(&list, &Vec::from_iter(files.iter().flat_map(|file| [file.as_os_str().as_bytes(), b"\0"].concat())))?;
        let list = File::open(&list).map_err(Error::io("read", &list))?;
        output(self.command(arguments).args(["-z", "--stdin"]).stdin(list)).map(drop).map_err(Error::Input)
    }
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
    command.env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
    command
}

/// For a command that only reads, in the repository around `folder`.
pub(crate) fn ask_git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
    output(&mut command(folder, arguments))
}

/// Reads the output of a command that was given `-z`.
pub(crate) fn paths_in(listing: &[u8]) -> Vec<PathBuf> {
    listing
        .split(|&byte| byte == 0)
        .filter(|path| !path.is_empty())
        .map(|path| OsStr::from_bytes(path).into())
        .collect()
}

/// The file of this name that `folder` has in a commit. It is an error if only a folder above has one.
pub(crate) fn committed_file(folder: &Path, commit: &str, name: &str) -> Result<Option<Vec<u8>>> {
    let read =
        |path: &str| ask_git(folder, &["cat-file", "blob", "--end-of-options", &format!("{commit}:./{path}")]).ok();
    let depth = ask_git(folder, &["rev-parse", "--show-cdup"]).unwrap_or_default().len() / "../".len();
    match (0..=depth).map(|depth| "../".repeat(depth) + name).find(|path| read(path).is_some()) {
        Some(path) if path != name => Err(Error::Input(format!("the rules are in {path}, so start in its folder"))),
        _ => Ok(read(name)),
    }
}

/// `make` and git go by the time of writing.
pub(super) fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}

/// It also makes the file's folder.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, bytes))
        .map_err(Error::io("write", path))
}
