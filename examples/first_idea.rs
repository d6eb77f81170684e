//! Does it help to clip the gradient's norm?

use bench_cli::prelude::*;

struct Clipping;

impl Idea for Clipping {
    fn about(&self) -> About {
        About::new("clipping").track("tabular").knob(Knob::log("max_norm", [1.0]))
    }

    fn start(&self, _: &Run) -> Result<Box<dyn Hooks>> {
        Ok(Box::new(Clipping))
    }
}

impl Hooks for Clipping {
    fn stepper(&mut self, run: &Run) -> Replacement<dyn Stepper> {
        let max_norm = run.knob("max_norm")?;
        Ok(Some(Box::new(move |step: &mut Step| {
            let loss = step.loss()?;
            let gradients = step.gradients(&loss)?;
            let squares: f64 = gradients.iter().map(|g| g.norm().double_value(&[]).powi(2)).sum();
            let shrink = (max_norm / squares.sqrt()).min(1.0);
            step.apply(&gradients.iter().map(|g| g * shrink).collect::<Vec<_>>())
        })))
    }
}

fn main() -> ExitCode {
    bench_cli::main(Clipping)
}
