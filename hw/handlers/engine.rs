use super::checker::Checker;
use super::cores::Cores;
use super::intake::Intake;
use super::lander::Lander;
use super::mover::Mover;
use super::outbox::Outbox;
use super::pages::Pages;
use super::program_table::ProgramTable;
use super::row_reader::RowReader;
use super::scheduler::Scheduler;
use super::{Arrival, Landing, Move, Movement};
use crate::cells::{Beat, Sink, Source};
use crate::dma::{Burst, Span};
use crate::engines::{Combiner, Delivery, EnginePort, NullEngine, engine};
use crate::records::Raw;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Runs a user's program for each packet of its attachments.
#[derive(LogicBlock, Default)]
pub struct Handlers<
    // The width of a beat.
    const DATA_BITS: usize,
    // The same in bytes.
    const DATA_BYTES: usize,
    // log2 of the DMA reads that it keeps in flight.
    const HANDLER_TAG_BITS: usize,
    // Its cores.
    const CORES: usize,
    // The 32-bit words in a beat.
    const LANES: usize,
    // log2 of the beats in a core's memory.
    const LOCAL_ROW_BITS: usize,
    // log2 of the 64-bit rows of each core's code.
    const CODE_ROW_BITS: usize,
    // log2 of those of the state.
    const STATE_ROW_BITS: usize,
    // log2 of the contexts, plus one.
    const CONTEXT_BITS: usize,
    // log2 of the attachments of all contexts.
    const ATTACHMENT_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: EnginePort<DATA_BITS, DATA_BYTES>,
    unused: NullEngine<DATA_BITS, DATA_BYTES>,
    pages: Pages<CODE_ROW_BITS, STATE_ROW_BITS, CONTEXT_BITS>,
    programs: ProgramTable<CODE_ROW_BITS, STATE_ROW_BITS, CONTEXT_BITS, ATTACHMENT_BITS>,
    intake: Intake<DATA_BITS, LOCAL_ROW_BITS>,
    scheduler: Scheduler<DATA_BITS>,
    cores: Cores<DATA_BITS, CORES, LANES, LOCAL_ROW_BITS, CODE_ROW_BITS, STATE_ROW_BITS>,
    checking: Checker<CONTEXT_BITS, ATTACHMENT_BITS>,
    row_reader: RowReader<DATA_BITS>,
    mover: Mover<DATA_BITS>,
    lander: Lander<DATA_BITS, HANDLER_TAG_BITS>,
    alu: Combiner<DATA_BITS>,
    requests: Outbox<DATA_BITS, LOCAL_ROW_BITS>,
    supplies: Outbox<DATA_BITS, LOCAL_ROW_BITS>,
    gives_up: DFF<Bit>,
}

engine!(
    Handlers,
    HANDLER_TAG_BITS,
    CORES,
    LANES,
    LOCAL_ROW_BITS,
    CODE_ROW_BITS,
    STATE_ROW_BITS,
    CONTEXT_BITS,
    ATTACHMENT_BITS
);

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const HANDLER_TAG_BITS: usize,
    const CORES: usize,
    const LANES: usize,
    const LOCAL_ROW_BITS: usize,
    const CODE_ROW_BITS: usize,
    const STATE_ROW_BITS: usize,
    const CONTEXT_BITS: usize,
    const ATTACHMENT_BITS: usize,
> Logic
    for Handlers<
        DATA_BITS,
        DATA_BYTES,
        HANDLER_TAG_BITS,
        CORES,
        LANES,
        LOCAL_ROW_BITS,
        CODE_ROW_BITS,
        STATE_ROW_BITS,
        CONTEXT_BITS,
        ATTACHMENT_BITS,
    >
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, gives_up);
        clock!(self, clock, unused, pages, programs, intake, scheduler, cores, checking);
        clock!(self, clock, row_reader, mover, lander, alu, requests, supplies);
        self.unused.reset.next = self.reset.val();
        self.pages.reset.next = self.reset.val();
        self.programs.reset.next = self.reset.val();
        self.intake.reset.next = self.reset.val();
        self.scheduler.reset.next = self.reset.val();
        self.cores.reset.next = self.reset.val();
        self.checking.reset.next = self.reset.val();
        self.row_reader.reset.next = self.reset.val();
        self.mover.reset.next = self.reset.val();
        self.lander.reset.next = self.reset.val();
        self.alu.reset.next = self.reset.val();
        self.requests.reset.next = self.reset.val();
        self.supplies.reset.next = self.reset.val();
        EnginePort::<DATA_BITS, DATA_BYTES>::link(&mut self.port, &mut self.unused.port);
        self.port.busy.next = !(self.intake.is_empty.val()
            && self.scheduler.is_idle.val()
            && self.cores.are_idle.val()
            && self.mover.is_idle.val()
            && self.requests.is_empty.val()
            && self.supplies.is_empty.val());
        self.port.job_valid.next = self.cores.traced.val();
        self.port.job.next = self.cores.trace.val();

        // What the host stores.
        self.pages.shares.next = self.port.settings.val().handler_shares;
        self.pages.store.next = self.port.handler_store.val();
        self.programs.shares.next = self.port.settings.val().handler_shares;
        self.programs.store.next = self.pages.to_attachment.val();
        self.checking.store.next = self.pages.to_attachment.val();
        self.cores.code_store.next = self.pages.to_code.val();
        self.cores.host_store.next = self.pages.to_state.val();

        // Packets become jobs.
        Sink::<Raw>::link(&mut self.port.data_in.header, &mut self.intake.data_headers);
        Sink::<Beat<DATA_BITS>>::link(
            &mut self.port.data_in.payload,
            &mut self.intake.data_payloads,
        );
        Sink::<Raw>::link(&mut self.port.request_in.header, &mut self.intake.reads);
        self.intake.diverted.next = self.port.diverted.val();
        self.intake.diverted_beat.next = self.port.diverted_beat.val();
        self.port.room.next.is_built = true;
        self.port.room.next.has_room = self.intake.has_room.val();
        self.port.room.next.has_reply_room = self.intake.has_reply_room.val();
        self.port.room.next.is_blocked = self.requests.is_blocked.val();
        self.intake.has_spare_core.next = self.cores.has_spare.val();
        Source::<Arrival>::join(&mut self.intake.arrivals, &mut self.scheduler.arrivals);
        Source::<Beat<DATA_BITS>>::join(&mut self.intake.payloads, &mut self.scheduler.payloads);

        // Jobs get cores.
        self.scheduler.cycle_count.next = self.port.cycle_count.val();
        self.programs.id.next = self.scheduler.id.val();
        self.scheduler.limits.next = self.programs.limits.val();
        self.scheduler.base.next = self.programs.base.val();
        self.scheduler.arguments.next = self.programs.arguments.val();
        self.scheduler.is_attached.next = self.programs.is_attached.val();
        self.scheduler.is_running.next = self.programs.is_running.val();
        self.scheduler.free.next = self.cores.free.val();
        self.scheduler.suit.next = self.cores.suit.val();
        self.scheduler.wiping.next = self.cores.wiping.val();
        self.cores.claim.next = self.scheduler.claim.val();
        self.lander.scheduled.next = self.scheduler.fill.val();
        self.cores.fill.next = self.lander.fill.val();

        // Their calls are checked.
        self.checking.node.next = self.port.settings.val().node;
        self.checking.region.next = self.port.region.val();
        self.checking.own_settings.next = self.port.own_settings.val();
        self.cores.listening.next = self.checking.listening.val();
        // The `Data` channel must move, so at the last a job that cannot send is let fail.
        self.gives_up.d.next = self.requests.is_blocked.val()
            && self.intake.has_data.val()
            && !self.cores.free.val().any();
        self.cores.may_request.next = self.requests.has_room.val() || self.gives_up.q.val();
        self.checking.may_request.next = self.requests.has_room.val();
        self.cores.may_supply.next = self.supplies.has_room.val();
        self.checking.caller.next = self.cores.caller.val();
        self.checking.call.next = self.cores.call.val();
        self.cores.verdict.next = self.checking.verdict.val();
        self.programs.stopping.next = self.checking.stopping.val();
        self.programs.to_stop.next = self.checking.id.val();
        self.port.fault.next = self.checking.fault.val();
        Source::<Move>::join(&mut self.checking.moves, &mut self.mover.moves);
        self.requests.reserved.next = self.checking.moves.valid.val()
            && (self.checking.moves.data.val().movement == Movement::Request);
        self.supplies.reserved.next = self.checking.moves.valid.val()
            && (self.checking.moves.data.val().movement == Movement::Supply);

        // Bytes leave a core.
        self.row_reader.excerpts.valid.next = self.checking.has_excerpt.val();
        self.row_reader.excerpts.data.next = self.checking.excerpt.val();
        self.cores.reading.next = self.row_reader.reading.val();
        self.cores.read_row.next = self.row_reader.read_row.val();
        self.row_reader.row.next = self.cores.row.val();
        self.cores.released.next = self.row_reader.released.val();
        Source::<Beat<DATA_BITS>>::join(&mut self.row_reader.beats, &mut self.mover.rows);
        Source::<Span>::link(&mut self.port.writes, &mut self.mover.writes);
        Source::<Beat<DATA_BITS>>::link(&mut self.port.write_beats, &mut self.mover.write_beats);
        self.port.fencing.next = self.mover.fencing.val();
        self.mover.all_written.next = self.port.all_written.val();
        Source::<Delivery>::link(&mut self.port.deliveries, &mut self.mover.deliveries);
        Source::<Beat<DATA_BITS>>::join(&mut self.mover.requests, &mut self.requests.push);
        Source::<Beat<DATA_BITS>>::link(&mut self.port.requests, &mut self.requests.pop);
        Source::<Beat<DATA_BITS>>::join(&mut self.mover.supplies, &mut self.supplies.push);
        Source::<Beat<DATA_BITS>>::link(&mut self.port.supplies, &mut self.supplies.pop);

        // Bytes come to one.
        Source::<Landing>::join(&mut self.mover.landings, &mut self.lander.landings);
        Source::<Burst>::link(&mut self.port.reads, &mut self.lander.burst);
        self.lander.reply_valid.next = self.port.read_valid.val();
        self.lander.reply.next = self.port.read_data.val();
        Source::<Beat<DATA_BITS>>::join(&mut self.mover.operands, &mut self.alu.payloads);
        self.alu.vector.next = self.mover.vector.val();
        self.alu.calculations.valid.next = false;
        self.alu.calculations.data.next = 0.into();
        Source::<Beat<DATA_BITS>>::join(&mut self.alu.results, &mut self.lander.results);
    }
}
