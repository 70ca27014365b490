//! The switch. `README.md` has the theory.

mod crossbar;
mod egress;
mod ingress;
mod loads;
mod management;
mod manager;
mod output_queue;
mod routes;
mod selector;
mod top;

pub use top::Switch;

use crate::cells::bundle;
use matchwire_spec::{ROUTED_CHANNELS, VirtualChannel};
use rust_hdl_core::prelude::*;

// The crossbars are those of `Match`, `Request` and `Data` for each lane in turn, and an index can
// name no constant.
const _: () = assert!(ROUTED_CHANNELS == 3 && VirtualChannel::Data as usize == 2);

/// A route's port. The ports of its choices and then of its detours follow it in a label.
type PortNumber = Bits<7>;
/// Wide enough for a label at any radix.
type AnyLabel = Bits<135>;

bundle! {
    /// How the outputs stand, for the `Data` packets of one lane. Each is a set of ports.
    pub struct Load<const PORTS: usize> {
        roomy: Bits<PORTS>,
        unlent: Bits<PORTS>,
        /// Not lent in any lane of any channel, and with empty queues.
        unused: Bits<PORTS>,
        /// Roomy and not crowded. Only lane 0 has any, since only its packets may take detours.
        calm: Bits<PORTS>,
    }
}
