//! `strict`: tune coarsely, test, and let the loser appeal. Runs are spent only where they could change the verdict.

use bench_stats::{Pairs, Sides, SignFlip};

use super::contender::{ArmRuns, Contender, FEW_PAIRS};
use super::contest::{Contest, mean_and_sd};
use super::searches::failed_search;
use super::terms::Showing;
use crate::report::Objection;
use crate::run::{Played, RunTable, Situation, named, together};
use crate::search::{Aim, Tuner};

/// What the appeals on one set of pairs came to.
enum Hearing {
    /// The pairs show something, and this speaks against it.
    Decided(Vec<Objection>),
    NothingShown,
    /// The arm that leads was tuned on these very seeds.
    LeadChanged,
}

/// Leaves the contest on the pairs that decide it, and returns what speaks against their test.
pub(super) fn decide(contest: &mut Contest) -> Played<Vec<Objection>> {
    let terms = contest.terms;
    pilot(contest)?;
    (contest.phase, contest.seeds) = ("pairs", terms.seeds(0, terms.looks[0]));
    let is_tuned = contest.arms.iter().any(|arm| arm.tuner.entrant().is_tuned());
    if terms.only_a_win && (is_tuned || terms.looks[0] > FEW_PAIRS) && is_clear_loss(contest)? {
        return Ok(cut_short(contest, FEW_PAIRS));
    }
    if is_tuned {
        refine(contest)?;
    }
    'tests: for test in 0..2 {
        for &pairs in &terms.looks {
            (contest.phase, contest.seeds) = ("pairs", terms.seeds(test, pairs));
            if let Some(seen) = win_out_of_reach(contest)? {
                return Ok(cut_short(contest, seen));
            }
            match hear_appeals(contest)? {
                Hearing::Decided(objections) => return Ok(objections),
                Hearing::LeadChanged => continue 'tests,
                Hearing::NothingShown => {}
            }
        }
        return Ok(Vec::new());
    }
    let objection = Objection::new("lead_changed", "the lead changed sides each time that the loser was tuned further");
    Ok(vec![objection.advising("The arms differ by no more than their tuning does.")])
}

/// Takes a step of tuning in each arm that has no config yet. The idea goes first, so that a broken one fails soon.
fn each_new(contest: &mut Contest, step: impl Fn(&mut Tuner) -> Played<()>) -> Played<()> {
    let new = contest.arms.iter_mut().rev().filter(|arm| !arm.has_piloted && arm.tuner.entrant().is_tuned());
    together(new.map(|arm| step(&mut arm.tuner))).map(drop)
}

/// On one seed, brackets each arm's best config, and narrows it down while that could close half the gap.
fn pilot(contest: &mut Contest) -> Played<()> {
    let table = contest.table;
    if contest.arms.iter().all(|arm| arm.has_piloted || !arm.tuner.entrant().is_tuned()) {
        return Ok(());
    }
    each_new(contest, |tuner| tuner.bracket(table))?;
    for _ in 0..2 {
        let losses = together(contest.arms.iter_mut().map(|arm| arm.tuner.pilot_loss(table)))?;
        each_new(contest, |tuner| tuner.tune(table, Aim::rough((losses[0] - losses[1]).abs() / 2.0, 0.5)))?;
    }
    contest.check_directions()
}

/// Three pairs show the noise. If it is large beside the stake, the best configs race on more of the pilot's seeds.
fn refine(contest: &mut Contest) -> Played<()> {
    let (table, pairs) = (contest.table, contest.seeds.len());
    let few = contest.first_pairs(FEW_PAIRS)?;
    let (sd, stake) = contest.noise_and_stake(&few, pairs);
    let seeds = if stake > 0.0 { (1.5 * sd / stake).powi(2).ceil() as usize } else { 1 };
    let aim = Aim { room: stake / 2.0, finest: 0.25, seeds: seeds.clamp(1, (pairs / 2).max(1)), sd, stake };
    contest.phase = "pilot";
    each_new(contest, |tuner| tuner.tune(table, aim))?;
    contest.arms.iter_mut().for_each(|arm| arm.has_piloted = true);
    Ok(())
}

fn is_clear_loss(contest: &mut Contest) -> Played<bool> {
    let few = contest.first_pairs(FEW_PAIRS)?;
    let (gain, sd) = mean_and_sd(&contest.gains(&few));
    Ok(few[0].scores.len() == FEW_PAIRS && gain < -2.0 * sd)
}

/// The number of pairs after which winning all the rest could not pass, if only a win matters.
fn win_out_of_reach(contest: &mut Contest) -> Played<Option<usize>> {
    let (terms, planned) = (contest.terms, contest.seeds.len());
    if !terms.only_a_win || planned < terms.most_pairs() || crate::report::takes_t_test(planned) {
        return Ok(None);
    }
    for seen in FEW_PAIRS..planned {
        // Each further pair at best halves the one-sided p, and the test has two sides.
        let at_best = 2.0 * 0.5_f64.powi((planned - seen) as i32);
        if at_best > terms.rules.alpha {
            let sides = contest.first_pairs(seen)?;
            let gains = Pairs::new(&vec![0.0; seen], &contest.gains(&sides))?;
            if at_best * gains.sign_flip(&SignFlip::default().sides(Sides::Greater))?.value() > terms.rules.alpha {
                return Ok(Some(seen));
            }
        }
    }
    Ok(None)
}

fn cut_short(contest: &mut Contest, pairs: usize) -> Vec<Objection> {
    contest.seeds.truncate(pairs);
    let message = format!("the study was cut short at {pairs} pairs, since a win was out of reach");
    vec![Objection::new("cut_short", message).advising(format!("Leave out {} to finish it.", named("require")))]
}

/// Tunes each arm that the pairs speak against, for as long as they do.
fn hear_appeals(contest: &mut Contest) -> Played<Hearing> {
    let mut is_heard = contest.arms.each_ref().map(|arm| !arm.tuner.entrant().is_tuned());
    loop {
        contest.check_directions()?;
        let sides = contest.pairs()?;
        let (showing, first_seed) = (contest.terms.showing(&sides)?, contest.seeds[0]);
        if showing.shows_nothing() {
            return Ok(Hearing::NothingShown);
        }
        if showing.leader.is_some_and(|leader| contest.arms[leader].flattered_by.contains(&first_seed)) {
            return Ok(Hearing::LeadChanged);
        }
        let (sd, stake) = contest.noise_and_stake(&sides, contest.seeds.len());
        let stake = if showing.leader.is_some() { stake } else { showing.rules_out.unwrap_or(stake).max(stake) };
        let aim = Aim::of_appeal(contest.seeds.len(), sd, stake);
        let appellants: Vec<_> = (0..2).filter(|&arm| showing.is_open_to_appeal_by(arm)).collect();
        let Some(&next) = appellants.iter().find(|&&arm| !is_heard[arm]) else {
            let objections = appellants.iter().map(|&arm| unsettled(contest, arm, &sides, showing, aim));
            return Ok(Hearing::Decided(together(objections)?.into_iter().flatten().collect()));
        };
        contest.phase = "appeal";
        let arm = &mut contest.arms[next];
        let before = arm.tuner.config().clone();
        is_heard[next] = arm.tuner.appeal(contest.table, &contest.seeds, aim)?;
        if *arm.tuner.config() != before {
            arm.flattered_by.push(first_seed);
        }
    }
}

/// Why an arm that has appealed might still do better than it did.
fn unsettled(
    contest: &Contest,
    arm: usize,
    sides: &[ArmRuns; 2],
    showing: Showing,
    aim: Aim,
) -> Played<Option<Objection>> {
    let tuner = &contest.arms[arm].tuner;
    let (label, tune) = (&tuner.entrant().label, named("tune"));
    if let Some(objection) = failed_search(tuner, &contest.arms[1 - arm].tuner) {
        return Ok(Some(objection));
    }
    // The arm gets for free whatever room could not be explored.
    let Some((room, knob)) = tuner.room_left(aim) else { return Ok(None) };
    let mut flattered = sides.clone();
    flattered[arm].scores.iter_mut().for_each(|score| *score -= tuner.entrant().sign * room);
    if showing.is_kept_by(&contest.terms.showing(&flattered)?) {
        return Ok(None);
    }
    let (name, grid) = (knob.name(), Vec::from_iter(knob.grid().iter().map(ToString::to_string)).join(","));
    let objection = Objection::new("coarse_knob", format!("{label} could make that up between two values of {name}"));
    Ok(Some(match knob.keeps_to_grid() {
        true => objection.advising(format!("If any whole number will do, use {tune} {name}=count:{grid}.")),
        false => objection.advising("The arms differ by no more than their tuning does."),
    }))
}

/// Tunes one arm with no rival to measure the need by, and gives its scores on these seeds.
pub(crate) fn alone(table: &RunTable, mut arm: Contender, seeds: &[u64]) -> Played<(Contender, ArmRuns)> {
    let mut train = || {
        if arm.tuner.entrant().is_tuned() {
            arm.tuner.bracket(table)?;
            arm.tuner.tune(table, Aim::rough(0.0, 0.5))?;
        }
        let runs = arm.runs(table, seeds)?;
        arm.side(runs, Contender::worst_seen(std::slice::from_ref(&arm)), true)
    };
    let side = train().map_err(|stop| stop.during(|| Situation::of("multiplier")))?;
    Ok((arm, side))
}
