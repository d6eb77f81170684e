//! From delimited text to a [`Table`].

use super::columns::Table;
use super::layout::{Layout, Record, SPACES, records};
use crate::{Error, Result};

/// How people label a row that sums up the rows above it.
const SUMMARY_LABELS: [&str; 12] =
    ["total", "totals", "grand total", "sum", "mean", "average", "avg", "median", "std", "stdev", "std dev", "sd"];
/// How many of the last rows are checked for such a label.
const SUMMARY_ROWS: usize = 5;

impl Table {
    /// Reads text that is delimited by commas, semicolons, tabs or bars, or aligned with spaces.
    /// Messages call it `name`.
    ///
    /// Titles above the header, a `sep=` line, blank rows and repeats of the header are skipped.
    /// Where the first row is clearly data there is no header, and the columns are called `1`, `2` and so on.
    ///
    /// # Errors
    /// There is no data, a row does not fit the header, a quote is never closed, one of the last
    /// rows is a total or a mean, or the table is over a limit.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let (layout, mut table) = (Layout::of(text), Self::new(name));
        let (titles, has_header) = layout.start(name, text)?;
        let mut records = records(text, layout.delimiter).skip(titles).peekable();
        let first_line = records.peek().map_or(1, |record| record.line);
        let mut header: Vec<String> = match records.next_if(|_| has_header) {
            Some(record) => record.cells.iter().map(str::to_owned).collect(),
            None => (1..=layout.width).map(|number| number.to_string()).collect(),
        };
        table.delimiter = layout.delimiter;
        if !has_header {
            table.notes.push("there is no header, so the columns are numbered from 1".to_owned());
        } else if titles > 0 {
            table.notes.push(format!("the header is line {first_line}; what is above it was skipped"));
        }
        // pandas and R print no name above the labels of the rows.
        if layout.delimiter == SPACES && header.len() + 1 == layout.width {
            header.insert(0, String::new());
            table.notes.push("the header is one name short, so the first column is taken to label the rows".to_owned());
        }
        for name in &header {
            // NumPy's savetxt writes its header as a comment.
            table.add_column(name.strip_prefix("# ").unwrap_or(name))?;
        }

        let (width, named) = (header.len(), header.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1));
        for Record { line, cells, has_open_quote } in records {
            if has_open_quote {
                return Err(Error::content(name, Some(line), "a quote opens here and is never closed"));
            }
            // Either the header or every row may end in spare delimiters.
            let found = cells.len();
            let is_padded = found == layout.width && found >= named && cells.iter().skip(width).all(str::is_empty);
            if found != width && !is_padded {
                let hint = match layout.delimiter {
                    SPACES => "where spaces part the columns, quote a cell that holds one, and write NA for a gap",
                    _ if found > width => "put quotes around a cell that holds the delimiter, such as a decimal comma",
                    _ => "complete the row, or delete it if it is not data",
                };
                let start = format!("the table starts on line {first_line} with {width} cells");
                return Err(Error::content(name, Some(line), format!("{start}, but this row has {found}: {hint}")));
            }
            if !(has_header && cells == header) {
                table.lines.push(line);
                (0..width).zip(&cells).try_for_each(|(column, cell)| table.put(column, cell))?;
            }
        }
        if table.is_empty() {
            return Err(Error::content(name, Some(first_line), "there are no rows below this header"));
        }
        let is_used = |&column: &usize| !header[column].is_empty() || table.filled_cells(column).next().is_some();
        let used: Vec<usize> = (0..width).filter(is_used).collect();
        table.columns = used.iter().map(|&column| std::mem::take(&mut table.columns[column])).collect();
        table.stored = used.iter().map(|&column| std::mem::take(&mut table.stored[column])).collect();
        table.refuse_summary_rows().map(|()| table)
    }

    /// A row of means would pass for one more seed. A label that recurs is data, such as an arm.
    fn refuse_summary_rows(&self) -> Result<()> {
        for row in self.len().saturating_sub(SUMMARY_ROWS).max(1)..self.len() {
            let Some(column) = (0..self.columns.len()).find(|&it| !self.cell(row, it).is_empty()) else { continue };
            let label = self.cell(row, column);
            let is_known = SUMMARY_LABELS.contains(&&*label.trim_end_matches(':').to_lowercase());
            if is_known && self.cells(column).filter(|&cell| cell == label).count() == 1 {
                let problem = "seems to start a summary of the rows above: delete that row";
                return Err(self.cell_error(row, column, problem));
            }
        }
        Ok(())
    }
}
