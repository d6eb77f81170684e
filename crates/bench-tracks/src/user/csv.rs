//! A CSV or TSV table as a dataset.

use std::path::Path;

use super::column::Column;
use super::dates::{check_time_order, is_date};
use super::features::{Features, MOST_CATEGORIES};
use super::target::Target;
use super::{DataOptions, Deal, Loaded, Problem, check_examples};
use crate::error::{ensure, listed, quoted};
use crate::table::Table;
use crate::{Error, Result};

pub(super) fn read(path: &Path, options: &DataOptions) -> Result<Loaded> {
    let table = Table::open(path)?;
    let names = table.columns();
    let Some(target) = &options.target else {
        let problem = format!("say with --target which column to predict: {}", listed(names));
        return Err(Error::Invalid(problem));
    };
    let target = table.column(target)?;
    let ignored = options.ignore.iter().map(|name| ignored_column(&table, name)).collect::<Result<Vec<_>>>()?;
    ensure!(!ignored.contains(&target), "{} is both the target and ignored", quoted(&names[target]));
    ensure!(options.window != Some(0), "a window needs 1 row or more");
    if options.window.is_some() {
        check_time_order(&table)?;
    }

    let answers = read_target(&table, target, options.problem)?;
    let candidates = options.window.unwrap_or(0)..table.len();
    let rows: Vec<usize> = candidates.clone().filter(|&row| !answers.is_gap(row)).collect();
    check_examples(rows.len()).map_err(|error| {
        let before = options.window.map_or(String::new(), |window| format!(" and {window} rows before it"));
        Error::Invalid(format!("{error}: an example is a row with a value for {}{before}", quoted(&names[target])))
    })?;
    let predicted = Target::from_column(answers.select(&rows), options.problem)?;
    let mut notes = vec![format!("target {}: {}", quoted(&names[target]), predicted.explanation)];
    notes.extend(look_alikes(&names[target], &answers));
    if rows.len() < candidates.len() {
        notes.push(format!("rows left out for having no target: {}", candidates.len() - rows.len()));
    }

    // In order of name, so that moving a column in the file changes nothing.
    let mut indices: Vec<usize> = (0..names.len()).filter(|i| *i != target && !ignored.contains(i)).collect();
    indices.sort_by_cached_key(|&index| names[index].to_lowercase());
    let mut columns = read_inputs(&table, &indices, &mut notes)?;
    if let Some(window) = options.window {
        notes.push(format!("each input is the previous {window} rows, with their targets"));
        columns.push(answers);
    }
    ensure!(
        !columns.is_empty(),
        "no column is left to predict from; for a series by itself, use --window\n  {}",
        notes.join("\n  ")
    );
    notes.extend_from_slice(table.notes());
    Ok(Loaded {
        inputs: Box::new(Features::new(columns, rows, options.window)?),
        target: predicted,
        deal: if options.window.is_some() { Deal::InTimeOrder } else { Deal::Shuffled },
        notes,
    })
}

fn ignored_column(table: &Table, name: &str) -> Result<usize> {
    table.column(name).or_else(|error| {
        let is_list = name.split(',').all(|part| table.column(part.trim()).is_ok());
        ensure!(!is_list, "there is no column {}: give --ignore once for each column", quoted(name));
        Err(error)
    })
}

fn read_target(table: &Table, index: usize, problem: Option<Problem>) -> Result<Column> {
    match (Column::read(table, index), problem) {
        // Labels such as 1, 2, 3, "other" are sound once the user has said that they are classes.
        (Err(_), Some(Problem::Classification)) => Ok(Column::Categories(Column::read_text(table, index))),
        (Ok(Column::Categories(text)), None) if 2 * text.present().count() > table.len() => {
            let problem = "is text, as a class is, but most rows have a class to themselves: \
                           check --target, or insist with --problem";
            let row = table.cells(index).position(|cell| !cell.is_empty()).unwrap_or(0);
            Err(table.cell_error(row, index, problem))
        }
        (read, _) => read,
    }
}

/// Reads the columns that can teach a model something, and notes what became of each.
fn read_inputs(table: &Table, indices: &[usize], notes: &mut Vec<String>) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    let mut warnings = Vec::new();
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for &index in indices {
        let name = table.columns()[index].as_str();
        let column = Column::read(table, index)?;
        let kind = match judge(name, &column) {
            Ok(kind) => {
                warnings.extend(look_alikes(name, &column));
                columns.push(column);
                kind
            }
            Err(reason) => format!("left out, {reason}"),
        };
        match groups.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, names)) => names.push(name),
            None => groups.push((kind, vec![name])),
        }
    }
    groups.sort_by_key(|(kind, _)| kind.starts_with("left out"));
    notes.extend(groups.into_iter().map(|(kind, names)| format!("{kind}: {}", listed(names))));
    notes.extend(warnings);
    Ok(columns)
}

fn look_alikes(name: &str, column: &Column) -> Option<String> {
    let Column::Categories(text) = column else { return None };
    let [one, other] = text.look_alikes()?.map(quoted);
    Some(format!(
        "warning: {} has {one} and {other} as two categories; if they are one, spell them alike",
        quoted(name)
    ))
}

/// How a column is used, or else why it is not.
fn judge(name: &str, column: &Column) -> Result<String, &'static str> {
    const CONSTANT: &str = "having one value or none";
    match column {
        Column::Numbers(numbers) => {
            if numbers.iter().all(|number| number.to_bits() == numbers[0].to_bits()) {
                Err(CONSTANT)
            } else if ["column 1", "Unnamed: 0"].contains(&name) && numbers.iter().all(|n| n.fract() == 0.0) {
                Err("being an unnamed row index")
            } else if numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0) {
                Ok("numbers that count the rows (use --ignore for an id)".to_owned())
            } else if numbers.iter().any(|number| number.is_nan()) {
                Ok("numbers with gaps".to_owned())
            } else {
                Ok("numbers".to_owned())
            }
        }
        Column::Categories(text) => {
            if text.names.len() == 1 {
                Err(CONSTANT)
            } else if text.present().all(|(name, _)| is_date(name)) {
                Err("being dates")
            } else if text.present().all(|(_, count)| count == 1) {
                Err("being text that never repeats")
            } else if text.names.len() > MOST_CATEGORIES {
                Ok(format!("categories, of which the {MOST_CATEGORIES} commonest are used"))
            } else {
                Ok("categories".to_owned())
            }
        }
    }
}
