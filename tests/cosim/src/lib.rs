//! What the co-simulations share: the Verilated blocks, seeds, stalls and stream drivers.
//!
//! A cycle of a test goes: every driver's `drive`, [`Model::eval`], every driver's `observe`,
//! [`Model::tick`].

mod fields;
pub mod instructions;
pub mod operands;
mod seeds;
mod stalls;
mod streams;

/// The blocks that `build.rs` lists.
pub mod designs {
    include!(concat!(env!("OUT_DIR"), "/designs.rs"));
}

use matchwire_spec::Preset;

pub use fields::Fields;
pub use matchwire_verilated::{Design, Model, Pin};
pub use seeds::{Random, for_seeds};
pub use stalls::Stalls;
pub use streams::{Drain, Feed};

/// Calls `cycle` with 0, 1, 2 and so on until it says that the test is done, and gives the number
/// of calls. Panics after `limit` of them.
#[track_caller]
pub fn run_cycles(limit: u64, mut cycle: impl FnMut(u64) -> bool) -> u64 {
    match (0..limit).find(|&now| cycle(now)) {
        Some(last) => last + 1,
        None => panic!("not done after {limit} cycles"),
    }
}

/// Each preset of the `rtl` backend that has all the engines that MPI uses. Those of
/// `examples/presets` are among them, and so is that of `make test PRESET=FILE.toml`. But `dpu`
/// is not, since without its handlers it is `datacenter`.
pub fn whole_cards() -> impl Iterator<Item = Preset> {
    use matchwire_spec::Engine::{Collectives, Endpoints, Messages};
    let is_whole =
        |preset: &Preset| [Messages, Collectives, Endpoints].iter().all(|&part| preset.has(part));
    let is_wanted = |preset: &Preset| !cfg!(feature = "mutants") || mutants(*preset).is_some();
    let presets = matchwire_rtl::presets().iter().copied().filter(|preset| preset.name() != "dpu");
    presets.filter(is_whole).filter(is_wanted)
}

/// The card and the switch with bugs in them, if those are to stand in for this preset's.
#[cfg(feature = "mutants")]
pub fn mutants(preset: Preset) -> Option<[&'static Design; 2]> {
    match preset.name() {
        name if name != std::env::var("MATCHWIRE_MUTANT_PRESET").as_deref().unwrap_or("ecp5") => {
            None
        }
        "ecp5" => Some([&designs::MUTANT_NIC, &designs::MUTANT_SWITCH]),
        "datacenter" => Some([&designs::PACED_MUTANT_NIC, &designs::ADAPTIVE_MUTANT_SWITCH]),
        _ => Some([&designs::WIDE_MUTANT_NIC, matchwire_rtl::tops(preset, false)[1]]),
    }
}

#[cfg(not(feature = "mutants"))]
pub fn mutants(_: Preset) -> Option<[&'static Design; 2]> {
    None
}
