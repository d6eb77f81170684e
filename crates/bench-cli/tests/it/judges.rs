//! `compare`, `power` and `check`, through the real program.

use std::fs;

use assert_cmd::Command;
use serde_json::{Value, json};

const REPORT: &str = include_str!("../../../bench-core/tests/fixtures/earlier/gauge_patch.json");
const REFERENCE: &str = include_str!("../../../bench-stats/tests/it/reference.json");
const WIDE: &str = "seed,baseline,idea\n0,0.702,0.708\n1,0.761,0.765\n2,0.688,0.697\n3,0.745,0.748\n\
                    4,0.723,0.730\n5,0.779,0.784\n6,0.695,0.703\n";

struct Folder(tempfile::TempDir);

struct Ended {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    fn run(&self, arguments: &str, stdin: &str) -> Ended {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ideabench"));
        let output = command.current_dir(self.0.path()).args(arguments.split(' ')).write_stdin(stdin).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

impl Ended {
    #[track_caller]
    fn json(&self, code: i32) -> Value {
        assert_eq!(self.code, code, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    fn assert_error(&self, parts: &[&str]) {
        assert!(
            self.code == 2 && parts.iter().all(|part| self.stderr.contains(part)),
            "{}: {}",
            self.code,
            self.stderr
        );
    }
}

fn run(arguments: &str, stdin: &str) -> Ended {
    Folder::with(&[]).run(arguments, stdin)
}

#[test]
fn compare_gives_the_reference_p_values() {
    for case in serde_json::from_str::<Vec<Value>>(REFERENCE).unwrap() {
        let scores = |arm: &str| case[arm].as_array().unwrap().iter();
        let pairs = scores("baseline").zip(scores("idea")).enumerate();
        let rows: String = pairs.map(|(seed, (a, b))| format!("{seed},{a},{b}\n")).collect();
        let constant = if scores("idea").all(|score| *score == case["idea"][0]) { "idea" } else { "baseline" };
        let options = format!("compare --maximize --json --deterministic {constant}");
        let result = run(&options, &format!("seed,baseline,idea\n{rows}")).json(0);
        for (ours, theirs) in [("p_value", "p"), ("wilcoxon_p", "wilcoxon_p"), ("sign_p", "sign_p"), ("t_p", "t_p")] {
            if let Some(expected) = case[theirs].as_f64() {
                let ratio = result[ours].as_f64().unwrap() / expected;
                assert!((ratio - 1.0).abs() < 1e-9, "{}: {ours} is {}", case["name"], result[ours]);
            }
        }
    }
}

#[test]
fn compare_takes_a_direction_an_alpha_and_a_margin() {
    let result = run("compare - --minimize --margin 2% --json", WIDE).json(0);
    assert_eq!(result["verdict"], "idea worse (significant)");
    assert_eq!(result["metric_direction"], "lower is better");
    assert_eq!(result["equivalence"]["equivalent"], true);
    assert_eq!(run("compare --maximize --alpha 0.01 --json", WIDE).json(0)["verdict"], "no measurable effect");
    assert!(run("compare --maximize", WIDE).stdout.contains("The idea beats the baseline"));
    run("compare", WIDE).assert_error(&["--minimize", "--maximize"]);
    run("compare --maximize --alpha 5", WIDE).assert_error(&["--alpha: 5 must be above 0 and at most 0.5"]);
}

#[test]
fn compare_names_a_score_that_is_missing_or_not_finite() {
    run("compare --maximize", &WIDE.replace("0.748", "NaN")).assert_error(&["line 5", "NaN", "\"idea\"", "pair 4"]);
    let folder = Folder::with(&[("a.txt", "1\n2\n3\n4\n5\n6\n"), ("b.txt", "1\n2\n3\n4\n5\n")]);
    folder.run("compare a.txt b.txt --maximize", "").assert_error(&["6 baseline scores and 5 idea scores"]);
    folder.run("compare a.txt c.txt --maximize", "").assert_error(&["cannot read c.txt"]);
}

#[test]
fn compare_picks_from_an_export_and_corrects_several_ideas() {
    let row = |run: i32| {
        let (repeat, arm) = (run % 6, run / 6);
        format!("{repeat},{},{},{},7\n", ["adam", "lion", "sgd", "soap"][arm as usize % 4], arm / 4, repeat + arm * run)
    };
    let export = format!("k,optimizer,size,f1,loss\n{}", (0..48).map(row).collect::<String>());
    let options = "compare --maximize --seed-col k --arm-col optimizer --score-col f1 --where size=0 --baseline adam";
    let results = run(&format!("{options} --idea sgd --idea lion --json"), &export).json(0);
    assert_eq!([&results[0]["idea"], &results[1]["idea"]], ["sgd", "lion"]);
    assert_eq!(results[0]["correction"]["p_value"], 4.0 / 64.0);
    let text = run(options, &export).stdout;
    assert_eq!((text.matches("undecided").count(), text.matches("warning:").count()), (3, 1), "{text}");
}

#[test]
fn compare_meets_a_requirement_only_after_its_correction() {
    let code = |options: &str, text: &str| run(&format!("compare --require {options}"), text).code;
    assert_eq!([code("helps --maximize", WIDE), code("helps --minimize", WIDE)], [0, 1]);
    assert_eq!(
        [code("equivalent --maximize --margin 2%", WIDE), code("equivalent --maximize --margin 1e-3", WIDE)],
        [0, 1]
    );
    let two = format!("baseline,a,b\n{}", "1,2,3\n2,4,5\n".repeat(3));
    assert_eq!([code("helps --maximize --idea a", &two), code("helps --maximize", &two)], [0, 1]);
}

#[test]
fn compare_by_dataset_gives_a_row_for_each_and_one_verdict() {
    // Each dataset loses on a seed of its own, so that none is significant alone.
    let row = |i: i32| format!("set{},{},{},{}\n", i / 7, i % 7, 10 + i % 7, 11 + i % 7 - 3 * i32::from(i % 8 == 0));
    let scores =
        |datasets: i32| format!("dataset,seed,baseline,idea\n{}", (0..7 * datasets).map(row).collect::<String>());
    let options = "compare --by dataset --require helps";
    let result = run(&format!("{options} --maximize --json"), &scores(6)).json(0);
    assert_eq!([&result["datasets_version"], &result["p_value"]], [&json!(1), &json!(2.0 / 128.0)]);
    assert_eq!(result["similar_datasets"]["p_value"], 2.0 / 64.0);
    assert_eq!(
        [&result["datasets"][5]["dataset"], &result["datasets"][5]["verdict"]],
        ["set5", "no measurable effect"]
    );
    let worse = run(&format!("{options} --minimize"), &scores(5));
    assert!(
        worse.code == 1 && worse.stdout.contains("idea loses to") && worse.stdout.contains("six or more"),
        "{}",
        worse.stdout
    );
    run("compare --by task --maximize", &scores(2)).assert_error(&["no column \"task\" for --by"]);
}

#[test]
fn every_kind_of_compare_writes_a_report_that_the_other_commands_take() {
    let sweep = |run: usize| {
        let (arm, rate, seed) = (run / 12, run / 4 % 3, run % 4);
        format!(
            "{},1e-{},{seed},{}\n",
            ["baseline", "lion"][arm],
            rate + 1,
            100 * arm + 9 * (rate % 2) + (seed + arm) * 3 % 4
        )
    };
    let answer = |id: usize| format!("{id},{},{}\n", id % 2, u8::from(id % 2 == 1 || id < 20));
    let folder = Folder::with(&[
        ("wide.csv", WIDE),
        ("sweep.csv", &format!("arm,lr,seed,score\n{}", (0..24).map(sweep).collect::<String>())),
        ("old.csv", "seed,f1\n0,3\n1,1\n2,4\n3,2\n4,5\n"),
        ("new.csv", "seed,f1\n5,9\n6,7\n7,8\n8,6\n"),
        ("answers.csv", &format!("example,baseline,idea\n{}", (0..40).map(answer).collect::<String>())),
    ]);
    for files in ["wide.csv", "sweep.csv --tune lr", "old.csv new.csv", "answers.csv"] {
        let result = folder.run(&format!("compare {files} --maximize --require helps --out out --json"), "").json(0);
        let report: Value = serde_json::from_str(&folder.read("out/bench_report.json")).unwrap();
        assert_eq!(
            [&report["worked"], &report["bench_report"]["comparison"]["p_value"]],
            [&json!(true), &result["p_value"]]
        );
        assert!(folder.read("out/report.html").contains("beats"), "{files}");
        assert_eq!(folder.run("check out/bench_report.json --json", "").json(0)[0]["contradictions"], json!([]));
        assert!(folder.run("report out/bench_report.json --latex", "").stdout.contains("tabular"), "{files}");
        assert_eq!(folder.run("power out/bench_report.json", "").code, 0, "{files}");
    }
}

#[test]
fn power_gives_the_published_sample_size_and_never_under_three_pairs() {
    let half = run("power --sd 1 --effect 0.5 --json", "").json(0);
    assert_eq!(half["n_pairs"], 34);
    assert!((half["power"].as_f64().unwrap() - 0.807_777_501).abs() < 1e-4);
    let fewer = run("power --sd 2 --effect -1 --pairs 33 --json", "").json(0);
    assert!((fewer["power"].as_f64().unwrap() - 0.795_365_841).abs() < 1e-4);
    let large = run("power --sd 1 --effect 8 --json", "").json(0);
    assert_eq!([&large["n_pairs"], &large["t_test_pairs"]], [3, 3]);
    assert_eq!(run("power --sd 1 --pairs 2 --json", "").json(0)["effect"], Value::Null);
    run("power --sd 0", "").assert_error(&["--sd"]);
    run("power --sd 1 --effect 1%", "").assert_error(&["needs a report"]);
}

#[test]
fn power_takes_the_noise_from_a_report() {
    let folder = Folder::with(&[("r.json", REPORT)]);
    let found = folder.run("power r.json --json", "").json(0);
    // The report's own mde is 2.365 · sd / √8.
    assert!((found["sd"].as_f64().unwrap() * 2.365 / 8f64.sqrt() / 5.226_854_739_698_207e-7 - 1.0).abs() < 1e-9);
    let effect = 1.001 * found["effect_rel_pct"].as_f64().unwrap();
    assert!(folder.run(&format!("power r.json --effect {effect}%"), "").stdout.contains("needs 8 pairs"));
}

#[test]
fn check_tells_weaknesses_contradictions_and_errors_apart() {
    let changed = REPORT.replace("\"idea_wins\": 8", "\"idea_wins\": 7");
    let folder = Folder::with(&[("good.json", REPORT), ("bad.json", &changed), ("cut.json", &REPORT[..900])]);
    let good = folder.run("check -", REPORT);
    assert!(good.code == 0 && good.stdout.contains("grid_edge") && good.stdout.contains("not that its runs happened"));

    let checks = folder.run("check good.json bad.json --json", "").json(1);
    assert_eq!(
        checks[0].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["file", "contradictions", "weaknesses", "judgement"]
    );
    assert_eq!(
        checks[1]["contradictions"],
        json!([{"field": "bench_report.comparison.idea_wins", "claimed": 7, "actual": 8}])
    );

    let mixed = folder.run("check cut.json bad.json --json", "");
    mixed.assert_error(&["cut.json, line", "truncated"]);
    assert_eq!(mixed.json(2)[1], checks[1]);
}

#[test]
fn check_judges_only_a_consistent_report() {
    let bare = serde_json::from_str::<Value>(REPORT).unwrap()["bench_report"].to_string();
    let changed = bare.replace("0.0081", "0.0001");
    let folder = Folder::with(&[("bare.json", &bare), ("bad.json", &changed)]);
    let checks = folder.run("check bare.json bad.json --judge --json", "").json(1);
    assert_eq!(checks[1]["contradictions"][0]["field"], "comparison.p_value");
    assert_eq!(folder.read("bad.json"), changed);
    let judged: Value = serde_json::from_str(&folder.read("bare.json")).unwrap();
    assert_eq!((&judged["system_verdict"], judged["bench_report"].to_string()), (&json!("partial"), bare));
    assert_eq!(folder.run("check bare.json", "").code, 0);
}
