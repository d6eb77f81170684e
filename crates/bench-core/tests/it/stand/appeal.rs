//! Methods that are equal at their best settings give no win, and beside each such case a true gain still wins.

use bench_core::reports::{StandingOutcome, Verdict};
use bench_core::{Protocol, Requirement};

use super::*;

/// Studies an idea that only multiplies the knob `c` by `factor`, and then the same with a true gain.
fn rescaled(grid: &str, factor: f64, loss: fn(f64) -> f64) -> [Report; 2] {
    let formula = Formula::new(move |run| {
        seeded(run, loss(knob(run, "c") * if is_idea(run) { factor } else { 1.0 }) - gain(run))
    });
    let options = Options::default().set("lr=0.1").tune(format!("c={grid}"));
    [0.0, 5.0].map(|gain| study(&formula.stand(), sharing("c", gain), &options))
}

fn outcomes(reports: &[Report; 2]) -> [StandingOutcome; 2] {
    reports.each_ref().map(|report| report.bench_report.standing().outcome)
}

const ONLY_THE_GAIN: [StandingOutcome; 2] = [StandingOutcome::Undecided, StandingOutcome::Better];

#[test]
fn rescaling_a_knob_wins_nothing_even_with_no_noise() {
    for factor in [0.25, 0.61, 0.9, 1.07, 1.7, 4.0] {
        assert_eq!(
            outcomes(&rescaled("0.01,0.03,0.09", factor, |c| (c / 0.041).ln().powi(2))),
            ONLY_THE_GAIN,
            "{factor}"
        );
        assert_eq!(outcomes(&rescaled("0.1,0.2,0.3", factor, |c| 9.0 * (c - 0.23).powi(2))), ONLY_THE_GAIN, "{factor}");
        assert_eq!(outcomes(&rescaled("count:100,300,900", factor, |c| (c / 410.0).ln().abs()))[1], ONLY_THE_GAIN[1]);
    }
}

#[test]
fn no_bound_is_inferred_above_a_grid_of_fractions() {
    assert_eq!(outcomes(&rescaled("0.25,0.5,0.75", 3.0, |c| (c - 1.8).powi(2))), ONLY_THE_GAIN);
}

#[test]
fn a_loser_at_the_edge_of_the_search_blocks_the_win_unless_the_user_put_that_edge() {
    let [unbounded, _] = rescaled("0.1,0.2,0.3", 30.0, |c| (c - 6.0).powi(2));
    assert_eq!(
        (unbounded.bench_report.comparison.verdict, objection(&unbounded).as_deref()),
        (Verdict::Better, Some("edge"))
    );
    assert!(unbounded.worked == Some(false) && unbounded.verdict.unwrap().contains("still improving at c=1.2"));
    assert_eq!(rescaled("0.1,0.2,0.3@..0.3", 30.0, |c| (c - 6.0).powi(2))[0].worked, Some(true));
    for toward_zero in ["0.1,0.2,0.3", "0.001,0.01,0.1"] {
        assert_eq!(rescaled(toward_zero, 1.0, |c| c)[1].worked, Some(true));
    }
}

#[test]
fn the_loser_gets_the_room_between_the_values_of_an_integer_grid() {
    let reports = rescaled("100,200,300", 1.2, |c| (c.max(1.0) / 240.0).ln().powi(2));
    assert_eq!((outcomes(&reports), objection(&reports[0]).as_deref()), (ONLY_THE_GAIN, Some("coarse_knob")));
    assert!(reports[0].verdict.as_ref().unwrap().contains("c=count:100,200,300"));
    // No whole number lies between 2 and 3, so an idea that gets there has a gain of its own.
    assert_eq!(rescaled("1,2,3", 1.2, |c| (c - 2.4).powi(2))[0].worked, Some(true));
}

#[test]
fn an_arm_that_takes_the_lead_by_its_appeal_is_tested_again_on_new_seeds() {
    // Only the idea has a deeper basin, three steps up, which the pilot does not see.
    let formula = Formula::new(|run| {
        let near = steps(run, 0.003).powi(2);
        noisy(run, if is_idea(run) { (near + 0.5).min(4.0 * steps(run, 0.081).powi(2) - 0.5) } else { near })
    });
    let report = study(&formula.stand(), gaining(0.0), &Options::default());
    assert_eq!((report.worked, report.bench_report.seeds), (Some(true), Some((8..16).collect())));
}

#[test]
fn equivalence_waits_for_the_appeal_of_both_arms() {
    let standing = |depth: f64| {
        let formula = Formula::new(move |run| {
            let far = if is_idea(run) { 4.0 * steps(run, 0.081).powi(2) - depth } else { 9.0 };
            noisy(run, 1.0 + steps(run, 0.003).powi(2).min(far))
        });
        let options = Options::default().margin("5%".parse().unwrap());
        study(&formula.stand(), gaining(0.0), &options).bench_report.standing().outcome
    };
    assert_eq!([standing(-0.5), standing(0.5)], [StandingOutcome::Equivalent, StandingOutcome::Better]);
}

#[test]
fn a_study_that_wants_only_a_win_is_cut_short_once_that_is_out_of_reach() {
    for protocol in [Protocol::Strict, Protocol::Fixed] {
        let options = Options::default().protocol(protocol).require(Requirement::Helps);
        let [dud, gain] = [-0.5, 0.5].map(|gain| study(&Formula::bowl().stand(), gaining(gain), &options));
        assert_eq!((dud.bench_report.n_seeds, objection(&dud).as_deref()), (3, Some("cut_short")));
        assert_eq!((dud.bench_report.standing().outcome, gain.worked), (StandingOutcome::Undecided, Some(true)));
    }
}

#[test]
fn cutting_short_loses_no_win() {
    let (mut wins, mut cut) = (0, 0);
    for trial in 0..150 {
        let options = Options::default().protocol(Protocol::Fixed).first_seed(8 * trial);
        let [whole, hasty] = [options.clone(), options.require(Requirement::Helps)]
            .map(|options| study(&Formula::bowl().stand(), gaining(0.01), &options));
        assert_eq!(whole.worked, hasty.worked);
        (wins, cut) =
            (wins + usize::from(whole.worked == Some(true)), cut + usize::from(hasty.bench_report.n_seeds < 8));
    }
    assert!(wins > 30 && cut > 30, "{wins} wins, and {cut} cut short");
}

#[test]
fn a_validation_loss_beside_a_test_accuracy_is_refused_before_it_tunes_the_wrong_way() {
    let attempted = |turn: f64| {
        let formula = Formula::new(move |run| {
            let loss = noisy(run, 2.3 - 2.0 * (-steps(run, 0.003).powi(2) / 16.0).exp() - gain(run));
            Outcome::new(turn * loss.validation().unwrap(), loss.test().unwrap())
        });
        attempt(&formula.stand(), gaining(0.1), &Options::default())
    };
    assert!(attempted(-1.0).unwrap_err().to_string().contains("opposite directions"));
    assert_eq!(attempted(1.0).unwrap().worked, Some(true));
}

#[test]
fn scores_that_are_only_noise_are_not_taken_for_opposed() {
    let stand = Formula::new(|run| noisy(run, 1.0 - gain(run))).stand();
    let studies = (0..60).map(|trial| attempt(&stand, gaining(0.1), &Options::default().first_seed(100 * trial)));
    assert!(studies.filter(Result::is_err).count() <= 1);
}

#[test]
fn a_loser_that_ignores_the_learning_rate_was_not_tuned() {
    let deaf = Formula::new(|run| seeded(run, if is_idea(run) { steps(run, 0.009).powi(2) } else { 1.0 }));
    assert_eq!(objection(&study(&deaf.stand(), gaining(0.0), &Options::default())).as_deref(), Some("tuning"));
    assert_eq!(study(&deaf.stand(), gaining(0.0), &Options::default().set("baseline.lr=1")).worked, Some(true));
    // Neither arm gains from tuning here, and one that learns nothing at any rate has had its chance.
    let both_deaf = Formula::new(|run| seeded(run, 1.0 - gain(run)));
    assert_eq!(study(&both_deaf.stand(), gaining(0.1), &Options::default()).worked, Some(true));
    let useless = Formula::new(|run| seeded(run, if is_idea(run) { steps(run, 0.009).powi(2) } else { 9.0 }));
    assert_eq!(study(&useless.stand(), gaining(0.0).with_worst(9.05), &Options::default()).worked, Some(true));
}

#[test]
fn a_rate_that_reaches_only_the_idea_must_be_named_as_its_own() {
    let attempted = |rate: &str| {
        let baseline = Arm::new("baseline", json!({"name": "baseline"})).with_knob(Knob::required("c"));
        let idea = arm("idea", 0.5).with_knob(Knob::required("c"));
        let formula = Formula::new(|run| noisy(run, (knob(run, "c") - 0.2).powi(2) - gain(run)));
        let options = Options::default().tune("c=0.1,0.2,0.3").tune(format!("{rate}=0.001,0.003,0.009"));
        attempt(&formula.stand(), Experiment::new("bowl", Direction::Minimize, baseline, idea), &options)
    };
    assert!(attempted("lr").unwrap_err().to_string().contains("name it idea.lr"));
    assert_eq!(attempted("idea.lr").unwrap().worked, Some(true));
}

#[test]
fn diverging_costs_a_winner_more_than_a_tie() {
    let objected = |every: u64| {
        let formula = Formula::new(move |run| {
            noisy(run, if is_idea(run) && run.seed() % every == 1 { f64::NAN } else { 1.0 - gain(run) })
        });
        let report = study(&formula.stand(), gaining(0.2), &Options::default().protocol(Protocol::Fixed).seeds(32));
        (report.bench_report.comparison.verdict, objection(&report))
    };
    assert_eq!(objected(2), (Verdict::Better, Some("diverged".into())));
    assert_eq!(objected(16), (Verdict::Better, None));
}
