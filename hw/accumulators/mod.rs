//! The engine for reductions among cards alone. `README.md` in this folder explains it.

mod engine;
mod intake;
mod operands;
mod partials;
mod passes;
mod results;
mod sequencer;

pub use engine::Accumulators;

use crate::cells::bundle;
use crate::records::{Address, Context, Cookie, Element, Operation, PacketBytes};
use matchwire_spec::{ACCUMULATORS, MAX_ROUNDS};
use rust_hdl_core::prelude::*;

// The blocks spell these sizes out in bits.
const _: () = assert!(ACCUMULATORS == 1 << 3 && MAX_ROUNDS == (1 << 4) - 1);

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Purpose {
    Allreduce,
    AddRound,
    /// Only the completion is left to give.
    Announce,
    Addend,
}

bundle! {
    /// What an accumulator does in one round.
    pub struct Round {
        peer: Bits<16>,
        peer_round: Bits<4>,
        sends: bool,
        receives: bool,
        replaces: bool,
    }

    /// A command or an addend, on its way through the engine.
    pub struct Job {
        purpose: Purpose,
        owner: Context,
        accumulator: Bits<3>,
        operation: Operation,
        element: Element,
        bytes: PacketBytes,
        /// `vector` is the address of an operand, and not the operand.
        reads: bool,
        vector: Bits<64>,
        /// The outcome goes to `result`.
        writes: bool,
        result: Address,
        announce: bool,
        cookie: Cookie,
        /// For `AddRound`.
        restarts: bool,
        added: Round,
        /// How far an `Allreduce` has come, and has to go.
        round: Bits<4>,
        rounds: Bits<4>,
    }

    /// Where one vector or two enter the ALU from, and where the outcome goes. The two RAMs are
    /// never mixed with the others.
    pub struct Pass {
        from_accumulator: bool,
        from_slot: bool,
        /// The job's own: read from memory, or immediate.
        from_operand: bool,
        from_addend: bool,
        from_partial: bool,
        to_accumulator: bool,
        to_slot: bool,
        to_link: bool,
        to_memory: bool,
    }
}
