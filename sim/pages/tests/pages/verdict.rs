//! What a page leads with.

use crate::{cells, page_of, with};
use matchwire_report::{COMPARISON_FORMAT, Choice, Comparison, Report, Stored};
use serde_json::{Value, json};
use std::fs;

fn run(matching: &str, compute: &str, seed: usize, seconds: f64) -> Value {
    with(|report| {
        report["config"]["nic.matching"] = matching.into();
        report["config"]["host.compute"] = compute.into();
        report["config"]["seed"] = seed.into();
        report["simulated_seconds"] = seconds.into();
    })
}

fn repeats(matching: &str, seconds: [f64; 3]) -> Vec<Value> {
    (1..).zip(seconds).map(|(seed, seconds)| run(matching, "measured", seed, seconds)).collect()
}

fn verdict(page: &str) -> &str {
    let (_, rest) = page.split_once("</h1>\n<section id=\"verdict\">").expect("it comes first");
    rest.split_once("</section>").unwrap().0
}

#[test]
fn single_runs_of_measured_computing_give_no_figure() {
    let page = page_of(&[run("hash", "measured", 1, 1.28), run("host-hash", "measured", 1, 1.0)]);
    let verdict = verdict(&page);
    assert!(verdict.contains("<b>Cannot tell</b>") && verdict.contains("matchwire compare"));
    assert!(!verdict.contains('%') && !page.contains("id=\"changes\""), "{verdict}");
}

#[test]
fn single_runs_that_repeat_exactly_give_one() {
    let page = page_of(&[run("hash", "none", 1, 0.9), run("host-hash", "none", 1, 1.0)]);
    let sentence = "Matchwire saves 10.00% of the time of host-hash (cost model) (one run";
    assert!(verdict(&page).contains(sentence) && verdict(&page).contains("communication alone"));
}

#[test]
fn replays_are_compared_only_with_those_of_the_same_recording() {
    let replay = |(matching, recording, seconds): (&str, &str, f64)| {
        let mut report = run(matching, "measured", 1, seconds);
        report["inputs"]["program"] = recording.into();
        report["replay"] =
            json!({ "wildcards": 0, "polls": 5, "choices": 0, "cancels": 0, "rereads": 3 });
        report
    };
    let replays =
        [("hash", "a", 0.9), ("host-hash", "a", 1.0), ("host-hash", "b", 2.0), ("hash", "b", 1.8)];
    let page =
        |chosen: &[usize]| page_of(&Vec::from_iter(chosen.iter().map(|&n| replay(replays[n]))));
    assert!(verdict(&page(&[0, 1])).contains("<b>10.00%</b>"));
    assert!(verdict(&page(&[0, 1])).contains("polls a window"));
    assert!(verdict(&page(&[0, 2])).contains("<b>Cannot tell</b>"));
    assert!(verdict(&page(&[0, 1, 2, 3])).contains("(95% interval 10.0% to 10.0%)"));
}

#[test]
fn repeats_give_an_interval_against_the_strongest_baseline() {
    let runs =
        [("hash", [0.89, 1.8, 3.64]), ("alpu", [2.0, 4.0, 8.0]), ("host-hash", [1.0, 2.0, 4.0])];
    let page = page_of(&runs.map(|(matching, seconds)| repeats(matching, seconds)).concat());
    let answer = "<b>10.0%</b> With 2 ranks, Matchwire saves 10.0% of the time of host-hash (cost \
                  model) (95% interval 7.5% to 12.5%).";
    assert!(verdict(&page).contains(answer), "{}", verdict(&page));
    assert!(verdict(&page).contains("saves 55.0% of the time of alpu"));
}

#[test]
fn a_setting_is_set_against_its_default() {
    let limited = |limit: u32, seconds| {
        let mut report = run("hash", "none", 1, seconds);
        report["config"]["mpi.eager_limit"] = limit.into();
        report
    };
    let page = page_of(&[limited(64, 1.5), limited(16_384, 1.0)]);
    let sentence = "mpi.eager_limit=64 adds 50.00% of the time of mpi.eager_limit=16384";
    assert!(verdict(&page).contains(sentence) && verdict(&page).contains("time added"));
}

#[test]
fn runs_of_unlike_rank_counts_are_not_compared() {
    let mut larger = run("host-hash", "none", 1, 2.0);
    larger["ranks"] = vec![larger["ranks"][0].clone(); 4].into();
    assert!(verdict(&page_of(&[run("hash", "none", 1, 1.0), larger])).contains("Not compared"));
}

fn read(stored: Value) -> Report {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, stored.to_string()).unwrap();
    Stored::read(file.path()).unwrap().outcome.ok().unwrap()
}

fn compared(choices: [(&str, [f64; 3]); 2]) -> String {
    let row = |(matching, seconds): (&str, [f64; 3])| {
        let settings = [("nic.matching".into(), matching.into())].into_iter().collect();
        Choice::new(settings, &seconds, &choices[0].1).unwrap()
    };
    let comparison = Comparison { format: COMPARISON_FORMAT, rows: choices.map(row).into() };
    let replays = |(matching, seconds)| repeats(matching, seconds).into_iter().map(read).collect();
    matchwire_pages::verdict_page(&comparison, choices.map(replays).into()).unwrap()
}

#[test]
fn a_comparison_says_what_our_card_saves_whichever_came_first() {
    let (ours, host) = (("hash", [0.8, 1.6, 3.2]), ("host-hash", [1.0, 2.0, 4.0]));
    for (choices, row) in [([host, ours], "|-20.0%|"), ([ours, host], "|+25.0%|")] {
        let page = compared(choices);
        assert!(verdict(&page).contains("<b>20.0%</b> With 2 ranks, Matchwire saves 20.0%"));
        assert!(cells(&page).contains(row), "the table has the comparison's own rows");
    }
}

#[test]
fn our_card_is_set_against_the_baseline_that_is_alike_in_all_else() {
    let choices =
        [("host-hash", 1, 1.0), ("host-hash", 2, 2.0), ("hash", 1, 0.9), ("hash", 2, 1.9)];
    let row = |(matching, scale, seconds): (&str, u8, f64)| {
        let settings = json!({ "nic.matching": matching, "host.compute_scale": scale });
        Choice::new(serde_json::from_value(settings).unwrap(), &[seconds; 3], &[1.0; 3]).unwrap()
    };
    let replays = |(matching, scale, seconds): (&str, u8, f64)| {
        let scaled = |mut report: Value| {
            report["config"]["host.compute_scale"] = f64::from(scale).into();
            read(report)
        };
        repeats(matching, [seconds; 3]).into_iter().map(scaled).collect()
    };
    let comparison = Comparison { format: COMPARISON_FORMAT, rows: choices.map(row).into() };
    let page = matchwire_pages::verdict_page(&comparison, choices.map(replays).into()).unwrap();
    let verdict = verdict(&page);
    assert!(verdict.contains("saved</dt><dd><b>5.0%</b>") && verdict.contains("saves 10.0%"));
    assert!(!verdict.contains("adds") && !verdict.contains("no reason to build"), "{verdict}");
}

#[test]
fn a_card_that_saves_nothing_is_not_advised() {
    let page = compared([("host-hash", [1.0, 2.0, 4.0]), ("hash", [1.1, 2.2, 4.4])]);
    assert!(verdict(&page).contains("no reason to build the card"));
}

#[test]
fn a_choice_against_itself_stays_two_choices() {
    let page = compared([("hash", [1.0, 2.0, 4.0]); 2]);
    assert!(verdict(&page).contains("Matchwire (choice 2) cannot be told apart from Matchwire:"));
}

#[test]
fn the_area_follows_the_matchers_ram_from_the_card_that_was_synthesised() {
    let published: Value =
        serde_json::from_str(include_str!("../../../../docs/area/asap7.json")).unwrap();
    let [whole, logic] =
        ["area_mm2", "logic_mm2"].map(|key| published["nic"][key].as_f64().unwrap());
    let area = |need: &Value| {
        let page =
            page_of(&[with(|report| report["ranks"][0]["posted"]["max_length"] = need.clone())]);
        assert!(verdict(&page).contains("An estimate for ASAP7"));
        let (before, _) = verdict(&page).split_once(" mm²</b>").unwrap();
        before.rsplit_once('>').unwrap().1.parse::<f64>().unwrap()
    };
    let [small, same, large] = [&json!(26), &published["match_entries"], &json!(30_000)].map(area);
    assert!((same / whole - 1.0).abs() < 0.05, "{same} is not {whole} to two figures");
    assert!(logic < small && small < same && same < large);

    let narrow = json!({ "name": "own", "data_path_bits": 256 });
    let page = page_of(&[with(|report| report["hardware"] = narrow)]);
    assert!(verdict(&page).contains("<b>Not estimated</b>"));
}
