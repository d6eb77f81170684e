//! A version is a folder with all that a run finds in its copy of the repository. It is known by an id, a hash of
//! all that the run can see, whatever git calls it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::git::{Git, copy_with_time, write};
use super::stamp::Stamp;
use super::trees::{ChangedFile, Commit};
use crate::{Error, Result};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// The id of the version in `folder`, whose shared files are as in `stamp`. `root` is the user's working tree.
pub(super) fn id(root: &Path, folder: &Path, stamp: &Stamp) -> io::Result<String> {
    let mut description = format!("{stamp:?}");
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|it| it.file_name() != ".git") {
        let entry = entry?;
        let (path, found) = (entry.path().strip_prefix(folder).unwrap_or(folder), entry.metadata()?);
        let content = match found.is_file() {
            true => blake3::Hasher::new().update_reader(File::open(entry.path())?)?.finalize().to_string(),
            false => format!("{:?}", target(root, folder, path).ok()),
        };
        description += &format!("{path:?} {content} {}\n", found.mode() & 0o100);
    }
    Ok(blake3::hash(description.as_bytes()).to_hex()[..32].to_owned())
}

/// Where the link at `path` should lead. A full path into the working tree leads into the copy instead, except that a
/// link to its own place there is how a path is shared.
fn target(root: &Path, folder: &Path, path: &Path) -> io::Result<PathBuf> {
    let (target, up) = (fs::read_link(folder.join(path))?, "../".repeat(path.iter().skip(1).count()));
    let inner = target.strip_prefix(root).ok().filter(|inner| *inner != path);
    Ok(inner.map(|inner| Path::new(".").join(up).join(inner)).unwrap_or(target))
}

/// Copies a version, `without` some paths. As git does, it also leaves out the folders that are then empty.
pub(super) fn copy(root: &Path, from: &Path, to: &Path, without: &HashSet<&Path>) -> io::Result<()> {
    let emptied: HashSet<_> = without.iter().flat_map(|path| path.ancestors()).collect();
    for entry in WalkDir::new(from).min_depth(1) {
        let entry = entry?;
        let path = entry.path().strip_prefix(from).unwrap_or(from);
        let (place, kind) = (to.join(path), entry.file_type());
        if path.ancestors().any(|above| without.contains(above)) || kind.is_dir() && emptied.contains(path) {
            continue;
        }
        fs::create_dir_all(if kind.is_dir() { &place } else { place.parent().unwrap_or(to) })?;
        if kind.is_symlink() {
            symlink(target(root, from, path)?, place)?;
        } else if kind.is_file() {
            copy_with_time(entry.path(), &place)?;
        }
    }
    Ok(())
}

/// Makes `folder` the version `idea` with each changed file as it is in `commit`.
pub(super) fn put_back(git: &Git, idea: &Path, folder: &Path, commit: &Commit, changes: &[ChangedFile]) -> Result<()> {
    let without = changes.iter().map(|change| &*change.path).chain([Path::new(".git")]).collect();
    copy(&git.root, idea, folder, &without).map_err(Error::io("write in", folder))?;
    let git = make_repository(git, folder, &commit.id, &commit.tree)?;

    let users = |path: &Path| Some(idea.join(path)).filter(|file| file.is_file() && !file.is_symlink());
    // Line ends are converted only in the files where the user has them converted.
    let has_crlf = |path: &PathBuf| {
        users(path).and_then(|file| fs::read(file).ok()).is_some_and(|text| text.windows(2).any(|pair| pair == b"\r\n"))
    };
    let wanted = || changes.iter().filter(|change| change.is_in_commit);
    let (converted, plain): (Vec<_>, Vec<_>) = wanted().map(|change| change.path.clone()).partition(has_crlf);
    git.on_files(&["checkout-index", "--force"], &converted)?;
    git.on_files(&["-c", "core.autocrlf=input", "checkout-index", "--force"], &plain)?;

    for ChangedFile { path, keeps_mode, .. } in wanted().filter(|change| !folder.join(&change.path).is_symlink()) {
        let (file, mut start) = (folder.join(path), [0; LFS_POINTER.len()]);
        if File::open(&file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == LFS_POINTER {
            return Err(Error::Input(format!(
                "git gives only an LFS pointer for the baseline's {}; fetch it, and turn off --skip-smudge",
                path.display()
            )));
        }
        // git may not know that the file is executable.
        if let Some(users) = users(path).and_then(|users| users.metadata().ok()).filter(|_| *keeps_mode) {
            fs::set_permissions(&file, users.permissions()).map_err(Error::io("write", &file))?;
        }
    }
    Ok(())
}

/// Gives `folder` a `.git` at `commit`, with `tree` as its index, and returns a git that works there. It borrows the
/// user's objects and settings, and nothing done in it reaches theirs.
pub(super) fn make_repository(git: &Git, folder: &Path, commit: &str, tree: &str) -> Result<Git> {
    let put = |name: &str, bytes: &[u8]| write(&folder.join(".git").join(name), bytes);
    let branch = git.text(&["symbolic-ref", "--quiet", "HEAD"]).ok();
    let hashes = if commit.len() == 64 { "sha256" } else { "sha1" };
    let users = git.common.join("config").display().to_string().replace('\\', r"\\").replace('"', "\\\"");
    let config = format!(
        "[include]\npath = \"{users}\"\n[core]\nrepositoryFormatVersion = 1\nbare = false\nfsmonitor = false\n\
         [extensions]\nobjectFormat = {hashes}\n"
    );
    put("config", config.as_bytes())?;
    put("HEAD", branch.as_ref().map_or(commit.to_owned(), |branch| format!("ref: {branch}")).as_bytes())?;
    put(branch.as_deref().unwrap_or("refs/detached"), commit.as_bytes())?;
    put("packed-refs", &git.bytes(&["for-each-ref", "--format=%(objectname) %(refname)"])?)?;
    put("objects/info/alternates", git.scratch.join("objects").as_os_str().as_encoded_bytes())?;
    for name in ["shallow", "info/exclude"] {
        fs::read(git.common.join(name)).map_or(Ok(()), |bytes| put(name, &bytes))?;
    }
    let mut there = git.clone();
    (there.root, there.index) = (folder.to_owned(), folder.join(".git/index"));
    there.bytes(&["read-tree", tree]).map(|_| there)
}
