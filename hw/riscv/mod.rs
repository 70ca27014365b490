//! An RV32IM core. `README.md` in this folder explains it.

mod arithmetic;
mod decoder;
mod hart;
mod loader;
mod multiplier;
mod operand;

pub use hart::Hart;

use crate::cells::bundle;
use crate::records::Ending;
use rust_hdl_core::prelude::*;

pub type Word = Bits<32>;

bundle! {
    /// An aligned load or store.
    pub struct MemoryAccess {
        address: Word,
        is_store: bool,
        /// The bytes of the word that it names, and a store's data in their places.
        strobes: Bits<4>,
        data: Word,
    }

    /// Why a hart has stopped, and where.
    pub struct Stop {
        ending: Ending,
        pc: Word,
        address: Word,
    }

    /// An instruction that has been executed. It has written `value`, unless `register` is 0.
    pub struct Retired {
        valid: bool,
        pc: Word,
        register: Bits<5>,
        value: Word,
    }
}
