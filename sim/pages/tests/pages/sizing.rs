//! The advice on how large a card to build.

use crate::{assert_refused, cells, draw, page_of, sample_report, with};
use serde_json::{Value, json};

/// A sweep in which so many ranks needed so many posted entries, and as many unexpected bytes.
fn sweep(matching: &str, needs: &[(usize, u64)]) -> String {
    let run = |&(ranks, need): &(usize, u64)| {
        with(|report| {
            let mut rank = report["ranks"][0].clone();
            rank["posted"]["max_length"] = need.into();
            rank["unexpected"]["max_length"] = 1.into();
            rank["unexpected"]["max_bytes"] = need.into();
            report["ranks"] = vec![rank; ranks].into();
            report["config"]["nic.matching"] = matching.into();
        })
    };
    cells(&page_of(&Vec::from_iter(needs.iter().map(run))))
}

/// The entries to build on 10,000 nodes, and the posted entries that it needs there.
fn projected(needs: &[(usize, u64)]) -> Option<[String; 2]> {
    let page = sweep("hash", needs);
    let row = Vec::from_iter(page.split_once("id=\"projected\"")?.1.split('|').take(3));
    Some([row[1].into(), row[2].into()])
}

#[test]
fn the_need_is_the_most_of_any_run() {
    let page = sweep("hash", &[(4, 4), (16, 64), (64, 60)]);
    // An entry of so small a card takes 102 bytes in each of two queues.
    assert!(page.contains("|64|64|64|1|64|12.75|3 × 36 Kibit|"), "{page}");
}

#[test]
fn nothing_is_projected_from_few_or_close_rank_counts() {
    for needs in [
        &[(16, 15)][..],
        &[(4, 3), (16, 15)],
        &[(2, 0), (4, 128), (8, 24)],
        &[(61, 5), (62, 5), (63, 5), (64, 5)],
    ] {
        assert_eq!(projected(needs), None);
        assert!(sweep("hash", needs).contains("No projection to a larger machine"));
    }
}

#[test]
fn a_plateau_is_seen_as_one() {
    let cube = ["32 (for 26)", "26 (level from 27 ranks)"];
    assert_eq!(projected(&[(1, 0), (8, 7), (27, 26), (64, 26)]).unwrap(), cube);
    let wavering = projected(&[(8, 7), (27, 24), (64, 25), (125, 24)]).unwrap();
    assert_eq!(wavering[1], "24 to 26 (level from 27 ranks)");
}

#[test]
fn growth_is_projected_as_a_range_around_its_law() {
    for (needs, entries, posted) in [
        ([3, 7, 15, 31], "16,384 (for 8,500 to 11,000)", "growing in step with the ranks"),
        ([2, 3, 4, 5], "16 (for 11 to 15)", "growing with the ranks&#x27; logarithm"),
        ([16, 64, 256, 1024], "no card is so large", "growing as a power of the ranks"),
        ([40, 20, 10, 5], "4 to 8 (for 1 to 5)", "0 to 5 (falling)"),
        ([0, 128, 24, 64], "cannot tell", "cannot tell (no steady pattern)"),
        ([1, 2, 3, 500], "cannot tell", "cannot tell (no steady pattern)"),
    ] {
        let row = projected(&Vec::from_iter([4, 8, 16, 32].into_iter().zip(needs))).unwrap();
        assert!(row[0].contains(entries) && row[1].contains(posted), "{row:?}");
    }
}

#[test]
fn a_baseline_gets_no_card() {
    for matching in ["host-hash", "nic-cpu-list"] {
        let page = sweep(matching, &[(4, 3), (8, 7), (16, 15), (32, 31)]);
        assert!(page.contains("<b>No card</b>") && page.matches("|no card|").count() == 2);
        assert!(!page.contains("advised-preset") && !page.contains("Kibit"));
    }
    let by = |matching: &str, need: u64| {
        with(|report| {
            report["config"]["nic.matching"] = matching.into();
            report["ranks"][0]["posted"]["max_length"] = need.into();
        })
    };
    assert!(page_of(&[by("hash", 9), by("host-hash", 900)]).contains("match_entries = 16\n"));
}

#[test]
fn a_shared_card_is_sized_for_all_its_ranks_with_their_guarantees() {
    let report: Value = serde_json::from_slice(&crate::sample("report-1-shared.json")).unwrap();
    let page = cells(&page_of(&[report]));
    // No rank had more than 5 receives posted, but the first card had 6.
    assert!(page.contains("|16|3|6|3|300|"), "{page}");
    assert!(page.contains("match_entries = 16\n") && page.contains("-n 3 -ppn 2 PROGRAM"));
    assert!(page.contains("Each card") && page.contains("0|2|6|3|300|0|"), "{page}");
}

fn on_hardware(hardware: Value, longest_queue: u64) -> Value {
    let mut report = sample_report();
    report["preset"] = hardware["name"].clone();
    report["hardware"] = hardware;
    report["ranks"][0]["posted"]["max_length"] = longest_queue.into();
    report
}

#[test]
fn the_advice_is_the_runs_own_preset_with_entries_that_can_be_built() {
    let own = json!({ "name": "own", "data_path_bits": 256, "match_entries": 16, "of_a_later_release": 1 });
    for (longest_queue, entries, is_enough) in
        [(0, 4, true), (65, 128, true), (100_000, 32_768, false)]
    {
        let page = page_of(&[on_hardware(own.clone(), longest_queue)]);
        assert!(page.contains(
            "own is datacenter with data_path_bits=256, match_entries=16, reads_in_flight=50."
        ));
        assert!(page.contains(&format!("data_path_bits = 256\nmatch_entries = {entries}\n")));
        assert!(page.contains(&format!("make build PRESET=own-{entries}.toml")));
        assert_eq!(page.contains("the rest would spill"), !is_enough);
    }
}

#[test]
fn presets_of_one_name_are_told_apart_by_their_sizes() {
    let runs = [100, 200].map(|mhz| on_hardware(json!({ "name": "own", "clock_mhz": mhz }), 1));
    assert!(page_of(&runs).contains("Against preset.clock_mhz"));
}

#[test]
fn a_report_of_unknown_hardware_is_refused() {
    let mut nameless = sample_report();
    nameless["preset"] = "own".into();
    let impossible = on_hardware(json!({ "name": "own", "data_path_bits": 96 }), 1);
    for (report, why) in [(nameless, "`preset` is unknown"), (impossible, "data_path_bits must be")]
    {
        assert_refused(draw(&[("a.json", report.to_string().into())], "out.html").0, &[why]);
    }
}
