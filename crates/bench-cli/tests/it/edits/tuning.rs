//! With a tuned rate, an edit is judged at its own best value.

use super::*;

const TUNED: &str = "--tune lr=0.001,0.003,0.009";
const WITH_RATE: &str = "sh train.sh {seed} {lr}";

/// A bowl whose lowest point is at 0.004 divided by `scale`. Each `name` has noise of its own, of this size.
fn bowl(scale: f64, gain: f64, noise: f64, name: &str) -> String {
    format!(
        "luck=$(echo {name} $1 $2 | cksum | cut -d' ' -f1)\n\
         awk -v seed=$1 -v lr=$2 -v luck=$luck 'BEGIN {{ srand(luck % 1000003); rand()\n\
         off = log(lr * {scale} / 0.004) / log(3)\n\
         loss = 1 + seed % 7 / 50 + 0.1 * off * off - {gain} + {noise} * sqrt(-2 * log(1 - rand())) * cos(6.283 * rand())\n\
         printf \"{{\\\"val\\\": %.9f, \\\"test\\\": %.9f}}\\n\", loss, loss }}'\n"
    )
}

fn tried(repo: &Repo, text: &str, options: &str) -> Value {
    json(&mut repo.write("train.sh", text).trying(&format!("{TUNED} {options}"), WITH_RATE))
}

#[test]
fn an_edit_that_only_scales_the_rate_is_not_kept_and_one_that_needs_another_is() {
    let repo = Repo::new("");
    repo.write("train.sh", &bowl(1.0, 0.0, 0.0, "")).commit();
    let first = repo.git("rev-parse HEAD");
    // The last is as well tuned at the grid's middle as can be.
    for scale in [0.5, 1.1, 2.0, 4.0 / 3.0] {
        assert_eq!(tried(&repo, &bowl(scale, 0.0, 0.0, ""), "")["reason"], "not_better", "{scale}");
    }
    assert!(tried(&repo, &bowl(1.0, -0.2, 0.0, ""), "")["runs"].as_u64() <= Some(4));
    // A log has changed, so one run is repeated, but the baseline is not tuned again.
    assert!(tried(repo.old("out/log", "new"), &bowl(1.0, -0.3, 0.0, ""), "")["runs"].as_u64() <= Some(5));

    let kept = tried(&repo, &bowl(1.0 / 3.0, 0.05, 0.0, ""), "");
    assert_eq!(kept["reason"], "better");
    assert!((0.008..0.018).contains(&kept["config"]["lr"].as_f64().unwrap()), "{kept}");
    repo.commit();
    let total = json(&mut repo.trying(&format!("{TUNED} --base {} --fresh", first.trim()), WITH_RATE));
    let rate = |arm: &str| total["bench_report"][arm]["config"]["lr"].as_f64().unwrap();
    assert!(total["worked"] == true && rate("idea") > 2.0 * rate("baseline"), "{total}");
}

#[test]
#[ignore = "makes several hundred tries"]
fn with_noise_scaled_rates_are_seldom_kept_gains_mostly_and_duds_are_cheap() {
    let scales = [0.33, 0.5, 0.7, 1.4, 2.0, 3.0];
    for noise in [0.0, 0.002, 0.01] {
        let (mut scaled, mut gains, mut runs) = (0, 0, 0);
        for baseline in 0..10 {
            let (repo, own) = (Repo::new(""), 1.11_f64.powi(baseline));
            repo.write("train.sh", &bowl(own, 0.0, noise, &baseline.to_string())).commit();
            let edit = |scale: f64, gain: f64| {
                tried(&repo, &bowl(own * scale, gain, noise, &format!("{own}{scale}{gain}")), "")
            };
            scaled += scales.iter().filter(|&&scale| edit(scale, 0.0)["decision"] == "keep").count();
            gains += [0.05, 0.1].iter().filter(|&&gain| edit(1.0 / 3.0, gain)["decision"] == "keep").count();
            runs += [0.0, -0.05].iter().map(|&gain| edit(1.0, gain)["runs"].as_u64().unwrap()).sum::<u64>();
        }
        println!("noise {noise}: {scaled} of 60 scaled rates and {gains} of 20 gains kept; {runs} runs for 20 duds");
        assert!(scaled <= 3 && gains >= 18 && runs <= 7 * 20);
    }
}

/// A script whose `val` and `test` are these formulas, of the rate's distance `x` in steps from 0.003 over `scale`.
fn surface(scale: f64, val: &str, test: &str) -> String {
    format!(
        "awk -v seed=$1 -v lr=$2 'BEGIN {{ x = log(lr * {scale} / 0.003) / log(3); val = seed % 7 / 50 + ({val})\n\
         printf \"{{\\\"val\\\": %.9f, \\\"test\\\": %.9f}}\\n\", val, {test} }}'\n"
    )
}

#[test]
fn the_baseline_looks_beyond_its_plateau_or_basin_before_a_scaled_rate_is_kept() {
    for (loss, scale) in [("3 - 2 * exp(-(x - 4)^2) + x^2 / 999", 81.0), ("x < 1.3 ? 1 + x^2 : (x - 3)^2 + 0.5", 27.0)]
    {
        let repo = Repo::new("");
        repo.write("train.sh", &surface(1.0, loss, "val")).commit();
        assert_eq!(tried(&repo, &surface(scale * 1.05, loss, "val"), "")["reason"], "not_better", "{loss}");
        assert_eq!(tried(&repo, &surface(scale, &format!("({loss}) - 0.3"), "val"), "")["reason"], "better");
    }
}

#[test]
fn tuning_that_cannot_have_worked_gives_no_decision() {
    for ([val, test], cause) in [(["2", "val"], "ignores lr"), (["2 + x^2", "-val"], "opposite directions")] {
        let repo = Repo::new("");
        repo.write("train.sh", &surface(1.0, val, test)).commit();
        refused(&mut repo.write("train.sh", &surface(1.0, "1 + x^2", test)).trying(TUNED, WITH_RATE), cause);
    }
}
