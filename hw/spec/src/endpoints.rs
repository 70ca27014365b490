//! User endpoints: four primitives that reach into another process, and the tables that guard it.

use crate::describe::{plain_codes, plain_records};
use crate::{COMMAND_RING_BYTES, Element, PacketKind};

/// User endpoints of each context.
pub const ENDPOINTS: usize = 4;
/// The command ring of user endpoint 0. The others follow, a page each.
pub const ENDPOINT_PAGES: u32 = 0x4000;
/// The most bytes that one `Access` moves, so that endpoints take turns often.
pub const MAX_ACCESS_BYTES: usize = 65536;
/// Registers that each slot has.
pub const SLOT_REGISTERS: usize = 8;
/// An entry of a queue: room for a short message, then an `EndpointCompletion`.
pub const QUEUE_ENTRY_BYTES: usize = 64;
/// An `Enqueue` of at most this much lands in its entry, and a longer one in a free buffer.
pub const SHORT_MESSAGE_BYTES: usize = 32;
/// The largest key.
pub const MAX_KEY: u32 = (1 << 24) - 1;

/// Where the command ring of a user endpoint lies in the card's address space.
pub const fn endpoint_page(endpoint: u8) -> u32 {
    ENDPOINT_PAGES + endpoint as u32 * COMMAND_RING_BYTES as u32
}

/// Hands the description of the codes of user endpoints to `$expand`.
#[macro_export]
macro_rules! endpoint_codes {
    ($expand:ident) => {
        $expand! {
            /// What an `Access` does. The first four cross the network. The others set the
            /// endpoint's own tables.
            Verb: 4 {
                /// Writes the payload into a slot. With no payload it writes the first `length`
                /// bytes of `value`, at most 8.
                Write,
                /// Reads `length` bytes of a slot, to the offset `value` in the requester's segment. It
                /// sees every earlier write. Until it is answered, any later access may pass it, and
                /// so may its own completion entry.
                Read,
                /// Updates one aligned element of a slot with `value`, and answers with what it
                /// held. `length` is the element's size. If no bit would change, it writes nothing.
                Atomic,
                /// Adds a message of at most one packet to `queue`. It needs no slot.
                Enqueue,
                /// `slot` becomes the `Extent` in `value`, from `offset` in the segment, with `key`.
                SetSlot,
                /// That `register` of `slot` becomes the low 32 bits of `value`.
                SetRegister,
                /// `queue` starts afresh in the `Extent` in `value`, from `offset` in the segment.
                /// It must be aligned to its entries, of which it has a power of two up to 32,768.
                /// `confirm` is ignored.
                SetQueue,
                /// `value` entries have been taken from `queue` in all, modulo 2^16.
                Taken,
                /// The `Extent` in `value`, from `offset` in the segment, joins the queue of free
                /// buffers. It must have room for a whole packet.
                Free,
                /// `value` is the endpoint's `Moderation`.
                Moderate,
                /// Runs attachment `queue` for each packet's worth of `length` bytes from `offset`,
                /// on their way out to `destination`. `Malformed` if the card has no handlers.
                Process,
            }
            /// Where in its slot an access starts. A register advances by the low 32 bits of
            /// `value`, modulo 2^32, with the last packet.
            Addressing: 2 {
                /// At `offset`.
                Absolute,
                /// At `offset` plus the register. A write is then at most one packet.
                Relative,
                /// As `Relative`, and then the register advances.
                Deposit,
                /// As `Absolute`, and then the register advances. A completion entry is given only
                /// if that brings it to zero.
                Tally,
            }
            /// What an `Atomic` leaves in memory. The arithmetic is that of `Operation`.
            Atomic: 3 {
                /// The sum of the element and `value`.
                Sum,
                /// The smaller.
                Min,
                /// The larger.
                Max,
                /// `value`.
                Swap,
                /// `value`, if the element has the same bits as the payload. No other atomic has a
                /// payload.
                CompareSwap,
                /// Bitwise.
                And,
                /// Bitwise.
                Or,
                /// Bitwise.
                Xor,
            }
            /// Why a card did not do an access. The first that applies is given.
            Refusal: 4 {
                /// It was done.
                None,
                /// The command lacks its endpoint's token.
                WrongToken,
                /// A code that has no name, sizes that disagree or pass their limits, or a command
                /// for a slot or queue that is not built.
                Malformed,
                /// One end has not opened the connection, or the endpoint there is closed.
                ClosedChannel,
                /// The slot has another key, or does not allow this.
                WrongKey,
                /// Some byte of the whole access lies outside the slot, or the segment.
                OutOfBounds,
                /// An atomic's element, or a queue, is not aligned.
                Misaligned,
                /// The queue has no room for the completion entry or free buffer, or is not open to
                /// others.
                QueueFull,
                /// The message is not short, and there is no free buffer.
                NoBuffer,
                /// A store of part of a word, or of a `bytes` above a packet's. The command ring
                /// ignores all stores until it is opened again.
                BrokenWindow,
            }
            /// What an `EndpointCompletion` tells.
            NoticeKind: 3 {
                /// Another endpoint has written into a slot.
                Written,
                /// It has begun to read one.
                Read,
                /// It has done an atomic there.
                Updated,
                /// It has sent a message.
                Enqueued,
                /// An access of this endpoint's has been done or refused. Only queue 0 gets these,
                /// and it gets no others. One that finds no room is lost, and counts as a fault.
                Answered,
            }
        }
    };
}

/// Hands the description of the records of user endpoints to `$expand`.
#[macro_export]
macro_rules! endpoint_records {
    ($expand:ident) => {
        $expand! {
            /// The command of a user endpoint, the header of the `Request` that it becomes, and
            /// that of the `Reply`.
            ///
            /// The host stores it and its payload as it does a `CommandHead`. It may be as many
            /// lines ahead of `Status.head` as the command ring is built with, and a payload may
            /// take half of them. Accesses between two endpoints take effect in order, but for a
            /// `Read`. A reply swaps the two ends, echoes `cookie` and `length`, and has zeros in
            /// the fields that say nothing of it.
            ///
            /// The packets of an access are a chain, and so are accesses that `more` and `continues`
            /// join. With `notify`, a chain's first packet reserves room for the completion
            /// entry, which its last gives. Once a packet is refused, so is the rest of its chain,
            /// for the same reason. So an access that is refused changes no memory, unless its slot
            /// or connection is closed while it arrives. It is always answered.
            Access {
                /// As in `PacketHead`. Ignored in a command.
                kind: PacketKind[4],
                /// The same.
                last: bool[1],
                /// Payload that follows. A command's is all of its `length`, or none.
                bytes: u16[12],
                /// What to do.
                verb: Verb[4],
                /// The endpoint that it goes to.
                endpoint: u8[2],
                /// The one that it comes from. Ignored in a command.
                sender: u8[2],
                /// The queue there for the completion entry, not 0. In a reply, the `Refusal`.
                queue: u8[4],
                /// Give a completion entry there, as an `Enqueue` always does.
                notify: bool[1],
                /// Answer, as a `Read` or `Atomic` always is. The payload has then been read.
                confirm: bool[1],
                /// The command's payload is 8 bytes: the offset in the segment of the real one,
                /// which the card reads by DMA.
                indirect: bool[1],
                /// As in `PacketHead`.
                destination: u16[16],
                /// As in `PacketHead`. In a command, the endpoint's token.
                origin: u16[16],
                /// One of the endpoint's slots.
                slot: u8[5],
                /// It is in one chain with the sender's last access to that node. Not for `Enqueue`.
                continues: bool[1],
                /// One of the slot's registers.
                register: u8[3],
                /// Must be `Absolute` for `Enqueue`.
                addressing: Addressing[2],
                /// Which packet of its access this is. Ignored in a command.
                packet: u8[5],
                /// Must be the slot's.
                key: u32[24],
                /// For `Atomic`.
                atomic: Atomic[3],
                /// For `Atomic`.
                element: Element[3],
                /// Comes back in the answer.
                cookie: u16[16],
                /// Bytes in the whole access, at most 65,536.
                length: u32[17],
                /// The next access `continues` this one, with the same `endpoint`, `queue` and `notify`.
                more: bool[1],
                /// In the slot. In a reply, the request's `value`.
                offset: u64[48],
                /// As the verb says, and it is in the completion entry too. In a reply, what an
                /// atomic's element held; or else the register as it was, unless addressing is
                /// `Absolute`.
                value: u64[64],
            }
            /// The second half of a queue's entry, written after the memory that it announces.
            EndpointCompletion {
                /// From the `Access`: the request, the reply, or a command that went no further.
                value: u64[64],
                /// Where a request started in its slot, or the offset in the segment of the free
                /// buffer that it took. Otherwise zero.
                offset: u64[48],
                /// The network address at the other end.
                node: u16[16],
                /// From the `Access`.
                length: u32[18],
                /// From the `Access`.
                cookie: u16[16],
                /// The endpoint at the other end.
                endpoint: u8[2],
                /// From the `Access`.
                slot: u8[6],
                /// From the `Access`.
                register: u8[3],
                /// What happened.
                kind: NoticeKind[3],
                /// For `Answered`.
                refusal: Refusal[4],
                /// Zero.
                reserved: u16[12],
                /// Zero.
                spare: u64[63],
                /// As in `CompletionEntry`.
                phase: bool[1],
            }
            /// The size of a slot, queue or buffer, and what others may do with it.
            Extent {
                /// In bytes.
                size: u64[48],
                /// A slot may be read. An atomic needs this and the next.
                readable: bool[1],
                /// A slot may be written.
                writable: bool[1],
                /// A queue's completion entries raise interrupts.
                interrupts: bool[1],
                /// If the card has handlers, each packet of a `Write` into the slot or an `Enqueue`
                /// for the queue becomes a job, once it is allowed. For queue 0, so does each of a
                /// `Reply` whose cookie has `HANDLER_ACCESS`. It waits while the handlers are busy.
                handled: bool[1],
                /// For those jobs. A reply's cookie names its own.
                attachment: u8[4],
            }
            /// When an endpoint's completion entries raise an interrupt. A fault of its own raises
            /// one at once, and an access that it refuses raises none.
            Moderation {
                /// Once so many have come since the last interrupt.
                completions: u8[8],
                /// Or so many cycles after the first of them.
                cycles: u16[16],
            }
            /// The word that the card writes to `StatusWords` whenever an endpoint's `head` passes a
            /// quarter of its command ring, or `refused` grows. For an interrupt it writes it there
            /// and then to `InterruptWords`. Every field wraps.
            Status {
                /// Lines of the command ring that the card has finished with.
                head: u8[8],
                /// Interrupts raised.
                interrupts: u16[16],
                /// Accesses of this endpoint's that were refused, here or there.
                faults: u32[20],
                /// Accesses of others that were refused here.
                refused: u32[20],
            }
            /// What is stored to a register of the user endpoints.
            Indexed {
                /// As the register says.
                value: u64[48],
                /// The node or endpoint that it is for.
                index: u16[16],
            }
        }
    };
}

endpoint_codes!(plain_codes);
endpoint_records!(plain_records);

impl Verb {
    /// Whether it crosses the network.
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Write | Self::Read | Self::Atomic | Self::Enqueue)
    }
}

/// The bit of a node's `Connections` that joins our endpoint `own` to its endpoint `far`.
pub const fn connection_bit(own: u8, far: u8) -> u16 {
    1 << (own as usize * ENDPOINTS + far as usize)
}
