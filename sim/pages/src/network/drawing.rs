//! One figure of each link, on a drawing of the topology.

use super::layout::{Device, Layout, Point, between};
use super::shades::Shades;
use super::{LONGEST_END, name_of};
use crate::frame::{INK, RULE, picture};
use crate::html;
use crate::lettering::FONT;
use crate::readout::{MOST_VALUES, Place, overlay};
use crate::words::amount;
use matchwire_report::Link;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// Of a switch's links, in its readout.
const MOST_LINES: usize = 3;

pub struct Measure {
    pub id: &'static str,
    pub title: &'static str,
    pub meaning: &'static str,
    pub unit: &'static str,
    /// The scale reaches at least this, so that a quiet network does not look hot.
    pub least_top: f64,
    /// By link.
    pub values: Vec<f64>,
}

pub fn figure(layout: &Layout, links: &[Link], measure: &Measure) -> String {
    let Measure { id, title, meaning, unit, least_top, values } = measure;
    let shades = Shades::up_to(values.iter().copied().fold(*least_top, f64::max));
    let (svg, ()) = picture(layout.size, title, |canvas| {
        for switch in layout.devices.iter().filter(|device| device.is_switch) {
            canvas.draw(&Rectangle::new(corners(switch), RULE.filled()))?;
            canvas.draw(&Rectangle::new(corners(switch), INK.stroke_width(2)))?;
        }
        let font = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Center));
        for (at, text) in &layout.labels {
            canvas.draw_text(text, &font, pixel(*at))?;
        }
        Ok(())
    });
    // The cables go first, to lie under the switches.
    let under =
        cables(layout, links, values.iter().map(|&value| shades.of(value))) + &cards(layout);
    let svg = svg.replacen('>', &format!(">\n{under}"), 1);
    let readouts = overlay(id, title, layout.size, &places(layout, links, measure));
    html::figure(id, title, &(shades.legend(unit) + &svg + &readouts), meaning)
}

/// One path for each shade, hottest on top. An element for each link would take megabytes.
fn cables(layout: &Layout, links: &[Link], shades: impl Iterator<Item = usize>) -> String {
    let mut paths = [const { String::new() }; Shades::COUNT];
    for (link, shade) in links.iter().zip(shades) {
        let [from, to] = [&link.from, &link.to].map(|end| layout.place_of(end));
        let (bend, [from, to]) =
            (layout.bend(from, to), [from, to].map(|at| layout.devices[at].at));
        let control = between(from, bend, 0.5);
        let half_way = between(control, between(bend, to, 0.5), 0.5);
        let [from, control, half_way] =
            [from, control, half_way].map(|(x, y)| format!("{x:.0} {y:.0}"));
        paths[shade] += &format!("M{from}Q{control} {half_way}");
    }
    let fineness = (400.0 / links.len() as f64).sqrt().clamp(0.4, 1.0);
    let path = |(shade, path): (usize, &String)| {
        let width = fineness * (2.0 + shade as f64);
        let stroke = hexadecimal(Shades::colour(shade));
        format!(
            "<path fill=\"none\" stroke=\"{stroke}\" stroke-width=\"{width:.1}\" d=\"{path}\"/>\n"
        )
    };
    paths.iter().enumerate().map(path).collect()
}

fn cards(layout: &Layout) -> String {
    let square = |&Device { at: (x, y), side, .. }: &Device| {
        let (x, y) = (x - side / 2.0, y - side / 2.0);
        format!("M{x:.1} {y:.1}h{side:.1}v{side:.1}h-{side:.1}z")
    };
    let squares = String::from_iter(layout.devices.iter().filter(|one| !one.is_switch).map(square));
    format!("<path fill=\"{}\" d=\"{squares}\"/>", hexadecimal(INK))
}

/// Each switch tells of the links to and from it that have the highest figures.
fn places(layout: &Layout, links: &[Link], Measure { values, unit, .. }: &Measure) -> Vec<Place> {
    let mut order = Vec::from_iter(0..links.len());
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let mut highest = vec![Vec::new(); layout.devices.len()];
    for link in order {
        for end in [&links[link].from, &links[link].to] {
            highest[layout.place_of(end)].push(link);
        }
    }
    let place = |(switch, own): (&Device, Vec<usize>)| {
        let line =
            |&link: &usize| format!("{}: {}", name_of(&links[link]), amount(values[link], unit));
        let lines = own.iter().take(MOST_LINES).map(line);
        let lines = [html::cut(switch.name, LONGEST_END)].into_iter().chain(lines).collect();
        Place { corners: corners(switch), lines }
    };
    let switches = layout.devices.iter().zip(highest).filter(|(device, _)| device.is_switch);
    switches.take(MOST_VALUES).map(place).collect()
}

fn corners(&Device { at: (x, y), side, .. }: &Device) -> [(i32, i32); 2] {
    [-side / 2.0, side / 2.0].map(|edge| pixel((x + edge, y + edge)))
}

fn pixel((x, y): Point) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

fn hexadecimal(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02X}{green:02X}{blue:02X}")
}
