//! Who sent how much to whom.

use crate::axis::{Axis, rounded};
use crate::chart::{framed, picture, tip};
use crate::html;
use matchwire_report::profile::Traffic;
use plotters::prelude::*;

/// A report has no more cells to a side. With over a quarter as many, tips would take megabytes.
const MOST_CELLS: usize = 128;
const SCALE_STEPS: u32 = 48;

pub fn figure(traffic: &Traffic, ranks: usize) -> String {
    let (side, each) = (traffic.bytes.len().min(MOST_CELLS), usize::from(traffic.ranks_per_cell));
    let rows = traffic.bytes.iter().zip(&traffic.messages).take(side).enumerate();
    let cells = rows.flat_map(|(from, (bytes, messages))| {
        let row = bytes.0.iter().zip(&messages.0).take(side).enumerate();
        row.map(move |(to, (&bytes, &messages))| (from, to, bytes as f64, messages))
    });
    let cells: Vec<_> = cells.filter(|&(.., messages)| messages > 0).collect();
    let most = cells.iter().map(|cell| cell.2).fold(1.0, f64::max);
    let scale = Axis::logarithmic("bytes", cells.iter().map(|cell| cell.2.max(1.0)).chain([most]));
    let colour = |bytes: f64| {
        ViridisRGB::get_color(f64::from(scale.map(&bytes.max(1.0), (0, 1000))) / 1e3).filled()
    };
    let axis =
        |title| Axis::named(title, (0..side).map(|cell| (cell * each).to_string()).collect(), 8);
    let name = |cell: usize| match each {
        1 => format!("rank {cell}"),
        _ => format!("ranks {}–{}", cell * each, ranks.min((cell + 1) * each).saturating_sub(1)),
    };

    let title = "Bytes from rank to rank";
    let picture = picture((1000, 720), title, |canvas, tips| {
        let (left, right) = canvas.split_horizontally(790);
        let plot = framed(&left, axis("receiving rank"), axis("sending rank").downward(), 125)?;
        for &(from, to, bytes, messages) in &cells {
            let corners = [-0.5, 0.5].map(|edge| (to as f64 + edge, from as f64 + edge));
            plot.plotting_area().draw(&Rectangle::new(corners, colour(bytes)))?;
            if side <= MOST_CELLS / 4 {
                let words = format!(
                    "{} to {}: {} bytes in {messages} messages",
                    name(from),
                    name(to),
                    rounded(bytes)
                );
                *tips += &tip(corners.map(|corner| plot.backend_coord(&corner)), &words);
            }
        }
        let key = framed(&right, Axis::named("", vec![String::new()], 1), scale.clone(), 125)?;
        let (least, most) = (scale.range().start, scale.range().end);
        let level = |step: f64| least * (most / least).powf(step / f64::from(SCALE_STEPS));
        for step in (0..SCALE_STEPS).map(f64::from) {
            let corners = [(-0.5, level(step)), (0.5, level(step + 1.0))];
            key.plotting_area().draw(&Rectangle::new(corners, colour(level(step + 0.5))))?;
        }
        Ok(())
    });
    let cell = if each > 1 {
        format!(" A cell sums {each} senders and {each} receivers.")
    } else {
        String::new()
    };
    let note = "Messages, with those inside collectives. Reductions in the network and one-sided \
                calls send none. A blank cell had none.";
    html::figure("traffic", title, &picture, &(note.to_string() + &cell))
}
