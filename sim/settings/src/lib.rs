//! The settings of a simulation, as one typed value.
//!
//! Text is parsed once, by `SettingSources::load`. From there on the engine and each rank read
//! fields, such as `settings.host.pcie`. To add a setting, declare it in `sections.rs`.

#![forbid(unsafe_code)]

#[macro_use]
mod declare;

mod choices;
mod cores;
mod limits;
mod network;
mod sections;
mod settings;
#[cfg(feature = "text")]
mod text;

pub use choices::{
    Alltoall, Backend, BaselineKind, Collectives, Compute, Matching, Routing, SendPath,
    TopologyKind,
};
pub use limits::Limit;
pub use network::{DownLinks, NodePlacement};
pub use sections::{CostModels, Host, Mpi, Network, Nic, Simulator, Storage};
pub use settings::Settings;
#[cfg(feature = "text")]
pub use text::{
    Config, PresetChoice, SettingList, SettingSources, changes_wall_time_only, named_presets,
    text_of, unit_of,
};
