use super::deliveries::Deliveries;
use crate::cells::{Beat, BeatSink, BypassFifo, Sink, Source, context_mask};
use crate::dma::{Burst, Region, Span, WriteData};
use crate::engines::{Counted, Delivery, PacketSource};
use crate::host_port::{CardStatus, FaultReport, OwnSettings};
use crate::link::Unpacker;
use crate::records::Raw;
use matchwire_spec::UNMATCHED_BEATS;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// All that comes from the link or goes to host memory.
#[derive(LogicBlock, SmartDefault)]
pub struct Receive<const DATA_BITS: usize, const DATA_BYTES: usize, const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub shared: Signal<In, Bit>,
    pub own_settings: Signal<In, OwnSettings>,
    pub region: Signal<In, Region>,
    pub card_status: Signal<In, CardStatus>,
    /// From the link and to the engines, in the order of `VirtualChannel`.
    pub beats: [BeatSink<DATA_BITS>; 4],
    pub packets: [PacketSource<DATA_BITS>; 4],
    /// From the engines, as their port has them.
    pub deliveries: Sink<Delivery>,
    pub writes: Sink<Span>,
    pub write_beats: BeatSink<DATA_BITS>,
    pub fencing: Signal<In, Bit>,
    pub all_written: Signal<Out, Bit>,
    pub counted: Signal<Out, Counted>,
    /// The ALU's results.
    pub combined: BeatSink<DATA_BITS>,
    pub burst: Source<Burst>,
    pub written: Source<WriteData<DATA_BITS, DATA_BYTES>>,
    /// The host has answered every write.
    pub writes_answered: Signal<In, Bit>,
    pub fault: Signal<Out, FaultReport>,
    pub working: Signal<Out, Bit>,

    channels: [Unpacker<DATA_BITS>; 4],
    /// Payloads of `Match` wait here for their searches, so that the headers behind them go on.
    unmatched: BypassFifo<Beat<DATA_BITS>, { clog2(UNMATCHED_BEATS) }>,
    to_host: Deliveries<DATA_BITS, DATA_BYTES, CONTEXT_BITS>,
    /// All of a header but the bits of its destination's context that are not built.
    #[default(Constant::new(!Raw::from((63 ^ context_mask(CONTEXT_BITS) as u64) << 42)))]
    built: Constant<Raw>,
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize, const CONTEXT_BITS: usize> Logic
    for Receive<DATA_BITS, DATA_BYTES, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, unmatched, to_host);
        self.unmatched.reset.next = self.reset.val();
        self.to_host.reset.next = self.reset.val();

        // A payload goes to its engine or straight to memory, whichever takes it.
        self.working.next = self.to_host.working.val();
        for c in 0..4 {
            self.channels[c].clock.next = self.clock.val();
            self.channels[c].reset.next = self.reset.val();
            BeatSink::<DATA_BITS>::link(&mut self.beats[c], &mut self.channels[c].packets);
            Source::<Raw>::link(&mut self.packets[c].header, &mut self.channels[c].header);
            self.packets[c].header.data.next =
                self.channels[c].header.data.val() & self.built.val();
            Source::<Beat<DATA_BITS>>::link(
                &mut self.packets[c].payload,
                &mut self.channels[c].payload,
            );
            self.to_host.payloads[c].valid.next = self.channels[c].payload.valid.val();
            self.to_host.payloads[c].data.next = self.channels[c].payload.data.val();
            self.channels[c].payload.ready.next =
                self.packets[c].payload.ready.val() || self.to_host.payloads[c].ready.val();
            self.working.next = self.working.val() || self.channels[c].moving.val();
        }
        self.unmatched.push.valid.next =
            self.channels[0].payload.valid.val() && !self.packets[0].payload.ready.val();
        self.unmatched.push.data.next = self.channels[0].payload.data.val();
        self.channels[0].payload.ready.next =
            self.packets[0].payload.ready.val() || self.unmatched.push.ready.val();
        Source::<Beat<DATA_BITS>>::join(&mut self.unmatched.pop, &mut self.to_host.payloads[0]);
        if self.unmatched.pop.valid.val() && self.to_host.payloads[0].ready.val() {
            self.working.next = true;
        }
        // No delivery takes the payload of a request, so the ALU has that channel's place.
        Sink::<Beat<DATA_BITS>>::link(&mut self.combined, &mut self.to_host.payloads[1]);
        self.channels[1].payload.ready.next = self.packets[1].payload.ready.val();

        Sink::<Delivery>::link(&mut self.deliveries, &mut self.to_host.deliveries);
        self.to_host.shared.next = self.shared.val();
        self.to_host.own_settings.next = self.own_settings.val();
        self.to_host.region.next = self.region.val();
        self.to_host.card_status.next = self.card_status.val();
        self.to_host.writes_answered.next = self.writes_answered.val();
        Sink::<Span>::link(&mut self.writes, &mut self.to_host.engine_span);
        Sink::<Beat<DATA_BITS>>::link(&mut self.write_beats, &mut self.to_host.engine_beats);
        self.to_host.fencing.next = self.fencing.val();
        self.all_written.next = self.to_host.all_written.val();
        self.counted.next = self.to_host.counted.val();
        self.fault.next = self.to_host.fault.val();
        Source::<Burst>::link(&mut self.burst, &mut self.to_host.burst);
        Source::<WriteData<DATA_BITS, DATA_BYTES>>::link(
            &mut self.written,
            &mut self.to_host.written,
        );
    }
}
