//! `ideabench report`: the page of a report that is already written, by us or by anyone.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bench_core::reports::{Check, Contradiction, SUITE_VERSION, SuiteReport};
use bench_core::store::{Ledger, Tries};
use bench_core::{Report, Store};
use serde_json::Value;

use crate::app::App;
use crate::console::note;
use crate::deliver::{REPORT_HTML, REPORT_JSON, default_folder, shared, write_ours};
use crate::error::{Error, Result, Status};
use crate::page::words::{counted, shortened};
use crate::page::{self, Block, write};
use crate::stand_args::StoreArg;

/// A suite holds the reports of all its studies, so it may be larger than one of them.
const MOST_MEBIBYTES: u64 = 256;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The JSON of a study or of a suite
    #[arg(required_unless_present = "tries", conflicts_with_all = ["tries", "track", "store"])]
    report: Option<PathBuf>,
    /// Show a loop of `try` instead: the score over time, each keep, and the discards
    #[arg(long)]
    tries: bool,
    /// The name of that loop [default: that of the latest try]
    #[arg(long, value_name = "T")]
    track: Option<String>,
    #[command(flatten)]
    store: StoreArg,
    /// Folder for report.html [default: a page beside REPORT, unless a table or plots are asked for]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print a short table for a pull request
    #[arg(long)]
    markdown: bool,
    /// Print a booktabs table for a paper, with sample standard deviations
    #[arg(long, conflicts_with = "markdown")]
    latex: bool,
    /// Save each plot as an SVG file in this folder
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let blocks = match &args.report {
        Some(report) => of_file(report)?,
        None => of_tries(&args.store.open()?, args.track.as_deref())?,
    };
    let mut files = Vec::new();
    if let Some(folder) = &args.svg {
        files.extend(write::svg_files(&blocks)?.into_iter().map(|(name, svg)| (folder.join(name), svg)));
    }
    let prints_table = args.markdown || args.latex;
    if args.out.is_some() || !(prints_table || args.svg.is_some()) {
        files.push((page_path(args), write::html(&blocks)?));
    }
    for (path, text) in files {
        let wrote = format!("wrote {}", write_ours(&path, &text)?.display());
        if prints_table { note(wrote) } else { app.console.print(wrote)? }
    }
    if prints_table {
        app.console.print_unmasked(if args.latex { write::latex(&blocks) } else { write::markdown(&blocks) })?;
    }
    Ok(Status::Done)
}

fn of_tries(store: &Store, track: Option<&str>) -> Result<Vec<Block>> {
    let history = Tries::read(store)?;
    let track = track.or(history.iter().last().map(|tried| tried.track.as_str())).unwrap_or_default();
    let tries = Vec::from_iter((1..).zip(history.iter().cloned()).filter(|(_, tried)| tried.track == track));
    if tries.is_empty() {
        return Err(Error::Other(format!("there is no such try in {}", store.path().display())));
    }
    let attempts = Ledger::read(store)?.rows()?.into_iter().map(|row| row.attempt);
    let total =
        attempts.filter(|study| study.track == track && study.confirmation).max_by(|a, b| a.time.total_cmp(&b.time));
    let (tries, total) = shared(&(tries, total))?;
    Ok(page::night(&tries, history.tally(track), total.as_ref()))
}

/// What the file's scores say, whatever it claims.
fn of_file(path: &Path) -> Result<Vec<Block>> {
    let (name, mut bytes, mut found) = (path.display().to_string(), Vec::new(), Vec::new());
    let read = File::open(path).and_then(|file| file.take((MOST_MEBIBYTES << 20) + 1).read_to_end(&mut bytes));
    if read.map_err(Error::io("read", path))? as u64 > MOST_MEBIBYTES << 20 {
        return Err(Error::Other(format!("{name}: the file is over the limit of {MOST_MEBIBYTES} MiB")));
    }
    let mut blocks = if let Some(mut suite) = parse_suite(&name, &bytes)? {
        suite.reports.iter_mut().try_for_each(|report| put_right(&name, report, &mut found))?;
        page::suite(&shared(&suite)?)
    } else {
        let mut report = Report::parse(&name, &bytes)?;
        put_right(&name, &mut report, &mut found)?;
        page::study(&shared(&report)?)
    };
    if let Some(first) = found.first() {
        let (places, first) = (counted(found.len(), "place", "places"), shortened(&shared(&first.to_string())?, 300));
        let alert = format!(
            "The report contradicts its own scores in {places}: {first}. What is shown here was worked out again from \
             the scores; ideabench check lists every contradiction in a study's report."
        );
        blocks.insert(1, Block::Alert(alert));
    }
    Ok(blocks)
}

/// Replaces the measurements by those that `check` works out, and adds its contradictions to `found`.
fn put_right(name: &str, report: &mut Report, found: &mut Vec<Contradiction>) -> Result<()> {
    let check = Check::of(name, report)?;
    let Some((mut bench, judgement)) = check.corrected.zip(check.judgement) else {
        return Err(Error::Other(format!("{name}: its scores cannot be paired: {}", check.contradictions[0])));
    };
    bench.warnings.get_or_insert(check.weaknesses);
    (report.bench_report, report.confidence) = (bench, Some(judgement.confidence));
    found.extend(check.contradictions);
    Ok(())
}

/// `None` if this is no suite. The reader of reports then says what is wrong with it, if anything.
fn parse_suite(name: &str, bytes: &[u8]) -> Result<Option<SuiteReport>> {
    let text = bench_tracks::table::decode_text(bytes).unwrap_or_default();
    match serde_json::from_str::<Value>(&text).unwrap_or_default().get("suite_version") {
        None => Ok(None),
        Some(version) if *version != SUITE_VERSION => Err(Error::Other(format!(
            "{name}: its suite_version is {version}, and this program reads {SUITE_VERSION}; update ideabench"
        ))),
        Some(_) => serde_json::from_str(&text).map(Some).map_err(|error| Error::Other(format!("{name}: {error}"))),
    }
}

fn page_path(args: &Args) -> PathBuf {
    match (&args.out, &args.report) {
        (Some(folder), _) => folder.join(REPORT_HTML),
        (None, None) => default_folder("tries").join(REPORT_HTML),
        (None, Some(report)) if report.ends_with(REPORT_JSON) => report.with_file_name(REPORT_HTML),
        (None, Some(report)) if report.extension().is_some_and(|end| end == "json") => report.with_extension("html"),
        (None, Some(report)) => report.with_added_extension("html"),
    }
}
