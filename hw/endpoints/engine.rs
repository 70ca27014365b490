use super::judge::Judge;
use super::tables::{Changes, Queue, Rows};
use super::{Chore, Input, News, Order};
use crate::cells::{Sink, Source, bundle, constant};
use crate::dma::Span;
use crate::records::*;
use matchwire_spec::{Preset, RECORD_BYTES, SLOT_REGISTERS};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    /// These three are the judge's.
    Measure,
    Look,
    Decide,
    /// Takes the steps that it has decided on. The tables change in its first cycle.
    Work,
}

bundle! {
    /// What is still to do for an access, in this order.
    struct Steps {
        /// Wait until earlier writes are in memory, since a read could pass them.
        fence: bool,
        update: bool,
        /// The end of `update`: an element that stays as it is must not be written.
        compare: bool,
        /// Write the packet's payload, or drop it.
        payload: bool,
        /// Write `word`.
        word: bool,
        notice: bool,
        status: bool,
        interrupt: bool,
        /// Send the request, or the reply.
        send: bool,
        clear: bool,
    }
}

/// Does one access at a time, from start to end. It waits for memory, and for nothing else: what
/// finds no room is refused.
#[derive(LogicBlock, SmartDefault)]
pub struct Engine<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// An access holds still until it is taken, and so do `from` and an order's other fields.
    pub accesses: Sink<Access>,
    pub from: Signal<In, Input>,
    pub order: Signal<In, Order>,
    pub busy: Signal<Out, Bit>,
    /// Addresses, in units of four words.
    pub status_words: Signal<In, Bits<43>>,
    pub interrupt_words: Signal<In, Bits<43>>,

    /// The tables.
    pub looked_up: Signal<Out, Access>,
    pub queue: Signal<Out, Bits<4>>,
    pub rows: Signal<In, Rows>,
    pub changes: Signal<Out, Changes>,
    pub new_register: Signal<Out, Length>,
    pub new_status: Signal<Out, Status>,
    /// Where the access starts in host memory.
    pub address: Signal<Out, Address>,

    /// The updater.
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

    /// The sender has been ready since the access began.
    pub sending: Signal<Out, Bit>,
    pub refusal: Signal<Out, Refusal>,
    pub old: Signal<Out, Bits<64>>,
    pub news: Signal<Out, News>,
    pub working: Signal<Out, Bit>,

    judge: Judge<W>,
    stage: DFF<Stage>,
    steps: DFF<Steps>,
    verdict: DFF<Refusal>,
    /// It is the first cycle of `Work`.
    fresh: DFF<Bit>,
    /// The access is this endpoint's own, and is to be answered. Or it has been refused here.
    answers: DFF<Bit>,
    rebuffed: DFF<Bit>,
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
    verb_code: Signal<Local, Bits<4>>,
    is_remote: Signal<Local, Bit>,
    is_request: Signal<Local, Bit>,
    chore: Signal<Local, Chore>,
    is_command: Signal<Local, Bit>,
    allowed: Signal<Local, Bit>,
    answering: Signal<Local, Bit>,
    reads: Signal<Local, Bit>,
    done: Signal<Local, Bit>,
    faulty: Signal<Local, Bit>,
    committing: Signal<Local, Bit>,
    storing: Signal<Local, Bit>,
    gives_record: Signal<Local, Bit>,
    noticed: Signal<Local, Bit>,
    difference: Signal<Local, Bits<64>>,
    wire_refusal: Signal<Local, Bits<4>>,
    kind_code: Signal<Local, Bits<3>>,
    value: Signal<Local, Bits<64>>,
    length: Signal<Local, Bits<18>>,
    notice: Signal<Local, Notice>,
    counts: Signal<Local, Status>,
    status: Signal<Local, Status>,
    status_bits: Signal<Local, Raw>,
    own_word: Signal<Local, Address>,
    noticed_queue: Signal<Local, Queue>,
    #[default(constant(RECORD_BYTES))]
    record_bytes: Constant<PacketBytes>,
    #[default(constant(Preset::of_width(W).slots() * SLOT_REGISTERS - 1))]
    last_register: Constant<Bits<7>>,
    #[default(constant(matchwire_spec::Verb::SetSlot as usize))]
    remote_verbs: Constant<Bits<4>>,
}

impl<const W: usize> Logic for Engine<W> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, steps, verdict, fresh, answers, rebuffed, start, write);
        dff_setup!(self, clock, prepared, placed, word, earlier, dirty, cleared);
        clock!(self, clock, judge);
        self.access.next = self.accesses.data.val();
        self.verb.next = self.access.val().verb;
        self.verb_code.next = self.verb.val().into();
        self.value.next = self.access.val().value;
        self.length.next = bit_cast::<18, 17>(self.access.val().length);
        self.is_remote.next = self.verb_code.val() < self.remote_verbs.val();
        self.is_request.next = self.from.val() == Input::Request;
        self.chore.next = Chore::Command;
        if self.from.val() == Input::Order {
            self.chore.next = self.order.val().chore;
        }
        self.is_command.next =
            (self.from.val() == Input::Order) && (self.chore.val() == Chore::Command);
        self.busy.next = self.stage.q.val() != Stage::Measure;
        self.address.next = self.start.q.val();
        self.refusal.next = self.verdict.q.val();
        self.old.next = self.earlier.q.val();

        self.judge.measure.next =
            (self.stage.q.val() == Stage::Measure) && self.accesses.valid.val();
        self.judge.look.next = self.stage.q.val() == Stage::Look;
        self.judge.from.next = self.from.val();
        self.judge.access.next = self.access.val();
        self.judge.authentic.next = self.order.val().authentic;
        self.judge.source.next = self.order.val().source;
        self.judge.rows.next = self.rows.val();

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
        self.done.next = self.fresh.q.val() && (self.verdict.q.val() == Refusal::None);
        self.committing.next = self.done.val() && self.is_command.val();
        self.changes.next.slot = self.steps.q.val().clear
            || (self.committing.val() && (self.verb.val() == Verb::SetSlot));
        self.changes.next.register = self.steps.q.val().clear
            || (self.committing.val() && (self.verb.val() == Verb::SetRegister))
            || (self.done.val()
                && self.is_request.val()
                && self.access.val().last
                && ((self.access.val().addressing == Addressing::Deposit)
                    || (self.access.val().addressing == Addressing::Tally)));
        self.changes.next.queue = self.steps.q.val().clear
            || (self.committing.val() && (self.verb.val() == Verb::SetQueue));
        self.changes.next.taken = self.committing.val() && (self.verb.val() == Verb::Taken);
        self.changes.next.buffer_freed = self.committing.val() && (self.verb.val() == Verb::Free);
        self.changes.next.buffer_used =
            self.steps.q.val().clear || (self.done.val() && self.judge.takes_buffer.val());
        self.changes.next.reserves = self.done.val() && self.judge.reserves.val();
        self.changes.next.releases = self.fresh.q.val()
            && self.judge.holds_entry.val()
            && (self.judge.notifies.val() || !self.done.val());
        self.changes.next.refusal = self.fresh.q.val() && self.is_request.val();
        self.changes.next.status = self.fresh.q.val();
        self.new_register.next = self.judge.advanced.val();

        self.faulty.next = self.answers.q.val()
            && ((self.verdict.q.val() != Refusal::None) || !self.judge.has_room.val());
        self.counts.next = self.rows.val().status;
        self.status.next = 0.into();
        if !self.steps.q.val().clear {
            self.status.next.interrupts =
                self.counts.val().interrupts + self.steps.q.val().interrupt;
            self.status.next.faults = self.counts.val().faults + self.faulty.val();
            self.status.next.refused = self.counts.val().refused + self.rebuffed.q.val();
        }
        self.new_status.next = self.status.val();

        // The step that is next.
        self.fencing.next = self.steps.q.val().fence;
        self.updating.next =
            self.steps.q.val().update && !self.steps.q.val().fence && !self.steps.q.val().compare;
        self.gives_record.next = self.steps.q.val().word
            || self.steps.q.val().notice
            || self.steps.q.val().status
            || self.steps.q.val().interrupt;
        self.storing.next = !self.steps.q.val().fence
            && !self.steps.q.val().update
            && (self.steps.q.val().payload || self.gives_record.val());
        self.span.valid.next = self.storing.val() && self.prepared.q.val() && !self.placed.q.val();
        self.span.data.next = self.write.q.val();
        self.writes_payload.next = self.steps.q.val().payload;
        self.records.valid.next = self.placed.q.val();
        self.sending.next = self.steps.q.val().send
            && !self.steps.q.val().fence
            && !self.steps.q.val().update
            && !self.steps.q.val().payload
            && !self.gives_record.val();
        self.accesses.ready.next = (self.stage.q.val() == Stage::Work)
            && !self.steps.q.val().send
            && !self.steps.q.val().clear
            && !self.steps.q.val().payload
            && !self.gives_record.val();
        self.noticed.next = self.placed.q.val()
            && self.records.ready.val()
            && self.steps.q.val().notice
            && !self.steps.q.val().word;
        self.changes.next.noticed = self.noticed.val();

        self.kind_code.next = self.verb_code.val().get_bits::<3>(0);
        self.notice.next = 0.into();
        self.notice.next.value = self.word.q.val();
        self.notice.next.node = self.access.val().origin;
        self.notice.next.length = self.length.val();
        self.notice.next.cookie = self.access.val().cookie;
        self.notice.next.endpoint = self.access.val().sender;
        self.notice.next.slot = bit_cast::<6, 5>(self.access.val().slot);
        self.notice.next.register = self.access.val().register;
        self.notice.next.kind = NoticeKind::Answered;
        if self.is_request.val() {
            self.notice.next.offset = self.judge.start.val();
            self.notice.next.kind = self.kind_code.val().into();
        }
        self.notice.next.refusal = self.verdict.q.val();
        self.notice.next.phase = self.judge.phase.val();
        self.records.data.next = self.notice.val().to_bits();

        self.noticed_queue.next = self.rows.val().queue;
        self.news.next.endpoint = self.access.val().endpoint;
        self.news.next.noticed = self.noticed.val() && self.noticed_queue.val().interrupts;
        self.news.next.alarming = self.fresh.q.val() && self.faulty.val();
        self.news.next.refused = self.fresh.q.val() && self.rebuffed.q.val();
        self.news.next.moderated = self.committing.val() && (self.verb.val() == Verb::Moderate);
        self.news.next.moderation = bit_cast::<256, 64>(self.value.val()).into();

        self.fresh.d.next = self.stage.q.val() == Stage::Decide;
        match self.stage.q.val() {
            Stage::Measure => {
                if self.accesses.valid.val() {
                    self.stage.d.next = Stage::Look;
                }
            }
            Stage::Look => self.stage.d.next = Stage::Decide,
            Stage::Decide => {
                self.stage.d.next = Stage::Work;
                self.allowed.next = self.judge.refusal.val() == Refusal::None;
                self.verdict.d.next = self.judge.refusal.val();
                self.start.d.next = self.judge.address.val();
                self.word.d.next = self.value.val();
                self.earlier.d.next = 0.into();
                self.cleared.d.next = 0.into();
                self.write.d.next.address = self.judge.address.val();
                self.write.d.next.bytes = self.length.val().get_bits::<12>(0);
                self.prepared.d.next = false;
                self.answering.next = false;
                self.steps.d.next = 0.into();

                if self.from.val() == Input::Order {
                    match self.chore.val() {
                        Chore::Command => {
                            self.steps.d.next.send = self.allowed.val() && self.is_remote.val();
                            self.answering.next = !self.allowed.val()
                                || (self.access.val().confirm
                                    && !self.is_remote.val()
                                    && (self.verb.val() != Verb::SetQueue));
                        }
                        Chore::Broken => {
                            self.verdict.d.next = Refusal::BrokenWindow;
                            self.answering.next = true;
                        }
                        Chore::Clear => self.steps.d.next.clear = true,
                        _ => {
                            self.steps.d.next.status = true;
                            self.steps.d.next.interrupt = self.chore.val() == Chore::Interrupt;
                        }
                    }
                } else if self.access.val().bytes != 0 {
                    self.steps.d.next.payload = true;
                    self.prepared.d.next = true;
                    self.write.d.next.bytes = 0.into();
                    if self.allowed.val() {
                        self.write.d.next.bytes = self.access.val().bytes;
                    }
                }
                if self.from.val() == Input::Reply {
                    self.answering.next = self.access.val().last
                        && (self.allowed.val()
                            || (self.judge.refusal.val() == Refusal::OutOfBounds));
                    self.wire_refusal.next = self.access.val().queue;
                    if self.allowed.val() {
                        self.verdict.d.next = self.wire_refusal.val().into();
                    }
                }
                self.answers.d.next = self.answering.val();
                self.rebuffed.d.next = (self.from.val() != Input::Order)
                    && self.access.val().last
                    && !self.allowed.val()
                    && !self.answering.val();
                self.steps.d.next.notice = self.answering.val() && self.judge.has_room.val();

                if self.is_request.val() {
                    self.reads.next =
                        (self.verb.val() == Verb::Read) || (self.verb.val() == Verb::Atomic);
                    self.steps.d.next.send = self.access.val().last
                        && (self.access.val().confirm || self.reads.val() || !self.allowed.val());
                    if (self.verb.val() == Verb::Enqueue) && !self.judge.takes_buffer.val() {
                        self.write.d.next.address = self.judge.entry.val();
                    }
                    if self.allowed.val() {
                        self.steps.d.next.fence = self.reads.val() && self.dirty.q.val();
                        self.steps.d.next.notice = self.judge.notifies.val()
                            && ((self.access.val().addressing != Addressing::Tally)
                                || !self.judge.advanced.val().any());
                        if self.access.val().addressing != Addressing::Absolute {
                            self.earlier.d.next = bit_cast::<64, 32>(self.rows.val().register);
                        }
                        if self.verb.val() == Verb::Atomic {
                            self.steps.d.next.update = true;
                            self.steps.d.next.payload = false;
                        }
                        if (self.verb.val() == Verb::Atomic)
                            || ((self.verb.val() == Verb::Write)
                                && (self.access.val().bytes == 0)
                                && self.length.val().any())
                        {
                            self.steps.d.next.word = true;
                            self.prepared.d.next = true;
                        }
                    }
                }
            }
            Stage::Work => {
                if self.steps.q.val().fence {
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
                    if self.steps.q.val().notice {
                        self.write.d.next.address =
                            self.judge.entry.val() | bit_cast::<48, 12>(self.record_bytes.val());
                        self.write.d.next.bytes = self.record_bytes.val();
                        self.word.d.next = self.value.val();
                    } else if self.steps.q.val().status {
                        self.write.d.next.address = (bit_cast::<48, 43>(self.status_words.val())
                            << 5)
                            | self.own_word.val();
                        self.status_bits.next =
                            self.status.val().to_bits() | bit_cast::<256, 8>(self.order.val().head);
                        self.word.d.next = self.status_bits.val().get_bits::<64>(0);
                    } else {
                        self.write.d.next.address =
                            (bit_cast::<48, 43>(self.interrupt_words.val()) << 5)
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
                        } else if self.steps.q.val().notice {
                            self.steps.d.next.notice = false;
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
