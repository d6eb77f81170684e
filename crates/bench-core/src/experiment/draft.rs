//! Reads a spec from its sources, and merges them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toml::Spanned;

use super::options::Requirement;
use super::spec::{ExecutorName, Spec};
use crate::run::{named, split_values};
use crate::{Error, KnobValue, Protocol, Result};

/// The lists whose entries begin with a name. A source replaces only the entries that it names.
const NAMED_LISTS: [&str; 8] = ["ablation", "set", "tune", "env", "guard", "challenge", "ablate", "predict"];

/// Fields that answer the same question. A source that gives one replaces both.
const RIVALS: [[&str; 2]; 3] = [["seeds", "max_seeds"], ["fresh", "first_seed"], ["resume", "no_cache"]];

/// The fields of a [`Spec`] that one source gives. Each has been checked by itself.
///
/// ```
/// use bench_core::Draft;
///
/// let file = Draft::from_toml("ideabench.toml", "jobs = 2\ntune = { lr = [0.001, 0.003] }")?;
/// let keywords = Draft::of(&serde_json::json!({"jobs": 4}))?;
/// assert_eq!(keywords.over(file).spec()?.stand.jobs.map(usize::from), Some(4));
/// # Ok::<(), bench_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft(Map<String, Value>);

impl Draft {
    /// Takes the fields of anything that serialises as a table, such as flags or keywords. One that is null, false
    /// or an empty list counts as not given.
    pub fn of(source: &impl Serialize) -> Result<Self> {
        let mut draft = Self::default();
        for (key, value) in fields(source)?.into_iter().filter(|(_, value)| is_given(value)) {
            draft.add(&key, &value).map_err(|problem| Error::Input(format!("{}: {problem}", named(&key))))?;
        }
        Ok(draft)
    }

    /// Reads the text of a TOML file. Messages call it `name`.
    pub fn from_toml(name: &str, text: &str) -> Result<Self> {
        let text = &text.replace("\r\n", "\n"); // A string of several lines would keep them.
        let refuse = |offset: usize, problem: String| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            Error::Input(format!("{name}, line {line}: {problem}"))
        };
        let table: BTreeMap<Spanned<String>, Value> = toml::from_str(text)
            .map_err(|error| refuse(error.span().unwrap_or_default().start, error.message().to_owned()))?;
        let mut draft = Self::default();
        for (key, value) in &table {
            let (offset, key) = (key.span().start, key.get_ref());
            draft.add(key, value).map_err(|problem| refuse(offset, format!("`{key}`: {problem}")))?;
        }
        Ok(draft)
    }

    /// Both drafts as one. Where they give the same field, or name the same knob, variable or guard, this one wins.
    pub fn over(self, mut under: Self) -> Self {
        for rivals in RIVALS.iter().filter(|rivals| rivals.iter().any(|&key| self.0.contains_key(key))) {
            under.0.retain(|key, _| !rivals.contains(&key.as_str()));
        }
        for key in NAMED_LISTS {
            // A knob is either set or tuned.
            let rivals = if ["set", "tune"].contains(&key) { vec!["set", "tune"] } else { vec![key] };
            let taken: Vec<_> = rivals.into_iter().flat_map(|key| self.names_in(key)).collect();
            if let Some(Value::Array(entries)) = under.0.get_mut(key) {
                entries.retain(|entry| !taken.contains(&name_of(key, entry)));
            }
        }
        for (key, value) in self.0 {
            match (under.0.get_mut(&key), value) {
                (Some(Value::Array(kept)), Value::Array(added)) if NAMED_LISTS.contains(&&*key) => kept.extend(added),
                (_, value) => drop(under.0.insert(key, value)),
            }
        }
        under
    }

    /// The fields that are given.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Takes a field out.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key)
    }

    /// The spec, unless its fields contradict each other.
    pub fn spec(&self) -> Result<Spec> {
        let mut spec = Spec::deserialize(&self.0).map_err(|error| Error::Input(error.to_string()))?;
        // Built-in models bring their own grids. A command has only those that are given.
        let has_commands = spec.arms.command.is_some() || spec.arms.baseline.is_some();
        if has_commands && !self.0.contains_key("protocol") && self.names_in("tune").is_empty() {
            spec.options.protocol = Protocol::Fixed;
        }
        spec.options.vets |= !spec.options.challenges.is_empty();
        if let Some(ladder) = spec.options.budget.take() {
            spec.options = spec.options.budget(ladder);
        }

        let Spec { options, stand, .. } = &spec;
        let (field, problem) = match options.require {
            Some(Requirement::Holds) if !options.vets => ("require", format!("holds needs {}", named("vet"))),
            Some(Requirement::Equivalent) if options.margin.is_none() => {
                ("require", format!("equivalent needs {}", named("margin")))
            }
            _ if stand.resume && stand.no_cache => ("resume", format!("it cannot be used with {}", named("no_cache"))),
            // This keeps a study that was meant for the cluster from running on its login node.
            _ if !stand.sbatch.is_empty() && stand.executor != ExecutorName::Slurm => {
                ("sbatch", format!("it needs {} slurm", named("executor")))
            }
            _ => return Ok(spec),
        };
        Err(Error::option(field, problem))
    }

    fn names_in(&self, key: &str) -> Vec<&str> {
        self.0.get(key).and_then(Value::as_array).into_iter().flatten().map(|entry| name_of(key, entry)).collect()
    }

    fn add(&mut self, key: &str, value: &Value) -> Result<(), String> {
        let blank = json!(Spec::default());
        let value = match (blank.get(key), value) {
            (None, _) => return Err(unknown(key, &blank)),
            // This is what becomes of TOML's `inf` and `nan`.
            (_, Value::Null) => return Err("it is not a finite number".to_owned()),
            (Some(Value::Array(_)), _) => json!(entries(key, value)?),
            _ if ["margin", "budget"].contains(&key) => json!(entries(key, value)?.join(",")),
            _ => value.clone(),
        };
        if value == "" || (key == "name" && value.as_array().is_some_and(|names| names.contains(&json!("")))) {
            return Err("it is empty".to_owned());
        }
        if let Err(error) = Spec::deserialize(json!({key: value})) {
            return Err(error.to_string().trim_start_matches(&format!("{}: ", named(key))).to_owned());
        }
        self.0.insert(key.to_owned(), value);
        Ok(())
    }
}

/// Part of a spec as the words of a command line: `max_seeds` is `--max-seeds`, and a list repeats its option.
pub fn option_words(part: &impl Serialize) -> Vec<String> {
    let mut words = Vec::new();
    for (key, value) in fields(part).unwrap_or_default().into_iter().filter(|(_, value)| is_given(value)) {
        let option = crate::run::as_flag(&key);
        for value in value.as_array().cloned().unwrap_or_else(|| vec![value]) {
            match value.as_str().map_or_else(|| value.to_string(), str::to_owned) {
                _ if value == true => words.push(option.clone()),
                text if text.starts_with('-') => words.push(format!("{option}={text}")),
                text => words.extend([option.clone(), text]),
            }
        }
    }
    words
}

fn fields(source: &impl Serialize) -> Result<Map<String, Value>> {
    serde_json::to_value(source).and_then(Map::deserialize).map_err(|error| Error::Input(error.to_string()))
}

fn is_given(value: &Value) -> bool {
    !value.is_null() && *value != false && *value != json!([])
}

fn name_of<'a>(key: &str, entry: &'a Value) -> &'a str {
    let end = if ["challenge", "ablate"].contains(&key) { ':' } else { '=' };
    entry.as_str().and_then(|text| text.split(end).next()).unwrap_or_default().trim()
}

fn unknown(key: &str, blank: &Value) -> String {
    let known = blank.as_object().into_iter().flat_map(Map::keys);
    let likeness = |known: &&String| strsim::jaro_winkler(key, known);
    match known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|nearest| likeness(nearest) > 0.8) {
        Some(nearest) => format!("there is no such option; the nearest is `{nearest}`"),
        None => "there is no such option".to_owned(),
    }
}

/// A list as a command line would give it. `{ lr = [1, 2] }` is `lr=1,2`, and `{ big = { width = 9 } }` is `big:width=9`.
fn entries(key: &str, value: &Value) -> Result<Vec<String>, String> {
    let entry = |(name, value): (&String, &Value)| match value {
        // In TOML, every key below `[env]` belongs to it.
        _ if key == "env" && json!(Spec::default()).get(name).is_some() => {
            Err(format!("`{name}` is an option; put it above [env], or write the variable as \"{name}=...\" in a list"))
        }
        Value::Array(grid) if ["tune", "budget"].contains(&key) => {
            let values = grid.iter().map(text).collect::<Result<Vec<_>, _>>()?;
            match values.iter().find(|value| !split_values(name, value).is_ok_and(|parts| parts.len() == 1)) {
                Some(value) => Err(format!("the value `{value}` of `{name}` has a bare comma, quote or bracket")),
                None => Ok(format!("{name}={}", values.join(","))),
            }
        }
        Value::Object(_) if ["challenge", "ablate"].contains(&key) => {
            Ok(format!("{name}:{}", entries("set", value)?.join(",")))
        }
        Value::Object(_) => Err(format!("`{name}` is a table; a name with a dot needs quotes, as in \"idea.lr\"")),
        _ => Ok(format!("{name}={}", text(value)?)),
    };
    match value {
        Value::Object(table) => table.iter().map(entry).collect(),
        Value::Array(list) => list.iter().map(text).collect(),
        _ => Ok(vec![text(value)?]),
    }
}

fn text(value: &Value) -> Result<String, String> {
    match (value, value.as_f64()) {
        (Value::Null, _) => Err("one of its values is not a finite number".to_owned()),
        (Value::String(text), _) => Ok(text.clone()),
        (_, Some(number)) if value.is_f64() => Ok(KnobValue::Number(number).as_argument()),
        _ => Ok(value.to_string()),
    }
}
