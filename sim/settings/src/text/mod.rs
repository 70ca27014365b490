//! Settings as text: on the command line, in a file and in a report.

mod by_key;
pub(crate) mod domain;
mod machine;
pub mod network;
mod preset;
mod sources;

pub use by_key::{Config, changes_wall_time_only, text_of, unit_of};
pub use preset::{PresetChoice, named_presets};
pub use sources::{SettingList, SettingSources};
