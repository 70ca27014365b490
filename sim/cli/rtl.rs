//! Gives jobs the Verilated hardware that this command was built with.

use matchwire_fabric::{Fabric, Shape};
use matchwire_job::RtlBackend;
use matchwire_rtl::RtlFabric;
use matchwire_system::{Failure, cannot};
use std::path::Path;

pub struct Verilated;

impl RtlBackend for Verilated {
    fn needs(&self, shape: &Shape) -> (usize, u64) {
        RtlFabric::needs(shape)
    }

    fn wave_layout(&self) -> &'static str {
        matchwire_rtl::WAVE_LAYOUT
    }

    fn build(&self, shape: Shape, wave: Option<&Path>) -> Result<Box<dyn Fabric>, Failure> {
        Ok(Box::new(RtlFabric::new(shape, wave).map_err(cannot("start the rtl backend"))?))
    }
}
