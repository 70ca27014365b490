//! MPI with MPICH's ABI, on the driver.

pub mod platform;
