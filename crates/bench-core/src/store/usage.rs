//! Measures and prunes the stored runs.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::record::EXTENSION;
use super::{FORMAT_FILE, Store};
use crate::{Error, Result};

/// An unfinished file that is older than this has lost its writer.
pub(super) const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// An amount of stored runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// Finished runs.
    pub runs: usize,
    /// Damaged and unfinished entries, the files of Slurm jobs, and the folders of commands' runs.
    pub leftovers: usize,
    /// The disk space of both.
    pub bytes: u64,
}

impl Usage {
    fn add(&mut self, path: &Path, metadata: &Metadata) {
        *(if is_run(path) { &mut self.runs } else { &mut self.leftovers }) += 1;
        self.bytes += metadata.blocks() * 512;
    }
}

/// The time since a file was written; zero if that is unknown or in the future.
pub(super) fn age_of(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

fn is_run(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

impl Store {
    /// How many runs the store holds, and their size.
    pub fn usage(&self) -> Result<Usage> {
        let mut usage = Usage::default();
        self.run_files()?.iter().for_each(|(path, metadata)| usage.add(path, metadata));
        self.count_extras(&mut usage)?;
        Ok(usage)
    }

    /// Deletes the runs written at least `older_than` ago, and returns what went. The ledger and the
    /// record of used seeds stay, since verdicts depend on them.
    pub fn prune(&self, older_than: Duration) -> Result<Usage> {
        let mut removed = Usage::default();
        for (path, metadata) in self.run_files()? {
            let may_be_in_use = !is_run(&path) && !path.starts_with(self.root.join("damaged"));
            if age_of(&metadata) >= if may_be_in_use { older_than.max(ABANDONED_AFTER) } else { older_than } {
                match fs::remove_file(&path) {
                    Err(error) if error.kind() != ErrorKind::NotFound => return Err(Error::io("delete", &path)(error)),
                    _ => removed.add(&path, &metadata),
                }
            }
        }
        self.prune_extras(older_than, &mut removed)?;
        Ok(removed)
    }

    fn run_files(&self) -> Result<Vec<(PathBuf, Metadata)>> {
        // `runs/` of a folder that is no store may be somebody's own.
        if !self.root.join(FORMAT_FILE).exists() {
            return Ok(Vec::new());
        }
        let is_ours = |folder: &PathBuf| {
            let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
            name.len() == 2 && name.iter().all(u8::is_ascii_hexdigit)
        };
        let mut files = Self::list(&self.root.join("damaged"))?;
        for folder in Self::list(&self.root.join("runs"))?.into_iter().filter(is_ours) {
            files.extend(Self::list(&folder)?);
        }
        // A file may vanish meanwhile, when another process renames or prunes it.
        Ok(files
            .into_iter()
            .filter_map(|path| Some((path.clone(), path.metadata().ok().filter(Metadata::is_file)?)))
            .collect())
    }
}
