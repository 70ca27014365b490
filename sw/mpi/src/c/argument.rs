//! Checking integers and decoding handles. Every refusal names the parameter.

use super::constants::*;
use crate::communicator::{Comm, Communicator, SELF_ID, WORLD_ID};
use crate::datatype::Datatype;
use crate::error::{Class, Error, Result};
use crate::library::Library;
use crate::op::{AnyOp, Op};
use crate::request::{Envelope, Peer};
use matchwire_driver::Cookie;
use matchwire_spec::MAX_TAG;
use std::ffi::c_int;
use std::fmt::Display;

/// A parameter of an MPI function, under the standard's name for it.
#[derive(Clone, Copy)]
pub struct Arg<T> {
    pub name: &'static str,
    pub value: T,
}

impl Arg<c_int> {
    pub fn refuse(self, class: Class, why: impl Display) -> Error {
        class.error(format!("{}={} {why}", self.name, self.value))
    }

    pub fn refuse_handle(self, class: Class, why: impl Display) -> Error {
        class.error(format!("{}={:#x} {why}", self.name, self.value))
    }

    pub fn count(self) -> Result<usize> {
        usize::try_from(self.value).map_err(|_| self.refuse(Class::Count, "is negative"))
    }

    pub fn root(self, comm: &Communicator) -> Result<usize> {
        self.rank(comm, Class::Root)
    }

    pub fn datatype(self) -> Result<&'static Datatype> {
        Datatype::from_handle(self.value)
            .ok_or_else(|| self.refuse_handle(Class::Type, "is not a predefined datatype"))
    }

    fn rank(self, comm: &Communicator, class: Class) -> Result<usize> {
        let size = comm.size();
        let rank = usize::try_from(self.value).ok().filter(|&rank| rank < size);
        rank.ok_or_else(|| {
            self.refuse(class, format_args!("is not a rank of {comm}, whose size is {size}"))
        })
    }

    fn peer(self, comm: &Communicator) -> Result<Peer> {
        match self.value {
            PROC_NULL => Ok(Peer::Nobody),
            _ => self.rank(comm, Class::Rank).map(Peer::Rank),
        }
    }

    fn tag(self) -> Result<u32> {
        u32::try_from(self.value).ok().filter(|&tag| tag <= MAX_TAG).ok_or_else(|| {
            self.refuse(
                Class::Tag,
                format_args!("is not between 0 and MPI_TAG_UB, which is {MAX_TAG}"),
            )
        })
    }
}

/// The envelope of a send.
pub fn outgoing(comm: Comm, dest: Arg<c_int>, tag: Arg<c_int>) -> Result<Envelope> {
    Ok(Envelope { peer: dest.peer(&comm)?, tag: Some(tag.tag()?), comm, collective: false })
}

/// The envelope of a receive, which may have wildcards.
pub fn incoming(comm: Comm, source: Arg<c_int>, tag: Arg<c_int>) -> Result<Envelope> {
    let peer = if source.value == ANY_SOURCE { Peer::Any } else { source.peer(&comm)? };
    let tag = if tag.value == ANY_TAG { None } else { Some(tag.tag()?) };
    Ok(Envelope { comm, peer, tag, collective: false })
}

pub fn comm_handle(comm: &Communicator) -> c_int {
    match comm.id {
        WORLD_ID => COMM_WORLD,
        SELF_ID => COMM_SELF,
        id => COMM_BASE + id as c_int,
    }
}

pub fn request_handle(Cookie(cookie): Cookie) -> c_int {
    REQUEST_BASE + cookie as c_int
}

impl Library {
    /// From here on, this communicator's handler deals with the call's errors.
    pub fn comm(&mut self, handle: Arg<c_int>) -> Result<Comm> {
        let id = match handle.value {
            COMM_WORLD => WORLD_ID,
            COMM_SELF => SELF_ID,
            COMM_NULL => return Err(Class::Comm.error(format!("{} is MPI_COMM_NULL", handle.name))),
            other => other.wrapping_sub(COMM_BASE) as usize,
        };
        let comm = self.comms.get(id).filter(|comm| comm_handle(comm) == handle.value);
        let comm = comm.ok_or_else(|| {
            handle.refuse_handle(Class::Comm, "is not a communicator, or has been freed")
        })?;
        self.errors_return = comm.errors_return();
        Ok(comm)
    }

    pub fn any_op(&self, handle: Arg<c_int>) -> Result<AnyOp> {
        let place = |base: c_int| handle.value.wrapping_sub(base) as usize;
        let predefined = Op::ALL.get(place(OP_BASE)).map(|&(op, _)| AnyOp::Predefined(op));
        let op = predefined.or_else(|| *self.user_ops.get(place(USER_OP_BASE))?);
        op.ok_or_else(|| handle.refuse_handle(Class::Op, "is not a reduction, or has been freed"))
    }

    pub fn op(&self, handle: Arg<c_int>, datatype: &Datatype) -> Result<AnyOp> {
        match self.any_op(handle)? {
            AnyOp::Predefined(op) if !op.applies_to(datatype) => {
                let (parameter, name) = (handle.name, Op::ALL[op as usize].1);
                Err(Class::Op
                    .error(format!("{parameter}={name} does not apply to {}", datatype.name)))
            }
            op => Ok(op),
        }
    }

    /// `None` for `MPI_REQUEST_NULL`.
    pub fn request(&self, handle: Arg<c_int>) -> Result<Option<Cookie>> {
        let cookie = Cookie(handle.value.wrapping_sub(REQUEST_BASE) as u32);
        match self.requests.get(cookie) {
            _ if handle.value == REQUEST_NULL => Ok(None),
            Some(request) if !request.abandoned && request.message.is_none() => Ok(Some(cookie)),
            _ => Err(handle
                .refuse_handle(Class::Request, "is not a request, or has been completed or freed")),
        }
    }
}
