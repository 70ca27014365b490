//! The report of a run: its format, reading it back, and its summary.
//!
//! It knows nothing of how a run is simulated, so pages and sweeps need only this.

#![forbid(unsafe_code)]

mod card;
mod comparison;
pub mod figures;
mod hardware;
mod interval;
mod origin;
pub mod profile;
mod report;
mod stored;
mod summary;

pub use card::{Card, CardQueue, CardSpill};
pub use comparison::{COMPARISON_FORMAT, Choice, Comparison};
pub use hardware::{Hardware, differences, hardware_of};
pub use interval::Interval;
pub use origin::{InputSnapshot, Origin, paths_in_argument};
pub use report::{
    Conditions, FORMAT, Handlers, KeptOutcomes, Link, LinkKind, Matcher, Memory, Messages, Queue,
    Rank, RankTime, Reductions, Report, Sends, Spill, to_json,
};
pub use stored::{FAILED_EXTENSION, Failed, Stored, has_extension};
pub use summary::summary;
