//! What a command needs of the system: exit statuses, output, files and child processes.
//!
//! It knows neither the hardware nor the simulator, so the FPGA flow and the simulator share it.

pub mod cache;
mod failure;
pub mod folder;
pub mod output;
mod spelling;
mod supervisor;
pub mod text_file;
pub mod toml_file;

pub use failure::{Failure, cannot, signal_name, status};
pub use spelling::nearest;
pub use supervisor::{Supervisor, has_children, kill_descendants};
