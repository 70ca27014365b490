use crate::records::Sideband;
use rust_hdl_core::prelude::*;

/// What a card or a switch port sends, as AXI4-Stream, and how it is doing.
#[derive(Clone, Debug, Default, LogicInterface)]
pub struct LinkOut<const DATA_BITS: usize> {
    pub tvalid: Signal<Out, Bit>,
    /// Paces the transfers to the serialiser. It does not depend on the far end.
    pub tready: Signal<In, Bit>,
    pub tdata: Signal<Out, Bits<DATA_BITS>>,
    /// The last beat of a packet.
    pub tlast: Signal<Out, Bit>,
    /// The beat's channel.
    pub tid: Signal<Out, Bits<2>>,
    pub tuser: Signal<Out, Sideband>,
    /// A beat waits for a credit.
    pub starved: Signal<Out, Bit>,
    /// High for one cycle when a replay starts.
    pub replay: Signal<Out, Bit>,
    /// Nothing has been acknowledged for `DOWN_CYCLES`. The port keeps trying.
    pub down: Signal<Out, Bit>,
}

/// What is left of the far end's transfers. There is no `tready`: a beat needs a credit.
#[derive(Clone, Debug, Default, LogicInterface)]
pub struct LinkIn<const DATA_BITS: usize> {
    pub tvalid: Signal<In, Bit>,
    pub tdata: Signal<In, Bits<DATA_BITS>>,
    pub tlast: Signal<In, Bit>,
    pub tid: Signal<In, Bits<2>>,
    pub tuser: Signal<In, Sideband>,
}
