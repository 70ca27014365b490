//! An axis: its range, its ticks, and numbers in words.

use crate::html::shortened;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::Ranged;
use std::ops::Range;

/// Beyond this no figure is real, and arithmetic on a range might overflow.
const LARGEST: f64 = 1e30;

#[derive(Clone)]
pub struct Axis {
    /// With its unit.
    pub title: String,
    range: Range<f64>,
    is_logarithmic: bool,
    ticks: Vec<(f64, String)>,
    /// Those of the values 0, 1, 2 and so on, if they are names.
    names: Vec<String>,
}

impl Axis {
    /// From zero to a little past the greatest value. Counts get only whole ticks.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        let most = values.iter().copied().fold(0.0, f64::max).min(LARGEST);
        let range = 0.0..if most > 1e-9 { 1.1 * most } else { 1.1 };
        let mut ticks = RangedCoordf64::from(range.clone()).key_points(8);
        if values.iter().all(|value| value.fract() == 0.0) {
            ticks.retain(|tick| (tick - tick.round()).abs() < 1e-6);
        }
        Self::new(title, range, false, ticks)
    }

    /// With a tick at each power of ten. The values must be positive.
    pub fn logarithmic(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let powers = values.into_iter().map(|value| value.clamp(1.0 / LARGEST, LARGEST).log10());
        let (least, most) = powers.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
        let (first, last) = (least.floor() as i32, most.floor() as i32 + 1);
        let ticks = (first..=last).step_by((last - first) as usize / 8 + 1).map(|n| 10_f64.powi(n));
        Self::new(title, 10_f64.powi(first)..10_f64.powi(last), true, ticks.collect())
    }

    /// For what was swept, with ticks at its rising values where there is room.
    pub fn swept(title: &str, values: &[f64]) -> Self {
        let (least, most) = (values[0], values[values.len() - 1].min(LARGEST));
        let is_logarithmic = least > 0.0 && most >= 4.0 * least;
        let margin = match is_logarithmic {
            true => (most / least).powf(0.05),
            false if most > least => 0.05 * (most - least),
            false => 1.0,
        };
        let range = if is_logarithmic {
            least / margin..most * margin
        } else {
            least - margin..most + margin
        };
        let mut axis = Self::new(title, range, is_logarithmic, Vec::new());
        for &value in values.iter().rev() {
            if axis
                .ticks
                .last()
                .is_none_or(|(last, _)| axis.share(*last) - axis.share(value) > 0.07)
            {
                axis.ticks.push((value, rounded(value)));
            }
        }
        axis
    }

    /// With at most so many of the names written.
    pub fn named(title: &str, names: Vec<String>, most_ticks: usize) -> Self {
        let ticks = (0_u32..).map(f64::from).zip(names.iter().cloned());
        let ticks = ticks.step_by(names.len().div_ceil(most_ticks).max(1)).collect();
        let range = -0.6..names.len().max(1) as f64 - 0.4;
        Self { title: title.into(), range, is_logarithmic: false, ticks, names }
    }

    /// The same, with the first at the top.
    pub fn downward(self) -> Self {
        Self { range: self.range.end..self.range.start, ..self }
    }

    fn new(title: &str, range: Range<f64>, is_logarithmic: bool, ticks: Vec<f64>) -> Self {
        let ticks = ticks.into_iter().map(|tick| (tick, short(tick))).collect();
        Self { title: title.into(), range, is_logarithmic, ticks, names: Vec::new() }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn words_for(&self, value: f64) -> String {
        self.names.get(value as usize).cloned().unwrap_or_else(|| rounded(value))
    }

    fn share(&self, value: f64) -> f64 {
        let scaled = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let (start, end) = (scaled(self.range.start), scaled(self.range.end));
        ((scaled(value) - start) / (end - start)).clamp(0.0, 1.0)
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.share(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().map(|(value, _)| *value);
        if hint.weight().allow_light_points() { Vec::new() } else { ticks.collect() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        const ROOM: usize = 24;
        let text = self.ticks.iter().find(|(tick, _)| tick == value).map_or("", |(_, text)| text);
        shortened(text, ROOM).replace(char::is_control, "\u{fffd}")
    }
}

/// A whole number in full, with commas, and any other to four figures.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        1e15.. => format!("{value:.3e}"),
        1e3.. if value > 0.0 => matchwire_report::figures::grouped(value.round() as u64),
        _ => significant(value, 4),
    }
}

/// To three figures, with k for thousands, M for millions and G for billions.
pub fn short(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|(size, _)| value >= *size).unwrap_or((1.0, ""));
    significant(value / size, 3) + unit
}

fn significant(value: f64, figures: usize) -> String {
    let value: f64 = format!("{value:.0$e}", figures - 1).parse().unwrap_or(value);
    if value == 0.0 || (1e-5..1e6).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// The unit of time that suits so many seconds, and how many of it make a second.
pub fn time_unit(seconds: f64) -> (&'static str, f64) {
    let units = [("s", 1.0), ("ms", 1e3), ("µs", 1e6)];
    units.into_iter().find(|(_, per_second)| seconds * per_second >= 1.0).unwrap_or(("ns", 1e9))
}
