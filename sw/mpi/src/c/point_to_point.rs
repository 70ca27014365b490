//! Point-to-point communication: sends and receives.

use super::argument::{incoming, outgoing, request_handle};
use super::constants::UNDEFINED;
use super::pointer::{Choice, Pointer};
use super::status::CStatus;
use crate::buffer::Buffer;
use crate::library::Mode;
use std::ffi::c_int;

/// The blocking and the nonblocking send of a mode.
macro_rules! sends {
    ($($blocking:ident, $immediate:ident: $mode:expr;)*) => {$(
        functions! {
            communicating fn $blocking(
                mpi, buf: Choice, count: c_int, datatype: c_int, dest: c_int, tag: c_int,
                comm: c_int,
            ) {
                let envelope = outgoing(mpi.comm(comm)?, dest, tag)?;
                let cookie = mpi.start_send(buf.elements(count, datatype)?, envelope, $mode);
                mpi.wait(cookie).outcome()
            }

            communicating fn $immediate(
                mpi, buf: Choice, count: c_int, datatype: c_int, dest: c_int, tag: c_int,
                comm: c_int, request: Pointer<c_int>,
            ) {
                let envelope = outgoing(mpi.comm(comm)?, dest, tag)?;
                request.require()?;
                let cookie = mpi.start_send(buf.elements(count, datatype)?, envelope, $mode);
                request.set(request_handle(cookie))
            }
        }
    )*};
}

sends! {
    MPI_Send, MPI_Isend: Mode::Standard;
    MPI_Rsend, MPI_Irsend: Mode::Standard;
    MPI_Ssend, MPI_Issend: Mode::Synchronous;
}

functions! {
    communicating fn MPI_Recv(
        mpi, buf: Choice, count: c_int, datatype: c_int, source: c_int, tag: c_int, comm: c_int,
        status: Pointer<CStatus>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        status.require()?;
        let cookie = mpi.start_receive(buf.elements(count, datatype)?, envelope);
        status.report(mpi.wait(cookie))
    }

    communicating fn MPI_Irecv(
        mpi, buf: Choice, count: c_int, datatype: c_int, source: c_int, tag: c_int, comm: c_int,
        request: Pointer<c_int>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        request.require()?;
        let cookie = mpi.start_receive(buf.elements(count, datatype)?, envelope);
        request.set(request_handle(cookie))
    }

    communicating fn MPI_Sendrecv(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, dest: c_int, sendtag: c_int,
        recvbuf: Choice, recvcount: c_int, recvtype: c_int, source: c_int, recvtag: c_int,
        comm: c_int, status: Pointer<CStatus>,
    ) {
        let comm = mpi.comm(comm)?;
        let send = (sendbuf.elements(sendcount, sendtype)?, outgoing(comm.clone(), dest, sendtag)?);
        let receive = (recvbuf.elements(recvcount, recvtype)?, incoming(comm, source, recvtag)?);
        status.require()?;
        status.report(mpi.send_receive(send, receive))
    }

    communicating fn MPI_Sendrecv_replace(
        mpi, buf: Choice, count: c_int, datatype: c_int, dest: c_int, sendtag: c_int,
        source: c_int, recvtag: c_int, comm: c_int, status: Pointer<CStatus>,
    ) {
        let comm = mpi.comm(comm)?;
        let buffer = buf.elements(count, datatype)?;
        let mut copy = buffer.pack().into_owned();
        let send = (Buffer::of_bytes(&mut copy), outgoing(comm.clone(), dest, sendtag)?);
        let receive = (buffer, incoming(comm, source, recvtag)?);
        status.require()?;
        status.report(mpi.send_receive(send, receive))
    }

    anytime fn MPI_Get_count(_, status: Pointer<CStatus>, datatype: c_int, count: Pointer<c_int>) {
        let (bytes, size) = (status.given()?.bytes(), datatype.datatype()?.size());
        let whole = c_int::try_from(bytes / size).ok().filter(|_| bytes.is_multiple_of(size));
        count.set(whole.unwrap_or(UNDEFINED))
    }
}
