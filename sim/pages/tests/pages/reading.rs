//! Which files open, and what the table makes of them.

use crate::{assert_refused, draw, sample, sample_report};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;

fn rows(table: &str) -> Vec<Value> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let heads = reader.headers().unwrap().clone();
    reader.records().map(|row| heads.iter().zip(&row.unwrap()).collect()).collect()
}

#[test]
fn every_stored_sample_opens_with_its_figures() {
    let files = [("n2.json", sample("report-1.json")), ("n3.failed", sample("point-1.failed"))];
    let rows = rows(&draw(&files, "out.csv").1.unwrap());
    let of = |ranks: &str| rows.iter().find(|row| row["ranks"] == ranks).unwrap();
    let figures = ["posted_mean_search", "unexpected_max_bytes", "unexpected_long"];
    assert_eq!(figures.map(|figure| of("2")[figure].clone()), ["2", "130", "1"]);
    assert_eq!(of("3")["status"], "124");
    let page = draw(&files, "out.html").1.unwrap();
    assert!(page.contains("unexpected, short\n2 messages") && page.contains("deadlock"));
}

#[test]
fn a_report_reads_alike_however_it_was_saved() {
    let text = String::from_utf8(sample("report-1.json")).unwrap();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let plain = draw(&[("a.json", text.into())], "out.csv").1;
    for bytes in [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()] {
        assert_eq!(draw(&[("A.JSON", bytes)], "OUT.CSV").1, plain);
    }
}

#[test]
fn a_truncated_foreign_or_newer_report_is_named() {
    let good = sample("report-1.json");
    let changed =
        |from: &str, to: &str| String::from_utf8_lossy(&good).replacen(from, to, 1).into_bytes();
    for (bytes, why) in [
        (good[..good.len() / 2].to_vec(), "cut short"),
        (Vec::new(), "cut short"),
        (sample("synthesis-1.json"), "not a report"),
        (sample("board-1.toml"), "not a report"),
        (b"[1]".to_vec(), "no `format`"),
        (changed("\"ranks\"", "\"ranks\": [], \"other\""), "no ranks"),
        (changed("\"format\": 1", "\"format\": 2"), "use a newer matchwire"),
    ] {
        let (run, page) = draw(&[("good.json", good.clone()), ("bad.json", bytes)], "out.html");
        assert_refused(run, &["bad.json: ", why]);
        assert_eq!(page, None);
    }
    let (run, kept) = draw(&[("good.json", good.clone())], "good.json");
    assert_refused(run, &["name a page"]);
    assert_eq!(kept.unwrap().into_bytes(), good);
}

#[test]
fn no_input_is_overwritten() {
    let (folder, good) = (tempfile::tempdir().unwrap(), sample("report-1.json"));
    let at = |name: &str| folder.path().join(name);
    let report =
        |input: &str, output: &str| matchwire_pages::write(&[at(input)], &at(output), None);
    fs::create_dir(at("runs")).unwrap();
    let kept = ["run.html", "runs/n2.json", "runs/n2.log"];
    kept.iter().for_each(|name| fs::write(at(name), &good).unwrap());
    symlink("runs/n2.json", at("soft.html")).unwrap();
    symlink("n2.log", at("runs/log.csv")).unwrap();
    fs::hard_link(at("run.html"), at("hard.csv")).unwrap();
    for (input, output) in [
        ("run.html", "./run.html"),
        ("run.html", "hard.csv"),
        ("runs/n2.json", "soft.html"),
        ("runs", "soft.html"),
        ("runs", "runs/log.csv"),
    ] {
        assert_refused(report(input, output), &["would overwrite"]);
    }
    assert!(kept.iter().all(|name| fs::read(at(name)).unwrap() == good));
    for _ in 0..2 {
        report("runs", "runs/page.html").unwrap();
    }
}

#[test]
fn a_programs_words_stay_text_in_the_table() {
    let mut stored: Value = sample_report();
    stored["command"] = json!(["./=cmd|' calc'!A0", "a,\"b\"\nc"]);
    let table = draw(&[("a.json", stored.to_string().into())], "out.csv").1.unwrap();
    assert_eq!(rows(&table)[0]["program"], "'=cmd|' calc'!A0 a,\"b\"\nc");
}

#[test]
fn runs_of_two_builds_are_not_averaged_and_links_may_be_missing() {
    let first: Value = sample_report();
    for (input, column) in [("matchwire", "matchwire"), ("program", "build")] {
        let mut second = first.clone();
        (second["inputs"][input], second["links"]) = ("other".into(), json!([]));
        let files = [("a.json", first.to_string().into()), ("b.json", second.to_string().into())];
        let rows = rows(&draw(&files, "out.csv").1.unwrap());
        assert_ne!(rows[0][column], rows[1][column]);
        assert!(draw(&files[1..], "out.html").1.unwrap().contains("not recorded"));
    }
}
