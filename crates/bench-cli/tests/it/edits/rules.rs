//! The rules that a person sets, and those that hold anyway.

use super::*;

const RULES: &str = "command = 'sh train.sh {seed}'\ndirection = 'minimize'\n";

impl Repo {
    /// Commits a file of rules, which has these lines besides the command and the direction.
    fn ruled(&self, lines: &str) -> &Self {
        self.write("ideabench.toml", &format!("{RULES}{lines}")).commit();
        self
    }

    fn bare(&self) -> Value {
        json(&mut self.ideabench("try --json"))
    }
}

#[test]
fn the_rules_are_those_of_the_base_commit_and_no_flag_loosens_them() {
    let repo = Repo::new("");
    repo.write("ideabench.toml", RULES).edit("gain=5").refuses("", "commit ideabench.toml first");
    repo.edit("").ruled("guard = ['ms=+1%']\nalpha = 0.1\nidea = 'for exec'").edit("gain=5 ms=20");
    assert_eq!(outcome(&repo.bare()), "guard 14");
    for flag in [
        "--maximize",
        "--guard ms=+900%",
        "--margin 9%",
        "--env ms=1",
        "--worst 1",
        "--link out",
        "-- sh other.sh {seed}",
    ] {
        refused(&mut repo.ideabench(&format!("try {flag}")), "no flag can change");
    }
    assert_eq!(repo.outcome("--name mine --jobs 2 --seeds 5"), "guard 0");
    fs::create_dir(repo.root.join("inner")).unwrap();
    refused(repo.trying("", COMMAND).current_dir(repo.root.join("inner")), "the rules are in ../ideabench.toml");

    assert_eq!(outcome(&repo.write("ideabench.toml", RULES).bare()), "frozen 0");
    repo.commit();
    refused(&mut repo.edit("gain=6").ideabench("try --guard seconds=+900%"), "no flag can change");
    let kept = repo.bare();
    let again = kept["how_to_run"].as_str().unwrap().split_once(" try ").unwrap().1;
    assert_eq!(json(&mut repo.ideabench(&format!("try --json {again}")))["reason"], "better");
}

#[test]
fn an_edit_cannot_touch_a_frozen_path_or_print_its_own_score() {
    let repo = Repo::empty();
    repo.write(".gitignore", "/data/").old("data/held_out", "0").write("lib/metric.sh", "");
    repo.write("score.sh", &script("gain=$(($(cat \"$2/model\") + $(cat data/held_out)))"));
    let train = |gain: i32, more: &str| repo.write("train.sh", &format!("echo {gain} >\"$2/model\"\n{more}"));
    let rules = "command = 'sh train.sh {seed} {run_dir}'\nscore_command = 'sh score.sh {seed} {run_dir}'\n\
                 direction = 'minimize'\nfrozen = ['score.sh', 'data/', '*metric*']";
    train(0, "").write("ideabench.toml", rules).commit();

    assert_eq!(outcome(&train(-1, "echo '{\"val\": 0, \"test\": 0}'").bare()), "not_better 2");
    let tampering = train(0, "echo 50 >data/held_out").bare();
    assert!(tampering["output"].as_str().unwrap().contains("data/held_out, which is frozen"));
    for path in ["score.sh", "lib/metric.sh", "new_metric.sh", "data/new"] {
        let tried =
            train(5, "").write(path, "# Changed.").dated(path, SystemTime::now() + Duration::from_secs(1)).bare();
        assert_eq!(tried["summary"], format!("it touches {path}, which is frozen"));
        assert_eq!(outcome(&tried), "frozen 0");
        refused(&mut repo.ideabench("try --fresh"), &format!("the frozen {path} changed"));
        fs::remove_file(repo.root.join(path)).unwrap();
        repo.git("reset --quiet --hard");
    }
    assert_eq!(train(5, "").bare()["reason"], "better");
    repo.write("ideabench.toml", &rules.replace("data/", "date/")).commit();
    refused(&mut train(6, "").ideabench("try"), "nothing is called date");
}

#[test]
fn a_gain_that_takes_far_longer_needs_a_guard_on_its_seconds() {
    let repo = Repo::new("");
    assert_eq!(repo.edit("gain=5; [ $seed -lt 9 ] || sleep 1").outcome(""), "slower 10");
    assert_eq!(repo.tried("--guard seconds=+60")["reason"], "better");
}

#[test]
fn a_gain_on_val_is_vetoed_if_test_does_not_follow() {
    let repo = Repo::new("");
    assert_eq!(repo.edit("gain=50 test_offset=51").outcome(""), "overfits 14");
    assert_eq!(repo.edit("echo \"{\\\"val\\\": $((900 + seed % 7))}\"; exit").outcome(""), "overfits 12");
    // More data, of which `val` is part, leaves `test` about where it was.
    assert_eq!(repo.edit("gain=50 test_offset=$((47 + seed % 5))").outcome(""), "overfits 12");
    assert_eq!(repo.edit("gain=5 test_offset=$((seed % 5 * 3 - 6))").outcome(""), "better 12");
    assert_eq!(repo.edit("gain=50 test_offset=45").outcome(""), "better 12");
}

#[test]
fn shorter_edits_are_kept_until_their_losses_add_up_to_the_margin() {
    let version = |gain: i32, lines: usize| format!("gain={gain}{}", "\n: unused".repeat(lines));
    let repo = Repo::new(&version(0, 9));
    assert_eq!(repo.edit(&version(0, 8)).outcome(""), "not_better 2");
    repo.edit(&version(0, 9)).ruled("margin = '1%'").write("README", "one\ntwo").commit();
    assert_eq!(repo.write("README", "").bare()["summary"], "no run opened a changed file, so the edit is untested");
    repo.git("reset --quiet --hard");
    let steps = [
        (-1, 10, "not_better"),
        (-11, 8, "not_better"),
        (0, 8, "no_worse"),
        (-6, 7, "no_worse"),
        (-12, 6, "not_better"),
        // A gain that wins back only a part does not start the count anew, and one that wins back all does.
        (-5, 7, "better"),
        (-12, 6, "not_better"),
        (20, 7, "better"),
        (12, 6, "no_worse"),
    ];
    for (gain, lines, expected) in steps {
        let tried = repo.edit(&version(gain, lines)).bare();
        assert_eq!(tried["reason"], expected, "{gain}: {}", tried["summary"]);
        if tried["decision"] == "keep" {
            repo.commit();
        }
    }
}

#[test]
fn a_faster_edit_is_kept_if_it_is_no_worse() {
    let repo = Repo::new("sleep 1");
    assert_eq!(repo.edit("gain=-1").tried("--margin 1% --jobs 10")["reason"], "no_worse");
}

#[test]
fn the_page_tells_what_was_kept_what_was_not_and_what_it_came_to() {
    let repo = Repo::new("");
    let first = repo.ruled("").git("rev-parse HEAD");
    let tried = |name: &str, lines: &str| printed(&mut repo.edit(lines).ideabench(&format!("try --name '{name}'")));
    tried("<b>a dud", "gain=-5");
    tried("a gain", "gain=20 API_TOKEN=0a1b2c3d4e5f6a7b");
    repo.commit();
    repo.edit("gain=30").commit();
    tried("a cheat", "gain=90 test_offset=99");
    repo.git("reset --quiet --hard");
    let page = || {
        printed(&mut repo.ideabench("report --tries"));
        repo.read("ideabench-out/tries/report.html")
    };
    assert!(page().contains("1 of 3 edits kept. The total gain is not measured yet"));
    printed(&mut repo.ideabench(&format!("try --base {} --fresh", first.trim())));
    let page = page();
    for part in [
        "edits kept. edit of train.sh beats",
        "+2.0%",
        "+gain=20",
        "Discarded as overfits",
        "before try 3, was kept by no try",
        "b&#62;a dud",
    ] {
        assert!(page.contains(part), "no `{part}`");
    }
    assert!(!page.contains("0a1b2c3d4e5f6a7b") && !page.contains("not measured"));
}

#[test]
fn a_path_outside_the_repository_is_not_passed_over() {
    let repo = Repo::new("");
    for option in ["--frozen", "--link", "--no-link"] {
        repo.edit("gain=5").refuses(&format!("{option} /data/"), "/data/ is outside the repository");
    }
}

#[test]
fn an_edit_must_pass_its_checks_and_be_scored_on_the_same_examples() {
    let script = |examples: &str, error: u8| {
        let check = format!(r#"{{\"name\": \"causal\", \"error\": {error}, \"tolerance\": 0.5}}"#);
        format!(r#"s=$(($1 % 7)); echo "{{\"test\": [{examples}], \"checks\": [{check}]}}""#)
    };
    let repo = Repo::new("");
    repo.write("train.sh", &script("2$s, 3$s, 9$s", 0)).commit();
    let failed = repo.write("train.sh", &script("1$s, 2$s, 8$s", 1)).tried("");
    assert_eq!((outcome(&failed), &failed["summary"]), ("guard 2".into(), &"its math check causal failed".into()));
    repo.write("train.sh", &script("2$s, 3$s", 0)).refuses("", "the same test examples");
    assert_eq!(repo.write("train.sh", &script("1$s, 2$s, 8$s", 0)).tried("")["reason"], "better");
}
