//! A picture, drawn by `plotters` as SVG, and the axes around a plot.

use crate::axis::Axis;
use crate::html::escaped;
use crate::lettering::{FONT, LINE_HEIGHT, widest};
use plotters::coord::Shift;
use plotters::prelude::*;
use std::error::Error;

/// About twice the size at which it is shown, since `plotters` draws on whole pixels.
pub const WIDTH: u32 = 1000;
/// Under a plot, for the labels and the title of its axis.
pub const FOOT: u32 = 100;
/// The upright axis's title would touch the picture's edge without it.
const EDGE: u32 = 10;
/// `style.css` knows these two.
pub const INK: RGBColor = RGBColor(0x1b, 0x1f, 0x24);
pub const RULE: RGBColor = RGBColor(0xdd, 0xe1, 0xe6);

pub type Drawn<T = ()> = Result<T, Box<dyn Error>>;
pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

/// The pixels beside a plot that its owner will write in.
#[derive(Default)]
pub struct Room {
    pub left: u32,
    pub top: u32,
    pub right: u32,
}

/// A plot with its axes drawn, and with margins in which all their labels are whole.
pub fn framed<'a, 'b>(canvas: &'a Canvas<'b>, x: Axis, y: Axis, room: Room) -> Drawn<Plot<'a, 'b>> {
    let overhang = widest(x.labels()) / 2 + 4;
    let title = if y.title.is_empty() { 0 } else { LINE_HEIGHT + 8 };
    let left = (title + widest(y.labels()).max(room.left) + 16).max(overhang);
    let right = overhang.max(room.right);
    let x = x.thinned(canvas.dim_in_pixel().0.saturating_sub(EDGE + left + right));
    let mut builder = ChartBuilder::on(canvas);
    builder.margin_left(EDGE).margin_top(room.top.max(24)).margin_right(right);
    builder.x_label_area_size(FOOT).y_label_area_size(left);
    let mut plot = builder.build_cartesian_2d(x.clone(), y.clone())?;
    let mut mesh = plot.configure_mesh();
    mesh.x_desc(&x.title).y_desc(&y.title).label_style(FONT).axis_desc_style(FONT);
    mesh.axis_style(INK.stroke_width(2)).bold_line_style(RULE.stroke_width(2));
    // Longer ticks keep the labels at the foot clear of the lowest one at the side.
    mesh.set_tick_mark_size(LabelAreaPosition::Bottom, 11);
    if !x.names().is_empty() {
        mesh.disable_x_mesh();
    }
    if !y.names().is_empty() {
        mesh.disable_y_mesh();
    }
    mesh.draw()?;
    Ok(plot)
}

/// An `svg` element, and what `draw` gave.
pub fn picture<T>(
    size: (u32, u32),
    label: &str,
    draw: impl FnOnce(&Canvas) -> Drawn<T>,
) -> (String, T) {
    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    let given = draw(&canvas).expect("drawing into a string cannot fail");
    drop(canvas);
    let opening = format!("<svg role=\"img\" aria-label=\"{}\"", escaped(label));
    (svg.replacen("<svg", &opening, 1), given)
}
