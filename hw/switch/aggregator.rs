use super::gather::Gather;
use super::multicast::Multicast;
use super::tree::Tree;
use crate::cells::{Beat, BeatSink, BeatSource, Fifo, Slice, each};
use crate::link::Credits;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// The tree cannot stall, so a beat enters it only with a place among the results. Full rate needs
/// a place for each cycle of the way round, which is 36 with 16 ports.
const RESULT_BEATS: usize = 64;

/// What the `Collective` channel has in place of a crossbar.
#[derive(LogicBlock, SmartDefault)]
pub struct Aggregator<const W: usize, const P: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub inputs: [BeatSink<W>; P],
    #[default(each())]
    pub outputs: [BeatSource<W>; P],
    /// It is at work that does not show at the ports.
    pub busy: Signal<Out, Bit>,
    gather: Gather<W, P>,
    tree: Tree<W, P>,
    room: Credits<RESULT_BEATS>,
    results: Fifo<Beat<W>, { clog2(RESULT_BEATS) }>,
    next_result: Slice<Beat<W>>,
    multicast: Multicast<W, P>,
}

impl<const W: usize, const P: usize> Logic for Aggregator<W, P> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, gather, tree, room, results, next_result, multicast);
        self.next_result.reset.next = self.reset.val();
        self.gather.reset.next = self.reset.val();
        self.tree.reset.next = self.reset.val();
        self.room.reset.next = self.reset.val();
        self.results.reset.next = self.reset.val();
        self.multicast.reset.next = self.reset.val();

        for p in 0..P {
            BeatSink::<W>::link(&mut self.inputs[p], &mut self.gather.inputs[p]);
            self.tree.tasks[p].next = self.gather.tasks[p].val();
            self.tree.operands[p].next = self.gather.operands[p].val();
            BeatSource::<W>::link(&mut self.outputs[p], &mut self.multicast.outputs[p]);
        }
        self.results.push.valid.next = self.tree.result_task.val().valid;
        self.results.push.data.next.data = self.tree.result.val();
        self.results.push.data.next.last = self.tree.result_task.val().last;
        BeatSource::<W>::join(&mut self.results.pop, &mut self.next_result.push);
        BeatSource::<W>::join(&mut self.next_result.pop, &mut self.multicast.results);

        self.gather.room.next = self.room.available.val();
        self.room.spend.next = self.gather.issues.val();
        self.room.refund.next = self.results.pop.valid.val() && self.next_result.push.ready.val();
        self.busy.next = self.gather.checking.val()
            || self.tree.busy.val()
            || self.room.refund.val()
            || (self.next_result.pop.valid.val() && self.multicast.results.ready.val());
    }
}
