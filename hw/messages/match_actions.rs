use super::{Answered, Placement};
use crate::cells::{Sink, Source, constant};
use crate::engines::{Delivery, PayloadSource};
use crate::matching::{Answer, Outcome};
use crate::records::*;
use matchwire_spec::{COUNTER_COOKIES, INLINE_RECEIVE_BYTES, MAX_PAYLOAD_BYTES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Acts on the matcher's answers, in their order.
///
/// | the message | on a hit | on a miss |
/// |---|---|---|
/// | an RTS, whichever came first | `Matched`, and an RDMA read | `RtsQueued` |
/// | eager, arriving | lands in the posted buffer | `Queued`, and lands in the overflow buffer |
/// | eager, already here | `Claimed` | |
///
/// Probes, cancels and hand-overs only give completions, and a `Retire` gives nothing. A parked eager
/// message lands in the overflow buffer, and is traced once the driver has settled it.
#[derive(LogicBlock, SmartDefault)]
pub struct MatchActions {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub inline_receives: Signal<In, Bit>,
    pub answers: Sink<Answer>,
    pub answered: Signal<Out, Answered>,
    pub placement: Signal<Out, Placement>,
    pub deliveries: Source<Delivery>,
    pub rdma_reads: Source<RdmaReadHeader>,
    pub trace_valid: Signal<Out, Bit>,
    pub trace: Signal<Out, MatchTrace>,
    outgoing: DFF<Delivery>,
    has_outgoing: DFF<Bit>,
    /// The answer has been here for a cycle or more.
    seen: DFF<Bit>,
    /// Its completion has gone, and its payload or its RDMA read is next.
    announced: DFF<Bit>,
    truncating: DFF<Bit>,
    own: Signal<Local, Entry>,
    outcome: Signal<Local, Outcome>,
    /// The entry that the completion is about: the message, if there is one.
    subject: Signal<Local, Entry>,
    /// On a miss this is the message too, and so names its room in the overflow buffer.
    receive: Signal<Local, Entry>,
    kind: Signal<Local, CompletionKind>,
    cookie: Signal<Local, Cookie>,
    is_parked: Signal<Local, Bit>,
    is_settled: Signal<Local, Bit>,
    finished: Signal<Local, Bit>,
    has_completion: Signal<Local, Bit>,
    is_arrival: Signal<Local, Bit>,
    lands: Signal<Local, Bit>,
    reads: Signal<Local, Bit>,
    announcing: Signal<Local, Bit>,
    #[default(constant(MAX_PAYLOAD_BYTES))]
    most_payload: Constant<Length>,
    #[default(constant(INLINE_RECEIVE_BYTES))]
    most_inline: Constant<Length>,
    #[default(constant(COUNTER_COOKIES as usize >> 8))]
    counter_cookies: Constant<Bits<16>>,
}

impl Logic for MatchActions {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, outgoing, has_outgoing, seen, announced, truncating);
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
        self.finished.next = self.answers.valid.val()
            && (self.outcome.val() != Outcome::Asked)
            && (self.outcome.val() != Outcome::Evicted)
            && (self.outcome.val() != Outcome::Paused);

        self.is_parked.next =
            (self.outcome.val() == Outcome::Parked) || (self.outcome.val() == Outcome::GivenUp);
        self.is_settled.next = (self.outcome.val() == Outcome::SettledHit)
            || (self.outcome.val() == Outcome::SettledMiss);

        self.trace_valid.next = self.finished.val() && !self.seen.q.val() && !self.is_parked.val();
        self.trace.next.owner = self.answers.data.val().owner;
        self.trace.next.tag = self.subject.val().tag;
        self.trace.next.source = self.subject.val().source;
        self.trace.next.context = self.subject.val().context;
        self.trace.next.role = self.own.val().role;
        self.trace.next.rts = self.subject.val().rts;
        self.trace.next.length = self.subject.val().length;
        self.trace.next.cookie = self.receive.val().cookie;
        self.trace.next.any_source = self.own.val().any_source;
        self.trace.next.any_tag = self.own.val().any_tag;
        self.trace.next.hit =
            (self.outcome.val() == Outcome::Hit) || (self.outcome.val() == Outcome::SettledHit);
        self.trace.next.cycles = self.answers.data.val().cycles;

        self.is_arrival.next =
            self.finished.val() && !self.is_settled.val() && (self.own.val().role == Role::Message);
        self.lands.next = self.is_arrival.val() && !self.own.val().rts;
        self.placement.next.buffer = self.receive.val().address;
        self.placement.next.capacity = self.receive.val().length;
        self.placement.next.cookie = self.receive.val().cookie;
        self.placement.next.unexpected = !self.answers.data.val().receive_waited;
        self.placement.next.dropped = false;

        self.has_completion.next = true;
        self.kind.next = CompletionKind::Claimed;
        match self.outcome.val() {
            Outcome::Spilled => self.kind.next = CompletionKind::Spilled,
            Outcome::Asked => self.kind.next = CompletionKind::Asked,
            Outcome::Evicted => self.kind.next = CompletionKind::Evicted,
            Outcome::Paused => self.kind.next = CompletionKind::Paused,
            Outcome::Parked => self.kind.next = CompletionKind::Parked,
            Outcome::GivenUp => self.kind.next = CompletionKind::Parked,
            Outcome::SettledHit => self.has_completion.next = false,
            Outcome::SettledMiss => self.has_completion.next = false,
            Outcome::Queued => {
                self.kind.next = CompletionKind::Queued;
                if self.own.val().rts {
                    self.kind.next = CompletionKind::RtsQueued;
                }
                self.has_completion.next = self.own.val().role == Role::Message;
            }
            _ => {
                if self.own.val().role == Role::Cancel {
                    self.kind.next = CompletionKind::Cancelled;
                    self.has_completion.next = self.outcome.val() == Outcome::Hit;
                } else if self.own.val().role == Role::Retire {
                    self.has_completion.next = false;
                } else if (self.own.val().role == Role::Probe)
                    || (self.own.val().role == Role::Claim)
                {
                    self.kind.next = CompletionKind::Probed;
                } else if self.subject.val().rts {
                    self.kind.next = CompletionKind::Matched;
                } else {
                    self.has_completion.next = self.own.val().role == Role::Receive;
                }
            }
        }
        self.reads.next = self.has_completion.val() && (self.kind.val() == CompletionKind::Matched);
        self.announcing.next = self.has_completion.val() && !self.announced.q.val();

        self.cookie.next = self.receive.val().cookie;
        self.deliveries.valid.next = self.has_outgoing.q.val();
        self.deliveries.data.next = self.outgoing.q.val();
        if self.has_outgoing.q.val() {
            self.has_outgoing.d.next = !self.deliveries.ready.val();
        } else if self.answers.valid.val() {
            self.has_outgoing.d.next = self.announcing.val() || self.lands.val();
            self.outgoing.d.next = 0.into();
            self.outgoing.d.next.tag = self.subject.val().tag;
            self.outgoing.d.next.source = self.subject.val().source;
            self.outgoing.d.next.context = self.subject.val().context;
            self.outgoing.d.next.role = self.subject.val().role;
            self.outgoing.d.next.rts = self.subject.val().rts;
            self.outgoing.d.next.origin = self.subject.val().origin;
            self.outgoing.d.next.length = self.subject.val().length;
            self.outgoing.d.next.any_source = self.subject.val().any_source;
            self.outgoing.d.next.any_tag = self.subject.val().any_tag;
            self.outgoing.d.next.cookie = self.cookie.val();
            if self.announcing.val() {
                self.outgoing.d.next.buffer = self.subject.val().address;
                self.outgoing.d.next.found =
                    self.answers.data.val().found || self.answers.data.val().about_partner;
                if self.is_parked.val() {
                    self.outgoing.d.next.found = self.outcome.val() == Outcome::GivenUp;
                } else if self.outcome.val() == Outcome::Paused {
                    // The answer still has an earlier search, which may be another context's.
                    self.outgoing.d.next = 0.into();
                } else if self.answers.data.val().about_partner
                    && (self.kind.val() != CompletionKind::Matched)
                    && (self.kind.val() != CompletionKind::Claimed)
                {
                    self.outgoing.d.next.cookie = self.subject.val().cookie;
                }
                self.outgoing.d.next.announce = true;
                self.outgoing.d.next.kind = self.kind.val();
            } else {
                self.outgoing.d.next.from = PayloadSource::Match;
                self.outgoing.d.next.buffer = self.receive.val().address;
                self.outgoing.d.next.capacity = self.receive.val().length;
                self.outgoing.d.next.bytes = bit_cast::<12, 32>(self.most_payload.val());
                if self.own.val().length <= self.most_payload.val() {
                    self.outgoing.d.next.bytes = bit_cast::<12, 32>(self.own.val().length);
                    self.outgoing.d.next.announce = true;
                }
                self.outgoing.d.next.kind = CompletionKind::Buffered;
                if self.answers.data.val().receive_waited {
                    self.outgoing.d.next.kind = CompletionKind::Received;
                    self.outgoing.d.next.inline = self.inline_receives.val()
                        && (self.own.val().length != 0)
                        && (self.own.val().length <= self.most_inline.val())
                        && (self.cookie.val().get_bits::<16>(8) != self.counter_cookies.val());
                }
            }
            self.outgoing.d.next.owner = self.answers.data.val().owner;
        }

        self.truncating.d.next = self.receive.val().length < self.subject.val().length;
        self.rdma_reads.valid.next = self.announced.q.val() && !self.lands.val();
        self.rdma_reads.data.next = 0.into();
        self.rdma_reads.data.next.kind = PacketKind::RdmaRead;
        self.rdma_reads.data.next.last = true;
        self.rdma_reads.data.next.destination = self.subject.val().origin;
        self.rdma_reads.data.next.origin =
            (bit_cast::<16, 6>(self.answers.data.val().owner) << 10) | self.node.val();
        self.rdma_reads.data.next.position = self.subject.val().address;
        self.rdma_reads.data.next.cookie = self.subject.val().cookie;
        self.rdma_reads.data.next.length = self.subject.val().length;
        if self.truncating.q.val() {
            self.rdma_reads.data.next.length = self.receive.val().length;
        }
        self.rdma_reads.data.next.reply_address = self.receive.val().address;
        self.rdma_reads.data.next.reply_cookie = self.receive.val().cookie;

        if self.announcing.val() {
            self.answers.ready.next =
                !self.has_outgoing.q.val() && !self.lands.val() && !self.reads.val();
        } else if self.lands.val() {
            self.answers.ready.next = !self.has_outgoing.q.val();
        } else {
            self.answers.ready.next = !self.announced.q.val() || self.rdma_reads.ready.val();
        }
        self.answered.next.valid = self.is_arrival.val() && self.answers.ready.val();
        self.answered.next.lands = self.lands.val();
        self.answered.next.origin = self.own.val().origin;
        self.seen.d.next = self.answers.valid.val() && !self.answers.ready.val();
        self.announced.d.next = self.answers.valid.val()
            && !self.answers.ready.val()
            && (self.announced.q.val() || (self.announcing.val() && !self.has_outgoing.q.val()));

        if self.reset.val() {
            self.has_outgoing.d.next = false;
            self.seen.d.next = false;
            self.announced.d.next = false;
        }
    }
}
