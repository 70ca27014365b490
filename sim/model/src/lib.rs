//! The reference model of card and switch, written from the contract alone.
//!
//! [`ListMatcher`], [`Window`], [`Card`] and [`Switch`] say what the hardware does, and know
//! nothing of time; co-simulation uses them as oracles. [`ModelFabric`] says when it happens.

mod card;
mod matching;
mod packet;
mod switch;
mod timing;
mod window;

pub use card::Card;
pub use matching::{Envelope, Full, ListMatcher, Pattern};
pub use packet::Packet;
pub use switch::{Departure, Switch};
pub use timing::ModelFabric;
pub use window::{Command, Window};
