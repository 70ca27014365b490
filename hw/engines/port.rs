//! The one interface between an engine and the shell around it.

use super::{
    Calculation, Counted, Delivery, Diversion, DivertedBeat, HandlerRoom, VectorOperation,
};
use crate::cells::{BeatSink, BeatSource, Sink, Source};
use crate::dma::{Burst, ReadData, Region, Span};
use crate::host_port::{FaultReport, OwnSettings, Privileged, Settings, Store, WordStore};
use crate::link::Flit;
use crate::matching::Holdings;
use crate::records::{Context, JobTrace, MatchTrace, Raw};
use crate::sender::{Sent, Transfer};
use rust_hdl_core::prelude::*;

/// The packets of one virtual channel. A header stays in view until its payload has passed.
#[derive(Clone, Debug, Default, LogicInterface)]
#[join = "PacketSource"]
pub struct PacketSink<const DATA_BITS: usize> {
    pub header: Sink<Raw>,
    pub payload: BeatSink<DATA_BITS>,
}

#[derive(Clone, Debug, Default, LogicInterface)]
#[join = "PacketSink"]
pub struct PacketSource<const DATA_BITS: usize> {
    pub header: Source<Raw>,
    pub payload: BeatSource<DATA_BITS>,
}

/// All that an engine sees of the card. It links this to a `NullEngine` first, and then takes over
/// the streams that it has a use for.
#[derive(Clone, Debug, Default, LogicInterface)]
pub struct EnginePort<const DATA_BITS: usize, const DATA_BYTES: usize> {
    // From the host.
    pub settings: Signal<In, Settings>,
    pub own_settings: Signal<In, OwnSettings>,
    pub region: Signal<In, Region>,
    /// Each store to a register.
    pub privileged: Signal<In, Privileged>,
    /// Those with the engine's opcodes that are a record alone. The shell does those that send.
    pub commands: Sink<Raw>,
    /// The network address of the command's context.
    pub command_origin: Signal<In, Bits<16>>,

    // Packets in: those of the engine's kinds, by virtual channel. A `destination` names a
    // context that is built.
    pub match_in: PacketSink<DATA_BITS>,
    pub request_in: PacketSink<DATA_BITS>,
    pub data_in: PacketSink<DATA_BITS>,
    pub collective_in: PacketSink<DATA_BITS>,

    // Packets out.
    /// Whole packets, for the `Request` channel.
    pub requests: BeatSource<DATA_BITS>,
    /// For the `Data` channel, and only while the engine has the request that it answers. The shell
    /// reads the payload by DMA. Once `ready`, it stays so until it is given one.
    pub replies: Source<Transfer>,

    // Completions, and payloads that go to memory as they came.
    pub deliveries: Source<Delivery>,

    // DMA of the engine's own. Nothing checks these addresses.
    pub reads: Source<Burst>,
    /// For every engine, so each goes by its `read_id`.
    pub read_valid: Signal<In, Bit>,
    pub read_data: Signal<In, ReadData<DATA_BITS>>,
    /// These pass even a full completion queue. The beats follow once the span is taken.
    pub writes: Source<Span>,
    pub write_beats: BeatSource<DATA_BITS>,
    /// Stops the shell's own writes, until the host has answered all and so `all_written` is high.
    pub fencing: Signal<Out, Bit>,
    pub all_written: Signal<In, Bit>,

    /// High at least once in 15 cycles for as long as the engine has work that it can do.
    pub busy: Signal<Out, Bit>,
    /// `None` in most cycles.
    pub fault: Signal<Out, FaultReport>,

    // The rest has no arbiter, so each part serves one engine. This is the messages engine's.
    /// What the driver stores in the mailbox.
    pub handovers: Sink<Raw>,
    pub handover_owner: Signal<In, Context>,
    /// The cookie of each transfer that was to be announced, once it has left.
    pub sent: Sink<Sent>,
    pub holdings: Signal<Out, Holdings>,
    pub trace_valid: Signal<Out, Bit>,
    pub trace: Signal<Out, MatchTrace>,

    // The collectives engine's.
    /// Commands of the card's own, and the counters that their completions have just raised.
    pub steps: BeatSource<DATA_BITS>,
    pub step_owner: Signal<Out, Context>,
    pub counted: Signal<In, Counted>,
    /// The packets that commands send, before and after the engine has seen them.
    pub commanded: Sink<Flit<DATA_BITS>>,
    pub onward: Source<Flit<DATA_BITS>>,
    /// Vectors for the card's ALU. The operation holds still for each.
    pub operands: BeatSource<DATA_BITS>,
    pub vector_operation: Signal<Out, VectorOperation>,

    // The endpoints engine's.
    /// Stores to the endpoints' pages.
    pub stores: Sink<Store<DATA_BITS, DATA_BYTES>>,
    /// Words for the card's ALU, one at a time.
    pub calculations: Source<Calculation>,
    pub calculated: Signal<In, Bit>,
    pub result: Signal<In, Bits<64>>,
    /// Accesses for the handlers. Nothing can stop them, so each needs `handler_room` first.
    pub diversion: Signal<Out, Diversion>,
    pub diversion_beat: Signal<Out, DivertedBeat<DATA_BITS>>,
    pub handler_room: Signal<In, HandlerRoom>,

    // The handlers engine's.
    /// The other ends of the last three.
    pub diverted: Signal<In, Diversion>,
    pub diverted_beat: Signal<In, DivertedBeat<DATA_BITS>>,
    pub room: Signal<Out, HandlerRoom>,
    /// Each word that is stored to the handlers' pages.
    pub handler_store: Signal<In, WordStore>,
    pub cycle_count: Signal<In, Bits<32>>,
    /// Whole packets, for the `Data` channel.
    pub supplies: BeatSource<DATA_BITS>,
    pub job_valid: Signal<Out, Bit>,
    pub job: Signal<Out, JobTrace>,
}
