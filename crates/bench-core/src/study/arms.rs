//! Applies the user's settings to the knobs of each arm.

use crate::experiment::{Arm, Experiment, Options};
use crate::run::{Config, Error, Knob, Ladder, Result, Setting, named, split_values};

/// Positions in a plan's list of arms. The ablations follow.
pub(crate) const BASELINE: usize = 0;
pub(crate) const IDEA: usize = 1;

#[derive(Clone, Debug)]
pub(crate) struct PlannedArm {
    /// `baseline`, `idea` or `ablation NAME`.
    pub(crate) role: String,
    pub(crate) arm: Arm,
    pub(crate) knobs: Vec<Ladder>,
    /// Whether its score need not vary with the seed.
    pub(super) is_deterministic: bool,
}

impl PlannedArm {
    pub(super) fn knob(&self, name: &str) -> Option<&Ladder> {
        self.knobs.iter().find(|knob| knob.name() == name)
    }

    pub(super) fn is_tuned(&self) -> bool {
        self.knobs.iter().any(Ladder::is_tuned)
    }

    pub(super) fn starting_config(&self) -> Config {
        self.knobs.iter().fold(Config::default(), |config, knob| config.with(knob.name(), knob.middle().clone()))
    }

    /// How messages refer to the arm.
    pub(crate) fn label(&self) -> String {
        match self.role.ends_with(&self.arm.name) {
            true => format!("the {}", self.role),
            false => format!("the {} ({})", self.role, self.arm.name),
        }
    }
}

/// An arm with the side whose settings it follows. An ablation is the idea with a part removed.
fn sides(experiment: &Experiment) -> impl Iterator<Item = (&'static str, &Arm)> {
    let ablations = experiment.ablations.iter().map(|arm| ("idea", arm));
    [("baseline", &experiment.baseline), ("idea", &experiment.idea)].into_iter().chain(ablations)
}

fn is_for(setting: &str, side: &str, knob: &str) -> bool {
    setting.split_once('.') == Some((side, knob))
}

/// Whether `name`, as a user would write it, is a knob of this experiment.
pub(crate) fn has_knob(experiment: &Experiment, name: &str) -> bool {
    let is_named = |side, knob: &Knob| knob.name() == name || is_for(name, side, knob.name());
    sides(experiment).any(|(side, arm)| arm.knobs.iter().any(|knob| is_named(side, knob)))
}

pub(crate) fn unknown_knob(experiment: &Experiment, name: &str) -> Error {
    let mut known = Vec::new();
    for (side, arm) in sides(experiment) {
        for knob in &arm.knobs {
            let shared = sides(experiment).all(|(_, arm)| arm.knobs.iter().any(|other| other.name() == knob.name()));
            let name = if shared { knob.name().to_owned() } else { format!("{side}.{}", knob.name()) };
            if !known.contains(&name) {
                known.push(name);
            }
        }
    }
    Error::UnknownKnob { name: name.to_owned(), known: if known.is_empty() { vec!["(none)".into()] } else { known } }
}

/// Reads `NAME:KNOB=V,KNOB=V`, as a challenge or an ablation is written. It gives the name, and `settings` with
/// those knobs set anew.
pub(super) fn changed_settings<'a>(
    field: &'static str,
    text: &'a str,
    experiment: &Experiment,
    settings: &[Setting],
) -> Result<(&'a str, Vec<Setting>)> {
    let malformed = || Error::option(field, format!("`{text}` is not of the form NAME:KNOB=V,KNOB=V"));
    let parts = text.split_once(':').filter(|(name, _)| !name.is_empty() && !name.contains('='));
    let (name, changes) = parts.ok_or_else(malformed)?;
    let (mut kept, mut changed) = (settings.to_vec(), Vec::new());
    for change in split_values(name, changes)? {
        let knob = change.split_once('=').ok_or_else(malformed)?.0.trim();
        if !has_knob(experiment, knob) {
            return Err(unknown_knob(experiment, knob));
        }
        let is_replaced = |set: &str| set == knob || is_for(set, "baseline", knob) || is_for(set, "idea", knob);
        kept.retain(|setting| setting.parts().is_ok_and(|(set, _)| !is_replaced(set)));
        changed.push(Setting { text: change.to_owned(), tunes: false });
    }
    Ok((name, [kept, changed].concat()))
}

/// The baseline, the idea, and then each ablation.
pub(crate) fn resolve(experiment: &Experiment, options: &Options) -> Result<Vec<PlannedArm>> {
    let names_an_arm = |name: &&String| sides(experiment).any(|(side, arm)| *name == side || **name == arm.name);
    if let Some(name) = options.deterministic.iter().find(|name| !names_an_arm(name)) {
        return Err(Error::option("deterministic", format!("`{name}` is no arm; say baseline or idea")));
    }
    let own = |role: &str, arm| plan_arm(role.to_owned(), arm, experiment, options, &options.settings);
    let mut arms = vec![own("baseline", &experiment.baseline)?, own("idea", &experiment.idea)?];
    refuse_lopsided_tuning(&arms, options)?;
    for arm in &experiment.ablations {
        arms.push(own(&format!("ablation {}", arm.name), arm)?);
    }
    for text in &options.ablate {
        let (name, settings) = changed_settings("ablate", text, experiment, &options.settings)?;
        let arm = Arm { name: name.to_owned(), ..experiment.idea.clone() };
        let ablation = plan_arm(format!("ablation {name}"), &arm, experiment, options, &settings)?;
        let knobs = |arm: &PlannedArm| Vec::from_iter(arm.knobs.iter().map(Ladder::grid));
        if knobs(&ablation) == knobs(&arms[IDEA]) {
            return Err(Error::option("ablate", format!("`{text}` leaves the idea as it is")));
        }
        if arms.iter().any(|other| other.role == ablation.role) {
            return Err(Error::option("ablate", format!("`{text}` has the name of another ablation")));
        }
        arms.push(ablation);
    }
    Ok(arms)
}

fn plan_arm(
    role: String,
    arm: &Arm,
    experiment: &Experiment,
    options: &Options,
    settings: &[Setting],
) -> Result<PlannedArm> {
    let mut given: Vec<(&str, &Setting)> = Vec::new();
    for setting in settings {
        let (name, _) = setting.parts()?;
        if !has_knob(experiment, name) {
            return Err(unknown_knob(experiment, name));
        }
        if given.iter().any(|(earlier, other)| *earlier == name && other.text != setting.text) {
            return Err(Error::knob(name, "it is given twice"));
        }
        if setting.tunes && !options.protocol.tunes() {
            let problem = format!("the fixed protocol tunes nothing; use {}, or another protocol", named("set"));
            return Err(Error::knob(name, problem));
        }
        given.push((name, setting));
    }
    let (side, parent) = if role == "baseline" { ("baseline", arm) } else { ("idea", &experiment.idea) };
    let plan_knob = |knob: &Knob| {
        // A setting for this arm alone wins over one for all arms.
        let own = given.iter().find(|(name, _)| is_for(name, side, knob.name()));
        let ladder = match own.or_else(|| given.iter().find(|(name, _)| *name == knob.name())) {
            Some((_, setting)) => Ladder::new(&setting.apply(knob)?)?,
            None => Ladder::new(knob)?,
        };
        Ok(if options.protocol.tunes() { ladder } else { ladder.pinned() })
    };
    Ok(PlannedArm {
        role,
        arm: arm.clone(),
        knobs: arm.knobs.iter().map(plan_knob).collect::<Result<_>>()?,
        is_deterministic: options.deterministic.iter().any(|name| [side, &arm.name, &parent.name].contains(&&**name)),
    })
}

/// Tuning alone would make a difference, and a bare name suggests that the user meant both arms.
fn refuse_lopsided_tuning(arms: &[PlannedArm], options: &Options) -> Result<()> {
    let tuned = options.settings.iter().filter(|setting| setting.tunes).filter_map(|setting| setting.parts().ok());
    let mut only_ideas = tuned.filter(|(name, _)| arms[BASELINE].knob(name).is_none());
    let is_lopsided = |knob: &Ladder| knob.is_learning_rate() || !arms[BASELINE].is_tuned();
    let Some((name, _)) = only_ideas.find(|(name, _)| arms[IDEA].knob(name).is_some_and(is_lopsided)) else {
        return Ok(());
    };
    let advice = format!("Give it to the baseline too or, if it is the idea's own, name it idea.{name}");
    Err(Error::knob(name, format!("it reaches only the idea, so tuning alone could win. {advice}")))
}
