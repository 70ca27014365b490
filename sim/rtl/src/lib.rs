//! The `rtl` backend: the generated Verilog, compiled by Verilator.

mod link;
mod switch;

mod designs {
    include!(concat!(env!("OUT_DIR"), "/designs.rs"));
}

pub use link::{Beat, LinkPins};
pub use switch::Switch;
