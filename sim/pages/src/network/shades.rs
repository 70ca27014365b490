//! The colours of a scale from little to much.

use crate::frame::RULE;
use crate::legend::{Style, colour, legend_of};
use crate::words::{amount, rounded};
use plotters::style::RGBColor;

/// Where each shade starts, as a share of the scale's top.
const STARTS: [f64; 5] = [0.0, 0.05, 0.25, 0.5, 0.75];

pub struct Shades {
    top: f64,
}

impl Shades {
    pub const COUNT: usize = STARTS.len();

    /// It ends at a round number at or above this.
    pub fn up_to(most: f64) -> Self {
        let power = 10_f64.powf(most.log10().floor());
        Self { top: (most / power).ceil() * power }
    }

    pub fn of(&self, value: f64) -> usize {
        STARTS.iter().rposition(|start| value >= start * self.top).unwrap_or(0)
    }

    /// Grey, and then the series' sky blue, green, orange and vermilion.
    pub fn colour(shade: usize) -> RGBColor {
        [RULE, colour(4), colour(2), colour(1), colour(3)][shade]
    }

    pub fn legend(&self, unit: &str) -> String {
        let entry = |shade: usize| {
            let end = STARTS.get(shade + 1).unwrap_or(&1.0) * self.top;
            let name = format!("{} to {}", rounded(STARTS[shade] * self.top), amount(end, unit));
            (name, Self::colour(shade))
        };
        legend_of(Style::Columns, (0..Self::COUNT).map(entry))
    }
}
