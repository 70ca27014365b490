use super::{Checked, EndpointOperation, Input};
use crate::cells::bundle;
use crate::dma::Span;
use crate::records::*;
use rust_hdl_core::prelude::*;

bundle! {
    /// What is still to do for an access, in this order.
    pub struct Steps {
        /// Give it to the handlers, with any payload.
        divert: bool,
        /// Wait until earlier writes are in memory, since a read could pass them.
        fence: bool,
        update: bool,
        /// The end of `update`: an element that stays as it is must not be written.
        compare: bool,
        /// Write the packet's payload, or drop it.
        payload: bool,
        /// Write `word`.
        word: bool,
        completion: bool,
        status: bool,
        interrupt: bool,
        /// Send the request, or the reply.
        send: bool,
        clear: bool,
    }

    /// What the sequencer starts from, besides its steps and its first write.
    pub struct Plan {
        verdict: Refusal,
        /// The first write needs no more working out.
        prepared: bool,
        /// The access is this endpoint's own, and is to be answered. Or it has been refused here.
        answers: bool,
        refused_here: bool,
        /// What a reply tells of the register.
        earlier: Bits<64>,
    }
}

/// Works out the steps of an access from its check, within the cycle.
#[derive(LogicBlock, Default)]
pub struct Planner {
    pub access: Signal<In, Access>,
    pub from: Signal<In, Input>,
    pub operation: Signal<In, EndpointOperation>,
    pub is_remote: Signal<In, Bit>,
    pub checked: Signal<In, Checked>,
    pub register: Signal<In, Length>,
    /// A request has written since the last fence.
    pub dirty: Signal<In, Bit>,
    pub steps: Signal<Out, Steps>,
    pub write: Signal<Out, Span>,
    pub plan: Signal<Out, Plan>,
    length: Signal<Local, Bits<17>>,
    is_request: Signal<Local, Bit>,
    allowed: Signal<Local, Bit>,
    answering: Signal<Local, Bit>,
    reads: Signal<Local, Bit>,
    advanced: Signal<Local, Length>,
    wire_refusal: Signal<Local, Bits<4>>,
}

impl Logic for Planner {
    #[hdl_gen]
    fn update(&mut self) {
        self.length.next = self.access.val().length;
        self.advanced.next = self.checked.val().advanced;
        self.wire_refusal.next = self.access.val().queue;
        self.is_request.next = self.from.val() == Input::Request;
        self.reads.next =
            (self.access.val().verb == Verb::Read) || (self.access.val().verb == Verb::Atomic);
        self.allowed.next = self.checked.val().refusal == Refusal::None;
        self.plan.next.verdict = self.checked.val().refusal;
        self.plan.next.earlier = 0.into();
        self.write.next.owner = 0.into();
        self.write.next.address = self.checked.val().address;
        self.write.next.bytes = self.length.val().get_bits::<12>(0);
        self.plan.next.prepared = false;
        self.answering.next = false;
        self.steps.next = 0.into();

        if self.from.val() == Input::Order {
            match self.operation.val() {
                EndpointOperation::Command => {
                    self.steps.next.send = self.allowed.val() && self.is_remote.val();
                    self.answering.next = !self.allowed.val()
                        || (self.access.val().confirm
                            && !self.is_remote.val()
                            && (self.access.val().verb != Verb::SetQueue));
                }
                EndpointOperation::Broken => {
                    self.plan.next.verdict = Refusal::BrokenWindow;
                    self.answering.next = true;
                }
                EndpointOperation::Clear => self.steps.next.clear = true,
                _ => {
                    self.steps.next.status = true;
                    self.steps.next.interrupt =
                        self.operation.val() == EndpointOperation::Interrupt;
                }
            }
        } else if self.access.val().bytes != 0 {
            self.steps.next.payload = true;
            self.plan.next.prepared = true;
            self.write.next.bytes = 0.into();
            if self.allowed.val() {
                self.write.next.bytes = self.access.val().bytes;
            }
        }
        if self.from.val() == Input::Reply {
            self.answering.next = self.access.val().last
                && (self.allowed.val() || (self.checked.val().refusal == Refusal::OutOfBounds));
            if self.allowed.val() {
                self.plan.next.verdict = self.wire_refusal.val().into();
            }
        }
        self.plan.next.answers = self.answering.val();
        self.plan.next.refused_here = (self.from.val() != Input::Order)
            && self.access.val().last
            && !self.allowed.val()
            && !self.answering.val();
        self.steps.next.completion = self.answering.val() && self.checked.val().has_room;

        if self.is_request.val() {
            self.steps.next.send = self.access.val().last
                && (self.access.val().confirm || self.reads.val() || !self.allowed.val());
            if (self.access.val().verb == Verb::Enqueue) && !self.checked.val().takes_buffer {
                self.write.next.address = self.checked.val().entry;
            }
            if self.allowed.val() {
                self.steps.next.fence = self.reads.val() && self.dirty.val();
                self.steps.next.completion = self.checked.val().notifies
                    && ((self.access.val().addressing != Addressing::Tally)
                        || !self.advanced.val().any());
                if self.access.val().addressing != Addressing::Absolute {
                    self.plan.next.earlier = bit_cast::<64, 32>(self.register.val());
                }
                if self.access.val().verb == Verb::Atomic {
                    self.steps.next.update = true;
                    self.steps.next.payload = false;
                }
                if (self.access.val().verb == Verb::Atomic)
                    || ((self.access.val().verb == Verb::Write)
                        && (self.access.val().bytes == 0)
                        && self.length.val().any())
                {
                    self.steps.next.word = true;
                    self.plan.next.prepared = true;
                }
            }
        }

        if self.allowed.val()
            && self.checked.val().is_handled
            && (self.operation.val() == EndpointOperation::Command)
        {
            self.steps.next.divert = true;
            self.steps.next.payload = false;
            self.steps.next.word = false;
            self.plan.next.prepared = false;
            if self.from.val() == Input::Reply {
                self.plan.next.answers = false;
                self.steps.next.completion = false;
            }
        }
    }
}
