//! Standardising one input.

/// Gathers the mean and variance of training values. Gaps (NaN) are passed over.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    count: f64,
    /// The first value. Sums are taken around it, so a large offset costs no precision.
    origin: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        if value.is_nan() {
            return;
        }
        if self.count == 0.0 {
            self.origin = value;
        }
        let offset = value - self.origin;
        self.count += 1.0;
        self.sum += offset;
        self.squares += offset * offset;
    }

    pub fn scaler(&self) -> Scaler {
        let mean = self.sum / self.count.max(1.0);
        let variance = self.squares / self.count.max(1.0) - mean * mean;
        // Nothing can be learnt from an input that is constant in training, so it is 0 everywhere.
        let factor = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
        Scaler { mean: self.origin + mean, factor }
    }
}

/// Maps the training values to mean 0 and variance 1, and a gap to 0.
#[derive(Clone, Copy)]
pub(super) struct Scaler {
    mean: f64,
    factor: f64,
}

impl Scaler {
    pub fn apply(&self, value: f64) -> f32 {
        if value.is_nan() { 0.0 } else { ((value - self.mean) * self.factor) as f32 }
    }
}

/// Whether a number is too large to train on. NaN is a gap, and is not.
pub(super) fn too_large(value: f64) -> bool {
    value.abs() > f64::from(f32::MAX)
}
