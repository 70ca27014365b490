//! The ends of a link: virtual channels and credits. `README.md` in this folder explains them.

mod credits;
mod framing;
mod pins;
mod receiver;
mod transmitter;

pub use credits::Credits;
pub use framing::{Deframer, Serialiser};
pub use pins::{LinkIn, LinkOut};
pub use receiver::ChannelReceiver;
pub use transmitter::{Flit, Transmitter};
