use std::path::Path;
use std::process::Command;

/// Runs Verilator's lint with all warnings on, but for the one against several modules in a file.
/// The error is what it printed.
pub fn lint(verilog_file: &Path) -> Result<(), String> {
    let output = Command::new("verilator")
        .args(["--lint-only", "-Wall", "-Wno-DECLFILENAME"])
        .arg(verilog_file)
        .output()
        .map_err(|error| format!("cannot run verilator: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}
