use super::{Arrival, AttachmentId, Claim, CoreSet, Fill, Job, Limits, Row};
use crate::cells::{BeatSink, Sink, constant};
use crate::records::{HandlerJob, JobKind, Length, Raw};
use matchwire_spec::ATTACHMENT_BYTES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// Picks a core while the attachment is looked up.
    Choose,
    Assign,
    /// These two fill the core's memory: the job's record and arguments, and then its payload.
    Record,
    Payload,
}

/// Gives each job to a free core, one job at a time.
#[derive(LogicBlock, SmartDefault)]
pub struct Scheduler<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub cycle_count: Signal<In, Bits<32>>,
    pub arrivals: Sink<Arrival>,
    pub payloads: BeatSink<DATA_BITS>,

    /// The program table.
    pub id: Signal<Out, AttachmentId>,
    pub limits: Signal<In, Limits>,
    pub base: Signal<In, Length>,
    pub arguments: Signal<In, Raw>,
    pub is_attached: Signal<In, Bit>,
    pub is_running: Signal<In, Bit>,

    /// The cores. Those that `suit` the claim had a job of its context last.
    pub free: Signal<In, CoreSet>,
    pub suit: Signal<In, CoreSet>,
    pub wiping: Signal<In, Bit>,
    pub claim: Signal<Out, Claim>,
    pub fill: Signal<Out, Fill<DATA_BITS>>,
    pub is_idle: Signal<Out, Bit>,

    stage: DFF<Stage>,
    current: DFF<Arrival>,
    chosen: DFF<CoreSet>,
    row: DFF<Row>,
    record: Signal<Local, HandlerJob>,
    timed: Signal<Local, HandlerJob>,
    written: Signal<Local, HandlerJob>,
    job: Signal<Local, Job>,
    offset: Signal<Local, Length>,
    candidates: Signal<Local, CoreSet>,
    below_lowest: Signal<Local, CoreSet>,
    front: Signal<Local, Bits<512>>,
    skipped_bits: Signal<Local, Bits<10>>,
    #[default(constant(ATTACHMENT_BYTES * 8 / DATA_BITS - 1))]
    last_record_row: Constant<Row>,
    #[default(constant(clog2(DATA_BITS)))]
    row_bits: Constant<Bits<4>>,
}

impl<const DATA_BITS: usize> Logic for Scheduler<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, current, chosen, row);
        self.is_idle.next = self.stage.q.val() == Stage::Idle;
        self.arrivals.ready.next = (self.stage.q.val() == Stage::Idle) && self.free.val().any();
        self.payloads.ready.next = self.stage.q.val() == Stage::Payload;
        self.id.next = self.current.q.val().id;
        self.record.next = self.current.q.val().job;
        self.offset.next = 0.into();
        if (self.stage.q.val() == Stage::Assign) && (self.record.val().kind == JobKind::Received) {
            self.offset.next = bit_cast::<32, 48>(self.record.val().offset) - self.base.val();
            self.record.next.first =
                bit_cast::<32, 48>(self.record.val().offset) == self.base.val();
            self.record.next.offset = bit_cast::<48, 32>(self.offset.val());
        }

        self.job.next.id = self.current.q.val().id;
        self.job.next.kind = self.record.val().kind;
        self.job.next.peer = self.record.val().peer;
        self.job.next.bytes = bit_cast::<12, 16>(self.record.val().bytes);
        self.job.next.last = self.record.val().last;
        self.job.next.is_attached = self.is_attached.val();
        self.job.next.reply_address = self.current.q.val().reply_address;
        self.job.next.reply_cookie = self.current.q.val().reply_cookie;
        self.claim.next.job = self.job.val();
        self.claim.next.limits = self.limits.val();
        self.claim.next.first = self.record.val().first;
        self.claim.next.skipped = !self.is_running.val();
        self.claim.next.cores = 0.into();
        if self.stage.q.val() == Stage::Assign {
            self.claim.next.cores = self.chosen.q.val();
        }

        self.fill.next = 0.into();
        self.written.next = self.current.q.val().job;
        self.front.next = 0.into();
        self.skipped_bits.next = 0.into();
        if (self.stage.q.val() == Stage::Record) && !self.wiping.val() {
            self.front.next = (bit_cast::<512, 256>(self.arguments.val()) << 256)
                | bit_cast::<512, 256>(self.written.val().to_bits());
            self.skipped_bits.next =
                (self.row.q.val() & self.last_record_row.val()) << self.row_bits.val();
            self.front.next = self.front.val() >> self.skipped_bits.val();
            self.fill.next.data = self.front.val().get_bits::<DATA_BITS>(0);
            self.fill.next.cores = self.chosen.q.val();
            self.fill.next.starts = (self.row.q.val() == self.last_record_row.val())
                && !self.current.q.val().has_payload;
        } else if (self.stage.q.val() == Stage::Payload) && self.payloads.valid.val() {
            self.fill.next.data = self.payloads.data.val().data;
            self.fill.next.cores = self.chosen.q.val();
            self.fill.next.starts = self.payloads.data.val().last;
        }
        self.fill.next.row = self.row.q.val();
        self.fill.next.lanes = 0xffff.into();

        match self.stage.q.val() {
            Stage::Idle => {
                if self.arrivals.valid.val() && self.free.val().any() {
                    self.current.d.next = self.arrivals.data.val();
                    self.stage.d.next = Stage::Choose;
                }
            }
            Stage::Choose => {
                self.candidates.next = self.free.val() & self.suit.val();
                if !self.candidates.val().any() {
                    self.candidates.next = self.free.val();
                }
                self.below_lowest.next = self.candidates.val() - 1;
                self.chosen.d.next = self.candidates.val() & !self.below_lowest.val();
                self.stage.d.next = Stage::Assign;
            }
            Stage::Assign => {
                self.timed.next = self.record.val();
                self.timed.next.time = self.cycle_count.val();
                self.current.d.next.job = self.timed.val();
                self.row.d.next = 0.into();
                self.stage.d.next = Stage::Record;
            }
            Stage::Record => {
                if !self.wiping.val() {
                    self.row.d.next = self.row.q.val() + 1;
                    if self.row.q.val() == self.last_record_row.val() {
                        self.stage.d.next = Stage::Idle;
                        if self.current.q.val().has_payload {
                            self.stage.d.next = Stage::Payload;
                        }
                    }
                }
            }
            Stage::Payload => {
                if self.payloads.valid.val() {
                    self.row.d.next = self.row.q.val() + 1;
                    if self.payloads.data.val().last {
                        self.stage.d.next = Stage::Idle;
                    }
                }
            }
            _ => self.stage.d.next = Stage::Idle,
        }
        if self.reset.val() {
            self.stage.d.next = Stage::Idle;
        }
    }
}
