use super::Credits;
use crate::cells::{Merge, Sink, Slice, Source, bundle};
use matchwire_spec::LINK_CREDITS;
use rust_hdl_core::prelude::*;

bundle! {
    /// A beat and its channel.
    pub struct Flit<const W: usize> {
        data: Bits<W>,
        last: bool,
        channel: Bits<2>,
    }
}

/// Interleaves the beats of the card's three sources on the link, as their credits allow.
///
/// No two sources share a channel, so packets stay whole without any lock.
#[derive(LogicBlock, Default)]
pub struct Transmitter<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub sources: [Sink<Flit<W>>; 3],
    pub link: Source<Flit<W>>,
    /// From the far end, a bit per channel.
    pub returned: Signal<In, Bits<4>>,
    merge: Merge<Flit<W>, 3>,
    outgoing: Slice<Flit<W>>,
    credits: [Credits<LINK_CREDITS>; 4],
    solvent: Signal<Local, Bits<4>>,
    spent: Signal<Local, Bits<4>>,
    flit: Signal<Local, Flit<W>>,
}

impl<const W: usize> Logic for Transmitter<W> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, merge, outgoing);
        self.merge.reset.next = self.reset.val();
        self.outgoing.reset.next = self.reset.val();
        Source::<Flit<W>>::join(&mut self.merge.pop, &mut self.outgoing.push);
        Source::<Flit<W>>::link(&mut self.link, &mut self.outgoing.pop);

        self.solvent.next = 0.into();
        for i in 0..4 {
            self.solvent.next = self.solvent.val().replace_bit(i, self.credits[i].available.val());
        }
        for i in 0..3 {
            self.flit.next = self.sources[i].data.val();
            self.merge.push[i].data.next = self.sources[i].data.val();
            self.merge.push[i].valid.next = self.sources[i].valid.val()
                && self.solvent.val().get_bit(self.flit.val().channel.index());
            self.sources[i].ready.next = self.merge.push[i].ready.val();
        }
        self.spent.next = 0.into();
        if self.merge.pop.valid.val() && self.outgoing.push.ready.val() {
            self.spent.next =
                self.spent.val().replace_bit(self.merge.pop.data.val().channel.index(), true);
        }
        for i in 0..4 {
            self.credits[i].clock.next = self.clock.val();
            self.credits[i].reset.next = self.reset.val();
            self.credits[i].spend.next = self.spent.val().get_bit(i);
            self.credits[i].refund.next = self.returned.val().get_bit(i);
        }
    }
}
