//! What two arms are compared on, by which rules, and what some pairs show by them.

use std::cell::RefCell;
use std::collections::HashMap;

use super::contender::ArmRuns;
use super::contrast::{compare, verdict};
use crate::report::{Margin, Rules, Verdict};
use crate::run::{PILOT_OFFSET, Protocol, Result, TUNING_SEEDS, mean_and_std};

#[derive(Clone, Debug)]
pub(crate) struct Terms {
    pub(crate) protocol: Protocol,
    pub(crate) rules: Rules,
    pub(crate) first_seed: u64,
    /// The numbers of pairs at which the test may stop, rising.
    pub(crate) looks: Vec<usize>,
    /// Whether to stop once a win is out of reach.
    pub(crate) only_a_win: bool,
    /// In a challenge, the gain below which the study's has faded.
    pub(crate) faded_below: Option<Margin>,
    /// Keys the draw of which arm goes first in each pair.
    pub(crate) idea: String,
    /// A protocol is played many times over, and a test of many pairs is slow.
    pub(crate) showings: RefCell<HashMap<String, Showing>>,
}

impl Terms {
    pub(crate) fn most_pairs(&self) -> usize {
        self.looks[self.looks.len() - 1]
    }

    /// The first seeds of the first test, or of the second, which follows when the lead changes sides.
    pub(crate) fn seeds(&self, test: usize, pairs: usize) -> Vec<u64> {
        (self.first_seed + (test * self.most_pairs()) as u64..).take(pairs).collect()
    }

    /// The seeds on which configs are chosen.
    pub(crate) fn tuning_seeds(&self) -> Vec<u64> {
        match self.protocol {
            Protocol::Strict => (self.first_seed + PILOT_OFFSET..).take((self.looks[0] / 2).max(1)).collect(),
            Protocol::Classic => self.seeds(0, TUNING_SEEDS.min(self.looks[0])),
            Protocol::Fixed => Vec::new(),
        }
    }

    pub(super) fn showing(&self, sides: &[ArmRuns; 2]) -> Result<Showing> {
        let key = format!("{:?}", sides.each_ref().map(|side| (&side.scores, &side.failed)));
        if let Some(&known) = self.showings.borrow().get(&key) {
            return Ok(known);
        }
        let showing = Showing::of(sides, &self.rules, self.faded_below)?;
        self.showings.borrow_mut().insert(key, showing);
        Ok(showing)
    }
}

/// What some pairs would show if nobody appealed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Showing {
    /// The arm that is significantly ahead.
    pub(super) leader: Option<usize>,
    /// The size of effect that is ruled out, as equivalence or a faded gain does.
    pub(super) rules_out: Option<f64>,
}

impl Showing {
    pub(super) fn of(sides: &[ArmRuns; 2], rules: &Rules, faded_below: Option<Margin>) -> Result<Self> {
        let leader = |found| [Verdict::Worse, Verdict::Better].iter().position(|&side| side == found);
        // The interval costs far more than the verdict.
        if rules.margin.is_none() && faded_below.is_none() {
            return Ok(Self { leader: leader(verdict(sides, rules)?), rules_out: None });
        }
        let test = compare(sides, rules)?;
        let margin = test.equivalence.as_ref().filter(|within| within.equivalent).map(|within| within.bound);
        let faded = faded_below.map(|gain| gain.in_units(mean_and_std(&sides[0].scores).0));
        let faded = faded.filter(|&gain| test.greatest_gain(rules.direction).is_some_and(|most| most < gain));
        Ok(Self { leader: leader(test.verdict), rules_out: margin.or(faded) })
    }

    pub(super) fn shows_nothing(&self) -> bool {
        self.leader.is_none() && self.rules_out.is_none()
    }

    /// A winner that is badly tuned has still won, but an effect is ruled out only between two tuned arms.
    pub(super) fn is_open_to_appeal_by(&self, arm: usize) -> bool {
        self.leader == Some(1 - arm) || self.rules_out.is_some()
    }

    /// Whether `other` shows at least as much.
    pub(super) fn is_kept_by(&self, other: &Self) -> bool {
        self.leader.is_none_or(|_| self.leader == other.leader)
            && self.rules_out.is_none_or(|_| other.rules_out.is_some())
    }
}
