//! How busy the links were: over the whole run, and in each step of time.

use super::name_of;
use super::shades::Shades;
use crate::axis::Axis;
use crate::chart::{Chart, Series};
use crate::frame::{FOOT, Room, WIDTH, framed, picture};
use crate::html;
use crate::legend::Style;
use crate::lettering::LINE_HEIGHT;
use crate::readout::{Place, overlay};
use crate::words::{TimeUnit, amount};
use matchwire_report::profile::{LinkLoad, LinkSteps, LoadOfKind};
use matchwire_report::{Link, LinkKind};
use plotters::prelude::*;

/// A report has no more of either.
const MOST_STEPS: usize = 128;
const MOST_LINKS: usize = 16;
/// In characters, beside the axis.
const LONGEST_LABEL: usize = 22;

pub fn utilisation(links: &[Link]) -> String {
    let series = LinkKind::ALL.into_iter().map(|kind| {
        let own = links.iter().filter(|link| link.kind() == kind);
        let mut busy: Vec<_> = own.map(|link| 100.0 * link.utilisation).collect();
        busy.sort_by(|a, b| b.total_cmp(a));
        let share = |n: usize| 100.0 * n as f64 / busy.len() as f64;
        let treads =
            busy.iter().enumerate().flat_map(|(n, &busy)| [(share(n), busy), (share(n + 1), busy)]);
        Series::new(kind.name(), treads)
    });
    let series: Vec<_> = series.filter(|series| !series.points.is_empty()).collect();
    let busiest = links.iter().rev().max_by(|a, b| a.utilisation.total_cmp(&b.utilisation));
    let Some(Link { from, to, utilisation, .. }) = busiest else { return String::new() };
    let x = Axis::linear("% of such links, busiest first", [100.0]);
    let chart = Chart {
        style: Style::Stairs,
        x,
        y: Axis::linear("% of the run", [100.0 * utilisation]),
        series,
    };
    chart.figure("links", "Link utilisation", &format!("The busiest is from {from} to {to}."))
}

pub fn by_kind(load: &LinkLoad, unit: TimeUnit) -> String {
    let step = load.step_seconds * unit.per_second;
    let kinds = &load.kinds[..load.kinds.len().min(LinkKind::ALL.len())];
    let mean = |one: &LoadOfKind| {
        let name = format!("mean, {}", one.kind.name());
        Series::stairs(&name, step, one.mean_percent.0.iter().copied().take(MOST_STEPS))
    };
    let peak = |index| {
        kinds.iter().filter_map(|one| one.max_percent.0.get(index).copied()).reduce(f64::max)
    };
    let busiest = Series::stairs("busiest link", step, (0..MOST_STEPS).map_while(peak));
    let x = Axis::linear(&unit.label(), busiest.points.iter().map(|point| point.x));
    let y = Axis::linear("%", busiest.points.iter().map(|point| point.y));
    let series = kinds.iter().map(mean).chain([busiest]).collect();
    let note =
        format!("The share of each {} for which a wire carried anything.", amount(step, unit.name));
    Chart { style: Style::Stairs, x, y, series }.figure(
        "load-over-time",
        "Links' load over time",
        &note,
    )
}

pub fn busiest(load: &LinkLoad, links: &[Link], unit: TimeUnit) -> String {
    let (step, shades) = (load.step_seconds * unit.per_second, Shades::up_to(100.0));
    let row = |LinkSteps { from, percent }: &'_ LinkSteps| {
        let link = links.iter().find(|link| link.from == *from)?;
        Some((link, Vec::from_iter(percent.0.iter().copied().take(MOST_STEPS))))
    };
    let rows = Vec::from_iter(load.busiest.iter().take(MOST_LINKS).filter_map(row));
    let Some(steps) = rows.iter().map(|(_, percent)| percent.len()).max() else {
        return String::new();
    };
    let label =
        |link: &Link| html::cut(&link.from, LONGEST_LABEL).replace(char::is_control, "\u{fffd}");
    let y = Axis::named("", rows.iter().map(|(link, _)| label(link)).collect(), MOST_LINKS);
    let x = Axis::linear(&unit.label(), [step * steps as f64]);

    let (id, title) = ("busiest-links", "The busiest links over time");
    let size = (WIDTH, FOOT + (LINE_HEIGHT + 2) * (rows.len() as u32 + 1));
    let (svg, places) = picture(size, title, |canvas| {
        let plot = framed(canvas, x, y.downward(), Room::default())?;
        let mut places = Vec::new();
        for (row, (link, percent)) in (0_u32..).map(f64::from).zip(&rows) {
            let corners = |from: usize, to: usize| {
                [(step * from as f64, row - 0.4), (step * to as f64, row + 0.4)]
            };
            let mut from = 0;
            for alike in percent.chunk_by(|a, b| shades.of(*a) == shades.of(*b)) {
                let colour = Shades::colour(shades.of(alike[0])).filled();
                plot.plotting_area()
                    .draw(&Rectangle::new(corners(from, from + alike.len()), colour))?;
                from += alike.len();
            }
            let peak = amount(percent.iter().copied().fold(0.0, f64::max), "%");
            let mean = amount(100.0 * link.utilisation, "%");
            places.push(Place {
                corners: corners(0, steps).map(|corner| plot.backend_coord(&corner)),
                lines: vec![
                    name_of(link),
                    format!("{mean} of the run, and {peak} of its busiest step"),
                ],
            });
        }
        Ok(places)
    });
    let content = shades.legend("%") + &svg + &overlay(id, title, size, &places);
    html::figure(id, title, &content, "A link is named by its sending end.")
}
