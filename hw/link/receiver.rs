use super::Deframer;
use crate::cells::{Beat, BeatSource, Fifo, Slice, Source};
use crate::records::Raw;
use matchwire_spec::LINK_CREDITS;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

const BUFFER_BITS: usize = clog2(LINK_CREDITS);

/// The card's buffer for one channel. Gives its packets as headers and payloads.
#[derive(LogicBlock, Default)]
pub struct ChannelReceiver<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A beat of this channel is on the link; its credit vouches for the room.
    pub arriving: Signal<In, Bit>,
    pub beat: Signal<In, Beat<W>>,
    pub credit: Signal<Out, Bit>,
    pub header: Source<Raw>,
    pub payload: BeatSource<W>,
    buffer: Fifo<Beat<W>, BUFFER_BITS>,
    /// Block RAM is slow to give its data, so nothing else may follow it within the cycle.
    slice: Slice<Beat<W>>,
    deframer: Deframer<W>,
    freed: DFF<Bit>,
}

impl<const W: usize> Logic for ChannelReceiver<W> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, freed);
        clock!(self, clock, buffer, slice, deframer);
        self.slice.reset.next = self.reset.val();
        self.buffer.reset.next = self.reset.val();
        self.deframer.reset.next = self.reset.val();
        self.buffer.push.valid.next = self.arriving.val();
        self.buffer.push.data.next = self.beat.val();
        Source::<Beat<W>>::join(&mut self.buffer.pop, &mut self.slice.push);
        Source::<Beat<W>>::join(&mut self.slice.pop, &mut self.deframer.packets);
        Source::<Raw>::link(&mut self.header, &mut self.deframer.header);
        Source::<Beat<W>>::link(&mut self.payload, &mut self.deframer.payload);
        self.freed.d.next =
            self.slice.pop.valid.val() && self.deframer.packets.ready.val() && !self.reset.val();
        self.credit.next = self.freed.q.val();
    }
}
