//! Charts of lines and bars, drawn by `plotters` as SVG.

use crate::axis::{Axis, rounded, short};
use crate::html::{self, escaped};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::error::Error;

/// Twice the size at which it is shown, since `plotters` draws on whole pixels.
const SIZE: (u32, u32) = (1000, 600);
/// In characters. A name is repeated in the tip of every mark.
const LONGEST_TIP: usize = 120;
/// More marks than this hide one another, and their tips would take megabytes.
const MOST_TIPS: usize = 2000;
const FONT: (&str, u32) = ("sans-serif", 33);
/// `style.css` knows these two, and the first colour.
const INK: RGBColor = RGBColor(0x1b, 0x1f, 0x24);
const RULE: RGBColor = RGBColor(0xdd, 0xe1, 0xe6);
/// Okabe and Ito's, which the colour-blind can tell apart. Grey stands for their pale yellow.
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
    &[(-8, -8), (8, -8), (8, 8), (-8, 8)],
    &[(0, -12), (11, 8), (-11, 8)],
    &[(0, -12), (11, 0), (0, 12), (-11, 0)],
    &[(0, 12), (11, -8), (-11, -8)],
    &[(-3, -3), (0, -14), (3, -3), (14, 0), (3, 3), (0, 14), (-3, 3), (-14, 0)],
];

pub type Drawn = Result<(), Box<dyn Error>>;
pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Lines,
    MarkedLines,
    /// The series stand on one another.
    Columns,
    /// The same, but with the two axes changing places.
    Rows,
    /// Rows in which the series lie side by side.
    Clusters,
}

impl Style {
    fn is_turned(self) -> bool {
        matches!(self, Self::Rows | Self::Clusters)
    }
}

pub struct Series {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

impl Series {
    /// With values at 0, 1, 2 and so on.
    pub fn counted(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self { name: name.into(), points: (0_u32..).map(f64::from).zip(values).collect() }
    }
}

pub struct Chart {
    pub style: Style,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

impl Chart {
    /// Bars over named places. Each series has a value for every name.
    pub fn bars(style: Style, x: Axis, y_title: &str, series: Vec<Series>) -> Self {
        let total = |place: usize| series.iter().map(|series| series.points[place].1).sum();
        Self { style, y: Axis::linear(y_title, (0..x.names().len()).map(total)), x, series }
    }

    pub fn figure(&self, id: &str, title: &str, note: &str) -> String {
        let marks: usize = self.series.iter().map(|series| series.points.len()).sum();
        let picture = picture(SIZE, title, |canvas, tips| match marks {
            ..=MOST_TIPS => self.draw(canvas, tips),
            _ => self.draw(canvas, &mut String::new()),
        });
        html::figure(id, title, &(self.legend() + &picture), note)
    }

    fn legend(&self) -> String {
        let entry = |(index, series): (usize, &Series)| {
            let sample = picture((56, 28), "", |canvas, _| {
                let colour = COLOURS[index % COLOURS.len()];
                let half =
                    if matches!(self.style, Style::Lines | Style::MarkedLines) { 3 } else { 14 };
                canvas.draw(&Rectangle::new([(0, 14 - half), (56, 14 + half)], colour.filled()))?;
                if self.style == Style::MarkedLines {
                    canvas.draw(&(EmptyElement::at((28, 14)) + marker(index)))?;
                }
                Ok(())
            });
            format!("<li>{}{}</li>", sample.trim_end(), escaped(&series.name))
        };
        match self.series.len() {
            0 | 1 => String::new(),
            _ => format!(
                "<ul class=\"legend\">{}</ul>\n",
                String::from_iter(self.series.iter().enumerate().map(entry))
            ),
        }
    }

    fn draw(&self, canvas: &Canvas, tips: &mut String) -> Drawn {
        let mut plot = match self.style {
            Style::Rows | Style::Clusters => {
                framed(canvas, self.y.clone(), self.x.clone().downward(), 350)?
            }
            _ => framed(canvas, self.x.clone(), self.y.clone(), 125)?,
        };
        if !matches!(self.style, Style::Lines | Style::MarkedLines) {
            return self.draw_bars(&mut plot, tips);
        }
        for (index, series) in self.series.iter().enumerate() {
            let stroke = COLOURS[index % COLOURS.len()].stroke_width(4);
            plot.draw_series(LineSeries::new(series.points.iter().copied(), stroke))?;
            for &point in series.points.iter().filter(|_| self.style == Style::MarkedLines) {
                plot.plotting_area().draw(&(EmptyElement::at(point) + marker(index)))?;
                let (x, y) = plot.backend_coord(&point);
                *tips += &tip([(x - 14, y - 14), (x + 14, y + 14)], &self.words(series, point));
            }
        }
        Ok(())
    }

    fn draw_bars(&self, plot: &mut Plot, tips: &mut String) -> Drawn {
        let turned = |x: f64, y: f64| if self.style.is_turned() { (y, x) } else { (x, y) };
        let (is_clustered, mut tops) =
            (self.style == Style::Clusters, vec![0.0; self.x.names().len()]);
        let width = if is_clustered { 0.8 / self.series.len() as f64 } else { 0.8 };
        for (index, series) in self.series.iter().enumerate() {
            for &(x, y) in &series.points {
                let (left, bottom) = match is_clustered {
                    true => (x - 0.4 + index as f64 * width, 0.0),
                    false => (x - 0.4, tops[x as usize]),
                };
                tops[x as usize] += y;
                let corners = [turned(left, bottom), turned(left + width, bottom + y)];
                plot.plotting_area()
                    .draw(&Rectangle::new(corners, COLOURS[index % COLOURS.len()].filled()))?;
                *tips += &tip(
                    corners.map(|corner| plot.backend_coord(&corner)),
                    &self.words(series, (x, y)),
                );
            }
        }
        // A bar too short to see may be the one that matters.
        let anchor = if self.style.is_turned() {
            Pos::new(HPos::Left, VPos::Center)
        } else {
            Pos::new(HPos::Center, VPos::Bottom)
        };
        let font = TextStyle::from((FONT.0, if tops.len() > 14 { 19 } else { 27 })).pos(anchor);
        if self.style == Style::Rows || (self.series.len() == 1 && tops.len() <= 26) {
            for (x, &top) in
                (0_u32..).zip(&tops).filter(|(_, top)| **top > 0.0 || self.style.is_turned())
            {
                let gap = if self.style.is_turned() { (6, 0) } else { (0, 0) };
                let label = EmptyElement::at(turned(x.into(), top))
                    + Text::new(short(top), gap, font.clone());
                plot.plotting_area().draw(&label)?;
            }
        }
        Ok(())
    }

    fn words(&self, series: &Series, (x, y): (f64, f64)) -> String {
        let parts =
            [&series.name, &self.x.words_for(x)].map(|part| html::shortened(part, LONGEST_TIP));
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        format!("{}: {} {}", parts.collect::<Vec<_>>().join(", "), rounded(y), self.y.title)
    }
}

fn marker(series: usize) -> Polygon<(i32, i32)> {
    Polygon::new(MARKERS[series % MARKERS.len()], COLOURS[series % COLOURS.len()].filled())
}

/// A plot with its axes drawn, and so much room on the left for the upright one.
pub fn framed<'a, 'b>(
    canvas: &'a Canvas<'b>,
    x: Axis,
    y: Axis,
    room: u32,
) -> Result<Plot<'a, 'b>, Box<dyn Error>> {
    let mut builder = ChartBuilder::on(canvas);
    builder.margin_top(20).margin_right(50).x_label_area_size(90).y_label_area_size(room);
    let mut plot = builder.build_cartesian_2d(x.clone(), y.clone())?;
    let mut mesh = plot.configure_mesh();
    mesh.x_desc(&x.title).y_desc(&y.title).label_style(FONT).axis_desc_style(FONT);
    mesh.axis_style(INK.stroke_width(2)).bold_line_style(RULE.stroke_width(2));
    if !x.names().is_empty() {
        mesh.disable_x_mesh();
    }
    if !y.names().is_empty() {
        mesh.disable_y_mesh();
    }
    mesh.draw()?;
    Ok(plot)
}

/// An `svg` element. `draw` may add tips, which go on top.
pub fn picture(
    size: (u32, u32),
    label: &str,
    draw: impl FnOnce(&Canvas, &mut String) -> Drawn,
) -> String {
    let (mut svg, mut tips) = (String::new(), String::new());
    let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    draw(&canvas, &mut tips).expect("drawing into a string cannot fail");
    drop(canvas);
    let opening = format!("<svg role=\"img\" aria-label=\"{}\"", escaped(label));
    svg.replacen("<svg", &opening, 1).replace("</svg>", &(tips + "</svg>"))
}

/// Shows `words` while the pointer is between these corners.
pub fn tip([(x0, y0), (x1, y1)]: [(i32, i32); 2], words: &str) -> String {
    let (x, y, width, height) = (x0.min(x1), y0.min(y1), x0.abs_diff(x1), y0.abs_diff(y1));
    format!(
        "<rect class=\"tip\" x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"><title>{}</title></rect>\n",
        escaped(words)
    )
}
