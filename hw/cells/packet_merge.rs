use super::{BeatSink, BeatSource, RoundRobin, each};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Joins `INPUTS` streams of beats into one, in turn, a whole packet at a time.
#[derive(LogicBlock, SmartDefault)]
pub struct PacketMerge<const DATA_BITS: usize, const INPUTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub push: [BeatSink<DATA_BITS>; INPUTS],
    pub pop: BeatSource<DATA_BITS>,
    round_robin: RoundRobin<INPUTS>,
    mid_packet: DFF<Bit>,
    offered: Signal<Local, Bits<INPUTS>>,
}

impl<const DATA_BITS: usize, const INPUTS: usize> Logic for PacketMerge<DATA_BITS, INPUTS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, mid_packet);
        clock!(self, clock, round_robin);
        self.round_robin.reset.next = self.reset.val();
        self.offered.next = 0.into();
        for i in 0..INPUTS {
            self.offered.next = self.offered.val().replace_bit(i, self.push[i].valid.val());
            self.push[i].ready.next =
                self.round_robin.chosen.val().get_bit(i) && self.pop.ready.val();
        }
        self.pop.valid.next = (self.offered.val() & self.round_robin.chosen.val()).any();
        self.pop.data.next = self.push[0].data.val();
        for i in 1..INPUTS {
            if self.round_robin.chosen.val().get_bit(i) {
                self.pop.data.next = self.push[i].data.val();
            }
        }

        // A packet keeps its turn through its gaps.
        self.round_robin.requests.next = self.offered.val();
        if self.mid_packet.q.val() {
            self.round_robin.requests.next = self.offered.val() | self.round_robin.chosen.val();
        }
        self.round_robin.serving.next = false;
        if self.pop.valid.val() && self.pop.ready.val() {
            self.round_robin.serving.next = self.pop.data.val().last;
            self.mid_packet.d.next = !self.pop.data.val().last;
        }
        if self.reset.val() {
            self.mid_packet.d.next = false;
        }
    }
}
