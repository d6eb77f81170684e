//! Evaluates an exponential moving average of the weights.

use bench_core::Knob;
use tch::Tensor;

use super::Stock;
use crate::{About, Hooks, Parameters, Result, Run};

pub(super) fn idea() -> Stock {
    Stock {
        about: About::new("ema")
            .summary("evaluates a moving average of the weights")
            .knob(Knob::fixed("decay", 0.9).within(0.0, 0.99999)),
        start: |run| Ok(Box::new(Averaging { decay: run.knob("decay")?, average: Vec::new() })),
    }
}

struct Averaging {
    decay: f64,
    average: Vec<Tensor>,
}

impl Hooks for Averaging {
    fn after_step(&mut self, parameters: &Parameters, _: &mut Run) -> Result<()> {
        if self.average.is_empty() {
            self.average = parameters.snapshot()?;
        }
        for (average, weights) in self.average.iter_mut().zip(parameters.tensors()) {
            let _ = average.f_lerp_(weights, 1.0 - self.decay)?;
        }
        Ok(())
    }

    fn evaluated_weights(&mut self, _: &Parameters, _: &Run) -> Result<Option<Vec<Tensor>>> {
        Ok(Some(std::mem::take(&mut self.average)).filter(|average| !average.is_empty()))
    }
}
