use super::Job;
use super::intake::Intake;
use super::operands::Operands;
use super::partials::Partials;
use super::passes::Passes;
use super::results::Results;
use super::sequencer::RoundSequencer;
use crate::cells::{Beat, Fifo, Sink, Source};
use crate::dma::{Burst, Span};
use crate::engines::{Delivery, EnginePort, NullEngine, PacketSink, engine};
use crate::records::{Fault, PartialHeader, Raw};
use matchwire_spec::Preset;
use rust_hdl_core::prelude::*;

/// Reduces short vectors among cards without crossing PCIe, and combines long ones as they arrive.
#[derive(LogicBlock, Default)]
pub struct Accumulators<
    // The width of a beat.
    const DATA_BITS: usize,
    // The same in bytes.
    const DATA_BYTES: usize,
    // log2 of the DMA reads that it keeps in flight.
    const READ_TAG_BITS: usize,
    // log2 of the beats in all accumulators.
    const VECTOR_ROW_BITS: usize,
    // The same for all their slots.
    const SLOT_ROW_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: EnginePort<DATA_BITS, DATA_BYTES>,
    unused: NullEngine<DATA_BITS, DATA_BYTES>,
    intake: Intake<DATA_BITS>,
    operands: Operands<DATA_BITS, READ_TAG_BITS>,
    /// They wait here for the operands that they are to be combined with.
    addends: Fifo<Beat<DATA_BITS>, VECTOR_ROW_BITS>,
    sequencer: RoundSequencer,
    passes: Passes<DATA_BITS, VECTOR_ROW_BITS, SLOT_ROW_BITS>,
    partials: Partials<DATA_BITS, VECTOR_ROW_BITS>,
    results: Results<DATA_BITS, VECTOR_ROW_BITS>,
}

engine!(Accumulators, READ_TAG_BITS, VECTOR_ROW_BITS, SLOT_ROW_BITS);

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const READ_TAG_BITS: usize,
    const VECTOR_ROW_BITS: usize,
    const SLOT_ROW_BITS: usize,
> Accumulators<DATA_BITS, DATA_BYTES, READ_TAG_BITS, VECTOR_ROW_BITS, SLOT_ROW_BITS>
{
    pub fn new(preset: Preset) -> Self {
        Self { intake: Intake::new(preset), passes: Passes::new(preset), ..Self::default() }
    }
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const READ_TAG_BITS: usize,
    const VECTOR_ROW_BITS: usize,
    const SLOT_ROW_BITS: usize,
> Logic for Accumulators<DATA_BITS, DATA_BYTES, READ_TAG_BITS, VECTOR_ROW_BITS, SLOT_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, unused, intake, operands, addends);
        clock!(self, clock, sequencer, passes, partials, results);
        self.unused.reset.next = self.reset.val();
        self.intake.reset.next = self.reset.val();
        self.operands.reset.next = self.reset.val();
        self.addends.reset.next = self.reset.val();
        self.sequencer.reset.next = self.reset.val();
        self.passes.reset.next = self.reset.val();
        self.partials.reset.next = self.reset.val();
        self.results.reset.next = self.reset.val();
        EnginePort::<DATA_BITS, DATA_BYTES>::link(&mut self.port, &mut self.unused.port);

        // Commands and addends become jobs.
        self.intake.region.next = self.port.region.val();
        self.intake.commander.next = self.port.command_origin.val().get_bits::<6>(10);
        Sink::<Raw>::link(&mut self.port.commands, &mut self.intake.commands);
        PacketSink::<DATA_BITS>::link(&mut self.port.data_in, &mut self.intake.packets);
        Source::<Beat<DATA_BITS>>::join(&mut self.intake.addends, &mut self.addends.push);
        Source::<Job>::join(&mut self.intake.jobs, &mut self.operands.push);
        Source::<Burst>::link(&mut self.port.reads, &mut self.operands.burst);
        self.operands.reply_valid.next = self.port.read_valid.val();
        self.operands.reply.next = self.port.read_data.val();

        // Jobs and partials become passes.
        self.sequencer.node.next = self.port.settings.val().node;
        Source::<Job>::join(&mut self.operands.pop, &mut self.sequencer.jobs);
        Sink::<Raw>::link(&mut self.port.request_in.header, &mut self.sequencer.arriving);
        self.passes.running.next = self.sequencer.running.val();
        self.passes.job.next = self.sequencer.current.val();
        self.passes.pass.next = self.sequencer.route.val();
        self.sequencer.done.next = self.passes.done.val();
        Source::<Beat<DATA_BITS>>::join(&mut self.operands.beats, &mut self.passes.operands);
        Source::<Beat<DATA_BITS>>::join(&mut self.addends.pop, &mut self.passes.addends);
        Sink::<Beat<DATA_BITS>>::link(&mut self.port.request_in.payload, &mut self.passes.partials);

        // What comes of those.
        Source::<PartialHeader>::join(&mut self.sequencer.leaving, &mut self.partials.push);
        self.partials.has_beat.next = self.passes.for_link.val();
        self.partials.beat.next = self.passes.outcome.val();
        Source::<Beat<DATA_BITS>>::link(&mut self.port.requests, &mut self.partials.packets);
        Source::<Job>::join(&mut self.sequencer.finished, &mut self.results.push);
        self.results.has_beat.next = self.passes.for_memory.val();
        self.results.beat.next = self.passes.outcome.val();
        Source::<Span>::link(&mut self.port.writes, &mut self.results.spans);
        Source::<Beat<DATA_BITS>>::link(&mut self.port.write_beats, &mut self.results.beats);
        Source::<Delivery>::link(&mut self.port.deliveries, &mut self.results.deliveries);

        self.port.busy.next = self.intake.working.val()
            || self.sequencer.working.val()
            || self.passes.working.val()
            || self.results.working.val();
        self.port.fault.next = self.intake.fault.val();
        if self.sequencer.refused.val() {
            self.port.fault.next.fault = Fault::BadCommand;
            self.port.fault.next.owner = self.sequencer.current.val().owner;
        }
    }
}
