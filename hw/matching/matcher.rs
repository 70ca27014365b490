use super::miss_cache::MissCache;
use super::patience::Patience;
use super::queues::Queues;
use super::{Answer, Holdings, Job, Limits, Outcome, OverflowUse, Spilled};
use crate::cells::{ContextRegister, ContextTable, Sink, Source, bundle};
use crate::records::{Context, Entry, Handover, HandoverKind, Length, Raw, Role};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Mode {
    Matching,
    /// Sends a `Pause` down the pipeline, behind the last search.
    Pausing,
    Paused,
    /// Carries out a hand-over that takes the pipeline.
    Evicting,
    Restoring,
    Lending,
    Settling,
    /// Gives the `Paused` that ends a `Drain`.
    Reporting,
    /// Ends a hand-over.
    Closing,
    /// Runs the search that asked once more, or gives it up.
    Retrying,
    /// Lets the pipeline empty, and turns to the context of a hand-over.
    Turning,
}

bundle! {
    /// What a context's driver has last said, and whether the context is parked.
    struct Standing {
        epoch: Bits<8>,
        parked: bool,
        /// Searches that have been parked and not yet settled.
        unsettled: Bits<24>,
    }
}

/// `Queues`, fed with searches, or with a driver's hand-overs. Searches of any contexts follow one
/// another, but a hand-over waits until those of the others have left the pipeline.
#[derive(LogicBlock, Default)]
pub struct Matcher<
    const SLOT_BITS: usize,
    const ENTRY_BITS: usize,
    const POINTER_BITS: usize,
    const CONTEXT_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub limits: Signal<In, Limits>,
    /// As the registers `Patience` and `Shared`.
    pub patience: Signal<In, Bits<16>>,
    pub shared: Signal<In, Bit>,
    pub request: Sink<Entry>,
    pub requester: Signal<In, Context>,
    /// Each is a `Handover`.
    pub handovers: Sink<Raw>,
    pub handover_owner: Signal<In, Context>,
    /// As `Queues` has them.
    pub overflow_used: Signal<In, Length>,
    pub overflow_use: Signal<Out, OverflowUse>,
    pub answer: Source<Answer>,
    pub holdings: Signal<Out, Holdings>,
    /// The requester's, by the time its search is taken.
    pub epoch: Signal<Out, Bits<8>>,
    /// A hand-over has broken the rules, and was dropped.
    pub refused: Signal<Out, Bit>,
    pub refused_owner: Signal<Out, Context>,
    /// Low only while it waits for an input or for its answer to be taken.
    pub working: Signal<Out, Bit>,

    queues: Queues<SLOT_BITS, ENTRY_BITS, POINTER_BITS, CONTEXT_BITS>,
    miss_cache: MissCache,
    timer: Patience,
    mode: DFF<Mode>,
    /// Of the context whose job is being decided on.
    spilled: ContextRegister<Spilled, CONTEXT_BITS>,
    /// These two are of the context whose job is next.
    next_spilled: ContextTable<Spilled, CONTEXT_BITS>,
    standing: ContextRegister<Standing, CONTEXT_BITS>,
    /// Another context has had a job since the pipeline last rested.
    mixed: DFF<Bit>,
    pause_wanted: DFF<Bit>,
    /// What to run for the search that asked: nothing, `Retry`, `Borrow` or `GiveUp`.
    asked: DFF<Job>,
    to_evict: DFF<Bits<16>>,
    /// The evictions in the pipeline may find the queue empty.
    draining: DFF<Bit>,
    misused: DFF<Bit>,
    handover: Signal<Local, Handover>,
    given: Signal<Local, Entry>,
    count: Signal<Local, Bits<32>>,
    own_mail: Signal<Local, Bit>,
    other_mail: Signal<Local, Bit>,
    offering: Signal<Local, Bit>,
    parked: Signal<Local, Bit>,
}

impl<
    const SLOT_BITS: usize,
    const ENTRY_BITS: usize,
    const POINTER_BITS: usize,
    const CONTEXT_BITS: usize,
> Logic for Matcher<SLOT_BITS, ENTRY_BITS, POINTER_BITS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, mode, pause_wanted, asked, to_evict, draining, misused, mixed);
        clock!(self, clock, queues, miss_cache, timer, spilled, next_spilled, standing);
        self.next_spilled.reset.next = self.reset.val();
        self.spilled.reset.next = self.reset.val();
        self.standing.reset.next = self.reset.val();
        self.spilled.d.next = self.spilled.q.val();
        self.standing.d.next = self.standing.q.val();
        self.parked.next = self.standing.q.val().parked;
        self.handover.next = self.handovers.data.val().into();
        self.given.next = self.handovers.data.val().into();
        self.count.next = self.given.val().length;
        self.own_mail.next = self.handovers.valid.val()
            && (self.handover_owner.val() == self.standing.owner.val())
            && (!self.mixed.q.val() || self.queues.resting.val());
        self.other_mail.next = self.handovers.valid.val() && !self.own_mail.val();
        self.offering.next = self.request.valid.val()
            && ((self.requester.val() == self.standing.owner.val())
                || !(self.handovers.valid.val() || self.pause_wanted.q.val()));

        self.queues.reset.next = self.reset.val();
        self.queues.limits.next = self.limits.val();
        self.queues.spilled.next = self.spilled.q.val();
        self.queues.may_ask.next = self.next_spilled.row.val().older_receives
            || self.next_spilled.row.val().younger_receives
            || self.next_spilled.row.val().older_messages
            || self.next_spilled.row.val().younger_messages;
        self.queues.overflow_used.next = self.overflow_used.val();
        self.overflow_use.next = self.queues.overflow_use.val();
        self.queues.known_miss.next = self.miss_cache.known_miss.val();
        self.queues.lend.next = self.mode.q.val() == Mode::Lending;
        Source::<Answer>::link(&mut self.answer, &mut self.queues.answer);
        self.queues.doubt.next =
            (self.mode.q.val() == Mode::Evicting) && (self.given.val().role == Role::Receive);
        self.epoch.next = self.standing.q.val().epoch;
        self.holdings.next = self.queues.holdings.val();
        self.refused.next =
            (self.queues.refused.val() && !self.draining.q.val()) || self.misused.q.val();
        self.refused_owner.next = self.queues.decider.val();
        if self.misused.q.val() {
            self.refused_owner.next = self.standing.owner.val();
        }
        self.working.next = self.queues.working.val()
            || self.miss_cache.forgetting.val()
            || self.timer.running.val()
            || ((self.mode.q.val() == Mode::Turning) && self.queues.resting.val());

        self.miss_cache.forget.next = self.reset.val() || (self.mode.q.val() == Mode::Evicting);
        self.miss_cache.learn.next =
            self.own_mail.val() && (self.handover.val().kind == HandoverKind::KnownMiss);
        self.miss_cache.owner.next = self.queues.seeker.val();
        if self.miss_cache.learn.val() {
            self.miss_cache.owner.next = self.standing.owner.val();
        }
        self.miss_cache.given.next = self.given.val();
        self.miss_cache.sought.next = self.queues.sought.val();

        self.timer.cycles.next = self.patience.val();
        self.timer.restart.next = self.reset.val()
            || self.parked.val()
            || (self.mode.q.val() == Mode::Matching)
            || (self.mode.q.val() == Mode::Turning)
            || ((self.mode.q.val() == Mode::Closing) && !self.shared.val());

        self.queues.job.next = Job::None;
        self.queues.request.next = self.given.val();
        self.queues.wanted.next = self.standing.owner.val();
        self.request.ready.next = false;
        self.handovers.ready.next = self.mode.q.val() == Mode::Closing;
        self.misused.d.next = false;
        if self.queues.resting.val() {
            self.draining.d.next = false;
        }
        match self.mode.q.val() {
            Mode::Matching => {
                self.queues.request.next = self.request.data.val();
                self.request.ready.next = self.queues.taken.val();
                // The pipeline admits a job in its second cycle, by when `standing` has turned.
                if self.offering.val() {
                    self.queues.wanted.next = self.requester.val();
                    self.queues.job.next = Job::Search;
                    if self.parked.val() {
                        self.queues.job.next = Job::Park;
                    }
                }
                if self.queues.taken.val() && self.parked.val() {
                    self.standing.d.next.unsettled = self.standing.q.val().unsettled + 1;
                }
                if self.queues.taken.val() || !self.offering.val() {
                    if self.pause_wanted.q.val() {
                        self.mode.d.next = Mode::Pausing;
                    } else if self.other_mail.val() || (self.own_mail.val() && self.parked.val()) {
                        self.mode.d.next = Mode::Turning;
                    }
                }
            }
            Mode::Turning => {
                if self.queues.resting.val() {
                    self.queues.wanted.next = self.handover_owner.val();
                    if self.own_mail.val() && self.parked.val() {
                        self.mode.d.next = Mode::Paused;
                    } else if self.own_mail.val() {
                        self.mode.d.next = Mode::Matching;
                    }
                }
            }
            Mode::Pausing => {
                self.queues.job.next = Job::Pause;
                if self.queues.taken.val() {
                    self.mode.d.next = Mode::Paused;
                }
            }
            Mode::Paused => {
                self.pause_wanted.d.next = false;
                self.to_evict.d.next = self.count.val().get_bits::<16>(0);
                if !self.parked.val() && (self.timer.expired.val() || self.other_mail.val()) {
                    if self.queues.resting.val() {
                        self.standing.d.next.parked = true;
                        self.mode.d.next = Mode::Retrying;
                        if self.asked.q.val() != Job::None {
                            self.asked.d.next = Job::GiveUp;
                            self.standing.d.next.unsettled = 1.into();
                        }
                    }
                } else if self.own_mail.val() {
                    match self.handover.val().kind {
                        HandoverKind::Evict => self.mode.d.next = Mode::Evicting,
                        HandoverKind::Drain => self.mode.d.next = Mode::Evicting,
                        HandoverKind::Restore => self.mode.d.next = Mode::Restoring,
                        HandoverKind::Lend => self.mode.d.next = Mode::Lending,
                        HandoverKind::Settled => self.mode.d.next = Mode::Settling,
                        _ => self.mode.d.next = Mode::Closing,
                    }
                }
            }
            Mode::Evicting => {
                self.draining.d.next = self.handover.val().kind == HandoverKind::Drain;
                if self.to_evict.q.val() != 0 {
                    self.queues.job.next = Job::Evict;
                } else if self.handover.val().kind == HandoverKind::Drain {
                    self.mode.d.next = Mode::Reporting;
                } else {
                    self.mode.d.next = Mode::Closing;
                }
                // An empty queue ends it, so that no count can hold the matcher for long.
                if self.queues.refused.val() {
                    self.to_evict.d.next = 0.into();
                } else if self.queues.taken.val() {
                    self.to_evict.d.next = self.to_evict.q.val() - 1;
                }
            }
            Mode::Reporting => {
                self.queues.job.next = Job::Pause;
                if self.queues.taken.val() {
                    self.mode.d.next = Mode::Closing;
                }
            }
            Mode::Restoring => {
                self.queues.job.next = Job::Restore;
                if self.queues.taken.val() {
                    self.mode.d.next = Mode::Closing;
                }
            }
            Mode::Lending => {
                self.mode.d.next = Mode::Closing;
                self.misused.d.next = (self.asked.q.val() == Job::None) && !self.parked.val();
                if self.asked.q.val() != Job::None {
                    self.asked.d.next = Job::Borrow;
                }
            }
            Mode::Settling => {
                if self.standing.q.val().unsettled == 0 {
                    self.misused.d.next = true;
                    self.mode.d.next = Mode::Closing;
                } else if self.handover.val().hit {
                    self.queues.job.next = Job::SettleHit;
                } else {
                    self.queues.job.next = Job::SettleMiss;
                }
                if self.queues.taken.val() {
                    self.standing.d.next.unsettled = self.standing.q.val().unsettled - 1;
                    self.mode.d.next = Mode::Closing;
                }
            }
            Mode::Closing => {
                self.mode.d.next = Mode::Paused;
                if self.handover.val().resume && (self.standing.q.val().unsettled == 0) {
                    self.spilled.d.next.older_receives = self.handover.val().older_receives;
                    self.spilled.d.next.younger_receives = self.handover.val().younger_receives;
                    self.spilled.d.next.older_messages = self.handover.val().older_messages;
                    self.spilled.d.next.younger_messages = self.handover.val().younger_messages;
                    self.standing.d.next.epoch = self.handover.val().epoch;
                    self.standing.d.next.parked = false;
                    self.mode.d.next = Mode::Retrying;
                } else if self.parked.val() {
                    self.mode.d.next = Mode::Matching;
                }
            }
            Mode::Retrying => {
                self.queues.job.next = self.asked.q.val();
                self.queues.request.next = self.queues.answer.data.val().own;
                // The hand-over may have evicted a receive that overlaps it.
                self.queues.request.next.clear_of_receives = false;
                if self.queues.taken.val() || (self.asked.q.val() == Job::None) {
                    self.asked.d.next = Job::None;
                    self.mode.d.next = Mode::Matching;
                }
            }
            _ => self.mode.d.next = Mode::Matching,
        }

        // While searches run, the mailbox must never wait for them.
        if self.own_mail.val()
            && !self.parked.val()
            && ((self.mode.q.val() == Mode::Matching)
                || (self.mode.q.val() == Mode::Pausing)
                || (self.mode.q.val() == Mode::Retrying))
        {
            self.handovers.ready.next = true;
            if self.handover.val().kind == HandoverKind::Pause {
                self.pause_wanted.d.next = true;
            } else if self.handover.val().kind != HandoverKind::KnownMiss {
                self.misused.d.next = self.handover.val().kind != HandoverKind::Nothing;
            }
        }

        if self.queues.decided.val() == Outcome::Asked {
            self.mode.d.next = Mode::Paused;
            self.asked.d.next = Job::Retry;
            self.queues.wanted.next = self.queues.decider.val();
        }
        if self.queues.decided.val() == Outcome::Spilled {
            if self.queues.decided_message.val() {
                self.spilled.d.next.younger_messages = true;
            } else {
                self.spilled.d.next.younger_receives = true;
            }
        }

        self.spilled.wanted.next = self.queues.overflow_use.val().wanted;
        self.next_spilled.writer.next = self.spilled.owner.val();
        self.next_spilled.written.next = self.spilled.d.val();
        self.next_spilled.wanted.next = self.queues.wanted.val();
        self.standing.wanted.next = self.queues.wanted.val();
        self.mixed.d.next = !self.queues.resting.val()
            && (self.mixed.q.val() || (self.queues.wanted.val() != self.standing.owner.val()));

        if self.reset.val() {
            self.mixed.d.next = false;
            self.mode.d.next = Mode::Matching;
            self.pause_wanted.d.next = false;
            self.asked.d.next = Job::None;
            self.draining.d.next = false;
            self.misused.d.next = false;
        }
    }
}
