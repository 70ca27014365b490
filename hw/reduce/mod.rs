//! The reduction ALU. `README.md` has the theory.

mod alu;
mod comparator;
mod delay;
mod float_adder;
mod format;
mod lane;
mod plan;
mod small_adder;
mod small_lane;
mod word_adder;

pub use alu::{ALU_LATENCY, Alu};
pub use plan::Task;
