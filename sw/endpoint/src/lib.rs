//! The card without MPI: user endpoints, and the classic network interfaces on them.
//!
//! An [`Endpoint`] has four primitives: [`write`](Endpoint::write), [`read`](Endpoint::read),
//! [`atomic`](Endpoint::atomic) and [`enqueue`](Endpoint::enqueue). With the ways in which a
//! [`Place`] forms its address, they are remote memory, Remote Queues and Hybrid Deposit as they
//! stand. Each module builds another interface from them.
//!
//! Start the program with `matchwire run -n 2`:
//!
//! ```no_run
//! use matchwire_endpoint::{Error, Place, Rights};
//!
//! matchwire_endpoint::run(|node| {
//!     let mut endpoint = node.open(0, 4096)?;
//!     endpoint.connect_all()?;
//!     endpoint.expose(0, 0..4096, 1234, Rights::ReadWrite)?;
//!     node.barrier();
//!     if node.rank() == 0 {
//!         let written = endpoint.write(Place::new(endpoint.peer(1), 0, 1234, 0), b"hello")?;
//!         endpoint.wait(written)?;
//!     } else {
//!         endpoint.await_change(0, 0);
//!         assert_eq!(&endpoint.segment().get::<[u8; 5]>(0), b"hello");
//!     }
//!     node.barrier();
//!     Ok::<_, Error>(())
//! })?;
//! # Ok::<_, Error>(())
//! ```

#![deny(missing_docs, unsafe_code)]

pub mod active;
pub mod alewife;
#[allow(unsafe_code, reason = "it is the boundary with C")]
mod c;
mod endpoint;
mod error;
pub mod hamlyn;
#[cfg(feature = "ip")]
pub mod ip;
mod node;
mod place;
mod progress;
pub mod remote_write;
mod segment;
pub mod split_c;
pub mod unet;

pub use endpoint::{Arrival, Completion, Counts, Delivery, Endpoint, Handler, Rights, Ticket};
pub use error::Error;
pub use matchwire_handler::Program;
pub use matchwire_spec::{Ending, HandlerFault, NoticeKind, Refusal};
pub use node::{Node, run};
pub use place::{Data, Operand, Peer, Place, Update};
pub use segment::Segment;

/// The longest message that can be enqueued or deposited: one packet. A free buffer has this size.
pub const MESSAGE_BYTES: usize = matchwire_spec::MAX_PAYLOAD_BYTES;
/// The longest message that needs no free buffer.
pub const SHORT_MESSAGE_BYTES: usize = matchwire_spec::SHORT_MESSAGE_BYTES;
