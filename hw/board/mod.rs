//! Two cards, a switch and a serial bridge, for an FPGA board. `README.md` has the theory.

mod axi;
mod bridge;
mod crc;
mod executor;
mod memory;
mod node;
mod reply;
mod request;
mod reset;
mod top;
mod uart;

pub use bridge::Bridge;
pub use top::Board;

use crate::cells::bundle;
use rust_hdl_core::prelude::*;

type Byte = Bits<8>;
type Word = Bits<64>;

/// Bits in the number of a word, in a memory.
const ROW_BITS: usize = (matchwire_spec::bridge::MEMORY_BYTES / 8).ilog2() as usize;
type Row = Bits<ROW_BITS>;
/// The same in a card's first context, which is larger.
const CARD_ROW_BITS: usize = (matchwire_spec::CONTEXT_BYTES / 8).ilog2() as usize;
type CardRow = Bits<CARD_ROW_BITS>;

bundle! {
    /// A load or store by the bridge. It holds still until it is answered.
    pub struct Access {
        data: Word,
        row: CardRow,
        store: bool,
        /// To the node's memory, rather than its card.
        memory: bool,
    }

    /// The end of an [`Access`].
    pub struct Answer {
        data: Word,
        /// High for one cycle.
        done: bool,
    }
}
