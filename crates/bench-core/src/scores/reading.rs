//! Reads every file into the table of runs. No run is dropped in silence.

use std::collections::BTreeMap;

use bench_tracks::table::{Table, is_missing, is_number, listed, quoted};

use super::arms::{Roster, Share};
use super::guards;
use super::names::{self, BASELINE, IDEA, is_among, key, option, refuse};
use super::selection::{ScoreFile, Selection};
use super::sheet::Sheet;
use super::table::{ScoreTable, ScoredArm, ScoredRun, ScoredTask, SeedLabel, Swept};
use crate::report::{Code, Warning};
use crate::run::{ExampleScores, MAX_PAIRS, Result, counted, mean, named};

/// More are a wrong column.
const MOST_DATASETS: usize = 1000;
const RIGHT_OR_WRONG: [&str; 4] = ["0", "1", "true", "false"];

pub(super) fn read(files: &[ScoreFile], selection: &Selection, by: Option<&str>) -> Result<ScoreTable> {
    let swept = selection.tuned.iter().map(|text| swept(text)).collect::<Result<Vec<_>>>()?;
    if swept.is_empty() && selection.validation_column.is_some() {
        refuse!("{} chooses among the configs of a sweep: name its columns with {}", named("val_col"), named("tune"));
    }
    let source = match files {
        [] => refuse!("there is no score file"),
        [baseline, idea] => format!("{} and {}", baseline.name, idea.name),
        [only] => only.name.clone(),
        _ => format!("{} files", files.len()),
    };
    let mut scores = ScoreTable { swept, by: by.map(str::to_owned), ..ScoreTable::default() };
    let (mut roster, mut constants, mut emptied) = (Roster::new(selection, files), BTreeMap::new(), None);
    for (file, path) in (0..files.len()).flat_map(|file| files[file].paths.iter().map(move |path| (file, path))) {
        let table = if let Some(table) = &files[file].table { table } else { &Table::open_any(path)? };
        let mut sheet = Sheet::new(table, selection, &scores)?;
        // A filter may pass over whole files, such as the logs of other tasks.
        if sheet.empty.is_some() {
            emptied = sheet.empty;
            continue;
        }
        // A bare list of scores has no layout to get wrong.
        let notes = table.notes().iter().filter(|_| table.columns().len() > 1 && table.len() > 1);
        scores.warnings.extend(notes.map(|note| Warning::of(Code::Layout, format!("{}: {note}.", table.name()))));
        let shares = roster.shares(&mut sheet, file, &mut scores.warnings)?;
        // Files that outnumber the arms are their runs, unless each file names its own.
        let are_many = files[file].paths.len() > 1 || (!selection.ideas.is_empty() && files.len() > roster.names.len());
        let is_one_run = are_many && shares.len() == 1 && !sheet.names_seeds && sheet.tuned.is_empty();
        let is_binary = |share: &Share| table.cells(share.score).all(|it| RIGHT_OR_WRONG.contains(&&*key(it)));
        let has_id = sheet.seed.is_some_and(|id| !sheet.names_seeds && is_among(sheet.name(id), &["id"]));
        if has_id && (is_one_run || sheet.cluster.is_some() || shares.iter().all(is_binary)) {
            sheet.example = sheet.seed.take();
        }
        guards::refuse_unlike_scores(&sheet, &shares, &mut constants)?;
        if sheet.cluster.is_some() && sheet.example.is_none() {
            refuse!("{sheet}: clusters are of examples: name their column with {}", named("example_col"));
        }
        (scores.seed_column, scores.names_seeds) = (sheet.seed.map(|it| sheet.unique_name(it)), sheet.names_seeds);
        shares.iter().try_for_each(|share| scores.add(&sheet, share, &roster.names[share.arm], is_one_run))?;
    }
    match emptied {
        Some(problem) if scores.tasks.is_empty() => refuse!("{problem}"),
        _ => scores.finish(&roster.names, selection, &source),
    }
}

/// From `NAME` or `NAME=LOW..HIGH`, where either end may be left out.
fn swept(text: &str) -> Result<Swept> {
    let (name, range) = text.split_once('=').unwrap_or((text, ".."));
    let bound = |end: &str| if end.is_empty() { Some(None) } else { end.parse().ok().map(Some) };
    match range.split_once("..").and_then(|(low, high)| Some([bound(low)?, bound(high)?])) {
        Some(bounds) => Ok(Swept { name: name.trim().to_owned(), bounds }),
        None => refuse!("{} takes COLUMN or COLUMN=LOW..HIGH, not {}", named("tune"), quoted(text)),
    }
}

impl ScoreTable {
    fn add(&mut self, sheet: &Sheet, share: &Share, arm: &str, is_one_run: bool) -> Result<()> {
        self.metric = share.metric.clone().or(self.metric.take()).filter(|name| name != "test");
        let split = |groups: Vec<Vec<usize>>, &column: &usize| -> Vec<Vec<usize>> {
            groups.iter().flat_map(|rows| sheet.groups(rows, column)).map(|group| group.1).collect()
        };
        for rows in sheet.dataset.iter().fold(vec![share.rows.clone()], split).into_iter().filter(|it| !it.is_empty()) {
            let task = self.task(sheet, rows[0])?;
            guards::refuse_unseeded(sheet, &rows, share.score)?;
            let mut runs = sheet.tuned.iter().chain(&sheet.seed).fold(vec![rows], split);
            if sheet.example.is_some() || sheet.seed.is_some() || is_one_run {
                guards::refuse_repeats(sheet, &runs, share.score, arm)?;
            }
            if sheet.example.is_none() {
                runs = runs.into_iter().flatten().map(|row| vec![row]).collect();
            }
            // Settling a column's decimal mark takes a pass over all of it, so that is done once.
            let numbers = |column| sheet.table.numbers_in(column, runs.iter().flatten().copied());
            let (scores, validation) = (numbers(share.score)?, sheet.validation.map(numbers).transpose()?);
            let (arms, mut span) = (&mut self.tasks[task].arms, 0..0);
            arms.resize_with(arms.len().max(share.arm + 1), ScoredArm::default);
            for rows in &runs {
                span = span.end..span.end + rows.len();
                let validation = validation.as_ref().map(|values| mean(&values[span.clone()]));
                match run(sheet, share.score, arm, rows, &scores[span.clone()], arms[share.arm].runs.len())? {
                    Some(run) => arms[share.arm].runs.push(ScoredRun { validation, ..run }),
                    None => self.stopped += 1,
                }
            }
        }
        Ok(())
    }

    /// The place among the tasks of a row's dataset.
    fn task(&mut self, sheet: &Sheet, row: usize) -> Result<usize> {
        let (tasks, name) = (&mut self.tasks, sheet.dataset.map_or("", |column| sheet.table.cell(row, column)));
        match (tasks.iter().position(|task| key(&task.name) == key(name)), sheet.dataset) {
            (Some(task), _) => return Ok(task),
            (_, Some(it)) if name.is_empty() => refuse!("{}: {} names no dataset", sheet.place(row), sheet.quoted(it)),
            _ if tasks.len() == MOST_DATASETS => refuse!("{sheet}: there are over {MOST_DATASETS} datasets, the limit"),
            _ => tasks.push(ScoredTask { name: name.to_owned(), arms: Vec::new() }),
        }
        Ok(tasks.len() - 1)
    }

    fn finish(mut self, names: &[String], selection: &Selection, file: &str) -> Result<Self> {
        self.tasks.iter_mut().for_each(|task| task.arms.resize_with(names.len(), ScoredArm::default));
        let has_runs = |&arm: &usize| self.tasks.iter().any(|task| !task.arms[arm].runs.is_empty());
        let role = |arm: usize| if arm == 0 { BASELINE } else { IDEA };
        if let Some(arm) = (0..names.len()).find(|arm| !has_runs(arm)) {
            let others = listed((0..names.len()).filter(has_runs).map(|arm| &names[arm]));
            let (name, only) = (quoted(&names[arm]), if others.is_empty() { "" } else { ", only " });
            refuse!("{file}: no finished run is of {name}{only}{others}: name an arm with {}", named(role(arm)));
        } else if names.len() < 2 {
            refuse!("{file}: there is no idea beside the baseline: name one with {}", named("idea"));
        }
        let is_called = |arm: usize, name: &str| key(name) == key(&names[arm]) || name == role(arm);
        if let Some(name) = selection.deterministic.iter().find(|it| !(0..names.len()).any(|arm| is_called(arm, it))) {
            refuse!("{} names no arm; the arms are {}", option("deterministic", name), listed(names));
        }
        for task in &mut self.tasks {
            for (index, arm) in task.arms.iter_mut().enumerate() {
                let (name, dataset, field) = (quoted(&names[index]), quoted(&task.name), named("example_col"));
                if let Some(by) = self.by.as_ref().filter(|_| arm.runs.is_empty()) {
                    let without = option("where", &format!("{by}!={}", task.name));
                    refuse!("on {dataset}: there is no run of {name}: add them, or drop the dataset with {without}");
                } else if arm.runs.len() > MAX_PAIRS {
                    refuse!("{name} has over {MAX_PAIRS} runs, the limit. If they are examples, give {field}");
                }
                arm.runs.sort_by(|a, b| a.seed.cmp(&b.seed));
                arm.name.clone_from(&names[index]);
                arm.is_deterministic = selection.deterministic.iter().any(|name| is_called(index, name));
            }
            guards::refuse_unlike_runs(&task.arms, self.names_seeds)?;
            task.name.extend(self.by.is_none().then_some(file));
        }
        let runs = counted(self.stopped, "run was", "runs were");
        let message = format!("{runs} left out for being pruned, stopped or still under way.");
        self.warnings.extend((self.stopped > 0).then(|| Warning::of(Code::RunsLeftOut, message)));
        Ok(self)
    }
}

/// The run that `rows` hold, with their `scores`; `None` if it is part of a sweep, and was stopped. It has the place
/// `at` among its arm's.
fn run(sheet: &Sheet, score: usize, arm: &str, rows: &[usize], scores: &[f64], at: usize) -> Result<Option<ScoredRun>> {
    let (table, place, is_sweep) = (sheet.table, sheet.place(rows[0]), !sheet.tuned.is_empty());
    let cell = |column| table.cell(rows[0], column);
    let without = |column| option("where", &format!("{}!={}", sheet.unique_name(column), cell(column)));
    let leave_out = |column| format!("leave it out with {}", without(column));
    let has_crashed = match sheet.state.map(|column| (column, key(cell(column)))) {
        None => false,
        // Runs that were added to an export by hand have no state.
        Some((_, state)) if names::FINISHED.contains(&&*state) || (is_sweep && state.is_empty()) => false,
        Some((_, state)) if is_sweep && names::CRASHED.contains(&&*state) => true,
        Some(_) if is_sweep => return Ok(None),
        Some((column, _)) => {
            let problem = format!("this run is not finished: its {} is {}", sheet.quoted(column), quoted(cell(column)));
            refuse!("{place}: {problem}. Finish it or, if another run repeats it, {}", leave_out(column))
        }
    };
    if let Some(column) = sheet.seed.filter(|&column| is_missing(cell(column))) {
        let advice = format!("fill it in, name another column with {}, or {}", named("seed_col"), leave_out(column));
        refuse!("{place}: the seed in {} is missing: {advice}", sheet.quoted(column));
    }
    // One example with no score is no sign that a whole run diverged.
    let may_diverge = is_sweep && (has_crashed || scores.iter().all(|score| !score.is_finite()));
    if let Some(bad) = scores.iter().position(|score| !score.is_finite()).filter(|_| !may_diverge) {
        let found = table.cell(rows[bad], score);
        let fault = if found.is_empty() { "empty" } else { &format!("{}, not a finite number", quoted(found)) };
        let way_out = sheet.seed.map_or("delete that pair".to_owned(), leave_out);
        let advice = match sheet.example {
            Some(_) => "Score that example again, or give it the score of a wrong answer",
            None => &format!("Give a failed run the score of a trivial predictor; only if it never ran, {way_out}"),
        };
        let (place, arm, column) = (sheet.place(rows[bad]), quoted(arm), sheet.quoted(score));
        refuse!("{place}: the score of {arm} in pair {}, column {column}, is {fault}. {advice}", at + 1);
    }
    // A spreadsheet may have saved the id 7 as 7.0.
    let labels = |column| rows.iter().map(move |&row| table.cell(row, column).trim_end_matches(".0"));
    if let Some(&column) = sheet.example.iter().chain(&sheet.cluster).find(|&&it| labels(it).any(str::is_empty)) {
        refuse!("{place}: this run has a row whose {} is empty: fill it in", sheet.quoted(column));
    }
    let with_labels = |ids| {
        let examples = ExampleScores::new(scores.iter().copied()).with_ids(labels(ids))?;
        sheet.cluster.iter().try_fold(examples, |examples, &clusters| examples.with_clusters(labels(clusters)))
    };
    let value = |&column: &usize| if is_number(cell(column)) { key(cell(column)) } else { cell(column).to_owned() };
    let seed = sheet.seed.map_or(at.to_string(), |column| key(cell(column)));
    Ok(Some(ScoredRun {
        seed: seed.parse().map_or(SeedLabel::Text(seed), SeedLabel::Number),
        config: sheet.tuned.iter().map(value).collect(),
        score: if has_crashed { f64::NAN } else { mean(scores) },
        validation: None,
        examples: sheet.example.map(with_labels).transpose()?,
        has_crashed,
        place,
    }))
}
