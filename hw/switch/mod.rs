//! The switch. `README.md` has the theory.

mod aggregator;
mod crossbar;
mod egress;
mod gather;
mod ingress;
mod multicast;
mod route;
mod top;
mod tree;

pub use top::Switch;

use crate::export;
use matchwire_spec::{Channel, Preset, SWITCH_PORTS};

const CHANNELS: usize = Channel::ALL.len();
/// The last channel. Those before it go from one port to one other.
const COLLECTIVE: usize = Channel::Collective as usize;
const _: () = assert!(COLLECTIVE == CHANNELS - 1);

/// The Verilog of `matchwire_switch`, with all its ports.
pub fn switch_verilog(preset: Preset) -> String {
    type Full<const W: usize> = Switch<W, SWITCH_PORTS>;
    const DATACENTER: usize = 8 * Preset::Datacenter.beat_bytes();
    const ECP5: usize = 8 * Preset::Ecp5.beat_bytes();
    match preset {
        Preset::Datacenter => export::verilog("matchwire_switch", Full::<DATACENTER>::default),
        Preset::Ecp5 => export::verilog("matchwire_switch", Full::<ECP5>::default),
    }
}
