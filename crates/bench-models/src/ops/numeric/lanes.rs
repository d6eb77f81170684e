//! Loops over slices, one vector at a time, with instructions chosen at run time.
//!
//! Only code that is inlined into [`vectorised!`] gets the chosen instructions, which is why
//! every function that takes `simd` is `#[inline(always)]` and why the loop is a macro.

use fearless_simd::Level;
use fearless_simd::prelude::*;

/// The processor's widest vector of `f32`.
pub type Vector<S> = <S as Simd>::f32s;

#[cfg(test)]
thread_local! {
    /// Lets a test choose the instructions of an older processor.
    pub static LEVEL: std::cell::Cell<Level> = std::cell::Cell::new(Level::new());
}

/// The best instructions that this processor has.
#[inline]
pub fn level() -> Level {
    #[cfg(test)]
    return LEVEL.get();
    #[cfg(not(test))]
    Level::new()
}

/// Compiles `$body` for each instruction set, and runs the best.
macro_rules! vectorised {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!($crate::ops::numeric::lanes::level(), $simd => $body)
    };
}
pub(crate) use vectorised;

/// Runs `$body` on each vector's worth of `0..$len`, counted from the start whatever the address.
macro_rules! for_lanes {
    ($lanes:ident in $simd:expr, $len:expr => $body:block) => {{
        let (len, width) = ($len, $crate::ops::numeric::lanes::width($simd));
        let mut start = 0;
        while width <= len && start <= len - width {
            let $lanes = $crate::ops::numeric::lanes::Lanes::new($simd, start, width);
            $body
            start += width;
        }
        if start < len {
            let $lanes = $crate::ops::numeric::lanes::Lanes::new($simd, start, len - start);
            $body
        }
    }};
}
pub(crate) use for_lanes;

/// How many floats a vector holds.
#[inline(always)]
pub fn width<S: Simd>(_: S) -> usize {
    Vector::<S>::LEN
}

/// A vector of copies of `value`.
#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Vector<S> {
    Vector::<S>::splat(simd, value)
}

/// `data[start..start + len]`, checked in a form that costs a loop at most one comparison.
#[inline(always)]
pub fn window(data: &[f32], start: usize, len: usize) -> &[f32] {
    assert!(len <= data.len() && start <= data.len() - len);
    &data[start..][..len]
}

/// As [`window`], for writing.
#[inline(always)]
fn window_mut(data: &mut [f32], start: usize, len: usize) -> &mut [f32] {
    assert!(len <= data.len() && start <= data.len() - len);
    &mut data[start..][..len]
}

/// The first `N` vectors of `data`.
#[inline(always)]
pub fn load<S: Simd, const N: usize>(simd: S, data: &[f32]) -> [Vector<S>; N] {
    let data = &data[..N * width(simd)];
    let mut vectors = [splat(simd, 0.0); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = Vector::<S>::from_slice(simd, &data[index * width(simd)..][..width(simd)]);
    }
    vectors
}

/// A run of positions, at most one vector long.
#[derive(Clone, Copy)]
pub struct Lanes<S> {
    simd: S,
    start: usize,
    count: usize,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S, start: usize, count: usize) -> Self {
        Self { simd, start, count }
    }

    /// These positions of `data`, followed by zeros.
    #[inline(always)]
    pub fn load(self, data: &[f32]) -> Vector<S> {
        self.load_or(data, 0.0)
    }

    /// These positions of `data`, followed by copies of `padding`.
    #[inline(always)]
    pub fn load_or(self, data: &[f32], padding: f32) -> Vector<S> {
        let data = window(data, self.start, self.count);
        if self.count == width(self.simd) {
            return Vector::<S>::from_slice(self.simd, data);
        }
        let mut vector = splat(self.simd, padding);
        vector.as_mut_slice()[..self.count].copy_from_slice(data);
        vector
    }

    /// Writes these positions of `data`.
    #[inline(always)]
    pub fn store(self, data: &mut [f32], vector: Vector<S>) {
        let data = window_mut(data, self.start, self.count);
        if self.count == width(self.simd) {
            vector.store_slice(data);
        } else {
            data.copy_from_slice(&vector.as_slice()[..self.count]);
        }
    }

    /// Adds to these positions of `data`.
    #[inline(always)]
    pub fn add_to(self, data: &mut [f32], vector: Vector<S>) {
        let sum = self.load(data) + vector;
        self.store(data, sum);
    }
}
