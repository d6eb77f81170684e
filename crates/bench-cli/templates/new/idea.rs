//! Does it help to warm up the learning rate? Replace this question, and the hook below, with your own.

use bench_cli::prelude::*;

/// The idea. It holds no state.
pub struct Proposal;

impl Idea for Proposal {
    fn about(&self) -> About {
        About::new("{{name}}")
            .summary("warms up the learning rate")
            .track("tabular")
            .knob(Knob::fixed("warm_up", 0.2).within(0.01, 1.0))
    }

    fn start(&self, run: &Run) -> Result<Box<dyn Hooks>> {
        let warm_up = run.knob("warm_up")?;
        Ok(Box::new(Training { warm_up }))
    }
}

/// The state of one training run.
struct Training {
    /// The share of the run over which the rate rises.
    warm_up: f64,
}

// Other hooks replace a layer, the optimiser, the loss, a batch or the whole step.
impl Hooks for Training {
    fn learning_rate(&mut self, rate: f64, run: &Run) -> Result<f64> {
        Ok(rate * (run.progress() / self.warm_up).min(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use bench_cli::bench_core::Protocol;

    /// Two pairs cannot show that the idea helps. They show that it takes effect, and that the model learns.
    #[test]
    fn changes_training_and_still_learns() -> Result<()> {
        let options = Options::default().protocol(Protocol::Fixed).seeds(2);
        let report = Study::new(Proposal).run(&options)?.bench_report;
        assert_ne!(
            report.comparison.delta_mean, 0.0,
            "the idea changes nothing"
        );
        let failures = report
            .pairs
            .iter()
            .flatten()
            .filter(|pair| pair.idea.failed)
            .count();
        assert_eq!(
            failures, 0,
            "the idea diverges, or does worse than the trivial predictor"
        );
        Ok(())
    }
}
