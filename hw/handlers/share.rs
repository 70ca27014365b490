use crate::cells::constant;
use crate::records::Context;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Finds a range of one context's share of the code or the state, within the cycle.
#[derive(LogicBlock, SmartDefault)]
pub struct Share {
    /// As the register `HandlerShares`.
    pub shares: Signal<In, Bits<3>>,
    pub owner: Signal<In, Context>,
    pub start: Signal<In, Bits<16>>,
    pub size: Signal<In, Bits<16>>,
    /// The start, counted from that of the whole memory.
    pub place: Signal<Out, Bits<16>>,
    pub fits: Signal<Out, Bit>,
    share_bits: Signal<Local, Bits<4>>,
    stop: Signal<Local, Bits<17>>,
    room: Signal<Local, Bits<17>>,
    surplus: Signal<Local, Context>,
    #[default(constant(0))]
    whole_bits: Constant<Bits<4>>,
    #[default(constant(1))]
    one: Constant<Bits<17>>,
}

impl Share {
    /// The whole memory has 2^`whole_bits` of the units that ranges count in.
    pub fn new(whole_bits: usize) -> Self {
        Self { whole_bits: constant(whole_bits), ..Self::default() }
    }
}

impl Logic for Share {
    #[hdl_gen]
    fn update(&mut self) {
        self.share_bits.next = self.whole_bits.val() - bit_cast::<4, 3>(self.shares.val());
        self.place.next =
            (bit_cast::<16, 6>(self.owner.val()) << self.share_bits.val()) | self.start.val();
        self.stop.next = bit_cast::<17, 16>(self.start.val()) + bit_cast::<17, 16>(self.size.val());
        self.room.next = self.one.val() << self.share_bits.val();
        self.surplus.next = self.owner.val() >> self.shares.val();
        self.fits.next = !self.surplus.val().any() && (self.stop.val() <= self.room.val());
    }
}
