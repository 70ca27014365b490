use super::faults::FaultOf;
use super::{CardStatus, FirstFaults, OwnSettings, QueueSettings, RingStatus};
use crate::cells::{
    Beat, BeatSource, ContextArbiter, ContextRegister, ContextTable, Sink, Source, bundle, constant,
};
use crate::dma::Span;
use crate::link::Serialiser;
use crate::matching::Holdings;
use crate::records::{Address, CompletionEntry, CompletionKind, Context, Contexts};
use matchwire_spec::{RECORD_BYTES, RING_REPORT_LINES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Empty,
    /// Waits for a free slot, and for the DMA writer.
    Place,
    Give,
    /// Has turned to a context, to see whether that is owed a report.
    Visit,
}

bundle! {
    /// What has gone to one context's queue.
    struct Written {
        entries: Bits<24>,
        ring_head: Bits<16>,
    }

    /// What the completions take of `Holdings`.
    struct Held {
        posted: Bits<16>,
        unexpected: Bits<16>,
        numbers_out: bool,
    }
}

/// Has completions written to each context's queue in host memory, and adds the reports of faults
/// and of freed lines.
#[derive(LogicBlock, SmartDefault)]
pub struct CompletionQueue<const DATA_BITS: usize, const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub shared: Signal<In, Bit>,
    pub own_settings: Signal<In, OwnSettings>,
    pub card_status: Signal<In, CardStatus>,
    /// What they say of the card, and `phase`, are filled in here.
    pub completions: Sink<CompletionEntry>,
    pub addressee: Signal<In, Context>,
    pub span: Source<Span>,
    pub beats: BeatSource<DATA_BITS>,
    /// A completion for the `owner` of `span` is dropped.
    pub overrun: Signal<Out, Bit>,
    pub working: Signal<Out, Bit>,

    serialiser: Serialiser<DATA_BITS>,
    written: ContextRegister<Written, CONTEXT_BITS>,
    queues: ContextTable<QueueSettings, CONTEXT_BITS>,
    ring_heads: ContextTable<Bits<16>, CONTEXT_BITS>,
    held: ContextTable<Held, CONTEXT_BITS>,
    first: FaultOf,
    visits: ContextArbiter<CONTEXT_BITS>,
    stage: DFF<Stage>,
    newest: DFF<CompletionEntry>,
    // These four lag `written` by a cycle, which is less than a completion takes.
    has_room: DFF<Bit>,
    is_full: DFF<Bit>,
    slot_address: DFF<Address>,
    head_is_stale: DFF<Bit>,
    /// They are about the present owner.
    steady: DFF<Bit>,
    restarted: DFF<Contexts>,
    fault_told: DFF<Contexts>,
    /// Those that may be owed a report. `stirred` joins them once the four above can show why.
    unvisited: DFF<Contexts>,
    stirred: DFF<Contexts>,
    was_faulted: DFF<Contexts>,
    /// Completions since the last visit. Once it is full, a visit goes before the next.
    since_visit: DFF<Bits<3>>,

    own: Signal<Local, Contexts>,
    faults: Signal<Local, FirstFaults>,
    faulted: Signal<Local, Contexts>,
    ring: Signal<Local, RingStatus>,
    holdings: Signal<Local, Holdings>,
    stored_to: Signal<Local, Contexts>,
    stirring: Signal<Local, Contexts>,
    restarting: Signal<Local, Bit>,
    may_report: Signal<Local, Bit>,
    fault_untold: Signal<Local, Bit>,
    visiting: Signal<Local, Bit>,
    visit_is_due: Signal<Local, Bit>,
    slots: Signal<Local, Bits<24>>,
    untaken: Signal<Local, Bits<24>>,
    slot: Signal<Local, Bits<24>>,
    unreported: Signal<Local, Bits<16>>,
    #[default(constant(1))]
    first_context: Constant<Contexts>,
    #[default(constant(RECORD_BYTES))]
    completion_bytes: Constant<Bits<12>>,
    #[default(constant(RING_REPORT_LINES))]
    report_lines: Constant<Bits<16>>,
}

impl<const DATA_BITS: usize, const CONTEXT_BITS: usize> Logic
    for CompletionQueue<DATA_BITS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, newest, has_room, is_full, slot_address, head_is_stale);
        dff_setup!(self, clock, steady, restarted, fault_told, unvisited, stirred, was_faulted);
        dff_setup!(self, clock, since_visit);
        clock!(self, clock, serialiser, written, queues, ring_heads, held, visits);
        self.serialiser.reset.next = self.reset.val();
        self.written.reset.next = self.reset.val();
        self.queues.reset.next = self.reset.val();
        self.ring_heads.reset.next = self.reset.val();
        self.held.reset.next = self.reset.val();
        self.visits.reset.next = self.reset.val();
        Source::<Beat<DATA_BITS>>::link(&mut self.beats, &mut self.serialiser.beats);

        // What it knows of each context.
        self.ring.next = self.card_status.val().ring;
        self.holdings.next = self.card_status.val().holdings;
        self.faults.next = self.card_status.val().faults;
        self.queues.writer.next = self.own_settings.val().owner;
        self.queues.written.next = self.own_settings.val().queue;
        self.ring_heads.writer.next = self.ring.val().owner;
        self.ring_heads.written.next = self.ring.val().head;
        self.held.writer.next = self.holdings.val().owner;
        self.held.written.next.posted = self.holdings.val().posted;
        self.held.written.next.unexpected = self.holdings.val().unexpected;
        self.held.written.next.numbers_out = self.holdings.val().numbers_out;
        self.first.faults.next = self.faults.val();
        self.first.owner.next = self.written.owner.val();
        self.own.next = self.first_context.val() << self.written.owner.val();
        self.faulted.next =
            self.faults.val().low | self.faults.val().middle | self.faults.val().high;
        self.was_faulted.d.next = self.faulted.val();
        self.fault_told.d.next = self.fault_told.q.val() & self.faulted.val();

        self.stored_to.next = self.first_context.val() << self.own_settings.val().owner;
        self.stirring.next = self.faulted.val() & !self.was_faulted.q.val();
        if self.own_settings.val().stored {
            self.stirring.next = self.stirring.val() | self.stored_to.val();
        }
        if self.ring.val().moved {
            self.stirring.next =
                self.stirring.val() | (self.first_context.val() << self.ring.val().owner);
        }
        self.stirred.d.next = self.stirring.val();
        self.unvisited.d.next = self.unvisited.q.val() | self.stirred.q.val();
        self.restarting.next = (self.restarted.q.val() & self.own.val()).any();
        self.restarted.d.next = self.restarted.q.val() & !self.own.val();
        if self.own_settings.val().queue_restarted {
            self.restarted.d.next =
                (self.restarted.q.val() & !self.own.val()) | self.stored_to.val();
        }

        // The owner's next slot.
        self.written.d.next = self.written.q.val();
        self.slots.next = self.queues.row.val().slots;
        self.untaken.next = (self.written.q.val().entries - self.queues.row.val().taken)
            & (self.slots.val() | (self.slots.val() - 1));
        self.has_room.d.next = (self.untaken.val() < self.slots.val()) && !self.restarting.val();
        self.is_full.d.next = (self.untaken.val() >= self.slots.val()) && !self.restarting.val();
        self.slot.next = self.written.q.val().entries & (self.slots.val() - 1);
        self.slot_address.d.next =
            self.queues.row.val().address + (bit_cast::<48, 24>(self.slot.val()) << 5);
        self.unreported.next = self.ring_heads.row.val() - self.written.q.val().ring_head;
        self.head_is_stale.d.next = self.unreported.val() >= self.report_lines.val();

        // A fault goes first, so that the host never acts on what came after the dropped work. On a
        // shared card a report waits for room with its context, and not here.
        self.may_report.next = !(self.shared.val() && self.is_full.q.val());
        self.fault_untold.next = (self.faulted.val() & !self.fault_told.q.val() & self.own.val())
            .any()
            && (self.may_report.val() || !self.steady.q.val());
        self.visits.requests.next = self.unvisited.q.val() & !self.own.val();
        self.visit_is_due.next = self.visits.requests.val().any() && self.since_visit.q.val().all();
        self.visiting.next = self.visit_is_due.val()
            || (self.visits.requests.val().any() && !self.completions.valid.val());
        self.visits.taken.next = false;
        self.completions.ready.next = (self.stage.q.val() == Stage::Empty)
            && (self.addressee.val() == self.written.owner.val())
            && !self.fault_untold.val()
            && !self.visit_is_due.val();
        self.span.valid.next =
            (self.stage.q.val() == Stage::Place) && self.has_room.q.val() && !self.restarting.val();
        self.span.data.next.address = self.slot_address.q.val();
        self.span.data.next.bytes = self.completion_bytes.val();
        self.span.data.next.owner = self.written.owner.val();
        self.overrun.next = (self.stage.q.val() == Stage::Place)
            && !self.may_report.val()
            && !self.restarting.val();
        self.serialiser.record.valid.next = self.stage.q.val() == Stage::Give;
        self.serialiser.record.data.next = self.newest.q.val().to_bits();

        self.written.wanted.next = self.written.owner.val();
        match self.stage.q.val() {
            Stage::Empty => {
                // A report has none of the fields of the last completion, which may be another's.
                self.newest.d.next = 0.into();
                if self.completions.valid.val() && self.completions.ready.val() {
                    self.newest.d.next = self.completions.data.val();
                    if !self.since_visit.q.val().all() {
                        self.since_visit.d.next = self.since_visit.q.val() + 1;
                    }
                    self.stage.d.next = Stage::Place;
                } else if self.steady.q.val() {
                    self.unvisited.d.next =
                        (self.unvisited.q.val() & !self.own.val()) | self.stirred.q.val();
                    if self.fault_untold.val() {
                        self.newest.d.next.kind = CompletionKind::Faulted;
                        self.newest.d.next.fault = self.first.fault.val();
                        self.fault_told.d.next =
                            (self.fault_told.q.val() | self.own.val()) & self.faulted.val();
                        self.stage.d.next = Stage::Place;
                    } else if self.head_is_stale.q.val() && self.may_report.val() {
                        self.newest.d.next.kind = CompletionKind::LinesFreed;
                        self.stage.d.next = Stage::Place;
                    } else if self.visiting.val() {
                        self.written.wanted.next = self.visits.winner.val();
                        self.visits.taken.next = true;
                        self.since_visit.d.next = 0.into();
                        self.stage.d.next = Stage::Visit;
                    } else if self.completions.valid.val() {
                        self.written.wanted.next = self.addressee.val();
                    }
                }
                self.newest.d.next.ring_head = self.ring_heads.row.val();
                self.newest.d.next.posted_held = self.held.row.val().posted;
                self.newest.d.next.unexpected_held = self.held.row.val().unexpected;
                self.newest.d.next.numbers_out = self.held.row.val().numbers_out;
            }
            Stage::Place => {
                if self.overrun.val() {
                    self.stage.d.next = Stage::Empty;
                } else if self.span.valid.val() && self.span.ready.val() {
                    self.newest.d.next.phase =
                        (self.written.q.val().entries & self.slots.val()) == 0;
                    self.written.d.next.entries = self.written.q.val().entries + 1;
                    self.written.d.next.ring_head = self.newest.q.val().ring_head;
                    self.stage.d.next = Stage::Give;
                }
            }
            Stage::Give => {
                if self.serialiser.record.ready.val() {
                    if self.completions.valid.val() && !self.visit_is_due.val() {
                        self.written.wanted.next = self.addressee.val();
                    }
                    self.stage.d.next = Stage::Empty;
                }
            }
            Stage::Visit => self.stage.d.next = Stage::Empty,
        }
        self.queues.wanted.next = self.written.wanted.val();
        self.ring_heads.wanted.next = self.written.wanted.val();
        self.held.wanted.next = self.written.wanted.val();
        self.steady.d.next = self.written.wanted.val() == self.written.owner.val();
        self.working.next = self.overrun.val() || (self.stage.q.val() == Stage::Visit);

        if self.restarting.val() {
            self.written.d.next.entries = 0.into();
        }
        if self.reset.val() {
            self.stage.d.next = Stage::Empty;
            self.has_room.d.next = false;
            self.head_is_stale.d.next = false;
            self.restarted.d.next = 0.into();
            self.fault_told.d.next = 0.into();
            self.unvisited.d.next = 0.into();
            self.stirred.d.next = 0.into();
            self.was_faulted.d.next = 0.into();
            self.since_visit.d.next = 0.into();
            self.is_full.d.next = true;
            self.steady.d.next = true;
        }
    }
}
