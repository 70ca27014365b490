//! User endpoints: one engine for write, read, atomic and enqueue. `README.md` explains it.

mod bell;
mod doorway;
mod engine;
mod judge;
mod tables;
mod top;
mod updater;
mod windows;

pub use top::Endpoints;

use crate::cells::bundle;
use crate::records::{Address, Moderation, Raw};
use matchwire_spec::ENDPOINTS;
use rust_hdl_core::prelude::*;

/// The number of an endpoint, and a bit for each.
type Endpoint = Bits<2>;
type Each = Bits<ENDPOINTS>;
const _: () = assert!(ENDPOINTS == 1 << 2);

/// What an endpoint needs of the engine.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Chore {
    Command,
    /// Empty its tables.
    Clear,
    /// Tell it that its window is broken.
    Broken,
    /// Write its status.
    Report,
    /// The same, and then interrupt.
    Interrupt,
}

/// What the engine is working on.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Input {
    Order,
    Request,
    Reply,
}

bundle! {
    /// A chore. Its `Access` has the two ends swapped, as if it had come from the far one.
    pub struct Order {
        access: Raw,
        chore: Chore,
        /// The command bears its endpoint's token.
        authentic: bool,
        /// The word after the record.
        source: Address,
        head: Bits<8>,
    }

    /// An access to send, whose payload has been checked.
    pub struct Outgoing {
        header: Raw,
        inline: bool,
        address: Address,
        length: Bits<18>,
    }

    /// What the engine has just done that bears on an endpoint's interrupts.
    pub struct News {
        endpoint: Endpoint,
        noticed: bool,
        alarming: bool,
        /// It has refused another's access.
        refused: bool,
        moderated: bool,
        moderation: Moderation,
    }
}
