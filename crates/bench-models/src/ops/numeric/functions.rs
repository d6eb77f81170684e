//! Elementary functions on vectors. Each is good to 1e-6, and gives NaN for NaN.
//!
//! They clamp by comparing, since `min` and `max` may drop a NaN.

use super::lanes::{Vector, splat};
use fearless_simd::prelude::*;
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

/// The polynomial with these coefficients, highest power first.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, x: Vector<S>, coefficients: [f32; N]) -> Vector<S> {
    let mut sum = splat(simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// eˣ for x ≤ 0. Below e⁻⁴⁰ it gives zero, which keeps later products clear of the subnormal
/// numbers that many processors handle slowly.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    // Adding this rounds to a whole number n, and leaves the exponent of 2ⁿ in the low bits.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    // A minimax fit to eʳ on |r| ≤ ln 2 / 2.
    const FIT: [f32; 6] = [0.008290302, 0.041898012, 0.16667637, 0.49999148, 0.9999997, 1.0];
    let rounded = x.mul_add(LOG2_E, ROUND);
    let remainder = (rounded - ROUND).mul_add(-LN_2, x);
    let power = Vector::<S>::from_bits(rounded.to_bits() << 23);
    x.simd_lt(-40.0).select(splat(simd, 0.0), polynomial(simd, remainder, FIT) * power)
}

/// tanh x, which is exactly ±1 far from zero.
#[inline(always)]
pub fn tanh<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    // A minimax fit of x P(x²) / Q(x²) on |x| ≤ 9.
    const P: [f32; 5] = [1.3419549e-8, 2.0661068e-5, 0.0034989843, 0.1338397, 1.0];
    const Q: [f32; 5] = [7.8046185e-7, 0.00032910192, 0.025890162, 0.46717292, 1.0];
    // Up to here the fit stays below 1 in spite of rounding; beyond, tanh is within 4e-7 of 1.
    const LIMIT: f32 = 7.75;
    let square = x * x;
    let fit = x * polynomial(simd, square, P) / polynomial(simd, square, Q);
    square.simd_gt(LIMIT * LIMIT).select(splat(simd, 1.0).copysign(x), fit)
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    tanh(simd, x * 0.5).mul_add(0.5, 0.5)
}

/// x Φ(x) and its derivative, with Φ from formula 7.1.26 of Abramowitz and Stegun.
#[inline(always)]
pub fn gelu<S: Simd>(simd: S, x: Vector<S>) -> (Vector<S>, Vector<S>) {
    const HALF_ERFC: [f32; 5] = [0.5307027, -0.726576, 0.7107069, -0.14224836, 0.1274148];
    const DENSITY_AT_ZERO: f32 = 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    let one = splat(simd, 1.0);
    let bell = exp(simd, x * x * -0.5);
    let t = one / x.abs().mul_add(0.3275911 * FRAC_1_SQRT_2, one);
    let tail = polynomial(simd, t, HALF_ERFC) * t * bell;
    let below = x.simd_lt(0.0).select(tail, one - tail);
    (x * below, (x * DENSITY_AT_ZERO).mul_add(bell, below))
}
