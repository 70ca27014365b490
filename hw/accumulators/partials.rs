use crate::cells::{Beat, BeatSource, Fifo, Sink, Source};
use crate::link::Serialiser;
use crate::records::PartialHeader;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Queues 8 partials for the link. A header waits for the start of its payload.
#[derive(LogicBlock, Default)]
pub struct Partials<const DATA_BITS: usize, const VECTOR_ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Sink<PartialHeader>,
    /// There is room for the payload of each header that has been taken.
    pub has_beat: Signal<In, Bit>,
    pub beat: Signal<In, Beat<DATA_BITS>>,
    pub packets: BeatSource<DATA_BITS>,
    headers: Fifo<PartialHeader, 3>,
    payloads: Fifo<Beat<DATA_BITS>, VECTOR_ROW_BITS>,
    serialiser: Serialiser<DATA_BITS>,
    in_payload: DFF<Bit>,
    is_empty: Signal<Local, Bit>,
}

impl<const DATA_BITS: usize, const VECTOR_ROW_BITS: usize> Logic
    for Partials<DATA_BITS, VECTOR_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_payload);
        clock!(self, clock, headers, payloads, serialiser);
        self.headers.reset.next = self.reset.val();
        self.payloads.reset.next = self.reset.val();
        self.serialiser.reset.next = self.reset.val();
        Sink::<PartialHeader>::link(&mut self.push, &mut self.headers.push);
        self.payloads.push.valid.next = self.has_beat.val();
        self.payloads.push.data.next = self.beat.val();

        self.is_empty.next = self.headers.pop.data.val().bytes == 0;
        self.serialiser.record.valid.next = self.headers.pop.valid.val()
            && !self.in_payload.q.val()
            && (self.is_empty.val() || self.payloads.pop.valid.val());
        self.serialiser.record.data.next = self.headers.pop.data.val().to_bits();
        Source::<Beat<DATA_BITS>>::link(&mut self.packets, &mut self.serialiser.beats);
        self.packets.data.next.last = self.serialiser.beats.data.val().last && self.is_empty.val();
        self.payloads.pop.ready.next = self.in_payload.q.val() && self.packets.ready.val();
        if self.in_payload.q.val() {
            self.packets.valid.next = self.payloads.pop.valid.val();
            self.packets.data.next = self.payloads.pop.data.val();
        }

        self.headers.pop.ready.next =
            self.packets.valid.val() && self.packets.ready.val() && self.packets.data.val().last;
        if self.headers.pop.ready.val() || self.reset.val() {
            self.in_payload.d.next = false;
        } else if self.serialiser.record.valid.val() && self.serialiser.record.ready.val() {
            self.in_payload.d.next = true;
        }
    }
}
