//! `matchwire synth` around its tools, which scripts stand in for: the real ones take many minutes.

use crate::support::{Finished, finish, in_repository, matchwire, scratch};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// A nextpnr that routes the design at this speed.
fn closing_at(mhz: f64) -> String {
    let uses = r#""TRELLIS_COMB": {"used": 300, "available": 1000},
        "TRELLIS_FF": {"used": 20, "available": 1000}, "DP16KD": {"used": 1, "available": 4}"#;
    let clocks = format!(r#""clock": {{"achieved": {mhz}}}"#);
    format!(r#"echo '{{"fmax": {{{clocks}}}, "utilization": {{{uses}}}}}' >report.json"#)
}

fn synth(folder: &Path, board: &str, nextpnr: &str) -> Finished {
    finish(&mut command(folder, board, nextpnr))
}

fn command(folder: &Path, board: &str, nextpnr: &str) -> Command {
    for (name, script) in [
        ("yosys", "echo gates >netlist.v; echo {} >netlist.json"),
        ("nextpnr-ecp5", &format!("echo \"$@\" >options\n{nextpnr}")),
        ("ecppack", "read options <options; echo \"$options\" >matchwire.bit"),
    ] {
        fs::write(folder.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let arguments = ["synth", "--board", board, "-o", "out"];
    let mut command = matchwire();
    command.args(arguments).env("PATH", folder).current_dir(folder);
    command
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn the_built_in_boards_are_listed_and_others_are_not_guessed() {
    let list = finish(matchwire().args(["synth", "--board", "list"])).succeeded().stdout;
    assert!(list.contains("ecpix5     LFE5UM5G-85F-8BG554I") && list.contains("ulx3s"), "{list}");
    synth(scratch().path(), "ulx4", "").ended(2, &["no board or file", "ecpix5, ulx3s"]);
    finish(matchwire().args(["synth", "--board", "ulx3s"])).ended(2, &["-o DIR"]);
}

#[test]
fn a_design_that_closes_gives_its_bitstream_and_figures() {
    let folder = scratch();
    synth(folder.path(), "ULX3S", &closing_at(61.239)).succeeded();
    let out = folder.path().join("out");
    assert_eq!(
        read(out.join("synthesis.json")),
        read(in_repository("tests/samples/synthesis-1.json"))
    );
    assert!(read(out.join("matchwire.bit")).starts_with("--85k --package CABGA381 --speed 6"));
    let [pins, top] = ["pins.lpf", "top.v"].map(|name| read(out.join("matchwire-work").join(name)));
    assert!(pins.contains(r#"LOCATE COMP "uart_tx" SITE "L4";"#));
    assert!(pins.contains(r#"LOCATE COMP "tie_wifi_gpio0" SITE "F1";"#));
    assert!(top.contains("output wire tie_wifi_gpio0,") && top.contains("tie_wifi_gpio0 = 1'b1;"));
}

#[test]
fn only_the_design_with_a_core_has_a_hart() {
    for (options, has_hart) in [(&[][..], false), (&["--handler-core"], true)] {
        let folder = scratch();
        finish(command(folder.path(), "ulx3s", &closing_at(61.0)).args(options)).succeeded();
        let design = read(folder.path().join("out/matchwire-work/board.v"));
        assert_eq!(design.contains("module matchwire_board_hart"), has_hart);
    }
}

#[test]
fn a_new_board_is_one_file() {
    let folder = scratch();
    fs::create_dir(folder.path().join("constraints")).unwrap();
    fs::copy(
        in_repository("tests/samples/board-1.toml"),
        folder.path().join("constraints/Versa.toml"),
    )
    .unwrap();
    synth(folder.path(), "Versa", &closing_at(99.0)).succeeded();
    let work = folder.path().join("out/matchwire-work");
    assert!(read(work.join("pins.lpf")).contains(r#"IOBUF PORT "oscillator" IO_TYPE=LVDS;"#));
    assert!(read(work.join("top.v")).contains(".reset(~button)"));
}

#[test]
fn a_design_that_does_not_close_says_why_and_sets_the_last_bitstream_aside() {
    let too_large = "printf 'Info: \\t  DP16KD:  141/  108  130%%\\nERROR: no BELs\\n'; exit 1";
    for (nextpnr, status, cause) in [
        (closing_at(59.999).as_str(), 1, "misses its clock"),
        (too_large, 1, "needs 141 block RAMs and the part has 108"),
        ("echo 'ERROR: no such pin'; exit 1", 125, "ERROR: no such pin"),
        ("echo {} >report.json", 125, "lacks the figures"),
    ] {
        let folder = scratch();
        let out = folder.path().join("out");
        fs::create_dir(&out).unwrap();
        fs::write(out.join("matchwire.bit"), "earlier").unwrap();
        synth(folder.path(), "ulx3s", nextpnr).ended(status, &[cause]);
        assert_eq!(read(out.join("matchwire-earlier/matchwire.bit")), "earlier");
        assert_eq!(listing(&out), ["matchwire-earlier", "matchwire-work"]);
    }
}

pub fn listing(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names = Vec::from_iter(entries.map(|name| name.into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn an_earlier_runs_figures_are_not_taken_for_a_later_ones() {
    let folder = scratch();
    synth(folder.path(), "ulx3s", &closing_at(61.0)).succeeded();
    synth(folder.path(), "ulx3s", "").ended(125, &["lacks the figures"]);
}

#[test]
fn no_output_overwrites_the_boards_file() {
    let board = read(in_repository("tests/samples/board-1.toml"));
    for name in ["out/synthesis.json", "out/matchwire-work/top.v"] {
        let folder = scratch();
        fs::create_dir_all(folder.path().join("out/matchwire-work")).unwrap();
        fs::write(folder.path().join(name), &board).unwrap();
        std::os::unix::fs::symlink(name, folder.path().join("link.toml")).unwrap();
        for given in [name, "link.toml"] {
            synth(folder.path(), given, &closing_at(61.0)).ended(2, &["would overwrite"]);
        }
        assert_eq!(read(folder.path().join(name)), board);
    }
}

pub fn await_until(is_done: impl Fn() -> bool) {
    let mut tries = 0..3000;
    while !is_done() {
        tries.next().expect("it happens within half a minute");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn stopping_it_stops_the_tools_and_their_children_and_leaves_only_logs() {
    let nextpnr = "echo half >routed.config; /bin/sleep 100 & echo $! >../../child; wait";
    for (signal, status) in
        [("INT", Some(130)), ("TERM", Some(143)), ("HUP", Some(129)), ("KILL", None)]
    {
        let folder = scratch();
        let mut synth =
            command(folder.path(), "ulx3s", nextpnr).stderr(Stdio::null()).spawn().unwrap();
        let child = || fs::read_to_string(folder.path().join("child")).unwrap_or_default();
        await_until(|| child().ends_with('\n'));
        finish(Command::new("sh").args(["-c", &format!("kill -s {signal} {}", synth.id())]))
            .succeeded();
        assert_eq!(synth.wait().unwrap().code(), status);
        let out = folder.path().join("out");
        await_until(|| !Path::new("/proc").join(child().trim()).exists());
        await_until(|| {
            listing(&out.join("matchwire-work")) == ["lock", "nextpnr.log", "yosys.log"]
        });
        assert_eq!(listing(&out), ["matchwire-work"]);
    }
}
