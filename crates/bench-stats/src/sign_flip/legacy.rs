//! The sampled p-value of reports with `bench_version` 1.

use rand::Rng;
use rand_pcg::Pcg64;

use crate::Pairs;

const DRAWS: usize = 20_000;
/// Together these give the stream of NumPy's `default_rng(0)`.
const STATE: u128 = 0xdb2c_d7e7_b0f4_78be_abf4_641a_2c71_ba49;
const STREAM: u128 = 0x20c6_ed6d_9d7b_8d41_2c40_99de_223c_39d4;

impl Pairs {
    /// The two-sided sign-flip p-value as ideabench's version 1 reports have it: hits / 20,000.
    /// Signs come from the stream of NumPy's `default_rng(0)`, two from each output (bit 31, then
    /// bit 63; set means plus), filling one pattern after another.
    ///
    /// Use it only to reproduce those reports. It assumes what [`sign_flip`](Self::sign_flip) does,
    /// but it can be 0, it depends on the order of the pairs, and no interval inverts it.
    ///
    /// ```
    /// let pairs = bench_stats::Pairs::new(&[0.0; 8], &[1.0; 8])?;
    /// assert_eq!(pairs.legacy_sampled_p(), 0.0081); // exactly, 2/256 = 0.0078125
    /// # Ok::<(), bench_stats::Error>(())
    /// ```
    pub fn legacy_sampled_p(&self) -> f64 {
        let units = &self.differences.units;
        let mut rng = Pcg64::new(STATE, STREAM);
        let mut signs = std::iter::repeat_with(|| rng.next_u64())
            .flat_map(|word| [word >> 31 & 1, word >> 63])
            .map(|bit| 2 * i128::from(bit) - 1);
        let observed = units.counts.iter().sum::<i128>().abs() - 2 * units.tolerance;
        let mut draw = || units.counts.iter().zip(&mut signs).map(|(d, sign)| d * sign).sum::<i128>();
        (0..DRAWS).filter(|_| draw().abs() >= observed).count() as f64 / DRAWS as f64
    }
}
