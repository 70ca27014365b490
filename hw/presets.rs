//! The blocks and tops, at the sizes of each [`Preset`].

use crate::verilog;
use matchwire_export::Design;
use matchwire_spec::Preset;

macro_rules! sized {
    ($name:ident: $preset:ident) => {
        pub mod $name {
            use matchwire_spec::{ENDPOINTS, Preset, SWITCH_PORTS, WINDOW_BYTES};

            // The parameters, as `crate::nic::Nic` explains them.
            const B: usize = Preset::$preset.beat_bytes();
            const W: usize = 8 * B;
            const L: usize = B / 8;
            const R: usize = (WINDOW_BYTES / B).ilog2() as usize;
            const T: usize = Preset::$preset.reads_in_flight().ilog2() as usize;
            const ENTRIES: usize = Preset::$preset.match_entries();
            const E: usize = ENTRIES.ilog2() as usize;
            const I: usize = E + 1;
            const J: usize = I + 1;
            const N: usize = Preset::$preset.most_nodes().ilog2() as usize;
            const K: usize =
                (Preset::$preset.trees() * Preset::$preset.tree_window()).ilog2() as usize;
            const A: usize = (ENDPOINTS * Preset::$preset.slots()).ilog2() as usize;

            pub type Nic = crate::nic::Nic<W, B, L, R, T, ENTRIES, E, I, J, N, K, A>;
            pub type Switch<const P: usize = SWITCH_PORTS, const Q: usize = { SWITCH_PORTS + 1 }> =
                crate::switch::Switch<W, P, Q, { Preset::$preset.tree_beats().ilog2() as usize }>;
            pub type HostPort = crate::host_port::HostPort<W, B, L, R, ENTRIES>;
            pub type Matcher = crate::matching::Matcher<E, I, J>;
            pub type Reader = crate::dma::Reader<W, T>;
            pub type Writer = crate::dma::Writer<W, B>;
        }
    };
}

sized!(datacenter: Datacenter);
sized!(ecp5: Ecp5);

/// The Verilog of `matchwire_nic`.
pub fn nic_verilog(preset: Preset) -> Design {
    match preset {
        Preset::Datacenter => verilog("matchwire_nic", datacenter::Nic::default),
        Preset::Ecp5 => verilog("matchwire_nic", ecp5::Nic::default),
    }
}

/// The Verilog of `matchwire_switch`, with all its ports.
pub fn switch_verilog(preset: Preset) -> Design {
    match preset {
        Preset::Datacenter => verilog("matchwire_switch", <datacenter::Switch>::default),
        Preset::Ecp5 => verilog("matchwire_switch", <ecp5::Switch>::default),
    }
}
