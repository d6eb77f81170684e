//! Each fast method against the definition, worked out slowly in whole numbers.

use std::collections::BTreeMap;

use bench_stats::{Method, Sides, SignFlip};
use proptest::prelude::*;

use crate::support::*;

/// How many subsets have each (sum, size). Ties share an entry, so 60 small values are in reach.
fn subsets(differences: &[i64]) -> BTreeMap<(i64, i64), u128> {
    let mut subsets = BTreeMap::from([((0, 0), 1)]);
    for d in differences {
        for ((sum, size), ways) in subsets.clone() {
            *subsets.entry((sum + d, size + 1)).or_default() += ways;
        }
    }
    subsets
}

fn counted_p(differences: &[i64], sides: Sides) -> f64 {
    let observed: i64 = differences.iter().sum();
    let hit = |total: i64| match sides {
        Sides::Two => total.abs() >= observed.abs(),
        Sides::Greater => total >= observed,
        Sides::Less => total <= observed,
    };
    let hits = subsets(differences).into_iter().filter(|((flipped, _), _)| hit(observed - 2 * flipped));
    hits.map(|(_, ways)| ways).sum::<u128>() as f64 / 2f64.powi(differences.len() as i32)
}

fn ranked_ends(differences: &[i64], sides: Sides, alpha: f64, unit: f64) -> [Option<f64>; 2] {
    let share = if sides == Sides::Two { alpha / 2.0 } else { alpha };
    let rank = (2f64.powi(differences.len() as i32) * share) as u128;
    let nonempty = subsets(differences).into_iter().filter(|((_, size), _)| *size > 0);
    let mut means: Vec<_> = nonempty.map(|((sum, size), ways)| (sum as f64 / size as f64, ways)).collect();
    means.sort_by(|a, b| a.0.total_cmp(&b.0));
    let at_rank = |means: &mut dyn Iterator<Item = &(f64, u128)>| {
        let mut seen = 0;
        let reached = means.map(|&(mean, ways)| {
            seen += ways;
            (mean, seen)
        });
        reached.filter(|&(_, seen)| rank > 0 && seen >= rank).map(|(mean, _)| mean * unit).next()
    };
    [
        at_rank(&mut means.iter()).filter(|_| sides != Sides::Less),
        at_rank(&mut means.iter().rev()).filter(|_| sides != Sides::Greater),
    ]
}

fn differences(scores: &[(i64, i64)]) -> Vec<i64> {
    scores.iter().map(|(a, b)| b - a).collect()
}

fn doubled_signed_ranks(differences: &[i64]) -> Vec<i64> {
    let nonzero = || differences.iter().filter(|&&d| d != 0);
    let rank = |d: &i64| nonzero().map(|other| 1 + (d.abs() - other.abs()).signum()).sum::<i64>() + 1;
    nonzero().map(|d| d.signum() * rank(d)).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_test_matches_enumeration(scores in whole_scores(1..=12), sides in any_sides()) {
        let d = differences(&scores);
        let signs: Vec<_> = d.iter().map(|d| d.signum()).collect();
        let expected = [&d, &doubled_signed_ranks(&d), &signs].map(|values| counted_p(values, sides));
        let options = SignFlip::default().sides(sides);
        let mut ways = vec![written(&scores, |x| x / 1e4), written(&scores, |x| x / 597.0)];
        if scores.iter().all(|&(a, b)| a.max(b) < 1000) {
            ways.push(written(&scores, |x| f64::from(x as f32 / 597.0)));
        }
        for pairs in ways {
            let found = [pairs.sign_flip(&options)?, pairs.wilcoxon(&options)?, pairs.sign_test(sides)];
            prop_assert_eq!(found.map(|p| p.value()), expected, "{:?}", pairs.arithmetic());
        }
    }

    #[test]
    fn interval_ends_are_ranked_subset_means(scores in whole_scores(1..=14), sides in any_sides(), alpha in any_alpha()) {
        let options = SignFlip::default().sides(sides);
        let expected = ranked_ends(&differences(&scores), sides, alpha, 1.0);
        prop_assert_eq!(ends(written(&scores, |x| x).interval(alpha, &options)?), expected);
        let rates = written(&scores, |x| x / 597.0).interval(alpha, &options)?;
        assert_ends(rates, expected.map(|end| Some(end? / 597.0)), 1e-12);
    }

    #[test]
    fn hodges_lehmann_is_the_median_of_the_averages(scores in whole_scores(1..=20)) {
        let d = differences(&scores);
        let mut sums: Vec<_> = (0..d.len()).flat_map(|i| (0..=i).map(move |j| (i, j))).map(|(i, j)| d[i] + d[j]).collect();
        sums.sort_unstable();
        let median = (sums[(sums.len() - 1) / 2] + sums[sums.len() / 2]) as f64 / 4.0;
        prop_assert_eq!(written(&scores, |x| x).effect().hodges_lehmann(), median);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn lattices_stay_exact_past_forty_pairs(
        scores in prop::collection::vec((20i64..24, 20i64..25), 41..=64),
        sides in any_sides(),
        alpha in any_alpha(),
    ) {
        let d = differences(&scores);
        let (expected_p, expected_ends) = (counted_p(&d, sides), ranked_ends(&d, sides, alpha, 1.0 / 597.0));
        let options = SignFlip::default().sides(sides);
        let ways: [fn(f64) -> f64; 3] = [|x| x / 597.0, |x| 1.0 - (597.0 - x) / 597.0, |x| f64::from(x as f32 / 597.0)];
        for write in ways {
            let pairs = written(&scores, write);
            let p = pairs.sign_flip(&options)?;
            prop_assert_eq!(p.method(), Method::ExactLattice);
            assert_close(p.value(), expected_p, 1e-13);
            assert_ends(pairs.interval(alpha, &options)?, expected_ends, 1e-8);
        }
    }

    #[test]
    fn heavy_ties_too_wide_for_a_table_stay_exact(
        d in prop::collection::vec(prop::sample::select(&[0i64, 0, 1, -2, 1_000_003, -700_001][..]), 17..=26),
        alpha in any_alpha(),
    ) {
        let pairs = from_differences(&d.iter().map(|&d| d as f64).collect::<Vec<_>>());
        prop_assert_eq!(p(&pairs), counted_p(&d, Sides::Two));
        prop_assert_eq!(ends(pairs.interval(alpha, &SignFlip::default())?), ranked_ends(&d, Sides::Two, alpha, 1.0));
    }

    #[test]
    fn at_most_alpha_of_the_sign_patterns_are_significant(scores in whole_scores(1..=9), alpha in any_alpha()) {
        let patterns = 1usize << scores.len();
        let significant = (0..patterns).filter(|pattern| {
            let flip = |(i, &(a, b))| if pattern >> i & 1 == 1 { (b, a) } else { (a, b) };
            let flipped: Vec<_> = scores.iter().enumerate().map(flip).collect();
            p(&written(&flipped, |x| x / 597.0)) <= alpha
        });
        prop_assert!(significant.count() as f64 <= alpha * patterns as f64);
    }
}

#[test]
fn p_equal_to_alpha_leaves_out_zero_even_when_counts_are_rounded() {
    for pairs in [54, 64, 100, 333] {
        let d: Vec<_> = (0..pairs).map(|i| f64::from(i < 8)).collect();
        let pairs = from_differences(&d);
        assert_eq!(p(&pairs), 1.0 / 128.0);
        let low = |alpha| pairs.interval(alpha, &SignFlip::default()).unwrap().low().unwrap();
        assert!(low(1.0 / 128.0) > 0.0);
        assert_eq!(low((1.0f64 / 128.0).next_down()), 0.0);
    }
}

#[test]
fn sampling_agrees_with_counting() {
    // One difference off the lattice forces sampling, and barely moves the answer.
    let mut d: Vec<_> = (0..150).map(|i| f64::from(i * 37 % 101 - 45)).collect();
    let counted = from_differences(&d);
    d[0] += 1e-7;
    let sampled = from_differences(&d);
    for sides in [Sides::Two, Sides::Greater, Sides::Less] {
        let options = SignFlip::default().sides(sides);
        let (exact, estimate) = (counted.sign_flip(&options).unwrap(), sampled.sign_flip(&options).unwrap());
        assert_eq!((exact.method(), estimate.method()), (Method::ExactLattice, Method::Sampled));
        assert!((exact.value() - estimate.value()).abs() < 0.003, "{exact:?} {estimate:?}");
        assert_ne!(sampled.sign_flip(&options.clone().seed(1)).unwrap(), estimate);
        let expected = ends(counted.interval(0.05, &options).unwrap());
        assert_ends(sampled.interval(0.05, &options).unwrap(), expected, 0.06);
    }
}

#[test]
fn a_sampled_p_is_never_zero() {
    let pairs = from_differences(&(1..=1001).map(|i| f64::from(i).sqrt()).collect::<Vec<_>>());
    let options = SignFlip::default().draws(999);
    for p in [pairs.sign_flip(&options).unwrap(), pairs.wilcoxon(&options).unwrap()] {
        assert_eq!((p.value(), p.method()), (0.001, Method::Sampled));
    }
    assert_eq!(ends(pairs.interval(0.0009, &options).unwrap()), [None, None]);
    assert!(pairs.interval(0.001, &options).unwrap().low() > Some(0.0));
}
