//! A plan as a dry run shows it.

use std::fmt;

use serde_json::{Value, json};

use super::arms::{BASELINE, IDEA, PlannedArm};
use super::plan::Plan;
use crate::experiment::Experiment;
use crate::protocol::Estimate;
use crate::run::{Ladder, Protocol, Side, figure, named, span};

impl Plan {
    /// The plan as a JSON object, for programs.
    pub fn to_json(&self) -> Value {
        let knob = |knob: &Ladder| {
            let mut fields = knob.to_json();
            fields["reach"] = json!(
                (knob.is_tuned_number() && self.protocol() == Protocol::Strict)
                    .then(|| Side::BOTH.map(|side| knob.reach(side)))
            );
            fields
        };
        let arm = |arm: &PlannedArm| {
            let knobs: Vec<_> = arm.knobs.iter().map(knob).collect();
            json!({"role": arm.role, "name": arm.arm.name, "knobs": knobs})
        };
        json!({
            "plan_version": 1,
            "track": self.experiment.track,
            "model": self.experiment.model,
            "protocol": self.protocol(),
            "alpha": self.rules.alpha,
            "first_seed": self.first_seed,
            "looks": self.looks,
            "arms": self.arms.iter().map(arm).collect::<Vec<_>>(),
            "challenges": self.vetting.as_ref().map(|vetting| &vetting.json),
            "least_runs": self.least_runs(),
            "likely_runs": self.likely_runs(),
            "likely_runs_by_pairs": {"3": self.runs(3, Estimate::Likely), "8": self.runs(8, Estimate::Likely)},
            "likely_seconds": self.seconds,
            "most_runs": self.most_runs(),
        })
    }

    /// How far the search may take each knob, and how to stop it.
    fn write_reach(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut knobs = self.arms.iter().flat_map(|arm| &arm.knobs).filter(|knob| knob.is_tuned_number()).peekable();
        let Some(&first) = knobs.peek().filter(|_| self.protocol() == Protocol::Strict) else { return Ok(()) };
        let mut ranges = Vec::new();
        for knob in knobs {
            let [low, high] = Side::BOTH.map(|side| figure(knob.reach(side).as_f64().unwrap_or_default()));
            let range = format!("{} from {low} to {high}", knob.name());
            if !ranges.contains(&range) {
                ranges.push(range);
            }
        }
        let grid: Vec<_> = first.grid().iter().map(ToString::to_string).collect();
        writeln!(f, "  reach     {}, at the very most", ranges.join(", "))?;
        let (knob, tune) = (first.name(), named("tune"));
        writeln!(f, "            to bound {knob}, give {tune} the grid {}@LOW..HIGH", grid.join(","))
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Experiment { track, model, .. } = &self.experiment;
        let (idea, baseline) = (&self.arms[IDEA].arm.name, &self.arms[BASELINE].arm.name);
        writeln!(f, "{idea} against {baseline} on {track} ({model})")?;
        let looks: Vec<_> = self.looks.iter().map(usize::to_string).collect();
        let (protocol, looks) = (self.protocol(), looks.join(", then "));
        writeln!(f, "  protocol  {protocol}, {looks} pairs from seed {}, alpha {}", self.first_seed, self.rules.alpha)?;
        for arm in &self.arms {
            let knobs: Vec<_> = arm.knobs.iter().map(Ladder::to_string).collect();
            writeln!(
                f,
                "  {:<9} {}",
                arm.role,
                if knobs.is_empty() { "no knobs".to_owned() } else { knobs.join("  ") }
            )?;
        }
        self.write_reach(f)?;
        self.vetting.iter().try_for_each(|vetting| f.write_str(&vetting.text))?;
        write!(f, "  runs      {}", range_of_runs(self.least_runs(), self.likely_runs(), self.most_runs()))?;
        if self.vetting.is_some() {
            write!(f, "\n            which take about as long as {:.0} of the study's own", self.work().worth)?;
        }
        let [few, usual] = [3, 8].map(|pairs| self.runs(pairs, Estimate::Likely));
        write!(f, "\n  pairs     3 would take about {few} runs, and 8 about {usual}")?;
        self.seconds
            .iter()
            .try_for_each(|&seconds| write!(f, "\n  time      about {}, less what is stored", span(seconds)))
    }
}

pub(super) fn range_of_runs(least: usize, likely: usize, most: usize) -> String {
    if least == most { least.to_string() } else { format!("about {likely} (at least {least}, at most {most})") }
}
