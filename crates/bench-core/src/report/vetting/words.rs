//! What vetting found, in sentences.

use super::{Challenge, ComputeMultiplier, FULL_LADDER, KNOWN_TRICKS, STANDARD, Vetting, VettingOutcome};
use crate::report::comparison::MOST_PAIRS_ADVISED;
use crate::report::{BenchReport, Verdict};
use crate::run::{figure, listed, named};

/// A multiple, to two digits unless it is large.
fn times(multiple: f64) -> String {
    let scale = 10f64.powi(i32::from(multiple < 10.0) + i32::from(multiple < 1.1));
    figure((multiple * scale).round() / scale)
}

impl BenchReport {
    /// The sentences of a verdict that say how far it reaches.
    pub(crate) fn describe_vetting(&self) -> Vec<String> {
        let Some(vetting) = &self.vetting else {
            let advice = format!("That holds at this budget; {} tests whether it holds beyond.", named("vet"));
            return Vec::from_iter((self.standing().is_win() && self.cost.is_some()).then_some(advice));
        };
        let mut text = vec![vetting.describe()];
        let Some(first) = &vetting.compute_multiplier else { return text };
        let level = figure(100.0 * (1.0 - self.comparison.level_of_test()));
        text.push(format!("The baseline {}.", first.describe(&level)));
        if let Some(second) = &first.second_rung {
            text.push(format!(
                "At {} times the budget, the baseline {}.",
                times(second.factor),
                second.describe(&level)
            ));
        }
        let is_fair = self.cost.iter().all(|cost| cost.idea.unlike_kernels(&cost.baseline).is_none());
        let slower_pass = self.extra(|arm| arm.seconds_per_run / arm.passes_per_run.max(1) as f64);
        if (slower_pass.is_some() && self.times_differ() && is_fair) || self.extra(|it| it.parameters as f64).is_some()
        {
            text.push("That counts training and not time, and the idea's training costs more.".to_owned());
        }
        text
    }
}

impl Vetting {
    /// The outcome in plain words, with the challenges that decided it and those that were skipped.
    pub(crate) fn describe(&self) -> String {
        use VettingOutcome::{Fades, Holds, NoGain, Reverses, Skipped, Undecided};
        let with = |outcome| listed(self.challenges.iter().filter(|it| it.outcome == outcome).map(Challenge::describe));
        let (deciding, faded, skipped) = (with(self.outcome), with(Fades), with(Skipped));
        let mut text = match self.outcome {
            Holds => "Vetted, the gain holds in every challenge that was run.".to_owned(),
            Reverses if !faded.is_empty() => format!("Vetted, the gain reverses in {deciding}, and fades in {faded}."),
            Reverses | Fades => format!("Vetted, the gain {} in {deciding}.", self.outcome),
            Undecided if !deciding.is_empty() => format!("Vetted, the gain is undecided in {deciding}."),
            Undecided => format!(
                "Vetted, the gain is undecided: it passed what was run, but was tried at no more than {} times the \
                 budget, and it takes {FULL_LADDER} to tell a gain from a head start.",
                times(self.longest())
            ),
            NoGain | Skipped => "There is no gain to vet.".to_owned(),
        };
        for tricks in self.challenges.iter().filter(|challenge| challenge.name == KNOWN_TRICKS) {
            match &tricks.explained_by {
                Some(trick) => text += &format!(" The known trick {trick} accounts for it."),
                None if tricks.outcome.is_failure() => text += " No single known trick accounts for it.",
                None => {}
            }
        }
        if skipped.is_empty() { text } else { format!("{text} Skipped: {skipped}.") }
    }
}

impl Challenge {
    /// Its name and factor for people, such as `longer ×4`.
    pub fn label(&self) -> String {
        let name = if STANDARD.contains(&&*self.name) { self.name.replace('_', " ") } else { self.name.clone() };
        self.factor.map_or_else(|| name.clone(), |factor| format!("{name} ×{}", times(factor)))
    }

    /// Its label and what it found, such as `longer ×16 (36.0% worse)`.
    fn describe(&self) -> String {
        let (Some(test), Some(measured)) = (&self.comparison, &self.measured) else { return self.label() };
        let finding = match (test.verdict, test.pairs_to_decide) {
            _ if let Some(objection) = measured.objections.first() => objection.message.clone(),
            (Verdict::Better, _) => format!("only {} better", test.distance()),
            (Verdict::Worse, _) => format!("{} worse", test.distance()),
            _ if self.outcome == VettingOutcome::Fades => "under a quarter of it can be left".to_owned(),
            (_, Some(pairs @ ..=MOST_PAIRS_ADVISED)) => format!("about {pairs} pairs would decide"),
            _ => format!("no clear effect; {} adds pairs", named("max_seeds")),
        };
        format!("{} ({finding})", self.label())
    }
}

impl ComputeMultiplier {
    /// What is said of the baseline.
    fn describe(&self, level: &str) -> String {
        let [least, most] = self.range.map(times);
        let (low, high) =
            (self.low.map_or(format!("under {least}"), times), self.high.map_or(format!("more than {most}"), times));
        let needs = "times the training to catch up";
        match self.estimate {
            Some(estimate) => format!("needs {} {needs} ({level}% interval {low} to {high})", times(estimate)),
            None if !self.beyond_range => format!("needs less than {least} {needs}"),
            None if self.baseline_stalls => {
                format!("stops improving at {most} times the training, before it has caught up")
            }
            None if self.low.is_none() => format!("needs more than {most} {needs}"),
            None => format!("needs more than {most} {needs} ({level}% interval from {low} up)"),
        }
    }
}
