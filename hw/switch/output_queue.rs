use crate::cells::{Beat, BeatSink, BeatSource, Fifo, constant};
use matchwire_spec::{CROWDED_BEATS, OUTPUT_QUEUE_BEATS};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

const ROW_BITS: usize = clog2(OUTPUT_QUEUE_BEATS);

/// The payloads of one lane that have crossed to an output, and wait for its link.
#[derive(LogicBlock, SmartDefault)]
pub struct OutputQueue<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: BeatSink<DATA_BITS>,
    pub pop: BeatSource<DATA_BITS>,
    pub empty: Signal<Out, Bit>,
    pub crowded: Signal<Out, Bit>,
    fifo: Fifo<Beat<DATA_BITS>, ROW_BITS>,
    held: DFF<Bits<{ ROW_BITS + 1 }>>,
    enters: Signal<Local, Bit>,
    leaves: Signal<Local, Bit>,
    #[default(constant(CROWDED_BEATS))]
    crowd: Constant<Bits<{ ROW_BITS + 1 }>>,
}

impl<const DATA_BITS: usize> Logic for OutputQueue<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held);
        clock!(self, clock, fifo);
        self.fifo.reset.next = self.reset.val();
        BeatSink::<DATA_BITS>::link(&mut self.push, &mut self.fifo.push);
        BeatSource::<DATA_BITS>::link(&mut self.pop, &mut self.fifo.pop);
        self.empty.next = self.fifo.empty.val();
        self.crowded.next = self.held.q.val() >= self.crowd.val();

        self.enters.next = self.push.valid.val() && self.fifo.push.ready.val();
        self.leaves.next = self.fifo.pop.valid.val() && self.pop.ready.val();
        if self.reset.val() {
            self.held.d.next = 0.into();
        } else if self.enters.val() && !self.leaves.val() {
            self.held.d.next = self.held.q.val() + 1;
        } else if self.leaves.val() && !self.enters.val() {
            self.held.d.next = self.held.q.val() - 1;
        }
    }
}
