use crate::cells::{Beat, BeatSink, BeatSource, Fifo, Sink, Source, constant};
use matchwire_spec::{BLOCKED_CYCLES, OUTBOX_PACKETS};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The handlers' packets for one virtual channel, so that a full channel holds up no other work.
#[derive(LogicBlock, SmartDefault)]
pub struct Outbox<const DATA_BITS: usize, const ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// For the longest packet, which is pushed once its room is `reserved`.
    pub has_room: Signal<Out, Bit>,
    pub reserved: Signal<In, Bit>,
    pub push: BeatSink<DATA_BITS>,
    pub pop: BeatSource<DATA_BITS>,
    pub is_empty: Signal<Out, Bit>,
    /// Nothing has been taken for `BLOCKED_CYCLES`.
    pub is_blocked: Signal<Out, Bit>,
    beats: Fifo<Beat<DATA_BITS>, ROW_BITS>,
    /// A low bit for each packet's room that is taken. `reserved` comes too late for an adder.
    taken: DFF<Bits<OUTBOX_PACKETS>>,
    waited: DFF<Bits<15>>,
    #[default(constant(BLOCKED_CYCLES))]
    most_cycles: Constant<Bits<15>>,
    leaving: Signal<Local, Bit>,
}

impl<const DATA_BITS: usize, const ROW_BITS: usize> Logic for Outbox<DATA_BITS, ROW_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, taken, waited);
        clock!(self, clock, beats);
        self.beats.reset.next = self.reset.val();
        Sink::<Beat<DATA_BITS>>::link(&mut self.push, &mut self.beats.push);
        Source::<Beat<DATA_BITS>>::link(&mut self.pop, &mut self.beats.pop);
        self.is_empty.next = self.beats.empty.val();
        self.has_room.next = !self.taken.q.val().all();
        self.leaving.next =
            self.beats.pop.valid.val() && self.pop.ready.val() && self.beats.pop.data.val().last;
        if self.reset.val() {
            self.taken.d.next = 0.into();
        } else if self.reserved.val() && !self.leaving.val() {
            self.taken.d.next = (self.taken.q.val() << 1) | 1;
        } else if self.leaving.val() && !self.reserved.val() {
            self.taken.d.next = self.taken.q.val() >> 1;
        }

        self.is_blocked.next = self.waited.q.val() == self.most_cycles.val();
        if self.reset.val() || !self.beats.pop.valid.val() || self.pop.ready.val() {
            self.waited.d.next = 0.into();
        } else if !self.is_blocked.val() {
            self.waited.d.next = self.waited.q.val() + 1;
        }
    }
}
