//! How series are told apart.

use crate::frame::{INK, picture};
use crate::html::escaped;
use plotters::prelude::*;

/// Okabe and Ito's, which the colour-blind can tell apart. Grey stands for their pale yellow.
/// `style.css` knows the first.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0xcc, 0x79, 0xa7),
    INK,
    RGBColor(0x99, 0x99, 0x99),
];
/// Square, triangle, diamond, the triangle turned over, and a cross. Five do not keep step with eight.
const MARKERS: [&[(i32, i32)]; 5] = [
    &[(-10, -10), (10, -10), (10, 10), (-10, 10)],
    &[(0, -12), (11, 8), (-11, 8)],
    &[(0, -12), (11, 0), (0, 12), (-11, 0)],
    &[(0, 12), (11, -8), (-11, -8)],
    &[(-3, -3), (0, -14), (3, -3), (14, 0), (3, 3), (0, 14), (-3, 3), (-14, 0)],
];
/// Colours and markers tell no more apart.
pub const MOST_SERIES: usize = COLOURS.len() * MARKERS.len();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Each pair of points is a level tread.
    Stairs,
    MarkedLines,
    /// The series stand on one another.
    Columns,
    /// The same, but with the two axes changing places.
    Rows,
    /// Rows in which the series lie side by side.
    Clusters,
}

impl Style {
    pub fn is_turned(self) -> bool {
        matches!(self, Self::Rows | Self::Clusters)
    }

    pub fn has_lines(self) -> bool {
        matches!(self, Self::Stairs | Self::MarkedLines)
    }
}

pub fn colour(series: usize) -> RGBColor {
    COLOURS[series % COLOURS.len()]
}

pub fn marker(series: usize) -> Polygon<(i32, i32)> {
    Polygon::new(MARKERS[series % MARKERS.len()], colour(series).filled())
}

/// Nothing for a single series.
pub fn legend<'a>(style: Style, names: impl ExactSizeIterator<Item = &'a String>) -> String {
    match names.len() {
        0 | 1 => String::new(),
        _ => legend_of(style, names.enumerate().map(|(index, name)| (name.clone(), colour(index)))),
    }
}

pub fn legend_of(style: Style, entries: impl Iterator<Item = (String, RGBColor)>) -> String {
    let entry = |(index, (name, colour)): (usize, (String, RGBColor))| {
        let (sample, ()) = picture((56, 28), "", |canvas| {
            let half = if style.has_lines() { 3 } else { 14 };
            let corners = [(0, 14 - half), (56, 14 + half)];
            canvas.draw(&Rectangle::new(corners, colour.filled()))?;
            if style == Style::MarkedLines {
                canvas.draw(&(EmptyElement::at((28, 14)) + marker(index)))?;
            }
            Ok(())
        });
        format!("<li>{}{}</li>", sample.trim_end(), escaped(&name))
    };
    format!("<ul class=\"legend\">{}</ul>\n", String::from_iter(entries.enumerate().map(entry)))
}
