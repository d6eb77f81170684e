//! A tensor's sizes, held inline: a small step reads about a hundred shapes.

use std::ops::{Deref, DerefMut};

const MOST_AXES: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    sizes: [usize; MOST_AXES],
    rank: usize,
}

impl Shape {
    /// `None` if there are too many axes.
    #[inline]
    pub fn new(sizes: &[usize]) -> Option<Self> {
        (sizes.len() <= MOST_AXES).then(|| Self {
            sizes: std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(0)),
            rank: sizes.len(),
        })
    }
}

impl<const N: usize> PartialEq<[usize; N]> for Shape {
    fn eq(&self, sizes: &[usize; N]) -> bool {
        **self == *sizes
    }
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }
}

impl DerefMut for Shape {
    #[inline]
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.sizes[..self.rank]
    }
}
