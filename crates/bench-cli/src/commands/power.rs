//! `ideabench power`: how many pairs an effect needs, or what effect some pairs can find.

use std::path::PathBuf;

use bench_core::Report;
use bench_core::reports::{Margin, Power, PowerEstimate, figure};
use clap::ArgGroup;

use crate::app::App;
use crate::console::wrap;
use crate::error::{Result, Status};

const DEFAULT_PAIRS: usize = 8;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("noise").required(true)))]
pub(crate) struct Args {
    /// A study's report, whose paired differences show the noise
    #[arg(group = "noise")]
    report: Option<PathBuf>,
    /// The standard deviation of the paired differences, not of the scores
    #[arg(long, group = "noise", allow_negative_numbers = true)]
    sd: Option<f64>,
    /// Say how many pairs find this mean difference: 0.02 or, with a report, 1% of the baseline
    #[arg(long, value_parser = effect, allow_hyphen_values = true)]
    effect: Option<Margin>,
    /// Say what effect this many pairs find or, with --effect, how often they find it [default: the report's, or 8]
    #[arg(long, visible_alias = "seeds", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pairs: Option<u32>,
    /// The chance of a significant result to aim for
    #[arg(long, default_value_t = 0.8)]
    power: f64,
    /// A result is significant when p is at most this [default: the report's, or 0.05]
    #[arg(long)]
    alpha: Option<f64>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

/// The test is two-sided, so a sign changes nothing.
fn effect(text: &str) -> Result<Margin, &'static str> {
    text.strip_prefix('-').unwrap_or(text).parse().map_err(|_| "it must be a size other than 0, such as 0.02 or 1%")
}

pub(crate) fn run(args: &Args, app: &App) -> Result<Status> {
    let report = args.report.as_ref().map(Report::read).transpose()?;
    let test = report.as_ref().map(|report| &report.bench_report.comparison);
    let measured = test.map(|test| test.n_examples.filter(|_| test.n_pairs == 1).unwrap_or(test.n_pairs));
    let power = match &report {
        Some(report) => Power::from_report(report)?,
        None => Power::from_sd(args.sd.unwrap_or_default())?,
    };
    let power = args.alpha.into_iter().fold(power.with_target(args.power), Power::with_alpha);
    let effect = args.effect.map(|effect| power.effect_in_units(effect)).transpose()?;
    let estimate = match (effect, args.pairs.map(|pairs| pairs as usize)) {
        (Some(effect), Some(pairs)) => power.chance(effect, pairs)?,
        (Some(effect), None) => power.pairs_for(effect)?,
        (None, pairs) => power.effect_for(pairs.or(measured).unwrap_or(DEFAULT_PAIRS))?,
    };
    let examples = match test.filter(|test| test.n_examples.is_some()).map(|test| test.n_pairs) {
        Some(1) => " With one run of each arm, a pair is a test example.",
        Some(_) => " That counts the luck of the seeds only; no number of seeds removes that of the test examples.",
        None => "",
    };
    let text = wrap("", &(describe(&estimate, measured) + examples));
    if args.json { app.console.print_json(&estimate) } else { app.console.print(text) }?;
    Ok(Status::Done)
}

/// `measured` is the number of pairs that the deviation came from.
fn describe(estimate: &PowerEstimate, measured: Option<usize>) -> String {
    let &PowerEstimate { n_pairs: pairs, min_pairs: fewest, alpha, .. } = estimate;
    let Some(effect) = estimate.effect.filter(|_| estimate.power > 0.0) else {
        let fewest = if pairs < 3 { 3 } else { fewest };
        return format!("With {pairs} pair(s) no effect can be significant at alpha {alpha}. That takes {fewest}.");
    };
    let relative = estimate.effect_rel_pct.map(|percent| format!(" ({}% of the baseline)", figure(percent)));
    let effect = format!("effect of {}{}", figure(effect), relative.unwrap_or_default());
    let chance = match 100.0 * estimate.power {
        99.5.. => "over 99% of the time".to_owned(),
        percent => format!("{percent:.0}% of the time"),
    };
    let setting = format!("(alpha {alpha}, differences with sd {})", figure(estimate.sd));
    let mut sentences = vec![match estimate.t_test_pairs {
        Some(_) => format!("An {effect} needs {pairs} pairs, which find it {chance} {setting}."),
        None => format!("{pairs} pairs find an {effect} {chance} {setting}."),
    }];
    if pairs < 6 {
        sentences.push("With so few pairs the test is Student's t, which assumes bell-shaped noise.".to_owned());
    } else if pairs < fewest + 2 {
        sentences.push("That is a t-test's power; so near its fewest pairs, the exact test has less.".to_owned());
    }
    sentences.extend(measured.map(|pairs| format!("The sd is an estimate from {pairs} pairs, so leave some room.")));
    sentences.join(" ")
}
