//! The values that the pointer or the keyboard brings up, with no script.
//!
//! Each place of a chart is covered by a radio button that `style.css` leaves unpainted. So a
//! chart is one stop of the Tab key, and the arrow keys step through it.

use crate::html::{escaped, in_full};

/// With more, a chart's readouts would take megabytes.
pub const MOST_VALUES: usize = 4096;

pub struct Place {
    /// Opposite ones, in the picture's pixels.
    pub corners: [(i32, i32); 2],
    /// The first says which place it is.
    pub lines: Vec<String>,
}

/// What lies over a picture of that size.
pub fn overlay(id: &str, title: &str, (width, height): (u32, u32), places: &[Place]) -> String {
    let place = |(index, Place { corners: [(x0, y0), (x1, y1)], lines }): (usize, &Place)| {
        let across = |pixels: i32| 100.0 * f64::from(pixels) / f64::from(width);
        let down = |pixels: i32| 100.0 * f64::from(pixels) / f64::from(height);
        let (x, w) = (across(*x0.min(x1)), across((x1 - x0).abs()));
        let (y, h) = (down(*y0.min(y1)), down((y1 - y0).abs()));
        format!(
            "<div style=\"--x:{x:.2}%;--y:{y:.2}%;--w:{w:.2}%;--h:{h:.2}%\">\
             <input type=\"radio\" name=\"{id}\" aria-labelledby=\"{id}.{index}\">\
             <span id=\"{id}.{index}\">{}</span></div>\n",
            in_full(&lines.join("\n"))
        )
    };
    format!(
        "<div class=\"places\" role=\"radiogroup\" aria-label=\"{}\">\n{}</div>\n",
        escaped(title),
        String::from_iter(places.iter().enumerate().map(place))
    )
}
