//! The value of one knob, and of all of an arm's knobs.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// The value of a knob.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(untagged)]
#[non_exhaustive]
pub enum KnobValue {
    /// A whole number, such as a depth.
    #[strum(to_string = "{0}")]
    Integer(i64),
    /// A real number, such as a learning rate.
    #[strum(to_string = "{0:?}")] // `Debug` keeps the point of 1.0 and gives tiny values an exponent.
    Number(f64),
    /// One of several named choices.
    #[strum(to_string = "{0}")]
    Word(String),
}

impl KnobValue {
    /// The value as a real number, unless it is a word.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Number(value) => Some(value),
            Self::Word(_) => None,
        }
    }

    /// The text that a program gets. YAML 1.1 reads `1e-5` as a word, so an exponent has a point before it and a sign.
    pub(crate) fn as_argument(&self) -> String {
        let text = self.to_string();
        let (Self::Number(_), Some((digits, exponent))) = (self, text.split_once('e')) else { return text };
        let point = if digits.contains('.') { "" } else { ".0" };
        let sign = if exponent.starts_with('-') { "" } else { "+" };
        format!("{digits}{point}e{sign}{exponent}")
    }
}

impl From<f64> for KnobValue {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<i64> for KnobValue {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<&str> for KnobValue {
    fn from(value: &str) -> Self {
        Self::Word(value.to_owned())
    }
}

/// A value for each knob of an arm.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Config(BTreeMap<String, KnobValue>);

impl Config {
    /// The same config with `name` set to `value`.
    pub fn with(mut self, name: impl Into<String>, value: impl Into<KnobValue>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    /// The value of a knob.
    pub fn get(&self, name: &str) -> Option<&KnobValue> {
        self.0.get(name)
    }

    /// The value of a numeric knob.
    pub fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.as_f64()
    }

    /// Every knob, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &KnobValue)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub(crate) fn to_json(&self) -> serde_json::Map<String, serde_json::Value> {
        self.iter().map(|(name, value)| (name.to_owned(), serde_json::json!(value))).collect()
    }
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.iter().map(|(name, value)| format!("{name}={value}")).collect();
        f.write_str(&if pairs.is_empty() { "no knobs".to_owned() } else { pairs.join(" ") })
    }
}
