//! The borders between the ways of subtracting.

use bench_stats::{Arithmetic, Method, Pairs, SignFlip, compare};

use crate::support::{from_differences, p};

fn arithmetic(baseline: f64, idea: f64) -> Arithmetic {
    Pairs::new(&[baseline], &[idea]).unwrap().arithmetic()
}

#[test]
fn twelve_digits_or_six_beyond_an_offset_are_decimal() {
    assert_eq!(arithmetic(0.123456789012, 7.0), Arithmetic::Decimal);
    assert_eq!(arithmetic(0.1234567890123, 7.0), Arithmetic::F64);
    assert_eq!(arithmetic(1e9, 1_000_000_000.999_999), Arithmetic::Decimal);
    assert_eq!(arithmetic(1e9, 1_000_000_001.000_001), Arithmetic::F64);
    assert_eq!(arithmetic(1e15, 1e15 + 1.0), Arithmetic::Decimal);
}

#[test]
fn rounding_in_the_last_bit_is_no_effect() {
    for (baseline, idea) in [(0.3, 0.1 + 0.2), (0.8, 0.7 + 0.1)] {
        let pairs = Pairs::new(&[baseline; 8], &[idea; 8]).unwrap();
        assert_eq!(pairs.differences(), [0.0; 8]);
        assert_eq!(p(&pairs), 1.0);
    }
}

#[test]
fn a_constant_difference_printed_in_full_has_no_variance() {
    let rates = |extra: f64| [19.0, 170.0, 27.0, 314.0].map(|errors| (errors + extra) / 597.0);
    let comparison = compare(&rates(0.0), &rates(1.0)).unwrap();
    assert_eq!((comparison.sd(), comparison.t_test(), comparison.effect().d_z()), (Some(0.0), None, None));
}

#[test]
fn the_f32_warning_is_raised_only_when_the_verdict_turns_on_it() {
    // In counts, 14 of the 256 patterns reach the total. Rounding to f32 hides 4 of them.
    let baseline = [9365, 9359, 9341, 9391, 9347, 9267, 9366, 9187];
    let idea = [9370, 9366, 9344, 9393, 9343, 9269, 9370, 9194];
    let widened = |counts: [u16; 8]| counts.map(|count| f64::from(f32::from(count) / 9999.0));
    let comparison = compare(&widened(baseline), &widened(idea)).unwrap();
    assert_eq!((comparison.p().value(), comparison.f32_decides()), (14.0 / 256.0, true));
    assert_eq!(Pairs::new(&widened(baseline), &widened(idea)).unwrap().f32_decides(0.2), Ok(false));
    assert_eq!(Pairs::new(&baseline.map(f64::from), &idea.map(f64::from)).unwrap().f32_decides(0.05), Ok(false));
}

#[test]
fn one_huge_decimal_difference_hides_no_small_ones() {
    assert_eq!(p(&from_differences(&[1e20, 0.0001, 0.0002, 0.0001, 0.0003, 0.0002])), 2.0 / 64.0);
}

#[test]
fn one_huge_f32_score_does_not_shrink_the_interval() {
    for pairs in [8, 20] {
        let mut idea = vec![f64::from(-0.1f32); pairs];
        idea[0] = 1e9;
        let interval = from_differences(&idea).interval(0.05, &SignFlip::default());
        assert!(interval.unwrap().contains(-0.099));
    }
}

#[test]
fn the_method_changes_at_the_documented_sizes() {
    let method = |d: Vec<f64>| from_differences(&d).sign_flip(&SignFlip::default().draws(9)).unwrap().method();
    let roots = |pairs: u8| (1..=pairs).map(|i| f64::from(i).sqrt()).collect();
    assert_eq!([method(roots(40)), method(roots(41))], [Method::Exact, Method::Sampled]);
    assert_eq!([method(vec![1.0; 2000]), method(vec![1.0; 2001])], [Method::ExactLattice, Method::Sampled]);
    let summing_to = |sum: f64| [vec![1.0; 62], vec![sum - 62.0]].concat();
    assert_eq!([method(summing_to(131_071.0)), method(summing_to(131_072.0))], [Method::ExactLattice, Method::Sampled]);
}

#[test]
fn an_end_on_the_margin_is_not_equivalent() {
    for unit in [1000.0, 597.0] {
        let baseline = [19.0, 17.0, 27.0, 14.0, 20.0];
        let pairs = Pairs::new(&baseline.map(|x| x / unit), &baseline.map(|x| (x + 2.0) / unit)).unwrap();
        let within =
            |margin: f64| pairs.equivalence(margin / unit, 0.05, &SignFlip::default()).unwrap().is_equivalent();
        assert_eq!([within(2.0), within(2.001)], [false, true]);
    }
}
