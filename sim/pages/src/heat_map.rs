//! Who sent how much to whom.

use crate::axis::Axis;
use crate::frame::{Room, WIDTH, framed, picture};
use crate::html;
use crate::readout::{MOST_VALUES, Place, overlay};
use crate::words::amount;
use matchwire_report::profile::Traffic;
use plotters::prelude::*;
use std::ops::Range;

/// A report has no more cells to a side.
const MOST_CELLS: usize = 128;
const SCALE_STEPS: u32 = 48;
const SIZE: (u32, u32) = (WIDTH, 720);
/// The part of Viridis that is used. Its dark end would pass for a blank cell in the dark theme.
const SHADES: Range<f64> = 0.38..0.95;

struct Cell {
    from: usize,
    to: usize,
    bytes: f64,
    messages: f64,
}

pub fn figure(traffic: &Traffic, ranks: usize) -> String {
    let (side, each) = (traffic.bytes.len().min(MOST_CELLS), usize::from(traffic.ranks_per_cell));
    let rows = traffic.bytes.iter().zip(&traffic.messages).take(side).enumerate();
    let cells = rows.flat_map(|(from, (bytes, messages))| {
        let row = bytes.0.iter().zip(&messages.0).take(side).enumerate();
        row.map(move |(to, (&bytes, &messages))| {
            let (bytes, messages) = (bytes as f64, messages as f64);
            Cell { from, to, bytes, messages }
        })
    });
    let cells: Vec<_> = cells.filter(|cell| cell.messages > 0.0).collect();
    let most = cells.iter().map(|cell| cell.bytes).fold(1.0, f64::max);
    let sizes = cells.iter().map(|cell| cell.bytes.max(1.0));
    let scale = Axis::logarithmic("bytes", sizes.chain([most]));
    let colour = |bytes: f64| {
        let share = f64::from(scale.map(&bytes.max(1.0), (0, 1000))) / 1e3;
        ViridisRGB::get_color(SHADES.start + share * (SHADES.end - SHADES.start)).filled()
    };
    let axis =
        |title| Axis::named(title, (0..side).map(|cell| (cell * each).to_string()).collect(), 8);
    let name = |cell: usize| match each {
        1 => format!("rank {cell}"),
        _ => format!("ranks {}–{}", cell * each, ranks.min((cell + 1) * each).saturating_sub(1)),
    };

    let (id, title) = ("traffic", "Bytes from rank to rank");
    let (svg, places) = picture(SIZE, title, |canvas| {
        let (left, right) = canvas.split_horizontally(800);
        let (x, y) = (axis("receiving rank"), axis("sending rank").downward());
        let plot = framed(&left, x, y, Room::default())?;
        let corners = |first: &Cell, last: &Cell| {
            [(first, -0.5), (last, 0.5)]
                .map(|(at, edge)| (at.to as f64 + edge, at.from as f64 + edge))
        };
        for cell in &cells {
            plot.plotting_area().draw(&Rectangle::new(corners(cell, cell), colour(cell.bytes)))?;
        }
        let key = Axis::named("", vec![String::new()], 1);
        let key = framed(&right, key, scale.clone(), Room::default())?;
        let (least, most) = (scale.range().start, scale.range().end);
        let level = |step: f64| least * (most / least).powf(step / f64::from(SCALE_STEPS));
        for step in (0..SCALE_STEPS).map(f64::from) {
            let corners = [(-0.5, level(step)), (0.5, level(step + 1.0))];
            key.plotting_area().draw(&Rectangle::new(corners, colour(level(step + 0.5))))?;
        }

        // A crowded map has a readout for each row, and not for each cell.
        let is_crowded = cells.len() > MOST_VALUES;
        let place = |group: &[Cell]| {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let to = if is_crowded { "all".into() } else { name(first.to) };
            let bytes = amount(group.iter().map(|cell| cell.bytes).sum(), "bytes");
            let messages = amount(group.iter().map(|cell| cell.messages).sum(), "messages");
            Place {
                corners: corners(first, last).map(|corner| plot.backend_coord(&corner)),
                lines: vec![
                    format!("{} to {to}", name(first.from)),
                    format!("{bytes} in {messages}"),
                ],
            }
        };
        Ok(Vec::from_iter(cells.chunk_by(|a, b| is_crowded && a.from == b.from).map(place)))
    });
    let cell = if each > 1 {
        format!(" A cell sums {each} senders and {each} receivers.")
    } else {
        String::new()
    };
    let note = "Messages, with those inside collectives. Reductions in the network and one-sided \
                calls send none. A blank cell had none.";
    html::figure(
        id,
        title,
        &(svg + &overlay(id, title, SIZE, &places)),
        &(note.to_string() + &cell),
    )
}
