//! A report's profile, and `matchwire report` without a browser. `pages/` has the tests with one.

mod support;

use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use support::{BACKENDS, Finished, Run, compile, finish, in_repository, matchwire, scratch};

/// Writes these files, and has `matchwire report` make `out` of them.
fn report(files: &[(&str, Vec<u8>)], out: &str) -> (Finished, Option<String>) {
    let folder = scratch();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let names = files.iter().map(|(name, _)| name);
    let run = finish(matchwire().current_dir(&folder).arg("report").args(names).args(["-o", out]));
    (run, fs::read_to_string(folder.path().join(out)).ok())
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(in_repository("tests/samples").join(name)).unwrap()
}

fn rows(table: &str) -> Vec<Value> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let heads = reader.headers().unwrap().clone();
    reader.records().map(|row| heads.iter().zip(&row.unwrap()).collect()).collect()
}

#[test]
fn the_profile_equals_that_worked_out_by_hand() {
    for backend in BACKENDS {
        let report = Run::new(backend, 2, compile("counted_by_hand")).report();
        let profile = &report["profile"];
        assert_eq!(profile["posted"]["search_lengths"], json!([0, 2, 4, 1]));
        assert_eq!(profile["unexpected"]["search_lengths"], json!([4, 1, 2]));
        assert_eq!(
            profile["message_sizes"],
            json!([0, 0, 0, 0, 3, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 2])
        );
        assert_eq!(
            profile["receives"],
            json!({ "exact": 6, "any_source": 0, "any_tag": 1, "any_source_and_tag": 0 })
        );
        assert_eq!(
            profile["traffic"],
            json!({ "ranks_per_cell": 1, "messages": [[0, 0], [7, 0]], "bytes": [[0, 0], [40_154, 0]] })
        );
        let at_15_us = (15e-6 / profile["step_seconds"].as_f64().unwrap()) as usize;
        assert_eq!(profile["posted"]["max_lengths"][at_15_us], 4);
        assert_eq!(profile["posted"]["mean_lengths"][at_15_us], 2.0);

        let mut counts: Vec<_> = profile["calls"]
            .as_array()
            .unwrap()
            .iter()
            .map(|call| format!("{} {}", call["name"].as_str().unwrap(), call["count"]))
            .collect();
        counts.sort();
        let expected = "MPI_Allreduce 2, MPI_Finalize 2, MPI_Init 2, MPI_Irecv 4, MPI_Isend 7, MPI_Recv 3, MPI_Wait 11";
        assert_eq!(counts.join(", "), expected);
        // Only the sender's sleep is outside MPI, and the receiver waits through it.
        let ns = |rank: usize, name: &str| {
            (1e9 * report["ranks"][rank]["time"][name].as_f64().unwrap()).round()
        };
        assert_eq!(
            [0, 1].map(|rank| ns(rank, "end_seconds") - ns(rank, "mpi_seconds")),
            [0.0, 20_000.0]
        );
        assert!((20_000.0..ns(0, "mpi_seconds")).contains(&ns(0, "waiting_seconds")));
    }
}

#[test]
fn every_stored_sample_opens_with_its_figures() {
    for name in ["report-1.json", "report-1-profile.json"] {
        let files = [(name, sample(name)), ("n3.failed", sample("point-1.failed"))];
        let rows = rows(&report(&files, "out.csv").1.unwrap());
        let of = |ranks: &str| rows.iter().find(|row| row["ranks"] == ranks).unwrap();
        let figures = ["posted_mean_search", "unexpected_max_bytes", "unexpected_long"];
        assert_eq!(figures.map(|figure| of("2")[figure].clone()), ["2", "130", "1"]);
        assert_eq!(of("3")["status"], "124");
        let page = report(&files, "out.html").1.unwrap();
        assert!(page.contains("unexpected, short: 2 messages") && page.contains("deadlock"));
    }
}

#[test]
fn a_report_reads_alike_however_it_was_saved() {
    let text = String::from_utf8(sample("report-1-profile.json")).unwrap();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let plain = report(&[("a.json", text.into())], "out.csv").1;
    for bytes in [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()] {
        assert_eq!(report(&[("A.JSON", bytes)], "OUT.CSV").1, plain);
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
        let (run, page) = report(&[("good.json", good.clone()), ("bad.json", bytes)], "out.html");
        run.ended(2, &["bad.json: ", why]);
        assert_eq!(page, None);
    }
    let (run, kept) = report(&[("good.json", good.clone())], "good.json");
    run.ended(2, &["name a page"]);
    assert_eq!(kept.unwrap().into_bytes(), good);
}

/// Has `matchwire report` read so many copies of a text, within 2 GB of address space.
fn report_in_little_memory(text: &str, copies: usize) -> Finished {
    let folder = scratch();
    let file = |copy: usize| folder.path().join(format!("{copy}.json"));
    fs::write(file(0), text).unwrap();
    (1..copies).for_each(|copy| fs::hard_link(file(0), file(copy)).unwrap());
    let script = "ulimit -v 2000000 && exec \"$0\" report . -o out.html";
    let mut shell = Command::new("sh");
    finish(shell.args(["-c", script]).arg(matchwire().get_program()).current_dir(&folder))
}

#[test]
fn any_report_is_read_or_refused_in_bounded_memory() {
    let good = String::from_utf8(sample("report-1-profile.json")).unwrap();
    let with = |key: &str, added: String| good.replacen(key, &format!("{key}{added}"), 1);
    let extra = |item: &str, count| with("{", format!("\"extra\": [{}0],", item.repeat(count)));
    let words = |bytes| with("\"command\": [", format!("\"a\", \"{}\",", "&".repeat(bytes)));
    let settings = (0..300).map(|n| format!("\"a.{n}\": 0,")).collect();
    for (text, copies, status, phrase) in [
        (extra("0,", 30_000_000), 1, 2, "over 1000000 values"),
        (extra("{\"\":0},", 490_000), 1, 0, ""),
        (words(17 << 20), 1, 2, "16 MiB of strings"),
        (words(12 << 20), 1, 0, ""),
        (words(1 << 20), 100, 2, "give fewer files"),
        (with("\"config\": {", settings), 1, 2, "at most 200 variables"),
    ] {
        report_in_little_memory(&text, copies).ended(status, &[phrase]);
    }
}

#[test]
fn no_input_is_overwritten() {
    let (folder, good) = (scratch(), sample("report-1.json"));
    let at = |name: &str| folder.path().join(name);
    let report = |input: &str, output: &str| {
        finish(matchwire().current_dir(&folder).args(["report", input, "-o", output]))
    };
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
        report(input, output).ended(2, &["would overwrite"]);
    }
    assert!(kept.iter().all(|name| fs::read(at(name)).unwrap() == good));
    for _ in 0..2 {
        report("runs", "runs/page.html").succeeded();
    }
}

#[test]
fn a_programs_words_stay_text_in_the_table() {
    let mut stored: Value = serde_json::from_slice(&sample("report-1-profile.json")).unwrap();
    stored["command"] = json!(["./=cmd|' calc'!A0", "a,\"b\"\nc"]);
    let table = report(&[("a.json", stored.to_string().into())], "out.csv").1.unwrap();
    assert_eq!(rows(&table)[0]["program"], "'=cmd|' calc'!A0 a,\"b\"\nc");
}

#[test]
fn sizing_fits_the_growth_and_projects_it() {
    let sample: Value = serde_json::from_slice(&sample("report-1-profile.json")).unwrap();
    let files = [("a.json", 4), ("b.json", 16), ("c.json", 64)].map(|(name, ranks)| {
        let (mut stored, mut rank) = (sample.clone(), sample["ranks"][0].clone());
        rank["posted"]["max_length"] = ranks.into();
        rank["unexpected"]["max_length"] = if ranks == 4 { 5 } else { 3 }.into();
        stored["ranks"] = vec![rank; ranks].into();
        (name, stored.to_string().into_bytes())
    });
    let page = report(&files, "out.html").1.unwrap().replace("</td><td>", "|");
    // An entry takes 125 bytes in each of two queues.
    assert!(page.contains("|64|64|5|130|64|15.62|4 × 36 Kibit"), "{page}");
    assert!(
        page.contains("|1.00|-0.18|0.00|10,000|5|130|16,384|4,000|889 × 36 Kibit|81,920"),
        "{page}"
    );
}

#[test]
fn a_trace_changes_no_time_and_outlives_a_deadlock() {
    let folder = scratch();
    let path = folder.path().join("run.pftrace");
    let traced = |run: Run| run.options(["--trace".as_ref(), path.as_os_str()]);
    for backend in BACKENDS {
        let run = || Run::new(backend, 4, compile("timing_sensitive"));
        let [plain, traced] = [run(), traced(run())].map(Run::report);
        assert_eq!((&plain["cycles"], &plain["ranks"]), (&traced["cycles"], &traced["ranks"]));
    }
    traced(Run::new("model", 3, compile("misbehave"))).args(["deadlock"]).finish().ended(124, &[]);
    assert!(String::from_utf8_lossy(&fs::read(&path).unwrap()).contains("MPI_Recv"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    fs::remove_file(&path).unwrap();
    traced(Run::new("model", 1, "sh")).args(["-c", "exit 2"]).finish().ended(2, &[]);
    assert!(path.exists());
    let full = Run::new("model", 2, compile("demo")).options(["--trace", "/dev/full"]);
    full.finish().ended(125, &["cannot write the trace"]);
}

#[test]
fn runs_of_two_builds_are_not_averaged_and_links_may_be_missing() {
    let first: Value = serde_json::from_slice(&sample("report-1-profile.json")).unwrap();
    for (input, column) in [("matchwire", "matchwire"), ("program", "build")] {
        let mut second = first.clone();
        (second["inputs"][input], second["links"]) = ("other".into(), json!([]));
        let files = [("a.json", first.to_string().into()), ("b.json", second.to_string().into())];
        let rows = rows(&report(&files, "out.csv").1.unwrap());
        assert_ne!(rows[0][column], rows[1][column]);
        assert!(report(&files[1..], "out.html").1.unwrap().contains("not recorded"));
    }
}
