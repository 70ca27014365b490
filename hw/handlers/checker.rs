use super::access_table::AccessTable;
use super::form::OrderForm;
use super::records::RecordMaker;
use super::{AttachmentId, AttachmentStore, Call, CoreSet, Excerpt, Job, Move, Movement};
use super::{Purpose, Verdict};
use crate::cells::{ContextTable, Source, constant, context_mask};
use crate::dma::{Region, Span};
use crate::host_port::{FaultReport, OwnSettings, Rights};
use crate::records::*;
use crate::riscv::Stop;
use matchwire_spec::{EVENT_RING_SLOTS, RECORD_BYTES, SLOTS_FOR_FAULTS, SLOTS_FOR_TELLING};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// Works out what the call would do, and where.
    Measure,
    /// Holds an access to host memory against the card's region.
    Compare,
    Decide,
}

/// Checks the cores' calls, one at a time. Nothing leaves a core but by this way.
#[derive(LogicBlock, SmartDefault)]
pub struct Checker<const CONTEXT_BITS: usize, const ATTACHMENT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub region: Signal<In, Region>,
    pub own_settings: Signal<In, OwnSettings>,
    pub store: Signal<In, AttachmentStore>,

    /// The outbox of requests has room.
    pub may_request: Signal<In, Bit>,
    pub listening: Signal<Out, Bit>,
    pub caller: Signal<In, CoreSet>,
    pub call: Signal<In, Call>,
    /// For each call but those that have an excerpt.
    pub verdict: Signal<Out, Verdict>,
    /// There is room for a move's excerpt whenever there is for the move.
    pub moves: Source<Move>,
    pub has_excerpt: Signal<Out, Bit>,
    pub excerpt: Signal<Out, Excerpt>,
    pub stopping: Signal<Out, Bit>,
    pub id: Signal<Out, AttachmentId>,
    pub fault: Signal<Out, FaultReport>,

    access_table: AccessTable<ATTACHMENT_BITS>,
    strangers: ContextTable<Contexts, CONTEXT_BITS>,
    form: OrderForm,
    maker: RecordMaker,
    stage: DFF<Stage>,
    cores: DFF<CoreSet>,
    held: DFF<Call>,
    movement: DFF<Movement>,
    span: DFF<Span>,
    has_rows: DFF<Bit>,
    is_bad: DFF<Bit>,
    is_outside: DFF<Bit>,
    has_ring: DFF<Bit>,
    is_full: DFF<Bit>,
    answer: DFF<Verdict>,
    failed: DFF<FaultReport>,

    rights: Signal<Local, Rights>,
    new_job: Signal<Local, Job>,
    wanted: Signal<Local, AttachmentId>,
    job: Signal<Local, Job>,
    order: Signal<Local, HandlerOrder>,
    stop: Signal<Local, Stop>,
    peer: Signal<Local, Bits<16>>,
    peer_context: Signal<Local, Context>,
    offset: Signal<Local, Address>,
    reach: Signal<Local, Bits<33>>,
    last_byte: Signal<Local, Bits<49>>,
    in_use: Signal<Local, Bits<16>>,
    slot: Signal<Local, Bits<16>>,
    in_memory: Signal<Local, Bit>,
    is_tell: Signal<Local, Bit>,
    ending: Signal<Local, Ending>,
    is_lost: Signal<Local, Bit>,
    deciding: Signal<Local, Bit>,
    #[default(constant(context_mask(CONTEXT_BITS)))]
    built: Constant<Context>,
    #[default(constant(RECORD_BYTES))]
    record_bytes: Constant<PacketBytes>,
    #[default(constant(EVENT_RING_SLOTS))]
    slots: Constant<Bits<16>>,
    #[default(constant(SLOTS_FOR_FAULTS))]
    slots_for_faults: Constant<Bits<16>>,
    #[default(constant(SLOTS_FOR_TELLING))]
    slots_for_telling: Constant<Bits<16>>,
}

impl<const CONTEXT_BITS: usize, const ATTACHMENT_BITS: usize> Logic
    for Checker<CONTEXT_BITS, ATTACHMENT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, cores, held, movement, span, has_rows, is_bad, is_outside);
        dff_setup!(self, clock, has_ring, is_full, answer, failed);
        clock!(self, clock, access_table, strangers);
        self.listening.next = self.stage.q.val() == Stage::Idle;
        self.job.next = self.held.q.val().job;
        self.order.next = self.held.q.val().order;
        self.stop.next = self.held.q.val().stop;
        self.id.next = self.job.val().id;

        self.new_job.next = self.call.val().job;
        self.wanted.next = self.job.val().id;
        if self.stage.q.val() == Stage::Idle {
            self.wanted.next = self.new_job.val().id;
        }
        self.access_table.store.next = self.store.val();
        self.access_table.id.next = self.wanted.val();
        self.rights.next = self.own_settings.val().rights;
        self.strangers.reset.next = self.reset.val();
        self.strangers.writer.next = self.own_settings.val().owner;
        self.strangers.written.next = self.rights.val().strangers;
        self.strangers.wanted.next = self.wanted.val().get_bits::<6>(4);
        self.form.call.next = self.held.q.val();
        self.maker.call.next = self.held.q.val();
        self.maker.movement.next = self.movement.q.val();
        self.maker.node.next = self.node.val();
        self.maker.endpoint.next = self.access_table.rights.val().endpoint;
        self.maker.counts.next = self.access_table.counts.val();

        self.is_tell.next = self.movement.q.val() == Movement::Tell;
        self.in_memory.next = (self.movement.q.val() == Movement::Read)
            || (self.movement.q.val() == Movement::Write)
            || (self.is_tell.val() && self.has_ring.q.val());
        self.ending.next = Ending::Returned;
        if self.is_bad.q.val() {
            self.ending.next = Ending::BadOrder;
        } else if self.in_memory.val() && self.is_outside.q.val() {
            self.ending.next = Ending::OutsideRegion;
        } else if (self.movement.q.val() == Movement::Request) && !self.may_request.val() {
            self.ending.next = Ending::Blocked;
        }
        self.is_lost.next = self.is_tell.val() && (self.is_full.q.val() || !self.has_ring.q.val());
        self.deciding.next = (self.stage.q.val() == Stage::Decide)
            && self.moves.ready.val()
            && self.access_table.may_count.val();
        self.moves.valid.next = self.deciding.val()
            && (self.ending.val() == Ending::Returned)
            && !self.is_lost.val()
            && (self.movement.q.val() != Movement::Nothing);
        self.moves.data.next.movement = self.movement.q.val();
        self.moves.data.next.record = self.maker.record.val();
        self.moves.data.next.span = self.span.q.val();
        self.moves.data.next.cores = self.cores.q.val();
        self.moves.data.next.from = self.order.val().local;
        self.moves.data.next.has_rows = self.has_rows.q.val();
        self.moves.data.next.fences = self.job.val().kind != JobKind::Sending;
        self.has_excerpt.next = self.moves.valid.val() && self.has_rows.q.val();
        self.excerpt.next.cores = self.cores.q.val();
        self.excerpt.next.first = self.order.val().local;
        self.excerpt.next.second = bit_cast::<13, 48>(self.order.val().offset);
        self.excerpt.next.bytes = self.order.val().bytes;
        self.excerpt.next.is_pair = self.movement.q.val() == Movement::Combine;

        self.access_table.counting.next = self.deciding.val()
            && self.is_tell.val()
            && self.has_ring.q.val()
            && (self.ending.val() == Ending::Returned);
        self.access_table.counted.next = self.access_table.counts.val();
        if self.is_full.q.val() {
            self.access_table.counted.next.lost = self.access_table.counts.val().lost + 1;
        } else {
            self.access_table.counted.next.written = self.access_table.counts.val().written + 1;
        }
        self.stopping.next = (self.stage.q.val() == Stage::Measure)
            && (self.held.q.val().purpose == Purpose::Failure)
            && !self.held.q.val().skipped
            && (self.stop.val().ending == Ending::Endless);

        self.verdict.next = self.answer.q.val();
        self.answer.d.next.cores = 0.into();
        self.fault.next = self.failed.q.val();
        self.failed.d.next.fault = Fault::None;
        match self.stage.q.val() {
            Stage::Idle => {
                if self.caller.val().any() {
                    self.cores.d.next = self.caller.val();
                    self.held.d.next = self.call.val();
                    self.stage.d.next = Stage::Measure;
                }
            }
            Stage::Measure => {
                self.movement.d.next = self.form.movement.val();
                self.peer.next = self.order.val().peer;
                self.peer_context.next = self.peer.val().get_bits::<6>(10) & self.built.val();
                self.is_bad.d.next = self.form.malformed.val()
                    || ((self.form.movement.val() == Movement::Request)
                        && self.built.val().any()
                        && self.strangers.row.val().get_bit(self.peer_context.val().index()));
                self.has_rows.d.next =
                    self.form.bytes.val().any() && (self.form.movement.val() != Movement::Read);
                self.span.d.next.owner = self.id.val().get_bits::<6>(4);
                self.span.d.next.bytes = self.form.bytes.val();
                self.offset.next = self.order.val().offset;
                self.span.d.next.address =
                    self.access_table.rights.val().region + self.offset.val();
                self.reach.next = bit_cast::<33, 32>(self.offset.val().get_bits::<32>(0))
                    + bit_cast::<33, 12>(self.order.val().bytes);
                self.is_outside.d.next = self.offset.val().get_bits::<16>(32).any()
                    || (self.reach.val()
                        > bit_cast::<33, 32>(self.access_table.rights.val().region_bytes));

                self.has_ring.d.next =
                    self.job.val().is_attached && (self.access_table.rights.val().events != 0);
                self.in_use.next =
                    self.access_table.counts.val().written - self.access_table.rights.val().taken;
                match self.held.q.val().purpose {
                    Purpose::Order => {
                        self.is_full.d.next = self.in_use.val() >= self.slots_for_telling.val()
                    }
                    Purpose::Failure => {
                        self.is_full.d.next = self.in_use.val() >= self.slots_for_faults.val()
                    }
                    _ => self.is_full.d.next = self.in_use.val() >= self.slots.val(),
                }

                self.stage.d.next = Stage::Compare;
                if self.form.movement.val() == Movement::Tell {
                    self.slot.next =
                        self.access_table.counts.val().written & (self.slots.val() - 1);
                    self.span.d.next.address =
                        (bit_cast::<48, 42>(self.access_table.rights.val().events) << 6)
                            + (bit_cast::<48, 16>(self.slot.val()) << 5);
                    self.span.d.next.bytes = self.record_bytes.val();
                    self.is_outside.d.next = false;
                    if (self.held.q.val().purpose == Purpose::Failure) && self.held.q.val().skipped
                    {
                        self.movement.d.next = Movement::Nothing;
                    }
                } else if (self.form.movement.val() == Movement::Read)
                    || (self.form.movement.val() == Movement::Write)
                    || (self.form.movement.val() == Movement::Combine)
                {
                    if !self.form.bytes.val().any() {
                        self.movement.d.next = Movement::Nothing;
                    }
                } else {
                    self.stage.d.next = Stage::Decide;
                }
            }
            Stage::Compare => {
                self.last_byte.next = bit_cast::<49, 48>(self.span.q.val().address)
                    + bit_cast::<49, 12>(self.span.q.val().bytes)
                    - 1;
                self.is_outside.d.next = self.is_outside.q.val()
                    || (self.span.q.val().address < self.region.val().first)
                    || (self.last_byte.val() > bit_cast::<49, 48>(self.region.val().last));
                self.stage.d.next = Stage::Decide;
            }
            Stage::Decide => {
                if self.deciding.val() {
                    self.stage.d.next = Stage::Idle;
                    self.answer.d.next.ending = self.ending.val();
                    self.answer.d.next.lost = self.is_lost.val();
                    if !self.has_excerpt.val() {
                        self.answer.d.next.cores = self.cores.q.val();
                    }
                    self.failed.d.next.owner = self.span.q.val().owner;
                    if ((self.held.q.val().purpose == Purpose::Failure) && !self.has_ring.q.val())
                        || ((self.held.q.val().purpose != Purpose::Order)
                            && (self.ending.val() != Ending::Returned))
                    {
                        self.failed.d.next.fault = Fault::Handler;
                    }
                }
            }
        }

        if self.reset.val() {
            self.stage.d.next = Stage::Idle;
            self.answer.d.next.cores = 0.into();
            self.failed.d.next.fault = Fault::None;
        }
    }
}
