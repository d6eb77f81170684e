//! Refuses rows that are not the independent runs which a test takes them for.

use std::collections::{BTreeMap, HashMap, HashSet};

use bench_tracks::table::{is_missing, is_number, quoted};

use super::arms::Share;
use super::names::{self, BASELINE, IDEA, has_word, is_among, key, option, refuse};
use super::sheet::Sheet;
use super::table::{ScoredArm, ScoredRun};
use crate::run::{Result, agreement, ignores_seed, named};

/// Fewer runs give no verdict.
pub(super) const FEWEST_RUNS: usize = 3;
/// Fewer runs of both arms are in order by chance too often to be refused for it.
const FEWEST_SORTED: usize = 5;
/// A trend shows a curve from this many rows, if both arms have it.
const FEWEST_OF_A_TREND: usize = 8;
/// The least share of all pairs of rows that are in the order of a trend.
const TREND: f64 = 0.85;

/// What must be the same in all the files, each as it was first met, and where.
type Constants = BTreeMap<String, [String; 2]>;

/// Scores can be compared only if they are one metric, in one unit, on one dataset, and of one kind.
pub(super) fn refuse_unlike_scores(sheet: &Sheet, shares: &[Share], constants: &mut Constants) -> Result<()> {
    let mut must_agree = |what: &str, value: &str, advice: &str| {
        let [first, file] = constants.entry(what.to_owned()).or_insert([value.into(), sheet.table.name().into()]);
        match key(first) == key(value) {
            true => Ok(()),
            false if file == sheet.table.name() => refuse!("{sheet}: it has {first} and {value}: {advice}"),
            false => refuse!("{sheet}: it has {value}, but {file} has {first}: {advice}"),
        }
    };
    must_agree("seed", sheet.seed.map_or("no seed column", |_| "a seed column"), "give all of them one")?;
    must_agree("example", sheet.example.map_or("no question column", |_| "a question column"), "give all of them one")?;
    for Share { rows, score, metric, .. } in shares {
        if let Some(first) = rows.iter().map(|&row| sheet.table.cell(row, *score)).find(|cell| !is_missing(cell)) {
            let unit = if first.ends_with('%') { "percentages" } else { "plain numbers" };
            must_agree("unit", unit, "give every score a percent sign, or none")?;
        }
        let [baseline, idea] = [BASELINE, IDEA].map(named);
        let advice = format!("those are two metrics. If they are one, name the columns with {baseline} and {idea}");
        metric.iter().try_for_each(|name| must_agree("metric", &format!("the score {}", quoted(name)), &advice))?;
        for column in sheet.free(|name| is_among(name, names::DATASETS) || is_among(name, &["metric"])) {
            let name = sheet.unique_name(column);
            let [by, pool] = ["by", sheet.example.map_or("example_col", |_| "cluster_col")].map(|it| option(it, &name));
            let pooling = format!("datasets are no seeds. Judge each with {by}, or take them as a sample with {pool}");
            let problem = if is_among(&name, names::DATASETS) { &pooling } else { "those are two metrics" };
            for (value, _) in sheet.groups(rows, column).into_iter().filter(|group| !group.0.is_empty()) {
                let advice = format!("{problem}. To keep one, give {}", option("where", &format!("{name}={value}")));
                must_agree(&format!("column {name}"), &format!("the {name} {}", quoted(value)), &advice)?;
            }
        }
    }
    Ok(())
}

/// With no column that names the seed, another may show that the rows are a search, or one run's curve.
pub(super) fn refuse_unseeded(sheet: &Sheet, rows: &[usize], score: usize) -> Result<()> {
    if sheet.names_seeds || sheet.example.is_some() || !sheet.tuned.is_empty() || rows.len() < FEWEST_RUNS {
        return Ok(());
    }
    let varies = |&column: &usize| sheet.groups(rows, column).len() > 1;
    if let Some(column) = sheet.free(|name| is_among(name, names::RATES)).into_iter().find(varies) {
        let (name, tune) = (sheet.quoted(column), option("tune", &sheet.unique_name(column)));
        refuse!("{sheet}: the runs of one arm differ in {name}, so they are no seeds: give {tune}");
    }
    // The best epoch of each of a few runs may rise by chance.
    let is_counter = if rows.len() >= FEWEST_SORTED { has_word } else { is_among };
    let counts = |&column: &usize| {
        let steps = sheet.table.numbers_in(column, rows.iter().copied()).unwrap_or_default();
        column != score && !steps.is_empty() && (steps.is_sorted_by(|a, b| a < b) || steps.is_sorted_by(|a, b| a > b))
    };
    let Some(column) = sheet.free(|it| is_counter(it, names::STEPS)).into_iter().find(counts) else { return Ok(()) };
    let (name, seed) = (sheet.quoted(column), option("seed_col", &sheet.unique_name(column)));
    refuse!(
        "{sheet}: each row is one more {name}, as on a learning curve, and the steps of one run share its luck. \
         Compare the final scores of several seeds or, if each row is a run of its own, say so with {seed}"
    )
}

/// The rows of one seed and one config must be different examples, or tries of a sweep's run that failed.
pub(super) fn refuse_repeats(sheet: &Sheet, runs: &[Vec<usize>], score: usize, arm: &str) -> Result<()> {
    let cell = |row: usize, column: Option<usize>| column.map_or("", |column| sheet.table.cell(row, column));
    let counts = |&&row: &&usize| sheet.state.is_none() || names::FINISHED.contains(&&*key(cell(row, sheet.state)));
    let repeat = |rows: &Vec<usize>| {
        let mut seen = HashMap::with_capacity(rows.len());
        rows.iter().filter(counts).find_map(|&row| Some([seen.insert(cell(row, sheet.example), row)?, row]))
    };
    let Some([first, second]) = runs.iter().find_map(repeat) else { return Ok(()) };
    let label = |column| format!("{} {}", sheet.name(column), quoted(sheet.table.cell(first, column)));
    let what = sheet.example.or(sheet.seed).map_or("the file's one run".to_owned(), label);
    let (place, arm, earlier) = (sheet.place(second), quoted(arm), sheet.table.place(first));
    refuse!("{place}: {what} of {arm} is repeated from {earlier}: {}", way_out(sheet, [first, second], score));
}

/// The option for the column that best explains why there are two rows. A measurement explains nothing.
fn way_out(sheet: &Sheet, rows: [usize; 2], score: usize) -> String {
    let cells = |column| rows.map(|row| sheet.table.cell(row, column));
    let columns = sheet.free(|name| !has_word(name, names::MEASURES) && !name.starts_with("metrics."));
    let differing = columns.into_iter().filter(|&it| it != score && key(cells(it)[0]) != key(cells(it)[1]));
    let values = |column| sheet.table.filled_cells(column).collect::<HashSet<_>>().len();
    let ranked = differing.map(|column| (!names::is_setting(sheet.name(column)), values(column), column));
    let best = ranked.min().filter(|&(is_no_setting, values, _)| !is_no_setting || 2 * values <= sheet.table.len());
    let Some((.., column)) = best else {
        return format!("delete one, or name another column with {} or {}", named("seed_col"), named("example_col"));
    };
    let (name, value) = (sheet.unique_name(column), cells(column)[0]);
    let pick = |value: &str| option("where", &format!("{name}={value}"));
    let [tune, seed, example] = ["tune", "seed_col", "example_col"].map(|field| option(field, &name));
    if has_word(&name, names::STEPS) {
        let last = sheet.rows.last().map_or(value, |&row| sheet.table.cell(row, column));
        format!("if the rows are a learning curve, keep its end with {}; if {name} was swept, give {tune}", pick(last))
    } else if is_among(&name, names::IDS) || has_word(&name, &["question", "item", "id"]) {
        format!("if the rows are examples, give {example}, and if they are runs, {seed}")
    } else if is_number(value) {
        format!("if {name} was swept, give {tune}")
    } else {
        format!("keep one {name} with {} or, if it was swept, give {tune}", pick(value))
    }
}

/// What no single file shows: a run that two files hold, and files that scored different examples.
pub(super) fn refuse_unlike_runs(arms: &[ScoredArm], names_seeds: bool) -> Result<()> {
    let runs = (0..arms.len()).flat_map(|arm| arms[arm].runs.iter().map(move |run| (arm, run)));
    let mut seen = HashMap::new();
    for (arm, run) in runs.filter(|(_, run)| !run.has_crashed) {
        if let Some(first) = seen.insert((arm, &run.seed, &run.config), &run.place) {
            let (seed, name) = (quoted(&run.seed.to_string()), quoted(&arms[arm].name));
            refuse!("{}: seed {seed} of {name} is repeated from {first}: delete one", run.place);
        }
    }
    // Named seeds may each split a dataset anew.
    let runs = arms.iter().flat_map(|arm| &arm.runs).filter(|run| !names_seeds && run.score.is_finite());
    let mut ids = runs.filter_map(|run| Some((run.place.rsplit_once(", ")?.0, run.examples.as_ref()?.ids.as_ref()?)));
    let Some(first) = ids.next() else { return Ok(()) };
    for ((has, ids), (lacks, others)) in ids.filter(|it| it.1 != first.1).flat_map(|it| [(first, it), (it, first)]) {
        let known: HashSet<_> = others.iter().collect();
        if let Some(id) = ids.iter().find(|id| !known.contains(id)).map(quoted) {
            refuse!("a run in {has} has the example {id}, which one in {lacks} lacks: give runs on the same examples");
        }
    }
    Ok(())
}

/// Runs that agree but for rounding are one run, and may be a lucky one.
pub(super) fn refuse_constant(arm: &ScoredArm, runs: &[&ScoredRun], role: &str) -> Result<()> {
    let scores: Vec<f64> = runs.iter().map(|run| run.score).filter(|score| score.is_finite()).collect();
    let same_examples = runs.iter().all(|run| run.examples == runs[0].examples);
    let fewest = if runs.iter().any(|run| run.examples.is_some()) { 2 } else { FEWEST_RUNS };
    let word = if arm.name.contains('/') { role } else { &arm.name };
    if !arm.is_deterministic && scores.len() >= fewest && same_examples && ignores_seed(&scores) {
        let (name, declare) = (quoted(&arm.name), option("deterministic", word));
        refuse!(
            "the score of {name} does not change with the seed, so its runs are really one. Make the seed drive the \
             initial weights, the batch order or the data split. If it truly has no luck, say so with {declare}"
        );
    }
    Ok(())
}

/// For scores that no seed pairs: refuses a curve, and lists sorted by score, whose pairs agree far better than runs
/// do. Says whether they can be paired, which is not so for a few that may be in order by chance.
pub(super) fn can_pair_in_order(arms: [&[f64]; 2]) -> Result<bool> {
    let places: Vec<f64> = (0..arms[0].len()).map(|place| place as f64).collect();
    let is_sorted = |scores: &[f64]| scores.is_sorted() || scores.is_sorted_by(|a, b| a >= b);
    let has_trend = |scores: &[f64]| !(1.0 - TREND..=TREND).contains(&agreement(&places, scores));
    let are_sorted = places.len() >= FEWEST_RUNS && arms.iter().all(|arm| is_sorted(arm) && !ignores_seed(arm));
    let is_curve = places.len() >= FEWEST_OF_A_TREND && arms.into_iter().all(has_trend);
    if is_curve || (are_sorted && places.len() >= FEWEST_SORTED) {
        refuse!(
            "both arms' scores move one way from row to row, so they seem sorted by score, or the steps of one \
             learning curve. Neither makes pairs. If each row is a run of its own, name its seed's column with {}",
            named("seed_col")
        );
    }
    Ok(!are_sorted)
}
