//! How well some samples know their mean.

/// A mean with its 95% confidence interval, by Student's t.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// `None` for fewer than two samples.
    pub fn of(samples: &[f64]) -> Option<Self> {
        let count = Some(samples.len() as f64).filter(|&count| count >= 2.0)?;
        let mean = samples.iter().sum::<f64>() / count;
        let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
        let error = (squares / (count - 1.0) / count).sqrt();
        let margin = distrs::StudentsT::ppf(0.975, count - 1.0) * error;
        Some(Self { mean, low: mean - margin, high: mean + margin })
    }
}
