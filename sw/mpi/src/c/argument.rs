//! Checking integers and decoding handles. Every refusal names the parameter.

use super::constants::*;
use super::parameter::Count;
use super::pointer::{Choice, Pointer};
use crate::communicator::{Comm, Communicator, NamedGroup};
use crate::datatype::{Datatype, Type};
use crate::elements::Elements;
use crate::error::{Class, Error, Result};
use crate::library::Library;
use crate::object::Object;
use crate::op::{AnyOp, Op, Reducer};
use crate::request::{Envelope, Peer, Persistent, Start};
use crate::window::Window;
use matchwire_driver::Cookie;
use matchwire_runtime::Rank;
use matchwire_spec::{MAX_MESSAGE_BYTES, MAX_TAG};
use std::ffi::c_int;
use std::fmt::Display;
use std::rc::Rc;

/// A parameter of an MPI function, under the standard's name for it.
#[derive(Clone, Copy)]
pub struct Arg<T> {
    pub name: &'static str,
    pub value: T,
}

impl<T> Arg<T> {
    /// Something that the parameter leads to, under the same name.
    pub fn with<U>(self, value: U) -> Arg<U> {
        Arg { name: self.name, value }
    }
}

impl<T: Copy + Display + TryInto<usize>> Arg<T> {
    pub fn refuse(self, class: Class, why: impl Display) -> Error {
        class.error(format!("{}={} {why}", self.name, self.value))
    }

    pub fn count(self) -> Result<usize> {
        self.natural(Class::Count)
    }

    /// A number of things that are not elements.
    pub fn size(self) -> Result<usize> {
        self.natural(Class::Arg)
    }

    pub fn natural(self, class: Class) -> Result<usize> {
        self.value.try_into().map_err(|_| self.refuse(class, "is negative"))
    }

    pub fn below(self, limit: usize, class: Class) -> Result<usize> {
        let index = self.value.try_into().ok().filter(|&index| index < limit);
        index.ok_or_else(|| self.refuse(class, format_args!("is not at least 0 and below {limit}")))
    }
}

impl<T: Copy> Arg<Option<T>> {
    pub fn function(self) -> Result<T> {
        self.value.ok_or_else(|| Class::Arg.error(format!("{} is a null pointer", self.name)))
    }
}

impl Arg<c_int> {
    pub fn refuse_handle(self, class: Class, why: impl Display) -> Error {
        class.error(format!("{}={:#x} {why}", self.name, self.value))
    }

    /// What a table of handles has found.
    pub fn found<T>(self, object: Option<T>, class: Class, kind: &str) -> Result<T> {
        // MPICH's null handles are those that have only their kind's bits.
        let is_null = self.value != 0 && self.value & !HANDLE_KIND == 0;
        object.ok_or_else(|| match is_null {
            true => class.error(format!("{} is the null handle, and not {kind}", self.name)),
            false => self.refuse_handle(class, format_args!("is not {kind}, or has been freed")),
        })
    }

    pub fn is_true(self) -> bool {
        self.value != 0
    }

    /// A rank of the group that the communicator sends to.
    pub fn rank(self, comm: &Communicator, class: Class) -> Result<usize> {
        let size = comm.remote.len();
        self.below(size, class).map_err(|_| {
            self.refuse(class, format_args!("is not a rank of {comm}, whose size is {size}"))
        })
    }

    /// `None` for `MPI_PROC_NULL`.
    pub fn peer(self, comm: &Communicator) -> Result<Option<usize>> {
        (self.value != PROC_NULL).then(|| self.rank(comm, Class::Rank)).transpose()
    }

    pub fn tag(self) -> Result<u32> {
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
    let peer = dest.peer(&comm)?.map_or(Peer::Nobody, Peer::Rank);
    Ok(Envelope { peer, tag: Some(tag.tag()?), comm, collective: false, offloaded: false })
}

/// The envelope of a receive, which may have wildcards.
pub fn incoming(comm: Comm, source: Arg<c_int>, tag: Arg<c_int>) -> Result<Envelope> {
    let peer = match source.value {
        ANY_SOURCE => Peer::Any,
        _ => source.peer(&comm)?.map_or(Peer::Nobody, Peer::Rank),
    };
    let tag = if tag.value == ANY_TAG { None } else { Some(tag.tag()?) };
    Ok(Envelope { comm, peer, tag, collective: false, offloaded: false })
}

pub fn request_handle(Cookie(cookie): Cookie) -> c_int {
    REQUEST_BASE + cookie as c_int
}

pub fn cookie_of(handle: c_int) -> Cookie {
    Cookie(handle.wrapping_sub(REQUEST_BASE) as u32)
}

/// Refuses elements that one message cannot hold.
pub fn one_message(elements: Elements, count: &str) -> Result<Elements> {
    if elements.bytes() <= MAX_MESSAGE_BYTES {
        return Ok(elements);
    }
    Err(Class::Count.error(format!(
        "{count}={} makes {} bytes, but a message holds at most {MAX_MESSAGE_BYTES}; send it in parts",
        elements.count(),
        elements.bytes()
    )))
}

impl Library {
    /// From here on, this communicator's handler deals with the call's errors.
    pub fn comm(&mut self, handle: Arg<c_int>) -> Result<Comm> {
        let comm = handle.found(self.comms.get(handle.value), Class::Comm, "a communicator")?;
        self.blamed = Some(comm.object.clone());
        Ok(comm)
    }

    pub fn intracomm(&mut self, handle: Arg<c_int>) -> Result<Comm> {
        let comm = Some(self.comm(handle)?).filter(|comm| !comm.is_inter());
        comm.ok_or_else(|| handle.refuse_handle(Class::Comm, "is an intercommunicator"))
    }

    pub fn intercomm(&mut self, handle: Arg<c_int>) -> Result<Comm> {
        let comm = Some(self.comm(handle)?).filter(|comm| comm.is_inter());
        comm.ok_or_else(|| handle.refuse_handle(Class::Comm, "is not an intercommunicator"))
    }

    /// From here on, this window's handler deals with the call's errors.
    pub fn window(&mut self, handle: Arg<c_int>) -> Result<Rc<Window>> {
        let window = handle.found(self.windows.get(handle.value), Class::Win, "a window")?;
        self.blamed = Some(window.object.clone());
        Ok(window)
    }

    pub fn group(&self, handle: Arg<c_int>) -> Result<Rc<NamedGroup>> {
        let empty = (handle.value == GROUP_EMPTY).then(Rc::default);
        handle.found(empty.or_else(|| self.groups.get(handle.value)), Class::Group, "a group")
    }

    pub fn group_handle(&mut self, members: &[Rank], session: Option<&Rc<Object>>) -> c_int {
        let group = NamedGroup { members: members.into(), session: session.cloned() };
        if members.is_empty() { GROUP_EMPTY } else { self.groups.insert(|_| group) }
    }

    /// From here on, this session's handler deals with the call's errors.
    pub fn session(&mut self, handle: Arg<c_int>) -> Result<Rc<Object>> {
        let session = handle.found(self.sessions.get(handle.value), Class::Session, "a session")?;
        Ok(self.blamed.insert(Rc::clone(&session)).clone())
    }

    /// The rank in the communicator of each member of a group.
    pub fn ranks_of(&self, group: Arg<c_int>, comm: &Communicator) -> Result<Vec<usize>> {
        let rank = |wanted| comm.group().iter().position(|member| member == wanted);
        let ranks = self.group(group)?.iter().map(rank).collect::<Option<_>>();
        ranks.ok_or_else(|| group.refuse_handle(Class::Group, format_args!("is not within {comm}")))
    }

    pub fn datatype(&self, handle: Arg<c_int>) -> Result<Type> {
        handle.found(self.types.get(handle.value), Class::Type, "a datatype")
    }

    /// The type of so many elements. With none, MPICH lets it be null.
    pub fn committed(&self, handle: Arg<c_int>, count: usize) -> Result<Type> {
        if count == 0 && handle.value == DATATYPE_NULL {
            return Ok(self.types.byte());
        }
        Some(self.datatype(handle)?).filter(|datatype| datatype.committed.get()).ok_or_else(|| {
            handle.refuse_handle(Class::Type, "is not committed; call MPI_Type_commit first")
        })
    }

    pub fn elements(
        &self,
        buf: Arg<Choice>,
        count: Arg<Count>,
        datatype: Arg<c_int>,
    ) -> Result<Elements> {
        let count = count.count()?;
        buf.elements_at(0, count, self.committed(datatype, count)?)
    }

    pub fn message(
        &self,
        buf: Arg<Choice>,
        count: Arg<Count>,
        datatype: Arg<c_int>,
    ) -> Result<Elements> {
        one_message(self.elements(buf, count, datatype)?, count.name)
    }

    pub fn any_op(&self, handle: Arg<c_int>) -> Result<AnyOp> {
        let predefined = Op::ALL.get(handle.value.wrapping_sub(OP_BASE) as usize);
        let op = predefined.map(|&(op, _)| AnyOp::Predefined(op));
        let op = op.or_else(|| self.user_ops.get(handle.value).map(AnyOp::User));
        handle.found(op, Class::Op, "a reduction")
    }

    pub fn op(&self, handle: Arg<c_int>, datatype: &Datatype) -> Result<AnyOp> {
        match (self.any_op(handle)?, datatype.basic) {
            (AnyOp::Predefined(op), basic)
                if datatype.size > 0 && !basic.is_some_and(|basic| op.applies_to(&basic)) =>
            {
                let (parameter, name) = (handle.name, Op::ALL[op as usize].1);
                let elements = basic.map_or("a datatype of mixed elements", |basic| basic.name);
                Err(Class::Op.error(format!("{parameter}={name} does not apply to {elements}")))
            }
            (op, _) => Ok(op),
        }
    }

    pub fn reducer(&self, op: Arg<c_int>, datatype: Arg<c_int>) -> Result<Reducer> {
        let datatype = self.datatype(datatype)?;
        Ok(Reducer { op: self.op(op, &datatype)?, datatype })
    }

    /// Starts something, unless there is no place for its handle.
    pub fn hand_out(
        &mut self,
        request: Arg<Pointer<c_int>>,
        start: impl FnOnce(&mut Self) -> Result<Cookie>,
    ) -> Result {
        request.require()?;
        request.set(request_handle(start(self)?))?;
        self.request_indexes.note_change(request.indexed_address());
        Ok(())
    }

    pub fn hand_out_persistent(
        &mut self,
        request: Arg<Pointer<c_int>>,
        own_comm: Option<Comm>,
        start: Start,
    ) -> Result {
        let persistent = Persistent { start, active: None.into(), own_comm, partitioned: None };
        request.set(self.persistent.insert(|_| persistent))
    }
}
