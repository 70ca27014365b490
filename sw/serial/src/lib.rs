//! The driver's [`Bus`](matchwire_driver::Bus), over a serial line to the board design.
//!
//! A line is anything that reads and writes, and whose reads time out: a [`Port`], or a simulated
//! board. A [`Bridge`] speaks the protocol of [`matchwire_spec::bridge`] on it, and a [`Board`]
//! shares that among a [`SerialBus`] for each card.

#![forbid(unsafe_code)]

mod bridge;
mod bus;
mod error;
pub mod frame;
mod port;

pub use bridge::{Bridge, Place};
pub use bus::{Board, SerialBus};
pub use error::Error;
pub use port::{OpenError, Port, open};
