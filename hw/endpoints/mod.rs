//! The engine for user endpoints: write, read, atomic and enqueue. `README.md` explains it.

mod accesses;
mod atomic_unit;
mod bookkeeper;
mod check;
mod coalescer;
mod command_port;
mod diverter;
mod engine;
mod form;
mod free_buffers;
mod interrupts;
mod planner;
mod ports;
mod privileged_register;
mod rings;
mod sequencer;
mod tables;

pub use engine::Endpoints;

use crate::cells::bundle;
use crate::records::{Address, Length, Moderation, Raw, Refusal};
use matchwire_spec::ENDPOINTS;
use rust_hdl_core::prelude::*;

/// The number of an endpoint, and a bit for each.
type Endpoint = Bits<2>;
type Each = Bits<ENDPOINTS>;
const _: () = assert!(ENDPOINTS == 1 << 2);

/// What an endpoint needs of the sequencer.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum EndpointOperation {
    Command,
    /// Empty its tables.
    Clear,
    /// Tell it that its command ring is broken.
    Broken,
    /// Write its status.
    Report,
    /// The same, and then interrupt.
    Interrupt,
}

/// What the sequencer is working on.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Input {
    Order,
    Request,
    Reply,
}

bundle! {
    /// An operation. Its `Access` has the two ends swapped, as if it had come from the far one.
    pub struct Order {
        access: Raw,
        operation: EndpointOperation,
        /// The command bears its endpoint's token.
        authentic: bool,
        /// The word after the record.
        source: Address,
        head: Bits<8>,
    }

    /// What the access check has found.
    pub struct Checked {
        /// These two are for the third cycle.
        refusal: Refusal,
        address: Address,
        /// These hold from then on. A request's `start` is as a completion entry has it.
        start: Address,
        notifies: bool,
        /// If it is allowed, it reserves room for its chain's completion entry. Or its chain holds
        /// one.
        reserves: bool,
        holds_entry: bool,
        takes_buffer: bool,
        advanced: Length,
        entry: Address,
        has_room: bool,
        phase: bool,
        /// If it is allowed, it goes to this attachment and not to memory.
        is_handled: bool,
        attachment: Bits<4>,
    }

    /// An access to send, whose payload has been checked.
    pub struct Outgoing {
        header: Raw,
        inline: bool,
        address: Address,
        length: Bits<18>,
    }

    /// What the sequencer has just done that bears on an endpoint's interrupts.
    pub struct InterruptCause {
        endpoint: Endpoint,
        completed: bool,
        alarming: bool,
        /// It has refused another's access.
        refused: bool,
        moderated: bool,
        moderation: Moderation,
    }
}
