//! Point-to-point communication: probe and cancel.

use super::argument::{Arg, incoming, request_handle};
use super::constants::{MESSAGE_NO_PROC, MESSAGE_NULL, REQUEST_BASE};
use super::pointer::{Choice, Pointer};
use super::status::CStatus;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::probe::Patience;
use crate::request::{Envelope, Peer, Status};
use matchwire_driver::Cookie;
use std::ffi::c_int;

functions! {
    communicating fn MPI_Probe(mpi, source: c_int, tag: c_int, comm: c_int, status: Pointer<CStatus>) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        status.require()?;
        mpi.probe(envelope, Patience::Waits).map_or(Ok(()), |found| status.report(found))
    }

    communicating fn MPI_Iprobe(
        mpi, source: c_int, tag: c_int, comm: c_int, flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        status.require()?;
        let found = mpi.probe(envelope, Patience::Returns);
        flag.set(found.is_some().into())?;
        found.map_or(Ok(()), |found| status.report(found))
    }

    communicating fn MPI_Mprobe(
        mpi, source: c_int, tag: c_int, comm: c_int, message: Pointer<c_int>,
        status: Pointer<CStatus>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        claim(mpi, envelope, Patience::Waits, message, status).map(drop)
    }

    communicating fn MPI_Improbe(
        mpi, source: c_int, tag: c_int, comm: c_int, flag: Pointer<c_int>, message: Pointer<c_int>,
        status: Pointer<CStatus>,
    ) {
        let envelope = incoming(mpi.comm(comm)?, source, tag)?;
        flag.require()?;
        flag.set(claim(mpi, envelope, Patience::Returns, message, status)?.into())
    }

    communicating fn MPI_Mrecv(
        mpi, buf: Choice, count: c_int, datatype: c_int, message: Pointer<c_int>,
        status: Pointer<CStatus>,
    ) {
        status.require()?;
        let cookie = receive(mpi, buf, count, datatype, message)?;
        status.report(mpi.wait(cookie))
    }

    communicating fn MPI_Imrecv(
        mpi, buf: Choice, count: c_int, datatype: c_int, message: Pointer<c_int>,
        request: Pointer<c_int>,
    ) {
        request.require()?;
        request.set(request_handle(receive(mpi, buf, count, datatype, message)?))
    }

    communicating fn MPI_Cancel(mpi, request: Pointer<c_int>) {
        let cookie = mpi.request(Arg { name: request.name, value: request.get()? })?;
        mpi.cancel(cookie.ok_or_else(|| Class::Request.error("request is MPI_REQUEST_NULL"))?);
        Ok(())
    }

    anytime fn MPI_Test_cancelled(_, status: Pointer<CStatus>, flag: Pointer<c_int>) {
        flag.set(status.given()?.is_cancelled().into())
    }
}

/// Says whether there was a message. The pointers are checked first, so that none can be lost.
fn claim(
    mpi: &mut Library,
    envelope: Envelope,
    patience: Patience,
    message: Arg<Pointer<c_int>>,
    status: Arg<Pointer<CStatus>>,
) -> Result<bool> {
    status.require()?;
    message.set(MESSAGE_NULL)?;
    let Some((found, cookie)) = mpi.claim(envelope, patience) else { return Ok(false) };
    message.set(cookie.map_or(MESSAGE_NO_PROC, request_handle))?;
    status.report(found).map(|()| true)
}

fn receive(
    mpi: &mut Library,
    buf: Arg<Choice>,
    count: Arg<c_int>,
    datatype: Arg<c_int>,
    message: Arg<Pointer<c_int>>,
) -> Result<Cookie> {
    let handle = Arg { name: message.name, value: message.get()? };
    let cookie = Cookie(handle.value.wrapping_sub(REQUEST_BASE) as u32);
    let cookie = if handle.value == MESSAGE_NO_PROC {
        buf.elements(count, datatype)?;
        let comm = mpi.comms.world.clone();
        let nobody = Envelope { comm, peer: Peer::Nobody, tag: None, collective: false };
        mpi.complete_at_once(nobody, Status::FROM_NOBODY)
    } else if let Some(claimed) = mpi.requests.get(cookie).filter(|found| found.message.is_some()) {
        mpi.errors_return = claimed.envelope.comm.errors_return();
        mpi.receive_claimed(cookie, buf.elements(count, datatype)?);
        cookie
    } else {
        return Err(handle.refuse_handle(Class::Request, "is not a message, or has been received"));
    };
    message.set(MESSAGE_NULL).map(|()| cookie)
}
