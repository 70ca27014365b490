use crate::cells::bundle;
use crate::records::{Address, Length};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// The addresses that an endpoint's buffers may use, both ends included.
    pub struct Region {
        first: Address,
        last: Address,
    }
}

/// Says whether a buffer leaves the region, from this cycle's `length` and last cycle's `address`.
#[derive(LogicBlock, Default)]
pub struct RegionCheck {
    pub clock: Signal<In, Clock>,
    pub region: Signal<In, Region>,
    pub address: Signal<In, Address>,
    pub length: Signal<In, Length>,
    pub outside: Signal<Out, Bit>,
    /// From the address to the region's last byte; the top bit is the sign.
    headroom: DFF<Bits<49>>,
    below: DFF<Bit>,
    reach: Signal<Local, Length>,
}

impl Logic for RegionCheck {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, headroom, below);
        self.headroom.d.next =
            bit_cast::<49, 48>(self.region.val().last) - bit_cast::<49, 48>(self.address.val());
        self.below.d.next = self.address.val() < self.region.val().first;
        self.reach.next = self.length.val() - 1;
        self.outside.next = self.length.val().any()
            && (self.below.q.val()
                || self.headroom.q.val().get_bit(48)
                || (self.headroom.q.val() < bit_cast::<49, 32>(self.reach.val())));
    }
}
