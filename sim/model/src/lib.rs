//! The reference model of card and switch, written from the contract.
//!
//! [`ListMatcher`], [`Matcher`], [`CommandRing`], [`Card`], [`Port`] and [`Switch`] say what the
//! hardware does, and know nothing of time; co-simulation uses them as oracles. [`ModelFabric`]
//! says when it happens.

mod aggregation;
mod card;
mod command_ring;
mod contexts;
mod endpoints;
mod handlers;
mod lists;
mod matcher;
mod packet;
mod port;
mod sender;
mod switch;
mod timing;

pub use card::{Card, Count, Turn};
pub use command_ring::{Command, CommandRing};
pub use lists::ListMatcher;
pub use matcher::{Answer, Matcher};
pub use packet::Packet;
pub use port::{Beat, Port};
pub use switch::{Departure, Switch};
pub use timing::ModelFabric;
