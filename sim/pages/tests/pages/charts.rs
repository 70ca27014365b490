//! What each chart shows, as its readouts say it.

use crate::{page_of, sample_report, with};
use serde_json::json;

/// The markup of one figure.
fn figure<'a>(page: &'a str, id: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("<figure id=\"{id}\">")).expect(id);
    rest.split_once("</figure>").unwrap().0
}

/// With ` | ` between the lines of each.
fn readouts(page: &str, id: &str) -> Vec<String> {
    let words = |span: &str| {
        let (_, rest) = span.split_once('>').unwrap();
        rest.split_once("</span>").unwrap().0.replace('\n', " | ")
    };
    figure(page, id).split("<span ").skip(1).map(words).collect()
}

#[test]
fn bars_show_the_reports_counts() {
    let page = page_of(&[sample_report()]);
    let kinds = [
        "expected, short | 3 messages",
        "expected, long | 1 message",
        "unexpected, short | 2 messages",
        "unexpected, long | 1 message",
    ];
    assert_eq!(readouts(&page, "kinds"), kinds);
    assert!(figure(&page, "kinds").contains("A long one has over 16,384 bytes."));
    assert_eq!(
        readouts(&page, "wildcards")[..3],
        ["exact | 6 receives", "any source | 0 receives", "any tag | 1 receive"]
    );
}

#[test]
fn a_histogram_starts_at_its_first_size_and_labels_powers_of_two() {
    let sizes = json!([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7, 0, 2]);
    let page = page_of(&[with(|report| report["profile"]["message_sizes"] = sizes)]);
    assert_eq!(
        readouts(&page, "sizes"),
        ["bytes: 512 | 7 messages", "bytes: 1K | 0 messages", "bytes: 2K | 2 messages"]
    );
}

#[test]
fn the_map_has_a_cell_only_where_messages_went() {
    let page = page_of(&[sample_report()]);
    assert_eq!(readouts(&page, "traffic"), ["rank 1 to rank 0 | 40,154 bytes in 7 messages"]);
}

#[test]
fn links_are_grouped_by_what_they_join() {
    let page = page_of(&[sample_report()]);
    let has = |kind| figure(&page, "links").contains(kind);
    assert_eq!(
        ["card to switch", "switch to card", "switch to switch"].map(has),
        [true, true, false]
    );
}

#[test]
fn a_comparison_averages_seeds_and_has_a_line_for_each_other_setting() {
    let run = |(limit, collectives, seed, microseconds): (u32, &str, u32, f64)| {
        with(|report| {
            report["config"]["mpi.eager_limit"] = limit.into();
            report["config"]["mpi.collectives"] = collectives.into();
            report["config"]["seed"] = seed.into();
            report["simulated_seconds"] = (microseconds * 1e-6).into();
        })
    };
    let runs = [
        (64, "host", 1, 10.0),
        (64, "host", 2, 20.0),
        (128, "host", 1, 30.0),
        (64, "network", 1, 5.0),
    ];
    let page = page_of(&runs.map(run));
    assert_eq!(
        readouts(&page, "simulated_seconds"),
        [
            "mpi.eager_limit, bytes: 64 | mpi.collectives=host: 15 µs, simulated (10 to 20 in 2 runs) \
             | mpi.collectives=network: 5 µs, simulated",
            "mpi.eager_limit, bytes: 128 | mpi.collectives=host: 30 µs, simulated",
        ]
    );
    assert!(figure(&page, "simulated_seconds").contains("mpi.eager_limit, bytes"));
    assert!(!page.contains("<figure id=\"cycles\">"), "that is for the table alone");
}

#[test]
fn a_hosts_count_of_unexpected_messages_is_explained() {
    let by = |matching: &str| with(|report| report["config"]["nic.matching"] = matching.into());
    let why = "only inside an MPI call";
    assert!(figure(&page_of(&[by("hash"), by("host-hash")]), "unexpected_percent").contains(why));
    assert!(figure(&page_of(&[by("host-list")]), "kinds").contains(why));
    assert!(!page_of(&[by("hash"), by("alpu")]).contains(why));
}

#[test]
fn a_reports_words_cannot_become_markup() {
    let page = page_of(&[with(|report| {
        report["command"] = json!(["<script>"]);
        report["profile"]["calls"][0]["name"] = "<script>".into();
        report["links"][0]["from"] = "<script>".into();
    })]);
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;"));
}
