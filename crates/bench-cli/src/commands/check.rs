//! `ideabench check`: judges reports that someone else wrote.

use std::path::{Path, PathBuf};

use bench_core::reports::{Check, Judgement, ReportFile};
use serde_json::json;

use crate::app::App;
use crate::console::{note, printable, wrap};
use crate::error::{Error, Result, Status};
use crate::page::words::counted;

/// The terminal lists this many contradictions of a file, and `--json` all.
const MOST_LISTED: usize = 40;
const SCOPE: &str = "This shows whether a report is consistent, not that its runs happened. Free text is not checked.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// JSON reports of single studies, which other text may surround; - reads standard input
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    /// Write each consistent report back with its judgement, if it lacks one
    #[arg(long)]
    judge: bool,
    /// Print an array with an object for each file
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    if args.judge && args.reports.iter().any(|path| path == "-") {
        return Err(Error::other("--judge writes a report back, so it needs a file and not standard input"));
    }
    let (mut entries, mut errors, mut is_consistent) = (Vec::new(), Vec::new(), true);
    for path in &args.reports {
        match check(path, args, app) {
            Ok(check) => {
                is_consistent &= check.is_consistent();
                entries.push(json!(check));
            }
            Err(error) => {
                entries.push(json!({"file": path.display().to_string(), "error": error.to_string()}));
                errors.push(error);
            }
        }
    }
    if args.json {
        app.console.print_json(&entries)?;
    } else if errors.len() < entries.len() {
        app.console.print(SCOPE)?;
    }
    // The caller prints the last.
    let last = errors.pop();
    errors.iter().for_each(|error| note(format_args!("error: {error}")));
    last.map_or(Ok(if is_consistent { Status::Done } else { Status::NotMet }), Err)
}

fn check(path: &Path, args: &Args, app: &App) -> Result<Check> {
    let file = match path == "-" {
        true => ReportFile::from_reader("standard input", std::io::stdin().lock())?,
        false => ReportFile::open(path)?,
    };
    let check = file.check();
    if !args.json {
        app.console.print(describe(check))?;
        app.console.print("")?;
    }
    if args.judge {
        let outcome = match file.write_judged(path)? {
            true => "written back with its judgement",
            false if check.is_consistent() => "already judged, so left as it is",
            false => "not judged, because it has contradictions",
        };
        note(format!("{}: {outcome}", printable(&check.file)));
    }
    Ok(check.clone())
}

fn describe(check: &Check) -> String {
    let finding = match check.contradictions.len() {
        0 => "consistent".to_owned(),
        count => counted(count, "contradiction", "contradictions"),
    };
    let mut lines = vec![format!("{}: {finding}", printable(&check.file))];
    lines.extend(check.contradictions.iter().take(MOST_LISTED).map(|it| wrap("  contradiction  ", &it.to_string())));
    if let Some(more @ 1..) = check.contradictions.len().checked_sub(MOST_LISTED) {
        lines.push(format!("  and {more} more, which --json lists"));
    }
    lines.extend(check.weaknesses.iter().map(|it| wrap("  weakness       ", &format!("{}: {}", it.code, it.message))));
    if let Some((judgement, verdict)) = check.judgement.zip(check.verdict.as_ref()) {
        let Judgement { practical_verdict: practical, system_verdict: system, confidence, .. } = judgement;
        let summary = format!("practical verdict {practical}; system verdict {system}; confidence {confidence} of 10");
        lines.extend([wrap("  judgement      ", &summary), wrap("                 ", verdict)]);
    }
    lines.join("\n")
}
