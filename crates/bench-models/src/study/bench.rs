//! What the arms of a study have in common, and how one arm is made from it.

use std::collections::HashSet;
use std::sync::Arc;

use bench_core::{Arm, Config, Experiment, Fault, Knob};
use tch::Device;

use super::Study;
use crate::engine::{DataSource, ModelRecipe, processor, with_libtorch};
use crate::training::{Ingredients, Training};
use crate::{About, Error, LIBTORCH_VERSION, Lab, Result, Task, models, task};

/// Characters of the program's hash that stand for its version.
const CODE_VERSION_LENGTH: usize = 12;

pub(super) struct Bench {
    pub(super) study: Study,
    /// The study's idea, under the registry's name for it, which tells a hidden stock idea from the program's own.
    pub(super) about: About,
    pub(super) task: Arc<dyn Task>,
    pub(super) baseline: ModelRecipe,
    /// The recipe of the idea's arm.
    pub(super) own: ModelRecipe,
    /// The names of the knobs that the task and the ideas of either arm declare.
    declared: Vec<String>,
    /// The budget that the idea names for this track.
    budget: Option<Knob>,
    /// The budgets among which a pilot would choose.
    ladder: Vec<i64>,
}

impl Bench {
    pub(super) fn new(study: &Study, idea: &str) -> Result<Self> {
        let registry = &study.registry;
        let about = About { name: idea.to_owned(), ..registry.ideas.get(idea)?.about() };
        let source = study.source.clone().unwrap_or(DataSource::Track(about.own_track().to_owned()));
        let task = source.task(registry)?;
        let budget = about.budget.filter(|_| task.info().name() == about.own_track());
        let budget = budget.map(|budget| task::budget(task.info().metric(), budget));
        let sample = Fault::catch(|| registry.data.dataset(&source, task.as_ref(), Lab::SEED, study.scale))??;
        let model = study.model.as_deref().or(task.model()).unwrap_or(match sample.train() {
            train if train.tokens().is_some() => "gpt_tiny",
            train if train.inputs().ndim() == 3 => "rnn_small",
            _ => "mlp_tiny",
        });
        // A track of the user's own may not say that its examples recur.
        let shares_examples = || {
            let other = Fault::catch(|| task.generate(Lab::SEED - 1, study.scale))??;
            let known: HashSet<usize> = sample.test().ids().into_iter().collect();
            Ok::<_, Error>(other.test().ids().iter().any(|id| known.contains(id)))
        };
        let common = ModelRecipe {
            examples_recur: task.info().is_finite() || shares_examples()?,
            source,
            scale: study.scale,
            model: model.to_owned(),
            ideas: Vec::new(),
            hardware: study.hardware,
            init_draw: 0,
            ablation: None,
            probing: None,
        };
        let recipe = |idea: &[String]| ModelRecipe { ideas: [&study.shared, idea].concat(), ..common.clone() };
        let (baseline, own) = (recipe(study.against.as_slice()), recipe(&[idea.to_owned()]));
        let declared = [task.knobs(), Vec::from_iter(budget.clone()), about.knobs.clone(), knobs_of(study, &baseline)?];
        let declared = declared.iter().flatten().map(|knob| knob.name().to_owned()).collect();
        let ladder = task::budget_ladder(sample.train());
        Ok(Self { study: study.clone(), about, task, baseline, own, declared, budget, ladder })
    }

    pub(super) fn baseline_name(&self) -> &str {
        self.study.against.as_deref().unwrap_or("baseline")
    }

    /// An arm that has been rehearsed, which shows that its ideas fit the track and each other, give the
    /// right shapes, and do not peek.
    pub(super) fn arm(&self, name: &str, recipe: &ModelRecipe) -> Result<Arm> {
        let knobs = self.knobs(recipe)?;
        // A knob with no usable default is the plan's to fill in or refuse.
        if let Some(config) = default_config(&knobs) {
            self.try_out(name, recipe, config, Training::rehearse)?;
        }
        Ok(knobs.into_iter().fold(Arm::new(name, recipe.to_value()?), Arm::with_knob))
    }

    /// A run of `recipe` on the CPU, on a seed that judges nothing.
    pub(super) fn ingredients(&self, recipe: &ModelRecipe, config: Config) -> Result<Ingredients> {
        recipe.ingredients(&self.study.registry, Device::Cpu, Lab::SEED, config)
    }

    /// Starts such a run, and hands it to `work`.
    pub(super) fn try_out<T>(
        &self,
        name: &str,
        recipe: &ModelRecipe,
        config: Config,
        work: impl FnOnce(Training) -> Result<T>,
    ) -> Result<T> {
        let tried = || work(Training::start(&self.ingredients(recipe, config)?)?);
        with_libtorch(|| Fault::catch(tried)).map_err(|fault| Error::other(format!("{name} cannot start: {fault}")))?
    }

    /// What the model's knob `name` is called here. A stock model gives way to the program's own knob,
    /// in both arms, so that setting that knob resizes neither.
    pub(super) fn model_knob(&self, name: &str) -> String {
        let qualified = models::qualified(name);
        let is_taken = self.declared.iter().any(|declared| declared == name || *declared == qualified);
        if is_taken && self.study.registry.models.is_stock(&self.own.model) { qualified } else { name.to_owned() }
    }

    pub(super) fn knobs(&self, recipe: &ModelRecipe) -> Result<Vec<Knob>> {
        let of_model = self.study.registry.models.get(&recipe.model)?.knobs().into_iter();
        let of_model = of_model.map(|knob| knob.renamed(&self.model_knob(knob.name()))).collect();
        let knobs = task::overridden(task::knobs(self.task.as_ref()), of_model);
        let knobs = task::overridden(knobs, self.task.knobs());
        let (mut knobs, info) = (task::overridden(knobs, Vec::from_iter(self.budget.clone())), self.task.info());
        let of_task = knobs.len();
        for (index, name) in recipe.ideas.iter().enumerate() {
            let about = self.study.registry.ideas.get(name)?.about();
            if recipe.ideas[..index].contains(name) {
                return Err(Error::other(format!("{name} is given to one arm twice")));
            }
            if let Some(only) = about.track.as_ref().filter(|only| about.only_there && *only != info.name()) {
                return Err(Error::unfit(format!("{name} runs only on {only}, not on {}", info.name())));
            }
            let is_taken = |new: &&str| knobs[of_task..].iter().any(|known| known.name() == *new);
            if let Some(knob) = about.knobs.iter().map(Knob::name).find(is_taken) {
                return Err(Error::other(format!("{name} and an idea stacked with it both have a knob `{knob}`")));
            }
            knobs = task::overridden(knobs, about.knobs);
        }
        Ok(knobs)
    }

    /// Two arms on this track, with all that the report says about the track and the machine.
    pub(super) fn experiment(&self, baseline: Arm, idea: Arm) -> Experiment {
        let (study, info) = (&self.study, self.task.info());
        let mut experiment = Experiment::new(info.name(), info.metric().direction(), baseline, idea)
            .with_model(&self.own.model)
            .with_metric(info.metric().name())
            .with_references(info.references().clone())
            .with_shared_ideas(study.shared.clone())
            .with_scale(study.scale)
            .with_device(format!("{}: {}", study.hardware, processor(study.hardware).unwrap_or("unknown".to_owned())))
            .with_version("libtorch", LIBTORCH_VERSION);
        if let Ok(digest) = bench_core::executable_digest() {
            experiment = experiment.with_version("code", &digest[..CODE_VERSION_LENGTH]);
        }
        if self.own.examples_recur {
            experiment = experiment.with_finite_data();
        }
        let budget_knob = task::budget_knob(info.metric());
        if !self.declared.iter().any(|name| name == budget_knob) {
            experiment = experiment.with_budget_ladder(budget_knob, self.ladder.clone());
        }
        match &self.own.source {
            DataSource::Track(name) if study.registry.tasks.is_stock(name) => {
                experiment.with_classic_knobs(task::classic_knobs(self.task.as_ref()))
            }
            DataSource::Track(_) => experiment.with_custom_track(self.task.source_file(), info.domain()),
            DataSource::File(file) => {
                experiment =
                    experiment.with_custom_track(Some(info.name()), None).with_version("data", &file.fingerprint);
                let Ok(data) = study.registry.data.file(file) else { return experiment };
                let warnings = data.warnings().iter().map(|warning| format!("In the data, {warning}."));
                warnings.fold(experiment, Experiment::with_data_warning).with_version("dataset", data.identity())
            }
        }
    }
}

pub(super) fn default_config(knobs: &[Knob]) -> Option<Config> {
    knobs.iter().try_fold(Config::default(), |config, knob| Some(config.with(knob.name(), knob.default_value()?)))
}

/// The knobs that the ideas of `recipe` declare.
pub(super) fn knobs_of(study: &Study, recipe: &ModelRecipe) -> Result<Vec<Knob>> {
    let knobs = recipe.ideas.iter().map(|name| Ok(study.registry.ideas.get(name)?.about().knobs));
    Ok(knobs.collect::<Result<Vec<_>>>()?.concat())
}
