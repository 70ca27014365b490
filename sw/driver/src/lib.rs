//! Drives a card through loads, stores and fences.
//!
//! [`set_up`] is the privileged step. It yields a [`Grant`], from which a process makes its
//! [`Endpoint`]; after that no message touches a register.

#![forbid(unsafe_code)]

mod bus;
mod command_ring;
mod completion;
mod completion_queue;
mod credits;
mod endpoint;
mod error;
pub mod handlers;
mod inboxes;
mod meter;
mod overflow_buffers;
mod send_path;
mod setup;
mod sizes;
mod spill;
mod unanswered;
pub mod user;
mod windows;
mod work;

pub use bus::{Address, Bus};
pub use completion::{Buffered, Completion, Cookie, Message, Outcome, Receipt};
pub use endpoint::{
    Action, Allreduce, Endpoint, Page, Reduction, Remote, Round, SCHEDULE_CONTEXTS, Senders,
    Update, Usage, fits_card,
};
pub use error::Error;
pub use inboxes::{INBOX_BYTES, Inboxes};
pub use matchwire_table::Wanted;
pub use meter::{Meter, Sent, Work};
pub use send_path::{BusCosts, SendPath};
pub use setup::{Grant, Guarantees, Setup, set_up};
pub use sizes::Sizes;
pub use work::{Destination, Payload, Span};
