//! The handshake between blocks: a value moves in a cycle when `valid` and `ready` are both high.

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

pub type BeatSource<const W: usize> = Source<Beat<W>>;
pub type BeatSink<const W: usize> = Sink<Beat<W>>;

/// `W` bits of a packet, lowest byte first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Beat<const W: usize> {
    pub data: Bits<W>,
    pub last: bool,
}

// `LogicStruct` cannot derive these for a generic type.
impl<const W: usize> Beat<W> {
    pub fn get_my_offset_data(&self) -> usize {
        0
    }
    pub fn get_my_width_data(&self) -> usize {
        W
    }
    pub fn get_my_offset_last(&self) -> usize {
        W
    }
    pub fn get_my_width_last(&self) -> usize {
        1
    }
}

impl<const W: usize> Synth for Beat<W> {
    const BITS: usize = W + 1;
    fn descriptor() -> TypeDescriptor {
        TypeDescriptor { name: format!("Beat<{W}>"), kind: TypeKind::Bits(Self::BITS) }
    }
    fn vcd(self) -> VCDValue {
        VCDValue::String(format!("{self:?}"))
    }
    fn verilog(self) -> VerilogLiteral {
        // Asked for only as a register's first value, which is all zeros.
        assert!(self == Self::default(), "a beat cannot be a constant");
        self.data.into()
    }
}
