//! An arm as data, so that a worker can rebuild it and the store can key it.

use std::sync::Arc;

use bench_core::Config;
use serde::{Deserialize, Serialize};
use tch::Device;

use super::cache::DataSource;
use crate::training::{Ingredients, Starter};
use crate::{Error, Hardware, Registry, Result, Run, Task};

/// A baseline's recipe does not mention the idea that it is compared with, so ideas share its runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "model")]
pub(crate) struct ModelRecipe {
    pub(crate) source: DataSource,
    pub(crate) scale: f64,
    /// Whether seeds share test examples. If not, the seeds' scores hold the examples' luck already.
    #[serde(default)]
    pub(crate) examples_recur: bool,
    pub(crate) model: String,
    /// The shared ideas, then the arm's own.
    pub(crate) ideas: Vec<String>,
    pub(crate) hardware: Hardware,
    /// 0, except in calibration's A/A arm.
    pub(crate) init_draw: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ablation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) probing: Option<ProbeRequest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ProbeRequest {
    /// Whose probes these are.
    pub(crate) idea: String,
    pub(crate) has_idea: bool,
    pub(crate) untrained: bool,
    pub(crate) rehearsal: bool,
}

impl DataSource {
    pub(crate) fn task(&self, registry: &Registry) -> Result<Arc<dyn Task>> {
        match self {
            Self::Track(name) => registry.tasks.get(name),
            Self::File(file) => Ok(registry.data.file(file)?),
        }
    }
}

impl ModelRecipe {
    pub(crate) fn ingredients(
        &self,
        registry: &Registry,
        device: Device,
        seed: u64,
        config: Config,
    ) -> Result<Ingredients> {
        let starter = |name: &String| {
            let idea = registry.ideas.get(name)?;
            Ok((name.clone(), Arc::new(move |run: &Run| idea.start(run)) as Starter))
        };
        let task = self.source.task(registry)?;
        Ok(Ingredients {
            data: registry.data.dataset(&self.source, task.as_ref(), seed, self.scale)?,
            seed,
            config,
            task,
            model: registry.models.get(&self.model)?,
            ideas: self.ideas.iter().map(starter).collect::<Result<_>>()?,
            ablation: self.ablation.clone(),
            init_draw: self.init_draw,
            scale: self.scale,
            device,
        })
    }

    pub(crate) fn to_value(&self) -> Result<serde_json::Value> {
        serde_json::to_value(self).map_err(Error::other)
    }
}
