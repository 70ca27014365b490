use super::miss_cache::MissCache;
use super::queues::Queues;
use super::{Answer, Holdings, Job, Limits, Outcome, Spilled};
use crate::cells::{Sink, Source};
use crate::records::{Entry, Handover, HandoverKind, Raw, Role};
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
    /// Ends a hand-over.
    Closing,
    /// Runs the search that asked once more.
    Retrying,
}

/// `Queues`, fed with searches, or with the driver's hand-overs while it is paused.
#[derive(LogicBlock, Default)]
pub struct Matcher<const SLOT_BITS: usize, const ENTRY_BITS: usize, const POINTER_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub limits: Signal<In, Limits>,
    pub request: Sink<Entry>,
    /// Each is a `Handover`.
    pub handovers: Sink<Raw>,
    pub answer: Source<Answer>,
    pub holdings: Signal<Out, Holdings>,
    pub epoch: Signal<Out, Bits<8>>,
    /// A hand-over has broken the rules, and was dropped.
    pub refused: Signal<Out, Bit>,
    /// Low only while it waits for an input or for its answer to be taken.
    pub working: Signal<Out, Bit>,

    queues: Queues<SLOT_BITS, ENTRY_BITS, POINTER_BITS>,
    miss_cache: MissCache,
    mode: DFF<Mode>,
    spilled: DFF<Spilled>,
    given_epoch: DFF<Bits<8>>,
    pause_wanted: DFF<Bit>,
    /// What to run on resuming: nothing, `Retry` or `Borrow`.
    parked: DFF<Job>,
    to_evict: DFF<Bits<16>>,
    misused: DFF<Bit>,
    handover: Signal<Local, Handover>,
    given: Signal<Local, Entry>,
    count: Signal<Local, Bits<32>>,
}

impl<const SLOT_BITS: usize, const ENTRY_BITS: usize, const POINTER_BITS: usize> Logic
    for Matcher<SLOT_BITS, ENTRY_BITS, POINTER_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            mode,
            spilled,
            given_epoch,
            pause_wanted,
            parked,
            to_evict,
            misused
        );
        clock!(self, clock, queues, miss_cache);
        self.handover.next = self.handovers.data.val().into();
        self.given.next = self.handovers.data.val().into();
        self.count.next = self.given.val().length;

        self.queues.reset.next = self.reset.val();
        self.queues.limits.next = self.limits.val();
        self.queues.spilled.next = self.spilled.q.val();
        self.queues.known_miss.next = self.miss_cache.known_miss.val();
        self.queues.lend.next = self.mode.q.val() == Mode::Lending;
        Source::<Answer>::link(&mut self.answer, &mut self.queues.answer);
        self.queues.doubt.next =
            (self.mode.q.val() == Mode::Evicting) && (self.given.val().role == Role::Receive);
        self.epoch.next = self.given_epoch.q.val();
        self.holdings.next = self.queues.holdings.val();
        self.refused.next = self.queues.refused.val() || self.misused.q.val();
        self.working.next = self.queues.working.val() || self.miss_cache.forgetting.val();

        self.miss_cache.forget.next = self.reset.val() || (self.mode.q.val() == Mode::Evicting);
        self.miss_cache.learn.next =
            self.handovers.valid.val() && (self.handover.val().kind == HandoverKind::KnownMiss);
        self.miss_cache.given.next = self.given.val();
        self.miss_cache.sought.next = self.queues.sought.val();

        self.queues.job.next = Job::None;
        self.queues.request.next = self.given.val();
        self.request.ready.next = false;
        self.handovers.ready.next = self.mode.q.val() == Mode::Closing;
        self.misused.d.next = false;
        match self.mode.q.val() {
            Mode::Matching => {
                self.queues.request.next = self.request.data.val();
                self.request.ready.next = self.queues.taken.val();
                if self.request.valid.val() {
                    self.queues.job.next = Job::Search;
                }
                if self.pause_wanted.q.val()
                    && (self.queues.taken.val() || !self.request.valid.val())
                {
                    self.mode.d.next = Mode::Pausing;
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
                if self.handovers.valid.val() {
                    match self.handover.val().kind {
                        HandoverKind::Evict => self.mode.d.next = Mode::Evicting,
                        HandoverKind::Restore => self.mode.d.next = Mode::Restoring,
                        HandoverKind::Lend => self.mode.d.next = Mode::Lending,
                        _ => self.mode.d.next = Mode::Closing,
                    }
                }
            }
            Mode::Evicting => {
                if self.to_evict.q.val() == 0 {
                    self.mode.d.next = Mode::Closing;
                } else {
                    self.queues.job.next = Job::Evict;
                }
                if self.queues.taken.val() {
                    self.to_evict.d.next = self.to_evict.q.val() - 1;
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
                self.misused.d.next = self.parked.q.val() == Job::None;
                if self.parked.q.val() != Job::None {
                    self.parked.d.next = Job::Borrow;
                }
            }
            Mode::Closing => {
                self.mode.d.next = Mode::Paused;
                if self.handover.val().resume {
                    self.spilled.d.next.older_receives = self.handover.val().older_receives;
                    self.spilled.d.next.younger_receives = self.handover.val().younger_receives;
                    self.spilled.d.next.older_messages = self.handover.val().older_messages;
                    self.spilled.d.next.younger_messages = self.handover.val().younger_messages;
                    self.given_epoch.d.next = self.handover.val().epoch;
                    self.mode.d.next = Mode::Retrying;
                }
            }
            Mode::Retrying => {
                self.queues.job.next = self.parked.q.val();
                self.queues.request.next = self.queues.answer.data.val().own;
                // The hand-over may have evicted a receive that overlaps it.
                self.queues.request.next.clear_of_receives = false;
                if self.queues.taken.val() || (self.parked.q.val() == Job::None) {
                    self.parked.d.next = Job::None;
                    self.mode.d.next = Mode::Matching;
                }
            }
        }

        // While searches run, the mailbox must never wait for them.
        if self.handovers.valid.val()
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
            self.parked.d.next = Job::Retry;
        }
        if self.queues.decided.val() == Outcome::Spilled {
            if self.queues.decided_message.val() {
                self.spilled.d.next.younger_messages = true;
            } else {
                self.spilled.d.next.younger_receives = true;
            }
        }

        if self.reset.val() {
            self.mode.d.next = Mode::Matching;
            self.spilled.d.next = 0.into();
            self.given_epoch.d.next = 0.into();
            self.pause_wanted.d.next = false;
            self.parked.d.next = Job::None;
            self.misused.d.next = false;
        }
    }
}
