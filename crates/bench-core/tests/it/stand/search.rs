//! What a search tries, and what it picks.

use super::*;

fn swept(report: &Report) -> Vec<f64> {
    report.bench_report.baseline.sweep.iter().flatten().map(|entry| entry.cfg["lr"].as_f64().unwrap()).collect()
}

fn centre(report: &Report) -> f64 {
    report.bench_report.baseline.best_cfg.as_ref().unwrap()["lr"].as_f64().unwrap()
}

fn search(rule: impl Fn(&Run) -> Outcome + Send + Sync + 'static) -> Report {
    study(&Formula::new(rule).stand(), gaining(0.0), &Options::default())
}

#[test]
fn the_grid_grows_past_an_edge_until_the_best_is_inside() {
    let report = search(|run| exact(1.0 + steps(run, 0.08).powi(2)));
    assert_eq!(swept(&report), [0.001, 0.003, 0.009, 0.027, 0.081, 0.243]);
    assert_eq!(centre(&report), 0.081);
    assert!(!warns(&report, "grid_edge"));
}

#[test]
fn the_grid_grows_six_times_at_most_and_then_warns() {
    let report = search(|run| exact(-lr(run)));
    assert_eq!(swept(&report).len(), 9);
    assert!(warns(&report, "grid_edge"));
}

#[test]
fn the_grid_grows_both_ways_until_something_beats_the_trivial_predictor() {
    // Below the one rate that learns, the scores slope the wrong way.
    let report = search(|run| {
        exact(if steps(run, 0.243).abs() < 0.6 { 0.5 } else { 0.97 + lr(run) / 100.0 }).with_trivial(1.0, 1.0)
    });
    assert_eq!(centre(&report), 0.243);
    assert!(swept(&report)[0] < 0.0001);
}

#[test]
fn with_no_trivial_score_the_grid_grows_both_ways_while_all_tie() {
    assert_eq!(centre(&search(|run| exact(if steps(run, 0.081).abs() < 0.6 { 0.5 } else { 1.0 }))), 0.081);
}

#[test]
fn ties_go_to_the_lower_value_and_divergence_is_the_worst() {
    let report = search(|run| exact(if (0.002..0.02).contains(&lr(run)) { 1e30 } else { f64::NEG_INFINITY }));
    assert_eq!(centre(&report), 0.003);
}

#[test]
fn a_search_maximises_when_higher_is_better() {
    let formula = Formula::new(|run| noisy(run, run.recipe()["gain"].as_f64().unwrap() - steps(run, 0.027).powi(2)));
    let experiment = Experiment::new("dome", Direction::Maximize, arm("baseline", 0.0), arm("idea", 0.5));
    let report = study(&formula.stand(), experiment, &Options::default());
    assert_eq!((centre(&report), report.worked, report.bench_report.comparison.idea_wins), (0.027, Some(true), 8));
}

#[test]
fn each_pair_and_arm_searches_its_own_shifted_grid_and_then_half_steps() {
    let formula = Formula::bowl();
    study(&formula.stand(), gaining(0.1), &Options::default());
    let (asked, mut shifts) = (formula.take_asked(), Vec::new());
    for (seed, idea) in (0..8).flat_map(|seed| [(seed, false), (seed, true)]) {
        let of_pair = asked.iter().filter(|run| run.seed() == seed && is_idea(run) == idea);
        let tried: Vec<_> = of_pair.map(|run| steps(run, 0.003)).collect();
        let (shift, halves) = (tried[1], &tried[tried.len() - 2..]);
        assert!(shift.abs() <= 0.5 && (tried[0] - shift + 1.0).abs() < 1e-3 && (tried[2] - shift - 1.0).abs() < 1e-3);
        assert!((halves[1] - halves[0] - 1.0).abs() < 1e-3 && ((halves[0] - shift).abs().fract() - 0.5).abs() < 1e-3);
        assert!(!shifts.contains(&shift));
        shifts.push(shift);
    }
}

#[test]
fn values_keep_within_bounds_and_whole_numbers_stay_whole() {
    let formula = Formula::new(|run| {
        let knob = |name| run.config().number(name).unwrap();
        exact(1.0 + knob("dropout") + knob("depth") + steps(run, 0.003).powi(2))
    });
    let idea =
        arm("idea", 0.0).with_knob(Knob::linear("dropout", [0.1, 0.2])).with_knob(Knob::integer("depth", [2, 4, 8]));
    let baseline = arm("baseline", 0.0).with_knob(Knob::fixed("dropout", 0.0)).with_knob(Knob::fixed("depth", 1));
    let report =
        study(&formula.stand(), Experiment::new("t", Direction::Minimize, baseline, idea), &Options::default());
    for run in formula.take_asked() {
        assert!(run.config().number("dropout").unwrap() >= 0.0);
        assert!([1.0, 2.0, 4.0, 8.0].contains(&run.config().number("depth").unwrap()));
    }
    assert_eq!(report.bench_report.idea.cfg.as_ref().unwrap()["depth"], 1);
    assert!(warns(&report, "unequal_tuning"));
}

#[test]
fn a_plateau_far_from_the_stated_worst_score_still_grows_both_ways() {
    let formula = Formula::new(|run| exact(if steps(run, 0.081).abs() < 0.6 { 0.1 } else { 0.9 }));
    assert_eq!(centre(&study(&formula.stand(), gaining(0.0).with_worst(1.0), &Options::default())), 0.081);
}
