//! Point-to-point communication: probes and matched receives.

use super::argument::{Arg, cookie_of, incoming, request_handle};
use super::constants::{MESSAGE_NO_PROC, MESSAGE_NULL};
use super::parameter::Count;
use super::pointer::{Choice, Pointer};
use super::status::CStatus;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::probe::Patience;
use crate::request::{Envelope, Peer, Status};
use matchwire_driver::Cookie;
use std::ffi::c_int;

functions! {
    offloaded fn MPI_Probe(mpi, source: c_int, tag: c_int, comm: c_int, status: Pointer<CStatus>) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        status.require()?;
        mpi.probe(envelope, Patience::Waits).map_or(Ok(()), |found| status.report(found))
    }

    offloaded fn MPI_Iprobe(
        mpi, source: c_int, tag: c_int, comm: c_int, flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        status.require()?;
        let found = mpi.probe(envelope, Patience::Returns);
        flag.set(found.is_some().into())?;
        found.map_or(Ok(()), |found| status.report(found))
    }

    offloaded fn MPI_Mprobe(
        mpi, source: c_int, tag: c_int, comm: c_int, message: Pointer<c_int>,
        status: Pointer<CStatus>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        claim(mpi, envelope, Patience::Waits, message, status).map(drop)
    }

    offloaded fn MPI_Improbe(
        mpi, source: c_int, tag: c_int, comm: c_int, flag: Pointer<c_int>, message: Pointer<c_int>,
        status: Pointer<CStatus>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        flag.require()?;
        flag.set(claim(mpi, envelope, Patience::Returns, message, status)?.into())
    }

    offloaded fn MPI_Mrecv[_c](
        mpi, buf: Choice, count: Count, datatype: c_int, message: Pointer<c_int>,
        status: Pointer<CStatus>,
    ) {
        status.require()?;
        let cookie = receive(mpi, buf, count, datatype, message)?;
        status.report(mpi.wait(cookie))
    }

    offloaded fn MPI_Imrecv[_c](
        mpi, buf: Choice, count: Count, datatype: c_int, message: Pointer<c_int>,
        request: Pointer<c_int>,
    ) {
        mpi.hand_out(request, |mpi| receive(mpi, buf, count, datatype, message))
    }
}

/// Says whether there was a message. The pointers are checked first, so that none can be lost.
fn claim(
    mpi: &mut Library,
    envelope: Envelope,
    timeout: Patience,
    message: Arg<Pointer<c_int>>,
    status: Arg<Pointer<CStatus>>,
) -> Result<bool> {
    status.require()?;
    message.set(MESSAGE_NULL)?;
    let Some((found, cookie)) = mpi.claim(envelope, timeout) else { return Ok(false) };
    message.set(cookie.map_or(MESSAGE_NO_PROC, request_handle))?;
    status.report(found).map(|()| true)
}

fn receive(
    mpi: &mut Library,
    buf: Arg<Choice>,
    count: Arg<Count>,
    datatype: Arg<c_int>,
    message: Arg<Pointer<c_int>>,
) -> Result<Cookie> {
    let handle = message.pointee()?;
    let cookie = cookie_of(handle.value);
    let cookie = if handle.value == MESSAGE_NO_PROC {
        mpi.message(buf, count, datatype)?;
        let comm = mpi.comms.world.clone();
        let nobody =
            Envelope { comm, peer: Peer::Nobody, tag: None, collective: false, offloaded: false };
        mpi.complete_at_once(nobody, Status::FROM_NOBODY)
    } else if let Some(claimed) = mpi.requests.get(cookie).filter(|found| found.message.is_some()) {
        mpi.blamed = Some(claimed.envelope.comm.object.clone());
        mpi.receive_claimed(cookie, mpi.message(buf, count, datatype)?.incoming());
        cookie
    } else {
        return Err(handle.refuse_handle(Class::Request, "is not a message, or has been received"));
    };
    message.set(MESSAGE_NULL).map(|()| cookie)
}
