//! JSON and JSON Lines as a table, in each of the shapes that people save.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::columns::Table;
use super::text::count_line_ends;
use crate::Result;
use crate::error::{listed, quoted};

/// The column of an object's keys, where they name rows: seeds, or pandas's index.
const KEY_COLUMN: &str = "(key)";
/// Every field of an object repeats the object's name, so a long one would multiply.
const LONGEST_NAME: usize = 1000;
const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Adds a value, which comes with the line on which it ends, or with none if it is the only one.
type Add<T> = fn(&mut Builder, T, Option<u64>) -> Result<()>;

/// Whether `text` starts as JSON does. A title such as `[draft] results` does not.
pub(super) fn starts(text: &str) -> bool {
    let (text, inner) = (text.trim_start(), text.trim_start_matches(['[', ' ', '\t', '\r', '\n']));
    let is_value = inner.chars().take(1).all(|first| "{\"]-".contains(first) || first.is_ascii_digit());
    let is_gap = inner.starts_with("NaN") || inner.starts_with("null");
    text.starts_with('{') || (text.starts_with('[') && (is_value || is_gap))
}

/// Fills a table from JSON values.
pub(super) struct Builder {
    pub table: Table,
    columns: HashMap<String, usize>,
}

impl Builder {
    pub fn new(name: &str) -> Self {
        Self { table: Table::new(name), columns: HashMap::new() }
    }

    /// `text` with quotes around the bare NaN and Infinity that Python writes. A repeated key is an error, since
    /// serde_json would drop its first value, which may be a seed's score.
    pub fn standard<'a>(&self, text: &'a str) -> Result<Cow<'a, str>> {
        let (mut standard, mut copied, mut string) = (String::new(), 0, "");
        let (mut bytes, mut open_objects) = (text.bytes().enumerate(), Vec::new());
        while let Some((place, byte)) = bytes.next() {
            match byte {
                b'"' => string = &text[place + 1..end_of_string(&mut bytes).unwrap_or(text.len())],
                b'{' => open_objects.push(HashSet::new()),
                b'}' => drop(open_objects.pop()),
                b':' if !string.is_empty() && open_objects.last_mut().is_some_and(|keys| !keys.insert(string)) => {
                    let (key, line) = (quoted(string), 1 + count_line_ends(&text[..place]));
                    return Err(self.table.error(format!("the key {key} is repeated in its object, on line {line}")));
                }
                b'N' | b'I' | b'-' if place >= copied => {
                    if let Some(word) = NOT_FINITE.iter().find(|&it| text[place..].starts_with(it)) {
                        standard.extend([&text[copied..place], "\"", word, "\""]);
                        copied = place + word.len();
                    }
                }
                _ => {}
            }
        }
        Ok(if copied == 0 { text.into() } else { (standard + &text[copied..]).into() })
    }

    /// Hands `add` each value of `text`.
    pub fn each<T: DeserializeOwned>(&mut self, text: &str, add: Add<T>) -> Result<()> {
        let (mut stream, mut line, mut offset) = (serde_json::Deserializer::from_str(text).into_iter(), 1, 0);
        while let Some(value) = stream.next() {
            let value = value.map_err(|error: serde_json::Error| match error.is_eof() {
                true => self.table.error(format!("the JSON seems truncated: {error}")),
                false => self.table.error(format!("this is not valid JSON: {error}")),
            })?;
            let is_alone = offset == 0 && text[stream.byte_offset()..].trim_start().is_empty();
            (offset, line) = (stream.byte_offset(), line + count_line_ends(&text[offset..stream.byte_offset()]));
            add(self, value, (!is_alone).then_some(line))?;
        }
        Ok(())
    }

    /// A whole document, or one line of several.
    pub fn value(&mut self, value: Value, line: Option<u64>) -> Result<()> {
        match (&value, line) {
            (Value::Array(items), None) => self.list(&Value::Null, items),
            (Value::Object(object), None) => self.object(object),
            _ => self.row(line).record(&[], &value),
        }
    }

    /// Starts a row. With no `line`, it is known by its place among the records.
    pub fn row(&mut self, line: Option<u64>) -> &mut Self {
        self.table.counts_records = line.is_none();
        self.table.lines.push(line.unwrap_or(self.table.len() as u64 + 1));
        self
    }

    /// Fills the row from an object, a bare score, or a list of cells, which `header` may name.
    pub fn record(&mut self, header: &[&str], record: &Value) -> Result<()> {
        let name = |place: usize| header.get(place).map_or_else(|| (place + 1).to_string(), ToString::to_string);
        match record {
            Value::Object(fields) => fields.iter().try_for_each(|(name, value)| self.put(name, value)),
            Value::Array(cells) => cells.iter().enumerate().try_for_each(|(place, cell)| self.put(&name(place), cell)),
            score => self.put("score", score),
        }
    }

    pub fn put(&mut self, name: &str, value: &Value) -> Result<()> {
        if name.len() > LONGEST_NAME {
            let problem = format!("the name {} passes the limit of {LONGEST_NAME} bytes", quoted(name));
            return Err(self.table.error(problem));
        }
        let cell = match value {
            Value::Object(map) => return map.iter().try_for_each(|(key, it)| self.put(&format!("{name}.{key}"), it)),
            Value::Array(_) => "[a list]",
            Value::String(text) => text,
            Value::Null => "",
            plain => &plain.to_string(),
        };
        let column = match self.columns.get(name) {
            Some(&column) => column,
            None => *self.columns.entry(name.to_owned()).or_insert(self.table.add_column(name)?),
        };
        self.table.put(column, cell)
    }

    /// Records under a list of `names`. With none, the first record may be such a list.
    fn list(&mut self, names: &Value, items: &[Value]) -> Result<()> {
        fn header(names: &Value) -> Option<Vec<&str>> {
            names.as_array()?.iter().map(|name| name.as_str().filter(|name| name.parse::<f64>().is_err())).collect()
        }
        let (header, items) = match (header(names), items.first().and_then(header)) {
            (None, Some(first)) => (first, &items[1..]),
            (names, _) => (names.unwrap_or_default(), items),
        };
        items.iter().try_for_each(|item| self.row(None).record(&header, item))
    }

    fn object(&mut self, object: &Map<String, Value>) -> Result<()> {
        let mut lists: Vec<_> = object.iter().filter_map(|(name, value)| Some((name, value.as_array()?))).collect();
        let of_runs: Vec<_> = lists.iter().filter(|(_, items)| items.first().is_some_and(Value::is_object)).collect();
        let parts: Vec<_> = object.iter().filter_map(|(name, value)| Some((name, value.as_object()?))).collect();
        let is_like_first = |part: &Map<String, Value>| part.keys().any(|key| parts[0].1.contains_key(key));

        if object.contains_key("bench_report") || object.contains_key("bench_version") {
            return Err(self.table.error("this is a report, which `ideabench check` judges"));
        } else if let (Some(names), Some(Value::Array(data))) = (object.get("columns"), object.get("data")) {
            // pandas's "split" form.
            self.list(names, data)?;
        } else if !of_runs.is_empty() {
            // `{"runs": [...]}`, or a list of runs for each arm.
            for (arm, run) in of_runs.iter().flat_map(|(arm, runs)| runs.iter().map(move |run| (arm, run))) {
                self.row(None).record(&[], run)?;
                if of_runs.len() > 1 && run.get("arm").is_none() {
                    self.put("arm", &arm.as_str().into())?;
                }
            }
        } else if let Some(longest) = lists.iter().map(|(_, items)| items.len()).max() {
            // `{"baseline": [0.7, 0.8]}`.
            for row in 0..longest {
                self.row(None);
                lists.retain(|(_, items)| row < items.len());
                lists.iter().try_for_each(|(name, items)| self.put(name, &items[row]))?;
            }
        } else if object.keys().all(|key| key.parse::<u64>().is_ok()) {
            // `{"1": 0.7}` or `{"1": {"baseline": 0.7}}`: a row for each seed.
            for (seed, record) in object {
                self.row(None).put(KEY_COLUMN, &seed.as_str().into())?;
                self.record(&[], record)?;
            }
        } else if parts.len() > 1 && parts.iter().all(|(_, part)| is_like_first(part)) {
            // `{"baseline": {"1": 0.7}}`, which is also pandas's default.
            let mut seen = HashSet::new();
            for key in parts.iter().flat_map(|(_, part)| part.keys()).filter(|&key| seen.insert(key)) {
                self.row(None).put(KEY_COLUMN, &key.as_str().into())?;
                parts.iter().try_for_each(|(name, part)| part.get(key).map_or(Ok(()), |cell| self.put(name, cell)))?;
            }
        } else {
            let note = format!("it is read as one run, with the parts {}", listed(object.keys()));
            self.row(None).table.notes.extend(parts.first().map(|_| note));
            object.iter().try_for_each(|(name, value)| self.put(name, value))?;
        }
        Ok(())
    }
}

/// The place of the quote that closes the string which `bytes` is in.
fn end_of_string(bytes: &mut impl Iterator<Item = (usize, u8)>) -> Option<usize> {
    loop {
        match bytes.find(|&(_, byte)| byte == b'"' || byte == b'\\')? {
            (place, b'"') => return Some(place),
            _ => bytes.next(),
        };
    }
}
