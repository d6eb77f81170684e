//! The contrasts that a study makes besides its own: a confirmation, and each ablation against the full idea.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Comparison, Correction, Family, Fields, Objection, Scores, Standing, StandingOutcome};
use crate::run::Result;

/// A win's repeat on new seeds, at the same two configs, after it failed the correction for other attempts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Confirmation {
    /// The seed of each pair.
    pub seeds: Vec<u64>,
    /// The baseline's test scores.
    pub baseline: Scores,
    /// The idea's test scores.
    pub idea: Scores,
    /// Their test, corrected for the other confirmations.
    pub comparison: Comparison,
}

/// What a part of the idea is good for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AblationOutcome {
    /// The idea is worse without it.
    Needed,
    /// The idea without it is equivalent, within the margin.
    NotNeeded,
    /// The idea is better without it.
    Harmful,
    /// The pairs do not tell.
    #[default]
    Undecided,
}

/// The idea with a part removed, tuned and compared with the full idea.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ablation {
    /// Its name.
    pub name: String,
    /// Its config.
    pub config: Fields,
    /// The ablation minus the full idea, with Holm's correction over the ablations.
    pub comparison: Comparison,
    /// What the part is good for.
    pub outcome: AblationOutcome,
    /// The seed of each pair.
    pub seeds: Vec<u64>,
    /// Its test scores.
    pub scores: Scores,
    /// The full idea's config here. It differs from the study's only if the idea appealed.
    pub idea_config: Fields,
    /// The full idea's test scores on the same seeds.
    pub idea: Scores,
    /// What the tuning says against the test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objections: Vec<Objection>,
}

impl Ablation {
    /// The standing of the ablation against the full idea.
    pub(crate) fn standing(&self) -> Standing {
        Standing::of(&self.comparison, self.objections.clone())
    }

    /// Corrects the tests of a study's ablations for each other, and fills in their outcomes.
    pub(crate) fn judge(ablations: &mut [Self]) -> Result<()> {
        let p_values: Vec<_> = ablations.iter().map(|ablation| ablation.comparison.p_value).collect();
        for (index, ablation) in ablations.iter_mut().enumerate() {
            ablation.comparison.correction = Some(Correction::holm(Family::Suite, p_values.clone(), index)?);
            ablation.outcome = match ablation.standing().outcome {
                // A part whose effect is real but too small to matter can go.
                _ if ablation.comparison.is_equivalent() && ablation.objections.is_empty() => {
                    AblationOutcome::NotNeeded
                }
                StandingOutcome::Worse => AblationOutcome::Needed,
                StandingOutcome::Better => AblationOutcome::Harmful,
                _ => AblationOutcome::Undecided,
            };
        }
        Ok(())
    }
}
