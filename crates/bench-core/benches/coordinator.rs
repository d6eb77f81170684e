//! How the coordinator's time and memory grow with the number of runs, when training costs nothing.
//!
//! `cargo bench -p bench-core --bench coordinator`

use std::error::Error;
use std::time::Instant;

use bench_core::{Arm, Context, Direction, Experiment, Fault, Knob, Options, Outcome, Run, Stand, Store, Trainer};
use rand::RngExt;
use serde_json::{Value, json};

/// About 10,000 and 100,000 runs.
const PAIRS: [usize; 2] = [1_000, 10_000];

struct Bowl;

impl Trainer for Bowl {
    fn train(&self, run: &Run, _: &Context) -> Result<Outcome, Fault> {
        let lr = run.config().number("lr").ok_or_else(|| Fault::new("no lr"))?;
        let noise: f64 = bench_tracks::stream(run.seed(), "noise", &lr.to_string()).random();
        let loss = 1.0 + (lr / 0.003).ln().powi(2) + 0.01 * noise;
        Ok(Outcome::new(loss, loss).with_curve([loss; 15]))
    }

    fn fingerprint(&self, _: &Value) -> Result<Option<String>, Fault> {
        Ok(Some("bowl".to_owned()))
    }
}

fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim().to_owned()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arm = |name| Arm::new(name, json!(name)).with_knob(Knob::log("lr", [0.001, 0.003, 0.009]));
    let mut seconds_per_run = Vec::new();
    for pairs in PAIRS {
        let folder = tempfile::tempdir()?;
        let stand = Stand::new(Bowl).with_store(Store::open(folder.path())?);
        let experiment = Experiment::new("bowl", Direction::Minimize, arm("baseline"), arm("idea"));
        let started = Instant::now();
        let report = stand.run(&stand.plan(experiment, &Options::default().seeds(pairs))?)?;
        let seconds = started.elapsed().as_secs_f64();
        let runs = report.bench_report.cost.map_or(0, |cost| cost.baseline.runs + cost.idea.runs);
        println!("{runs} runs, each stored: {seconds:.2} s, peak memory {}", peak_memory());
        seconds_per_run.push(seconds / runs as f64);
    }
    println!("time for each run, large study over small: {:.2}", seconds_per_run[1] / seconds_per_run[0]);
    Ok(())
}
