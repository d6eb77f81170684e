//! `ideabench compare`: judges scores from anywhere.

use std::io::IsTerminal;
use std::path::PathBuf;

use bench_core::Direction;
use bench_core::reports::scores::{Filter, PairedScores, ScoreComparison, ScoreFile, Selection};
use bench_core::reports::{Margin, Rules, figure};
use clap::ArgGroup;

use crate::app::App;
use crate::console::{table, wrap};
use crate::error::{Error, Result, Status};
use crate::summary::ends;

const COLUMNS: &str = "Picking the scores";

#[derive(clap::Args)]
#[command(group(ArgGroup::new("direction").required(true)))]
pub(crate) struct Args {
    /// One table (CSV, TSV, JSON or JSON Lines), or the baseline's file and then each idea's; - or none reads
    /// standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Lower scores are better
    #[arg(long, group = "direction")]
    minimize: bool,
    /// Higher scores are better
    #[arg(long, group = "direction")]
    maximize: bool,
    /// A result is significant when p is at most this
    #[arg(long, default_value_t = 0.05)]
    alpha: f64,
    /// Also test whether the arms are equivalent within this, such as 1% or 0.02
    #[arg(long)]
    margin: Option<Margin>,
    /// Print the comparison object; with several ideas, an array of them
    #[arg(long)]
    json: bool,
    /// The baseline's column, or its value in the arm column [default: baseline]
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    baseline: Option<String>,
    /// An idea's column or value; repeat it for several [default: all the others]
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    idea: Vec<String>,
    /// The column on which rows are joined [default: seed]
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    seed_col: Option<String>,
    /// The column that names each row's arm [default: the one that holds the baseline's name]
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    arm_col: Option<String>,
    /// The column of scores [default: score, or the only other numbers]
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    score_col: Option<String>,
    /// Keep only the rows with COL=V, or with COL!=V; repeatable, and applied first
    #[arg(long = "where", value_name = "COL=V", help_heading = COLUMNS)]
    filters: Vec<Filter>,
}

impl Args {
    fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        selection = self.baseline.iter().fold(selection, Selection::baseline);
        selection = self.idea.iter().fold(selection, Selection::idea);
        selection = self.seed_col.iter().fold(selection, Selection::seed_column);
        selection = self.arm_col.iter().fold(selection, Selection::arm_column);
        selection = self.score_col.iter().fold(selection, Selection::score_column);
        self.filters.iter().cloned().fold(selection, Selection::filter)
    }

    fn read(&self) -> Result<Vec<ScoreFile>> {
        if self.files.is_empty() && std::io::stdin().is_terminal() {
            return Err(Error::other("name a file of scores, or pipe one to standard input"));
        }
        let piped = [PathBuf::from("-")];
        let read = |path: &PathBuf| match path == "-" {
            true => ScoreFile::from_reader("standard input", std::io::stdin().lock()),
            false => ScoreFile::open(path),
        };
        let paths = if self.files.is_empty() { &piped } else { &self.files[..] };
        paths.iter().map(|path| read(path).map_err(Error::other)).collect()
    }
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let direction = if args.minimize { Direction::Minimize } else { Direction::Maximize };
    let rules = args.margin.into_iter().fold(Rules::new(direction).with_alpha(args.alpha), Rules::with_margin);
    let results = PairedScores::select(&args.read()?, &args.selection()).map_err(Error::other)?.compare(&rules)?;
    match (&results[..], args.json) {
        ([result], true) => app.console.print_json(result)?,
        (_, true) => app.console.print_json(&results)?,
        ([result], false) => app.console.print(format!("{}\n{}", one(result), warnings(&results)))?,
        (_, false) => app.console.print(format!("{}\n{}", several(&results), warnings(&results)))?,
    }
    Ok(Status::Done)
}

fn interval_title(result: &ScoreComparison) -> String {
    format!("{}% interval", figure(100.0 * result.comparison.ci.as_ref().map_or(0.0, |ci| ci.level)))
}

fn one(result: &ScoreComparison) -> String {
    let comparison = &result.comparison;
    let method = comparison.p_method.as_deref().unwrap_or_default().replace('_', " on a ");
    let t_test = result.t_p.map(|p| format!(", t {}", figure(p))).unwrap_or_default();
    let mut rows = vec![
        vec![result.baseline.clone(), format!("mean {} ({})", figure(result.baseline_mean), result.metric_direction)],
        vec![result.idea.clone(), format!("mean {}", figure(result.idea_mean))],
        vec!["difference".to_owned(), figure(comparison.delta_mean)],
        vec![interval_title(result), ends(comparison.ci.as_ref(), figure)],
        vec!["p".to_owned(), format!("{} (sign-flip test, {method})", figure(comparison.p_value))],
        vec![
            "other tests".to_owned(),
            format!("Wilcoxon {}, sign {}{t_test}", figure(result.wilcoxon_p), figure(result.sign_p)),
        ],
        vec!["verdict".to_owned(), comparison.verdict.to_string()],
    ];
    if let Some(equivalence) = &comparison.equivalence {
        let answer = if equivalence.equivalent { "yes" } else { "not shown" };
        rows.push(vec![format!("within {}", equivalence.margin), answer.to_owned()]);
    }
    let sentence = comparison.describe(&result.idea, &result.baseline, result.baseline_mean);
    format!("{}\n\n{}\n", wrap("", &sentence), table(&rows))
}

fn several(results: &[ScoreComparison]) -> String {
    let first = &results[0];
    let title = format!(
        "{} ideas against {} (mean {}, {}) on {} pairs. The verdicts use Holm's correction; the intervals do not.",
        results.len(),
        first.baseline,
        figure(first.baseline_mean),
        first.metric_direction,
        first.comparison.n_pairs
    );
    let header = ["idea", "difference", &interval_title(first), "wins", "p", "Holm's p", "verdict"].map(str::to_owned);
    let row = |result: &ScoreComparison| {
        let comparison = &result.comparison;
        let equivalence = comparison.equivalence.as_ref().filter(|equivalence| equivalence.equivalent);
        let within = equivalence.map(|equivalence| format!("; within {}", equivalence.margin)).unwrap_or_default();
        vec![
            result.idea.clone(),
            figure(comparison.delta_mean),
            ends(comparison.ci.as_ref(), figure),
            comparison.idea_wins.to_string(),
            figure(comparison.p_value),
            comparison.correction.as_ref().map(|correction| figure(correction.p_value)).unwrap_or_default(),
            format!("{}{within}", result.corrected_verdict.unwrap_or(comparison.verdict)),
        ]
    };
    let rows: Vec<_> = [header.to_vec()].into_iter().chain(results.iter().map(row)).collect();
    format!("{}\n\n{}\n", wrap("", &title), table(&rows))
}

/// Each warning once, though every idea carries those about the file.
fn warnings(results: &[ScoreComparison]) -> String {
    let mut seen = std::collections::HashSet::new();
    let warnings = results.iter().flat_map(|result| &result.warnings).filter(|warning| seen.insert(&warning.message));
    warnings.map(|warning| wrap("warning: ", &warning.message) + "\n").collect()
}
