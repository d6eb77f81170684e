//! The training loop and the evaluation of one run.

use std::collections::HashMap;
use std::sync::Arc;

use bench_core::{Config, Context};
use bench_tracks::{Dataset, Metric, Split};
use ndarray::Array2;
use rand::seq::SliceRandom;
use tch::{Device, Kind, Tensor};

use super::blocks::Blocks;
use super::stack::transform_inputs;
use super::{Batch, Examples, Network, Outputs, Stack, Step, Stepper};
use crate::{Error, Idea, Model, Result, Run, Shape, Task};

/// Examples in one forward pass of an evaluation: few enough that the activations stay in cache.
const EVALUATION_BATCH: usize = 128;
/// A learning curve has a point for each epoch, or for each of this many stretches of a longer run.
const CURVE_POINTS: u64 = 100;

/// What is to be trained, apart from the seed and the config.
#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) task: Arc<dyn Task>,
    pub(crate) model: Arc<dyn Model>,
    /// The shared ideas, then the arm's own.
    pub(crate) ideas: Vec<(String, Arc<dyn Idea>)>,
    /// An ablation of the last idea.
    pub(crate) ablation: Option<String>,
    pub(crate) init_draw: u32,
    pub(crate) device: Device,
}

/// One run in progress.
pub(crate) struct Training {
    pub(crate) run: Run,
    pub(crate) network: Network,
    pub(crate) passes: u64,
    pub(crate) data: Arc<Dataset>,
    pub(super) stack: Stack,
    pub(super) blocks: Blocks,
    pub(crate) task: Arc<dyn Task>,
    pub(crate) metric: Metric,
    pub(super) weight_decay: f64,
    stepper: Option<Box<dyn Stepper>>,
    batch_size: usize,
    base_rate: f64,
    has_moved: bool,
}

impl Training {
    /// Starts the ideas and builds the model. The caller holds libtorch's lock.
    pub(crate) fn start(setup: &Setup, data: Arc<Dataset>, seed: u64, config: Config) -> Result<Self> {
        // For ideas that use libtorch's own dropout or `randn`.
        tch::manual_seed(seed as i64);
        let (info, train) = (setup.task.info(), data.train());
        let input = train.inputs().shape()[1..].iter().map(|&size| size as i64).collect();
        let mut run = Run {
            seed,
            config,
            track: info.name().to_owned(),
            model: setup.model.name().to_owned(),
            shape: Shape { input, outputs: train.targets().width() as i64 },
            device: setup.device,
            ablation: None,
            training: false,
            step: 0,
            steps_per_epoch: 0,
            total_steps: 0,
            streams: HashMap::new(),
        };
        let count = |name| match run.integer(name)? {
            value @ 1.. => Ok(value as u64),
            value => Err(Error::other(format!("knob `{name}` is {value}; it must be at least 1"))),
        };
        let (epochs, batch_size) = (count("epochs")?, count("batch_size")?);
        run.steps_per_epoch = (train.len() as u64).div_ceil(batch_size);
        run.total_steps = run.steps_per_epoch.saturating_mul(epochs);
        let (base_rate, weight_decay) = (run.knob("lr")?, run.knob("weight_decay")?);
        if base_rate <= 0.0 {
            return Err(Error::other(format!("the learning rate is {base_rate}; it must be positive")));
        }

        let mut stack = Stack(Vec::new());
        for (index, (name, idea)) in setup.ideas.iter().enumerate() {
            run.ablation = setup.ablation.clone().filter(|_| index + 1 == setup.ideas.len());
            stack.0.push((name.clone(), idea.start(&run)?));
        }
        let network = Network::build(setup.model.as_ref(), setup.init_draw, &mut stack, &mut run)?;
        Ok(Self {
            blocks: Blocks::new(&mut stack, &network.parameters, &run)?,
            stepper: stack.sole("step", |hooks| hooks.stepper(&run))?.map(|(_, stepper)| stepper),
            task: Arc::clone(&setup.task),
            metric: info.metric(),
            passes: 0,
            batch_size: batch_size as usize,
            has_moved: false,
            run,
            network,
            data,
            stack,
            weight_decay,
            base_rate,
        })
    }

    /// Trains for the whole run, or for `limit` steps, and returns the learning curve.
    pub(crate) fn train(&mut self, limit: Option<u64>, context: &Context) -> Result<Vec<f64>> {
        let data = Arc::clone(&self.data);
        let examples = Examples::new(&data, data.train(), self.run.device);
        let mut order: Vec<usize> = (0..data.train().len()).collect();
        let mut rng = bench_tracks::stream(self.run.seed, "order", "");
        let steps = limit.unwrap_or(u64::MAX).min(self.run.total_steps);
        let steps_per_point =
            self.run.steps_per_epoch * (steps / self.run.steps_per_epoch).div_ceil(CURVE_POINTS).max(1);
        // The sum of the examples' losses, and their number, for each point of the curve.
        let mut sums = vec![(0.0, 0.0); steps.div_ceil(steps_per_point) as usize];

        while self.run.step < steps {
            order.shuffle(&mut rng);
            for rows in order.chunks(self.batch_size).take((steps - self.run.step) as usize) {
                context.check()?;
                let (sum, count) = &mut sums[(self.run.step / steps_per_point) as usize];
                if let Some(loss) = self.step(examples.batch(rows)?)? {
                    *sum += loss * rows.len() as f64;
                    *count += rows.len() as f64;
                }
            }
        }
        if !self.has_moved && limit.is_none() {
            return Err(Error::other("the learning rate was 0 at every step; it must be positive"));
        }
        self.load_evaluated_weights()?;
        Ok(sums.into_iter().map(|(sum, count)| sum / count).collect())
    }

    /// The batch that a step trains on, after the task and the ideas have had their turns.
    pub(crate) fn prepare(&mut self, batch: Batch) -> Result<Batch> {
        let batch = self.task.prepare(batch, &mut self.run)?;
        batch.expect(&self.run.shape, "the task")?;
        self.stack.batch(batch, &mut self.run)
    }

    /// Takes one step, and returns its first loss.
    pub(crate) fn step(&mut self, batch: Batch) -> Result<Option<f64>> {
        self.run.training = true;
        let batch = self.prepare(batch)?;
        let rate = self.stack.learning_rate(self.base_rate, &self.run)?;
        self.has_moved |= rate > 0.0;

        let mut stepper = self.stepper.take();
        let mut step = Step { training: self, batch, rate, first_loss: None };
        match &mut stepper {
            Some(stepper) => stepper.step(&mut step)?,
            None => step.take_plain()?,
        }
        let loss = step.first_loss;
        self.stepper = stepper;
        self.run.step += 1;

        let _no_grad = tch::no_grad_guard();
        self.stack.0.iter_mut().try_for_each(|(_, hooks)| hooks.after_step(&self.network.parameters, &mut self.run))?;
        self.run.training = false;
        Ok(loss)
    }

    fn load_evaluated_weights(&mut self) -> Result<()> {
        let (parameters, run) = (&self.network.parameters, &self.run);
        match self.stack.sole("weights that are evaluated", |hooks| hooks.evaluated_weights(parameters, run))? {
            Some((_, weights)) => parameters.assign(&weights),
            None => Ok(()),
        }
    }

    /// A forward pass outside training. Hooks and layers get the inputs, and nothing else of a split.
    pub(crate) fn infer(&mut self, inputs: Tensor) -> Result<Outputs> {
        let inputs = transform_inputs(&mut self.stack.0, inputs, &mut self.run)?;
        self.network.forward(&inputs, &mut self.run)
    }

    /// The track's metric on one split, computed in `f64` outside libtorch and outside every hook.
    pub(crate) fn score(&mut self, split: fn(&Dataset) -> &Split, context: &Context) -> Result<f64> {
        let _no_grad = tch::no_grad_guard();
        let data = Arc::clone(&self.data);
        let (split, width) = (split(&data), self.run.shape.outputs as usize);
        let examples = Examples::new(&data, split, self.run.device);
        let rows: Vec<usize> = (0..split.len()).collect();
        let mut values = vec![0f32; rows.len() * width];
        for (rows, values) in rows.chunks(EVALUATION_BATCH).zip(values.chunks_mut(EVALUATION_BATCH * width)) {
            context.check()?;
            let prediction = self.infer(examples.inputs(rows)?)?.prediction; // [rows, outputs]
            prediction.f_to_kind(Kind::Float)?.f_copy_data(values, rows.len() * width)?;
        }
        let mut outputs = Array2::from_shape_vec((rows.len(), width), values).map_err(Error::other)?;
        if let Some((mean, sd)) = data.output_scaling() {
            outputs = outputs * sd + mean;
        }
        Ok(self.metric.score(outputs.view(), split.targets())?)
    }
}
