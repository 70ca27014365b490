//! The card's engines, and which commands and packets belong to each.

use crate::describe::{plain_codes, plain_records};
use crate::{Opcode, PacketKind};

plain_codes! {
    /// The parts of a card that a preset may leave out. A card without one drops its
    /// packets and the stores to its pages, and its commands are `BadCommand`.
    Engine: 3 {
        /// MPI's sends and receives: the matcher, eager messages and rendezvous.
        Messages,
        /// Reductions, and the schedules that a card runs by itself.
        Collectives,
        /// The user endpoints. Their atomics need the card's ALU, but no other engine.
        Endpoints,
        /// The example: `Ping` and `Pong`.
        Ping,
        /// Reductions among cards, where no switch aggregates.
        Accumulators,
        /// Cores that run users' programs for packets.
        Handlers,
    }
}

plain_records! {
    /// What the register `Capabilities` reads. The sizes of an engine that is left out are zero.
    Capabilities {
        /// Bit n is set if the card has `Engine` n.
        engines: u8[7],
        /// The ALUs of the card and of its switches take the small kinds of `Element`.
        small_elements: bool[1],
        /// The most nodes in a cluster.
        nodes: u16[16],
        /// Aggregation trees that can pass through the card.
        trees: u8[8],
        /// Packets that it may have given to one tree without their results.
        tree_credits: u8[8],
        /// Counters, and so schedules at once.
        counters: u8[8],
        /// Slots of each user endpoint. It has as many queues and free buffers.
        endpoint_slots: u8[8],
        /// Lines of each user endpoint's command ring.
        endpoint_lines: u8[8],
    }
    /// What the register `Rates` reads: what the card was built for.
    Rates {
        /// Its clock.
        clock_mhz: u32[32],
        /// Its link, each way.
        link_mbit_s: u32[32],
    }
}

impl Engine {
    /// Its name in a preset's file.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Its bit in `Capabilities.engines`.
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl Capabilities {
    pub const fn has(&self, engine: Engine) -> bool {
        self.engines & engine.bit() != 0
    }

    /// The most payload that can follow a user endpoint's command.
    pub const fn most_inline_bytes(&self) -> usize {
        self.endpoint_lines as usize * crate::LINE_BYTES / 2
    }
}

impl Opcode {
    /// A bit for each opcode that passes the test.
    pub fn mask(test: impl Fn(Self) -> bool) -> usize {
        Self::ALL.iter().filter(|&&opcode| test(opcode)).map(|&opcode| 1 << opcode as u8).sum()
    }

    /// The engine without which this is no command.
    pub const fn engine(self) -> Engine {
        match self {
            Self::SendInline | Self::Send | Self::Rts | Self::Credit => Engine::Messages,
            Self::Post | Self::Probe | Self::Claim | Self::Cancel => Engine::Messages,
            Self::RdmaRead | Self::Retire => Engine::Messages,
            Self::ReduceInline | Self::Reduce | Self::Combine | Self::Start => Engine::Collectives,
            Self::Ping => Engine::Ping,
            Self::Accumulate => Engine::Accumulators,
        }
    }
}

impl PacketKind {
    /// The engine that takes this kind.
    pub const fn engine(self) -> Engine {
        match self {
            Self::Eager | Self::Rts | Self::Credit | Self::RdmaRead | Self::Data => {
                Engine::Messages
            }
            Self::Contribution | Self::Result | Self::Operand => Engine::Collectives,
            Self::Request | Self::Reply => Engine::Endpoints,
            Self::Ping | Self::Pong => Engine::Ping,
            Self::Partial | Self::Addend => Engine::Accumulators,
        }
    }
}
