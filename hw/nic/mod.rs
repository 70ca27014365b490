//! The card: a shell around its engines. `README.md` in this folder explains it.

mod card;
mod commands;
mod completion_counter;
mod counters;
mod deliveries;
mod gauge;
mod idle;
mod loopback;
mod placer;
mod read_ahead;
mod receive;
mod reply_turns;
mod transmit;
mod waiting_grants;

pub use card::Nic;
