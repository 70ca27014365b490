use rust_hdl_core::prelude::*;

/// What a card or a switch port sends: AXI4-Stream beats, and credits for the other direction.
#[derive(Clone, Debug, Default, LogicInterface)]
pub struct LinkOut<const W: usize> {
    pub tvalid: Signal<Out, Bit>,
    /// Paces the beats to the serialiser. It does not depend on the far end.
    pub tready: Signal<In, Bit>,
    pub tdata: Signal<Out, Bits<W>>,
    /// The last beat of a packet.
    pub tlast: Signal<Out, Bit>,
    /// The beat's channel.
    pub tid: Signal<Out, Bits<2>>,
    /// Bit n is high for one cycle for each beat that has left this end's buffer for channel n.
    pub credit: Signal<Out, Bits<4>>,
}

/// The far end's [`LinkOut`]. There is no `tready`: a beat is sent only with a credit.
#[derive(Clone, Debug, Default, LogicInterface)]
pub struct LinkIn<const W: usize> {
    pub tvalid: Signal<In, Bit>,
    pub tdata: Signal<In, Bits<W>>,
    pub tlast: Signal<In, Bit>,
    pub tid: Signal<In, Bits<2>>,
    pub credit: Signal<In, Bits<4>>,
}
