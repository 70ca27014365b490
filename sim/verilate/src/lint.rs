use std::path::Path;
use std::process::Command;

/// The warnings of `-Wall` that do not apply to generated Verilog, and why.
const WAIVERS: [(&str, &str); 5] = [
    ("WIDTH", "Rust has checked the widths, and Rust-HDL writes every literal with 32 or 64 bits"),
    ("DECLFILENAME", "a top and its modules share one file"),
    ("BLKSEQ", "a clocked process assigns each of its temporaries before reading it"),
    ("PROCASSINIT", "a register is declared with its value at power-up, as FPGA tools expect"),
    ("UNUSEDSIGNAL", "records travel whole, and a block reads only the fields that it needs"),
];

/// Runs Verilator's lint with all warnings on. The error is what it printed.
pub fn lint(verilog_file: &Path) -> Result<(), String> {
    let waivers = WAIVERS.map(|(warning, _reason)| format!("-Wno-{warning}"));
    let output = Command::new("verilator")
        .args(["--lint-only", "-Wall"])
        .args(waivers.iter().filter(|option| is_known(option)))
        .arg(verilog_file)
        .output()
        .map_err(|error| format!("cannot run verilator: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

/// An older Verilator refuses to waive a warning that it does not have.
fn is_known(option: &str) -> bool {
    let output = Command::new("verilator").args([option, "--version"]).output();
    output.is_ok_and(|output| !String::from_utf8_lossy(&output.stderr).contains("Unknown warning"))
}
