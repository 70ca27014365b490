//! `matchwire verilog`: what it writes, that tools accept it, and how it fails.

use crate::support::{finish, matchwire, scratch};
use matchwire_spec::Preset;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const TOPS: [&str; 2] = ["matchwire_nic", "matchwire_switch"];

fn export(preset: Preset, folder: &Path) -> Command {
    let mut command = matchwire();
    command.args(["verilog", "--preset", preset.name(), "-o"]).arg(folder);
    command
}

fn exported(preset: Preset) -> TempDir {
    let folder = scratch();
    finish(&mut export(preset, folder.path())).succeeded();
    folder
}

/// Each entry's text; a folder has none.
fn contents(folder: &Path) -> BTreeMap<String, Option<String>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|e| (e.file_name().into_string().unwrap(), fs::read_to_string(e.path()).ok()))
        .collect()
}

fn file_list(folder: &Path) -> Vec<String> {
    fs::read_to_string(folder.join("matchwire.f")).unwrap().lines().map(String::from).collect()
}

/// The tool must succeed without a word.
fn accepts(folder: &Path, tool: &str, arguments: &[&str]) {
    let output = Command::new(tool).args(arguments).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && said.is_empty(), "{tool} {arguments:?}:\n{said}");
}

#[test]
fn the_listed_files_hold_a_module_each_and_together_are_the_simulated_text() {
    for &preset in matchwire_rtl::presets() {
        let folder = exported(preset);
        let mut whole = String::new();
        for name in file_list(folder.path()) {
            let text = fs::read_to_string(folder.path().join(&name)).unwrap();
            let modules: Vec<_> = text.lines().filter(|line| line.starts_with("module ")).collect();
            assert_eq!(modules, [format!("module {} (", name.strip_suffix(".v").unwrap())]);
            whole += &text;
        }
        let simulated = [matchwire_rtl::nic_verilog(preset), matchwire_rtl::switch_verilog(preset)];
        assert!(whole == simulated.concat().iter().map(|(_, text)| *text).collect::<String>());
        assert!(contents(folder.path()) == contents(exported(preset).path()));
    }
}

#[test]
fn verilator_has_no_warning() {
    for &preset in matchwire_rtl::presets() {
        let folder = exported(preset);
        accepts(folder.path(), "verilator", &["--lint-only", "-Wall", "-f", "matchwire.f"]);
    }
}

#[test]
fn the_waiver_file_does_as_well_as_the_comments() {
    let folder = exported(matchwire_presets::ecp5());
    for name in file_list(folder.path()) {
        let file = folder.path().join(name);
        let text = fs::read_to_string(&file).unwrap();
        let lines = text.split_inclusive('\n').filter(|line| !line.contains("verilator lint_"));
        fs::write(file, lines.collect::<String>()).unwrap();
    }
    let arguments = ["--lint-only", "-Wall", "matchwire.vlt", "-f", "matchwire.f"];
    accepts(folder.path(), "verilator", &[&arguments[..], &["--top-module", TOPS[0]]].concat());
}

#[test]
fn icarus_accepts_both_tops() {
    for preset in [matchwire_presets::datacenter(), matchwire_presets::ecp5()] {
        let folder = exported(preset);
        for top in TOPS {
            accepts(
                folder.path(),
                "iverilog",
                &["-g2005", "-tnull", "-s", top, "-f", "matchwire.f"],
            );
        }
    }
}

#[test]
fn yosys_accepts_both_tops_and_finds_no_latch() {
    for preset in [matchwire_presets::datacenter(), matchwire_presets::ecp5()] {
        let folder = exported(preset);
        let script = format!(
            "read_verilog {}; hierarchy -check; proc -noopt; check -assert; \
             select -assert-none t:$dlatch; select -assert-any {}",
            file_list(folder.path()).join(" "),
            TOPS.join("; select -assert-any ")
        );
        accepts(folder.path(), "yosys", &["-q", "-p", &script]);
    }
}

#[test]
fn the_header_compiles_and_has_the_numbers_of_the_contract() {
    let folder = exported(matchwire_presets::ecp5());
    let program = format!(
        "#include \"matchwire_registers.h\"\n\
         _Static_assert(MATCHWIRE_IDENTITY == {}, \"\");\n\
         _Static_assert(MATCHWIRE_REGISTER_EVENT_RING == {}, \"\");\n",
        matchwire_spec::IDENTITY,
        matchwire_spec::Register::CompletionQueue.offset()
    );
    fs::write(folder.path().join("user.c"), program).unwrap();
    let flags = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "user.c"];
    accepts(folder.path(), "cc", &flags);
}

#[test]
fn a_second_export_replaces_the_first_and_leaves_other_files_alone() {
    let folder = exported(matchwire_presets::datacenter());
    fs::write(folder.path().join("mine.v"), "mine").unwrap();
    let mut expected = contents(exported(matchwire_presets::ecp5()).path());
    expected.insert("mine.v".into(), Some("mine".into()));
    finish(&mut export(matchwire_presets::ecp5(), folder.path())).succeeded();
    assert!(contents(folder.path()) == expected);
}

#[test]
fn missing_folders_are_made() {
    let folder = scratch();
    let deep = folder.path().join("my design/ip");
    finish(&mut export(matchwire_presets::ecp5(), &deep)).succeeded();
    assert!(file_list(&deep).contains(&"matchwire_nic.v".into()));
}

#[test]
fn an_obstacle_is_named_and_nothing_is_written() {
    let folder = scratch();
    let place = |name: &str| folder.path().join(name);
    fs::write(place("file"), "mine").unwrap();
    fs::write(place("matchwire.f"), "earlier").unwrap();
    fs::create_dir(place("matchwire_switch.v")).unwrap();
    let before = contents(folder.path());
    for (destination, cause) in [
        (place("file"), "file is a file, not a folder"),
        (place("file/below"), "file is a file, not a folder"),
        (place(""), "a folder called matchwire_switch.v is in the way"),
        (place("new").join("x".repeat(300)), "too long"),
        // Not even root can write here.
        ("/proc".into(), "cannot write into /proc"),
    ] {
        let output = export(matchwire_presets::ecp5(), &destination).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(cause), "{message}");
        assert_eq!(contents(folder.path()), before);
    }
}
