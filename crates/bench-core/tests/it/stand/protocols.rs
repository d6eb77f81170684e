//! The three protocols and their invariants.

use std::collections::BTreeSet;

use bench_core::reports::Verdict;
use bench_core::{Error, Executor, Protocol};

use super::*;

fn chosen(report: &Report) -> Vec<Value> {
    report.bench_report.pairs.iter().flatten().map(|pair| json!([pair.baseline.cfg, pair.idea.cfg])).collect()
}

#[test]
fn selection_never_sees_a_test_score_except_under_classic() {
    let choices = |protocol, best_on_test: f64| {
        let formula =
            Formula::new(move |run| Outcome::new(steps(run, 0.003).powi(2), steps(run, best_on_test).powi(2)));
        chosen(&study(&formula.stand(), gaining(0.0), &Options::default().protocol(protocol)))
    };
    assert_eq!(choices(Protocol::Strict, 0.001), choices(Protocol::Strict, 0.009));
    assert_ne!(choices(Protocol::Classic, 0.001), choices(Protocol::Classic, 0.009));
}

#[test]
fn the_pilot_has_seeds_of_its_own() {
    let formula = Formula::bowl();
    let report = study(&formula.stand(), gaining(0.1), &Options::default().first_seed(40));
    let used: BTreeSet<_> = formula.take_asked().iter().map(Run::seed).collect();
    let bench = report.bench_report;
    assert_eq!(bench.seeds.unwrap(), (40..48).collect::<Vec<_>>());
    assert_eq!(used.into_iter().skip(8).collect::<Vec<_>>(), bench.sweep_seeds.unwrap());
}

#[test]
fn an_idea_that_changes_nothing_takes_the_baselines_shifts() {
    let formula = Formula::new(|run| exact(run.seed() as f64 + steps(run, 0.003).powi(2)));
    let report = study(&formula.stand(), gaining(0.0), &Options::default());
    assert_eq!(report.bench_report.comparison.per_seed_diffs, Some(vec![0.0; 8]));
    assert!(warns(&report, "changes_nothing"));
    assert!(!warns(&study(&Formula::bowl().stand(), gaining(0.0), &Options::default()), "changes_nothing"));
}

#[test]
fn scores_do_not_depend_on_the_order_of_completion() {
    let dawdling = Formula::new(|run| {
        std::thread::sleep(std::time::Duration::from_micros(lr(run).to_bits() % 997));
        noisy(run, 1.0 + steps(run, 0.03).powi(2))
    });
    let inline = study(&dawdling.stand(), gaining(0.0), &Options::default());
    let threads = dawdling.stand().with_executor(Executor::threads(5.try_into().unwrap()));
    assert_eq!(inline.bench_report.pairs, study(&threads, gaining(0.0), &Options::default()).bench_report.pairs);
}

#[test]
fn a_failed_run_scores_as_the_trivial_predictor() {
    let formula = Formula::new(|run| match (is_idea(run), run.seed()) {
        (true, 2) => exact(f64::NAN).with_trivial(5.0, 5.0),
        (true, 6) => exact(1e9).with_trivial(5.0, 5.0),
        _ => exact(1.0 + steps(run, 0.003).powi(2)).with_trivial(5.0, 5.0),
    });
    for (protocol, large) in [(Protocol::Strict, 5.0), (Protocol::Fixed, 5.0), (Protocol::Classic, 1e9)] {
        let report = study(&formula.stand(), gaining(0.0), &Options::default().protocol(protocol));
        let idea = scores(&report).1;
        assert_eq!((idea.len(), idea[2], idea[6]), (8, 5.0, large));
        assert!(report.bench_report.pairs.as_ref().unwrap()[2].idea.failed && warns(&report, "failed_runs"));
    }
}

#[test]
fn divergence_with_no_known_worst_score_gives_no_verdict() {
    let formula = Formula::new(|run| exact(if is_idea(run) && run.seed() == 3 { f64::NAN } else { 1.0 }));
    let error = attempt(&formula.stand(), gaining(0.0), &Options::default()).unwrap_err();
    assert!(matches!(error, Error::Diverged { seed: 3, .. }), "{error}");
    assert_eq!(scores(&study(&formula.stand(), gaining(0.0).with_worst(7.0), &Options::default())).1[3], 7.0);
}

#[test]
fn a_crash_gives_no_verdict_and_names_its_run() {
    let formula =
        Formula::new(|run| if is_idea(run) && run.seed() == 5 { panic!("out of cheese") } else { exact(1.0) });
    let error = attempt(&formula.stand(), gaining(0.0), &Options::default().protocol(Protocol::Fixed)).unwrap_err();
    assert_eq!(error.to_string(), "the run of the idea on seed 5 with lr=0.003 failed: panic: out of cheese");
}

#[test]
fn a_plan_bounds_the_number_of_runs() {
    for (protocol, least, most) in
        [(Protocol::Strict, 104, 392), (Protocol::Classic, 32, 32), (Protocol::Fixed, 16, 16)]
    {
        let count = |formula: Formula| {
            let plan = formula.stand().plan(gaining(0.0), &Options::default().protocol(protocol)).unwrap();
            assert_eq!((plan.least_runs(), plan.most_runs(), formula.take_asked().len()), (least, most, 0));
            let cost = formula.stand().run(&plan).unwrap().bench_report.cost.unwrap();
            assert_eq!(cost.baseline.runs + cost.idea.runs, formula.take_asked().len());
            cost.baseline.runs + cost.idea.runs
        };
        assert_eq!(count(Formula::new(|run| exact(steps(run, 0.003).powi(2)))), least);
        assert_eq!(count(Formula::new(|_| exact(1.0))), most);
    }
}

#[test]
fn classic_judges_by_the_sampled_p_and_warns_of_its_bias() {
    let report = study(&Formula::bowl().stand(), gaining(0.5), &Options::default().protocol(Protocol::Classic));
    let comparison = &report.bench_report.comparison;
    assert_eq!((comparison.p_value, comparison.p_exact), (0.0081, Some(2.0 / 256.0)));
    assert!(warns(&report, "tuned_on_test_seeds"));
}

#[test]
fn fixed_says_what_its_verdict_covers() {
    let report = study(&Formula::bowl().stand(), gaining(0.5), &Options::default().protocol(Protocol::Fixed));
    assert!(report.verdict.unwrap().contains("these two configurations only"));
}

#[test]
fn five_pairs_run_and_say_that_nothing_could_be_significant() {
    for seeds in [1, 5] {
        let report = study(&Formula::bowl().stand(), gaining(0.5), &Options::default().seeds(seeds));
        assert_eq!(report.bench_report.comparison.verdict, Verdict::NoEffect);
        assert!(report.verdict.unwrap().contains("no result could be significant"));
    }
}

#[test]
fn a_sequential_study_stops_as_soon_as_it_is_settled() {
    let options = Options::default().protocol(Protocol::Fixed).max_seeds(64);
    let comparison =
        |gain, options: &Options| study(&Formula::bowl().stand(), gaining(gain), options).bench_report.comparison;

    let clear = comparison(0.5, &options);
    assert_eq!((clear.n_pairs, clear.verdict, clear.p_value), (8, Verdict::Better, 0.05));
    assert_eq!(clear.ci.unwrap().level, 1.0 - 1.0 / 128.0);
    let undecided = comparison(0.0, &options);
    assert!(undecided.n_pairs == 64 && undecided.pairs_to_decide > Some(64));
    let equivalent = comparison(0.0, &options.margin("5%".parse().unwrap()));
    assert!(equivalent.n_pairs == 8 && equivalent.is_equivalent());
}

#[test]
fn a_weak_baseline_and_a_costly_idea_are_pointed_out() {
    let formula =
        Formula::new(|run| noisy(run, 1.0).with_counts(10, if is_idea(run) { 20 } else { 10 }, 100).with_seconds(1.0));
    let report = |linear| {
        let experiment = gaining(0.0).with_references(bench_tracks::References::default().with_linear(linear));
        study(&formula.stand(), experiment, &Options::default())
    };
    assert!(warns(&report(1.0), "weak_baseline") && !warns(&report(2.0), "weak_baseline"));
    assert!(report(2.0).verdict.unwrap().ends_with("It uses 100% more passes."));
}

#[test]
fn arms_that_both_fail_are_not_equivalent() {
    let formula = Formula::new(|run| noisy(run, 9.0).with_trivial(5.0, 5.0));
    let options = Options::default().protocol(Protocol::Fixed).max_seeds(16).margin("1%".parse().unwrap());
    let report = study(&formula.stand(), gaining(0.0), &options);
    let comparison = &report.bench_report.comparison;
    assert_eq!((comparison.delta_mean, comparison.n_pairs, comparison.is_equivalent()), (0.0, 16, false));
    assert!(bench_core::reports::Check::of("void", &report).unwrap().is_consistent());
    assert!(report.verdict.unwrap().contains("In 16 of the pairs both arms failed"));
}

#[test]
fn classic_warns_of_an_untuned_baseline() {
    let unequal = |options: Options| {
        warns(&study(&Formula::bowl().stand(), gaining(0.0), &options.protocol(Protocol::Classic)), "unequal_tuning")
    };
    assert!(unequal(Options::default().set("baseline.lr=0.001")) && !unequal(Options::default()));
}
