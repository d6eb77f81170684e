//! What must not change the answer, and the interval's agreement with the test, on every engine.

use bench_stats::{Pairs, SignFlip};
use proptest::prelude::*;

use crate::support::*;

fn any_size() -> impl Strategy<Value = Vec<(i64, i64)>> {
    prop_oneof![whole_scores(1..=24), whole_scores(41..=70)]
}

fn few_draws() -> SignFlip {
    SignFlip::default().draws(1999)
}

fn p_values(pairs: &Pairs) -> [f64; 3] {
    let tests = [pairs.sign_flip(&few_draws()), pairs.wilcoxon(&few_draws()), Ok(pairs.sign_test(Default::default()))];
    tests.map(|p| p.unwrap().value())
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn swapping_the_arms_mirrors_the_result(scores in any_size()) {
        let swapped: Vec<_> = scores.iter().map(|&(a, b)| (b, a)).collect();
        let (pairs, swapped) = (written(&scores, |x| x / 597.0), written(&swapped, |x| x / 597.0));
        prop_assert_eq!(p_values(&pairs), p_values(&swapped));
        let [low, high] = ends(pairs.interval(0.05, &few_draws())?);
        assert_ends(swapped.interval(0.05, &few_draws())?, [high, low].map(|end| Some(-end?)), 0.0);
    }

    #[test]
    fn the_order_of_the_pairs_does_not_matter(
        (scores, shuffled) in any_size().prop_flat_map(|scores| (Just(scores.clone()), Just(scores).prop_shuffle())),
    ) {
        let (pairs, shuffled) = (written(&scores, |x| x / 597.0), written(&shuffled, |x| x / 597.0));
        prop_assert_eq!(p_values(&pairs), p_values(&shuffled));
        assert_ends(shuffled.interval(0.05, &few_draws())?, ends(pairs.interval(0.05, &few_draws())?), 1e-11);
    }

    #[test]
    fn scale_does_not_matter(scores in any_size(), scale in prop::sample::select(&[1e-290, 1e-9, 0.37, 1.0 / 3.0, 1e290][..])) {
        let (pairs, scaled) = (written(&scores, |x| x), written(&scores, |x| x * scale));
        prop_assert_eq!(p_values(&pairs), p_values(&scaled));
        let expected = ends(pairs.interval(0.05, &few_draws())?).map(|end| Some(end? * scale));
        assert_ends(scaled.interval(0.05, &few_draws())?, expected, 1e-8 * scale);
        prop_assert_eq!(pairs.sd().is_some(), scaled.sd().is_some());
        assert_close(scaled.sd().unwrap_or(0.0), pairs.sd().unwrap_or(0.0) * scale, 1e-9);
    }

    #[test]
    fn a_common_offset_does_not_matter(scores in any_size(), offset in prop::sample::select(&[-7.0, 1e9, 1e14 - 5.0, -3e14][..])) {
        let (pairs, shifted) = (written(&scores, |x| x / 1e4), written(&scores, |x| (x + offset) / 1e4));
        prop_assert_eq!(pairs.differences(), shifted.differences());
        prop_assert_eq!(p_values(&pairs), p_values(&shifted));
        prop_assert_eq!(pairs.interval(0.05, &few_draws())?, shifted.interval(0.05, &few_draws())?);
    }

    #[test]
    fn the_interval_leaves_out_zero_exactly_when_p_is_significant(scores in any_size(), sides in any_sides()) {
        let options = few_draws().sides(sides);
        for pairs in [written(&scores, |x| x), written(&scores, |x| x / 597.0), written(&scores, |x| f64::from(x as f32 / 597.0))] {
            // The hardest alphas are p itself and the float below it.
            let p = pairs.sign_flip(&options)?.value();
            for alpha in [0.05, p, p.next_down()].into_iter().filter(|&alpha| alpha < 1.0) {
                prop_assert_eq!(p <= alpha, !pairs.interval(alpha, &options)?.contains(0.0), "alpha {}", alpha);
            }
        }
    }

    #[test]
    fn each_end_is_where_the_test_starts_to_reject(
        d in prop_oneof![prop::collection::vec(-1.0..2.0, 6..=24), prop::collection::vec(-1.0..2.0, 41..=140)],
        sides in any_sides(),
    ) {
        let options = few_draws().sides(sides);
        let p_at = |effect: f64| Pairs::new(&vec![effect; d.len()], &d).unwrap().sign_flip(&options).unwrap().value();
        let interval = from_differences(&d).interval(0.05, &options)?;
        for (end, outward) in ends(interval).into_iter().zip([-1e-11, 1e-11]) {
            if let Some(end) = end {
                prop_assert!(p_at(end) > 0.05 && p_at(end + outward) <= 0.05);
            }
        }
    }
}
