//! Drives a card through loads, stores and fences.

mod bus;

pub use bus::{Address, Bus};
