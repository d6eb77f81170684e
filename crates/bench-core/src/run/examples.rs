//! A run's test score on each example.

use std::fmt::Display;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use serde::{Deserialize, Serialize};

use super::fault::Fault;

/// The test score of each example, for [`Outcome::with_examples`](crate::Outcome::with_examples).
///
/// ```
/// use bench_core::{ExampleScores, Outcome};
///
/// let scores = ExampleScores::new([1.0, 0.0, 1.0, 1.0]).with_ids(["q1", "q2", "q3", "q4"])?;
/// let outcome = Outcome::new(0.7, f64::NAN).with_examples(scores.with_clusters(["a", "a", "b", "b"])?);
/// assert_eq!(outcome.test(), Some(0.75));
/// # Ok::<(), bench_core::Fault>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Packed", try_from = "Packed")]
pub struct ExampleScores {
    pub(crate) scores: Arc<[f64]>,
    pub(crate) ids: Option<Labels>,
    pub(crate) clusters: Option<Labels>,
}

impl ExampleScores {
    /// Scores whose place in the list says which example they belong to, in every run.
    pub fn new(scores: impl IntoIterator<Item = f64>) -> Self {
        Self { scores: scores.into_iter().collect(), ids: None, clusters: None }
    }

    /// Names the example of each score, for runs that test different examples or list them in another order.
    /// Scores with the same id are repeats of one example. Fails unless there is an id for each score.
    pub fn with_ids(self, ids: impl IntoIterator<Item = impl Display>) -> Result<Self, Fault> {
        Ok(Self { ids: Some(self.one_each(Labels::of(ids), "example ids")?), ..self })
    }

    /// Names each example's cluster: those that share their luck, such as the questions on one passage. Fails
    /// unless there is a cluster for each score.
    pub fn with_clusters(self, clusters: impl IntoIterator<Item = impl Display>) -> Result<Self, Fault> {
        Ok(Self { clusters: Some(self.one_each(Labels::of(clusters), "clusters")?), ..self })
    }

    fn one_each(&self, labels: Labels, what: &str) -> Result<Labels, Fault> {
        let (scores, count) = (self.scores.len(), labels.iter().count());
        if count != scores {
            return Err(Fault::new(format!("there are {scores} test scores but {count} {what}; give one for each")));
        }
        Ok(labels)
    }

    pub(crate) fn mean(&self) -> f64 {
        super::mean(&self.scores)
    }
}

/// A label on each line. Most runs of a study have the same, which are then in memory once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Labels(Arc<String>);

impl Labels {
    fn of(labels: impl IntoIterator<Item = impl Display>) -> Self {
        Self::shared(labels.into_iter().map(|label| label.to_string().replace('\n', "␤") + "\n").collect())
    }

    fn shared(lines: String) -> Self {
        static IN_USE: Mutex<Vec<Weak<String>>> = Mutex::new(Vec::new());
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|labels| labels.strong_count() > 0);
        let same = in_use.iter().filter_map(Weak::upgrade).find(|labels| **labels == lines);
        Self(same.unwrap_or_else(|| {
            let labels = Arc::new(lines);
            in_use.push(Arc::downgrade(&labels));
            labels
        }))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\n')
    }
}

/// The stored form: each list deflated, in base64. Scores are little-endian `f64`.
#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
struct Packed {
    scores: String,
    ids: Option<String>,
    clusters: Option<String>,
}

fn pack(bytes: &[u8]) -> String {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), Compression::fast());
    // Writing to memory cannot fail.
    BASE64_STANDARD.encode(encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap_or_default())
}

fn unpack(text: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    flate2::read::DeflateDecoder::new(&BASE64_STANDARD.decode(text)?[..]).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl From<ExampleScores> for Packed {
    fn from(examples: ExampleScores) -> Self {
        let scores: Vec<[u8; 8]> = examples.scores.iter().map(|score| score.to_le_bytes()).collect();
        let lines = |labels: Labels| pack(labels.0.as_bytes());
        Self {
            scores: pack(scores.as_flattened()),
            ids: examples.ids.map(lines),
            clusters: examples.clusters.map(lines),
        }
    }
}

impl TryFrom<Packed> for ExampleScores {
    type Error = Box<dyn std::error::Error>;

    fn try_from(packed: Packed) -> Result<Self, Self::Error> {
        let examples = Self::new(unpack(&packed.scores)?.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)));
        let labels = |text: String| -> Result<Labels, Self::Error> {
            Ok(examples.one_each(Labels::shared(String::from_utf8(unpack(&text)?)?), "labels")?)
        };
        let (ids, clusters) = (packed.ids.map(labels).transpose()?, packed.clusters.map(labels).transpose()?);
        Ok(Self { ids, clusters, ..examples })
    }
}
