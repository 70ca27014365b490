//! Where and when one run's network was congested, and what that did to its messages.

mod drawing;
mod latencies;
mod layout;
mod load;
mod shades;

use crate::html::{paragraph, section, side_by_side, table};
use crate::words::{TimeUnit, rounded};
use drawing::Measure;
use layout::Layout;
use matchwire_report::{Link, Report};

const MOST_ROWS: usize = 10;

pub fn sections(report: &Report) -> String {
    let (profile, unit) = (&report.profile, TimeUnit::suiting(report.simulated_seconds));
    let mut charts = vec![load::utilisation(&report.links)];
    if let Some(load) = &profile.link_load {
        charts.extend([load::by_kind(load, unit), load::busiest(load, &report.links, unit)]);
    }
    let protocols = [
        ("eager-latencies", "eager messages", &profile.eager_latencies),
        ("rendezvous-latencies", "rendezvous", &profile.rendezvous_latencies),
    ];
    charts.extend(
        protocols.iter().filter_map(|(id, name, own)| latencies::figure(id, name, own.as_ref()?)),
    );
    section("The network", &(side_by_side(charts) + &topology(report)))
}

fn measures(report: &Report) -> Vec<Measure> {
    let of_each = |figure: &dyn Fn(&Link) -> f64| report.links.iter().map(figure).collect();
    let mut measures = vec![
        Measure {
            id: "load-map",
            title: "Load",
            meaning: "The share of the run for which a wire carried anything.",
            unit: "%",
            least_top: 10.0,
            values: of_each(&|link| 100.0 * link.utilisation),
        },
        Measure {
            id: "stall-map",
            title: "Stalls",
            meaning: "The share of the run for which a beat waited for credit.",
            unit: "%",
            least_top: 10.0,
            values: of_each(&|link| 100.0 * link.stall_cycles as f64 / report.cycles.max(1) as f64),
        },
    ];
    if report.links.iter().any(|link| link.mean_buffered_bytes.is_some()) {
        measures.push(Measure {
            id: "buffer-map",
            title: "Buffers",
            meaning: "The mean of what was on the wire or in the buffer at its end.",
            unit: "bytes",
            least_top: 2000.0,
            values: of_each(&|link| link.mean_buffered_bytes.unwrap_or(0.0)),
        });
    }
    measures
}

fn topology(report: &Report) -> String {
    if report.links.is_empty() {
        return String::new();
    }
    let (layout, measures) = (Layout::new(&report.links), measures(report));
    let figures = measures.iter().map(|measure| drawing::figure(&layout, &report.links, measure));
    let note = "Simulated, over the whole run. Each half of a cable has the colour of what leaves \
                by that end, so a jam is found by following the stalls to the link that is busy \
                but does not stall.";
    let figures = format!("<div class=\"{}\">{}</div>\n", layout.class, side_by_side(figures));
    paragraph(note) + &figures + &most_congested(&report.links, &measures)
}

/// By the time for which they were busy or stalled, whichever is more.
fn most_congested(links: &[Link], measures: &[Measure]) -> String {
    let strain = |link: usize| measures[0].values[link].max(measures[1].values[link]);
    let mut order = Vec::from_iter(0..links.len());
    order.sort_by(|&a, &b| strain(b).total_cmp(&strain(a)));
    let heads = measures.iter().map(|one| format!("{}, {}", one.title.to_lowercase(), one.unit));
    let heads = Vec::from_iter(["busiest or most stalled links".into()].into_iter().chain(heads));
    let row = |&link: &usize| {
        let figures = measures.iter().map(|measure| rounded(measure.values[link]));
        [name_of(&links[link])].into_iter().chain(figures).collect()
    };
    table("congested", &heads, order.iter().take(MOST_ROWS).map(row))
}

/// In characters. Ours are far shorter, and a name is repeated in many readouts.
const LONGEST_END: usize = 40;

fn name_of(link: &Link) -> String {
    [&link.from, &link.to].map(|end| crate::html::cut(end, LONGEST_END)).join(" to ")
}
