//! The depths of the hardware's pipelines, in clock cycles, fitted so that the benchmarks agree
//! with the `rtl` backend.

/// From a store's last beat to its effect on the command ring or a register.
pub const STORE: u64 = 1;
/// Between one store and the next.
pub const STORE_INTERVAL: u64 = 2;
/// From a load to its answer.
pub const LOAD: u64 = 3;
/// From the answer to a DMA read to its data being ready to send.
pub const COMPLETION: u64 = 3;
/// From one command to the next, besides its search and the beats of its record.
pub const COMMAND_INTERVAL: u64 = 2;
/// From a command or an RDMA read to its first DMA read.
pub const READ: u64 = 5;
/// From one DMA read to the next.
pub const READ_INTERVAL: u64 = 2;
/// From a packet being ready to its first beat on the link, besides the beats of its header.
pub const TRANSMIT: u64 = 12;
/// From a packet being ready to the card's own receiver having its first beat.
pub const LOOP: u64 = 18;
/// Between long packets. It shows where no slower link hides it: in a narrow card, or looped back.
pub const SENDER_GAP: u64 = 5;
/// From a beat leaving a buffer to the far end's use of its credit, besides the wire.
pub const CREDIT: u64 = 6;
/// From a gap in the sequence to the first beat of its replay, besides the wire both ways.
pub const REPLAY: u64 = 14;
/// Through the switch, once it has the header.
pub const SWITCH: u64 = 9;
/// More through the switch, for a packet that has choices.
pub const SELECT: u64 = 1;
/// More through the switch, for a reduction, besides an `ALU` for each level of its tree of them.
pub const AGGREGATE: u64 = 7;
/// More through the switch, for a result from above.
pub const RELAY: u64 = 3;
/// From one packet's end to the next packet's start, in the switch's ALUs.
pub const GATHER_INTERVAL: u64 = 4;
/// From a completion's write to the step that its count lets go.
pub const TRIGGER: u64 = 6;
/// From a header's last beat on the link to the receiver looking at it.
pub const RECEIVE: u64 = 8;
/// From one packet's end to the next packet's start, in the receiver.
pub const PACKET_INTERVAL: u64 = 1;
/// The same after a packet that is searched for.
pub const MESSAGE_INTERVAL: u64 = 2;
/// More after a user endpoint's packet, for each write that it causes.
pub const ENDPOINT_WRITE: u64 = 3;
/// For which a user endpoint's command keeps the sequencer from arriving packets.
pub const ENDPOINT_COMMAND: u64 = 4;
/// One search of a queue.
pub const MATCH: u64 = 9;
/// From one search to the next.
pub const MATCH_INTERVAL: u64 = 3;
/// The same after an unexpected eager message, whose answer leads to three writes.
pub const BUFFER_INTERVAL: u64 = 7;
/// How far the matcher may be behind with its searches before the next waits.
pub const LINED_UP: u64 = 6;
/// From a payload or a completion being ready to its DMA write.
pub const WRITE: u64 = 8;
/// From one completion of the messages engine to the next.
pub const COMPLETION_INTERVAL: u64 = 3;
/// From one command of a user endpoint to the next, besides the beats of its record.
pub const ACCESS_INTERVAL: u64 = 7;
/// From an inline payload's end to the effect of a command that it held up.
pub const RESUME: u64 = 21;
/// From the receiver looking at a user endpoint's packet to its verdict.
pub const ACCESS_CHECK: u64 = 1;
/// More for the answer to an atomic's read, through the ALU.
pub const UPDATE: u64 = 12;
/// For the accumulators to choose their next job, and more if that goes on to another round.
pub const CHOICE: u64 = 1;
pub const ROUND: u64 = 1;
/// One pass of a vector, besides its beats; and more if it has any.
pub const PASS: u64 = 2;
pub const ALU: u64 = 8;
/// From the end of a job to its outcome being ready to write.
pub const OUTCOME: u64 = 3;
/// From the receiver looking at a packet until the handlers' scheduler can; and for a user endpoint's.
pub const TO_HANDLERS: u64 = 1;
pub const DIVERT: u64 = 4;
/// From one packet's end to the next packet's start, if the user endpoints divert them.
pub const DIVERT_INTERVAL: u64 = 3;
/// By which `TRANSMIT` is less for a handler's packet, which passes no sender.
pub const PAST_SENDER: u64 = 4;
/// How far the mover may be ahead of PCIe with its writes.
pub const WRITES_AHEAD: u64 = 32;
/// Through the queue of a switch's output.
pub const OUTPUT_QUEUE: u64 = 2;
/// By which a switch's input is free before a busy link needs the next packet. So a sender that moves on
/// to another busy output comes just too late for its turn there.
pub const RUN_AHEAD: u64 = 1;
