//! The handshake between blocks: a value moves in a cycle when `valid` and `ready` are both high.

use super::bundle;
use rust_hdl_core::prelude::*;

#[derive(Clone, Debug, Default, LogicInterface)]
#[join = "Sink"]
pub struct Source<T: Synth> {
    pub valid: Signal<Out, Bit>,
    pub ready: Signal<In, Bit>,
    pub data: Signal<Out, T>,
}

#[derive(Clone, Debug, Default, LogicInterface)]
#[join = "Source"]
pub struct Sink<T: Synth> {
    pub valid: Signal<In, Bit>,
    pub ready: Signal<Out, Bit>,
    pub data: Signal<In, T>,
}

pub type BeatSource<const DATA_BITS: usize> = Source<Beat<DATA_BITS>>;
pub type BeatSink<const DATA_BITS: usize> = Sink<Beat<DATA_BITS>>;

bundle! {
    /// `DATA_BITS` bits of a packet, lowest byte first.
    pub struct Beat<const DATA_BITS: usize> {
        data: Bits<DATA_BITS>,
        last: bool,
    }
}
