use super::{BeatSink, BeatSource, Turns, each};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Joins `N` streams of beats into one, in turn, a whole packet at a time.
#[derive(LogicBlock, SmartDefault)]
pub struct PacketMerge<const W: usize, const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub push: [BeatSink<W>; N],
    pub pop: BeatSource<W>,
    turns: Turns<N>,
    mid_packet: DFF<Bit>,
    offered: Signal<Local, Bits<N>>,
}

impl<const W: usize, const N: usize> Logic for PacketMerge<W, N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, mid_packet);
        clock!(self, clock, turns);
        self.turns.reset.next = self.reset.val();
        self.offered.next = 0.into();
        for i in 0..N {
            self.offered.next = self.offered.val().replace_bit(i, self.push[i].valid.val());
            self.push[i].ready.next = self.turns.chosen.val().get_bit(i) && self.pop.ready.val();
        }
        self.pop.valid.next = (self.offered.val() & self.turns.chosen.val()).any();
        self.pop.data.next = self.push[0].data.val();
        for i in 1..N {
            if self.turns.chosen.val().get_bit(i) {
                self.pop.data.next = self.push[i].data.val();
            }
        }

        // A packet keeps its turn through its gaps.
        self.turns.requests.next = self.offered.val();
        if self.mid_packet.q.val() {
            self.turns.requests.next = self.offered.val() | self.turns.chosen.val();
        }
        self.turns.serving.next = false;
        if self.pop.valid.val() && self.pop.ready.val() {
            self.turns.serving.next = self.pop.data.val().last;
            self.mid_packet.d.next = !self.pop.data.val().last;
        }
        if self.reset.val() {
            self.mid_packet.d.next = false;
        }
    }
}
