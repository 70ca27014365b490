//! The text from which this backend was built.

use matchwire_spec::Preset;

macro_rules! kept {
    ($file_name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $file_name))
    };
}

/// A configuration file for Verilator, with the reason for each waiver.
pub const LINT_WAIVERS: &str = include_str!(concat!(env!("OUT_DIR"), "/waivers.vlt"));

/// The name and text of each module, with the top last.
pub type Modules = &'static [(&'static str, &'static str)];

/// The Verilog of `matchwire_nic`, as it is exported.
pub fn nic_verilog(preset: Preset) -> Modules {
    match preset {
        Preset::Datacenter => kept!("nic_datacenter.rs"),
        Preset::Ecp5 => kept!("nic_ecp5.rs"),
    }
}

/// The Verilog of `matchwire_switch`, as it is exported.
pub fn switch_verilog(preset: Preset) -> Modules {
    match preset {
        Preset::Datacenter => kept!("switch_datacenter.rs"),
        Preset::Ecp5 => kept!("switch_ecp5.rs"),
    }
}
