use super::planner::Steps;
use super::tables::{Changes, Queue, Rows};
use super::{Checked, InterruptCause};
use crate::records::*;
use rust_hdl_core::prelude::*;

/// Says what an access leaves behind: changes to the tables, its endpoint's status, a completion
/// entry, and cause for an interrupt. The inputs are as the sequencer has them.
#[derive(LogicBlock, Default)]
pub struct Bookkeeper {
    pub access: Signal<In, Access>,
    pub is_command: Signal<In, Bit>,
    pub is_request: Signal<In, Bit>,
    /// Its cookie is of the kind that handlers use.
    pub is_handlers: Signal<In, Bit>,
    pub checked: Signal<In, Checked>,
    pub rows: Signal<In, Rows>,
    pub steps: Signal<In, Steps>,
    pub fresh: Signal<In, Bit>,
    pub verdict: Signal<In, Refusal>,
    pub answers: Signal<In, Bit>,
    pub refused_here: Signal<In, Bit>,
    /// The first word of the record that is being written.
    pub word: Signal<In, Bits<64>>,
    /// The completion entry leaves in this cycle.
    pub completed: Signal<In, Bit>,

    pub changes: Signal<Out, Changes>,
    pub status: Signal<Out, Status>,
    pub completion: Signal<Out, EndpointCompletion>,
    pub cause: Signal<Out, InterruptCause>,

    done: Signal<Local, Bit>,
    committing: Signal<Local, Bit>,
    faulty: Signal<Local, Bit>,
    counts: Signal<Local, Status>,
    verb_code: Signal<Local, Bits<4>>,
    kind_code: Signal<Local, Bits<3>>,
    completed_queue: Signal<Local, Queue>,
}

impl Logic for Bookkeeper {
    #[hdl_gen]
    fn update(&mut self) {
        self.done.next = self.fresh.val() && (self.verdict.val() == Refusal::None);
        self.committing.next = self.done.val() && self.is_command.val();
        self.changes.next.slot = self.steps.val().clear
            || (self.committing.val() && (self.access.val().verb == Verb::SetSlot));
        self.changes.next.register = self.steps.val().clear
            || (self.committing.val() && (self.access.val().verb == Verb::SetRegister))
            || (self.done.val()
                && self.is_request.val()
                && self.access.val().last
                && ((self.access.val().addressing == Addressing::Deposit)
                    || (self.access.val().addressing == Addressing::Tally)));
        self.changes.next.queue = self.steps.val().clear
            || (self.committing.val() && (self.access.val().verb == Verb::SetQueue));
        self.changes.next.taken = self.committing.val() && (self.access.val().verb == Verb::Taken);
        self.changes.next.buffer_freed =
            self.committing.val() && (self.access.val().verb == Verb::Free);
        self.changes.next.buffer_used =
            self.steps.val().clear || (self.done.val() && self.checked.val().takes_buffer);
        self.changes.next.reserves = self.done.val() && self.checked.val().reserves;
        self.changes.next.releases = self.fresh.val()
            && self.checked.val().holds_entry
            && (self.checked.val().notifies || !self.done.val());
        // A handler's packet may come in the middle of its host's chain.
        self.changes.next.refusal = self.fresh.val()
            && self.is_request.val()
            && !(self.is_handlers.val()
                && self.access.val().last
                && (self.access.val().packet == 0)
                && !self.access.val().continues
                && !self.access.val().more);
        self.changes.next.status = self.fresh.val();

        self.faulty.next = self.answers.val()
            && ((self.verdict.val() != Refusal::None) || !self.checked.val().has_room);
        self.counts.next = self.rows.val().status;
        self.status.next = 0.into();
        if !self.steps.val().clear {
            self.status.next.interrupts = self.counts.val().interrupts + self.steps.val().interrupt;
            self.status.next.faults = self.counts.val().faults + self.faulty.val();
            self.status.next.refused = self.counts.val().refused + self.refused_here.val();
        }

        self.changes.next.completed = self.completed.val();

        self.verb_code.next = self.access.val().verb.into();
        self.kind_code.next = self.verb_code.val().get_bits::<3>(0);
        self.completion.next = 0.into();
        self.completion.next.value = self.word.val();
        self.completion.next.node = self.access.val().origin;
        self.completion.next.length = bit_cast::<18, 17>(self.access.val().length);
        self.completion.next.cookie = self.access.val().cookie;
        self.completion.next.endpoint = self.access.val().sender;
        self.completion.next.slot = bit_cast::<6, 5>(self.access.val().slot);
        self.completion.next.register = self.access.val().register;
        self.completion.next.kind = NoticeKind::Answered;
        if self.is_request.val() {
            self.completion.next.offset = self.checked.val().start;
            self.completion.next.kind = self.kind_code.val().into();
        }
        self.completion.next.refusal = self.verdict.val();
        self.completion.next.phase = self.checked.val().phase;

        self.completed_queue.next = self.rows.val().queue;
        self.cause.next.endpoint = self.access.val().endpoint;
        self.cause.next.completed = self.completed.val() && self.completed_queue.val().interrupts;
        self.cause.next.alarming = self.fresh.val() && self.faulty.val();
        self.cause.next.refused = self.fresh.val() && self.refused_here.val();
        self.cause.next.moderated =
            self.committing.val() && (self.access.val().verb == Verb::Moderate);
        self.cause.next.moderation = bit_cast::<256, 64>(self.access.val().value).into();
    }
}
