//! Charts of lines and bars.

use crate::axis::Axis;
use crate::frame::{Canvas, Drawn, FOOT, INK, Plot, Room, WIDTH, framed, picture};
use crate::html;
use crate::legend::{Style, colour, legend, marker};
use crate::lettering::{self, FONT, LINE_HEIGHT, widest};
use crate::readout::{MOST_VALUES, Place, overlay};
use crate::words::{amount, range, short};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const HEIGHT: u32 = 600;
/// Of a bar in a cluster.
const THICKNESS: u32 = 30;
/// In pixels. Every chart of columns is about so wide inside its axes, or wider.
const COLUMNS_LENGTH: u32 = 800;
/// More would be too narrow to point at, so they share their readouts.
const MOST_TREADS: usize = 64;
/// In characters. A name is repeated in every readout.
const LONGEST_NAME: usize = 200;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    /// The mean of so many runs, which lie from `least` to `most`.
    pub y: f64,
    pub runs: usize,
    pub least: f64,
    pub most: f64,
}

impl Point {
    pub fn new((x, y): (f64, f64)) -> Self {
        Self::of_runs(x, &[y])
    }

    pub fn of_runs(x: f64, values: &[f64]) -> Self {
        let least = values.iter().copied().fold(f64::MAX, f64::min);
        let most = values.iter().copied().fold(f64::MIN, f64::max);
        let (runs, sum) = (values.len(), values.iter().sum::<f64>());
        Self { x, y: sum / runs as f64, runs, least, most }
    }
}

pub struct Series {
    pub name: String,
    /// With `x` rising.
    pub points: Vec<Point>,
}

impl Series {
    pub fn new(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { name: name.into(), points: points.into_iter().map(Point::new).collect() }
    }

    /// With values at 0, 1, 2 and so on.
    pub fn counted(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::new(name, (0_u32..).map(f64::from).zip(values))
    }

    /// With a tread of this length for each value.
    pub fn stairs(name: &str, step: f64, values: impl IntoIterator<Item = f64>) -> Self {
        let tread = |(n, value): (u32, f64)| [n, n + 1].map(|n| (f64::from(n) * step, value));
        Self::new(name, (0..).zip(values).flat_map(tread))
    }

    fn at(&self, x: f64) -> Option<&Point> {
        self.points.get(self.points.partition_point(|point| point.x < x)).filter(|p| p.x == x)
    }

    /// The highest of its treads between these two.
    fn peak(&self, from: f64, to: f64) -> Option<&Point> {
        let treads = self.points.chunks_exact(2).filter(|ends| ends[0].x < to && ends[1].x > from);
        treads.map(|ends| &ends[0]).max_by(|a, b| a.y.total_cmp(&b.y))
    }
}

/// An upright line at this `x`, with these words above it.
pub type Mark = (f64, String);

pub struct Chart {
    pub style: Style,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

impl Chart {
    /// Bars over named places. Each series has a value for every name.
    pub fn bars(style: Style, x: Axis, y_title: &str, series: Vec<Series>) -> Self {
        Self { style, y: Axis::linear(y_title, totals(&x, &series)), x, series }
    }

    pub fn figure(&self, id: &str, title: &str, note: &str) -> String {
        self.marked_figure(id, title, note, None)
    }

    pub fn marked_figure(&self, id: &str, title: &str, note: &str, mark: Option<Mark>) -> String {
        let legend = legend(self.style, self.series.iter().map(|series| &series.name));
        html::figure(id, title, &(legend + &self.picture(id, title, mark)), note)
    }

    /// For one of several that share a legend.
    pub fn figure_without_legend(&self, id: &str, title: &str, note: &str) -> String {
        html::figure(id, title, &self.picture(id, title, None), note)
    }

    fn picture(&self, id: &str, title: &str, mark: Option<Mark>) -> String {
        let size = (WIDTH, self.height());
        let (svg, places) = picture(size, title, |canvas| self.draw(canvas, mark));
        svg + &overlay(id, title, size, &places)
    }

    /// Rows get what their names and bars need.
    fn height(&self) -> u32 {
        if !self.style.is_turned() {
            return HEIGHT;
        }
        let lines = self.x.names().iter().map(|name| lettering::lines(name).len()).max();
        let bars = if self.style == Style::Clusters { self.series.len() as u32 } else { 1 };
        let row = (lines.unwrap_or(1) as u32 * LINE_HEIGHT + 16).max(bars * THICKNESS * 5 / 4);
        let least = if self.style == Style::Clusters { 2 * FOOT } else { HEIGHT - FOOT };
        FOOT + (row * (self.x.names().len() as u32 + 1)).max(least)
    }

    fn draw(&self, canvas: &Canvas, mark: Option<Mark>) -> Drawn<Vec<Place>> {
        let labels = self.labels_of_bars();
        let label_room = widest(labels.iter().map(|(.., label)| label)) + 8;
        let stands_up = !self.style.is_turned() && label_room > self.column_width();
        let plot = if self.style.is_turned() {
            self.framed_rows(canvas, label_room)?
        } else {
            let top = if stands_up { label_room } else { 0 };
            let top = if mark.is_some() { top + LINE_HEIGHT + 12 } else { top };
            let room = Room { top, ..Room::default() };
            framed(canvas, self.x.clone(), self.y.clone(), room)?
        };
        if self.style.has_lines() { self.draw_lines(&plot) } else { self.draw_bars(&plot) }?;
        mark.map(|mark| draw_mark(canvas, &plot, mark)).transpose()?;

        let font = TextStyle::from(FONT);
        let beside = font.pos(Pos::new(HPos::Left, VPos::Center));
        let (gap, font) = match self.style {
            Style::Rows | Style::Clusters => ((6, 0), beside),
            _ if stands_up => ((0, -6), beside.transform(FontTransform::Rotate270)),
            _ => ((0, 0), font.pos(Pos::new(HPos::Center, VPos::Bottom))),
        };
        for (x, top, label) in labels {
            let label = EmptyElement::at(self.turned(x, top)) + Text::new(label, gap, font.clone());
            plot.plotting_area().draw(&label)?;
        }
        Ok(if self.style == Style::Stairs { self.treads(&plot) } else { self.bands(&plot) })
    }

    /// `plotters` would write each name on one line.
    fn framed_rows<'a, 'b>(&self, canvas: &'a Canvas<'b>, right: u32) -> Drawn<Plot<'a, 'b>> {
        let names = Vec::from_iter(self.x.names().iter().map(|name| lettering::lines(name)));
        let room = Room { left: widest(names.iter().flatten()), top: 0, right };
        let plot = framed(canvas, self.y.clone(), self.x.clone().downward().unlabelled(), room)?;
        let font = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
        for (row, lines) in (0_u32..).zip(&names) {
            let (edge, middle) = plot.backend_coord(&(0.0, row.into()));
            for (index, line) in (0..).zip(lines) {
                let down = (2 * index + 1 - lines.len() as i32) * LINE_HEIGHT as i32 / 2;
                canvas.draw_text(line, &font, (edge - 12, middle + down))?;
            }
        }
        Ok(plot)
    }

    fn turned(&self, x: f64, y: f64) -> (f64, f64) {
        if self.style.is_turned() { (y, x) } else { (x, y) }
    }

    fn column_width(&self) -> u32 {
        COLUMNS_LENGTH / self.x.names().len().max(1) as u32
    }

    /// The place, height and text of each. A bar too short to see may be the one that matters.
    fn labels_of_bars(&self) -> Vec<(f64, f64, String)> {
        let has_labels = match self.style {
            Style::Rows => true,
            Style::Columns => self.series.len() == 1 && self.column_width() >= LINE_HEIGHT,
            _ => false,
        };
        let tops = if has_labels { totals(&self.x, &self.series) } else { Vec::new() };
        let tops = (0_u32..).zip(tops).filter(|(_, top)| *top > 0.0 || self.style.is_turned());
        tops.map(|(x, top)| (x.into(), top, short(top))).collect()
    }

    fn draw_lines(&self, plot: &Plot) -> Drawn {
        let area = plot.plotting_area();
        for (index, series) in self.series.iter().enumerate() {
            let line = Vec::from_iter(series.points.iter().map(|point| (point.x, point.y)));
            area.draw(&PathElement::new(line, colour(index).stroke_width(4)))?;
            for point in series.points.iter().filter(|_| self.style == Style::MarkedLines) {
                self.draw_spread(plot, point.x, point, colour(index))?;
                area.draw(&(EmptyElement::at((point.x, point.y)) + marker(index)))?;
            }
        }
        Ok(())
    }

    fn draw_bars(&self, plot: &Plot) -> Drawn {
        let is_clustered = self.style == Style::Clusters;
        let mut tops = vec![0.0; self.x.names().len()];
        let width = if is_clustered { 0.8 / self.series.len() as f64 } else { 0.8 };
        for (index, series) in self.series.iter().enumerate() {
            for point @ &Point { x, y, .. } in &series.points {
                let (left, bottom) = match is_clustered {
                    true => (x - 0.4 + index as f64 * width, 0.0),
                    false => (x - 0.4, tops[x as usize]),
                };
                tops[x as usize] += y;
                let corners = [self.turned(left, bottom), self.turned(left + width, bottom + y)];
                plot.plotting_area().draw(&Rectangle::new(corners, colour(index).filled()))?;
                self.draw_spread(plot, left + width / 2.0, point, INK)?;
            }
        }
        Ok(())
    }

    /// A whisker from the least of a point's runs to the greatest.
    fn draw_spread(&self, plot: &Plot, x: f64, point: &Point, colour: RGBColor) -> Drawn {
        if point.least < point.most {
            let (area, stroke) = (plot.plotting_area(), colour.stroke_width(3));
            let ends = [point.least, point.most].map(|y| self.turned(x, y));
            area.draw(&PathElement::new(ends, stroke))?;
            let cap = if self.style.is_turned() { [(0, -9), (0, 9)] } else { [(-14, 0), (14, 0)] };
            for end in ends {
                area.draw(&(EmptyElement::at(end) + PathElement::new(cap, stroke)))?;
            }
        }
        Ok(())
    }

    /// Each `x` that any series has, once and in order.
    fn places(&self) -> Vec<f64> {
        let points = self.series.iter().flat_map(|series| &series.points);
        let mut places = Vec::from_iter(points.map(|point| point.x));
        places.sort_by(f64::total_cmp);
        places.dedup();
        places
    }

    /// A band across the plot for each `x`, which reaches half way to its neighbours.
    fn bands(&self, plot: &Plot) -> Vec<Place> {
        if self.series.iter().map(|series| series.points.len()).sum::<usize>() > MOST_VALUES {
            return Vec::new();
        }
        let (places, (across, down)) = (self.places(), plot.plotting_area().get_pixel_range());
        let along = if self.style.is_turned() { &down } else { &across };
        let pixel = |x: f64| match plot.backend_coord(&self.turned(x, 0.0)) {
            (_, pixel) if self.style.is_turned() => pixel,
            (pixel, _) => pixel,
        };
        let between = places.windows(2).map(|pair| pixel(pair[0]).midpoint(pixel(pair[1])));
        let edges = Vec::from_iter([along.start].into_iter().chain(between).chain([along.end]));
        let band = |(&x, edges): (&f64, &[i32])| Place {
            corners: match self.style.is_turned() {
                true => [(across.start, edges[0]), (across.end, edges[1])],
                false => [(edges[0], down.start), (edges[1], down.end)],
            },
            lines: self.lines(self.x.words_for(x), |series| series.at(x)),
        };
        places.iter().zip(edges.windows(2)).map(band).collect()
    }

    /// A band for each tread, or for each few.
    fn treads(&self, plot: &Plot) -> Vec<Place> {
        let (places, (_, down)) = (self.places(), plot.plotting_area().get_pixel_range());
        let each = places.len().saturating_sub(1).div_ceil(MOST_TREADS).max(1);
        let mut edges = Vec::from_iter(places.iter().step_by(each).chain(places.last()).copied());
        edges.dedup();
        let band = |ends: &[f64]| {
            let [left, right] = [ends[0], ends[1]].map(|x| plot.backend_coord(&(x, 0.0)).0);
            let peaks = if each > 1 { "peaks from " } else { "" };
            let heading = format!("{peaks}{} {}", range(ends[0], ends[1]), self.x.title);
            let lines = self.lines(heading, |series| series.peak(ends[0], ends[1]));
            Place { corners: [(left, down.start), (right, down.end)], lines }
        };
        edges.windows(2).map(band).collect()
    }

    /// A heading, and the value of every series that has one there.
    fn lines(&self, heading: String, point: impl Fn(&Series) -> Option<&Point>) -> Vec<String> {
        let line = |series: &Series| {
            let &Point { y, runs, least, most, .. } = point(series)?;
            let mut line = amount(y, &self.y.title);
            if runs > 1 {
                line += &format!(" ({} in {runs} runs)", range(least, most));
            }
            Some(match html::cut(&series.name, LONGEST_NAME) {
                name if name.is_empty() => line,
                name => format!("{name}: {line}"),
            })
        };
        [html::shortened(&heading)].into_iter().chain(self.series.iter().filter_map(line)).collect()
    }
}

fn draw_mark(canvas: &Canvas, plot: &Plot, (x, words): Mark) -> Drawn {
    let (x, (_, down)) = (plot.backend_coord(&(x, 0.0)).0, plot.plotting_area().get_pixel_range());
    canvas.draw(&PathElement::new([(x, down.start), (x, down.end)], colour(3).stroke_width(3)))?;
    let half = lettering::width(&words) as i32 / 2;
    let font = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Bottom));
    Ok(canvas.draw_text(&words, &font, (x.min(WIDTH as i32 - half).max(half), down.start - 10))?)
}

fn totals(x: &Axis, series: &[Series]) -> Vec<f64> {
    let total = |place: usize| series.iter().map(|series| series.points[place].y).sum();
    (0..x.names().len()).map(total).collect()
}
