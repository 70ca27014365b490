//! A place for any engine, so that a preset can choose among them.

use super::{EnginePort, NullEngine};
use rust_hdl_core::prelude::*;
use rust_hdl_core::probe::Probe;

/// A block whose only pins are `clock`, `reset` and `port`. `engine!` implements it.
pub trait EngineBlock<const DATA_BITS: usize, const DATA_BYTES: usize>: Block + Send {
    /// Tells Rust-HDL that the inputs are driven.
    fn connect_pins(&mut self);
}

/// Makes an engine of a block whose parameters are `DATA_BITS`, `DATA_BYTES` and those given.
macro_rules! engine {
    ($block:ident $(, $size:ident)* $(,)?) => {
        impl<const DATA_BITS: usize, const DATA_BYTES: usize $(, const $size: usize)*>
            $crate::engines::EngineBlock<DATA_BITS, DATA_BYTES>
            for $block<DATA_BITS, DATA_BYTES $(, $size)*>
        {
            fn connect_pins(&mut self) {
                self.clock.connect();
                self.reset.connect();
                rust_hdl_core::logic::LogicLink::link_connect_dest(&mut self.port);
            }
        }
    };
}
pub(crate) use engine;

/// Rust-HDL wires a block by the names of its fields, which a `dyn` has not. So a slot has fields
/// of the same names to wire, and shows Rust-HDL the engine in its place.
pub struct Slot<const DATA_BITS: usize, const DATA_BYTES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: EnginePort<DATA_BITS, DATA_BYTES>,
    engine: Box<dyn EngineBlock<DATA_BITS, DATA_BYTES>>,
    /// For the export, which finds the sizes there.
    type_name: &'static str,
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Slot<DATA_BITS, DATA_BYTES> {
    pub fn with<E: EngineBlock<DATA_BITS, DATA_BYTES> + Default + 'static>() -> Self {
        Self::holding(E::default())
    }

    pub fn holding<E: EngineBlock<DATA_BITS, DATA_BYTES> + 'static>(engine: E) -> Self {
        let (clock, reset, port) = Default::default();
        Self { clock, reset, port, engine: Box::new(engine), type_name: std::any::type_name::<E>() }
    }
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Default for Slot<DATA_BITS, DATA_BYTES> {
    fn default() -> Self {
        Self::with::<NullEngine<DATA_BITS, DATA_BYTES>>()
    }
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Logic for Slot<DATA_BITS, DATA_BYTES> {
    fn update(&mut self) {
        unimplemented!("Rust-HDL's own simulator cannot run a slot; simulate the Verilog")
    }
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Block for Slot<DATA_BITS, DATA_BYTES> {
    fn connect_all(&mut self) {
        self.engine.connect_pins();
        self.engine.connect_all();
    }

    fn update_all(&mut self) {
        self.update();
    }

    fn has_changed(&self) -> bool {
        self.engine.has_changed()
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        matchwire_export::announce_type(self.type_name, self, probe);
        self.engine.accept(name, probe);
    }
}
