use super::Arrival;
use super::diverted::DivertedQueue;
use super::splitter::Splitter;
use crate::cells::{Arbiter, BeatSink, BeatSource, Fifo, Sink, Source};
use crate::engines::{Diversion, DivertedBeat};
use crate::records::*;
use matchwire_spec::WAITING_READS;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Makes jobs of `Data` packets, of the endpoints' accesses, of RDMA reads and of replies, in turn.
#[derive(LogicBlock, Default)]
pub struct Intake<const DATA_BITS: usize, const LOCAL_ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub data_headers: Sink<Raw>,
    pub data_payloads: BeatSink<DATA_BITS>,
    pub diverted: Signal<In, Diversion>,
    pub diverted_beat: Signal<In, DivertedBeat<DATA_BITS>>,
    pub has_room: Signal<Out, Bit>,
    pub has_reply_room: Signal<Out, Bit>,
    pub reads: Sink<Raw>,
    /// A core is free besides the one that is kept for the `Data` channel.
    pub has_spare_core: Signal<In, Bit>,
    /// Its data counts only as it is taken. The payloads are those of the last one.
    pub arrivals: Source<Arrival>,
    pub payloads: BeatSource<DATA_BITS>,
    pub is_empty: Signal<Out, Bit>,
    /// A job of the `Data` channel waits.
    pub has_data: Signal<Out, Bit>,

    accesses: DivertedQueue<DATA_BITS, LOCAL_ROW_BITS>,
    replies: DivertedQueue<DATA_BITS, LOCAL_ROW_BITS>,
    waiting_reads: Fifo<RdmaReadHeader, { clog2(WAITING_READS) }>,
    access_parts: Splitter,
    read_parts: Splitter,
    arbiter: Arbiter<4>,
    /// The last grant, and so whose payload is next.
    taken: DFF<Bits<4>>,

    data: Signal<Local, DataHeader>,
    received: Signal<Local, HandlerJob>,
    accessed: Signal<Local, HandlerJob>,
    replied: Signal<Local, HandlerJob>,
    read: Signal<Local, RdmaReadHeader>,
    sending: Signal<Local, HandlerJob>,
    data_destination: Signal<Local, Bits<16>>,
    read_destination: Signal<Local, Bits<16>>,
    may_access: Signal<Local, Bit>,
    may_read: Signal<Local, Bit>,
    offered: Signal<Local, Bits<4>>,
}

impl<const DATA_BITS: usize, const LOCAL_ROW_BITS: usize> Logic
    for Intake<DATA_BITS, LOCAL_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, taken);
        clock!(self, clock, accesses, replies, waiting_reads, access_parts, read_parts, arbiter);
        self.accesses.reset.next = self.reset.val();
        self.replies.reset.next = self.reset.val();
        self.waiting_reads.reset.next = self.reset.val();
        self.access_parts.reset.next = self.reset.val();
        self.read_parts.reset.next = self.reset.val();
        self.arbiter.reset.next = self.reset.val();
        self.is_empty.next = self.accesses.is_empty.val()
            && self.replies.is_empty.val()
            && self.waiting_reads.empty.val();
        self.has_data.next = self.data_headers.valid.val() || self.replies.pop.valid.val();

        self.replies.pushing.next = self.diverted.val().valid && self.diverted.val().is_reply;
        self.replies.access.next = self.diverted.val();
        self.replies.pushing_beat.next =
            self.diverted_beat.val().valid && self.diverted_beat.val().is_reply;
        self.replies.beat.next = self.diverted_beat.val().beat;
        self.has_reply_room.next = self.replies.has_room.val();
        self.replied.next = self.replies.pop.data.val().job;

        self.accesses.pushing.next = self.diverted.val().valid && !self.diverted.val().is_reply;
        self.accesses.access.next = self.diverted.val();
        self.accesses.pushing_beat.next =
            self.diverted_beat.val().valid && !self.diverted_beat.val().is_reply;
        self.accesses.beat.next = self.diverted_beat.val().beat;
        self.has_room.next = self.accesses.has_room.val();
        self.accessed.next = self.accesses.pop.data.val().job;
        self.access_parts.whole.valid.next = self.accesses.pop.valid.val();
        self.access_parts.whole.data.next = 0.into();
        self.access_parts.whole.data.next.job = self.accessed.val();
        self.access_parts.whole.data.next.id =
            (bit_cast::<10, 6>(self.accesses.pop.data.val().owner) << 4)
                | bit_cast::<10, 4>(self.accesses.pop.data.val().attachment);
        self.access_parts.whole.data.next.has_payload = self.accessed.val().bytes != 0;
        self.access_parts.splits.next = (self.accessed.val().kind == JobKind::Outgoing)
            || (self.accessed.val().kind == JobKind::Query);
        self.accesses.pop.ready.next = self.access_parts.whole.ready.val();

        self.waiting_reads.push.valid.next = self.reads.valid.val();
        self.waiting_reads.push.data.next = self.reads.data.val().into();
        self.reads.ready.next = self.waiting_reads.push.ready.val();
        self.read.next = self.waiting_reads.pop.data.val();
        self.read_destination.next = self.read.val().destination;
        self.sending.next = 0.into();
        self.sending.next.kind = JobKind::Sending;
        self.sending.next.peer = self.read.val().origin;
        self.sending.next.value = bit_cast::<64, 48>(self.read.val().position);
        self.sending.next.length = self.read.val().length;
        self.read_parts.whole.valid.next = self.waiting_reads.pop.valid.val();
        self.read_parts.whole.data.next.job = self.sending.val();
        self.read_parts.whole.data.next.id =
            (bit_cast::<10, 6>(self.read_destination.val().get_bits::<6>(10)) << 4)
                | (bit_cast::<10, 24>(self.read.val().cookie) & 15);
        self.read_parts.whole.data.next.has_payload = false;
        self.read_parts.whole.data.next.reply_address = self.read.val().reply_address;
        self.read_parts.whole.data.next.reply_cookie = self.read.val().reply_cookie;
        self.read_parts.splits.next = true;
        self.waiting_reads.pop.ready.next = self.read_parts.whole.ready.val();

        self.may_access.next = self.accesses.pop.valid.val() && self.has_spare_core.val();
        self.may_read.next = self.waiting_reads.pop.valid.val() && self.has_spare_core.val();
        self.offered.next = 0.into();
        self.offered.next = self.offered.val().replace_bit(0, self.data_headers.valid.val());
        self.offered.next = self.offered.val().replace_bit(1, self.may_access.val());
        self.offered.next = self.offered.val().replace_bit(2, self.may_read.val());
        self.offered.next = self.offered.val().replace_bit(3, self.replies.pop.valid.val());
        self.arbiter.requests.next = self.offered.val();
        self.arbiter.taken.next = self.arrivals.ready.val();
        self.arrivals.valid.next = self.offered.val().any();
        self.data_headers.ready.next =
            self.arrivals.ready.val() && self.arbiter.grant.val().get_bit(0);
        self.access_parts.parts.ready.next =
            self.arrivals.ready.val() && self.arbiter.grant.val().get_bit(1);
        self.replies.pop.ready.next =
            self.arrivals.ready.val() && self.arbiter.grant.val().get_bit(3);
        self.read_parts.parts.ready.next =
            self.arrivals.ready.val() && self.arbiter.grant.val().get_bit(2);

        self.data.next = self.data_headers.data.val().into();
        self.data_destination.next = self.data.val().destination;
        self.received.next = 0.into();
        self.received.next.kind = JobKind::Received;
        self.received.next.bytes = bit_cast::<16, 12>(self.data.val().bytes);
        self.received.next.peer = self.data.val().origin;
        self.received.next.last = self.data.val().last;
        self.received.next.offset = self.data.val().position;
        self.arrivals.data.next = self.access_parts.parts.data.val();
        if self.arbiter.grant.val().get_bit(2) {
            self.arrivals.data.next = self.read_parts.parts.data.val();
        } else if self.arbiter.grant.val().get_bit(3) {
            self.arrivals.data.next.job = self.replied.val();
            self.arrivals.data.next.id = (bit_cast::<10, 6>(self.replies.pop.data.val().owner)
                << 4)
                | bit_cast::<10, 4>(self.replies.pop.data.val().attachment);
            self.arrivals.data.next.has_payload = self.replied.val().bytes != 0;
        } else if self.arbiter.grant.val().get_bit(0) {
            self.arrivals.data.next.job = self.received.val();
            self.arrivals.data.next.id =
                (bit_cast::<10, 6>(self.data_destination.val().get_bits::<6>(10)) << 4)
                    | (bit_cast::<10, 24>(self.data.val().cookie) & 15);
            self.arrivals.data.next.has_payload = self.data.val().bytes != 0;
        }

        if self.reset.val() {
            self.taken.d.next = 0.into();
        } else if self.arrivals.valid.val() && self.arrivals.ready.val() {
            self.taken.d.next = self.arbiter.grant.val();
        }
        self.payloads.valid.next = self.accesses.payloads.valid.val();
        self.payloads.data.next = self.accesses.payloads.data.val();
        if self.taken.q.val().get_bit(0) {
            self.payloads.valid.next = self.data_payloads.valid.val();
            self.payloads.data.next = self.data_payloads.data.val();
        } else if self.taken.q.val().get_bit(3) {
            self.payloads.valid.next = self.replies.payloads.valid.val();
            self.payloads.data.next = self.replies.payloads.data.val();
        }
        self.data_payloads.ready.next = self.payloads.ready.val() && self.taken.q.val().get_bit(0);
        self.accesses.payloads.ready.next =
            self.payloads.ready.val() && self.taken.q.val().get_bit(1);
        self.replies.payloads.ready.next =
            self.payloads.ready.val() && self.taken.q.val().get_bit(3);
    }
}
