//! Meet in the middle: 2ⁿ subsets from two sorted lists of 2^(n/2) sums.

use cdflib::special::dinvnr;

use super::Mean;

pub(super) const MAX_PAIRS: usize = 40;
/// Trial means have this many bits below the unit: 2¹¹ > 40².
const FRACTION_BITS: u32 = 11;
/// A sum carries its subset's size in this many low bits.
const SIZE_BITS: u32 = 6;
const SIZE_MASK: i128 = (1 << SIZE_BITS) - 1;

/// The share of subsets whose sum is at most `tolerance`.
pub(super) fn upper_tail(values: &[i128], tolerance: i128) -> f64 {
    let mut halves = Halves::default();
    halves.fill(values);
    halves.count_up_to(tolerance) as f64 / (1u64 << values.len()) as f64
}

/// The k-th smallest and largest means of non-empty subsets, for k = ⌊2ⁿ·share⌋.
pub(super) fn ends(values: &[i128], share: f64) -> (Option<Mean>, Option<Mean>) {
    let rank = ((1u64 << values.len()) as f64 * share) as u64;
    if rank == 0 {
        return (None, None);
    }
    let negated: Vec<_> = values.iter().map(|value| -value).collect();
    let mut halves = Halves::default();
    (halves.ranked_mean(values, rank), halves.ranked_mean(&negated, rank).map(Mean::negated))
}

#[derive(Default)]
struct Halves {
    left: Vec<i128>,
    right: Vec<i128>,
}

/// One end of the bracket around the wanted mean.
#[derive(Clone, Copy)]
struct Probe {
    mean: i128,
    /// Non-empty subsets with that mean or less.
    count: u64,
    /// How far the count is from the wanted rank, on a scale that is nearly linear in the mean.
    miss: f64,
}

impl Halves {
    fn fill(&mut self, values: &[i128]) {
        let (left, right) = values.split_at(values.len() / 2);
        sorted_subset_sums(left, &mut self.left);
        sorted_subset_sums(right, &mut self.right);
    }

    /// Each left sum, with the right sums that keep the total at most `bound`.
    fn partners(&self, bound: i128) -> impl Iterator<Item = (i128, &[i128])> {
        let mut end = self.right.len();
        self.left.iter().map(move |&left| {
            while end > 0 && left + self.right[end - 1] > bound {
                end -= 1;
            }
            (left, &self.right[..end])
        })
    }

    fn count_up_to(&self, bound: i128) -> u64 {
        self.partners(bound).map(|(_, rights)| rights.len() as u64).sum()
    }

    fn largest_up_to(&self, bound: i128) -> Option<i128> {
        self.partners(bound).filter_map(|(left, rights)| Some(left + rights.last()?)).max()
    }

    /// Every subset sum from `low` to `high`.
    fn sums_within(&self, low: i128, high: i128) -> impl Iterator<Item = i128> {
        self.partners(high).flat_map(move |(left, rights)| {
            rights.iter().rev().map(move |right| left + right).take_while(move |&sum| sum >= low)
        })
    }

    /// Lists the sums of (value − mean), each tagged with its size. A subset's own mean is at most
    /// `mean` exactly when its tagged sum is at most `SIZE_MASK`.
    fn fill_around(&mut self, values: &[i128], mean: i128) {
        let tagged: Vec<_> = values.iter().map(|v| (((v << FRACTION_BITS) - mean) << SIZE_BITS) + 1).collect();
        self.fill(&tagged);
    }

    /// After `fill_around(mean)`: the mean, rounded up, of a subset just above it or at most it.
    fn neighbour(&self, mean: i128, above: bool) -> Option<i128> {
        let tagged = if above {
            // The least sum above a bound belongs to the complement of the largest below another.
            let total = self.left[0] + self.right[0] + self.left.last()? + self.right.last()?;
            total - self.largest_up_to(total - SIZE_MASK - 1)?
        } else {
            // A sum of 0 is the empty subset's.
            self.largest_up_to(SIZE_MASK).filter(|&sum| sum != 0).or_else(|| self.largest_up_to(-1))?
        };
        Some(mean - (-(tagged >> SIZE_BITS)).div_euclid(tagged & SIZE_MASK))
    }

    /// Narrows a bracket by false position (the Illinois variant) until its subsets are few enough
    /// to list, or it has room for only one mean.
    fn ranked_mean(&mut self, values: &[i128], rank: u64) -> Option<Mean> {
        let subsets = 1u64 << values.len();
        let z = |count: f64| dinvnr(count / subsets as f64, 1.0 - count / subsets as f64);
        let probe = |mean, count| Probe { mean, count, miss: z(count as f64 + 0.5) - z(rank as f64) };
        let mut low = probe((values.iter().min()? << FRACTION_BITS) - 1, 0);
        let mut high = probe(values.iter().max()? << FRACTION_BITS, subsets - 1);
        let few = (1 << (values.len() / 2)).max(256);
        let (mut raised_last, mut next) = (None, None);
        while high.mean - low.mean > 1 {
            if high.count - low.count <= few
                && let Some(mean) = self.select(values, low, high, rank, 8 * few as usize)
            {
                return Some(mean);
            }
            let step = (high.mean - low.mean) as f64 * low.miss / (low.miss - high.miss);
            let mean = next.unwrap_or(low.mean + step as i128).clamp(low.mean + 1, high.mean - 1);
            self.fill_around(values, mean);
            let count = self.count_up_to(SIZE_MASK) - 1;
            let raised = count < rank;
            let (moved, kept) = if raised { (&mut low, &mut high) } else { (&mut high, &mut low) };
            let flat = moved.count == count;
            *moved = probe(mean, count);
            if raised_last.replace(raised) == Some(raised) {
                kept.miss /= 2.0;
            }
            // Among tied means the count is a staircase, and interpolation learns nothing. So try
            // a mean that some subset has, or else the middle.
            next = flat.then(|| {
                let inside = |mean: &i128| low.mean < *mean && *mean <= high.mean;
                self.neighbour(mean, raised).filter(inside).unwrap_or(low.mean.midpoint(high.mean))
            });
        }
        Mean::next_above(low.mean, FRACTION_BITS, values.len())
    }

    /// Lists the subsets in the bracket, and with them some just below it. `None` if over `limit`.
    fn select(&mut self, values: &[i128], low: Probe, high: Probe, rank: u64, limit: usize) -> Option<Mean> {
        self.fill_around(values, high.mean);
        let floor = ((low.mean - high.mean) * values.len() as i128) << SIZE_BITS;
        let mut means: Vec<_> = self
            .sums_within(floor, SIZE_MASK)
            .map(|tagged| (tagged >> SIZE_BITS, tagged & SIZE_MASK))
            .filter(|&(_, size)| size > 0)
            .map(|(excess, size)| Mean { sum: (excess + high.mean * size) >> FRACTION_BITS, size: size as usize })
            .take(limit + 1)
            .collect();
        let above = (high.count - rank) as usize;
        (means.len() <= limit).then(|| *means.select_nth_unstable_by(above, |a, b| b.compare(a)).1)
    }
}

/// Each value doubles the list, by merging it with a shifted copy of itself. Merging from the top
/// down overwrites only entries that both copies have used.
fn sorted_subset_sums(values: &[i128], sums: &mut Vec<i128>) {
    sums.resize(1 << values.len(), 0);
    sums[0] = values.iter().map(|&value| value.min(0)).sum();
    for (done, value) in values.iter().map(|value| value.abs()).enumerate() {
        let (mut plain, mut shifted) = (1 << done, 1 << done);
        // The least plain sum is the least of all, so the shifted copy runs out first.
        while shifted > 0 {
            let (a, b) = (sums[plain - 1], sums[shifted - 1] + value);
            sums[plain + shifted - 1] = a.max(b);
            let took_plain = usize::from(a > b);
            plain -= took_plain;
            shifted -= 1 - took_plain;
        }
    }
}
