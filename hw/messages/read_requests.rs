use crate::cells::{Beat, BeatSource, Fifo, Merge, Sink, Source};
use crate::link::Serialiser;
use crate::records::RdmaReadHeader;
use rust_hdl_core::prelude::*;

/// Queues this card's RDMA reads, 2^`READ_TAG_BITS` of them, and makes a packet of each.
#[derive(LogicBlock, Default)]
pub struct ReadRequests<const DATA_BITS: usize, const READ_TAG_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// For an RTS that has met its receive, and for one that the host has claimed.
    pub matched: Sink<RdmaReadHeader>,
    pub claimed: Sink<RdmaReadHeader>,
    /// While this is set they go by way of the pacer.
    pub is_pacing: Signal<In, Bit>,
    pub to_pacer: Source<RdmaReadHeader>,
    pub from_pacer: Sink<RdmaReadHeader>,
    pub packets: BeatSource<DATA_BITS>,
    merge: Merge<RdmaReadHeader, 2>,
    waiting: Fifo<RdmaReadHeader, READ_TAG_BITS>,
    serialiser: Serialiser<DATA_BITS>,
}

impl<const DATA_BITS: usize, const READ_TAG_BITS: usize> Logic
    for ReadRequests<DATA_BITS, READ_TAG_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, merge, waiting, serialiser);
        self.merge.reset.next = self.reset.val();
        self.waiting.reset.next = self.reset.val();
        self.serialiser.reset.next = self.reset.val();
        Sink::<RdmaReadHeader>::link(&mut self.matched, &mut self.merge.push[0]);
        Sink::<RdmaReadHeader>::link(&mut self.claimed, &mut self.merge.push[1]);
        Source::<RdmaReadHeader>::join(&mut self.merge.pop, &mut self.waiting.push);
        self.to_pacer.valid.next = self.merge.pop.valid.val() && self.is_pacing.val();
        self.to_pacer.data.next = self.merge.pop.data.val();
        self.from_pacer.ready.next = self.waiting.push.ready.val();
        if self.is_pacing.val() {
            self.merge.pop.ready.next = self.to_pacer.ready.val();
            self.waiting.push.valid.next = self.from_pacer.valid.val();
            self.waiting.push.data.next = self.from_pacer.data.val();
        }
        self.serialiser.record.valid.next = self.waiting.pop.valid.val();
        self.serialiser.record.data.next = self.waiting.pop.data.val().to_bits();
        self.waiting.pop.ready.next = self.serialiser.record.ready.val();
        Source::<Beat<DATA_BITS>>::link(&mut self.packets, &mut self.serialiser.beats);
    }
}
