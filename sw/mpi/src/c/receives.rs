//! Point-to-point communication: receives, alone or with a send.

use super::argument::Arg;
use super::argument::{incoming, outgoing};
use super::parameter::Count;
use super::pointer::{Choice, Pointer};
use super::status::CStatus;
use crate::elements::Staged;
use crate::error::Result;
use crate::library::Library;
use crate::request::Envelope;
use matchwire_driver::Cookie;
use std::ffi::c_int;

functions! {
    offloaded fn MPI_Recv[_c](
        mpi, buf: Choice, count: Count, datatype: c_int, source: c_int, tag: c_int, comm: c_int,
        status: Pointer<CStatus>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        status.require()?;
        let cookie = mpi.start_receive(mpi.message(buf, count, datatype)?.incoming(), envelope);
        status.report(mpi.wait(cookie))
    }

    offloaded fn MPI_Irecv[_c](
        mpi, buf: Choice, count: Count, datatype: c_int, source: c_int, tag: c_int, comm: c_int,
        request: Pointer<c_int>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        let memory = mpi.message(buf, count, datatype)?.incoming();
        mpi.hand_out(request, |mpi| Ok(mpi.start_receive(memory, envelope)))
    }

    offloaded fn MPI_Recv_init[_c](
        mpi, buf: Choice, count: Count, datatype: c_int, source: c_int, tag: c_int, comm: c_int,
        request: Pointer<c_int>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        let elements = mpi.message(buf, count, datatype)?;
        let start = move |mpi: &mut Library| {
            Ok(mpi.start_receive(elements.incoming(), envelope.clone()))
        };
        mpi.hand_out_persistent(request, None, Box::new(start))
    }

    offloaded fn MPI_Sendrecv[_c](
        mpi, sendbuf: Choice, sendcount: Count, sendtype: c_int, dest: c_int, sendtag: c_int,
        recvbuf: Choice, recvcount: Count, recvtype: c_int, source: c_int, recvtag: c_int,
        comm: c_int, status: Pointer<CStatus>,
    ) {
        let envelopes = envelopes(mpi, [dest, sendtag, source, recvtag, comm])?;
        let from = mpi.outgoing(&mpi.message(sendbuf, sendcount, sendtype)?, &envelopes[0]);
        let into = mpi.message(recvbuf, recvcount, recvtype)?.incoming();
        exchange(mpi, [from, into], envelopes, status)
    }

    offloaded fn MPI_Isendrecv[_c](
        mpi, sendbuf: Choice, sendcount: Count, sendtype: c_int, dest: c_int, sendtag: c_int,
        recvbuf: Choice, recvcount: Count, recvtype: c_int, source: c_int, recvtag: c_int,
        comm: c_int, request: Pointer<c_int>,
    ) {
        let envelopes = envelopes(mpi, [dest, sendtag, source, recvtag, comm])?;
        let from = mpi.outgoing(&mpi.message(sendbuf, sendcount, sendtype)?, &envelopes[0]);
        let into = mpi.message(recvbuf, recvcount, recvtype)?.incoming();
        mpi.hand_out(request, |mpi| Ok(start_exchange(mpi, [from, into], envelopes)))
    }

    offloaded fn MPI_Sendrecv_replace[_c](
        mpi, buf: Choice, count: Count, datatype: c_int, dest: c_int, sendtag: c_int,
        source: c_int, recvtag: c_int, comm: c_int, status: Pointer<CStatus>,
    ) {
        let envelopes = envelopes(mpi, [dest, sendtag, source, recvtag, comm])?;
        let elements = mpi.message(buf, count, datatype)?;
        exchange(mpi, [elements.pack().into(), elements.incoming()], envelopes, status)
    }

    offloaded fn MPI_Isendrecv_replace[_c](
        mpi, buf: Choice, count: Count, datatype: c_int, dest: c_int, sendtag: c_int,
        source: c_int, recvtag: c_int, comm: c_int, request: Pointer<c_int>,
    ) {
        let envelopes = envelopes(mpi, [dest, sendtag, source, recvtag, comm])?;
        let elements = mpi.message(buf, count, datatype)?;
        let memory = [elements.pack().into(), elements.incoming()];
        mpi.hand_out(request, |mpi| Ok(start_exchange(mpi, memory, envelopes)))
    }
}

/// The send's, then the receive's.
fn envelopes(
    mpi: &mut Library,
    [dest, sendtag, source, recvtag, comm]: [Arg<c_int>; 5],
) -> Result<[Envelope; 2]> {
    let comm = mpi.comm(comm)?;
    Ok([outgoing(comm.clone(), dest, sendtag)?, incoming(comm, source, recvtag)?])
}

fn exchange(
    mpi: &mut Library,
    memory: [Staged; 2],
    envelopes: [Envelope; 2],
    status: Arg<Pointer<CStatus>>,
) -> Result {
    status.require()?;
    let [send, receive] = mpi.start_both(memory, envelopes);
    mpi.wait_all(&[receive, send]);
    mpi.retire(send);
    status.report(mpi.retire(receive))
}

fn start_exchange(mpi: &mut Library, memory: [Staged; 2], envelopes: [Envelope; 2]) -> Cookie {
    let [send, receive] = mpi.start_both(memory, envelopes);
    mpi.include(receive, send);
    mpi.abandon(send);
    receive
}
