//! How often `strict` is wrong where the truth is known. Each test is a seeded calibration.

use bench_core::{Calibration, CalibrationArms, Protocol, Rate};

use super::*;

/// A score from `x` and `y`, the distances in steps from the best values of two knobs.
type Landscape = fn(f64, f64) -> f64;

const SHARP: Landscape = |x, _| x * x;
const LOPSIDED: Landscape = |x, _| if x > 0.0 { 4.0 * x * x } else { 0.1 * x * x };
const CLIFF: Landscape = |x, _| if x > 0.1 { f64::NAN } else { x * x };
const PLATEAU: Landscape = |x, _| 0.05 + 0.05 * (x.abs() - 1.5).max(0.0).powi(2);
const INTERACTING: Landscape = |x, y| x * x + y * y + x * y;

const GAIN: f64 = 0.05;

#[derive(Clone, Copy)]
struct Case {
    landscape: Landscape,
    /// Scores are error rates out of 200, so ties are common.
    counts: bool,
    /// The placebo multiplies a second knob, and not the learning rate.
    two_knobs: bool,
}

impl Case {
    const fn of(landscape: Landscape) -> Self {
        Self { landscape, counts: false, two_knobs: false }
    }

    /// Calibration's first arm is here a placebo of ×1.1, its second one of ×0.5 to 2, and its third a handicap.
    fn calibrate(self, options: &Options, trials: usize) -> Calibration {
        let arm = |handicap: f64, factor: f64| {
            let arm = Arm::new("arm", json!(handicap)).with_knob(Knob::log("lr", [0.001, 0.003, 0.009]));
            let arm = arm.with_knob(Knob::log("factor", [factor]));
            if self.two_knobs { arm.with_knob(Knob::log("decay", [0.1, 0.3, 0.9])) } else { arm }
        };
        let versus = |idea| Experiment::new("closed form", Direction::Minimize, arm(0.0, 1.0), idea);
        let arms = CalibrationArms::new(versus(arm(0.0, 1.1)), versus(arm(0.0, 1.0)), versus(arm(GAIN, 1.0)));
        Stand::new(self).calibrate(&arms, options, trials).unwrap()
    }

    fn holds_its_level(self, trials: usize) -> [Calibration; 3] {
        let plain = Options::default();
        let calibrations = [
            self.calibrate(&plain, trials),
            self.calibrate(&plain.clone().seeds(32), trials / 8),
            self.calibrate(&plain.max_seeds(32), trials / 8),
        ];
        for calibration in &calibrations {
            println!("{:?}", [&calibration.aa, &calibration.placebo, &calibration.gain].map(|rate| rate.rate));
            assert!(!exceeds_five_percent(&calibration.aa), "{calibration:?}");
            assert!(!exceeds_five_percent(&calibration.placebo), "{calibration:?}");
        }
        calibrations
    }
}

impl Trainer for Case {
    fn train(&self, run: &Run, _: &Context) -> Result<Outcome, Fault> {
        let shift = run.config().number("factor").unwrap().log(3.0);
        let (x, y) = match run.config().number("decay") {
            Some(decay) => (steps(run, 0.003), (decay / 0.3).log(3.0) + shift),
            None => (steps(run, 0.003) + shift, 0.0),
        };
        let score = (self.landscape)(x, y) + run.recipe().as_f64().unwrap();
        let mut rng = bench_tracks::stream(run.seed() ^ x.to_bits() ^ y.to_bits().rotate_left(7), "noise", "");
        let mut draw = || {
            let score = score + 0.01 * rng.sample::<f64, _>(rand_distr::StandardNormal);
            if self.counts { (score * 200.0).round() / 200.0 } else { score }
        };
        Ok(Outcome::new(draw(), draw()).with_trivial(10.0, 10.0))
    }
}

/// Beyond sampling error. The interval is wide because this file makes thirty such comparisons.
fn exceeds_five_percent(rate: &Rate) -> bool {
    bench_stats::proportion_interval(rate.significant, rate.trials, 0.002).unwrap().low() > Some(0.05)
}

#[test]
fn strict_holds_its_level_in_a_sharp_bowl_and_finds_a_gain() {
    for calibration in Case::of(SHARP).holds_its_level(240) {
        assert!(calibration.gain.rate > 0.9, "{calibration:?}");
    }
}

#[test]
fn strict_holds_its_level_in_a_lopsided_bowl() {
    Case::of(LOPSIDED).holds_its_level(240);
}

#[test]
fn strict_holds_its_level_beside_a_cliff() {
    Case::of(CLIFF).holds_its_level(480);
}

#[test]
fn strict_holds_its_level_on_a_plateau_of_error_rates() {
    Case { counts: true, ..Case::of(PLATEAU) }.holds_its_level(240);
}

#[test]
fn strict_holds_its_level_with_a_placebo_on_a_second_knob() {
    Case { two_knobs: true, ..Case::of(INTERACTING) }.holds_its_level(160);
}

#[test]
fn classic_is_fooled_beside_a_cliff() {
    let calibration = Case::of(CLIFF).calibrate(&Options::default().protocol(Protocol::Classic), 20);
    assert!(exceeds_five_percent(&calibration.placebo), "{calibration:?}");
}
