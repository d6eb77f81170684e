//! `ideabench store`.

use std::time::Duration;

use bench_core::store::{Ledger, Tries, Usage};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::app::App;
use crate::error::{Result, Status};
use crate::stand_args::StoreArg;

const SECONDS_A_DAY: u64 = 86_400;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Delete the stored runs, with their logs and folders (checkpoints too); the ledger and the tries stay
    #[arg(long)]
    prune: bool,
    /// Prune only runs that are at least this old
    #[arg(long, value_name = "DAYS", requires = "prune")]
    older_than: Option<u32>,
    /// Make the folder in which Python saves functions, and print its path
    #[arg(long, hide = true)]
    functions: bool,
    #[command(flatten)]
    store: StoreArg,
    /// Print one JSON value and nothing else
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let store = args.store.open()?;
    if args.functions {
        return app.console.print(store.create_folder_of_functions()?.display()).map(|()| Status::Done);
    }
    let age = Duration::from_secs(u64::from(args.older_than.unwrap_or(0)) * SECONDS_A_DAY);
    let pruned = args.prune.then(|| store.prune(age)).transpose()?;
    let (usage, attempts) = (store.usage()?, Ledger::read(&store)?.rows()?.len());
    let (tries, path) = (Tries::read(&store)?.iter().count(), store.path().to_string_lossy());
    let amount = |usage: Usage| match usage.leftovers {
        0 => format!("{} runs ({})", usage.runs, DecimalBytes(usage.bytes)),
        leftovers => format!("{} runs and {leftovers} other files ({})", usage.runs, DecimalBytes(usage.bytes)),
    };
    let deleted = pruned.map(|pruned| format!("deleted {}\n", amount(pruned))).unwrap_or_default();
    let edits = if tries > 0 { format!(" and {tries} tried edit(s)") } else { String::new() };
    let text = format!("{deleted}{path} holds {}, and {attempts} attempt(s){edits} in its ledger", amount(usage));
    let value = json!({"path": path, "usage": usage, "attempts": attempts, "tries": tries, "pruned": pruned});
    if args.json { app.console.print_json(&value) } else { app.console.print(text) }.map(|()| Status::Done)
}
