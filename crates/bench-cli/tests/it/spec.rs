//! Flags, keywords and `ideabench.toml` fill in the same spec.

use serde_json::{Value, json};
use tempfile::TempDir;

const COMMAND: &str = r#"awk 'BEGIN { x = {lr} + {gain} + {seed} / 99; print "{\"val\": " x ", \"test\": " x "}" }'"#;

fn exec(file: &str, arguments: &[&str]) -> Result<Value, String> {
    let folder = TempDir::new().unwrap();
    if !file.is_empty() {
        std::fs::write(folder.path().join("ideabench.toml"), file).unwrap();
    }
    let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_ideabench"));
    let output = program.current_dir(&folder).args(["exec", "--json"]).args(arguments).output().unwrap();
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn file(rest: &str) -> String {
    format!("command = {}\ndirection = \"minimize\"\n{rest}", json!(COMMAND))
}

#[test]
fn each_source_gives_the_same_study_and_its_command_repeats_it() {
    let file = file("seeds = 6\nmargin = 0.5\n[set]\n\"baseline.gain\" = 1\n\"idea.gain\" = 0\nlr = 0.25");
    let from_file = exec(&file, &[]).unwrap();
    let set = json!({"baseline.gain": 1, "idea.gain": 0, "lr": 0.25});
    let keywords = json!({"command": COMMAND, "direction": "minimize", "seeds": 6, "margin": 0.5, "set": set});
    let from_keywords = exec("not read", &["--keywords", &keywords.to_string()]).unwrap();
    let words = shell_words::split(from_file["how_to_run"].as_str().unwrap()).unwrap();
    let from_flags = exec("", &Vec::from_iter(words[2..].iter().map(String::as_str))).unwrap();
    assert_eq!(from_file["worked"], true);
    for other in [from_keywords, from_flags] {
        assert_eq!(other["how_to_run"], from_file["how_to_run"]);
        assert_eq!(other["bench_report"]["comparison"], from_file["bench_report"]["comparison"]);
    }
}

#[test]
fn a_flag_replaces_only_what_it_names() {
    let file = file("max_seeds = 16\ntune = { lr = [0.1, 0.2], gain = [1, 2] }\nfrozen = [\"data/\"]");
    let plan = exec(&file, &["--dry-run", "--seeds", "7", "--set", "lr=0.5"]).unwrap();
    let flags = ["--dry-run", "--command", COMMAND, "--minimize", "--seeds=7", "--set=lr=0.5", "--tune=gain=1,2"];
    assert_eq!(plan, exec("", &flags).unwrap());
}

#[test]
fn a_mistake_is_named_as_it_was_written() {
    for (line, message) in [
        ("max_seed = 16", "line 3: `max_seed`: there is no such option; the nearest is `max_seeds`"),
        ("\nseeds = \"many\"", "line 4: `seeds`: invalid type: string \"many\""),
        ("margin = \"wide\"", "line 3: `margin`: `wide` is not a positive number"),
        ("worst = inf", "line 3: `worst`: it is not a finite number"),
        ("tune = { act = [\"a,b\", \"c\"] }", "line 3: `tune`: the value `a,b` of `act`"),
        ("set = { idea.lr = 1 }", "line 3: `set`: `idea` is a table"),
        ("[env]\nMODE = \"a\"\nfrozen = [\"data/\"]", "line 3: `env`: `frozen` is an option"),
        ("seeds = = 3", "line 3: "),
    ] {
        let error = exec(&file(line), &[]).unwrap_err();
        assert!(error.contains(&format!("ideabench.toml, {message}")), "{error}");
    }
    let keywords = |more: &str| format!(r#"{{"command": "echo {{seed}}", "direction": "minimize", {more}}}"#);
    for (more, message) in [
        (r#""max_seeds": 3"#, "`max_seeds=`: 3 is not between"),
        (r#""sedes": 3"#, "`sedes=`: there is no such option"),
        (r#""model": "mlp""#, "does not take model"),
        (r#""require": "equivalent""#, "`require=`: equivalent needs `margin=`"),
    ] {
        let error = exec("", &["--keywords", &keywords(more)]).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn windows_line_ends_do_not_reach_the_program() {
    let file = "direction = 'minimize'\nbaseline = 'old {seed}'\nidea = '''\nnew \\\n  {seed}\n'''\n";
    let read = |text: &str| bench_core::Draft::from_toml("ideabench.toml", text).unwrap();
    assert_eq!(read(&file.replace('\n', "\r\n")), read(file));
}
