use super::Placement;
use crate::cells::{Sink, Source};
use crate::engines::Delivery;
use crate::matching::{Answer, Outcome};
use crate::records::*;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Acts on the matcher's answers.
///
/// | the message | on a hit | on a miss |
/// |---|---|---|
/// | an RTS, whichever came first | `Matched`, and an RDMA read | `RtsQueued` |
/// | eager, arriving | lands in the posted buffer | `Queued`, and lands in the overflow buffer |
/// | eager, already here | `Claimed` | |
///
/// Probes, cancels and hand-overs only give completions, and a `Retire` gives nothing. A parked eager
/// message lands in the overflow buffer, and is traced once the driver has settled it.
#[derive(LogicBlock, Default)]
pub struct MatchActions {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub owner: Signal<In, Context>,
    pub answers: Sink<Answer>,
    pub placement_valid: Signal<Out, Bit>,
    pub placement: Signal<Out, Placement>,
    pub completions: Source<Delivery>,
    pub rdma_reads: Source<RdmaReadHeader>,
    pub trace_valid: Signal<Out, Bit>,
    pub trace: Signal<Out, MatchTrace>,
    /// The answer has been here for a cycle or more, and its completion is next.
    announcing: DFF<Bit>,
    kind: DFF<CompletionKind>,
    /// `Matched` has gone, and the RDMA read is next.
    reading: DFF<Bit>,
    truncating: DFF<Bit>,
    own: Signal<Local, Entry>,
    outcome: Signal<Local, Outcome>,
    /// The entry that the completion is about: the message, if there is one.
    subject: Signal<Local, Entry>,
    /// On a miss this is the message too, and so names its room in the overflow buffer.
    receive: Signal<Local, Entry>,
    fresh: Signal<Local, Bit>,
    is_parked: Signal<Local, Bit>,
    is_settled: Signal<Local, Bit>,
    finished: Signal<Local, Bit>,
    has_completion: Signal<Local, Bit>,
}

impl Logic for MatchActions {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, announcing, kind, reading, truncating);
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
            self.answers.valid.val() && !self.announcing.q.val() && !self.reading.q.val();
        self.finished.next = self.fresh.val()
            && (self.outcome.val() != Outcome::Asked)
            && (self.outcome.val() != Outcome::Evicted)
            && (self.outcome.val() != Outcome::Paused);

        self.is_parked.next =
            (self.outcome.val() == Outcome::Parked) || (self.outcome.val() == Outcome::GivenUp);
        self.is_settled.next = (self.outcome.val() == Outcome::SettledHit)
            || (self.outcome.val() == Outcome::SettledMiss);

        self.trace_valid.next = self.finished.val() && !self.is_parked.val();
        self.trace.next.owner = self.owner.val();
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

        self.placement_valid.next = self.finished.val()
            && !self.is_settled.val()
            && (self.own.val().role == Role::Message)
            && !self.own.val().rts;
        self.placement.next.buffer = self.receive.val().address;
        self.placement.next.capacity = self.receive.val().length;
        self.placement.next.cookie = self.receive.val().cookie;
        self.placement.next.unexpected = !self.answers.data.val().receive_waited;
        self.placement.next.dropped = false;

        self.has_completion.next = true;
        match self.outcome.val() {
            Outcome::Spilled => self.kind.d.next = CompletionKind::Spilled,
            Outcome::Asked => self.kind.d.next = CompletionKind::Asked,
            Outcome::Evicted => self.kind.d.next = CompletionKind::Evicted,
            Outcome::Paused => self.kind.d.next = CompletionKind::Paused,
            Outcome::Parked => self.kind.d.next = CompletionKind::Parked,
            Outcome::GivenUp => self.kind.d.next = CompletionKind::Parked,
            Outcome::SettledHit => self.has_completion.next = false,
            Outcome::SettledMiss => self.has_completion.next = false,
            Outcome::Queued => {
                self.kind.d.next = CompletionKind::Queued;
                if self.own.val().rts {
                    self.kind.d.next = CompletionKind::RtsQueued;
                }
                self.has_completion.next = self.own.val().role == Role::Message;
            }
            _ => {
                if self.own.val().role == Role::Cancel {
                    self.kind.d.next = CompletionKind::Cancelled;
                    self.has_completion.next = self.outcome.val() == Outcome::Hit;
                } else if self.own.val().role == Role::Retire {
                    self.has_completion.next = false;
                } else if (self.own.val().role == Role::Probe)
                    || (self.own.val().role == Role::Claim)
                {
                    self.kind.d.next = CompletionKind::Probed;
                } else if self.subject.val().rts {
                    self.kind.d.next = CompletionKind::Matched;
                } else {
                    self.kind.d.next = CompletionKind::Claimed;
                    self.has_completion.next = self.own.val().role == Role::Receive;
                }
            }
        }
        self.completions.valid.next = self.announcing.q.val();
        self.completions.data.next = 0.into();
        self.completions.data.next.tag = self.subject.val().tag;
        self.completions.data.next.source = self.subject.val().source;
        self.completions.data.next.context = self.subject.val().context;
        self.completions.data.next.role = self.subject.val().role;
        self.completions.data.next.rts = self.subject.val().rts;
        self.completions.data.next.buffer = self.subject.val().address;
        self.completions.data.next.origin = self.subject.val().origin;
        self.completions.data.next.length = self.subject.val().length;
        self.completions.data.next.any_source = self.subject.val().any_source;
        self.completions.data.next.any_tag = self.subject.val().any_tag;
        self.completions.data.next.found =
            self.answers.data.val().found || self.answers.data.val().about_partner;
        self.completions.data.next.cookie = self.subject.val().cookie;
        if (self.kind.q.val() == CompletionKind::Matched)
            || (self.kind.q.val() == CompletionKind::Claimed)
        {
            self.completions.data.next.cookie = self.receive.val().cookie;
        } else if self.kind.q.val() == CompletionKind::Parked {
            self.completions.data.next.found = self.outcome.val() == Outcome::GivenUp;
        } else if self.kind.q.val() == CompletionKind::Paused {
            // The answer still has an earlier search, which may be another context's.
            self.completions.data.next = 0.into();
        }
        self.completions.data.next.announce = true;
        self.completions.data.next.kind = self.kind.q.val();
        self.completions.data.next.owner = self.owner.val();

        self.truncating.d.next = self.receive.val().length < self.subject.val().length;
        self.rdma_reads.valid.next = self.reading.q.val();
        self.rdma_reads.data.next = 0.into();
        self.rdma_reads.data.next.kind = PacketKind::RdmaRead;
        self.rdma_reads.data.next.last = true;
        self.rdma_reads.data.next.destination = self.subject.val().origin;
        self.rdma_reads.data.next.origin =
            (bit_cast::<16, 6>(self.owner.val()) << 10) | self.node.val();
        self.rdma_reads.data.next.position = self.subject.val().address;
        self.rdma_reads.data.next.cookie = self.subject.val().cookie;
        self.rdma_reads.data.next.length = self.subject.val().length;
        if self.truncating.q.val() {
            self.rdma_reads.data.next.length = self.receive.val().length;
        }
        self.rdma_reads.data.next.reply_address = self.receive.val().address;
        self.rdma_reads.data.next.reply_cookie = self.receive.val().cookie;

        if self.reading.q.val() {
            self.answers.ready.next = self.rdma_reads.ready.val();
            self.reading.d.next = !self.rdma_reads.ready.val();
        } else if self.announcing.q.val() {
            self.answers.ready.next =
                self.completions.ready.val() && (self.kind.q.val() != CompletionKind::Matched);
            self.announcing.d.next = !self.completions.ready.val();
            self.reading.d.next =
                self.completions.ready.val() && (self.kind.q.val() == CompletionKind::Matched);
        } else {
            self.answers.ready.next = !self.has_completion.val();
            self.announcing.d.next = self.fresh.val() && self.has_completion.val();
        }
        if self.reset.val() {
            self.announcing.d.next = false;
            self.reading.d.next = false;
        }
    }
}
