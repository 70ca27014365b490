//! Aggregation trees, and the schedules that a card runs by itself.

use crate::describe::plain_records;
use crate::{Element, Opcode, Operation, PacketKind};

/// The most trees that a switch can be built with, and the most counters for a card.
pub const MAX_TREES: usize = 8;
/// Cookie `COUNTER_COOKIES + n` names counter n. Its `Sent`, `RdmaReadDone` and `Reduced` add one
/// to that counter once their payload is in memory, and its `Matched` is dropped.
pub const COUNTER_COOKIES: u32 = 0xff_ff00;
/// A schedule starts at a multiple of this, and the card reads it in whole pages of this size.
pub const SCHEDULE_PAGE_BYTES: usize = 512;

/// Hands the description of the records of collectives to `$expand`.
#[macro_export]
macro_rules! collective_records {
    ($expand:ident) => {
        $expand! {
            /// Gives a vector to an aggregation tree, or to the card's own ALU. Gives `Reduced`.
            ///
            /// Every member of a tree must give the same operations, elements and lengths in the
            /// same order, or the tree stops for good. An empty vector is a barrier, and a vector
            /// that one member alone gives is a broadcast. Each packet holds one of the card's
            /// credits for that tree until its result is back. A packet that finds none waits,
            /// and so do the commands behind it.
            ReduceCommand {
                /// `ReduceInline`, `Reduce` or `Combine`.
                opcode: Opcode[4],
                /// As in `CommandHead`.
                words: u16[12],
                /// Below the number of trees that are built; zero for `Combine`.
                tree: u8[6] + {
                    /// Bit 3 of `element`.
                    small: element[3]
                },
                /// How to combine.
                operation: Operation[3],
                /// What the vector holds.
                element: Element[3],
                /// This card has no use for the result. Not for `Combine`.
                discards: bool[1],
                /// This card has no vector, and its packets are headers alone. Only for `Reduce`.
                abstains: bool[1],
                /// Zero.
                reserved: u32[17],
                /// Address for the result. It may equal `address`.
                result: u64[48],
                /// Bytes in the vector: any number for `And`, `Or` and `Xor`. Otherwise whole elements
                /// or pairs, or the last is undefined.
                length: u32[32],
                /// Address of the vector; unused when it is inline.
                address: u64[48],
                /// Comes back in `Reduced`.
                cookie: u32[24],
            }
            /// Starts a schedule: an array of command records in host memory, called steps, each
            /// with a `Trigger`. The card runs them in order, between the host's own commands and as
            /// that context's. Only that context's completions count. A
            /// step that is not yet due holds up its own schedule alone. Gives no completion.
            StartCommand {
                /// `Start`.
                opcode: Opcode[4],
                /// As in `CommandHead`.
                words: u16[12],
                /// The schedule's counter, which starts at zero. No running schedule may have it.
                counter: u8[8],
                /// If bit n is set, the schedule that now has counter n ends before this begins.
                after: u8[8],
                /// Zero.
                reserved: u64[64],
                /// Zero.
                spare: u32[32],
                /// Address of the first step. Its 9 lowest bits are taken as zero.
                address: u64[48],
            }
            /// The last word of a step. A step has no inline payload, whatever its `words` says.
            Trigger {
                /// Part of the command.
                command: u32[32],
                /// The step is due once the counter has reached this: once the counter less this,
                /// modulo 2^16, is below 2^15.
                threshold: u16[16],
                /// The schedule ends with this step.
                last: bool[1],
            }
            /// Header of `Contribution` and `Result`, which go from link to link by a tree's
            /// entries and are never routed.
            ///
            /// Once a switch holds a contribution from each child, and all agree in `last`,
            /// `bytes`, `operation` and `element`, it combines their payloads as a balanced binary
            /// tree over the port numbers: (0, 1), (2, 3) and so on, where a side with no payload
            /// passes the other side on. The outcome goes to its parent. The root sends it to its
            /// children as a `Result`, and every other switch hands that on to its own.
            CollectiveHeader {
                /// As in `PacketHead`.
                kind: PacketKind[4],
                /// As in `PacketHead`.
                last: bool[1],
                /// Size of this part of the vector. If all below abstain, no payload follows.
                bytes: u16[12],
                /// From the command.
                tree: u8[6] + {
                    /// Bit 3 of `element`.
                    small: element[3]
                },
                /// From the command.
                operation: Operation[3],
                /// From the command.
                element: Element[3],
                /// From the command. A switch sends zeros from here on.
                discards: bool[1],
                /// Zero.
                reserved: u32[17],
                /// As in `PacketHead`. The result goes to that context.
                origin: u16[16],
                /// Address for this part of the result.
                position: u64[48],
                /// From the command.
                cookie: u32[24],
            }
            /// What a switch knows of one tree. A store with no `children` frees the entry. Any
            /// other claims it, and is refused unless that tree is built and its entry is free.
            TreeEntry {
                /// Bit n is set if contributions come by port n.
                children: u16[16],
                /// The port towards the root.
                parent: u8[4],
                /// This switch is the root, and has no parent.
                is_root: bool[1],
                /// Whose entry it is.
                tree: u8[7],
                /// With over 16 ports, the rest of `parent`.
                more_parent: u8[2],
                /// Zero.
                reserved: u8[2],
                /// With over 16 ports, the rest of `children`.
                more_children: u64[48],
            }
        }
    };
}

collective_records!(plain_records);

impl TreeEntry {
    /// A root has no `parent`.
    pub fn new(tree: u8, children: crate::Ports, parent: Option<usize>) -> Self {
        let (is_root, parent) = (parent.is_none(), parent.unwrap_or(0) as u8);
        Self {
            children: children as u16,
            parent: parent % 16,
            is_root,
            tree,
            more_parent: parent / 16,
            reserved: 0,
            more_children: children >> 16,
        }
    }

    pub fn all_children(&self) -> crate::Ports {
        self.more_children << 16 | u64::from(self.children)
    }

    pub fn parent_port(&self) -> Option<usize> {
        (!self.is_root).then(|| usize::from(self.more_parent * 16 + self.parent))
    }
}
