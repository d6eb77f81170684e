//! Hashes this crate's sources and data, so that a stored run is not reused once they change.

use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    for source in ["Cargo.toml", "data", "src"].map(Path::new) {
        // Cargo runs a script on every build if it watches a path that is missing.
        if source.exists() {
            println!("cargo::rerun-if-changed={}", source.display());
            hash_tree(&mut hasher, source)?;
        }
    }
    let digest = hasher.finalize();
    println!("cargo::rustc-env=IDEABENCH_TRACKS_DIGEST={digest}");
    Ok(())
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
