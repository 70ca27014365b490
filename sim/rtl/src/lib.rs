//! The `rtl` backend: the Verilated cards and switches, joined by wires and clocked cycle by cycle.

mod card;
mod credit_watch;
mod designs;
mod device;
mod fabric;
mod link;
mod manager;
mod subordinate;
mod switch;
mod tap;
mod wire;
mod worker_pool;

pub use designs::{LINT_WAIVERS, Modules, WAVE_LAYOUT, nic_verilog, presets, switch_verilog, tops};
pub use fabric::RtlFabric;
pub use link::LinkPins;
pub use switch::Switch;

/// Declares a struct with a `Pin` for each named port of an interface.
macro_rules! pins {
    ($name:ident { $($port:ident),+ $(,)? }) => {
        #[derive(Clone, Copy)]
        struct $name {
            $($port: matchwire_verilated::Pin,)+
        }

        impl $name {
            fn find(model: &matchwire_verilated::Model, interface: &str) -> Self {
                Self { $($port: model.pin(&format!("{interface}_{}", stringify!($port))),)+ }
            }
        }
    };
}
use pins;
