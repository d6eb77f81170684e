//! Every attempt in a store, and what the others mean for one of them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use super::attempt::{Attempt, Claim, data_in};
use super::{Store, digest, record};
use crate::Result;
use crate::report::{Code, Confirmation, Correction, Family, StandingOutcome, Verdict, VettingOutcome, Warning};

/// The studies of a store, oldest first.
#[derive(Clone, Debug)]
pub struct Ledger {
    /// Holds an attempt once for each state that it has been in.
    entries: Vec<Attempt>,
    damaged: Vec<PathBuf>,
}

/// An attempt with its p-value after Holm's correction.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct LedgerRow {
    /// The study.
    pub attempt: Attempt,
    /// Its p-value, corrected for the other attempts on its track.
    pub p_holm: f64,
    /// Its standing, or for an attempt with none the verdict by `p_holm`.
    pub corrected_verdict: Verdict,
    /// How many attempts that correction covers.
    pub family_size: usize,
}

/// What a study was run on. Attempts on the same ground are corrected for each other.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    track: &'a str,
    data: Option<&'a str>,
}

impl<'a> Ground<'a> {
    pub(crate) fn new(track: &'a str, versions: Option<&'a BTreeMap<String, String>>) -> Self {
        Self { track, data: data_in(versions) }
    }
}

impl Attempt {
    pub(crate) fn ground(&self) -> Ground<'_> {
        Ground { track: &self.track, data: self.data.as_deref() }
    }
}

impl Store {
    /// Entries are never replaced, so a prediction that failed stays on record when it is dropped.
    pub(crate) fn record(&self, attempt: &Attempt) -> Result<()> {
        let Attempt { id, claims, data, vetted, p_value, standing, .. } = attempt;
        let path = self.record_path("ledger", digest(&(id, claims, data, vetted, p_value, standing)));
        record::read::<Attempt>(&path)?.map_or_else(|| record::write(&path, attempt), |_| Ok(()))
    }
}

impl Ledger {
    /// Reads the ledger of `store`.
    pub fn read(store: &Store) -> Result<Self> {
        let (mut entries, damaged) = store.read_all::<Attempt>("ledger")?;
        entries.sort_by(|a, b| a.time.total_cmp(&b.time));
        // What is learnt of a study that is on record makes no new attempt.
        let mut firsts: HashMap<String, usize> = HashMap::new();
        for index in 0..entries.len() {
            let later = entries[index].clone();
            let first = &mut entries[*firsts.entry(later.id).or_insert(index)];
            first.standing = later.standing.or(first.standing);
            first.headline = later.headline.or(first.headline.take());
            // No later vetting undoes a larger p, or a failure.
            if later.vetted.is_some() && !first.vetted.is_some_and(VettingOutcome::is_failure) {
                (first.p_value, first.vetted) = (first.p_value.max(later.p_value), later.vetted);
            }
        }
        Ok(Self { entries, damaged })
    }

    /// Every attempt, corrected for all others of its kind on its track.
    pub fn rows(&self) -> Result<Vec<LedgerRow>> {
        let (mut rows, mut listed) = (Vec::new(), HashSet::new());
        while let Some(first) = self.entries.iter().find(|attempt| !listed.contains(&attempt.id)) {
            let family = self.family(first.ground(), first.confirmation);
            listed.extend(family.iter().map(|attempt| &attempt.id));
            let corrected = bench_stats::holm(&self.p_values(&family))?;
            let row = |(&attempt, &p_holm): (&&Attempt, &f64)| LedgerRow {
                attempt: attempt.clone(),
                p_holm,
                corrected_verdict: match attempt.standing {
                    None if p_holm <= attempt.alpha => attempt.verdict,
                    standing => standing.map_or(Verdict::NoEffect, StandingOutcome::verdict),
                },
                family_size: corrected.len(),
            };
            rows.extend(family.iter().zip(&corrected).map(row));
        }
        rows.sort_by(|a, b| a.attempt.time.total_cmp(&b.attempt.time));
        Ok(rows)
    }

    /// Entries that cannot be read. Each counts as an attempt with p = 1 in every correction.
    pub fn damaged(&self) -> &[PathBuf] {
        &self.damaged
    }

    /// Every name that a track has gone by. Studies are linked by their track's name or their data's
    /// content, so neither a copy of a file nor an edit of it starts a new family.
    fn names<'a>(&'a self, Ground { track, data }: Ground<'a>) -> HashSet<&'a str> {
        let (mut names, mut contents, mut known) = (HashSet::from([track]), HashSet::<&str>::from_iter(data), 0);
        while known < names.len() + contents.len() {
            known = names.len() + contents.len();
            for Ground { track, data } in self.entries.iter().map(Attempt::ground) {
                if names.contains(track) || data.is_some_and(|data| contents.contains(data)) {
                    names.insert(track);
                    contents.extend(data);
                }
            }
        }
        names
    }

    fn family(&self, ground: Ground, confirmation: bool) -> Vec<&Attempt> {
        let (names, mut seen) = (self.names(ground), HashSet::new());
        let attempts = self.entries.iter().filter(|attempt| seen.insert(&attempt.id));
        attempts.filter(|attempt| names.contains(&*attempt.track) && attempt.confirmation == confirmation).collect()
    }

    fn p_values(&self, family: &[&Attempt]) -> Vec<f64> {
        family.iter().map(|attempt| attempt.p_value).chain(self.damaged.iter().map(|_| 1.0)).collect()
    }

    pub(crate) fn family_size(&self, ground: Ground, confirmation: bool) -> usize {
        self.family(ground, confirmation).len() + self.damaged.len()
    }

    /// Whether a study has ended within this block of seeds, or a damaged entry could be such a study.
    pub(super) fn may_have_judged(&self, block: Range<u64>) -> bool {
        !self.damaged.is_empty() || self.entries.iter().any(|attempt| block.contains(&attempt.first_seed))
    }

    fn first(&self, of: &Attempt) -> Option<&Attempt> {
        self.entries.iter().find(|known| known.id == of.id)
    }

    /// Corrects a p-value of `attempt` for the others of its kind.
    pub(crate) fn correction(&self, attempt: &Attempt, p_value: f64) -> Result<Correction> {
        // Repeating a confirmation by its seeds leaves it a confirmation.
        self.correction_among(self.first(attempt).unwrap_or(attempt).confirmation, attempt, p_value)
    }

    /// The same among the confirmations, or among the other attempts, whichever kind this one is.
    pub(crate) fn correction_among(&self, confirmations: bool, attempt: &Attempt, p_value: f64) -> Result<Correction> {
        let mut family = self.family(attempt.ground(), confirmations);
        let index = family.iter().position(|known| known.id == attempt.id).unwrap_or_else(|| {
            family.push(attempt);
            family.len() - 1
        });
        let mut p_values = self.p_values(&family);
        p_values[index] = p_value;
        Correction::holm(if confirmations { Family::Confirmations } else { Family::Attempts }, p_values, index)
    }

    pub(crate) fn confirmation_of(&self, attempt: &Attempt) -> Option<&Confirmation> {
        let mut confirmations = self.entries.iter().filter_map(|entry| entry.confirms.as_ref());
        confirmations.find(|(id, _)| *id == attempt.id).map(|(_, confirmation)| confirmation)
    }

    pub(crate) fn failed_vetting(&self, attempt: &Attempt) -> Option<VettingOutcome> {
        self.first(attempt)?.vetted.filter(|outcome| outcome.is_failure())
    }

    pub(crate) fn warnings(&self, attempt: &Attempt) -> Vec<Warning> {
        let names = self.names(attempt.ground());
        let of_idea = |other: &&Attempt| other.idea == attempt.idea && names.contains(&*other.track);
        let mut seen: HashSet<_> = attempt.claims.iter().map(|claim| &claim.test).collect();
        let earlier = self.entries.iter().filter(of_idea).flat_map(|other| &other.claims);
        let dropped = earlier.filter(|claim| !claim.holds && seen.insert(&claim.test)).map(|Claim { text, .. }| {
            let message = format!("An earlier version predicted \"{text}\". That failed, and has been dropped.");
            Warning::of(Code::PredictionDropped, message)
        });
        let damaged = self.damaged.iter().map(|path| path.display()).map(|path| {
            let message = format!("The ledger entry {path} is damaged; it counts as an attempt with p = 1.");
            Warning::of(Code::DamagedLedger, message)
        });
        dropped.chain(damaged).collect()
    }
}
