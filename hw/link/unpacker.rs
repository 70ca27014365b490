use super::Deframer;
use crate::cells::{Beat, BeatSink, BeatSource, Sink, Slice, Source};
use crate::records::Raw;
use rust_hdl_core::prelude::*;

/// Gives the packets in one of a port's buffers as headers and payloads.
#[derive(LogicBlock, Default)]
pub struct Unpacker<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub packets: BeatSink<DATA_BITS>,
    pub header: Source<Raw>,
    pub payload: BeatSource<DATA_BITS>,
    /// A beat leaves the slice.
    pub moving: Signal<Out, Bit>,
    /// Block RAM is slow to give its data, so nothing else may follow it within the cycle.
    slice: Slice<Beat<DATA_BITS>>,
    deframer: Deframer<DATA_BITS>,
}

impl<const DATA_BITS: usize> Logic for Unpacker<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, slice, deframer);
        self.slice.reset.next = self.reset.val();
        self.deframer.reset.next = self.reset.val();
        Sink::<Beat<DATA_BITS>>::link(&mut self.packets, &mut self.slice.push);
        Source::<Beat<DATA_BITS>>::join(&mut self.slice.pop, &mut self.deframer.packets);
        Source::<Raw>::link(&mut self.header, &mut self.deframer.header);
        Source::<Beat<DATA_BITS>>::link(&mut self.payload, &mut self.deframer.payload);
        self.moving.next = self.slice.pop.valid.val() && self.deframer.packets.ready.val();
    }
}
