use crate::cells::{ContextRegister, ContextTable, bundle, constant};
use crate::matching::OverflowUse;
use crate::records::{Context, Length};
use matchwire_spec::OVERFLOW_GRAIN_BYTES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    struct Fill {
        used: Length,
        left: Length,
    }
}

/// How full each context's open overflow buffer is. It keeps step with the matcher, since a
/// message's place there depends on what became of the one before.
#[derive(LogicBlock, Default)]
pub struct Occupancy<const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Some message is on its way through the matcher.
    pub searching: Signal<In, Bit>,
    pub overflow_use: Signal<In, OverflowUse>,
    /// Of the context that the matcher wanted in the cycle before, if it was `searching`.
    pub used: Signal<Out, Length>,
    /// Otherwise that too is about the `wanted` of the cycle before, and `opens` may be high.
    pub wanted: Signal<In, Context>,
    pub left: Signal<Out, Length>,
    pub opens: Signal<In, Bit>,
    pub size: Signal<In, Length>,
    fill: ContextRegister<Fill, CONTEXT_BITS>,
    lefts: ContextTable<Length, CONTEXT_BITS>,
    footprint: Footprint,
}

impl<const CONTEXT_BITS: usize> Logic for Occupancy<CONTEXT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, fill, lefts, footprint);
        self.fill.reset.next = self.reset.val();
        self.lefts.reset.next = self.reset.val();
        self.footprint.length.next = self.overflow_use.val().length;

        self.fill.wanted.next = self.wanted.val();
        if self.searching.val() {
            self.fill.wanted.next = self.overflow_use.val().wanted;
        }
        self.fill.d.next = self.fill.q.val();
        if self.opens.val() {
            self.fill.d.next.used = 0.into();
            self.fill.d.next.left = self.size.val();
        } else if self.overflow_use.val().takes {
            self.fill.d.next.used = self.fill.q.val().used + self.footprint.bytes.val();
            self.fill.d.next.left = self.fill.q.val().left - self.footprint.bytes.val();
        }
        self.used.next = self.fill.q.val().used;

        self.lefts.writer.next = self.fill.owner.val();
        self.lefts.written.next = self.fill.d.val().left;
        self.lefts.wanted.next = self.wanted.val();
        self.left.next = self.lefts.row.val();
    }
}

/// The room that a payload takes in an overflow buffer, a cycle after its `length`.
#[derive(LogicBlock, SmartDefault)]
pub struct Footprint {
    pub clock: Signal<In, Clock>,
    pub length: Signal<In, Length>,
    pub bytes: Signal<Out, Length>,
    rounded: DFF<Length>,
    #[default(constant(OVERFLOW_GRAIN_BYTES - 1))]
    within_grain: Constant<Length>,
}

impl Logic for Footprint {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, rounded);
        self.rounded.d.next = ((self.length.val() - 1) | self.within_grain.val()) + 1;
        if self.length.val() == 0 {
            self.rounded.d.next = self.within_grain.val() + 1;
        }
        self.bytes.next = self.rounded.q.val();
    }
}
