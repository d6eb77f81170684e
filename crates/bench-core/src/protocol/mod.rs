//! The protocols. Each is a pure function from the table of runs to a contrast, or to the runs that it wants next.
//!
//! They differ only in how each arm gets its config. `fixed` is `strict` with nothing to tune.

mod classic;
mod contender;
mod contest;
mod contrast;
mod estimate;
mod searches;
mod strict;
mod terms;

pub(crate) use contender::{ArmRuns, Contender};
pub(crate) use contest::order_of_arms;
pub(crate) use contrast::Contrast;
pub(crate) use estimate::{Estimate, grid_size, runs_of_arm};
pub(crate) use searches::{failed_search, refuse_opposed_scores};
pub(crate) use strict::alone;
pub(crate) use terms::Terms;

use crate::run::{Played, Protocol, RunTable};

/// Tunes a baseline and an idea as the terms say, and pairs them.
pub(crate) fn contrast(table: &RunTable, terms: &Terms, arms: [Contender; 2]) -> Played<Contrast> {
    let mut contest = contest::Contest::new(table, terms, arms);
    let decided = match terms.protocol {
        Protocol::Strict | Protocol::Fixed => strict::decide(&mut contest),
        Protocol::Classic => classic::decide(&mut contest),
    };
    decided.and_then(|objections| contest.contrast(objections)).map_err(|stop| stop.during(|| contest.situation()))
}

/// Pairs two arms on these seeds at the configs that they have.
pub(crate) fn repeat(table: &RunTable, terms: &Terms, arms: [Contender; 2]) -> Played<Contrast> {
    let mut contest = contest::Contest::new(table, terms, arms);
    (contest.phase, contest.seeds) = ("confirming", terms.seeds(0, terms.most_pairs()));
    contest.contrast(Vec::new()).map_err(|stop| stop.during(|| contest.situation()))
}
