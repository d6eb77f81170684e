//! `ideabench ledger`.

use bench_core::reports::{Verdict, figure};
use bench_core::store::{Ledger, LedgerRow};
use serde::Serialize;

use crate::app::App;
use crate::console::{note, table};
use crate::error::{Error, Result, Status};
use crate::stand_args::StoreArg;
use crate::summary::signed;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show this track only
    #[arg(long, value_name = "T")]
    track: Option<String>,
    #[command(flatten)]
    store: StoreArg,
    /// Print a JSON array and nothing else
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

/// A row of the exports, whose field names are kept from release to release.
#[derive(Default, Serialize)]
struct Exported {
    time: String,
    idea: String,
    baseline: String,
    code: Option<String>,
    track: String,
    protocol: String,
    confirmation: bool,
    first_seed: u64,
    n_pairs: usize,
    delta_mean: f64,
    delta_rel_pct: Option<f64>,
    verdict: Verdict,
    p_value: f64,
    p_holm: f64,
    corrected_verdict: Verdict,
    family_size: usize,
    how_to_run: String,
}

impl Exported {
    fn new(LedgerRow { attempt, p_holm, corrected_verdict, family_size, .. }: LedgerRow) -> Self {
        Self {
            time: jiff::Timestamp::from_second(attempt.time as i64).unwrap_or_default().to_string(),
            idea: attempt.idea,
            baseline: attempt.baseline,
            code: attempt.code,
            track: attempt.track,
            protocol: attempt.protocol,
            confirmation: attempt.confirmation,
            first_seed: attempt.first_seed,
            n_pairs: attempt.n_pairs,
            delta_mean: attempt.delta_mean,
            delta_rel_pct: attempt.delta_rel_pct,
            verdict: attempt.verdict,
            p_value: attempt.p_value,
            p_holm,
            corrected_verdict,
            family_size,
            how_to_run: attempt.how_to_run,
        }
    }
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let store = args.store.open()?;
    let ledger = Ledger::read(&store)?;
    for path in ledger.damaged() {
        note(format_args!("warning: {} is damaged; it counts as an attempt with p = 1", path.display()));
    }
    let wanted = |row: &Exported| args.track.as_ref().is_none_or(|track| *track == row.track);
    let rows: Vec<_> = ledger.rows()?.into_iter().map(Exported::new).filter(wanted).collect();
    match rows {
        rows if args.json => app.console.print_json(&rows),
        rows if args.csv => app.console.print(to_csv(rows).map_err(Error::other)?),
        rows if rows.is_empty() => app.console.print(format_args!("no such study in {}", store.path().display())),
        rows => app.console.print(to_text(&rows)),
    }?;
    Ok(Status::Done)
}

fn to_csv(rows: Vec<Exported>) -> Result<String, Box<dyn std::error::Error>> {
    // A spreadsheet would run a name that begins like a formula.
    let inert =
        |text: String| if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text };
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer
        .write_record(serde_json::to_value(Exported::default())?.as_object().into_iter().flat_map(|row| row.keys()))?;
    for row in rows {
        writer.serialize(Exported {
            idea: inert(row.idea),
            baseline: inert(row.baseline),
            track: inert(row.track),
            how_to_run: inert(row.how_to_run),
            ..row
        })?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

fn to_text(rows: &[Exported]) -> String {
    let header = [
        "date",
        "idea",
        "against",
        "code",
        "track",
        "protocol",
        "pairs",
        "effect",
        "p",
        "p (Holm)",
        "among",
        "corrected",
    ];
    let cells = |row: &Exported| {
        vec![
            row.time.chars().take(10).collect(),
            row.idea.clone(),
            row.baseline.clone(),
            row.code.clone().unwrap_or_else(|| "-".to_owned()),
            row.track.clone(),
            row.protocol.clone(),
            row.n_pairs.to_string(),
            row.delta_rel_pct.map_or_else(|| signed(row.delta_mean), |percent| format!("{percent:+.1}%")),
            figure(row.p_value),
            figure(row.p_holm),
            format!("{} {}", row.family_size, if row.confirmation { "confirmation(s)" } else { "attempt(s)" }),
            match row.corrected_verdict {
                Verdict::Better => "better",
                Verdict::Worse => "worse",
                Verdict::NoEffect => "-",
            }
            .to_owned(),
        ]
    };
    table(&[header.map(String::from).to_vec()].into_iter().chain(rows.iter().map(cells)).collect::<Vec<_>>())
}
