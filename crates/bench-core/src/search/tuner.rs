//! Tunes one arm: coarsely in a pilot, and finely when it appeals.

use super::entrant::Entrant;
use super::room::room;
use super::space::{NEAR, Point, Space};
use super::trials::{Loss, Trials};
use crate::run::{Config, Ladder, Played, RunTable, Side, together};

/// How many steps an appeal looks each way for another basin, at least.
const WIDER: usize = 4;
/// How many moves of one size a descent makes, at most.
const LONGEST_DESCENT: usize = 10;
/// An appeal halves no gap that is narrower than this many steps.
const FINEST: f64 = 1.0 / 16.0;
/// An appeal judges a config on at most this many of the pairs' seeds.
const MOST_APPEAL_SEEDS: usize = 64;

/// How well to tune.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aim {
    /// A gap with more room than this, beyond the noise, is halved.
    pub(crate) room: f64,
    /// Unless it is this many steps wide, or fewer.
    pub(crate) finest: f64,
    /// On how many seeds the best configs race.
    pub(crate) seeds: usize,
    /// The noise of a difference between two runs.
    pub(crate) sd: f64,
    /// The least difference that matters.
    pub(crate) stake: f64,
}

impl Aim {
    /// On one seed, with no regard to noise.
    pub(crate) fn rough(room: f64, finest: f64) -> Self {
        Self { room, finest, seeds: 1, sd: 0.0, stake: 0.0 }
    }

    /// That of an arm that is behind on so many pairs.
    pub(crate) fn of_appeal(pairs: usize, sd: f64, stake: f64) -> Self {
        Self { room: stake / 4.0, finest: FINEST, seeds: pairs.min(MOST_APPEAL_SEEDS) + 1, sd, stake }
    }

    fn tolerance(&self) -> f64 {
        self.room + self.sd / (self.seeds as f64).sqrt()
    }
}

/// The stretch between two neighbouring points on a line through the choice.
struct Gap {
    knob: usize,
    ends: [Point; 2],
    room: f64,
    /// The difference between the losses at its ends.
    height: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Tuner {
    trials: Trials,
    /// How far to step past an open edge on each knob: no further than the gaps that the choice has had.
    strides: Vec<f64>,
    knows_directions: bool,
    /// The choice from which this appeal has looked wider.
    widened: Option<Point>,
}

impl Tuner {
    /// Starts from the middle of each grid, or from where the tuner of a like arm ended.
    pub(crate) fn new(entrant: Entrant, pilot_seeds: Vec<u64>, earlier: Option<&Self>) -> Self {
        let mut space = Space::new(&entrant.knobs);
        let knows_directions = earlier.is_some_and(|earlier| space.follow(&earlier.trials.space));
        let start = earlier.map(|earlier| earlier.config().clone()).unwrap_or_default();
        let strides = vec![1.0; space.ordered.len()];
        Self { trials: Trials::new(entrant, space, &start, pilot_seeds), strides, knows_directions, widened: None }
    }

    /// The best config so far.
    pub(crate) fn config(&self) -> &Config {
        self.trials.config()
    }

    /// Takes a config that was chosen in another way.
    pub(crate) fn settle_on(&mut self, config: &Config) {
        self.trials.restart(config);
    }

    pub(crate) fn entrant(&self) -> &Entrant {
        &self.trials.entrant
    }

    pub(crate) fn entrant_mut(&mut self) -> &mut Entrant {
        &mut self.trials.entrant
    }

    /// The loss of the best config on the pilot's first seed.
    pub(crate) fn pilot_loss(&mut self, table: &RunTable) -> Played<f64> {
        let loss = self.trials.first(table, &[self.trials.choice()])?[0];
        Ok(self.trials.value(loss))
    }

    fn knobs(&self) -> std::ops::Range<usize> {
        0..self.strides.len()
    }

    /// Finds a config that learns, the best of each choice and each knob's direction, and then whole steps that
    /// enclose the best value of every knob.
    pub(crate) fn bracket(&mut self, table: &RunTable) -> Played<()> {
        self.try_alternatives(table, &[1.0])?;
        self.leave_useless_ground(table)?;
        self.trials.race(table, 1, 0.0, 0.0)?;
        if self.knobs().len() > 1 && !std::mem::replace(&mut self.knows_directions, true) {
            self.knobs().try_for_each(|knob| self.find_direction(table, knob))?;
        }
        self.tune(table, Aim::rough(0.0, 1.5))
    }

    fn leave_useless_ground(&mut self, table: &RunTable) -> Played<()> {
        let start = self.trials.choice();
        let mut fronts: Vec<_> = Side::BOTH.map(|side| (side, start.clone())).into();
        while !fronts.is_empty() && !self.knobs().is_empty() {
            let points: Vec<_> = fronts.iter().map(|(_, point)| point.clone()).collect();
            if self.trials.first(table, &points)?.iter().any(|loss| !loss.is_useless) {
                break;
            }
            let onward = |(side, point): (Side, Point)| Some((side, self.trials.space.next(&point, 0, side, 1.0)?));
            fronts = fronts.into_iter().filter_map(onward).collect();
        }
        Ok(())
    }

    /// Retunes the earlier knobs a step below and a step above. The line through the two winners follows the ridge
    /// on which the knobs trade off.
    fn find_direction(&mut self, table: &RunTable, knob: usize) -> Played<()> {
        let start = self.trials.choice();
        let [low, high] = Side::BOTH.map(|side| self.trials.space.next(&start, knob, side, 1.0));
        if knob > 0 && (low.is_some() || high.is_some()) {
            let retuned =
                |end: Option<Point>| self.descend(table, end.unwrap_or(start.clone()), knob, &[1.0, 0.5, 0.25]);
            let ends = together([low, high].map(retuned))?;
            if !self.trials.first(table, &ends)?.iter().any(|loss| loss.is_useless) {
                let middle = self.trials.space.turn(knob, &ends[0], &ends[1]);
                self.trials.restart(&middle);
            }
        }
        let best = self.descend_along(table, self.trials.choice(), knob..knob + 1, 1.0)?;
        self.trials.restart(&self.trials.space.config(&best));
        Ok(())
    }

    /// Tries each other option of every choice, with the numbers retuned for it.
    fn try_alternatives(&mut self, table: &RunTable, sizes: &[f64]) -> Played<()> {
        let (alternatives, knobs) = (self.trials.space.alternatives(&self.trials.choice()), self.knobs().len());
        let mut starts = alternatives.clone();
        if !alternatives.is_empty() {
            starts.push(self.trials.choice());
        }
        together(starts.into_iter().map(|start| self.descend(table, start, knobs, sizes))).map(drop)
    }

    /// Goes downhill on the first `knobs` knobs and the pilot's seed, by steps of each size in turn.
    fn descend(&mut self, table: &RunTable, from: Point, knobs: usize, sizes: &[f64]) -> Played<Point> {
        sizes.iter().try_fold(from, |from, &size| self.descend_along(table, from, 0..knobs, size))
    }

    fn descend_along(
        &mut self,
        table: &RunTable,
        mut at: Point,
        knobs: std::ops::Range<usize>,
        size: f64,
    ) -> Played<Point> {
        for _ in 0..LONGEST_DESCENT {
            let ways = knobs.clone().flat_map(|knob| Side::BOTH.map(|side| (knob, side)));
            let around = ways.filter_map(|(knob, side)| self.trials.space.next(&at, knob, side, size));
            let mut points: Vec<_> = [at.clone()].into_iter().chain(around).collect();
            let losses = self.trials.first(table, &points)?;
            let loss = |index: &usize| self.trials.value(losses[*index]);
            match (0..points.len()).min_by(|a, b| loss(a).total_cmp(&loss(b))) {
                Some(best @ 1..) => at = points.swap_remove(best),
                _ => break,
            }
        }
        Ok(at)
    }

    /// Races, steps past an open edge, and halves the gap with the most room, until none has more than the aim allows.
    pub(crate) fn tune(&mut self, table: &RunTable, aim: Aim) -> Played<()> {
        loop {
            self.trials.race(table, aim.seeds, aim.sd, aim.stake)?;
            let mut next = self.past_open_edges();
            if next.is_empty() {
                let gaps = self.gaps().into_iter().filter(|gap| gap.room > aim.tolerance());
                let halved = gaps.filter_map(|gap| Some((gap.room, self.middle(&gap, aim.finest)?)));
                next.extend(halved.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, middle)| middle));
            }
            if next.is_empty() {
                return Ok(());
            }
            self.trials.first(table, &next)?;
        }
    }

    fn past_open_edges(&mut self) -> Vec<Point> {
        let (choice, mut points) = (self.trials.choice(), Vec::new());
        for knob in self.knobs() {
            let (line, own) = self.trials.line(knob);
            let near = [own.checked_sub(1), Some(own + 1)].map(|index| Some(line.get(index?)?.point[knob]));
            if let [Some(below), Some(above)] = near {
                self.strides[knob] = (choice[knob] - below).max(above - choice[knob]).min(1.0);
            }
            let open = Side::BOTH.into_iter().zip(near).filter(|(_, neighbour)| neighbour.is_none());
            points.extend(open.filter_map(|(side, _)| self.trials.space.next(&choice, knob, side, self.strides[knob])));
        }
        points
    }

    fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for knob in self.knobs() {
            let (line, _) = self.trials.line(knob);
            let curve: Vec<_> = line.iter().map(|place| (place.point[knob], place.rise)).collect();
            for (index, ends) in line.windows(2).enumerate() {
                let (room, height) = (room(&curve, index), (ends[0].rise - ends[1].rise).abs());
                gaps.push(Gap { knob, ends: [0, 1].map(|end| ends[end].point.clone()), room, height });
            }
        }
        gaps
    }

    /// `None` if the gap is too narrow, or the knob has no value within it.
    fn middle(&self, gap: &Gap, finest: f64) -> Option<Point> {
        let [low, high] = gap.ends.each_ref().map(|end| end[gap.knob]);
        let middle = self.trials.space.at(&gap.ends[0], gap.knob, low.midpoint(high));
        let is_inside = (low + NEAR..high - NEAR).contains(&middle[gap.knob]);
        (is_inside && high - low > finest + NEAR).then_some(middle)
    }

    /// One round of an appeal, on the pairs' own seeds, which can only flatter the arm. It is true once the choice
    /// has stayed the best near and far.
    pub(crate) fn appeal(&mut self, table: &RunTable, seeds: &[u64], aim: Aim) -> Played<bool> {
        if self.trials.appeal_on(&seeds[..aim.seeds - 1]) {
            self.widened = None;
        }
        let before = self.trials.choice();
        self.tune(table, aim)?;
        if self.trials.choice() != before {
            return Ok(false);
        }
        // Where a knob matters little, noise keeps moving the choice, and the view from beside it is the same.
        let is_close = |seen_from: &Point| seen_from.iter().zip(&before).all(|(a, b)| (a - b).abs() < 0.5);
        if self.widened.as_ref().is_some_and(is_close) {
            return Ok(true);
        }
        self.look_wider(table)?;
        self.widened = Some(before);
        Ok(false)
    }

    pub(crate) fn look_wider(&mut self, table: &RunTable) -> Played<()> {
        let (choice, mut looks) = (self.trials.choice(), vec![self.try_alternatives(table, &[1.0, 0.5, 0.25])]);
        for knob in self.knobs() {
            for side in Side::BOTH {
                looks.push(self.look_along(table, knob, side));
                // A ridge that bends leaves the direction.
                if let Some(aside) = self.trials.space.next(&choice, knob, side, 0.5).filter(|_| knob > 0) {
                    looks.push(self.descend(table, aside, knob, &[0.25, 0.125]).map(drop));
                }
            }
        }
        together(looks).map(drop)
    }

    /// Takes whole steps through the listed values and some way on, until the loss rises or the runs are useless.
    /// An arm that has learnt nothing yet goes as far as it may.
    fn look_along(&mut self, table: &RunTable, knob: usize, side: Side) -> Played<()> {
        let (choice, keeps_to_grid) = (self.trials.choice(), self.trials.space.ordered[knob].keeps_to_grid());
        let mut point = self.trials.space.at(&choice, knob, choice[knob].round());
        let mut last = None::<Loss>;
        for steps in 1.. {
            // A further step of a width or a depth can cost many runs' time.
            if keeps_to_grid && !self.trials.space.lists_beyond(&point, knob, side) {
                break;
            }
            let Some(next) = self.trials.space.next(&point, knob, side, 1.0) else { break };
            point = next;
            let loss = self.trials.first(table, std::slice::from_ref(&point))?[0];
            let is_far = steps >= WIDER && !self.trials.space.lists_beyond(&point, knob, side);
            let rises = last.is_some_and(|last| self.trials.value(loss) >= self.trials.value(last));
            let is_barren = loss.is_useless && last.is_some_and(|last| last.is_useless);
            if loss.crashed || (self.trials.choice_learns() && (is_barren || (is_far && rises))) {
                break;
            }
            last = Some(loss);
        }
        Ok(())
    }

    /// A knob whose best value is the last that the search may try, though no bound stops it there.
    pub(crate) fn open_edge(&self) -> Option<&str> {
        let is_open = |&knob: &usize| {
            let ((line, own), ladder) = (self.trials.line(knob), &self.trials.space.ordered[knob]);
            let ends = Side::BOTH.into_iter().zip([own == 0, own + 1 == line.len()]);
            ends.into_iter().any(|(side, is_last)| is_last && !ladder.is_bounded(side))
        };
        self.knobs().find(is_open).map(|knob| self.trials.space.ordered[knob].name())
    }

    /// Whether the arm learns, and scores exactly the same at every rate. `None` if its rate is not tuned.
    pub(crate) fn ignores_rate(&self) -> Option<bool> {
        let (line, _) = self.trials.line(self.trials.space.ordered.iter().position(Ladder::is_learning_rate)?);
        Some(line.len() > 2 && line.iter().all(|place| place.rise == 0.0) && self.trials.choice_learns())
    }

    /// The most room that a finished appeal had to leave unexplored, and the knob on which it lies.
    pub(crate) fn room_left(&self, aim: Aim) -> Option<(f64, &Ladder)> {
        let left = self.gaps().into_iter().filter_map(|gap| {
            let ladder = &self.trials.space.ordered[gap.knob];
            let [low, high] = gap.ends.each_ref().map(|end| self.trials.space.config(end).number(ladder.name()));
            let has_values_between = !ladder.is_whole() || high? - low? > 1.0;
            let counts = has_values_between && gap.room > if ladder.keeps_to_grid() { 0.0 } else { aim.tolerance() };
            // Two points alone bound nothing, so their difference stands in.
            counts.then_some((if gap.room.is_finite() { gap.room } else { gap.height }, ladder))
        });
        left.max_by(|a, b| a.0.total_cmp(&b.0))
    }
}
