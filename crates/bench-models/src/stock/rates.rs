//! Ideas that change the learning rate.

use std::f64::consts::PI;

use bench_core::Knob;

use super::Stock;
use crate::{About, Hooks, Result, Run};

pub(super) fn placebo() -> Stock {
    Stock {
        about: About::new("lr_placebo")
            .summary("multiplies the learning rate, which fair tuning should undo")
            .knob(Knob::log("factor", [1.44])),
        start: |run| Ok(Box::new(Placebo { factor: run.knob("factor")? })),
    }
}

struct Placebo {
    factor: f64,
}

impl Hooks for Placebo {
    fn learning_rate(&mut self, rate: f64, _: &Run) -> Result<f64> {
        Ok(rate * self.factor)
    }
}

pub(super) fn cosine() -> Stock {
    Stock {
        about: About::new("cosine_decay").summary("lowers the learning rate to 0 along half a cosine"),
        start: |_| Ok(Box::new(Cosine)),
    }
}

struct Cosine;

impl Hooks for Cosine {
    fn learning_rate(&mut self, rate: f64, run: &Run) -> Result<f64> {
        Ok(rate * 0.5 * (1.0 + (PI * run.progress()).cos()))
    }
}
