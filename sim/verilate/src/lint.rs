use std::path::Path;
use std::process::Command;

/// The warnings of `-Wall` that do not apply to generated Verilog, and why.
const WAIVERS: [(&str, &str); 4] = [
    ("WIDTH", "Rust has checked the widths, and Rust-HDL writes every literal with 32 or 64 bits"),
    ("DECLFILENAME", "a top and its modules share one file"),
    ("BLKSEQ", "a clocked process assigns each of its temporaries before reading it"),
    ("UNUSEDSIGNAL", "records travel whole, and a block reads only the fields that it needs"),
];

/// Runs Verilator's lint with all warnings on. The error is what it printed.
pub fn lint(verilog_file: &Path) -> Result<(), String> {
    let output = Command::new("verilator")
        .args(["--lint-only", "-Wall"])
        .args(WAIVERS.map(|(warning, _reason)| format!("-Wno-{warning}")))
        .arg(verilog_file)
        .output()
        .map_err(|error| format!("cannot run verilator: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}
