//! What a card says of itself.

use crate::{Bus, Error};
use matchwire_spec::{Capabilities, Engine, Rates, Register};

/// The sizes that a card was built with, from its registers.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub capabilities: Capabilities,
    pub rates: Rates,
}

impl Sizes {
    pub fn read(bus: &mut dyn Bus) -> Self {
        let mut load = |register: Register| [bus.load(register.offset()), 0, 0, 0];
        Self {
            capabilities: Capabilities::decode(load(Register::Capabilities)).unwrap_or_default(),
            rates: Rates::decode(load(Register::Rates)).unwrap_or_default(),
        }
    }

    pub fn require(&self, engine: Engine) -> Result<(), Error> {
        self.capabilities.has(engine).then_some(()).ok_or(Error::MissingEngine(engine))
    }
}
