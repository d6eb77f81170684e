//! A track made trainable.

use bench_core::Knob;
use bench_tracks::{DataTrack, Dynamics, Metric, Sequence, Split, Tabular, Track, Vision};
use tch::{Kind, Tensor};

use crate::error::expect_shape;
use crate::{Batch, Error, Result, Run, ops};

/// The budgets where neither a task nor a pilot chooses one.
const EPOCHS: i64 = 15;
const STEPS: i64 = 800;
const BATCH_SIZE: i64 = 64;
/// A pilot tries no longer run than this, unless the least budget is longer.
const MOST_CHOSEN_STEPS: i64 = 50_000;

/// How both arms train on a track. A custom track is a `Task`, which keeps the baseline free of the
/// idea's code. Every method has a default, so `impl Task for MyTrack {}` is enough to begin with.
#[allow(unused_variables)]
pub trait Task: Track {
    /// The name of the default model. With `None` it follows from an example's shape: `mlp_tiny` for
    /// features and images, `rnn_small` for sequences, `gpt_tiny` for tokens.
    fn model(&self) -> Option<&str> {
        None
    }

    /// Knobs of both arms. They add to, or take the place of, `lr`, `epochs`, `batch_size` and `weight_decay`.
    /// On tokens, `steps` and `context` stand in place of `epochs`. Without a knob of that name here, the pilot
    /// chooses how long to train.
    fn knobs(&self) -> Vec<Knob> {
        Vec::new()
    }

    /// Prepares a training batch, before any idea sees it.
    fn prepare(&self, batch: Batch, run: &mut Run) -> Result<Batch> {
        Ok(batch)
    }

    /// Replaces the training loss, which is the mean squared error for that metric, and cross-entropy for
    /// an error rate or bits. The tensors are as in [`Outputs::prediction`](crate::Outputs::prediction) and [`Batch`].
    fn loss(&self, outputs: &Tensor, targets: &Tensor) -> Result<Option<Tensor>> {
        Ok(None)
    }

    /// The source file, for the report's `custom_track`: `Some(file!())`.
    fn source_file(&self) -> Option<&str> {
        None
    }
}

/// The knob that sets how long a run trains.
pub(crate) fn budget_knob(metric: Metric) -> &'static str {
    if metric.is_in_bits() { "steps" } else { "epochs" }
}

/// The knob `epochs`, or on tokens `steps`, at this value.
pub(crate) fn budget(metric: Metric, value: i64) -> Knob {
    Knob::integer(budget_knob(metric), [value]).within(1.0, if metric.is_in_bits() { 1e9 } else { 1e6 })
}

/// The budgets among which a pilot chooses for training on `train`.
pub(crate) fn budget_ladder(train: &Split) -> Vec<i64> {
    if train.tokens().is_some() {
        return vec![STEPS / 4, STEPS, 4 * STEPS];
    }
    let steps_per_epoch = train.len().div_ceil(BATCH_SIZE as usize) as i64;
    let affordable = |&epochs: &i64| epochs == EPOCHS || epochs * steps_per_epoch <= MOST_CHOSEN_STEPS;
    [1, 4, 16, 64].into_iter().map(|times| times * EPOCHS).filter(affordable).collect()
}

/// The knobs of a stock track that `classic` replaces, each with the one that the earlier stand had.
pub(crate) fn classic_knobs(task: &dyn Task) -> Vec<[Knob; 2]> {
    let earlier = |knob: &Knob| match knob.name() {
        "lr" => Knob::log("lr", [0.001, 0.003, 0.009]),
        _ => budget(task.info().metric(), EPOCHS),
    };
    task.knobs().into_iter().map(|knob| [knob.clone(), earlier(&knob)]).collect()
}

/// The knobs of both arms: those that the trainer itself reads, and the task's own.
pub(crate) fn knobs(task: &dyn Task) -> Vec<Knob> {
    let count = |name, default, most| Knob::integer(name, [default]).within(1.0, most);
    let metric = task.info().metric();
    let mut knobs = match metric.is_in_bits() {
        true => vec![
            Knob::log("lr", [0.003, 0.01, 0.03]),
            budget(metric, STEPS),
            count("batch_size", 16, 1e5),
            count("context", 32, 1e5),
        ],
        false => {
            vec![Knob::log("lr", [0.001, 0.003, 0.01]), budget(metric, EPOCHS), count("batch_size", BATCH_SIZE, 1e9)]
        }
    };
    knobs.push(Knob::fixed("weight_decay", 0.0).within(0.0, f64::INFINITY));
    overridden(knobs, task.knobs())
}

/// `knobs` with each of `more` added, in place of any of the same name.
pub(crate) fn overridden(mut knobs: Vec<Knob>, more: Vec<Knob>) -> Vec<Knob> {
    for knob in more {
        match knobs.iter_mut().find(|known| known.name() == knob.name()) {
            Some(known) => *known = knob,
            None => knobs.push(knob),
        }
    }
    knobs
}

/// The task's loss, for a model's outputs and a batch's targets.
pub(crate) fn loss(task: &dyn Task, metric: Metric, outputs: &Tensor, targets: &Tensor) -> Result<Tensor> {
    let mut expected = targets.size();
    if metric.is_in_bits() {
        expected.extend(outputs.size().last());
    }
    expect_shape(outputs, &expected, || "the model's output".to_owned())?;
    if let Some(loss) = task.loss(outputs, targets)? {
        expect_shape(&loss, &[], || "the task's loss".to_owned())?;
        return Ok(loss);
    }
    Ok(match metric {
        Metric::ErrorRate => {
            let log_likelihood = outputs.f_log_softmax(-1, Kind::Float)?.f_mul(targets)?.f_sum(Kind::Float)?;
            log_likelihood.f_mul_scalar(-1.0 / targets.size()[0] as f64)?
        }
        Metric::BitsPerByte | Metric::BitsPerToken => ops::cross_entropy(outputs, targets)?,
        Metric::Mse => ops::mse(outputs, targets)?,
        other => return Err(Error::other(format!("the metric {} has no loss: give one in Task::loss", other.name()))),
    })
}

// Each stock budget is one at which twice as many epochs lower the tuned baseline's error by less than a fifth.

impl Task for Tabular {
    fn knobs(&self) -> Vec<Knob> {
        vec![Knob::log("lr", [0.003, 0.009, 0.027]), budget(Metric::Mse, 240)]
    }
}

impl Task for Dynamics {
    fn knobs(&self) -> Vec<Knob> {
        vec![budget(Metric::Mse, 120)]
    }
}

impl Task for Sequence {
    fn model(&self) -> Option<&str> {
        Some("transformer_tiny")
    }

    fn knobs(&self) -> Vec<Knob> {
        vec![budget(Metric::Mse, 30)]
    }
}

impl Task for Vision {
    fn model(&self) -> Option<&str> {
        Some("cnn_small")
    }

    fn knobs(&self) -> Vec<Knob> {
        vec![budget(Metric::ErrorRate, 30)]
    }
}

impl Task for DataTrack {}
