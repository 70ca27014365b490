//! Drives a card through loads, stores and fences.
//!
//! [`set_up`] is the privileged step. It yields a [`Grant`], from which a process makes its
//! [`Endpoint`]; after that no message touches a register.

#![forbid(unsafe_code)]

mod bus;
mod completion;
mod endpoint;
mod error;
mod ring;
mod send_path;
mod setup;
mod slabs;
mod window;
mod work;

pub use bus::{Address, Bus};
pub use completion::{Completion, Cookie, Outcome, Parked, Receipt};
pub use endpoint::Endpoint;
pub use error::Error;
pub use send_path::{BusCosts, SendPath};
pub use setup::{Grant, Setup, set_up};
pub use work::{Destination, Payload, Reduction, Span, Wanted};
