//! Hashes this crate's sources and the build settings that can change a score.

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, io};

const SOURCES: [&str; 5] = ["Cargo.toml", "build.rs", "build", "csrc", "src"];

/// The digest. It leaves out where the crate is, so a moved checkout keeps its stored runs.
pub fn compute() -> io::Result<blake3::Hash> {
    let mut hasher = crate::sources::hash(&SOURCES)?;
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    hasher.update(&Command::new(rustc).arg("-vV").output()?.stdout);
    hasher.update(format!("{:?}", settings()).as_bytes());
    Ok(hasher.finalize())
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
