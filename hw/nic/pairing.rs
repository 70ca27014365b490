use super::{Delivery, Landing};
use crate::cells::{Sink, Source};
use crate::matching::Answer;
use crate::records::*;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Acts on the matcher's answers.
///
/// | the message | on a hit | on a miss |
/// |---|---|---|
/// | an offer, whichever came first | `Matched`, and a fetch | nothing |
/// | eager, arriving | lands in the posted buffer | lands in the slab |
/// | eager, already here | `Claimed` | |
#[derive(LogicBlock, Default)]
pub struct Pairing {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub answers: Sink<Answer>,
    pub landing_valid: Signal<Out, Bit>,
    pub landing: Signal<Out, Landing>,
    pub events: Source<Delivery>,
    pub fetches: Source<FetchHeader>,
    pub fault: Signal<Out, Fault>,
    /// `Matched` has gone, and the fetch is next.
    fetching: DFF<Bit>,
    truncating: DFF<Bit>,
    announcing: Signal<Local, Bit>,
}

impl Logic for Pairing {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fetching, truncating);
        self.fault.next = Fault::None;
        if self.answers.valid.val() {
            if self.answers.data.val().full && self.answers.data.val().posting {
                self.fault.next = Fault::PostedFull;
            } else if self.answers.data.val().full {
                self.fault.next = Fault::UnexpectedFull;
            } else if self.answers.data.val().exhausted {
                self.fault.next = Fault::SequenceExhausted;
            }
        }

        self.landing_valid.next = self.answers.valid.val()
            && !self.answers.data.val().posting
            && !self.answers.data.val().offer;
        // On a miss the answer's receive half repeats the message, and so names its room in the slab.
        self.landing.next.buffer = self.answers.data.val().receive_address;
        self.landing.next.capacity = self.answers.data.val().receive_length;
        self.landing.next.cookie = self.answers.data.val().receive_cookie;
        self.landing.next.unexpected =
            !self.answers.data.val().hit && !self.answers.data.val().full;
        self.landing.next.dropped = self.answers.data.val().full;

        self.announcing.next = self.answers.valid.val()
            && self.answers.data.val().hit
            && !self.fetching.q.val()
            && (self.answers.data.val().offer || self.answers.data.val().posting);
        self.events.valid.next = self.announcing.val();
        self.events.data.next = 0.into();
        self.events.data.next.announce = true;
        self.events.data.next.kind = EventKind::Claimed;
        if self.answers.data.val().offer {
            self.events.data.next.kind = EventKind::Matched;
        }
        self.events.data.next.buffer = self.answers.data.val().message_address;
        self.events.data.next.cookie = self.answers.data.val().receive_cookie;
        self.events.data.next.length = self.answers.data.val().message_length;
        self.events.data.next.source = self.answers.data.val().source;
        self.events.data.next.tag = self.answers.data.val().tag;

        self.truncating.d.next =
            self.answers.data.val().receive_length < self.answers.data.val().message_length;
        self.fetches.valid.next = self.fetching.q.val();
        self.fetches.data.next = 0.into();
        self.fetches.data.next.kind = PacketKind::Fetch;
        self.fetches.data.next.last = true;
        self.fetches.data.next.destination = self.answers.data.val().origin;
        self.fetches.data.next.origin = self.node.val();
        self.fetches.data.next.position = self.answers.data.val().message_address;
        self.fetches.data.next.cookie = self.answers.data.val().message_cookie;
        self.fetches.data.next.length = self.answers.data.val().message_length;
        if self.truncating.q.val() {
            self.fetches.data.next.length = self.answers.data.val().receive_length;
        }
        self.fetches.data.next.reply_address = self.answers.data.val().receive_address;
        self.fetches.data.next.reply_cookie = self.answers.data.val().receive_cookie;

        self.answers.ready.next = true;
        if self.fetching.q.val() {
            self.answers.ready.next = self.fetches.ready.val();
            self.fetching.d.next = !self.fetches.ready.val();
        } else if self.announcing.val() {
            self.answers.ready.next = self.events.ready.val() && !self.answers.data.val().offer;
            self.fetching.d.next = self.events.ready.val() && self.answers.data.val().offer;
        }
        if self.reset.val() {
            self.fetching.d.next = false;
        }
    }
}
