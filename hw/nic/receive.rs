use super::deliveries::Deliveries;
use crate::cells::{Beat, BeatSink, Sink, Source};
use crate::dma::{Burst, Region, Span, WriteData};
use crate::engines::{Counters, Delivery, PacketSource};
use crate::host_port::{CardStatus, Settings};
use crate::link::Unpacker;
use crate::records::{Fault, Raw};
use rust_hdl_core::prelude::*;

/// All that comes from the link or goes to host memory.
#[derive(LogicBlock, Default)]
pub struct Receive<const DATA_BITS: usize, const DATA_BYTES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Settings>,
    pub region: Signal<In, Region>,
    pub card_status: Signal<In, CardStatus>,
    pub first_fault: Signal<In, Fault>,
    /// From the link and to the engines, in the order of `VirtualChannel`.
    pub beats: [BeatSink<DATA_BITS>; 4],
    pub packets: [PacketSource<DATA_BITS>; 4],
    /// From the engines, as their port has them.
    pub deliveries: Sink<Delivery>,
    pub writes: Sink<Span>,
    pub write_beats: BeatSink<DATA_BITS>,
    pub fencing: Signal<In, Bit>,
    pub all_written: Signal<Out, Bit>,
    pub counted: Signal<Out, Counters>,
    /// The ALU's results.
    pub combined: BeatSink<DATA_BITS>,
    pub burst: Source<Burst>,
    pub written: Source<WriteData<DATA_BITS, DATA_BYTES>>,
    /// The host has answered every write.
    pub writes_answered: Signal<In, Bit>,
    pub outside_region: Signal<Out, Bit>,
    pub working: Signal<Out, Bit>,

    channels: [Unpacker<DATA_BITS>; 4],
    to_host: Deliveries<DATA_BITS, DATA_BYTES>,
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Logic for Receive<DATA_BITS, DATA_BYTES> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, to_host);
        self.to_host.reset.next = self.reset.val();

        // A payload goes to its engine or straight to memory, whichever takes it.
        self.working.next = false;
        for c in 0..4 {
            self.channels[c].clock.next = self.clock.val();
            self.channels[c].reset.next = self.reset.val();
            BeatSink::<DATA_BITS>::link(&mut self.beats[c], &mut self.channels[c].packets);
            Source::<Raw>::link(&mut self.packets[c].header, &mut self.channels[c].header);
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
        // No delivery takes the payload of a request, so the ALU has that channel's place.
        Sink::<Beat<DATA_BITS>>::link(&mut self.combined, &mut self.to_host.payloads[1]);
        self.channels[1].payload.ready.next = self.packets[1].payload.ready.val();

        Sink::<Delivery>::link(&mut self.deliveries, &mut self.to_host.deliveries);
        self.to_host.settings.next = self.settings.val();
        self.to_host.region.next = self.region.val();
        self.to_host.card_status.next = self.card_status.val();
        self.to_host.first_fault.next = self.first_fault.val();
        self.to_host.writes_answered.next = self.writes_answered.val();
        Sink::<Span>::link(&mut self.writes, &mut self.to_host.engine_span);
        Sink::<Beat<DATA_BITS>>::link(&mut self.write_beats, &mut self.to_host.engine_beats);
        self.to_host.fencing.next = self.fencing.val();
        self.all_written.next = self.to_host.all_written.val();
        self.counted.next = self.to_host.counted.val();
        self.outside_region.next = self.to_host.outside_region.val();
        Source::<Burst>::link(&mut self.burst, &mut self.to_host.burst);
        Source::<WriteData<DATA_BITS, DATA_BYTES>>::link(
            &mut self.written,
            &mut self.to_host.written,
        );
    }
}
