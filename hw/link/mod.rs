//! The ends of a link: virtual channels and credits.

mod pins;

pub use pins::{LinkIn, LinkOut};
