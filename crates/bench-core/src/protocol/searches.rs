//! Signs that tuning cannot have done its job, for studies and tries alike.

use crate::report::Objection;
use crate::run::{Error, Result, agreement, named};
use crate::search::Tuner;

/// Why the search of an arm that has appealed says nothing of its best.
pub(crate) fn failed_search(loser: &Tuner, winner: &Tuner) -> Option<Objection> {
    let (label, tune) = (&loser.entrant().label, named("tune"));
    if [loser, winner].map(Tuner::ignores_rate) == [Some(true), Some(false)] {
        let advice = format!("Pass lr on to its training. If it has none, name the other arm in {tune}: idea.lr.");
        return Some(Objection::new("tuning", format!("{label} ignores lr, so it was not tuned")).advising(advice));
    }
    let knob = loser.open_edge()?;
    let message =
        format!("{label} was still improving at {knob}={}, the edge of the search", loser.config().get(knob)?);
    let advice = format!("Start the grid of {knob} there with {tune}, or bound it with @LOW..HIGH.");
    Some(Objection::new("edge", message).advising(advice))
}

/// Tuning would seek the worst config. Only one seed counts, since a split that is hard for one score may be easy for
/// the other.
pub(crate) fn refuse_opposed_scores(tuners: [&Tuner; 2], seed: u64) -> Result<()> {
    let rows = tuners.iter().flat_map(|tuner| tuner.entrant().rows.values()).filter(|(run, _)| run.seed() == seed);
    let (val, test): (Vec<_>, Vec<_>) = rows.filter_map(|(_, run)| run.validation().zip(run.test())).take(50).unzip();
    // Kendall's deviation for unrelated scores is a third of this.
    let count = val.len() as f64;
    if agreement(&val, &test) < 0.5 - ((2.0 * count + 5.0) / (2.0 * count * (count - 1.0))).sqrt() {
        let problem = "\"val\" and \"test\" move in opposite directions, as a loss and an accuracy do, and one \
                       direction must suit both. Give two losses or two accuracies, or negate one";
        return Err(Error::Input(problem.into()));
    }
    Ok(())
}
