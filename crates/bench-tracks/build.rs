//! Hashes this crate's sources and data, so that a stored run is not reused once they change.

#[path = "build/sources.rs"]
mod sources;

fn main() -> std::io::Result<()> {
    let digest = sources::hash(&["Cargo.toml", "data", "src"])?.finalize();
    println!("cargo::rustc-env=IDEABENCH_TRACKS_DIGEST={digest}");
    Ok(())
}
