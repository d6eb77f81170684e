//! What a study compares, what the idea claims, and how the user wants it run.

mod claims;
mod draft;
mod options;
mod spec;

use std::collections::BTreeMap;
use std::sync::Arc;

use bench_tracks::References;
use serde_json::Value;

pub use claims::{Control, MathCheck, Prediction};
pub use draft::{Draft, option_words};
pub use options::{Options, Requirement};
pub use spec::{ArmSpec, ExecutorName, SPEC_FILE, Spec, StandSpec};

use crate::Direction;
use crate::report::{Code, CustomTrack, Guard, Warning};
use crate::run::{Config, Fault, Knob, named};

/// One side of a comparison: something to train, and its knobs.
#[derive(Clone, Debug)]
pub struct Arm {
    pub(crate) name: String,
    pub(crate) recipe: Arc<Value>,
    pub(crate) knobs: Vec<Knob>,
    pub(crate) probing: Option<Probing>,
}

#[derive(Clone, Debug)]
pub(crate) struct Probing {
    pub(crate) recipe: Arc<Value>,
    pub(crate) rehearsal: Arc<Value>,
}

impl Arm {
    /// An arm whose runs carry `recipe` to the [`Trainer`](crate::Trainer). Arms with equal recipes
    /// share their runs.
    pub fn new(name: impl Into<String>, recipe: Value) -> Self {
        Self { name: name.into(), recipe: Arc::new(recipe), knobs: Vec::new(), probing: None }
    }

    /// Adds a knob, in place of any of the same name.
    pub fn with_knob(mut self, knob: Knob) -> Self {
        match self.knobs.iter_mut().find(|known| known.name() == knob.name()) {
            Some(known) => *known = knob,
            None => self.knobs.push(knob),
        }
        self
    }

    /// Measures probes by training each seed's chosen config again with `recipe`. `rehearsal` is a
    /// short run with the same probes, made first so that a broken probe fails before the long work.
    /// Without this, the probes are those of the chosen run itself.
    pub fn with_probing(self, recipe: Value, rehearsal: Value) -> Self {
        Self { probing: Some(Probing { recipe: Arc::new(recipe), rehearsal: Arc::new(rehearsal) }), ..self }
    }
}

/// A baseline and an idea on a track, with everything that the report says about them.
#[derive(Clone, Debug, derive_setters::Setters)]
#[setters(generate = false, prefix = "with_", strip_option)]
pub struct Experiment {
    pub(crate) track: String,
    pub(crate) direction: Direction,
    pub(crate) baseline: Arm,
    pub(crate) idea: Arm,
    pub(crate) ablations: Vec<Arm>,
    pub(crate) predictions: Vec<Prediction>,
    pub(crate) math_checks: Vec<MathCheck>,
    pub(crate) guards: Vec<Guard>,
    pub(crate) warnings: Vec<Warning>,
    /// Names the model.
    #[setters(generate, into)]
    pub(crate) model: String,
    /// Names the metric.
    #[setters(generate, into)]
    pub(crate) metric: String,
    /// Names the ideas that both arms have.
    #[setters(generate)]
    pub(crate) shared_ideas: Vec<String>,
    /// Gives the track's reference scores.
    #[setters(generate)]
    pub(crate) references: References,
    /// Says what a failed run scores when its outcome brings no trivial score.
    #[setters(generate)]
    pub(crate) worst: Option<f64>,
    /// Says that every seed draws from the same finite set of examples.
    #[setters(generate, bool)]
    pub(crate) finite_data: bool,
    /// Records by what factor the track's training data was multiplied.
    #[setters(generate)]
    pub(crate) scale: f64,
    pub(crate) budget_ladder: Option<(String, Vec<i64>)>,
    /// Under `classic`, which repeats the earlier stand's studies, an arm that has the first knob of one of these
    /// pairs gets the second.
    #[setters(generate)]
    pub(crate) classic_knobs: Vec<[Knob; 2]>,
    pub(crate) custom_track: Option<CustomTrack>,
    /// Says why this track suits the idea.
    #[setters(generate, into)]
    pub(crate) justification: Option<String>,
    pub(crate) limitations: Vec<String>,
    pub(crate) versions: BTreeMap<String, String>,
    /// Records what the runs are trained on.
    #[setters(generate, into)]
    pub(crate) device: Option<String>,
    /// Gives the words of a command that describes this experiment. The report's `how_to_run` is
    /// these and the protocol's options; without them it is this program's own command line.
    #[setters(generate)]
    pub(crate) command: Option<Vec<String>>,
    /// Keeps the idea's source, or its diff, in the report.
    #[setters(generate, into)]
    pub(crate) source: Option<String>,
    pub(crate) variants: Arc<dyn Variants>,
}

impl Experiment {
    /// Compares two arms on `track`, which also names the family of attempts in the ledger.
    pub fn new(track: impl Into<String>, direction: Direction, baseline: Arm, idea: Arm) -> Self {
        Self {
            track: track.into(),
            direction,
            baseline,
            idea,
            ablations: Vec::new(),
            predictions: Vec::new(),
            math_checks: Vec::new(),
            guards: Vec::new(),
            warnings: Vec::new(),
            model: "unnamed".to_owned(),
            metric: "score".to_owned(),
            shared_ideas: Vec::new(),
            references: References::default(),
            worst: None,
            finite_data: false,
            scale: 1.0,
            budget_ladder: None,
            classic_knobs: Vec::new(),
            custom_track: None,
            justification: None,
            limitations: Vec::new(),
            versions: BTreeMap::new(),
            device: None,
            command: None,
            source: None,
            variants: Arc::new(()),
        }
    }

    /// The track's name.
    pub fn track(&self) -> &str {
        &self.track
    }

    /// The idea's name.
    pub fn idea(&self) -> &str {
        &self.idea.name
    }

    /// Adds a sign that the data was misread, as the warning `doubtful_data`.
    pub fn with_data_warning(mut self, message: impl Into<String>) -> Self {
        self.warnings.push(Warning::of(Code::DoubtfulData, message));
        self
    }

    /// Limits how far another metric of the runs may move.
    pub fn with_guard(mut self, guard: Guard) -> Self {
        self.guards.push(guard);
        self
    }

    /// Lets the pilot of `strict` choose a knob that sets how long a run trains, unless the user sets it. It climbs
    /// these rising values for as long as the baseline clearly improves.
    pub fn with_budget_ladder(self, knob: impl Into<String>, values: impl IntoIterator<Item = i64>) -> Self {
        Self { budget_ladder: Some((knob.into(), values.into_iter().collect())), ..self }
    }

    pub(crate) fn for_classic(mut self) -> Self {
        let arms = [&mut self.baseline, &mut self.idea].into_iter().chain(&mut self.ablations);
        for knob in arms.flat_map(|arm| &mut arm.knobs) {
            if let Some([_, earlier]) = self.classic_knobs.iter().find(|[usual, _]| usual == knob) {
                *knob = earlier.clone();
            }
        }
        self
    }

    /// Says that the track is the idea's own, and where it is defined.
    pub fn with_custom_track(self, file: Option<&str>, domain: Option<&str>) -> Self {
        let (name, file, domain) = (self.track.clone(), file.map(str::to_owned), domain.map(str::to_owned));
        Self { custom_track: Some(CustomTrack { name, file, domain, ..CustomTrack::default() }), ..self }
    }

    /// Adds a sentence to the report's limitations.
    pub fn with_limitation(mut self, limitation: impl Into<String>) -> Self {
        self.limitations.push(limitation.into());
        self
    }

    /// Adds an arm that predictions can name as their control. It is tuned like the others.
    pub fn with_ablation(mut self, arm: Arm) -> Self {
        self.ablations.push(arm);
        self
    }

    /// Says in which other settings the arms can be run, to vet the idea.
    pub fn with_variants(self, variants: impl Variants + 'static) -> Self {
        Self { variants: Arc::new(variants), ..self }
    }

    /// Adds a prediction.
    pub fn with_prediction(mut self, prediction: Prediction) -> Self {
        self.predictions.push(prediction);
        self
    }

    /// Adds the result of a math check. One that failed rules out a win.
    pub fn with_math_check(mut self, check: MathCheck) -> Self {
        self.math_checks.push(check);
        self
    }

    /// Records the version of something that the scores depend on. `code` is the idea's own.
    pub fn with_version(mut self, of: impl Into<String>, version: impl Into<String>) -> Self {
        self.versions.insert(of.into(), version.into());
        self
    }
}

/// How [`Options::vet`](crate::Options::vet) may vary an experiment. A challenge for which it gets no answer is
/// skipped, and the report gives the [`Fault`] as the reason.
pub trait Variants: Send + Sync {
    /// The knob that sets how long a run trains.
    fn budget_knob(&self) -> Option<String> {
        None
    }

    /// The whole-number knob that widens the baseline's model.
    fn width_knob(&self) -> Option<String> {
        None
    }

    /// Whether that knob widens the idea's model too.
    fn widens_idea(&self) -> bool {
        true
    }

    /// The parameters of the baseline's model with this config; `None` if no such model can be built.
    fn baseline_parameters(&self, config: &Config) -> Option<u64> {
        let _ = config;
        None
    }

    /// The same arms on `factor` times the training data.
    fn with_more_data(&self, factor: f64) -> Result<Experiment, Fault> {
        let _ = factor;
        Err(Fault::new(format!("its data is its own; {} can set a knob for that", named("challenge"))))
    }

    /// The known tricks that suit the experiment, and that its baseline lacks.
    fn tricks(&self) -> Result<Vec<String>, Fault> {
        Ok(Vec::new())
    }

    /// The same arms with some of those [`tricks`](Self::tricks). The idea does without any whose job it does itself.
    fn with_tricks(&self, tricks: &[String]) -> Result<Experiment, Fault> {
        Err(Fault::new(format!("it cannot be given {}", tricks.join(", "))))
    }
}

/// An experiment that offers nothing but its knobs.
impl Variants for () {}

impl std::fmt::Debug for dyn Variants {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Variants")
    }
}
