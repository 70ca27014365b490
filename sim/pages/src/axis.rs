//! An axis: its range and its ticks.

use crate::lettering::widest;
use crate::words::{rounded, short};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::Ranged;
use std::ops::Range;

/// Beyond this no figure is real, and arithmetic on a range might overflow.
const LARGEST: f64 = 1e30;
/// In pixels, between two labels.
const GAP: u32 = 16;
/// In pixels. No chart of a sweep has a shorter axis.
const SWEPT_LENGTH: u32 = 720;

#[derive(Clone)]
pub struct Axis {
    /// With its unit.
    pub title: String,
    range: Range<f64>,
    scale: Scale,
    ticks: Vec<(f64, String)>,
    /// Those of the values 0, 1, 2 and so on, if they are names.
    names: Vec<String>,
}

#[derive(Clone)]
enum Scale {
    Linear,
    Logarithmic,
    /// These rising values, in equal steps.
    Even(Vec<f64>),
}

impl Axis {
    /// From zero to a little past the values. Counts get only whole ticks.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        let least = values.iter().copied().fold(0.0, f64::min).max(-LARGEST);
        let most = values.iter().copied().fold(0.0, f64::max).min(LARGEST);
        let range = if most - least > 1e-9 { 1.1 * least..1.1 * most } else { 0.0..1.1 };
        let mut ticks = RangedCoordf64::from(range.clone()).key_points(8);
        if values.iter().all(|value| value.fract() == 0.0) {
            ticks.retain(|tick| (tick - tick.round()).abs() < 1e-6);
        }
        Self::new(title, range, Scale::Linear, ticks, short)
    }

    /// With a tick at each power of ten. The values must be positive.
    pub fn logarithmic(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let powers = values.into_iter().map(|value| value.clamp(1.0 / LARGEST, LARGEST).log10());
        let (least, most) = powers.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
        let (first, last) = (least.floor() as i32, most.floor() as i32 + 1);
        let ticks = (first..=last).step_by((last - first) as usize / 8 + 1).map(|n| 10_f64.powi(n));
        let range = 10_f64.powi(first)..10_f64.powi(last);
        Self::new(title, range, Scale::Logarithmic, ticks.collect(), short)
    }

    /// Just around these two positive values, with ticks between the powers of ten if there is room.
    pub fn fine_logarithmic(title: &str, [least, most]: [f64; 2]) -> Self {
        let range = least / 1.25..most * 1.25;
        let multiples: &[f64] = match range.end / range.start {
            ..5.0 => &[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0],
            ..1000.0 => &[1.0, 2.0, 5.0],
            _ => &[1.0],
        };
        let powers =
            (range.start.log10().floor() as i32..=range.end.log10() as i32).map(|n| 10_f64.powi(n));
        let ticks = powers.flat_map(|power| multiples.iter().map(move |times| times * power));
        let ticks = ticks.filter(|tick| range.contains(tick)).collect();
        Self::new(title, range, Scale::Logarithmic, ticks, short)
    }

    /// For what was swept, with ticks at its rising values. If they crowd one another, and equal
    /// steps would cure that, it is not to scale.
    pub fn swept(title: &str, values: &[f64]) -> Self {
        let (least, most) = (values[0], values[values.len() - 1].min(LARGEST));
        let (range, scale) = if least > 0.0 && most >= 4.0 * least {
            let margin = (most / least).powf(0.05);
            (least / margin..most * margin, Scale::Logarithmic)
        } else {
            let margin = if most > least { 0.05 * (most - least) } else { 1.0 };
            (least - margin..most + margin, Scale::Linear)
        };
        let to_scale = Self::new(title, range, scale, values.into(), rounded);
        let even = Self { scale: Scale::Even(values.into()), ..to_scale.clone() };
        let fits = |axis: &Self| axis.clone().thinned(SWEPT_LENGTH).ticks.len() == values.len();
        if !fits(&to_scale) && fits(&even) { even } else { to_scale }
    }

    /// With at most so many of the names written.
    pub fn named(title: &str, names: Vec<String>, most_ticks: usize) -> Self {
        let ticks = (0_u32..).map(f64::from).zip(names.iter().cloned());
        let ticks = ticks.step_by(names.len().div_ceil(most_ticks).max(1)).collect();
        let range = -0.6..names.len().max(1) as f64 - 0.4;
        Self { title: title.into(), range, scale: Scale::Linear, ticks, names }
    }

    /// The same, with the first at the top.
    pub fn downward(self) -> Self {
        Self { range: self.range.end..self.range.start, ..self }
    }

    /// With only the ticks whose labels stand apart, side by side on so many pixels.
    pub fn thinned(mut self, length: u32) -> Self {
        let step = f64::from(widest(self.labels()) + GAP) / f64::from(length.max(1));
        let mut free_from = 0.0;
        for tick in std::mem::take(&mut self.ticks) {
            if self.share(tick.0) >= free_from {
                free_from = self.share(tick.0) + step;
                self.ticks.push(tick);
            }
        }
        self
    }

    fn new(
        title: &str,
        range: Range<f64>,
        scale: Scale,
        ticks: Vec<f64>,
        label: fn(f64) -> String,
    ) -> Self {
        let ticks = ticks.into_iter().map(|tick| (tick, label(tick))).collect();
        Self { title: title.into(), range, scale, ticks, names: Vec::new() }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.ticks.iter().map(|(_, label)| label.as_str())
    }

    /// For one whose labels the caller writes.
    pub fn unlabelled(self) -> Self {
        Self { ticks: Vec::new(), ..self }
    }

    pub fn is_to_scale(&self) -> bool {
        !matches!(self.scale, Scale::Even(_))
    }

    pub fn words_for(&self, value: f64) -> String {
        let words = self.names.get(value as usize).cloned().unwrap_or_else(|| rounded(value));
        if self.title.is_empty() { words } else { format!("{}: {words}", self.title) }
    }

    fn share(&self, value: f64) -> f64 {
        let scaled: fn(f64) -> f64 = match &self.scale {
            Scale::Linear => |value| value,
            Scale::Logarithmic => f64::ln,
            Scale::Even(steps) => {
                let place = steps.partition_point(|&step| step < value) as f64;
                return ((place + 0.5) / steps.len() as f64).min(1.0);
            }
        };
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
        let tick = self.ticks.iter().find(|(tick, _)| tick == value);
        tick.map_or(String::new(), |(_, label)| label.clone())
    }
}
