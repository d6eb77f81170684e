//! Hashes this crate's sources and the build settings that can change a score.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

const SOURCES: [&str; 5] = ["Cargo.toml", "build.rs", "build", "csrc", "src"];

/// The digest. It leaves out where the crate is, so a moved checkout keeps its stored runs.
pub fn compute() -> io::Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    for source in SOURCES.map(Path::new) {
        // Cargo runs a script on every build if it watches a path that is missing.
        if source.exists() {
            println!("cargo::rerun-if-changed={}", source.display());
            hash_tree(&mut hasher, source)?;
        }
    }
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    hasher.update(&Command::new(rustc).arg("-vV").output()?.stdout);
    hasher.update(format!("{:?}", settings()).as_bytes());
    Ok(hasher.finalize())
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

/// The target, profile, rustflags, `cfg` values (target features among them) and C++ settings.
fn settings() -> BTreeMap<String, String> {
    const FROM_CARGO: [&str; 6] =
        ["CARGO_ENCODED_RUSTFLAGS", "CARGO_PKG_VERSION", "DEBUG", "OPT_LEVEL", "PROFILE", "TARGET"];
    println!("cargo::rerun-if-env-changed=CXX");
    println!("cargo::rerun-if-env-changed=CXXFLAGS");
    env::vars_os()
        .map(|(name, value)| (name.display().to_string(), value.display().to_string()))
        .filter(|(name, _)| {
            FROM_CARGO.contains(&name.as_str())
                || name.starts_with("CARGO_CFG_")
                // The cc crate also reads, and watches, these with a host or target affix.
                || name.split('_').any(|word| word == "CXX" || word == "CXXFLAGS")
        })
        .collect()
}
