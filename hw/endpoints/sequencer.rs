use super::bookkeeper::Bookkeeper;
use super::check::AccessCheck;
use super::diverter::Diverter;
use super::planner::{Planner, Steps};
use super::tables::{Changes, Rows};
use super::{EndpointOperation, Input, InterruptCause, Order};
use crate::cells::{Sink, Source, constant};
use crate::dma::Span;
use crate::engines::{Diversion, HandlerRoom};
use crate::records::*;
use matchwire_spec::{RECORD_BYTES, SLOT_REGISTERS};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    /// These three are the access check's.
    Measure,
    Look,
    Decide,
    /// Takes the steps that it has decided on. The tables change in its first cycle.
    Work,
}

/// Does one access at a time, from start to end. It waits for memory, and for nothing else: what
/// finds no room is refused, or if it is for a handler, put off until its next turn.
#[derive(LogicBlock, SmartDefault)]
pub struct AccessSequencer<const ENDPOINT_SLOTS: usize, const ENDPOINT_LINES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// An access holds still until it is taken, and so do `from` and an order's other fields.
    pub accesses: Sink<Access>,
    pub from: Signal<In, Input>,
    pub order: Signal<In, Order>,
    pub busy: Signal<Out, Bit>,
    /// The context at this end.
    pub owner: Signal<In, Context>,

    /// The tables.
    pub looked_up: Signal<Out, Access>,
    pub queue: Signal<Out, Bits<4>>,
    pub rows: Signal<In, Rows>,
    pub changes: Signal<Out, Changes>,
    pub new_register: Signal<Out, Length>,
    pub new_status: Signal<Out, Status>,
    /// Where the access starts in host memory.
    pub address: Signal<Out, Address>,

    /// The atomic unit.
    pub updating: Signal<Out, Bit>,
    pub updated: Signal<In, Bit>,
    pub old_element: Signal<In, Bits<64>>,
    pub leaves: Signal<In, Bit>,
    pub takes_result: Signal<In, Bit>,
    pub result: Signal<In, Bits<64>>,

    /// A write to host memory: of the packet's payload, or else of the front of a record.
    pub span: Source<Span>,
    pub writes_payload: Signal<Out, Bit>,
    pub records: Source<Raw>,
    pub fencing: Signal<Out, Bit>,
    pub all_written: Signal<In, Bit>,

    /// The handlers. It is `diverting` a payload until its last beat is `diverted`.
    pub handler_room: Signal<In, HandlerRoom>,
    pub puts_off: Signal<Out, Bit>,
    pub diversion: Signal<Out, Diversion>,
    pub diverting: Signal<Out, Bit>,
    pub diverted: Signal<In, Bit>,

    /// The sender has been ready since the access began.
    pub sending: Signal<Out, Bit>,
    pub refusal: Signal<Out, Refusal>,
    pub old: Signal<Out, Bits<64>>,
    pub cause: Signal<Out, InterruptCause>,
    pub working: Signal<Out, Bit>,

    check: AccessCheck<ENDPOINT_SLOTS, ENDPOINT_LINES>,
    planner: Planner,
    books: Bookkeeper,
    diverter: Diverter,
    stage: DFF<Stage>,
    steps: DFF<Steps>,
    verdict: DFF<Refusal>,
    /// It is the first cycle of `Work`.
    fresh: DFF<Bit>,
    /// As a `Plan` has them.
    answers: DFF<Bit>,
    refused_here: DFF<Bit>,
    start: DFF<Address>,
    /// The step's write, once it is `prepared`.
    write: DFF<Span>,
    prepared: DFF<Bit>,
    placed: DFF<Bit>,
    word: DFF<Bits<64>>,
    earlier: DFF<Bits<64>>,
    /// A request has written since the last fence.
    dirty: DFF<Bit>,
    cleared: DFF<Bits<7>>,

    access: Signal<Local, Access>,
    verb: Signal<Local, Verb>,
    is_request: Signal<Local, Bit>,
    operation: Signal<Local, EndpointOperation>,
    is_reply: Signal<Local, Bit>,
    is_command: Signal<Local, Bit>,
    storing: Signal<Local, Bit>,
    gives_record: Signal<Local, Bit>,
    difference: Signal<Local, Bits<64>>,
    value: Signal<Local, Bits<64>>,
    length: Signal<Local, Bits<18>>,
    status_bits: Signal<Local, Raw>,
    own_word: Signal<Local, Address>,
    #[default(constant(RECORD_BYTES))]
    record_bytes: Constant<PacketBytes>,
    #[default(constant(ENDPOINT_SLOTS * SLOT_REGISTERS - 1))]
    last_register: Constant<Bits<7>>,
}

impl<const ENDPOINT_SLOTS: usize, const ENDPOINT_LINES: usize> Logic
    for AccessSequencer<ENDPOINT_SLOTS, ENDPOINT_LINES>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, steps, verdict, fresh, answers, refused_here, start, write);
        dff_setup!(self, clock, prepared, placed, word, earlier, dirty, cleared);
        clock!(self, clock, check);
        self.access.next = self.accesses.data.val();
        self.verb.next = self.access.val().verb;
        self.value.next = self.access.val().value;
        self.length.next = bit_cast::<18, 17>(self.access.val().length);
        self.is_request.next = self.from.val() == Input::Request;
        self.operation.next = EndpointOperation::Command;
        if self.from.val() == Input::Order {
            self.operation.next = self.order.val().operation;
        }
        self.is_command.next = (self.from.val() == Input::Order)
            && (self.operation.val() == EndpointOperation::Command);
        self.busy.next = self.stage.q.val() != Stage::Measure;
        self.address.next = self.start.q.val();
        self.refusal.next = self.verdict.q.val();
        self.old.next = self.earlier.q.val();

        self.check.measure.next =
            (self.stage.q.val() == Stage::Measure) && self.accesses.valid.val();
        self.check.look.next = self.stage.q.val() == Stage::Look;
        self.check.from.next = self.from.val();
        self.check.access.next = self.access.val();
        self.check.authentic.next = self.order.val().authentic;
        self.check.source.next = self.order.val().source;
        self.check.rows.next = self.rows.val();
        self.check.handler_room.next = self.handler_room.val();

        self.planner.access.next = self.access.val();
        self.planner.from.next = self.from.val();
        self.planner.operation.next = self.operation.val();
        self.planner.is_remote.next = self.check.is_remote.val();
        self.planner.checked.next = self.check.checked.val();
        self.planner.register.next = self.rows.val().register;
        self.planner.dirty.next = self.dirty.q.val();

        // The tables. An order to clear has zeros to write, and only needs each row's number.
        self.looked_up.next = self.access.val();
        if self.steps.q.val().clear {
            self.looked_up.next.slot = bit_cast::<5, 4>(self.cleared.q.val().get_bits::<4>(3));
            self.looked_up.next.queue = self.cleared.q.val().get_bits::<4>(3);
            self.looked_up.next.register = self.cleared.q.val().get_bits::<3>(0);
        }
        self.queue.next = 0.into();
        if self.is_request.val() {
            self.queue.next = self.access.val().queue;
        }
        self.books.access.next = self.access.val();
        self.books.is_command.next = self.is_command.val();
        self.books.is_request.next = self.is_request.val();
        self.books.is_handlers.next = self.check.is_handlers.val();
        self.books.checked.next = self.check.checked.val();
        self.books.rows.next = self.rows.val();
        self.books.steps.next = self.steps.q.val();
        self.books.fresh.next = self.fresh.q.val();
        self.books.verdict.next = self.verdict.q.val();
        self.books.answers.next = self.answers.q.val();
        self.books.refused_here.next = self.refused_here.q.val();
        self.books.word.next = self.word.q.val();
        self.changes.next = self.books.changes.val();
        self.new_register.next = self.check.checked.val().advanced;
        self.new_status.next = self.books.status.val();
        self.records.data.next = self.books.completion.val().to_bits();
        self.cause.next = self.books.cause.val();

        // The handlers.
        self.is_reply.next = self.from.val() == Input::Reply;
        self.puts_off.next = (self.stage.q.val() == Stage::Decide)
            && self.planner.steps.val().divert
            && ((self.is_reply.val() && !self.handler_room.val().has_reply_room)
                || (!self.is_reply.val() && !self.handler_room.val().has_room));
        self.diverter.access.next = self.access.val();
        self.diverter.from.next = self.from.val();
        self.diverter.start.next = self.check.checked.val().start;
        self.diversion.next = 0.into();
        if self.fresh.q.val() && self.steps.q.val().divert {
            self.diversion.next.valid = true;
            self.diversion.next.is_reply = self.is_reply.val();
            self.diversion.next.job = self.diverter.job.val();
            self.diversion.next.owner = self.owner.val();
            self.diversion.next.attachment = self.check.checked.val().attachment;
        }
        self.diverting.next = self.steps.q.val().divert
            && (self.from.val() != Input::Order)
            && (self.access.val().bytes != 0);

        // The step that is next.
        self.fencing.next = self.steps.q.val().fence;
        self.updating.next =
            self.steps.q.val().update && !self.steps.q.val().fence && !self.steps.q.val().compare;
        self.gives_record.next = self.steps.q.val().word
            || self.steps.q.val().completion
            || self.steps.q.val().status
            || self.steps.q.val().interrupt;
        self.storing.next = !self.steps.q.val().fence
            && !self.steps.q.val().divert
            && !self.steps.q.val().update
            && (self.steps.q.val().payload || self.gives_record.val());
        self.span.valid.next = self.storing.val() && self.prepared.q.val() && !self.placed.q.val();
        self.span.data.next = self.write.q.val();
        self.span.data.next.owner = self.owner.val();
        self.writes_payload.next = self.steps.q.val().payload;
        self.records.valid.next = self.placed.q.val();
        self.sending.next = self.steps.q.val().send
            && !self.steps.q.val().divert
            && !self.steps.q.val().fence
            && !self.steps.q.val().update
            && !self.steps.q.val().payload
            && !self.gives_record.val();
        self.accesses.ready.next = (self.stage.q.val() == Stage::Work)
            && !self.steps.q.val().send
            && !self.steps.q.val().clear
            && !self.steps.q.val().divert
            && !self.steps.q.val().payload
            && !self.gives_record.val();
        self.books.completed.next = self.placed.q.val()
            && self.records.ready.val()
            && self.steps.q.val().completion
            && !self.steps.q.val().word;

        self.fresh.d.next = (self.stage.q.val() == Stage::Decide) && !self.puts_off.val();
        match self.stage.q.val() {
            Stage::Measure => {
                if self.accesses.valid.val() {
                    self.stage.d.next = Stage::Look;
                }
            }
            Stage::Look => self.stage.d.next = Stage::Decide,
            Stage::Decide => {
                self.stage.d.next = Stage::Work;
                self.steps.d.next = self.planner.steps.val();
                self.write.d.next = self.planner.write.val();
                self.verdict.d.next = self.planner.plan.val().verdict;
                self.prepared.d.next = self.planner.plan.val().prepared;
                self.answers.d.next = self.planner.plan.val().answers;
                self.refused_here.d.next = self.planner.plan.val().refused_here;
                self.earlier.d.next = self.planner.plan.val().earlier;
                self.start.d.next = self.check.checked.val().address;
                self.word.d.next = self.value.val();
                self.cleared.d.next = 0.into();
                if self.puts_off.val() {
                    self.stage.d.next = Stage::Measure;
                    self.steps.d.next = 0.into();
                }
            }
            Stage::Work => {
                if self.steps.q.val().divert {
                    self.steps.d.next.divert = self.diverting.val() && !self.diverted.val();
                } else if self.steps.q.val().fence {
                    if self.all_written.val() {
                        self.steps.d.next.fence = false;
                        self.dirty.d.next = false;
                    }
                } else if self.steps.q.val().compare {
                    self.steps.d.next.compare = false;
                    self.steps.d.next.update = false;
                    self.difference.next = self.word.q.val() ^ self.earlier.q.val();
                    if !self.difference.val().get_bits::<32>(0).any()
                        && (!self.difference.val().get_bits::<32>(32).any()
                            || self.length.val().get_bit(2))
                    {
                        self.steps.d.next.word = false;
                        self.prepared.d.next = false;
                    }
                } else if self.steps.q.val().update {
                    if self.updated.val() {
                        self.steps.d.next.compare = true;
                        self.earlier.d.next = self.old_element.val();
                        if self.leaves.val() {
                            self.steps.d.next.word = false;
                            self.prepared.d.next = false;
                        } else if self.takes_result.val() {
                            self.word.d.next = self.result.val();
                        }
                    }
                } else if self.storing.val() && !self.prepared.q.val() {
                    self.prepared.d.next = true;
                    self.own_word.next = bit_cast::<48, 2>(self.access.val().endpoint) << 3;
                    self.write.d.next.bytes = 8.into();
                    if self.steps.q.val().completion {
                        self.write.d.next.address = self.check.checked.val().entry
                            | bit_cast::<48, 12>(self.record_bytes.val());
                        self.write.d.next.bytes = self.record_bytes.val();
                        self.word.d.next = self.value.val();
                    } else if self.steps.q.val().status {
                        self.write.d.next.address =
                            (bit_cast::<48, 43>(self.rows.val().status_words) << 5)
                                | self.own_word.val();
                        self.status_bits.next = self.books.status.val().to_bits()
                            | bit_cast::<256, 8>(self.order.val().head);
                        self.word.d.next = self.status_bits.val().get_bits::<64>(0);
                    } else {
                        self.write.d.next.address =
                            (bit_cast::<48, 43>(self.rows.val().interrupt_words) << 5)
                                | self.own_word.val();
                    }
                } else if self.storing.val() && !self.placed.q.val() {
                    if self.span.ready.val() {
                        self.placed.d.next = !self.steps.q.val().payload;
                        self.prepared.d.next = !self.steps.q.val().payload;
                        self.steps.d.next.payload = false;
                        if self.is_request.val() && (self.verb.val() != Verb::Read) {
                            self.dirty.d.next = true;
                        }
                    }
                } else if self.storing.val() {
                    if self.records.ready.val() {
                        self.placed.d.next = false;
                        self.prepared.d.next = false;
                        if self.steps.q.val().word {
                            self.steps.d.next.word = false;
                        } else if self.steps.q.val().completion {
                            self.steps.d.next.completion = false;
                        } else if self.steps.q.val().status {
                            self.steps.d.next.status = false;
                        } else {
                            self.steps.d.next.interrupt = false;
                        }
                    }
                } else if self.steps.q.val().send {
                    self.steps.d.next.send = false;
                } else if self.steps.q.val().clear {
                    self.cleared.d.next = self.cleared.q.val() + 1;
                    self.steps.d.next.clear = self.cleared.q.val() != self.last_register.val();
                } else {
                    self.stage.d.next = Stage::Measure;
                }
            }
        }

        self.working.next =
            self.fresh.q.val() || self.steps.q.val().clear || self.accesses.ready.val();
        if self.reset.val() {
            self.stage.d.next = Stage::Measure;
            self.steps.d.next = 0.into();
            self.fresh.d.next = false;
            self.placed.d.next = false;
            self.dirty.d.next = false;
        }
    }
}
