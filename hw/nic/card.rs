use super::counters::Counters;
use super::idle::IdleDetector;
use super::loopback::Loopback;
use super::receive::Receive;
use super::transmit::Transmit;
use crate::cells::{Beat, PacketMerge, Source, constant, each};
use crate::dma::{AxiManager, Burst, MemoryPort, Region, Span, WriteData};
use crate::engines::{Calculation, Combiner, Delivery, Engines, PacketSource, Slot};
use crate::host_port::{AxiSubordinate, FaultReport, HostPort, Store};
use crate::link::{Flit, LinkIn, LinkOut, Port};
use crate::records::{Fault, JobTrace, MatchTrace, Raw};
use crate::sender::{Sent, Transfer};
use matchwire_spec::{Engine, Preset, VirtualChannel};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The whole card: the engines, and the shell that joins them to the host and the link.
#[derive(LogicBlock, SmartDefault)]
pub struct Nic<
    // The width of a beat.
    const DATA_BITS: usize,
    // The same in bytes.
    const DATA_BYTES: usize,
    // The same in 64-bit words.
    const DATA_WORDS: usize,
    // log2 of the beats in all command rings.
    const RING_ROW_BITS: usize,
    // log2 of the DMA reads that a sender keeps in flight.
    const READ_TAG_BITS: usize,
    // log2 of the contexts, plus one.
    const CONTEXT_BITS: usize,
    // log2 of the replies that all contexts can have waiting.
    const REPLY_ROW_BITS: usize,
    // log2 of the DMA reads that the sender of replies keeps in flight.
    const REPLY_TAG_BITS: usize,
    // log2 of their beats.
    const REPLY_BEAT_BITS: usize,
    // The number of those reads, or 32 if that is more.
    const REPLY_FLAGS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub s_axi: AxiSubordinate<DATA_BITS, DATA_BYTES>,
    pub m_axi: AxiManager<DATA_BITS, DATA_BYTES>,
    pub m_axis: LinkOut<DATA_BITS>,
    pub s_axis: LinkIn<DATA_BITS>,
    pub trace_valid: Signal<Out, Bit>,
    pub trace_data: Signal<Out, MatchTrace>,
    /// Handlers tell the time by this, since the clock may stop.
    pub cycle_count: Signal<In, Bits<32>>,
    pub job_valid: Signal<Out, Bit>,
    pub job_data: Signal<Out, JobTrace>,
    /// Nothing will change until an input does, so the clock may stop.
    pub idle: Signal<Out, Bit>,

    host: HostPort<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS, CONTEXT_BITS>,
    memory: MemoryPort<DATA_BITS, DATA_BYTES>,
    /// Its sources are what commands send, requests, and replies.
    port: Port<DATA_BITS, 3>,
    /// For each of those, which is in the order of `VirtualChannel` too.
    #[default(each())]
    loopbacks: [Loopback<DATA_BITS>; 3],
    transmit: Transmit<
        DATA_BITS,
        READ_TAG_BITS,
        CONTEXT_BITS,
        REPLY_ROW_BITS,
        REPLY_TAG_BITS,
        REPLY_BEAT_BITS,
        REPLY_FLAGS,
    >,
    /// Replies and the handlers' `Data`.
    answers: PacketMerge<DATA_BITS, 2>,
    receive: Receive<DATA_BITS, DATA_BYTES, CONTEXT_BITS>,
    engines: Engines<DATA_BITS, DATA_BYTES>,
    alu: Combiner<DATA_BITS>,
    counters: Counters<CONTEXT_BITS>,
    quiet: IdleDetector,
    fault: DFF<FaultReport>,
    region: Signal<Local, Region>,
    #[default(constant(VirtualChannel::Request as usize))]
    request_channel: Constant<Bits<4>>,
    #[default(constant(VirtualChannel::Data as usize))]
    data_channel: Constant<Bits<4>>,
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
    const READ_TAG_BITS: usize,
    const CONTEXT_BITS: usize,
    const REPLY_ROW_BITS: usize,
    const REPLY_TAG_BITS: usize,
    const REPLY_BEAT_BITS: usize,
    const REPLY_FLAGS: usize,
>
    Nic<
        DATA_BITS,
        DATA_BYTES,
        DATA_WORDS,
        RING_ROW_BITS,
        READ_TAG_BITS,
        CONTEXT_BITS,
        REPLY_ROW_BITS,
        REPLY_TAG_BITS,
        REPLY_BEAT_BITS,
        REPLY_FLAGS,
    >
{
    /// `slot` builds each engine that the preset has.
    pub fn new(preset: Preset, slot: impl Fn(Engine) -> Slot<DATA_BITS, DATA_BYTES>) -> Self {
        Self {
            host: HostPort::new(preset),
            memory: MemoryPort::new(preset),
            transmit: Transmit::new(preset),
            engines: Engines::new(preset, slot),
            alu: Combiner::new(preset),
            ..Self::default()
        }
    }
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
    const READ_TAG_BITS: usize,
    const CONTEXT_BITS: usize,
    const REPLY_ROW_BITS: usize,
    const REPLY_TAG_BITS: usize,
    const REPLY_BEAT_BITS: usize,
    const REPLY_FLAGS: usize,
> Logic
    for Nic<
        DATA_BITS,
        DATA_BYTES,
        DATA_WORDS,
        RING_ROW_BITS,
        READ_TAG_BITS,
        CONTEXT_BITS,
        REPLY_ROW_BITS,
        REPLY_TAG_BITS,
        REPLY_BEAT_BITS,
        REPLY_FLAGS,
    >
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fault);
        clock!(self, clock, host, memory, port, transmit, receive, engines, alu, counters, quiet);
        self.host.reset.next = self.reset.val();
        self.memory.reset.next = self.reset.val();
        self.port.reset.next = self.reset.val();
        self.transmit.reset.next = self.reset.val();
        self.receive.reset.next = self.reset.val();
        self.engines.reset.next = self.reset.val();
        self.alu.reset.next = self.reset.val();
        self.counters.reset.next = self.reset.val();
        self.quiet.reset.next = self.reset.val();
        AxiSubordinate::<DATA_BITS, DATA_BYTES>::link(&mut self.s_axi, &mut self.host.axi);
        AxiManager::<DATA_BITS, DATA_BYTES>::link(&mut self.m_axi, &mut self.memory.axi);
        LinkOut::<DATA_BITS>::link(&mut self.m_axis, &mut self.port.tx);
        LinkIn::<DATA_BITS>::link(&mut self.s_axis, &mut self.port.rx);

        // From the host.
        self.region.next.first = self.host.settings.val().region_first;
        self.region.next.last = self.host.settings.val().region_last;
        self.transmit.shared.next = self.host.settings.val().shared;
        self.transmit.origin.next = self.host.command_origin.val();
        self.transmit.rights.next = self.host.rights.val();
        self.transmit.region.next = self.region.val();
        self.receive.shared.next = self.host.settings.val().shared;
        self.receive.own_settings.next = self.host.own_settings.val();
        self.receive.region.next = self.region.val();
        self.engines.port.settings.next = self.host.settings.val();
        self.engines.port.own_settings.next = self.host.own_settings.val();
        self.engines.port.command_origin.next = self.host.command_origin.val();
        self.engines.port.handover_owner.next = self.host.handover_owner.val();
        self.host.step_owner.next = self.engines.port.step_owner.val();
        self.engines.port.region.next = self.region.val();
        self.engines.port.privileged.next = self.host.privileged.val();
        Source::<Raw>::join(&mut self.host.handovers, &mut self.engines.port.handovers);
        Source::<Store<DATA_BITS, DATA_BYTES>>::join(
            &mut self.host.endpoint_stores,
            &mut self.engines.port.stores,
        );
        Source::<Beat<DATA_BITS>>::join(&mut self.engines.port.steps, &mut self.host.steps);
        Source::<Raw>::join(&mut self.host.commands, &mut self.transmit.records);
        Source::<Beat<DATA_BITS>>::join(&mut self.host.payloads, &mut self.transmit.payloads);
        Source::<Raw>::join(&mut self.transmit.for_engines, &mut self.engines.port.commands);

        // To the link.
        Source::<Flit<DATA_BITS>>::join(
            &mut self.transmit.commanded,
            &mut self.engines.port.commanded,
        );
        self.loopbacks[0].sent.valid.next = self.engines.port.onward.valid.val();
        self.loopbacks[0].sent.data.next.data = self.engines.port.onward.data.val().data;
        self.loopbacks[0].sent.data.next.last = self.engines.port.onward.data.val().last;
        self.port.source_buffers[0].next =
            bit_cast::<4, 2>(self.engines.port.onward.data.val().channel);
        self.engines.port.onward.ready.next = self.loopbacks[0].sent.ready.val();
        Source::<Beat<DATA_BITS>>::join(
            &mut self.engines.port.requests,
            &mut self.loopbacks[1].sent,
        );
        self.port.source_buffers[1].next = self.request_channel.val();
        Source::<Transfer>::join(&mut self.engines.port.replies, &mut self.transmit.replies);
        self.port.source_buffers[2].next = self.data_channel.val();
        clock!(self, clock, answers);
        self.answers.reset.next = self.reset.val();
        self.answers.push[0].valid.next = self.transmit.replied.valid.val();
        self.answers.push[0].data.next.data = self.transmit.replied.data.val().data;
        self.answers.push[0].data.next.last = self.transmit.replied.data.val().last;
        Source::<Beat<DATA_BITS>>::join(&mut self.engines.port.supplies, &mut self.answers.push[1]);
        Source::<Beat<DATA_BITS>>::join(&mut self.answers.pop, &mut self.loopbacks[2].sent);
        self.transmit.replied.ready.next = self.answers.push[0].ready.val();
        // So that synthesis drops the merge from a card without handlers.
        if !self.engines.port.room.val().is_built {
            self.loopbacks[2].sent.valid.next = self.answers.push[0].valid.val();
            self.loopbacks[2].sent.data.next = self.answers.push[0].data.val();
            self.transmit.replied.ready.next = self.loopbacks[2].sent.ready.val();
        }

        // From the link, or from this card itself.
        self.port.label.next = 0.into();
        self.port.rx_extension.next = 0.into();
        for c in 0..3 {
            self.loopbacks[c].clock.next = self.clock.val();
            self.loopbacks[c].reset.next = self.reset.val();
            self.loopbacks[c].settings.next = self.host.settings.val();
            Source::<Beat<DATA_BITS>>::join(
                &mut self.loopbacks[c].to_link,
                &mut self.port.sources[c],
            );
            Source::<Beat<DATA_BITS>>::join(
                &mut self.port.channels[c],
                &mut self.loopbacks[c].from_link,
            );
            Source::<Beat<DATA_BITS>>::join(
                &mut self.loopbacks[c].arrived,
                &mut self.receive.beats[c],
            );
        }
        Source::<Beat<DATA_BITS>>::join(&mut self.port.channels[3], &mut self.receive.beats[3]);
        PacketSource::<DATA_BITS>::join(
            &mut self.receive.packets[0],
            &mut self.engines.port.match_in,
        );
        PacketSource::<DATA_BITS>::join(
            &mut self.receive.packets[1],
            &mut self.engines.port.request_in,
        );
        PacketSource::<DATA_BITS>::join(
            &mut self.receive.packets[2],
            &mut self.engines.port.data_in,
        );
        PacketSource::<DATA_BITS>::join(
            &mut self.receive.packets[3],
            &mut self.engines.port.collective_in,
        );

        // From host memory.
        Source::<Burst>::join(&mut self.engines.port.reads, &mut self.transmit.engine_reads);
        Source::<Burst>::join(&mut self.transmit.burst, &mut self.memory.read_bursts);
        self.transmit.reply_valid.next = self.memory.reply_valid.val();
        self.transmit.reply.next = self.memory.reply.val();
        self.engines.port.read_valid.next = self.memory.reply_valid.val();
        self.engines.port.read_data.next = self.memory.reply.val();

        // To host memory.
        Source::<Delivery>::join(&mut self.engines.port.deliveries, &mut self.receive.deliveries);
        Source::<Sent>::join(&mut self.transmit.sent, &mut self.engines.port.sent);
        Source::<Span>::join(&mut self.engines.port.writes, &mut self.receive.writes);
        Source::<Beat<DATA_BITS>>::join(
            &mut self.engines.port.write_beats,
            &mut self.receive.write_beats,
        );
        self.receive.fencing.next = self.engines.port.fencing.val();
        self.engines.port.all_written.next = self.receive.all_written.val();
        self.engines.port.counted.next = self.receive.counted.val();
        self.receive.card_status.next = self.host.status.val();
        self.receive.writes_answered.next = self.memory.writes_answered.val();
        Source::<Burst>::join(&mut self.receive.burst, &mut self.memory.write_bursts);
        Source::<WriteData<DATA_BITS, DATA_BYTES>>::join(
            &mut self.receive.written,
            &mut self.memory.written,
        );

        // The ALU.
        Source::<Beat<DATA_BITS>>::join(&mut self.engines.port.operands, &mut self.alu.payloads);
        self.alu.vector.next = self.engines.port.vector_operation.val();
        Source::<Beat<DATA_BITS>>::join(&mut self.alu.results, &mut self.receive.combined);
        Source::<Calculation>::join(
            &mut self.engines.port.calculations,
            &mut self.alu.calculations,
        );
        self.engines.port.calculated.next = self.alu.calculated.val();
        self.engines.port.result.next = self.alu.result.val();

        // The handlers.
        self.engines.port.handler_store.next = self.host.handler_store.val();
        self.engines.port.cycle_count.next = self.cycle_count.val();
        self.engines.port.diverted.next = self.engines.port.diversion.val();
        self.engines.port.diverted_beat.next = self.engines.port.diversion_beat.val();
        self.engines.port.handler_room.next = self.engines.port.room.val();

        // What the card shows of itself.
        self.job_valid.next = self.engines.port.job_valid.val();
        self.job_data.next = self.engines.port.job.val();
        self.trace_valid.next = self.engines.port.trace_valid.val();
        self.trace_data.next = self.engines.port.trace.val();
        self.counters.short_limit.next = self.host.settings.val().short_limit;
        self.counters.trace_valid.next = self.engines.port.trace_valid.val();
        self.counters.trace.next = self.engines.port.trace.val();
        self.host.holdings.next = self.engines.port.holdings.val();
        self.host.counts.next = self.counters.counts.val();

        self.host.fault.next = self.fault.q.val();
        self.fault.d.next = self.engines.port.fault.val();
        if self.reset.val() {
            self.fault.d.next = 0.into();
        } else if self.memory.refused.val() {
            self.fault.d.next.fault = Fault::BusError;
            self.fault.d.next.owner = self.memory.refused_owner.val();
        } else if self.transmit.fault.val().fault != Fault::None {
            self.fault.d.next = self.transmit.fault.val();
        } else if self.receive.fault.val().fault != Fault::None {
            self.fault.d.next = self.receive.fault.val();
        }

        self.quiet.sending.next = self.host.working.val()
            || self.transmit.working.val()
            || self.engines.port.busy.val()
            || self.alu.working.val()
            || self.loopbacks[0].moving.val()
            || self.loopbacks[1].moving.val()
            || self.loopbacks[2].moving.val();
        self.quiet.receiving.next =
            self.memory.working.val() || self.receive.working.val() || self.port.moving.val();
        self.idle.next = self.quiet.idle.val() && !self.port.busy.val();
    }
}
