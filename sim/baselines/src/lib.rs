//! Other ways of matching, as cost models: none of them is built.
//!
//! [`Lists`] follows a run's searches to find what a linear list would have inspected, and a
//! [`Baseline`] puts a price on that.

#![forbid(unsafe_code)]

mod costs;
mod lists;
mod order;

pub use costs::Baseline;
pub use lists::{Lists, Walk};
