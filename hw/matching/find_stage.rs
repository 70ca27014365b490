use super::{Job, Phase};
use crate::records::{Context, Entry, Role};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The first stage of `Queues`: holds a job while the indexes find its lists.
#[derive(LogicBlock, Default)]
pub struct FindStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub phase: Signal<In, Phase>,
    pub advance: Signal<In, Bit>,
    /// The coming job enters with `advance`, and its entry in the cycle after, with `took`.
    pub admitting: Signal<In, Bit>,
    pub took: Signal<In, Bit>,
    pub coming_job: Signal<In, Job>,
    pub coming: Signal<In, Entry>,
    pub coming_owner: Signal<In, Context>,
    /// The entry of the next stage.
    pub ahead: Signal<In, Entry>,
    pub ahead_owner: Signal<In, Context>,
    pub now: Signal<In, Bits<16>>,

    pub job: Signal<Out, Job>,
    pub entry: Signal<Out, Entry>,
    pub owner: Signal<Out, Context>,
    pub classes: Signal<Out, Bits<4>>,
    pub since: Signal<Out, Bits<16>>,
    /// The classes in which its key equals that of the entry ahead.
    pub shared_classes: Signal<Out, Bits<4>>,

    held_job: DFF<Job>,
    held: DFF<Entry>,
    held_owner: DFF<Context>,
    held_classes: DFF<Bits<4>>,
    began: DFF<Bits<16>>,
    same_keys: DFF<Bits<4>>,
    coming_classes: Signal<Local, Bits<4>>,
}

impl Logic for FindStage {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held_job, held, held_owner, held_classes, began, same_keys);
        self.job.next = self.held_job.q.val();
        self.entry.next = self.held.q.val();
        self.owner.next = self.held_owner.q.val();
        self.classes.next = self.held_classes.q.val();
        self.since.next = self.began.q.val();
        self.shared_classes.next = self.same_keys.q.val();

        // A message is in every class, and a receive in one.
        if self.coming.val().role == Role::Message {
            self.coming_classes.next = 0b1111.into();
        } else if self.coming.val().any_source && self.coming.val().any_tag {
            self.coming_classes.next = 0b1000.into();
        } else if self.coming.val().any_tag {
            self.coming_classes.next = 0b0100.into();
        } else if self.coming.val().any_source {
            self.coming_classes.next = 0b0010.into();
        } else {
            self.coming_classes.next = 0b0001.into();
        }
        if (self.held.q.val().context != self.ahead.val().context)
            || (self.held_owner.q.val() != self.ahead_owner.val())
        {
            self.same_keys.d.next = 0.into();
        } else if self.held.q.val().source == self.ahead.val().source {
            self.same_keys.d.next = 0b1100.into();
            if self.held.q.val().tag == self.ahead.val().tag {
                self.same_keys.d.next = 0b1111.into();
            }
        } else if self.held.q.val().tag == self.ahead.val().tag {
            self.same_keys.d.next = 0b1010.into();
        } else {
            self.same_keys.d.next = 0b1000.into();
        }

        if self.advance.val() {
            self.held_job.d.next = Job::None;
            self.held_classes.d.next = 0.into();
            if self.admitting.val() {
                self.held_job.d.next = self.coming_job.val();
                self.held_owner.d.next = self.coming_owner.val();
                self.held_classes.d.next = self.coming_classes.val();
            }
        }
        if self.phase.val() == Phase::Second {
            self.began.d.next = self.now.val();
            if self.took.val() {
                self.held.d.next = self.coming.val();
            }
        }
        if self.reset.val() {
            self.held_owner.d.next = 0.into();
            self.held_job.d.next = Job::None;
        }
    }
}
