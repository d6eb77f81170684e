//! An idea, and how it describes itself.

use std::panic::Location;
use std::path::PathBuf;

use bench_core::{Knob, MathCheck, Prediction};

use crate::{Hooks, Lab, Probes, Result, Run, Subject};

/// A change to a model or its training.
///
/// An idea is stateless, and its code is all that identifies it: whatever can change between two runs
/// of the same program must be a knob, or be declared with [`About::reads_file`] or
/// [`About::reads_variable`]. Otherwise the store would hand back stale runs.
#[allow(unused_variables)]
pub trait Idea: Send + Sync {
    /// Its name, knobs and claims.
    fn about(&self) -> About;

    /// Makes the state of one training run.
    fn start(&self, run: &Run) -> Result<Box<dyn Hooks>>;

    /// Tests the implementation against identities or bounds, before anything is trained.
    fn math_checks(&self, lab: &Lab) -> Result<Vec<MathCheck>> {
        Ok(Vec::new())
    }

    /// Measures a model of any arm. It is called only if the idea declares a prediction.
    fn probe(&self, subject: &mut Subject) -> Result<Probes> {
        Ok(Probes::default())
    }
}

impl Idea for Box<dyn Idea> {
    fn about(&self) -> About {
        (**self).about()
    }

    fn start(&self, run: &Run) -> Result<Box<dyn Hooks>> {
        (**self).start(run)
    }

    fn math_checks(&self, lab: &Lab) -> Result<Vec<MathCheck>> {
        (**self).math_checks(lab)
    }

    fn probe(&self, subject: &mut Subject) -> Result<Probes> {
        (**self).probe(subject)
    }
}

/// What an idea says about itself.
#[derive(Clone, Debug, Default, derive_setters::Setters)]
#[setters(generate = false, strip_option)]
pub struct About {
    pub(crate) name: String,
    /// Says in a line what the idea does.
    #[setters(generate, into)]
    pub(crate) summary: String,
    /// Names the track that it runs on when the user names none. The default is `tabular`.
    #[setters(generate, into)]
    pub(crate) track: Option<String>,
    pub(crate) only_there: bool,
    /// Says why that track suits the idea.
    #[setters(generate, into, rename = "track_justification")]
    pub(crate) justification: Option<String>,
    /// Sets the `epochs`, or on tokens the `steps`, of both arms on that track, unless the user sets them.
    #[setters(generate)]
    pub(crate) budget: Option<i64>,
    /// Where it was written, as the compiler names that file.
    pub(crate) source_file: &'static str,
    pub(crate) knobs: Vec<Knob>,
    pub(crate) predictions: Vec<Prediction>,
    pub(crate) limitations: Vec<String>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) variables: Vec<String>,
}

impl About {
    /// An idea of this name: letters, digits, `_` and `-`. Reports keep the file that calls this as its source.
    #[track_caller]
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), source_file: Location::caller().file(), ..Self::default() }
    }

    /// As [`track`](Self::track), and refuses every other.
    pub fn only_on(self, track: impl Into<String>) -> Self {
        Self { only_there: true, ..self.track(track) }
    }

    /// Declares a knob. One named like a knob of the task, such as `lr`, takes its place in this arm.
    pub fn knob(mut self, knob: Knob) -> Self {
        self.knobs.push(knob);
        self
    }

    /// Declares a prediction about a probe. For an ablation, see [`Run::ablation`].
    pub fn predicts(mut self, prediction: Prediction) -> Self {
        self.predictions.push(prediction);
        self
    }

    /// Adds a sentence to the report's limitations.
    pub fn limitation(mut self, limitation: impl Into<String>) -> Self {
        self.limitations.push(limitation.into());
        self
    }

    /// Declares a file that the idea reads, so that stored runs are not reused after it changes.
    pub fn reads_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.push(path.into());
        self
    }

    /// Declares an environment variable that the idea reads, to the same end.
    pub fn reads_variable(mut self, name: impl Into<String>) -> Self {
        self.variables.push(name.into());
        self
    }

    pub(crate) fn own_track(&self) -> &str {
        self.track.as_deref().unwrap_or("tabular")
    }
}
