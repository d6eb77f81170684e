//! Sweeps that are already finished, and the runs that they ask for.

use bench_core::reports::Verdict;
use bench_core::reports::scores::{ScoreComparison, Selection};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, StandardNormal};

use super::datasets::by_task_with;
use super::{assert_refused, first, table};

const HEADER: &str = "arm,lr,seed,score";

/// Two arms on a bowl in steps of a factor of 3, whose noise has a deviation of 0.01.
#[derive(Clone, Copy)]
struct Bowl {
    /// Each arm's best rate, in steps above 0.001.
    best: [f64; 2],
    gain: f64,
    replay: u64,
}

impl Bowl {
    fn score(&self, arm: &str, lr: f64, seed: u64) -> f64 {
        let is_idea = u8::from(arm == "idea");
        let key = lr.to_bits() ^ (self.replay << 20) ^ (seed << 1) ^ u64::from(is_idea);
        let noise: f64 = StandardNormal.sample(&mut StdRng::seed_from_u64(key));
        let steps = (lr / 0.001).log(3.0) - self.best[usize::from(is_idea)];
        f64::from(is_idea) * self.gain - 0.1 * steps * steps + 0.01 * noise
    }

    fn row(&self, arm: &str, lr: f64, seed: u64) -> String {
        format!("{arm},{lr},{seed},{}", self.score(arm, lr, seed))
    }

    /// The runs, at whole steps, for which `seeds` gives any.
    fn rows<S: IntoIterator<Item = u64>>(&self, seeds: impl Fn(&str, i32) -> S) -> Vec<String> {
        let configs = ["baseline", "idea"].into_iter().flat_map(|arm| (-3..=3).map(move |step| (arm, step)));
        let runs = configs.flat_map(|(arm, step)| seeds(arm, step).into_iter().map(move |seed| (arm, step, seed)));
        runs.map(|(arm, step, seed)| self.row(arm, 0.001 * 3f64.powi(step), seed)).collect()
    }

    /// Runs what is asked for until nothing is, and gives the result with the number of rounds.
    fn follow(&self, mut rows: Vec<String>) -> (ScoreComparison, usize) {
        for round in 0..10 {
            let result = judge(&rows);
            if result.next_runs.is_empty() {
                return (result, round);
            }
            let runs = result.next_runs.iter();
            rows.extend(
                runs.map(|run| self.row(&run.arm, run.config["lr"].as_f64().unwrap(), run.seed.as_u64().unwrap())),
            );
        }
        panic!("it does not settle");
    }
}

const CLEAR: Bowl = Bowl { best: [0.0; 2], gain: 0.2, replay: 0 };

fn tuned() -> Selection {
    Selection::default().tune("lr")
}

fn judge(rows: &[String]) -> ScoreComparison {
    first(&[table(HEADER, rows.to_vec())], &tuned())
}

#[test]
fn a_grid_that_happens_to_suit_one_arm_gives_no_win_and_a_true_gain_does() {
    let wins = |gain: f64, seeds: u64| {
        let bowls = (0..30).map(|replay| Bowl { best: [0.45, 0.0], gain, replay });
        let results: Vec<_> = bowls.map(|bowl| judge(&bowl.rows(|_, _| 0..seeds))).collect();
        let as_run = results.iter().filter(|it| it.report.bench_report.comparison.verdict != Verdict::NoEffect).count();
        (as_run, results.iter().filter(|it| it.comparison.verdict != Verdict::NoEffect).count())
    };
    assert!(matches!(wins(0.0, 8), (15.., 0..=1)), "{:?}", wins(0.0, 8));
    assert!(wins(0.0, 3).1 <= 1);
    assert_eq!([wins(0.2, 3).1, wins(0.2, 8).1], [30; 2]);
}

#[test]
fn following_the_next_runs_finds_a_small_gain_and_no_placebo() {
    let wins = |gain: f64| {
        let bowls = (0..10).map(|replay| Bowl { best: [2.4, 0.0], gain, replay });
        let ends = bowls.map(|bowl| bowl.follow(bowl.rows(|_, step| 0..if step.abs() < 2 { 8 } else { 0 })));
        ends.inspect(|(_, rounds)| assert!((1..=6).contains(rounds))).filter(|(end, _)| end.standing.is_win()).count()
    };
    assert!(wins(0.0) <= 1 && wins(0.04) >= 9, "{} and {}", wins(0.0), wins(0.04));
}

#[test]
fn a_loser_at_the_edge_of_its_grid_has_not_lost_unless_that_is_a_bound() {
    let rows = Bowl { best: [3.0, 0.0], gain: 0.5, replay: 0 }.rows(|_, _| 0..3);
    let result = judge(&rows);
    assert_eq!((result.comparison.verdict, &*result.standing.reasons[0].code), (Verdict::NoEffect, "edge"));
    let asked = serde_json::to_value(&result.next_runs).unwrap();
    assert_eq!(
        asked,
        serde_json::json!(
            [0, 1, 2].map(|seed| serde_json::json!({"arm": "baseline", "seed": seed, "config": {"lr": 0.081}}))
        )
    );
    let bounded = first(&[table(HEADER, rows)], &Selection::default().tune("lr=..0.027"));
    assert!(bounded.standing.is_win() && bounded.next_runs.is_empty());
    // A winner that is badly tuned has still won.
    assert!(judge(&Bowl { best: [0.0, 3.3], ..CLEAR }.rows(|_, _| 0..3)).standing.is_win());
}

#[test]
fn a_ragged_sweep_is_judged_on_what_is_there() {
    let pilot = judge(&CLEAR.rows(|_, step| 0..if step == 0 { 4 } else { 1 }));
    assert!(pilot.standing.is_win() && pilot.comparison.n_pairs == 4);
    let own_seeds = judge(&CLEAR.rows(|arm, _| if arm == "idea" { 10..14 } else { 0..5 }));
    assert!(own_seeds.standing.is_win() && !own_seeds.comparison.is_paired());
    let new_seeds = judge(&CLEAR.rows(|arm, step| {
        (0..4).map(move |run| (100 * (step + 3) + 10 * arm.len() as i32 + run) as u64).collect::<Vec<_>>()
    }));
    assert!(new_seeds.standing.is_win() && new_seeds.comparison.n_pairs == 4);
    // Seeds that ran only at a bad rate do not count against their arm.
    let placebo = Bowl { gain: 0.0, ..CLEAR };
    let stray = judge(&placebo.rows(|arm, step| 0..if arm == "baseline" && step == 3 { 20 } else { 3 }));
    assert!(stray.comparison.delta_mean.abs() < 0.03);

    let once = CLEAR.rows(|_, _| 0..1);
    assert_eq!(
        (judge(&once).comparison.verdict, CLEAR.follow(once).0.comparison.verdict),
        (Verdict::NoEffect, Verdict::Better)
    );
}

#[test]
fn a_crash_is_run_again_and_a_second_one_is_a_divergence() {
    let finished = CLEAR
        .rows(|arm, step| 0..if (arm, step) == ("idea", 0) { 7 } else { 8 })
        .into_iter()
        .map(|row| row + ",finished");
    let with = |more: &[&str]| {
        let rows = finished.clone().chain(more.iter().map(|&row| row.to_owned()));
        first(&[table(&format!("{HEADER},state"), rows)], &tuned())
    };
    let crash = "idea,0.001,7,0.5,crashed";
    let once = with(&[crash]);
    assert_eq!(
        (&*once.standing.reasons[0].code, once.next_runs.len(), once.next_runs[0].seed.as_u64()),
        ("crashed", 1, Some(7))
    );
    assert!(with(&[crash, "idea,0.001,7,0.2,finished"]).standing.is_win());
    for diverged in [with(&[crash, crash]), with(&["idea,0.001,7,nan,finished"])] {
        assert!(diverged.idea_mean < 0.1 && diverged.standing.reasons.iter().all(|reason| reason.code != "crashed"));
    }
    assert!(with(&["idea,0.002,0,9,running"]).warnings[0].message.starts_with("1 run was left out"));
}

#[test]
fn no_run_is_chosen_by_its_own_score() {
    // Each seed is lucky at another rate.
    let row = |run: usize| {
        let (arm, rate, seed) = (run / 64, run / 8 % 8, run % 8);
        let score = if arm == 1 && rate == seed { 100 } else { (seed * 5 + rate * arm) % 7 };
        format!("{},{},{seed},{score}", ["baseline", "idea"][arm], rate + 1)
    };
    assert!(judge(&(0..128).map(row).collect::<Vec<_>>()).idea_mean < 7.0);
}

#[test]
fn a_validation_score_chooses_even_if_it_is_a_loss() {
    let with_loss = |row: &String| {
        let cells: Vec<_> = row.split(',').collect();
        let bonus = if cells[1] == "0.003" { 0.15 } else { 0.0 };
        format!("{row},{}", -cells[3].parse::<f64>().unwrap() - bonus)
    };
    let text = table(&format!("{HEADER},val_loss"), CLEAR.rows(|_, _| 0..3).iter().map(with_loss));
    let chosen = |selection| first(&[&text], &selection).report.bench_report.idea.config.unwrap()["lr"].clone();
    assert_eq!([chosen(tuned()), chosen(tuned().validation_column("val_loss"))], [0.001, 0.003]);
}

#[test]
fn repeated_seeds_suggest_the_swept_column_and_never_a_score() {
    let rows = CLEAR.rows(|_, _| 0..3).into_iter().enumerate().map(|(run, row)| format!("{},{row}", run % 2));
    let text = table(&format!("val_acc,{HEADER}"), rows);
    assert_refused(&[&text], &Selection::default(), &["repeated", "give `tune` lr"]);
    assert!(!super::compare(&[&text], &Selection::default()).unwrap_err().contains("where"));
    assert_refused(&[text.replace(",seed,", ",size,")], &Selection::default(), &["no seeds", "give `tune` lr"]);
}

#[test]
fn the_loser_gets_its_room_on_every_dataset() {
    let overall = |gain: f64| {
        let task = |replay| {
            Bowl { best: [0.45, 0.0], gain, replay }
                .rows(|_, _| 0..3)
                .into_iter()
                .map(move |row| format!("t{replay},{row}"))
        };
        by_task_with(&table(&format!("task,{HEADER}"), (0..8).flat_map(task)), &tuned()).unwrap().remove(0)
    };
    let placebo = overall(0.0);
    assert!(placebo.these_datasets.p_value < 0.05 && placebo.these_datasets.verdict == Verdict::NoEffect);
    assert_eq!(placebo.next_runs[0].config["task"], "t0");
    assert!(overall(0.2).standing.is_win());
}

#[test]
fn a_value_right_beside_the_best_hides_no_gap() {
    let wins = |gain: f64| {
        let stands = |replay: &u64| {
            let bowl = Bowl { best: [0.45, 0.0], gain, replay: *replay };
            let mut rows = bowl.rows(|_, _| 0..8);
            rows.extend(
                (0..8).map(|seed| format!("baseline,0.00101,{seed},{}", bowl.score("baseline", 0.001, seed) - 1e-6)),
            );
            judge(&rows).standing.is_win()
        };
        (0..10).filter(stands).count()
    };
    assert_eq!([wins(0.0), wins(0.3)], [0, 10]);
}

#[test]
fn a_momentum_of_099_is_an_edge_too() {
    let row = |run: usize| {
        let (arm, momentum, seed) = (run / 9, [0.9, 0.95, 0.99][run / 3 % 3], run % 3);
        format!(
            "{},{momentum},{seed},{}",
            ["baseline", "idea"][arm],
            momentum + arm as f64 + (seed + arm) as f64 % 3.0 / 1e3
        )
    };
    let result = first(&[table("arm,momentum,seed,score", (0..18).map(row))], &Selection::default().tune("momentum"));
    assert!(!result.standing.is_win() && result.next_runs[0].config["momentum"] == 0.995);
}

#[test]
fn a_loser_with_no_number_for_its_rate_was_not_shown_to_be_tuned() {
    let stands = |cell: &str| {
        let mut rows = CLEAR.rows(|arm, _| 0..if arm == "idea" { 8 } else { 0 });
        rows.extend((0..8).map(|seed| format!("baseline,{cell},{seed},{}", CLEAR.score("baseline", 0.001, seed))));
        judge(&rows).standing.is_win()
    };
    assert_eq!(["", "default", "tensor(0.001)", "0.001", "0"].map(stands), [false, false, false, false, true]);
}
