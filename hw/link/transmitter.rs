use super::{Buffers, Count, LinkBeat, Lots};
use crate::cells::{Beat, BeatSink, Merge, Source, constant, each};
use matchwire_spec::{CREDIT_LOT, LINK_CREDITS, ROOMY_CREDITS};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Lets the `SOURCES` sources that have a beat and a credit take turns, beat by beat.
///
/// No two sources share one of the `BUFFERS` far buffers at once, so packets stay whole without any lock.
#[derive(LogicBlock, SmartDefault)]
pub struct Transmitter<const DATA_BITS: usize, const SOURCES: usize, const BUFFERS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub sources: [BeatSink<DATA_BITS>; SOURCES],
    #[default(each())]
    pub buffers: [Signal<In, Bits<4>>; SOURCES],
    pub flits: Source<LinkBeat<DATA_BITS>>,
    /// What has left the far end's buffers.
    pub freed: Signal<In, Lots>,
    /// Some source has a beat and a credit.
    pub offering: Signal<Out, Bit>,
    /// Some source has a beat and no credit.
    pub starved: Signal<Out, Bit>,
    /// The far buffers with any credit, and those with `ROOMY_CREDITS`.
    pub solvent: Signal<Out, Buffers>,
    pub roomy: Signal<Out, Buffers>,
    merge: Merge<Beat<DATA_BITS>, SOURCES>,
    #[default(each())]
    spent: [DFF<Count>; BUFFERS],
    count: Signal<Local, Count>,
    lots_away: Signal<Local, Bits<5>>,
    buffer: Signal<Local, Bits<4>>,
    chosen: Signal<Local, Bits<4>>,
    #[default(constant((LINK_CREDITS - ROOMY_CREDITS) / CREDIT_LOT))]
    crowding_lots: Constant<Bits<5>>,
}

impl<const DATA_BITS: usize, const SOURCES: usize, const BUFFERS: usize> Logic
    for Transmitter<DATA_BITS, SOURCES, BUFFERS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, merge);
        self.merge.reset.next = self.reset.val();

        self.solvent.next = 0.into();
        self.roomy.next = 0.into();
        for c in 0..BUFFERS {
            // The buffer is full when the count is 16 lots ahead, which is half way round.
            self.count.next = self.spent[c].q.val();
            if (self.count.val().get_bits::<5>(3) ^ self.freed.val().get_bits::<5>(5 * c)) != 16 {
                self.solvent.next = self.solvent.val().replace_bit(c, true);
            }
            self.lots_away.next =
                self.count.val().get_bits::<5>(3) - self.freed.val().get_bits::<5>(5 * c);
            if self.lots_away.val() < self.crowding_lots.val() {
                self.roomy.next = self.roomy.val().replace_bit(c, true);
            }
        }

        self.offering.next = false;
        self.starved.next = false;
        for n in 0..SOURCES {
            self.buffer.next = self.buffers[n].val();
            self.merge.push[n].data.next = self.sources[n].data.val();
            self.merge.push[n].valid.next = self.sources[n].valid.val()
                && self.solvent.val().get_bit(self.buffer.val().index());
            self.sources[n].ready.next = self.merge.push[n].ready.val();
            if self.merge.push[n].valid.val() {
                self.offering.next = true;
            } else if self.sources[n].valid.val() {
                self.starved.next = true;
            }
        }

        self.chosen.next = self.buffers[0].val();
        for n in 1..SOURCES {
            if self.merge.push[n].ready.val() {
                self.chosen.next = self.buffers[n].val();
            }
        }
        self.flits.valid.next = self.merge.pop.valid.val();
        self.flits.data.next.data = self.merge.pop.data.val().data;
        self.flits.data.next.last = self.merge.pop.data.val().last;
        self.flits.data.next.buffer = self.chosen.val();
        self.merge.pop.ready.next = self.flits.ready.val();

        for c in 0..BUFFERS {
            self.spent[c].clock.next = self.clock.val();
            self.spent[c].d.next = self.spent[c].q.val();
            if self.reset.val() {
                self.spent[c].d.next = 0.into();
            } else if self.flits.valid.val()
                && self.flits.ready.val()
                && (self.chosen.val().index() == c)
            {
                self.spent[c].d.next = self.spent[c].q.val() + 1;
            }
        }
    }
}
