//! The whole ideabench command line, with this crate's ideas beside the stock ones.

mod {{module}};
// `ideabench new` adds a module above this line.

use bench_cli::prelude::*;

fn main() -> ExitCode {
    // The first idea is the one that runs when none is named.
    let mut registry = Registry::default();
    registry = registry.idea({{module}}::Proposal);
    // `ideabench new` adds an idea above this line.
    bench_cli::main(registry)
}
