//! What a job needs of the `rtl` backend.

use matchwire_fabric::{Fabric, Shape};
use matchwire_system::Failure;
use std::path::Path;

/// The command supplies it. So no library here is built on the Verilated hardware, and a change to
/// that recompiles none of them.
pub trait RtlBackend: Sync {
    /// The threads that it would start, and the bytes that it would take.
    fn needs(&self, shape: &Shape) -> (usize, u64);

    fn build(&self, shape: Shape, wave: Option<&Path>) -> Result<Box<dyn Fabric>, Failure>;

    /// The signals of a save file for GTKWave that follows a message.
    fn wave_layout(&self) -> &'static str;
}
