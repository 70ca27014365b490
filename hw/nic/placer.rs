use crate::cells::{Sink, Source, bundle};
use crate::dma::{Region, RegionCheck, Span};
use crate::engines::{Delivery, PayloadSource};
use crate::records::{Address, CompletionEntry, PacketBytes};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// Cuts the payload at the end of the buffer.
    Clip,
    Offer,
}

bundle! {
    /// What is to be done for a delivery.
    pub struct Placed {
        /// There is a payload for the writer, of which `span` may be none.
        writes: bool,
        from: PayloadSource,
        span: Span,
        /// It leaves the region, so it has lost its bytes and must not be announced.
        outside: bool,
        announce: bool,
        completion: CompletionEntry,
    }
}

/// Works out where a delivery's payload goes, and checks that against the region.
#[derive(LogicBlock, Default)]
pub struct Placer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub region: Signal<In, Region>,
    pub deliveries: Sink<Delivery>,
    pub placed: Source<Placed>,
    check: RegionCheck,
    stage: DFF<Stage>,
    delivery: DFF<Delivery>,
    writes: DFF<Bit>,
    address: DFF<Address>,
    /// From the payload's start to the end of the buffer; the top bit is the sign.
    room: DFF<Bits<33>>,
    bytes: DFF<PacketBytes>,
    span: Signal<Local, Span>,
    completion: Signal<Local, CompletionEntry>,
}

impl Logic for Placer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, delivery, writes, address, room, bytes);
        clock!(self, clock, check);
        self.check.region.next = self.region.val();
        self.check.address.next = self.address.q.val();
        self.check.length.next = bit_cast::<32, 12>(self.bytes.q.val());

        self.deliveries.ready.next = self.stage.q.val() == Stage::Idle;
        match self.stage.q.val() {
            Stage::Idle => {
                if self.deliveries.valid.val() {
                    self.delivery.d.next = self.deliveries.data.val();
                    self.address.d.next = self.deliveries.data.val().buffer
                        + bit_cast::<48, 32>(self.deliveries.data.val().offset);
                    self.room.d.next = bit_cast::<33, 32>(self.deliveries.data.val().capacity)
                        - bit_cast::<33, 32>(self.deliveries.data.val().offset);
                    self.bytes.d.next = 0.into();
                    self.writes.d.next = false;
                    self.stage.d.next = Stage::Offer;
                    if (self.deliveries.data.val().bytes != 0) && !self.deliveries.data.val().inline
                    {
                        self.stage.d.next = Stage::Clip;
                    }
                }
            }
            Stage::Clip => {
                self.writes.d.next = true;
                self.bytes.d.next = self.delivery.q.val().bytes;
                if self.room.q.val().get_bit(32) {
                    self.bytes.d.next = 0.into();
                } else if self.room.q.val() < bit_cast::<33, 12>(self.delivery.q.val().bytes) {
                    self.bytes.d.next = self.room.q.val().get_bits::<12>(0);
                }
                self.stage.d.next = Stage::Offer;
            }
            Stage::Offer => {
                if self.placed.ready.val() {
                    self.stage.d.next = Stage::Idle;
                }
            }
            _ => self.stage.d.next = Stage::Idle,
        }

        self.completion.next = 0.into();
        self.completion.next.kind = self.delivery.q.val().kind;
        self.completion.next.cookie = self.delivery.q.val().cookie;
        self.completion.next.length = self.delivery.q.val().length;
        self.completion.next.source = self.delivery.q.val().source;
        self.completion.next.address = self.delivery.q.val().buffer;
        self.completion.next.tag = self.delivery.q.val().tag;
        self.completion.next.context = self.delivery.q.val().context;
        self.completion.next.origin = self.delivery.q.val().origin;
        self.completion.next.role = self.delivery.q.val().role;
        self.completion.next.rts = self.delivery.q.val().rts;
        self.completion.next.any_source = self.delivery.q.val().any_source;
        self.completion.next.any_tag = self.delivery.q.val().any_tag;
        self.completion.next.found = self.delivery.q.val().found;
        self.completion.next.inline = self.delivery.q.val().inline;
        self.span.next.address = self.address.q.val();
        self.span.next.bytes = self.bytes.q.val();
        self.span.next.owner = self.delivery.q.val().owner;
        if self.check.outside.val() {
            self.span.next.bytes = 0.into();
        }
        self.placed.valid.next = self.stage.q.val() == Stage::Offer;
        self.placed.data.next.writes = self.writes.q.val();
        self.placed.data.next.from = self.delivery.q.val().from;
        self.placed.data.next.span = self.span.val();
        self.placed.data.next.announce = self.delivery.q.val().announce;
        self.placed.data.next.outside = self.check.outside.val();
        self.placed.data.next.completion = self.completion.val();

        if self.reset.val() {
            self.stage.d.next = Stage::Idle;
        }
    }
}
