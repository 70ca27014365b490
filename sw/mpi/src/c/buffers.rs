//! Point-to-point communication: the buffers of buffered sends.

use super::argument::Arg;
use super::constants::BUFFER_AUTOMATIC;
use super::parameter::Count;
use super::pointer::{Choice, Counts, Pointer};
use crate::buffered::BufferSlot;
use crate::error::Result;
use crate::library::Library;
use crate::object::Family;
use std::ffi::c_int;
use std::rc::Rc;

/// The four functions for each owner of a buffer, which is the process if it has no handle.
macro_rules! buffers {
    ($($attach:ident $detach:ident $flush:ident $iflush:ident $(of $owner:ident: $family:ident)?;)*) => {
        functions! {$(
            local fn $attach[_c](mpi $(, $owner: c_int)?, buffer: Choice, size: Count) {
                attach(&*slot(mpi, [$((Family::$family, $owner))?].first())?, buffer, size)
            }

            communicating fn $detach[_c](mpi $(, $owner: c_int)?, buffer_addr: Pointer<usize>, size: Counts) {
                let slot = slot(mpi, [$((Family::$family, $owner))?].first())?;
                buffer_addr.require()?;
                let (address, bytes) = mpi.detach(&slot);
                buffer_addr.set(address)?;
                size.set(bytes)
            }

            communicating fn $flush(mpi $(, $owner: c_int)?) {
                let slot = slot(mpi, [$((Family::$family, $owner))?].first())?;
                mpi.flush_buffer(&slot);
                Ok(())
            }

            communicating fn $iflush(mpi $(, $owner: c_int)?, request: Pointer<c_int>) {
                let slot = slot(mpi, [$((Family::$family, $owner))?].first())?;
                mpi.hand_out(request, |mpi| Ok(mpi.start_flush(&slot)))
            }
        )*}
    };
}

buffers! {
    MPI_Buffer_attach MPI_Buffer_detach MPI_Buffer_flush MPI_Buffer_iflush;
    MPI_Comm_attach_buffer MPI_Comm_detach_buffer MPI_Comm_flush_buffer MPI_Comm_iflush_buffer
        of comm: Comm;
    MPI_Session_attach_buffer MPI_Session_detach_buffer MPI_Session_flush_buffer
        MPI_Session_iflush_buffer of session: Session;
}

fn slot(mpi: &mut Library, owner: Option<&(Family, Arg<c_int>)>) -> Result<Rc<BufferSlot>> {
    match owner {
        Some(&(family, handle)) => Ok(mpi.object(family, handle)?.buffer.clone()),
        None => Ok(mpi.buffer.clone()),
    }
}

fn attach(slot: &BufferSlot, buffer: Arg<Choice>, size: Arg<Count>) -> Result {
    if buffer.address() == BUFFER_AUTOMATIC {
        return slot.attach(BUFFER_AUTOMATIC, None);
    }
    let bytes = buffer.bytes(size.size()?)?;
    slot.attach(bytes.address(), Some(bytes.count()))
}
