//! A study of one idea, for a program that wants a typed report and no command line.

mod bench;
mod builder;
mod variants;

use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use bench_core::{Arm, CalibrationArms, Control, Experiment, Fault, MathCheck, Options, Report, Stand};
use bench_tracks::Dataset;

use crate::engine::{ModelRecipe, ProbeRequest, with_libtorch};
use crate::{Error, Lab, Result};
use bench::{Bench, default_config};
pub use builder::Study;

/// The share of the training data that calibration's handicapped arm gets.
const HANDICAP: f64 = 0.5;

impl Study {
    /// Runs the study with no store, and inline unless `main` has called [`crate::Registry::serve_if_worker`].
    /// For anything else, give [`experiment`](Self::experiment) to a [`stand`](Self::stand).
    pub fn run(&self, options: &Options) -> Result<Report> {
        self.hardware.check()?;
        let stand = self.stand();
        Ok(stand.run(&stand.plan(self.experiment()?, options)?)?)
    }

    /// A stand that can train this study.
    pub fn stand(&self) -> Stand {
        Stand::new(self.registry.clone())
    }

    /// Describes the study for a [`Stand`]. It trains each arm for two steps and runs the math checks,
    /// so an idea that does not fit fails here, with [`Error::Unfit`]. A math check that came out
    /// wrong keeps the idea from winning.
    pub fn experiment(&self) -> Result<Experiment> {
        self.registry.check()?;
        let name = self.idea.clone().or_else(|| self.registry.first_own_idea()).ok_or_else(|| {
            Error::other(format!("name an idea; the known ones are: {}", self.registry.ideas.names().join(", ")))
        })?;
        let bench = Bench::new(self, &name)?;
        let about = &bench.about;
        let mut experiment = bench.with_predictions()?;
        experiment = bench.math_checks()?.into_iter().fold(experiment, Experiment::with_math_check);
        if !self.registry.ideas.is_stock(&name) {
            experiment = source(about.source_file).into_iter().fold(experiment, Experiment::with_source);
        }
        // The justification is written for the idea's own track, and would be untrue of another.
        if about.own_track() == bench.task.info().name() {
            experiment = about.justification.iter().fold(experiment, Experiment::with_justification);
        }
        Ok(about.limitations.iter().fold(experiment, Experiment::with_limitation).with_variants(bench))
    }

    /// The experiments of a calibration on this study's track and baseline. Its idea plays no part.
    pub fn calibration_arms(&self) -> Result<CalibrationArms> {
        self.registry.check()?;
        let bench = Bench::new(self, &self.registry.ideas.stock_name("noop"))?;
        let (baseline, baseline_arm) = (bench.baseline.clone(), bench.arm(bench.baseline_name(), &bench.baseline)?);
        let against_baseline =
            |name, recipe| Ok::<_, Error>(bench.experiment(baseline_arm.clone(), bench.arm(name, &recipe)?));
        let (mut redrawn, mut placebo, mut handicapped) = (baseline.clone(), baseline.clone(), baseline);
        redrawn.init_draw = 1;
        placebo.ideas.push(self.registry.ideas.stock_name("lr_placebo"));
        handicapped.scale *= HANDICAP;
        Ok(CalibrationArms::new(
            against_baseline("other initial weights", redrawn)?,
            against_baseline("lr_placebo", placebo)?,
            against_baseline("half the data", handicapped)?,
        ))
    }
}

impl Bench {
    /// The two arms and the ablations, each with the probes that the idea's predictions need of it.
    fn with_predictions(&self) -> Result<Experiment> {
        let (name, predictions) = (&self.about.name, &self.about.predictions);
        let controls = |control: Control| predictions.iter().any(|prediction| *prediction.control() == control);
        let probed = |arm: Arm, recipe: &ModelRecipe, has_idea, untrained| {
            let probing = |rehearsal| Some(ProbeRequest { idea: name.clone(), has_idea, untrained, rehearsal });
            let recipe = |rehearsal| ModelRecipe { probing: probing(rehearsal), ..recipe.clone() }.to_value();
            Ok::<_, Error>(arm.with_probing(recipe(false)?, recipe(true)?))
        };
        let (mut baseline, mut own) = (self.arm(self.baseline_name(), &self.baseline)?, self.arm(name, &self.own)?);
        if controls(Control::Baseline) {
            baseline = probed(baseline, &self.baseline, false, false)?;
        }
        if !predictions.is_empty() {
            own = probed(own, &self.own, true, controls(Control::Untrained))?;
        }
        let (mut experiment, mut ablations) = (self.experiment(baseline, own), Vec::new());
        for prediction in predictions {
            if let Control::Ablation(name) = prediction.control()
                && !ablations.contains(&name)
            {
                ablations.push(name);
                let recipe = ModelRecipe { ablation: Some(name.clone()), ..self.own.clone() };
                experiment = experiment.with_ablation(probed(self.arm(name, &recipe)?, &recipe, true, false)?);
            }
            experiment = experiment.with_prediction(prediction.clone());
        }
        Ok(experiment)
    }

    /// Their lab holds no test example.
    fn math_checks(&self) -> Result<Vec<MathCheck>> {
        let mut setup = self.ingredients(&self.own, default_config(&self.knobs(&self.own)?).unwrap_or_default())?;
        let (train, validation) = (setup.data.train(), setup.data.validation());
        let data = Dataset::new(train.clone(), validation.clone(), validation.clone())?;
        setup.data = Arc::new(if setup.data.output_scaling().is_some() { data.with_output_scaling() } else { data });
        let (name, lab) = (&self.about.name, Lab(setup));
        let idea = self.study.registry.ideas.get(name)?;
        let checks =
            with_libtorch(|| Fault::catch(|| idea.math_checks(&lab))).unwrap_or_else(|fault| Err(fault.into()));
        checks.map_err(|error| Error::other(format!("the math checks of {name} failed: {error}")))
    }
}

/// The text of a source file, if it is still as this program was built from it. The compiler names a file from the
/// root of its workspace, which is usually above the program or the working folder.
fn source(file: &str) -> Option<String> {
    let (program, here) = (env::current_exe().ok()?, env::current_dir().ok()?);
    let path = program.ancestors().chain(here.ancestors()).map(|root| root.join(file)).find(|path| path.is_file())?;
    let written = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
    (written(&path)? <= written(&program)?).then(|| fs::read_to_string(path).ok())?
}
