use crate::cells::Fifo;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Hands out 2^`SLOT_BITS` slots, and counts those in use.
///
/// The outputs are right from the second cycle after a `take` or `release`.
#[derive(LogicBlock, Default)]
pub struct Pool<const SLOT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// At most 2^`SLOT_BITS`.
    pub limit: Signal<In, Bits<16>>,
    pub full: Signal<Out, Bit>,
    /// The slot that `take` would take.
    pub vacant: Signal<Out, Bits<SLOT_BITS>>,
    pub take: Signal<In, Bit>,
    pub release_slot: Signal<In, Bit>,
    pub released: Signal<In, Bits<SLOT_BITS>>,
    pub length: Signal<Out, Bits<16>>,
    pub peak: Signal<Out, Bits<16>>,
    returned: Fifo<Bits<SLOT_BITS>, SLOT_BITS>,
    in_use: DFF<Bits<16>>,
    /// Slots from here up have never been used. A new one is broken in only when all the others
    /// are in use, so this is also the peak.
    unused_from: DFF<Bits<16>>,
    at_limit: DFF<Bit>,
}

impl<const SLOT_BITS: usize> Logic for Pool<SLOT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_use, unused_from, at_limit);
        clock!(self, clock, returned);
        self.returned.reset.next = self.reset.val();
        self.returned.push.valid.next = self.release_slot.val();
        self.returned.push.data.next = self.released.val();
        self.returned.pop.ready.next = self.take.val();

        self.length.next = self.in_use.q.val();
        self.peak.next = self.unused_from.q.val();
        self.at_limit.d.next = self.in_use.q.val() >= self.limit.val();
        self.full.next = self.at_limit.q.val();

        self.vacant.next = self.returned.pop.data.val();
        if !self.returned.pop.valid.val() {
            self.vacant.next = self.unused_from.q.val().get_bits::<SLOT_BITS>(0);
            if self.take.val() {
                self.unused_from.d.next = self.unused_from.q.val() + 1;
            }
        }
        if self.take.val() {
            self.in_use.d.next = self.in_use.q.val() + 1;
        } else if self.release_slot.val() {
            self.in_use.d.next = self.in_use.q.val() - 1;
        }

        if self.reset.val() {
            self.in_use.d.next = 0.into();
            self.unused_from.d.next = 0.into();
        }
    }
}
