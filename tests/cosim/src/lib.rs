//! What the co-simulations share: the Verilated blocks, seeds, stalls and stream drivers.
//!
//! A cycle of a test goes: every driver's `drive`, [`Model::eval`], every driver's `observe`,
//! [`Model::tick`].

mod fields;
pub mod operands;
mod seeds;
mod stalls;
mod streams;

/// The blocks that `build.rs` lists.
pub mod designs {
    include!(concat!(env!("OUT_DIR"), "/designs.rs"));
}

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
/// `examples/presets` are among them, and so is that of `make test PRESET=FILE.toml`.
pub fn whole_cards() -> impl Iterator<Item = matchwire_spec::Preset> {
    use matchwire_spec::Engine::{Collectives, Endpoints, Messages};
    let presets = matchwire_rtl::presets().iter().copied();
    presets.filter(|preset| [Messages, Collectives, Endpoints].iter().all(|&part| preset.has(part)))
}
