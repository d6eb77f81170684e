//! Nothing that a command starts outlives its run.

use super::{Ended, FIXED, Project, interrupt, wait_until};

/// The script and its child both ignore polite signals.
const STUBBORN: &str = "trap '' TERM INT HUP; sleep 600 & echo $! >>pids; echo $$ >>pids; echo waiting; wait";

fn alive(project: &Project) -> usize {
    // A zombie has no command line.
    let is_alive = |pid: &&String| std::fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|words| !words.is_empty());
    project.lines("pids").iter().filter(is_alive).count()
}

fn stubborn_study(options: &str) -> (Project, std::process::Child) {
    let project = Project::new();
    project.write("before", STUBBORN);
    let study = project.start(&format!("{FIXED} {options}"));
    wait_until("both processes run", || alive(&project) == 2);
    (project, study)
}

#[test]
fn a_timeout_ends_the_whole_group() {
    let (project, study) = stubborn_study("--timeout 2");
    Ended::of(study).assert_failed(&["--timeout of 2 s", "    waiting"]);
    wait_until("both have ended", || alive(&project) == 0);
}

#[test]
fn ctrl_c_ends_the_whole_group() {
    let (project, study) = stubborn_study("");
    interrupt(&study);
    assert_eq!(Ended::of(study).code, Some(130));
    wait_until("both have ended", || alive(&project) == 0);
}

#[test]
fn killing_ideabench_ends_the_whole_group() {
    let (project, mut study) = stubborn_study("");
    study.kill().unwrap();
    study.wait().unwrap();
    wait_until("both have ended", || alive(&project) == 0);
}

#[test]
fn a_helper_may_finish_printing_but_not_stay() {
    let project = Project::new();
    project.write("before", r#"(sleep 0.1; echo '{"test": 7}'; exec sleep 600) & echo $! >>pids"#);
    let pairs = project.study(&format!("{FIXED} --seeds 1 --jobs 2")).pairs();
    assert_eq!((pairs[0]["idea"]["test"].as_f64(), project.lines("pids").len()), (Some(7.0), 2));
    wait_until("the helpers have ended", || alive(&project) == 0);
}
