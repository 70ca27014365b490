//! Point-to-point communication: the sends of every mode.

use super::argument::outgoing;
use super::parameter::Count;
use super::pointer::{Choice, Pointer};
use crate::elements::Elements;
use crate::error::Result;
use crate::library::Library;
use crate::message::Mode;
use crate::request::Envelope;
use matchwire_driver::Cookie;
use std::ffi::c_int;

/// The standard's communication modes. A ready send is a standard one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SendMode {
    Standard,
    Synchronous,
    Buffered,
}

impl SendMode {
    fn start(self, mpi: &mut Library, elements: &Elements, envelope: Envelope) -> Result<Cookie> {
        let mode = match self {
            Self::Standard => Mode::Standard,
            Self::Synchronous => Mode::Synchronous,
            Self::Buffered => return mpi.send_buffered(elements, envelope),
        };
        let memory = mpi.outgoing(elements, &envelope);
        Ok(mpi.start_send(memory, envelope, mode))
    }
}

/// The blocking, nonblocking and persistent send of each mode.
macro_rules! sends {
    ($($blocking:ident, $immediate:ident: $mode:ident;)*) => {
        functions! {
            $(
                offloaded fn $blocking[_c](
                    mpi, buf: Choice, count: Count, datatype: c_int, dest: c_int, tag: c_int,
                    comm: c_int,
                ) {
                    let envelope = outgoing(mpi.comm(comm)?, dest, tag)?;
                    let is_to_self = envelope.is_to_self();
                    let elements = mpi.message(buf, count, datatype)?;
                    if SendMode::$mode == SendMode::Standard {
                        mpi.send_and_wait(&elements, envelope);
                        return Ok(());
                    }
                    let cookie = SendMode::$mode.start(mpi, &elements, envelope)?;
                    mpi.wait(cookie).outcome()?;
                    if is_to_self && SendMode::$mode == SendMode::Synchronous {
                        mpi.await_own_messages();
                    }
                    Ok(())
                }

                offloaded fn $immediate[_c](
                    mpi, buf: Choice, count: Count, datatype: c_int, dest: c_int, tag: c_int,
                    comm: c_int, request: Pointer<c_int>,
                ) {
                    let envelope = outgoing(mpi.comm(comm)?, dest, tag)?;
                    let elements = mpi.message(buf, count, datatype)?;
                    mpi.hand_out(request, |mpi| SendMode::$mode.start(mpi, &elements, envelope))
                }

                offloaded fn (concat!(stringify!($blocking), "_init"))[_c](
                    mpi, buf: Choice, count: Count, datatype: c_int, dest: c_int, tag: c_int,
                    comm: c_int, request: Pointer<c_int>,
                ) {
                    let envelope = outgoing(mpi.comm(comm)?, dest, tag)?;
                    let elements = mpi.message(buf, count, datatype)?;
                    let start = move |mpi: &mut Library| SendMode::$mode.start(mpi, &elements, envelope.clone());
                    mpi.hand_out_persistent(request, None, Box::new(start))
                }
            )*
        }
    };
}

sends! {
    MPI_Send, MPI_Isend: Standard;
    MPI_Rsend, MPI_Irsend: Standard;
    MPI_Ssend, MPI_Issend: Synchronous;
    MPI_Bsend, MPI_Ibsend: Buffered;
}
