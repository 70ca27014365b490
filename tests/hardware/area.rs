//! `matchwire area`, with the real Yosys and OpenSTA, on small blocks and Debian's 180 nm library.

use crate::support::{finish, in_repository, matchwire, scratch, write_script};
use crate::synth::{await_until, listing};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

const OSU018: &str = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib";
/// It has 64 flip-flops and no RAM.
const ARBITER: &str = "nic_arbiter_64";

fn area(folder: &Path, module: &str, files: &[&str]) -> Command {
    let mut command = matchwire();
    command.args(["area", "--preset", "ecp5", "--module", module, "-o", "out", "--liberty"]);
    command.args(files).current_dir(folder);
    command
}

fn json(file: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Those of every object within `value`, each with the path to it.
fn keys(value: &Value) -> BTreeSet<String> {
    let under = |(key, inner): (&String, &Value)| {
        Vec::from_iter(keys(inner).iter().map(|rest| format!("{key}.{rest}")).chain([key.clone()]))
    };
    match value {
        Value::Object(fields) => fields.iter().flat_map(under).collect(),
        Value::Array(items) => items.iter().flat_map(keys).collect(),
        _ => BTreeSet::new(),
    }
}

#[test]
fn blocks_add_up_and_a_rams_delay_is_timed_across_their_borders() {
    let folder = scratch();
    let run = |options: &[&str]| {
        let run = finish(area(folder.path(), "switch_aggregator", &[OSU018]).args(options));
        (run.succeeded(), json(folder.path().join("out/area.json")))
    };
    let (printed, figures) = run(&[]);
    for phrase in ["synthesised", "alu", "0.4 ns from clock to data", "wires", "1.8 V"] {
        assert!(printed.stdout.contains(phrase), "{}", printed.stdout);
    }
    let top = &figures["switch_aggregator"];
    assert!((50.0..1000.0).contains(&number(&top["fmax_mhz"])), "{top}");
    let blocks = top["blocks"].as_array().unwrap();
    assert_eq!(blocks.len(), 2);
    for key in ["area_mm2", "logic_mm2", "ram_mm2", "ram_bits", "flip_flops"] {
        let sum: f64 = blocks.iter().map(|block| number(&block[key])).sum();
        assert!(sum > 0.0 && (sum - number(&top[key])).abs() < 1e-5, "{key} of {top}");
    }
    let slowest = blocks.iter().map(|block| number(&block["fmax_mhz"])).fold(f64::MAX, f64::min);
    assert_eq!(slowest, number(&top["fmax_mhz"]));

    let mut sample = json(in_repository("tests/samples/area-1.json"));
    let [nic, switch] = ["nic", "switch"].map(|top| sample.as_object_mut().unwrap().remove(top));
    assert_eq!(figures["format"], sample["format"]);
    assert!(keys(&sample).is_subset(&keys(&figures)));
    assert!([nic, switch].iter().all(|old| keys(old.as_ref().unwrap()).is_subset(&keys(top))));

    // So slow a RAM starts every long path, and those into the ALU come from the block around it.
    let alu_path = |figures: &Value| {
        let blocks = figures["switch_aggregator"]["blocks"].as_array().unwrap();
        blocks.iter().find(|block| block["name"] == "alu").unwrap()["worst_path"].clone()
    };
    let (again, slow) = run(&["--ram-delay-ns", "20", "--ram-mbit-per-mm2", "0.5"]);
    assert!(printed.stderr.contains("mapping") && !again.stderr.contains("mapping"));
    let path = alu_path(&slow);
    let from = path["from"].as_str().unwrap();
    assert!(from.ends_with("/read_data") && from.matches('/').count() == 1, "{path}");
    assert!((20.0..30.0).contains(&number(&path["ns"])), "{path}");
    let slow = &slow["switch_aggregator"];
    assert_eq!(number(&slow["ram_mm2"]), number(&slow["ram_bits"]) / 0.5e6);
    assert_eq!(slow["logic_mm2"], top["logic_mm2"]);
}

#[test]
fn a_library_in_several_files_and_gzipped_gives_the_same_figures_and_wires_slow_them() {
    let folder = scratch();
    let whole = fs::read_to_string(OSU018).unwrap();
    let (heading, cut) = (whole.find("cell (").unwrap(), whole.find("cell (INVX1").unwrap());
    fs::write(folder.path().join("first part.lib"), format!("{}}}", &whole[..cut])).unwrap();
    fs::write(folder.path().join("b.lib"), [&whole[..heading], &whole[cut..]].concat()).unwrap();
    finish(Command::new("gzip").arg(folder.path().join("b.lib"))).succeeded();
    let run = |files: &[&str], options: &[&str]| {
        finish(area(folder.path(), ARBITER, files).args(options)).succeeded();
        json(folder.path().join("out/area.json"))[ARBITER].take()
    };
    let plain = run(&[OSU018], &[]);
    assert_eq!(plain["flip_flops"], 64);
    assert_eq!(run(&["first part.lib", "b.lib.gz"], &[]), plain);
    let wired = run(&[OSU018], &["--wire-ff", "30"]);
    assert!(number(&wired["fmax_mhz"]) < 0.9 * number(&plain["fmax_mhz"]), "{wired}");
}

#[test]
fn a_bad_library_or_option_is_refused_before_anything_is_written() {
    let folder = scratch();
    let whole = fs::read_to_string(OSU018).unwrap();
    let linear = whole.replace("table_lookup", "generic_cmos");
    for (bytes, cause) in [
        (&b""[..], "does not start with `library"),
        (b"module top; endmodule", "does not start with `library"),
        (&whole.as_bytes()[..whole.len() / 2], "ends too soon"),
        (b"\x1f\x8b\x08 and no more", "gzip is damaged"),
        (linear.as_bytes(), "not table_lookup"),
        (whole.repeat(2).as_bytes(), "more follows the library"),
        (whole.replace("timing()", "other()").as_bytes(), "no table of delays"),
        (whole.replace("\"0.06367,", "\"nan,").as_bytes(), "nan is not a number"),
        (whole.replace("\"0.06367,", "\"").as_bytes(), "differ in length"),
        (whole.replace("area : 16;", "area : 8 * 2;").as_bytes(), "8 * 2 is not a number"),
        (whole.replace(" capacitance :", " other :").as_bytes(), "has no capacitance"),
        (whole.replace("nom_process : 1", "include_file(more)").as_bytes(), "include_file"),
    ] {
        fs::write(folder.path().join("bad.lib"), bytes).unwrap();
        finish(&mut area(folder.path(), ARBITER, &["bad.lib"])).ended(2, &["bad.lib", cause]);
    }
    let hotter = whole.replace("nom_temperature : 25", "nom_temperature : 125");
    fs::write(folder.path().join("bad.lib"), hotter).unwrap();
    for (arguments, cause) in [
        (&["absent.lib"][..], "absent.lib: No such file"),
        (&[OSU018, OSU018], "defined twice"),
        (&[OSU018, "bad.lib"], "temperature"),
        (&[OSU018, "--dont-use", "DFF*"], "no flip-flop"),
        (&[OSU018, "--dont-use", "*AND*, OR*, NOR*, HA*"], "no AND, OR, NAND or NOR"),
        (&[OSU018, "--dont-use", "NADN*"], "NADN* matches no cell"),
        (&[OSU018, "--ram-mbit-per-mm2", "0"], "give a number"),
        (&[OSU018, "--ram-delay-ns", "nan"], "give a number"),
    ] {
        finish(&mut area(folder.path(), ARBITER, arguments)).ended(2, &[cause]);
    }
    finish(&mut area(folder.path(), "nic_macher", &[OSU018])).ended(2, &["is nic_matcher"]);
    assert_eq!(listing(folder.path()), ["bad.lib"]);
}

#[test]
fn a_tool_that_is_missing_or_fails_is_named_and_leaves_no_result() {
    let folder = scratch();
    let run = || finish(area(folder.path(), ARBITER, &[OSU018]).env("PATH", folder.path()));
    let tool = |name, script| write_script(&folder.path().join(name), script);
    run().ended(127, &["yosys is not on the PATH"]);
    tool("yosys", "#!/bin/sh\necho 'ERROR: out of memory'; exit 1");
    run().ended(127, &["sta is not on the PATH", "opensta"]);
    tool("sta", "#!/bin/sh\necho 'Error: no such cell'");
    run().ended(125, &["ERROR: out of memory"]);
    tool("yosys", "#!/bin/sh\necho endmodule >block.v");
    run().ended(125, &["could not time", "no such cell"]);
    assert_eq!(listing(&folder.path().join("out")), ["matchwire-work"]);
}

#[test]
fn stopping_it_stops_the_tools_and_leaves_no_half_result() {
    for signal in ["INT", "KILL"] {
        let folder = scratch();
        let yosys = "#!/bin/sh\necho half >block.v; echo half >$TMPDIR/abc\n\
                     /bin/sleep 100 & echo $! >../../child; wait";
        ["yosys", "sta"].iter().for_each(|name| write_script(&folder.path().join(name), yosys));
        let mut command = area(folder.path(), ARBITER, &[OSU018]);
        let mut run = command.env("PATH", folder.path()).stderr(Stdio::null()).spawn().unwrap();
        let child = || fs::read_to_string(folder.path().join("child")).unwrap_or_default();
        await_until(|| child().ends_with('\n'));
        let kill = format!("kill -s {signal} {}", run.id());
        finish(Command::new("sh").args(["-c", &kill])).succeeded();
        assert!(!run.wait().unwrap().success());
        await_until(|| !Path::new("/proc").join(child().trim()).exists());
        let work = folder.path().join("out/matchwire-work");
        await_until(|| listing(&work) == ["lock", "mapped", "matchwire_nic_arbiter_64.log"]);
        assert!(listing(&work.join("mapped")).is_empty());
        assert_eq!(listing(&folder.path().join("out")), ["matchwire-work"]);
    }
}
