use super::slabs::Slabs;
use super::{Delivery, Landing};
use crate::cells::{Sink, Source};
use crate::host_port::Settings;
use crate::records::*;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// Waits for the matcher to say where a new eager message lands.
    Asked,
    /// Reads where the rest of one lands.
    Recall,
    Deliver,
}

/// Takes the packets of the `Match` channel, from up to 2^`N` nodes.
///
/// A node sends one eager message at a time, so one landing per node is enough to steer the
/// packets after the first.
#[derive(LogicBlock, Default)]
pub struct Arrivals<const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Settings>,
    pub headers: Sink<Raw>,
    pub requests: Source<Entry>,
    /// One for each eager message requested; always awaited.
    pub landing_valid: Signal<In, Bit>,
    pub landing: Signal<In, Landing>,
    pub deliveries: Source<Delivery>,
    pub closed_slabs: Source<Delivery>,
    pub slab_too_small: Signal<Out, Bit>,
    slabs: Slabs,
    in_progress: RAM<Landing, N>,
    stage: DFF<Stage>,
    current: DFF<Landing>,
    header: Signal<Local, MessageHeader>,
    origin: Signal<Local, Bits<16>>,
    waiting: Signal<Local, Bit>,
    is_offer: Signal<Local, Bit>,
    is_credit: Signal<Local, Bit>,
    is_first: Signal<Local, Bit>,
}

impl<const N: usize> Logic for Arrivals<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, current);
        clock!(self, clock, slabs);
        self.header.next = self.headers.data.val().into();
        self.origin.next = self.header.val().origin;
        self.waiting.next = self.headers.valid.val() && (self.stage.q.val() == Stage::Idle);
        self.is_offer.next = self.header.val().kind == PacketKind::Offer;
        self.is_credit.next = self.header.val().kind == PacketKind::Credit;
        self.is_first.next =
            (self.header.val().kind == PacketKind::Eager) && (self.header.val().position == 0);

        self.slabs.reset.next = self.reset.val();
        self.slabs.settings.next = self.settings.val();
        self.slabs.wanted.next = self.waiting.val() && self.is_first.val();
        self.slabs.length.next = self.header.val().length;
        self.slabs.take.next = self.landing_valid.val() && self.landing.val().unexpected;
        Source::<Delivery>::link(&mut self.closed_slabs, &mut self.slabs.closed);
        self.slab_too_small.next = self.waiting.val() && self.slabs.too_long.val();

        self.requests.valid.next =
            self.waiting.val() && (self.is_offer.val() || self.slabs.granted.val());
        self.requests.data.next = 0.into();
        self.requests.data.next.context = self.header.val().context;
        self.requests.data.next.source = self.header.val().source;
        self.requests.data.next.tag = self.header.val().tag;
        self.requests.data.next.length = self.header.val().length;
        self.requests.data.next.cookie = self.header.val().cookie;
        self.requests.data.next.offer = self.is_offer.val();
        self.requests.data.next.origin = self.origin.val();
        self.requests.data.next.address = self.slabs.address.val();
        if self.is_offer.val() {
            self.requests.data.next.address = self.header.val().position;
        }

        self.in_progress.read_clock.next = self.clock.val();
        self.in_progress.read_address.next = self.origin.val().get_bits::<N>(0);
        self.in_progress.write_clock.next = self.clock.val();
        self.in_progress.write_enable.next =
            (self.stage.q.val() == Stage::Deliver) && !self.is_credit.val();
        self.in_progress.write_address.next = self.origin.val().get_bits::<N>(0);
        self.in_progress.write_data.next = self.current.q.val();

        self.deliveries.valid.next = self.stage.q.val() == Stage::Deliver;
        self.deliveries.data.next = 0.into();
        self.deliveries.data.next.channel = Channel::Match;
        self.deliveries.data.next.bytes = self.header.val().bytes;
        self.deliveries.data.next.offset = bit_cast::<32, 48>(self.header.val().position);
        self.deliveries.data.next.buffer = self.current.q.val().buffer;
        self.deliveries.data.next.capacity = self.current.q.val().capacity;
        if self.current.q.val().dropped {
            self.deliveries.data.next.capacity = 0.into();
        }
        self.deliveries.data.next.announce =
            self.header.val().last && !self.current.q.val().dropped;
        self.deliveries.data.next.kind = EventKind::Received;
        if self.is_credit.val() {
            self.deliveries.data.next.kind = EventKind::Credited;
        } else if self.current.q.val().unexpected {
            self.deliveries.data.next.kind = EventKind::Buffered;
        }
        self.deliveries.data.next.cookie = self.current.q.val().cookie;
        self.deliveries.data.next.length = self.header.val().length;
        self.deliveries.data.next.source = self.header.val().source;
        self.deliveries.data.next.tag = self.header.val().tag;
        self.deliveries.data.next.context = self.header.val().context;
        self.deliveries.data.next.origin = self.origin.val();

        self.headers.ready.next = false;
        match self.stage.q.val() {
            Stage::Idle => {
                if self.headers.valid.val() {
                    if self.is_offer.val() {
                        self.headers.ready.next = self.requests.ready.val();
                    } else if self.is_credit.val() {
                        self.current.d.next = 0.into();
                        self.stage.d.next = Stage::Deliver;
                    } else if !self.is_first.val() {
                        self.stage.d.next = Stage::Recall;
                    } else if self.slabs.too_long.val() {
                        self.current.d.next.dropped = true;
                        self.stage.d.next = Stage::Deliver;
                    } else if self.slabs.granted.val() && self.requests.ready.val() {
                        self.stage.d.next = Stage::Asked;
                    }
                }
            }
            Stage::Asked => {
                if self.landing_valid.val() {
                    self.current.d.next = self.landing.val();
                    self.stage.d.next = Stage::Deliver;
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
        }

        if self.reset.val() {
            self.stage.d.next = Stage::Idle;
        }
    }
}
