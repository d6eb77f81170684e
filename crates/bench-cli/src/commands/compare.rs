//! `ideabench compare`: judges scores from anywhere.

use std::io::IsTerminal;
use std::path::PathBuf;

use bench_core::reports::scores::{
    DatasetScores, Filter, OverallComparison, PairedScores, ScoreComparison, ScoreFile, Selection,
};
use bench_core::reports::{Margin, Rules, SuiteReport};
use bench_core::{Direction, Requirement};
use clap::ArgGroup;
use serde::Serialize;

use crate::app::{App, program};
use crate::console::{note, wrap};
use crate::deliver::{require, shared, write_study, write_suite};
use crate::error::{Error, Result, Status};
use crate::page::{self, write};

const COLUMNS: &str = "Picking the scores";

#[derive(clap::Args)]
#[command(group(ArgGroup::new("direction").required(true)))]
pub(crate) struct Args {
    /// One table (CSV, TSV, JSON or JSON Lines), or the baseline's file or folder and then each idea's; - or none
    /// reads standard input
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
    /// The column that names each row's dataset: gives a row for each, and one verdict on them all
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Exit with 1 unless this is the result, for every idea and after any correction
    #[arg(long, value_parser = require::parser(false), value_name = "RESULT", requires_if("equivalent", "margin"))]
    require: Option<Requirement>,
    /// Print the comparison object; with several ideas, an array of them
    #[arg(long)]
    json: bool,
    /// Also write the report and its page into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A column that was swept, such as lr, or with the values that it may take, width=..512; repeatable
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    tune: Vec<String>,
    /// The score by which a sweep's configs are chosen [default: val, or else the score on the other seeds]
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    val_col: Option<String>,
    /// The column that names the test example of each row [default: example, doc_id and the like]
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    example_col: Option<String>,
    /// The column that groups examples which share their luck, such as the questions on one passage
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    cluster_col: Option<String>,
    /// An arm that truly has no luck, so that its score need not vary with the seed; repeatable
    #[arg(long, value_name = "ARM", help_heading = COLUMNS)]
    deterministic: Vec<String>,
    /// The baseline's column, its value in the arm column, or a part of its files' paths [default: baseline]
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    baseline: Option<String>,
    /// The same for an idea; repeat it for several [default: those named idea..., or else all the others]
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    idea: Vec<String>,
    /// The column on which rows are joined [default: seed, fold, trial or the like]
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    seed_col: Option<String>,
    /// The column that names each row's arm [default: the one that holds the baseline's name]
    #[arg(long, value_name = "COLUMN", help_heading = COLUMNS)]
    arm_col: Option<String>,
    /// The column of scores [default: score, test, or the only other numbers]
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
        selection = self.val_col.iter().fold(selection, Selection::validation_column);
        selection = self.example_col.iter().fold(selection, Selection::example_column);
        selection = self.cluster_col.iter().fold(selection, Selection::cluster_column);
        selection = self.tune.iter().fold(selection, Selection::tune);
        selection = self.deterministic.iter().fold(selection, Selection::deterministic);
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
        Ok(paths.iter().map(read).collect::<Result<_, _>>()?)
    }
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let direction = if args.minimize { Direction::Minimize } else { Direction::Maximize };
    let rules = args.margin.into_iter().fold(Rules::new(direction).with_alpha(args.alpha), Rules::with_margin);
    let (files, selection) = (args.read()?, args.selection());
    let mut suite = match &args.by {
        None => {
            let results = PairedScores::select(&files, &selection)?.compare(&rules)?;
            deliver(args, app, &results, ScoreComparison::suite(&results, &rules))?
        }
        Some(column) => {
            let results = DatasetScores::select(&files, &selection, column)?.compare(&rules)?;
            deliver(args, app, &results, OverallComparison::suite(&results, &rules))?
        }
    };
    Ok(match args.require {
        Some(Requirement::Helps) if args.by.is_some() => {
            suite.conclusions.retain(|conclusion| !conclusion.standing.is_win());
            let Some(unmet) = suite.conclusions.first() else { return Ok(Status::Done) };
            note(wrap("", &format!("--require was not met: {}.", unmet.headline)));
            Status::NotMet
        }
        requirement => require::status(requirement, &suite.reports),
    })
}

/// Writes the files and prints the results. A single comparison is reported as a study, and several as a suite.
fn deliver<T: Serialize>(args: &Args, app: &App, results: &[T], mut suite: SuiteReport) -> Result<SuiteReport> {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let command = shell_words::join([program()].into_iter().chain(words));
    // The command reproduces nothing without the scores that were piped to it.
    if args.out.is_some() && !args.files.is_empty() {
        suite.reports.iter_mut().for_each(|report| report.how_to_run = Some(command.clone()));
    }
    let (blocks, wrote) = match (&args.out, &mut suite.reports[..]) {
        (None, _) if args.json => Default::default(),
        (None, [report]) if args.by.is_none() => (page::study(&shared(report)?), Vec::new()),
        (None, _) => (page::suite(&shared(&suite)?), Vec::new()),
        (Some(folder), [report]) if args.by.is_none() => {
            (write_study(report, folder)?, report.files.clone().unwrap_or_default())
        }
        (Some(folder), _) => write_suite(&mut suite, folder).map(|(blocks, wrote)| (blocks, wrote.to_vec()))?,
    };
    match results {
        _ if !args.json => app.console.print_unmasked(write::terminal(&blocks)),
        [result] => app.console.print_json(result),
        _ => app.console.print_json(&results),
    }?;
    if !wrote.is_empty() {
        note(format_args!("wrote {}", wrote.join(" and ")));
    }
    Ok(suite)
}
