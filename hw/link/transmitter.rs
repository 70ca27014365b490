use super::{CHANNELS, Count, Flit, Lots};
use crate::cells::{Beat, BeatSink, Merge, Source, each};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Lets the `SOURCES` sources that have a beat and a credit take turns, beat by beat.
///
/// No two sources share a channel at once, so packets stay whole without any lock.
#[derive(LogicBlock, SmartDefault)]
pub struct Transmitter<const DATA_BITS: usize, const SOURCES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub sources: [BeatSink<DATA_BITS>; SOURCES],
    #[default(each())]
    pub channels: [Signal<In, Bits<2>>; SOURCES],
    pub flits: Source<Flit<DATA_BITS>>,
    /// What has left the far end's buffers.
    pub freed: Signal<In, Lots>,
    /// Some source has a beat and a credit.
    pub offering: Signal<Out, Bit>,
    /// Some source has a beat and no credit.
    pub starved: Signal<Out, Bit>,
    merge: Merge<Beat<DATA_BITS>, SOURCES>,
    spent: [DFF<Count>; CHANNELS],
    solvent: Signal<Local, Bits<CHANNELS>>,
    count: Signal<Local, Count>,
    channel: Signal<Local, Bits<2>>,
    chosen: Signal<Local, Bits<2>>,
}

impl<const DATA_BITS: usize, const SOURCES: usize> Logic for Transmitter<DATA_BITS, SOURCES> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, merge);
        self.merge.reset.next = self.reset.val();

        self.solvent.next = 0.into();
        for c in 0..CHANNELS {
            // The buffer is full when the count is 16 lots ahead, which is half way round.
            self.count.next = self.spent[c].q.val();
            if (self.count.val().get_bits::<5>(3) ^ self.freed.val().get_bits::<5>(5 * c)) != 16 {
                self.solvent.next = self.solvent.val().replace_bit(c, true);
            }
        }

        self.offering.next = false;
        self.starved.next = false;
        for n in 0..SOURCES {
            self.channel.next = self.channels[n].val();
            self.merge.push[n].data.next = self.sources[n].data.val();
            self.merge.push[n].valid.next = self.sources[n].valid.val()
                && self.solvent.val().get_bit(self.channel.val().index());
            self.sources[n].ready.next = self.merge.push[n].ready.val();
            if self.merge.push[n].valid.val() {
                self.offering.next = true;
            } else if self.sources[n].valid.val() {
                self.starved.next = true;
            }
        }

        self.chosen.next = self.channels[0].val();
        for n in 1..SOURCES {
            if self.merge.push[n].ready.val() {
                self.chosen.next = self.channels[n].val();
            }
        }
        self.flits.valid.next = self.merge.pop.valid.val();
        self.flits.data.next.data = self.merge.pop.data.val().data;
        self.flits.data.next.last = self.merge.pop.data.val().last;
        self.flits.data.next.channel = self.chosen.val();
        self.merge.pop.ready.next = self.flits.ready.val();

        for c in 0..CHANNELS {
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
