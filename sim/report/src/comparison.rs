//! What `matchwire compare` has found. Within a format, fields are only ever added.

use crate::interval::Interval;
use matchwire_settings::Config;
use serde::{Deserialize, Serialize};

pub const COMPARISON_FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub format: u32,
    /// Each is against the first.
    pub rows: Vec<Choice>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Choice {
    /// Those in which the choices differ.
    pub settings: Config,
    /// The mean of its replays.
    pub simulated_seconds: f64,
    /// Negative if it is quicker than the first, with the ends of a 95% interval.
    pub change_percent: f64,
    pub low_percent: f64,
    pub high_percent: f64,
}

impl Choice {
    /// Each of its `seconds` is of the same recording and seed as the `first` choice's at that place.
    pub fn new(settings: Config, seconds: &[f64], first: &[f64]) -> Option<Self> {
        let changes = seconds.iter().zip(first).map(|(own, first)| 100.0 * (own / first - 1.0));
        let Interval { mean, low, high } = Interval::of(&Vec::from_iter(changes))?;
        Some(Self {
            settings,
            simulated_seconds: Interval::of(seconds)?.mean,
            change_percent: mean,
            low_percent: low,
            high_percent: high,
        })
    }

    /// Whether its interval leaves out no change at all.
    pub fn differs(&self) -> bool {
        self.low_percent > 0.0 || self.high_percent < 0.0
    }

    /// After the point: enough for both ends of its interval to have one that is not zero.
    pub fn digits(&self) -> usize {
        let least = self.low_percent.abs().min(self.high_percent.abs());
        if least > 0.0 { (1.0 - least.log10().floor()).clamp(1.0, 4.0) as usize } else { 2 }
    }

    /// The finding in a sentence, which calls this choice `name` and the first `first`.
    pub fn verdict(&self, name: &str, first: &str) -> String {
        let Self { change_percent: change, low_percent: low, high_percent: high, .. } = *self;
        let digits = self.digits();
        if low.abs().max(high.abs()) < 5e-5 {
            return format!("{name} cannot be told apart from {first}: their times are the same.");
        }
        if !self.differs() {
            return format!(
                "{name} cannot be told apart from {first}: the change in time is between \
                 {low:+.digits$}% and {high:+.digits$}% (95% interval)."
            );
        }
        let (verb, [change, low, high]) = match change < 0.0 {
            true => ("saves", [-change, -high, -low]),
            false => ("adds", [change, low, high]),
        };
        format!(
            "{name} {verb} {change:.digits$}% of the time of {first} (95% interval \
             {low:.digits$}% to {high:.digits$}%)."
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(seconds: &[f64]) -> String {
        Choice::new(Config::new(), seconds, &[1.0, 2.0, 4.0]).unwrap().verdict("B", "A")
    }

    #[test]
    fn noise_that_both_choices_share_does_not_widen_the_interval() {
        let saving = "B saves 10.0% of the time of A (95% interval 7.5% to 12.5%).";
        assert_eq!(verdict(&[0.89, 1.8, 3.64]), saving);
        assert!(verdict(&[1.01, 2.02, 4.04]).starts_with("B adds 1.0%"));
    }

    #[test]
    fn an_interval_around_zero_is_no_finding() {
        assert!(verdict(&[1.0, 2.0, 4.0]).contains("cannot be told apart"));
        assert!(verdict(&[0.9, 2.0, 4.1]).contains("cannot be told apart"));
    }
}
