//! Hashes a crate's sources. bench-models links to this file, and `cargo package` copies it there.

use std::path::Path;
use std::{fs, io};

/// Hashes these files and folders, and has cargo run the build script again when they change.
pub fn hash(sources: &[&str]) -> io::Result<blake3::Hasher> {
    let mut hasher = blake3::Hasher::new();
    for source in sources.iter().map(Path::new) {
        // Cargo runs a script on every build if it watches a path that is missing.
        if source.exists() {
            println!("cargo::rerun-if-changed={}", source.display());
            hash_tree(&mut hasher, source)?;
        }
    }
    Ok(hasher)
}

fn hash_tree(hasher: &mut blake3::Hasher, path: &Path) -> io::Result<()> {
    if path.is_dir() {
        let mut children = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        children.sort();
        for child in children {
            hash_tree(hasher, &child)?;
        }
    } else if path.is_file() {
        let contents = blake3::hash(&fs::read(path)?);
        hasher.update(format!("{} {contents}\n", path.display()).as_bytes());
    }
    Ok(())
}
