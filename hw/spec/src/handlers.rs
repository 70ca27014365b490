//! Packet handlers: a user's programs, on RV32IM cores in the card's data path.

use crate::describe::{plain_codes, plain_records};
use crate::{COUNTER_COOKIES, Element, Operation, RECORD_BYTES};

/// The most cores that a card can be built with.
pub const MAX_HANDLER_CORES: usize = 16;
/// Attachments of each context.
pub const ATTACHMENTS: usize = 16;
/// An `Attachment`, and then the arguments that each of its jobs is given.
pub const ATTACHMENT_BYTES: usize = 2 * RECORD_BYTES;

/// Where a context's attachments lie in its pages. These and the next three are write only.
pub const ATTACHMENT_PAGE: u32 = 0x8000;
/// A word for each attachment: the events that the host has taken in all, modulo 2^16.
pub const EVENTS_TAKEN: u32 = ATTACHMENT_PAGE + (ATTACHMENTS * ATTACHMENT_BYTES) as u32;
/// Takes a `LoadTarget`.
pub const LOAD_TARGET: u32 = EVENTS_TAKEN + 8 * ATTACHMENTS as u32;
/// Stores here go to the page of code or state that `LOAD_TARGET` names.
pub const LOAD_PAGE: u32 = 0x9000;

/// A core's own memory, in a handler's address space. Code is at 0, and can only be fetched.
pub const LOCAL_BASE: u32 = 0x1000_0000;
/// It starts with the `HandlerJob`, the attachment's arguments and the payload.
pub const LOCAL_BYTES: usize = 8192;
/// The attachment's state, which all its jobs share.
pub const STATE_BASE: u32 = 0x2000_0000;
/// The same again, for words. A load adds `Operand` to the word, and gives what that held.
pub const ADD_BASE: u32 = 0x3000_0000;
/// The same, but the word becomes `Operand`.
pub const SWAP_BASE: u32 = 0x4000_0000;
/// Each `CoreRegister`, 4 bytes apart.
pub const CORE_REGISTER_BASE: u32 = 0x5000_0000;
/// State is given out in multiples of this.
pub const STATE_GRAIN_BYTES: usize = 256;

/// An `RdmaRead` or a `Data` packet with the cookie `HANDLER_COOKIES + n` is for attachment n, if
/// the card has handlers.
pub const HANDLER_COOKIES: u32 = COUNTER_COOKIES - ATTACHMENTS as u32;
/// Set in the cookie of each access that a handler makes. Below it are the order's `tag`, and in
/// the low four bits the attachment's number. On a card with handlers, a request with this bit that
/// is a whole chain by itself does not disturb a chain of its sender's that is under way.
pub const HANDLER_ACCESS: u16 = 1 << 14;

/// Accesses that can wait for a core, as can as many replies; and RDMA reads.
pub const DIVERTED_PACKETS: usize = 4;
pub const WAITING_READS: usize = 16;
/// Orders that can wait once they are allowed, and reads and vectors that can be on their way in.
pub const WAITING_MOVES: usize = 16;
pub const WAITING_LANDINGS: usize = 64;
/// Packets of the handlers' that can wait for each virtual channel.
pub const OUTBOX_PACKETS: usize = 3;

/// The most data in a `HandlerEvent`.
pub const EVENT_DATA_BYTES: usize = 24;
/// Slots in an attachment's ring of events.
pub const EVENT_RING_SLOTS: usize = 1024;
/// A `Tell` is lost if so many are in use.
pub const SLOTS_FOR_TELLING: usize = 896;
/// So is a `Faulted` if so many are, which leaves the rest to `Finished`.
pub const SLOTS_FOR_FAULTS: usize = 960;
/// Once the link has taken no request of a handler's for so many cycles, a request or `Process` that
/// finds the handlers busy is refused as `QueueFull`. And while a reply or `Data` finds no core,
/// orders to send are `Blocked`. Handlers might otherwise wait for each other for ever.
pub const BLOCKED_CYCLES: usize = 16384;

/// The code that each core of such a card holds, for all contexts.
pub const fn handler_code_bytes(cores: usize) -> usize {
    if cores > 4 { 2048 * cores } else { 8192 }
}

/// The state of all its contexts.
pub const fn handler_state_bytes(cores: usize) -> usize {
    16384 * cores
}

/// Hands the description of the handlers' codes to `$expand`.
#[macro_export]
macro_rules! handler_codes {
    ($expand:ident) => {
        $expand! {
            /// What a handler runs for. A *job* is one run, for one packet.
            JobKind: 8 {
                /// A `Write` into an attached slot. It changes no memory and gives no completion
                /// entry by itself. The packets of a chain are one message.
                Written,
                /// An `Enqueue` for an attached queue, which needs no free buffer.
                Enqueued,
                /// The `Reply` to one of the attachment's own accesses. `offset` starts at the
                /// order's `value`.
                Replied,
                /// A `Data` packet. Its `offset` is its `position` less the attachment's `base`, and
                /// it is the first if that is zero. The last job gives `RdmaReadDone`.
                Received,
                /// A packet's worth of an `RdmaRead`, which the job must `Supply`. `value` is the
                /// address in the RTS. The last job gives `Sent`.
                Sending,
                /// A packet's worth of a `Process`. It has no payload. The last job gives `Finished`,
                /// after every earlier job of the attachment.
                Outgoing,
                /// The same for a `Process` with `notify`.
                Query,
            }
            /// What a `HandlerOrder` asks for.
            HandlerAction: 4 {
                /// From the region at `offset` to `local`, which must be a multiple of 4. The last
                /// word is filled with zeros. It sees all earlier writes, unless the job is
                /// `Sending`. The handler goes on meanwhile.
                Read,
                /// From `local` to the region at `offset`.
                Write,
                /// The vector at `local` becomes its combination with the one at the local address
                /// `offset`. Both are multiples of 4, and `bytes` of the element's size. The vectors are
                /// the same or do not overlap. The handler goes on meanwhile.
                Combine,
                /// Gives an event, whose `data` is the order's from its fifth byte on.
                Tell,
                /// Sends an `Enqueue` of the bytes at `local`. It is answered only if it is refused.
                Enqueue,
                /// The same for a `Write`.
                Put,
                /// Sends a `Read` of `length` bytes.
                Get,
                /// Sends the `Data` packet of a `Sending` job from `local`, always `in_turn`. `bytes`
                /// must be the job's, and it must not have had its turn.
                Supply,
            }
            /// A core's registers. Only whole words are allowed, and only `Lost` can be loaded. All
            /// are zero when a job starts.
            ///
            /// A job's *elders* are those of the same attachment and peer that started before it and
            /// have not ended. For an `Outgoing` job or a `Query` they are those of any peer.
            CoreRegister: 4 {
                /// The first word of a `HandlerOrder`. A store gives the order, and takes until the
                /// core's memory has been read for it.
                Order,
                /// Its second word.
                Order1,
                /// Its third.
                Order2,
                /// Its fourth.
                Order3,
                /// Its fifth.
                Order4,
                /// Its sixth.
                Order5,
                /// Its seventh.
                Order6,
                /// Its last.
                Order7,
                /// For `ADD_BASE` and `SWAP_BASE`.
                Operand,
                /// A message's first job has done its header. Its end says so too.
                HeaderDone,
                /// A store takes until no elder has a header to do.
                AwaitHeader,
                /// The same until every elder has ended.
                AwaitElders,
                /// The same until each `Read` and `Combine` of this job is over.
                AwaitTransfers,
                /// 1 if the job's last order was a `Tell` that found no room.
                Lost,
            }
            /// How a job has ended.
            Ending: 4 {
                /// By `ecall`.
                Returned,
                /// It has jumped outside its code, or to no multiple of 4.
                BadJump,
                /// What it fetched is not in RV32IM, or is `ebreak`.
                BadInstruction,
                /// A load or store was misaligned, or outside its own memory and state.
                BadAccess,
                /// It has used up its `budget`. The attachment is stopped.
                Endless,
                /// An order was malformed, or for one of the context's `Strangers`.
                BadOrder,
                /// An order has left the attachment's region, or the card's.
                OutsideRegion,
                /// It was not run, since its attachment is stopped. That gives no `Faulted`.
                Skipped,
                /// It could not send for `BLOCKED_CYCLES`, and its core was needed.
                Blocked,
            }
            /// What a `HandlerEvent` tells. The first four are for a `Tell` to choose from.
            HandlerEventKind: 8 {
                /// A completion, whose `data` is the handler's own.
                Completed,
                /// Text for the owner's output.
                Printed,
                /// Some of the state, in answer to a `Query`.
                State,
                /// The far card has refused one of the handler's accesses.
                Refused,
                /// The data is a `HandlerFault`, and `bytes` is zero.
                Faulted,
                /// A `Process` is over.
                Finished,
            }
        }
    };
}

/// Hands the description of the handlers' records to `$expand`.
#[macro_export]
macro_rules! handler_records {
    ($expand:ident) => {
        $expand! {
            /// A program, and all that it may reach. Store it only while it has no job.
            ///
            /// Code and state count from the start of the context's share of each. A range that
            /// passes the end of that share is taken to be empty.
            Attachment {
                /// The address of the host memory that it may read and write.
                region: u64[48],
                /// The instructions that one job may execute.
                budget: u16[16],
                /// The size of that memory.
                region_bytes: u32[32],
                /// In words of 4 bytes.
                code_start: u16[13],
                /// With none, nothing is attached, as after reset: packets for it are dropped, and
                /// those of MPI are a `Handler` fault. A store of this word ends a stop.
                code_words: u16[14],
                /// The user endpoint that its accesses come from.
                endpoint: u8[2],
                /// Zero.
                reserved: u8[3],
                /// The address of its ring of events, in units of 64 bytes. With 0 it has none, and a
                /// job that fails is a `Handler` fault. A store of this word starts the ring afresh.
                events: u64[42],
                /// In units of `STATE_GRAIN_BYTES`, as is the next.
                state_start: u16[10],
                /// The size of its state.
                state_grains: u16[11],
                /// Zero.
                spare: bool[1],
                /// The low bits of the address that a receive with its cookie has posted.
                base: u32[32],
            }
            /// Where stores to `LOAD_PAGE` go. Those past the end of the context's share are dropped.
            LoadTarget {
                /// Of 4,096 bytes, within that share.
                page: u8[6],
                /// It is state, and not code.
                is_state: bool[1],
            }
            /// What a job finds at the start of its core's memory. The rest of that memory, and its
            /// registers, hold nothing that another context has had since reset. It starts at
            /// address 0.
            HandlerJob {
                /// The size of this packet's payload.
                bytes: u16[16],
                /// The network address at the other end.
                peer: u16[16],
                /// Why it runs.
                kind: JobKind[8],
                /// The first packet of its message.
                first: bool[1],
                /// The last.
                last: bool[1],
                /// Zero.
                reserved: u8[6],
                /// The user endpoint at the other end.
                endpoint: u8[8],
                /// For `Replied`, the `Refusal`.
                refusal: u8[8],
                /// Where this packet's payload belongs, in its slot or message.
                offset: u64[48],
                /// For `Replied`, the order's.
                tag: u16[16],
                /// From the `Access`.
                value: u64[64],
                /// Bytes in the whole access or message. Zero for `Received`.
                length: u32[32],
                /// The card's `cycle_count` pin, as the job was given its core.
                time: u32[32],
            }
            /// What a handler asks of the card. One that is malformed ends the job.
            HandlerOrder {
                /// What to do.
                action: HandlerAction[4],
                /// It waits until each elder has ended, or has given such an order itself.
                in_turn: bool[1],
                /// The size of the payload, at most 2,048. For `Tell`, that of the data, at most 24.
                bytes: u16[12],
                /// For `Tell`, the `HandlerEventKind`.
                event: u8[2],
                /// An offset in the core's memory.
                local: u16[13],
                /// The network address that an access goes to.
                peer: u16[16],
                /// As in `Access`, and so are the next three.
                endpoint: u8[2],
                /// The queue there.
                queue: u8[4],
                /// The slot there.
                slot: u8[5],
                /// A `Put` gives a completion entry there.
                notify: bool[1],
                /// Zero.
                reserved: u8[4],
                /// In the region, or in the peer's slot.
                offset: u64[48],
                /// For `Combine`.
                operation: Operation[3],
                /// For `Combine`.
                element: Element[3],
                /// Comes back in any `Replied` job.
                tag: u16[10],
                /// As in `Access`.
                value: u64[64],
                /// That of the peer's slot.
                key: u32[24],
                /// Zero.
                spare: u8[8],
                /// For `Get`, at most 65,536.
                length: u32[32],
            }
            /// One slot of an attachment's ring, written after all that its job has written before.
            HandlerEvent {
                /// What has happened.
                kind: HandlerEventKind[8],
                /// How much of the data counts.
                bytes: u8[8],
                /// The job's.
                peer: u16[16],
                /// The first 8 bytes of the data.
                data: u64[64],
                /// The next 8.
                more_data: u64[64],
                /// The last 8.
                last_data: u64[64],
                /// Events that have found no room so far, modulo 2^16.
                lost: u16[16],
                /// Zero.
                reserved: u16[15],
                /// As in `CompletionEntry`.
                phase: bool[1],
            }
            /// The data of a `Faulted` event.
            HandlerFault {
                /// The address of the instruction.
                pc: u32[32],
                /// For `BadAccess` its address, and for an order that of the order's register.
                address: u32[32],
                /// What was wrong.
                ending: Ending[4],
            }
            /// What the pin `job_data` tells of each job as it ends.
            JobTrace {
                /// Its context.
                owner: u8[6],
                /// Its attachment's number.
                attachment: u8[4],
                /// The core that ran it.
                core: u8[4],
                /// How it has ended.
                ending: Ending[4],
                /// Those that it has executed.
                instructions: u16[16],
                /// For which it has had its core.
                cycles: u32[30],
            }
        }
    };
}

handler_codes!(plain_codes);
handler_records!(plain_records);

/// The attachment that a packet with this cookie is for, if any.
pub fn attachment_of(cookie: u32) -> Option<u8> {
    (HANDLER_COOKIES..COUNTER_COOKIES).contains(&cookie).then(|| (cookie - HANDLER_COOKIES) as u8)
}

/// Where an attachment lies in its context's pages.
pub const fn attachment_offset(number: u8) -> u32 {
    ATTACHMENT_PAGE + number as u32 * ATTACHMENT_BYTES as u32
}
