use super::{Delivery, Landing};
use crate::cells::{Sink, Source};
use crate::matching::{Answer, Outcome};
use crate::records::*;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Acts on the matcher's answers.
///
/// | the message | on a hit | on a miss |
/// |---|---|---|
/// | an offer, whichever came first | `Matched`, and a fetch | `Offered` |
/// | eager, arriving | lands in the posted buffer | lands in the slab |
/// | eager, already here | `Claimed` | |
///
/// Probes, cancels and hand-overs only give events.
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
    pub trace_valid: Signal<Out, Bit>,
    pub trace: Signal<Out, MatchTrace>,
    /// The answer has been here for a cycle or more, and its event is next.
    announcing: DFF<Bit>,
    kind: DFF<EventKind>,
    /// `Matched` has gone, and the fetch is next.
    fetching: DFF<Bit>,
    truncating: DFF<Bit>,
    own: Signal<Local, Entry>,
    outcome: Signal<Local, Outcome>,
    /// The entry that the event is about: the message, if there is one.
    subject: Signal<Local, Entry>,
    /// On a miss this is the message too, and so names its room in the slab.
    receive: Signal<Local, Entry>,
    fresh: Signal<Local, Bit>,
    finished: Signal<Local, Bit>,
    has_event: Signal<Local, Bit>,
}

impl Logic for Pairing {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, announcing, kind, fetching, truncating);
        self.own.next = self.answers.data.val().own;
        self.outcome.next = self.answers.data.val().outcome;
        self.subject.next = self.own.val();
        if self.answers.data.val().about_partner {
            self.subject.next = self.answers.data.val().partner;
        }
        self.receive.next = self.own.val();
        if self.answers.data.val().receive_waited {
            self.receive.next = self.answers.data.val().partner;
        }
        self.fresh.next =
            self.answers.valid.val() && !self.announcing.q.val() && !self.fetching.q.val();
        self.finished.next = self.fresh.val()
            && (self.outcome.val() != Outcome::Asked)
            && (self.outcome.val() != Outcome::Evicted)
            && (self.outcome.val() != Outcome::Paused);

        self.trace_valid.next = self.finished.val();
        self.trace.next.tag = self.subject.val().tag;
        self.trace.next.source = self.subject.val().source;
        self.trace.next.context = self.subject.val().context;
        self.trace.next.role = self.own.val().role;
        self.trace.next.offer = self.subject.val().offer;
        self.trace.next.length = self.subject.val().length;
        self.trace.next.cookie = self.receive.val().cookie;
        self.trace.next.any_source = self.own.val().any_source;
        self.trace.next.any_tag = self.own.val().any_tag;
        self.trace.next.hit = self.outcome.val() == Outcome::Hit;
        self.trace.next.cycles = self.answers.data.val().cycles;

        self.landing_valid.next =
            self.finished.val() && (self.own.val().role == Role::Message) && !self.own.val().offer;
        self.landing.next.buffer = self.receive.val().address;
        self.landing.next.capacity = self.receive.val().length;
        self.landing.next.cookie = self.receive.val().cookie;
        self.landing.next.unexpected = !self.answers.data.val().receive_waited;
        self.landing.next.dropped = false;

        self.has_event.next = true;
        match self.outcome.val() {
            Outcome::Spilled => self.kind.d.next = EventKind::Spilled,
            Outcome::Asked => self.kind.d.next = EventKind::Asked,
            Outcome::Evicted => self.kind.d.next = EventKind::Evicted,
            Outcome::Paused => self.kind.d.next = EventKind::Paused,
            Outcome::Queued => {
                self.kind.d.next = EventKind::Offered;
                self.has_event.next = self.own.val().offer;
            }
            _ => {
                if self.own.val().role == Role::Cancel {
                    self.kind.d.next = EventKind::Cancelled;
                    self.has_event.next = self.outcome.val() == Outcome::Hit;
                } else if (self.own.val().role == Role::Probe)
                    || (self.own.val().role == Role::Claim)
                {
                    self.kind.d.next = EventKind::Probed;
                } else if self.subject.val().offer {
                    self.kind.d.next = EventKind::Matched;
                } else {
                    self.kind.d.next = EventKind::Claimed;
                    self.has_event.next = self.own.val().role == Role::Receive;
                }
            }
        }
        self.events.valid.next = self.announcing.q.val();
        self.events.data.next = 0.into();
        self.events.data.next.announce = true;
        self.events.data.next.kind = self.kind.q.val();
        self.events.data.next.tag = self.subject.val().tag;
        self.events.data.next.source = self.subject.val().source;
        self.events.data.next.context = self.subject.val().context;
        self.events.data.next.role = self.subject.val().role;
        self.events.data.next.offer = self.subject.val().offer;
        self.events.data.next.buffer = self.subject.val().address;
        self.events.data.next.origin = self.subject.val().origin;
        self.events.data.next.length = self.subject.val().length;
        self.events.data.next.any_source = self.subject.val().any_source;
        self.events.data.next.any_tag = self.subject.val().any_tag;
        self.events.data.next.found =
            self.answers.data.val().found || self.answers.data.val().about_partner;
        self.events.data.next.cookie = self.subject.val().cookie;
        if (self.kind.q.val() == EventKind::Matched) || (self.kind.q.val() == EventKind::Claimed) {
            self.events.data.next.cookie = self.receive.val().cookie;
        }

        self.truncating.d.next = self.receive.val().length < self.subject.val().length;
        self.fetches.valid.next = self.fetching.q.val();
        self.fetches.data.next = 0.into();
        self.fetches.data.next.kind = PacketKind::Fetch;
        self.fetches.data.next.last = true;
        self.fetches.data.next.destination = self.subject.val().origin;
        self.fetches.data.next.origin = self.node.val();
        self.fetches.data.next.position = self.subject.val().address;
        self.fetches.data.next.cookie = self.subject.val().cookie;
        self.fetches.data.next.length = self.subject.val().length;
        if self.truncating.q.val() {
            self.fetches.data.next.length = self.receive.val().length;
        }
        self.fetches.data.next.reply_address = self.receive.val().address;
        self.fetches.data.next.reply_cookie = self.receive.val().cookie;

        if self.fetching.q.val() {
            self.answers.ready.next = self.fetches.ready.val();
            self.fetching.d.next = !self.fetches.ready.val();
        } else if self.announcing.q.val() {
            self.answers.ready.next =
                self.events.ready.val() && (self.kind.q.val() != EventKind::Matched);
            self.announcing.d.next = !self.events.ready.val();
            self.fetching.d.next =
                self.events.ready.val() && (self.kind.q.val() == EventKind::Matched);
        } else {
            self.answers.ready.next = !self.has_event.val();
            self.announcing.d.next = self.fresh.val() && self.has_event.val();
        }
        if self.reset.val() {
            self.announcing.d.next = false;
            self.fetching.d.next = false;
        }
    }
}
