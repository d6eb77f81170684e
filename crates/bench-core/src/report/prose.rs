//! The report's text, written from its measurements.

use bench_stats::Method;
use serde_json::{Value, json};

use super::comparison::MOST_PAIRS_ADVISED;
use super::{Ablation, AblationOutcome, ArmCost, ArmView, BenchReport, Comparison, Family, Scores};
use super::{StandingOutcome, Verdict, VettingOutcome};
use crate::run::{Protocol, counted, figure, listed, named, percent, short};

/// The idea's extra cost, in percent, above which the verdict mentions it.
const NOTABLE_COST: f64 = 10.0;
/// Seconds by which two starts of the same program may differ.
const START_UP_JITTER: f64 = 0.05;
/// The parts add up while the sum of their effects is within this factor of the whole.
const ADDING_UP: f64 = 1.5;

impl Comparison {
    /// The pairs that the idea won, such as `7 of 8 pairs` or `5 of 8 pairs, tied 2 and lost 1`.
    pub fn tally(&self) -> String {
        let won = format!("{} of {}", self.idea_wins, counted(self.n_pairs, "pair", "pairs"));
        match self.ties() {
            0 => won,
            ties => format!("{won}, tied {ties} and lost {}", self.n_pairs.saturating_sub(self.idea_wins + ties)),
        }
    }

    fn ties(&self) -> usize {
        self.per_seed_diffs.iter().flatten().filter(|&&difference| difference == 0.0).count()
    }

    fn evidence(&self) -> String {
        match self.is_paired() && (self.n_pairs > 1 || self.examples.is_none()) {
            true => format!("p = {}; it won {}", figure(self.p_value), self.tally()),
            false => format!("p = {}", figure(self.p_value)),
        }
    }

    /// How far the arms are apart, such as `2.5%`.
    pub(super) fn distance(&self) -> String {
        self.delta_rel_pct.map_or(figure(self.delta_mean.abs()), |share| short(share.abs()) + "%")
    }

    /// For a comparison that counts the examples and is undecided: a sentence on whether more seeds or more
    /// examples would decide it, and how many.
    pub fn what_would_help(&self) -> Option<String> {
        let examples = self.examples.as_ref().filter(|_| !self.is_settled())?;
        let seeds = self.pairs_to_decide.map(|pairs| counted(pairs, "pair", "pairs"));
        let would_find = "would find an effect of this size 80% of the time";
        Some(match (seeds, examples.examples_to_decide) {
            (Some(seeds), None) => format!("More seeds would help: about {seeds} {would_find}."),
            (None, Some(more)) => format!("More test examples would help most: about {more} {would_find}."),
            (Some(seeds), Some(more)) => format!("It takes both: about {seeds} on {more} test examples {would_find}."),
            (None, None) => "The difference is too small for more seeds or more test examples to decide it.".into(),
        })
    }

    fn what_would_decide(&self) -> String {
        match self.pairs_to_decide {
            _ if self.ties() == self.n_pairs => "The scores are the same in every pair.".to_owned(),
            _ if let Some(help) = self.what_would_help() => help,
            Some(pairs @ ..=MOST_PAIRS_ADVISED) => {
                format!("About {pairs} pairs would decide an effect of the size seen here.")
            }
            _ if !self.is_paired() => "More runs, on seeds that both arms share, could decide it.".to_owned(),
            _ => format!(
                "The effect seen is too small beside the noise to be worth deciding. More pairs, with {}, can show \
                 that it is too small to matter.",
                named("margin")
            ),
        }
    }

    fn what_remains_possible(&self, baseline_mean: f64) -> Option<String> {
        let Some((low, high)) = self.ends() else {
            return Some("With so few pairs no result could be significant.".to_owned());
        };
        let signed = |text: String| if text == "0" || text.starts_with('-') { text } else { format!("+{text}") };
        let shares = percent(low, baseline_mean).zip(percent(high, baseline_mean)).map(|(low, high)| {
            format!(" ({}% to {}% of the baseline's mean)", signed(short(low)), signed(short(high)))
        });
        let (from, to, shares) = (signed(figure(low)), signed(figure(high)), shares.unwrap_or_default());
        (low < high).then(|| format!("They may still differ: a change from {from} to {to}{shares} remains possible."))
    }
}

impl BenchReport {
    /// The verdict in one short sentence, with no full stop.
    pub fn headline(&self) -> String {
        let [baseline, idea] = self.short_names();
        let baseline = if baseline == "baseline" { "the baseline" } else { baseline };
        let idea = if idea == "idea" { "The idea" } else { idea };
        let (standing, test) = (self.standing(), &self.comparison);
        let shown = self.confirmation.as_ref().map_or(test, |confirmation| &confirmation.comparison);
        let seeds = if self.confirmation.is_some() { " on new seeds" } else { "" };
        let by = shown.delta_rel_pct.map(|_| format!(" by {}{seeds}", shown.distance())).unwrap_or_default();
        let result = match (standing.reasons.first(), standing.outcome) {
            (Some(reason), _) => match test.verdict {
                Verdict::Better => format!("is no win: it is ahead of {baseline}, but {}", reason.message),
                Verdict::Worse => format!("is undecided: it is behind {baseline}, but {}", reason.message),
                Verdict::NoEffect => format!("against {baseline} is undecided: {}", reason.message),
            },
            (None, StandingOutcome::Better) => match self.vetted() {
                Some(VettingOutcome::Holds) => format!("beats {baseline}{by}, and the gain holds"),
                Some(_) => format!("beats {baseline}{by} here, though vetting leaves open whether that holds"),
                None => format!("beats {baseline}{by}"),
            },
            (None, StandingOutcome::Worse) => format!("loses to {baseline}{by}"),
            (None, StandingOutcome::Equivalent) => format!("is equivalent to {baseline}"),
            _ if let Some(check) = self.failed_math_checks().first() => format!("is no win: {}", check.message),
            _ if test.ci.is_some() && test.ends().is_none() => "needs more pairs to be judged".to_owned(),
            _ => format!("against {baseline} is undecided"),
        };
        // Failed runs can make or hide an effect.
        let all = counted(test.n_pairs, "pair", "pairs");
        match self.arms().map(|arm| arm.failures()) {
            [0, 0] => format!("{idea} {result}"),
            [0, failed] => format!("{idea} {result}; it failed in {failed} of {all}"),
            [failed, 0] => format!("{idea} {result}; {baseline} failed in {failed} of {all}"),
            _ => format!("{idea} {result}; both failed in some pairs"),
        }
    }

    pub(crate) fn verdict(&self) -> String {
        format!("{}. {}", self.headline(), self.describe())
    }

    /// What follows the [`headline`](Self::headline) in the verdict, written from these measurements.
    pub fn describe(&self) -> String {
        let (test, baseline_mean) = (&self.comparison, self.baseline.full.mean);
        let [baseline, idea] = [baseline_mean, self.idea.scores.mean].map(figure);
        let mut text = vec![format!("Its mean {} is {idea} against {baseline} ({}).", self.metric(), test.evidence())];
        for (index, reason) in self.standing().reasons.into_iter().enumerate() {
            text.extend((index > 0).then(|| format!("Also, {}.", reason.message)).into_iter().chain(reason.advice));
        }
        if let Some(within) = test.equivalence.as_ref().filter(|_| self.is_within_margin()) {
            text.push(format!("The difference lies within the margin of {}.", within.margin));
        } else if self.objections.is_none() && !test.is_settled() {
            text.extend(test.what_remains_possible(baseline_mean).into_iter().chain([test.what_would_decide()]));
        }
        text.extend(self.other_attempts());
        text.extend([self.configs(), self.assumptions(), self.describe_vetting()].concat());
        if let void @ 1.. = self.void_pairs() {
            text.push(format!("In {void} of the pairs both arms failed to learn, which says nothing about the idea."));
        }
        if let Some(ablations @ [_, ..]) = self.ablations.as_deref() {
            text.push(format!("Against the full idea, {}.", listed(ablations.iter().map(finding))));
            text.extend(self.interaction(ablations));
        }
        text.extend((!self.is_from_scores()).then(|| self.mechanism()).into_iter().chain(self.extra_cost()));
        text.join(" ")
    }

    /// What became of a result among the other attempts, unless that is a reason against it.
    fn other_attempts(&self) -> Option<String> {
        if let Some(repeat) = &self.confirmation {
            let [baseline, idea] = [repeat.baseline.mean, repeat.idea.mean].map(figure);
            return Some(format!(
                "Among the attempts on this track that could be luck, so it was run again on new seeds, where it \
                 scored {idea} against {baseline} ({}).",
                repeat.comparison.evidence()
            ));
        }
        let among = self.comparison.correction.as_ref().filter(|_| self.comparison.survives_correction())?;
        match (among.family, among.p_values.len()) {
            (Family::Confirmations, 1) => Some("This is the first confirmation on this track.".to_owned()),
            (_, 1) => None,
            _ => Some(format!(
                "Corrected for {} it is still significant (p = {}).",
                among.tests(),
                figure(among.p_value)
            )),
        }
    }

    /// Which configs the verdict covers.
    fn configs(&self) -> Vec<String> {
        let (arms, protocol, mut text) = (self.arms(), self.known_protocol(), Vec::new());
        let settings = |arm: &ArmView, tuned: bool| -> Vec<String> {
            let settings = arm.config.into_iter().flatten().filter(|(knob, _)| arm.tunes(knob) == tuned);
            settings.map(|(knob, it)| format!("{knob}={}", it.as_str().map_or(it.to_string(), str::to_owned))).collect()
        };
        let tuned = arms.iter().map(|arm| (settings(arm, true).join(" "), arm.role)).filter(|it| !it.0.is_empty());
        let chosen = listed(tuned.map(|(settings, role)| format!("{settings} for the {role}")));
        // Older releases chose anew in each pair, and so have no `config`.
        if !chosen.is_empty() && self.baseline.config.is_some() {
            text.push(format!("Tuning chose {chosen}, and the interval describes those configs."));
            if protocol == Protocol::Strict && arms.iter().flat_map(|arm| &arm.runs).all(|it| it.validation.is_none()) {
                text.push("With no val score, they were chosen by the one score, on the pilot's seeds.".to_owned());
            }
        } else if !protocol.tunes() && !self.is_from_scores() {
            text.push("Nothing was tuned, so this holds for these two configurations only.".to_owned());
        }
        let [baseline, idea] = arms.each_ref().map(|arm| settings(arm, false));
        let mut fixed: Vec<_> = baseline.iter().filter(|setting| idea.contains(setting)).cloned().collect();
        for (arm, own, other) in [("baseline", &baseline, &idea), ("idea", &idea, &baseline)] {
            fixed.extend(own.iter().filter(|it| !other.contains(it)).map(|setting| format!("{arm}.{setting}")));
        }
        text.extend((!fixed.is_empty()).then(|| format!("Held fixed: {}.", fixed.join(", "))));
        text
    }

    /// What the test assumes, and which kinds of luck it covers.
    fn assumptions(&self) -> Vec<String> {
        let (test, mut text) = (&self.comparison, Vec::new());
        let mut say = |sentence: &str| text.push(sentence.to_owned());
        if test.is_by(Method::StudentT) {
            say("With so few pairs the test is Student's t, which assumes bell-shaped noise.");
        }
        if !test.is_paired() {
            let [baseline, idea] = self.arms().map(|arm| arm.scores.per_seed.len());
            say(&format!("The test is unpaired, with {baseline} against {idea} runs."));
        }
        let last_look = test.sequential.as_ref().and_then(|sequential| sequential.looks.last());
        if test.verdict != Verdict::NoEffect && last_look > Some(&test.n_pairs) {
            say("It stopped at its first significant look, which tends to overstate the effect.");
        }
        if let Some(count) = test.n_examples {
            say(&format!("The test allows for the choice of the {count} test examples."));
            if test.n_pairs == 1 {
                say("With one run of each arm it speaks of those two models only, and not of how they were trained.");
            }
        // A track that draws new examples for each seed has their luck among the seeds'.
        } else if self.finite_data != Some(false) || self.model == "command" {
            say("With one score for each run, it does not cover the choice of test examples.");
        }
        text
    }

    /// Whether the effects of the idea's parts add up.
    fn interaction(&self, ablations: &[Ablation]) -> Option<String> {
        let sign = self.metric_direction.sign();
        let whole = -sign * self.comparison.delta_mean;
        let sum: f64 = ablations.iter().map(|ablation| sign * ablation.comparison.delta_mean).sum();
        let mut tests = ablations.iter().map(|ablation| &ablation.comparison).chain([&self.comparison]);
        let noise =
            tests.try_fold(0.0, |norm: f64, test| test.ends().map(|(low, high)| norm.hypot((high - low) / 2.0)))?;
        let is_far = !(whole / ADDING_UP..whole * ADDING_UP).contains(&sum) && (sum - whole).abs() > noise;
        let why =
            if sum > whole { "need each other" } else { "stand in for each other, or the gain lies in none of them" };
        let (sum, whole) = (figure(sum), figure(whole));
        (ablations.len() > 1 && self.standing().is_win() && is_far).then(|| {
            format!("Their effects do not add up: they sum to {sum} and the whole gain is {whole}, so the parts {why}.")
        })
    }

    fn mechanism(&self) -> String {
        let (held, all) = (self.predictions().iter().filter(|it| it.holds).count(), self.predictions().len());
        match self.mechanism_confirmed() {
            None => "Its mechanism is untested.".to_owned(),
            Some(true) if all == 0 => "Its mechanism is called confirmed, with no control.".to_owned(),
            Some(false) if all == 0 => "Its mechanism is not confirmed.".to_owned(),
            Some(true) => format!("Its mechanism is confirmed: {held} of {all} predictions held."),
            Some(false) => format!("Its mechanism is not confirmed: {held} of {all} predictions held."),
        }
    }

    /// By how many percent the idea has more of something than the baseline, if that is worth a word.
    pub(super) fn extra(&self, measure: fn(&ArmCost) -> f64) -> Option<f64> {
        let (baseline, idea) = self.cost.as_ref().map(|cost| (measure(&cost.baseline), measure(&cost.idea)))?;
        percent(idea - baseline, baseline).filter(|&more| more > NOTABLE_COST)
    }

    fn extra_cost(&self) -> Option<String> {
        let (baseline, idea) = self.cost.as_ref().map(|cost| (&cost.baseline, &cost.idea))?;
        // An outside command reports no steps, and its time includes starting a process.
        let is_timed_well = idea.steps > 0 || idea.seconds_per_run - baseline.seconds_per_run > START_UP_JITTER;
        let time = self.extra(|arm| arm.seconds_per_run).filter(|_| is_timed_well && self.times_differ());
        let (size, passes) = (self.extra(|arm| arm.parameters as f64), self.extra(|arm| arm.passes_per_run as f64));
        let extras = [(size, "parameters"), (passes, "passes"), (time, "training time")];
        let extras = listed(extras.into_iter().filter_map(|(more, what)| Some(format!("{:.0}% more {what}", more?))));
        let caveat = time.and(idea.unlike_kernels(baseline)).map(|caveat| format!(" {caveat}")).unwrap_or_default();
        (!extras.is_empty()).then(|| format!("It uses {extras}.{caveat}"))
    }
}

/// What a part of the idea is good for.
fn finding(ablation: &Ablation) -> String {
    let (name, size) = (&ablation.name, ablation.comparison.distance());
    match (ablation.outcome, ablation.standing().reasons.first()) {
        (AblationOutcome::Needed, _) => format!("{name} is {size} worse (that part is needed)"),
        (AblationOutcome::Harmful, _) => format!("{name} is {size} better (that part harms)"),
        (AblationOutcome::NotNeeded, _) => format!("{name} is within the margin (that part can go)"),
        (AblationOutcome::Undecided, Some(reason)) => format!("{name} is undecided ({})", reason.message),
        (AblationOutcome::Undecided, None) => format!("{name} is undecided"),
    }
}

pub(crate) fn metrics(bench: &BenchReport) -> Value {
    let (test, metric) = (&bench.comparison, bench.metric());
    let summary = |scores: &Scores| format!("test {metric} {} ± {} (sd)", figure(scores.mean), figure(scores.std));
    let (baseline, idea) = (summary(&bench.baseline.full), summary(&bench.idea.scores));
    let wins = format!("{}/{}", test.idea_wins, test.n_pairs);
    json!({"baseline": baseline, "idea": idea, "delta_mean": test.delta_mean, "p_value": test.p_value, "paired_wins": wins})
}

pub(crate) fn limitations(bench: &BenchReport, own: &[String]) -> String {
    let reach = if bench.vetting.is_some() { "in the settings that were run" } else { "at this training budget" };
    let mut text = format!("The verdict is for {} with {} {reach}.", bench.track, bench.model);
    if bench.known_protocol() == Protocol::Strict {
        text += " The interval leaves out the error of tuning, and an optimum far beyond a bump can still give a \
                 false verdict.";
    }
    let pairs = bench.comparison.n_pairs;
    if let missed @ 1.0.. = 100.0 * 0.9f64.powf(pairs as f64) {
        text +=
            &format!(" {} a one-in-ten failure {missed:.0}% of the time.", counted(pairs, "pair misses", "pairs miss"));
    }
    if bench.finite_data == Some(true) {
        text += " New or fresh seeds reuse the same examples.";
    }
    [&[text], own].concat().join(" ")
}
