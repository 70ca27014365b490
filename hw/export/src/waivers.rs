//! The warnings of Verilator's `-Wall` that do not apply to generated Verilog, and why.

type Waiver = (&'static str, &'static str);

const EVERYWHERE: [Waiver; 3] = [
    ("WIDTH", "Rust has checked the widths, and a plain number has 32 bits"),
    ("BLKSEQ", "A clocked process assigns each of its temporaries before reading it"),
    ("UNUSED", "Records travel whole, and a block reads only the fields that it needs"),
];
const ON_A_TOP: Waiver = ("MULTITOP", "The card and the switch share one file list");

/// `module` between comments that waive the warnings for it alone.
pub fn around(module: &str, is_top: bool) -> String {
    let waivers = EVERYWHERE.into_iter().chain(is_top.then_some(ON_A_TOP));
    let comments: String =
        waivers.map(|(rule, why)| format!("/* verilator lint_off {rule} */ // {why}.\n")).collect();
    format!("/* verilator lint_save */\n{comments}{module}/* verilator lint_restore */\n")
}

/// The same waivers as a configuration file, for flows that strip comments or audit waivers.
pub fn waiver_file() -> String {
    let waive =
        |(rule, why)| format!("\n// {why}.\nlint_off -rule {rule} -file \"*matchwire_*.v\"\n");
    let waivers: String = EVERYWHERE.into_iter().chain([ON_A_TOP]).map(waive).collect();
    format!("`verilator_config\n{waivers}")
}
