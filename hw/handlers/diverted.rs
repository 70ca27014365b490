use crate::cells::{Beat, BeatSource, Fifo, Source};
use crate::engines::Diversion;
use crate::link::Credits;
use crate::records::HandlerJob;
use matchwire_spec::DIVERTED_PACKETS;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The accesses of one virtual channel that wait for a core, and their payloads.
#[derive(LogicBlock, Default)]
pub struct DivertedQueue<const DATA_BITS: usize, const ROW_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub has_room: Signal<Out, Bit>,
    pub pushing: Signal<In, Bit>,
    pub access: Signal<In, Diversion>,
    pub pushing_beat: Signal<In, Bit>,
    pub beat: Signal<In, Beat<DATA_BITS>>,
    pub pop: Source<Diversion>,
    pub payloads: BeatSource<DATA_BITS>,
    pub is_empty: Signal<Out, Bit>,
    accesses: Fifo<Diversion, { clog2(DIVERTED_PACKETS) }>,
    beats: Fifo<Beat<DATA_BITS>, ROW_BITS>,
    room: Credits<DIVERTED_PACKETS>,
    /// The access that was taken in the last cycle had no payload.
    was_bare: DFF<Bit>,
    oldest: Signal<Local, HandlerJob>,
}

impl<const DATA_BITS: usize, const ROW_BITS: usize> Logic for DivertedQueue<DATA_BITS, ROW_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_bare);
        clock!(self, clock, accesses, beats, room);
        self.accesses.reset.next = self.reset.val();
        self.beats.reset.next = self.reset.val();
        self.room.reset.next = self.reset.val();
        self.accesses.push.valid.next = self.pushing.val();
        self.accesses.push.data.next = self.access.val();
        self.beats.push.valid.next = self.pushing_beat.val();
        self.beats.push.data.next = self.beat.val();
        Source::<Diversion>::link(&mut self.pop, &mut self.accesses.pop);
        Source::<Beat<DATA_BITS>>::link(&mut self.payloads, &mut self.beats.pop);
        self.is_empty.next = self.accesses.empty.val();

        self.oldest.next = self.accesses.pop.data.val().job;
        self.was_bare.d.next =
            self.pop.ready.val() && (self.oldest.val().bytes == 0) && !self.reset.val();
        self.has_room.next = self.room.available.val();
        self.room.spend.next = self.pushing.val();
        self.room.refund.next = self.was_bare.q.val()
            || (self.beats.pop.valid.val()
                && self.payloads.ready.val()
                && self.beats.pop.data.val().last);
    }
}
