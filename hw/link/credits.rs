use crate::cells::constant;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Counts the free places in a distant buffer of `PLACES`, which is at most 255.
#[derive(LogicBlock, SmartDefault)]
pub struct Credits<const PLACES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// At least one place is free. This does not depend on the inputs of this cycle.
    pub available: Signal<Out, Bit>,
    pub spend: Signal<In, Bit>,
    pub refund: Signal<In, Bit>,
    spent: DFF<Bits<8>>,
    #[default(constant(PLACES))]
    places: Constant<Bits<8>>,
}

impl<const PLACES: usize> Logic for Credits<PLACES> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, spent);
        self.available.next = self.spent.q.val() != self.places.val();
        if self.reset.val() {
            self.spent.d.next = 0.into();
        } else if self.spend.val() != self.refund.val() {
            if self.spend.val() {
                self.spent.d.next = self.spent.q.val() + 1;
            } else {
                self.spent.d.next = self.spent.q.val() - 1;
            }
        }
    }
}
