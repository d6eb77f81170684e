//! The Rust side of `benches/stats_vs_scipy.py`: `stats_timed p|interval|compare REPEATS < PAIRS`.
//!
//! Each line of input is a baseline score, a space and an idea score. It repeats the task, from the
//! scores to the answer, and prints the last answer.

use std::error::Error;
use std::hint::black_box;

use bench_stats::{Pairs, SignFlip, compare};

const USAGE: &str = "usage: stats_timed p|interval|compare REPEATS < PAIRS";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [task, repeats] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let (mut baseline, mut idea) = (Vec::new(), Vec::new());
    for line in std::io::stdin().lines() {
        let line = line?;
        let (first, second) = line.split_once(' ').ok_or(USAGE)?;
        baseline.push(first.parse()?);
        idea.push(second.parse()?);
    }
    let options = SignFlip::default();
    let mut answer = None;
    for _ in 0..repeats.parse()? {
        let (baseline, idea) = black_box((&baseline, &idea));
        answer = black_box(match task.as_str() {
            "p" => Some(Pairs::new(baseline, idea)?.sign_flip(&options)?.value()),
            "interval" => Pairs::new(baseline, idea)?.interval(0.05, &options)?.low(),
            "compare" => Some(compare(baseline, idea)?.p().value()),
            _ => return Err(USAGE.into()),
        });
    }
    println!("{}", answer.ok_or("no answer: too few pairs or no repeats")?);
    Ok(())
}
