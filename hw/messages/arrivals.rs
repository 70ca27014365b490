use super::overflow_buffers::OverflowBuffers;
use super::{Answered, Placement};
use crate::cells::{Sink, Source};
use crate::engines::{Delivery, PayloadSource};
use crate::host_port::{OwnSettings, Settings};
use crate::matching::OverflowUse;
use crate::records::*;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// Reads where the rest of an eager message lands.
    Recall,
    Deliver,
}

/// Takes the packets of the `Match` channel, from up to 2^`NODE_BITS` nodes.
///
/// A message's first packet goes to the matcher, without waiting for those before it, and
/// `MatchActions` lands it. Any other packet waits until they have all been passed on.
///
/// A node sends one eager message at a time, so one placement per node is enough to steer the
/// packets after the first.
#[derive(LogicBlock, Default)]
pub struct Arrivals<const NODE_BITS: usize, const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Settings>,
    pub own_settings: Signal<In, OwnSettings>,
    pub headers: Sink<Raw>,
    pub requests: Source<Entry>,
    /// The context that the packet is for.
    pub owner: Signal<Out, Context>,
    /// As the matcher has them.
    pub overflow_used: Signal<Out, Length>,
    pub overflow_use: Signal<In, OverflowUse>,
    /// Once for each request.
    pub answered: Signal<In, Answered>,
    pub placement: Signal<In, Placement>,
    /// What an answer has led to is still to be delivered.
    pub acting: Signal<In, Bit>,
    pub deliveries: Source<Delivery>,
    pub closed_overflows: Source<Delivery>,
    /// Why a message is dropped, if one is.
    pub fault: Signal<Out, Fault>,
    overflow_buffers: OverflowBuffers<CONTEXT_BITS>,
    in_progress: RAM<Placement, NODE_BITS>,
    stage: DFF<Stage>,
    current: DFF<Placement>,
    /// Requests that have not been answered.
    searches: DFF<Bits<3>>,
    header: Signal<Local, MessageHeader>,
    origin: Signal<Local, Bits<16>>,
    destination: Signal<Local, Bits<16>>,
    waiting: Signal<Local, Bit>,
    is_rts: Signal<Local, Bit>,
    is_credit: Signal<Local, Bit>,
    is_first: Signal<Local, Bit>,
    requested: Signal<Local, Bit>,
    is_next: Signal<Local, Bit>,
    sender: Signal<Local, Bits<16>>,
}

impl<const NODE_BITS: usize, const CONTEXT_BITS: usize> Logic
    for Arrivals<NODE_BITS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, current, searches);
        clock!(self, clock, overflow_buffers);
        self.header.next = self.headers.data.val().into();
        self.origin.next = self.header.val().origin;
        self.destination.next = self.header.val().destination;
        self.owner.next = self.destination.val().get_bits::<6>(10);
        self.waiting.next = self.headers.valid.val() && (self.stage.q.val() == Stage::Idle);
        self.is_rts.next = self.header.val().kind == PacketKind::Rts;
        self.is_credit.next = self.header.val().kind == PacketKind::Credit;
        self.is_first.next =
            (self.header.val().kind == PacketKind::Eager) && (self.header.val().position == 0);
        self.is_next.next =
            self.waiting.val() && (self.searches.q.val() == 0) && !self.acting.val();

        self.overflow_buffers.reset.next = self.reset.val();
        self.overflow_buffers.settings.next = self.settings.val();
        self.overflow_buffers.wanted.next = self.waiting.val() && self.is_first.val();
        self.overflow_buffers.own_settings.next = self.own_settings.val();
        self.overflow_buffers.addressee.next = self.owner.val();
        self.overflow_buffers.length.next = self.header.val().length;
        self.overflow_buffers.searching.next = self.searches.q.val() != 0;
        self.overflow_buffers.overflow_use.next = self.overflow_use.val();
        self.overflow_used.next = self.overflow_buffers.used.val();
        Source::<Delivery>::link(&mut self.closed_overflows, &mut self.overflow_buffers.closed);
        self.fault.next = Fault::None;
        if self.is_next.val() && self.overflow_buffers.too_long.val() {
            self.fault.next = Fault::OverflowTooSmall;
        } else if self.is_next.val()
            && self.settings.val().shared
            && self.overflow_buffers.dry.val()
        {
            self.fault.next = Fault::Overrun;
        }

        self.requests.valid.next =
            self.waiting.val() && (self.is_rts.val() || self.overflow_buffers.granted.val());
        self.requests.data.next = 0.into();
        self.requests.data.next.context = self.header.val().context;
        self.requests.data.next.source = self.header.val().source;
        self.requests.data.next.tag = self.header.val().tag;
        self.requests.data.next.length = self.header.val().length;
        self.requests.data.next.cookie = self.header.val().cookie;
        self.requests.data.next.rts = self.is_rts.val();
        self.requests.data.next.origin = self.origin.val();
        self.requests.data.next.address = self.overflow_buffers.address.val();
        if self.is_rts.val() {
            self.requests.data.next.address = self.header.val().position;
        }
        self.requested.next = self.requests.valid.val() && self.requests.ready.val();
        self.overflow_buffers.accepted.next = self.requested.val() && !self.is_rts.val();
        if self.requested.val() && !self.answered.val().valid {
            self.searches.d.next = self.searches.q.val() + 1;
        } else if self.answered.val().valid && !self.requested.val() {
            self.searches.d.next = self.searches.q.val() - 1;
        }

        self.in_progress.read_clock.next = self.clock.val();
        self.in_progress.read_address.next = self.origin.val().get_bits::<NODE_BITS>(0);
        self.in_progress.write_clock.next = self.clock.val();
        self.in_progress.write_enable.next = self.answered.val().valid && self.answered.val().lands;
        self.sender.next = self.answered.val().origin;
        self.in_progress.write_data.next = self.placement.val();
        if (self.stage.q.val() == Stage::Deliver) && self.is_first.val() {
            self.in_progress.write_enable.next = true;
            self.sender.next = self.origin.val();
            self.in_progress.write_data.next.dropped = true;
        }
        self.in_progress.write_address.next = self.sender.val().get_bits::<NODE_BITS>(0);

        self.deliveries.valid.next = self.stage.q.val() == Stage::Deliver;
        self.deliveries.data.next = 0.into();
        self.deliveries.data.next.from = PayloadSource::Match;
        self.deliveries.data.next.bytes = self.header.val().bytes;
        self.deliveries.data.next.offset = bit_cast::<32, 48>(self.header.val().position);
        self.deliveries.data.next.buffer = self.current.q.val().buffer;
        self.deliveries.data.next.capacity = self.current.q.val().capacity;
        if self.current.q.val().dropped {
            self.deliveries.data.next.capacity = 0.into();
        }
        self.deliveries.data.next.announce =
            self.header.val().last && !self.current.q.val().dropped;
        self.deliveries.data.next.kind = CompletionKind::Received;
        if self.is_credit.val() {
            self.deliveries.data.next.kind = CompletionKind::Credited;
        } else if self.current.q.val().unexpected {
            self.deliveries.data.next.kind = CompletionKind::Buffered;
        }
        self.deliveries.data.next.cookie = self.current.q.val().cookie;
        self.deliveries.data.next.length = self.header.val().length;
        self.deliveries.data.next.source = self.header.val().source;
        self.deliveries.data.next.tag = self.header.val().tag;
        self.deliveries.data.next.context = self.header.val().context;
        self.deliveries.data.next.origin = self.origin.val();
        self.deliveries.data.next.owner = self.owner.val();

        self.headers.ready.next = self.requested.val();
        match self.stage.q.val() {
            Stage::Idle => {
                if self.is_next.val() && !self.is_rts.val() {
                    if self.is_credit.val() {
                        self.current.d.next = 0.into();
                        self.stage.d.next = Stage::Deliver;
                    } else if !self.is_first.val() {
                        self.stage.d.next = Stage::Recall;
                    } else if self.fault.val() != Fault::None {
                        self.current.d.next.dropped = true;
                        self.stage.d.next = Stage::Deliver;
                    }
                }
            }
            Stage::Recall => {
                self.current.d.next = self.in_progress.read_data.val();
                self.stage.d.next = Stage::Deliver;
            }
            Stage::Deliver => {
                if self.deliveries.ready.val() {
                    self.headers.ready.next = true;
                    self.stage.d.next = Stage::Idle;
                }
            }
            _ => self.stage.d.next = Stage::Idle,
        }

        if self.reset.val() {
            self.searches.d.next = 0.into();
            self.stage.d.next = Stage::Idle;
        }
    }
}
