//! Adds an idea to a crate that `new` made.

use std::fs;
use std::path::{Path, PathBuf};

use bench_core::store::write_atomically;

use super::IDEA;
use super::create::write_new;
use super::name::Name;
use crate::error::{Error, Result};

const MANIFEST_MARK: &str = "[package.metadata.ideabench]";

/// Each comment in `src/main.rs`, with the line that goes above it.
const ADDITIONS: [(&str, &str); 2] = [
    ("// `ideabench new` adds a module above this line.", "mod {{module}};"),
    ("// `ideabench new` adds an idea above this line.", "registry = registry.idea({{module}}::Proposal);"),
];

/// The root of the nearest crate from `new` that holds `folder`.
pub(super) fn crate_around(folder: &Path) -> Option<&Path> {
    let is_marked = |manifest: String| manifest.lines().any(|line| line.trim_start().starts_with(MANIFEST_MARK));
    folder.ancestors().find(|root| fs::read_to_string(root.join("Cargo.toml")).is_ok_and(is_marked))
}

/// Writes the idea's file, whose path it returns, and two lines in `src/main.rs`; or else changes nothing.
pub(super) fn idea(root: &Path, name: &Name) -> Result<PathBuf> {
    let (module, sources) = (name.module(), root.join("src"));
    let file = sources.join(format!("{module}.rs"));
    if let Some(taken) = [&file, &sources.join(&module).join("mod.rs")].iter().find(|path| path.exists()) {
        return Err(Error::other(format!("{} exists already", taken.display())));
    }
    let main = sources.join("main.rs");
    let text = fs::read_to_string(&main).map_err(Error::io("read", &main))?;
    let text = registered(&text, name).map_err(|problem| Error::other(format!("{} {problem}", main.display())))?;

    write_new(&file, &name.fill(IDEA)).map_err(Error::io("write", &file))?;
    // Renaming onto a link would put a file in its place.
    write_atomically(fs::canonicalize(&main).unwrap_or(main), text.as_bytes())
        .inspect_err(|_| drop(fs::remove_file(&file)))?;
    Ok(file)
}

/// `main` with the idea's two lines, and every other byte as it was.
fn registered(main: &str, name: &Name) -> Result<String, String> {
    let mut lines: Vec<String> = main.split_inclusive('\n').map(str::to_owned).collect();
    if let Some(index) = lines.iter().position(|line| declared_module(line) == Some(&name.module())) {
        return Err(format!("has a module {} already, on line {}", name.module(), index + 1));
    }
    for (comment, addition) in ADDITIONS {
        let addition = name.fill(addition);
        let places: Vec<usize> = (0..lines.len()).filter(|&index| lines[index].trim() == comment).collect();
        let [index] = places[..] else {
            return Err(format!("must have this comment once, on the line where `{addition}` belongs:\n  {comment}"));
        };
        // In the comment's place, the line takes its indent and its line end.
        lines.insert(index, lines[index].replace(comment, &addition));
    }
    Ok(lines.concat())
}

fn declared_module(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace().skip_while(|word| word.starts_with("pub"));
    (words.next()? == "mod").then_some(words.next()?.trim_end_matches([';', '{']))
}
