use super::Sent;
use super::segmenter::Plan;
use crate::cells::{BeatSink, Sink, Slice, Source, constant};
use crate::dma::Aligner;
use crate::link::{Flit, Serialiser};
use crate::records::{MessageHeader, PacketBytes, PacketKind};
use matchwire_spec::{RECORD_BYTES, room_beside_header};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Part {
    Header,
    Payload,
    Announcement,
}

/// Joins each planned header to its payload.
///
/// A header waits for the start of its payload, so that a slow read does not hold the switch.
#[derive(LogicBlock, SmartDefault)]
pub struct Packetiser<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub plans: Sink<Plan>,
    pub inline_payloads: BeatSink<DATA_BITS>,
    pub read_payloads: BeatSink<DATA_BITS>,
    pub flits: Source<Flit<DATA_BITS>>,
    pub sent: Source<Sent>,
    serialiser: Serialiser<DATA_BITS>,
    aligner: Aligner<DATA_BITS>,
    outgoing: Slice<Flit<DATA_BITS>>,
    part: DFF<Part>,
    /// The aligner has this packet's job.
    aligning: DFF<Bit>,
    aligning_inline: DFF<Bit>,
    header: Signal<Local, MessageHeader>,
    origin: Signal<Local, Bits<16>>,
    ending: Signal<Local, Bit>,
    /// The payload goes in the header's beat.
    shares_beat: Signal<Local, Bit>,
    start: Signal<Local, PacketBytes>,
    payload: Signal<Local, Bits<DATA_BITS>>,
    /// Bytes of the last beat that are not payload.
    padding: Signal<Local, PacketBytes>,
    #[default(constant(DATA_BITS / 8 - 1))]
    byte_mask: Constant<PacketBytes>,
    #[default(constant(room_beside_header(DATA_BITS / 8)))]
    room: Constant<PacketBytes>,
    #[default(constant(RECORD_BYTES))]
    header_bytes: Constant<PacketBytes>,
    #[default(Constant::new(Bits::mask()))]
    all_ones: Constant<Bits<DATA_BITS>>,
}

impl<const DATA_BITS: usize> Logic for Packetiser<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, part, aligning, aligning_inline);
        clock!(self, clock, serialiser, aligner, outgoing);
        self.serialiser.reset.next = self.reset.val();
        self.aligner.reset.next = self.reset.val();
        self.outgoing.reset.next = self.reset.val();
        Source::<Flit<DATA_BITS>>::link(&mut self.flits, &mut self.outgoing.pop);
        self.header.next = self.plans.data.val().header;

        self.shares_beat.next = self.room.val().any()
            && self.plans.data.val().has_payload
            && (self.header.val().kind == PacketKind::Eager)
            && (self.header.val().bytes <= self.room.val());
        self.start.next = 0.into();
        if self.shares_beat.val() {
            self.start.next = self.header_bytes.val();
        }
        self.padding.next =
            (!self.header.val().bytes + 1 - self.start.val()) & self.byte_mask.val();

        self.aligner.job.valid.next =
            self.plans.valid.val() && self.plans.data.val().has_payload && !self.aligning.q.val();
        self.aligner.job.data.next.from = self.plans.data.val().from;
        self.aligner.job.data.next.to = self.start.val().get_bits::<6>(0);
        self.aligner.job.data.next.bytes = self.header.val().bytes;
        if self.plans.valid.val() && !self.aligning.q.val() && self.aligner.job.ready.val() {
            self.aligning.d.next = true;
            self.aligning_inline.d.next = self.plans.data.val().inline;
        }
        self.inline_payloads.ready.next =
            self.aligner.push.ready.val() && self.aligning_inline.q.val();
        self.read_payloads.ready.next =
            self.aligner.push.ready.val() && !self.aligning_inline.q.val();
        if self.aligning_inline.q.val() {
            self.aligner.push.valid.next = self.inline_payloads.valid.val();
            self.aligner.push.data.next = self.inline_payloads.data.val();
        } else {
            self.aligner.push.valid.next = self.read_payloads.valid.val();
            self.aligner.push.data.next = self.read_payloads.data.val();
        }

        self.serialiser.record.valid.next = self.plans.valid.val()
            && (self.part.q.val() == Part::Header)
            && (!self.plans.data.val().has_payload
                || (self.plans.data.val().inline && !self.shares_beat.val())
                || self.aligner.pop.valid.val());
        self.serialiser.record.data.next = self.header.val().to_bits();
        self.serialiser.beats.ready.next = self.outgoing.push.ready.val();
        self.aligner.pop.ready.next = self.outgoing.push.ready.val()
            && ((self.part.q.val() == Part::Payload) || self.shares_beat.val());

        // Whatever lay after the payload must not reach the wire, or the link's CRC.
        self.payload.next = self.aligner.pop.data.val().data;
        if self.aligner.pop.data.val().last {
            self.payload.next = self.aligner.pop.data.val().data
                & (self.all_ones.val() >> (self.padding.val() << 3));
        }
        self.outgoing.push.data.next.channel = self.plans.data.val().channel.into();
        if self.part.q.val() == Part::Payload {
            self.outgoing.push.valid.next = self.aligner.pop.valid.val();
            self.outgoing.push.data.next.data = self.payload.val();
            self.outgoing.push.data.next.last = self.aligner.pop.data.val().last;
            self.ending.next = self.aligner.pop.valid.val() && self.aligner.pop.data.val().last;
        } else {
            self.outgoing.push.valid.next = self.serialiser.beats.valid.val();
            self.outgoing.push.data.next.data = self.serialiser.beats.data.val().data;
            if self.shares_beat.val() {
                self.outgoing.push.data.next.data = self.serialiser.beats.data.val().data
                    | (self.payload.val()
                        & (self.all_ones.val() << (self.header_bytes.val() << 3)));
            }
            self.ending.next = self.serialiser.beats.valid.val()
                && self.serialiser.beats.data.val().last
                && (!self.plans.data.val().has_payload || self.shares_beat.val());
            self.outgoing.push.data.next.last = self.ending.val();
        }
        self.sent.valid.next = self.part.q.val() == Part::Announcement;
        self.sent.data.next.cookie = self.plans.data.val().cookie;
        self.origin.next = self.header.val().origin;
        self.sent.data.next.owner = self.origin.val().get_bits::<6>(10);

        if self.serialiser.beats.valid.val() && self.serialiser.record.ready.val() {
            self.part.d.next = Part::Payload;
        }
        self.plans.ready.next = false;
        if self.ending.val() && self.outgoing.push.ready.val() && self.plans.data.val().announce {
            self.part.d.next = Part::Announcement;
        } else if (self.ending.val() && self.outgoing.push.ready.val())
            || ((self.part.q.val() == Part::Announcement) && self.sent.ready.val())
        {
            self.plans.ready.next = true;
            self.part.d.next = Part::Header;
            self.aligning.d.next = false;
        }

        if self.reset.val() {
            self.part.d.next = Part::Header;
            self.aligning.d.next = false;
        }
    }
}
