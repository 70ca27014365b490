//! Reductions among cards, with no help from a switch.

use crate::describe::{plain_codes, plain_records};
use crate::{COUNTER_COOKIES, Element, Opcode, Operation, PacketKind};

/// A card's accumulators. A context may use accumulator n if it may start counter n.
pub const ACCUMULATORS: usize = 8;
/// The most rounds that an accumulator keeps.
pub const MAX_ROUNDS: usize = 15;
/// A receive with the cookie `ADDEND_COOKIES + n` gets its payload as `Addend` packets, and then
/// counts as one with `COUNTER_COOKIES + n`.
pub const ADDEND_COOKIES: u32 = COUNTER_COOKIES + ACCUMULATORS as u32;

/// Hands the description of the accumulators' codes to `$expand`.
#[macro_export]
macro_rules! accumulator_codes {
    ($expand:ident) => {
        $expand! {
            /// What an `AccumulateCommand` asks for.
            Accumulation: 2 {
                /// Loads a vector into the accumulator, takes it through the rounds that this
                /// context has added, and writes the outcome to `result`. The accumulator is in
                /// use until then, and takes neither this nor `AddRound`.
                Allreduce,
                /// Adds a round to those that this context has added, and empties its slot.
                AddRound,
                /// From now on each `Addend` for this counter is combined with what lies `vector`
                /// bytes after its `position`, modulo 2^48, and the outcome goes to `position`.
                Prepare,
            }
        }
    };
}

/// Hands the description of the accumulators' records to `$expand`.
#[macro_export]
macro_rules! accumulator_records {
    ($expand:ident) => {
        $expand! {
            /// Work for the accumulators. Gives `Reduced`.
            ///
            /// In each round an accumulator may send its vector to a slot of a peer's accumulator of
            /// the same number, and may then wait for a vector in its own slot for that round. A slot
            /// holds one, so a peer must not send the next before it has heard, perhaps through
            /// others, that the accumulator has reached that round. A vector of another length,
            /// operation or element is never taken.
            AccumulateCommand {
                /// `Accumulate`.
                opcode: Opcode[4],
                /// As in `CommandHead`.
                words: u16[12],
                /// For `AddRound`, the peer's network address. Otherwise the context's own.
                node: u16[16],
                /// Which one. For `Prepare`, which counter.
                accumulator: u8[3],
                /// What to do.
                action: Accumulation[2],
                /// How to combine.
                operation: Operation[3],
                /// What the vector holds.
                element: Element[3],
                /// This card has no use for the result.
                discards: bool[1],
                /// `vector` holds the bytes themselves, at most 8.
                immediate: bool[1],
                /// Bytes in the vector, at most 2,048 and otherwise as in `ReduceCommand`. Zero
                /// unless this is an `Allreduce`.
                length: u16[12],
                /// For `AddRound`: the rounds so far are forgotten.
                restarts: bool[1],
                /// For `AddRound`: the vector goes to the peer.
                sends: bool[1],
                /// For `AddRound`: one comes, and is combined with it.
                receives: bool[1],
                /// For `AddRound`: the one that comes takes its place instead.
                replaces: bool[1],
                /// Zero.
                reserved: u8[2] + {
                    /// Bit 3 of `element`.
                    small: element[3]
                },
                /// Address of the vector.
                vector: u64[64],
                /// Address for the result. It may equal `vector`.
                result: u64[48],
                /// Comes back in `Reduced`.
                cookie: u32[24],
                /// For `AddRound`: the round in which the peer receives.
                peer_round: u8[4],
            }
            /// Header of a `Partial`. It is dropped unless its `destination` has added rounds to that
            /// accumulator.
            PartialHeader {
                /// As in `PacketHead`.
                kind: PacketKind[4],
                /// Always set.
                last: bool[1],
                /// As in `PacketHead`.
                bytes: u16[12],
                /// From the command.
                accumulator: u8[3],
                /// Whose slot it is for.
                round: u8[4],
                /// From the command.
                operation: Operation[3],
                /// From the command.
                element: Element[4],
                /// Zero.
                reserved: u8[1],
                /// As in `PacketHead`.
                destination: u16[16],
                /// As in `PacketHead`.
                origin: u16[16],
            }
        }
    };
}

accumulator_codes!(plain_codes);
accumulator_records!(plain_records);

/// The counter of a receive with this cookie, if its payload comes as `Addend` packets.
pub fn addend_counter(cookie: u32) -> Option<usize> {
    let counter = cookie.checked_sub(ADDEND_COOKIES)? as usize;
    (counter < ACCUMULATORS).then_some(counter)
}
