//! What the scores of single examples show, once those of all runs are matched by their ids.

use std::collections::HashMap;

use bench_stats::{Arm, ExampleLuck, ExampleTally};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Fields;
use crate::run::{Labels, counted};
use crate::{Direction, Error, ExampleScores, Outcome, Result};

/// How many examples are named for each arm.
const MOST_MOVED: usize = 5;

/// What the scores of single examples show.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ExampleEvidence {
    /// The p-value of the test on seeds and examples together, allowing for the study's looks.
    pub p_value: f64,
    /// The p-value that the seeds alone would give.
    pub p_seeds_alone: f64,
    /// The examples on which the idea is better, averaged over the seeds.
    pub idea_better: usize,
    /// Those on which the baseline is.
    pub baseline_better: usize,
    /// Those on which the arms score the same.
    pub same: usize,
    /// The examples on which the idea gained most and lost most, from its best to its worst.
    pub moved_most: Vec<MovedExample>,
    /// With no measurable effect: the examples that would find one of the observed size 80% of the time, on
    /// `pairs_to_decide` pairs if that is given. Absent if more seeds are enough.
    pub examples_to_decide: Option<usize>,
    /// The sums from which the test is worked out again.
    #[schemars(with = "Fields")]
    pub(super) luck: ExampleLuck,
}

/// An example on which the arms differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MovedExample {
    /// Its id, or else its place in the list, from 0.
    pub id: String,
    /// The baseline's mean score on it.
    pub baseline: f64,
    /// The idea's.
    pub idea: f64,
}

/// Numbers labels in the order in which they are met.
#[derive(Default)]
struct Numbering<'a> {
    numbers: HashMap<&'a str, usize>,
    names: Vec<&'a str>,
    /// The last list and its numbers, which the next run nearly always shares.
    last: Option<(&'a Labels, Vec<usize>)>,
}

impl<'a> Numbering<'a> {
    fn number(&mut self, labels: &'a Labels) -> Vec<usize> {
        if let Some((_, numbers)) = self.last.as_ref().filter(|last| last.0 == labels) {
            return numbers.clone();
        }
        let number = |label| {
            *self.numbers.entry(label).or_insert_with(|| {
                self.names.push(label);
                self.names.len() - 1
            })
        };
        let numbers: Vec<usize> = labels.iter().map(number).collect();
        self.last = Some((labels, numbers.clone()));
        numbers
    }

    /// An example with no id goes by its place in the list, from 0.
    fn name(&self, example: usize) -> String {
        self.names.get(example).map_or_else(|| example.to_string(), |&name| name.to_owned())
    }
}

/// The sum of an example's scores in each arm, and their number.
#[derive(Clone, Copy, Default)]
struct Sums {
    scores: [f64; 2],
    counts: [u32; 2],
}

impl ExampleEvidence {
    /// `None` where the examples cannot be followed across seeds: a finished run gave a single number, or lists with
    /// no ids differ in length from seed to seed. Pairs with a failed run are passed over. The p-values are for the
    /// comparison to fill in.
    pub(crate) fn of(pairs: &[[&Outcome; 2]], direction: Direction) -> Result<Option<Self>> {
        let mut scored: Vec<(usize, [&ExampleScores; 2])> = Vec::new();
        for (pair, [baseline, idea]) in (1..).zip(pairs) {
            match baseline.examples.as_ref().zip(idea.examples.as_ref()) {
                Some(both) => scored.push((pair, both.into())),
                None if baseline.test().is_some() && idea.test().is_some() => return Ok(None),
                None => {}
            }
        }
        let Some(&(_, [first, _])) = scored.first() else { return Ok(None) };
        let labelled = |run: &ExampleScores| (run.ids.is_some(), run.clusters.is_some());
        let (mut ids, mut clusters, mut tally) = (Numbering::default(), Numbering::default(), ExampleTally::default());
        let mut totals: Vec<Sums> = Vec::new();
        for &(pair, runs) in &scored {
            if runs.map(labelled) != [labelled(first); 2] {
                let problem = "a run lacks the example ids or the clusters that another has".into();
                return Err(Error::Examples { pair, problem });
            }
            let numbers = runs.map(|run| match &run.ids {
                Some(labels) => ids.number(labels),
                None => (0..run.scores.len()).collect(),
            });
            totals.resize(numbers.iter().flatten().fold(totals.len(), |len, &n| len.max(n + 1)), Sums::default());
            let mut sums = vec![Sums::default(); totals.len()];
            for arm in 0..2 {
                for (&example, score) in numbers[arm].iter().zip(runs[arm].scores.iter()) {
                    for sums in [&mut sums[example], &mut totals[example]] {
                        sums.scores[arm] += score;
                        sums.counts[arm] += 1;
                    }
                }
            }
            if let Some(example) = sums.iter().position(|sums| sums.counts[0] != sums.counts[1]) {
                let ([baseline, idea], name) = (sums[example].counts, ids.name(example));
                let scores = counted(baseline as usize, "score", "scores");
                let problem = format!("the baseline has {scores} for example `{name}` and the idea has {idea}");
                return Err(Error::Examples { pair, problem });
            }
            let difference = |Sums { scores: [baseline, idea], counts }| (idea - baseline) / f64::from(counts[0]);
            let differences = numbers[0].iter().map(|&example| difference(sums[example]));
            let groups = runs[0].clusters.as_ref().map_or_else(|| numbers[0].clone(), |labels| clusters.number(labels));
            tally.add_seed(&Vec::from_iter(groups.into_iter().zip(differences)));
        }
        let lines_up = first.ids.is_some() || scored.iter().all(|(_, [run, _])| run.scores.len() == first.scores.len());
        Ok(lines_up.then(|| Self::summing_up(&totals, &ids, tally.finish(), direction)))
    }

    fn summing_up(totals: &[Sums], ids: &Numbering, luck: ExampleLuck, direction: Direction) -> Self {
        let means = |example: usize| totals[example].scores.map(|sum| sum / f64::from(totals[example].counts[0]));
        let difference = |example: usize| means(example)[1] - means(example)[0];
        let [gains, losses] = [Arm::Idea, Arm::Baseline].map(|arm| {
            let mut examples =
                Vec::from_iter((0..totals.len()).filter(|&n| direction.favours(difference(n)) == Some(arm)));
            examples.sort_by(|&a, &b| difference(b).abs().total_cmp(&difference(a).abs()));
            examples
        });
        let moved = gains.iter().take(MOST_MOVED).chain(losses.iter().take(MOST_MOVED).rev());
        let moved = moved.map(|&n| MovedExample { id: ids.name(n), baseline: means(n)[0], idea: means(n)[1] });
        Self {
            p_value: 1.0,
            p_seeds_alone: 1.0,
            idea_better: gains.len(),
            baseline_better: losses.len(),
            same: totals.len() - gains.len() - losses.len(),
            moved_most: moved.collect(),
            examples_to_decide: None,
            luck,
        }
    }
}
