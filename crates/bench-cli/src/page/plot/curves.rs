//! The training loss of the chosen runs.

use bench_core::reports::{Chosen, Pair};

use super::axis::{Axis, ceiling};
use super::canvas::{self, HEIGHT, Ink, Marker, Point};
use super::{ARM_INKS, Drawn, Figure, axis_title};
use crate::page::findings::Findings;

/// Single runs drawn for an arm, and points drawn for a curve.
const MOST_RUNS: usize = 12;
const MOST_POINTS: usize = 120;
/// The trainer merges the epochs of a long run into more points than this.
const SURELY_EPOCHS: usize = 50;
/// A loss this many times the size at which good runs peak is as good as diverged.
const REACH: f64 = 100.0;

/// A curve as it is drawn: (epoch, loss) up to where it diverged.
struct Trace {
    points: Vec<(f64, f64)>,
    diverged_at: Option<f64>,
}

/// Each arm's median curve over some of its single ones; `None` if no run recorded a curve.
pub(in crate::page) fn learning(findings: &Findings) -> Drawn<Option<Figure>> {
    let pairs = findings.bench.pairs.as_deref().unwrap_or_default();
    let arms: [fn(&Pair) -> &Chosen; 2] = [|pair| &pair.baseline, |pair| &pair.idea];
    let mut arms = arms.map(|of| pairs.iter().map(of).filter(|run| !run.curve.is_empty()).collect::<Vec<_>>());
    let Some(longest) = arms.iter().flatten().map(|run| run.curve.len()).max() else { return Ok(None) };
    arms.iter_mut().for_each(|runs| runs.sort_by_key(|run| !run.failed));

    let peak = |run: &&Chosen| run.curve.iter().flatten().fold(0.0, |peak: f64, loss| peak.max(loss.abs()));
    let reach = ceiling(arms.iter().flatten().map(peak), REACH);
    let single = |run: &&Chosen| trace(run.curve.len(), reach, |epoch| run.curve[epoch]);
    let singles = arms.each_ref().map(|runs| runs.iter().take(MOST_RUNS).map(single).collect::<Vec<_>>());
    let medians = arms.each_ref().map(|runs| {
        trace(runs.iter().map(|run| run.curve.len()).max().unwrap_or(0), reach, |epoch| median(runs, epoch))
    });

    let points = singles.iter().flatten().chain(&medians).flat_map(|trace| &trace.points);
    let y = Axis::scores(&points.map(|(_, loss)| *loss).collect::<Vec<_>>());
    let y_label = axis_title("Training loss", &y);
    let svg = canvas::draw(HEIGHT, |canvas| {
        let frame = canvas.frame(Axis::linear(&[1.0, longest as f64]).counting(), y)?;
        let draw = |trace: &Trace, ink: Ink, width, opacity| {
            let mut points: Vec<Point> = trace.points.iter().map(|&(epoch, loss)| frame.at(epoch, loss)).collect();
            if let Some(epoch) = trace.diverged_at {
                points.push((frame.across.at(epoch), frame.up.to));
                canvas.marker(points[points.len() - 1], Marker::Cross, ink, 4.0)?;
            }
            match points[..] {
                [only] if trace.diverged_at.is_none() => canvas.marker(only, Marker::Dot, ink, width * 1.5),
                _ => canvas.line(&points, ink, width, opacity),
            }
        };
        for (traces, ink) in singles.iter().zip(ARM_INKS) {
            traces.iter().try_for_each(|trace| draw(trace, ink, 0.75, 0.35))?;
        }
        // The dashed line goes on top, so that both show where they coincide.
        medians.iter().zip(ARM_INKS).rev().try_for_each(|(trace, ink)| draw(trace, ink, 2.25, 1.0))
    })?;

    let [baseline, idea] = findings.names().map(str::to_owned);
    let mut legend = vec![("dashed", baseline), ("solid", idea)];
    let has_diverged = singles.iter().flatten().any(|trace| trace.diverged_at.is_some());
    legend.extend(has_diverged.then(|| ("cross", "diverged or off the scale".to_owned())));
    let thin = match pairs.len() > MOST_RUNS {
        true => format!("{MOST_RUNS} runs of each arm, failed ones first"),
        false => "single runs".to_owned(),
    };
    Ok(Some(Figure {
        kind: "curves",
        title: "Learning curves".to_owned(),
        y_label,
        svg,
        x_label: if longest <= SURELY_EPOCHS { "Epoch" } else { "Epoch, or stretch of epochs in a long run" }
            .to_owned(),
        legend,
        caption: format!(
            "Bold lines are medians of the chosen runs, and thin lines are {thin}. \
             An idea that changes the loss also changes what its curve measures."
        ),
    }))
}

fn trace(length: usize, reach: f64, loss: impl Fn(usize) -> Option<f64>) -> Trace {
    let stride = length.div_ceil(MOST_POINTS).max(1);
    let mut points = Vec::new();
    for epoch in (0..length).filter(|epoch| epoch % stride == 0 || epoch + 1 == length) {
        match loss(epoch).filter(|loss| loss.abs() <= reach) {
            Some(loss) => points.push((epoch as f64 + 1.0, loss)),
            None => return Trace { points, diverged_at: Some(epoch as f64 + 1.0) },
        }
    }
    Trace { points, diverged_at: None }
}

/// A run that has diverged counts as the worst from then on, and one that has finished is left out.
fn median(runs: &[&Chosen], epoch: usize) -> Option<f64> {
    let loss = |run: &&Chosen| match (run.curve.get(epoch), run.curve.last()) {
        (Some(Some(loss)), _) => Some(*loss),
        (Some(None), _) | (None, Some(None)) => Some(f64::INFINITY),
        (None, _) => None,
    };
    let mut losses: Vec<f64> = runs.iter().filter_map(loss).collect();
    losses.sort_by(f64::total_cmp);
    let middle = losses.get(losses.len() / 2)?.midpoint(losses[(losses.len() - 1) / 2]);
    middle.is_finite().then_some(middle)
}
