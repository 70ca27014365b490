//! Point-to-point communication: starting, completing, cancelling and freeing requests.

use super::argument::{Arg, cookie_of};
use super::constants::{REQUEST_NULL, UNDEFINED};
use super::pointer::Pointer;
use super::status::{CStatus, Ended};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::request::{Persistent, Status};
use matchwire_driver::Cookie;
use std::ffi::c_int;
use std::rc::Rc;

functions! {
    communicating fn MPI_Wait(mpi, request: Pointer<c_int>, status: Pointer<CStatus>) {
        let list = List::decode(mpi, request, 1)?;
        mpi.wait_all(&list.active);
        status.report(list.retire(mpi, 0)?)
    }

    communicating fn MPI_Test(
        mpi, request: Pointer<c_int>, flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        let list = List::decode(mpi, request, 1)?;
        let complete = mpi.test_all(&list.active);
        flag.set(complete.into())?;
        if complete { status.report(list.retire(mpi, 0)?) } else { Ok(()) }
    }

    communicating fn MPI_Waitall(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::decode(mpi, array_of_requests, count.count()?)?;
        mpi.wait_all(&list.active);
        list.retire_many(mpi, 0..list.handles.len(), array_of_statuses)
    }

    communicating fn MPI_Testall(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, flag: Pointer<c_int>,
        array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::decode(mpi, array_of_requests, count.count()?)?;
        let complete = mpi.test_all(&list.active);
        flag.set(complete.into())?;
        let places = if complete { 0..list.handles.len() } else { 0..0 };
        list.retire_many(mpi, places, array_of_statuses)
    }

    communicating fn MPI_Waitany(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, index: Pointer<c_int>,
        status: Pointer<CStatus>,
    ) {
        let list = List::decode(mpi, array_of_requests, count.count()?)?;
        mpi.wait_any(&list.active);
        list.retire_first(mpi, index, status)
    }

    communicating fn MPI_Testany(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, index: Pointer<c_int>,
        flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        let list = List::decode(mpi, array_of_requests, count.count()?)?;
        if list.complete(mpi).next().is_none() {
            mpi.catch_up(&list.active);
        }
        let found = list.active.is_empty() || list.complete(mpi).next().is_some();
        flag.set(found.into())?;
        if found { list.retire_first(mpi, index, status) } else { index.set(UNDEFINED) }
    }

    communicating fn MPI_Waitsome(
        mpi, incount: c_int, array_of_requests: Pointer<c_int>, outcount: Pointer<c_int>,
        array_of_indices: Pointer<c_int>, array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::decode(mpi, array_of_requests, incount.count()?)?;
        mpi.wait_any(&list.active);
        list.retire_some(mpi, outcount, array_of_indices, array_of_statuses)
    }

    communicating fn MPI_Testsome(
        mpi, incount: c_int, array_of_requests: Pointer<c_int>, outcount: Pointer<c_int>,
        array_of_indices: Pointer<c_int>, array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::decode(mpi, array_of_requests, incount.count()?)?;
        list.retire_some(mpi, outcount, array_of_indices, array_of_statuses)
    }

    communicating fn MPI_Request_get_status(
        mpi, request: c_int, flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        let cookie = Handle::decode(mpi, request)?.cookie;
        let complete = mpi.test_all(cookie.as_slice());
        flag.set(complete.into())?;
        match cookie {
            _ if !complete => Ok(()),
            Some(cookie) => status.report(ending(mpi, cookie)),
            None => status.report(Status::EMPTY),
        }
    }

    offloaded fn MPI_Start(mpi, request: Pointer<c_int>) {
        start(mpi, request.pointee()?)
    }

    offloaded fn MPI_Startall(mpi, count: c_int, array_of_requests: Pointer<c_int>) {
        array_of_requests.each(count.count()?, |request| start(mpi, request)).map(drop)
    }

    offloaded fn MPI_Cancel(mpi, request: Pointer<c_int>) {
        let handle = request.pointee()?;
        let cookie = Handle::decode(mpi, handle)?.cookie;
        let cookie = cookie.ok_or_else(|| handle.refuse_handle(Class::Request, "is not active"))?;
        let is_complete = !mpi.requests.is_pending(cookie);
        match mpi.requests[cookie].generalized {
            Some(generalized) => return mpi.call_back(|| generalized.cancel(is_complete)),
            None => mpi.cancel(cookie),
        }
        Ok(())
    }

    local fn MPI_Request_free(mpi, request: Pointer<c_int>) {
        let handle = request.pointee()?;
        let Handle { cookie, persistent } = Handle::decode(mpi, handle)?;
        handle.found((handle.value != REQUEST_NULL).then_some(()), Class::Request, "a request")?;
        request.set(REQUEST_NULL)?;
        mpi.persistent.release(handle.value);
        if let Some(comm) = persistent.as_ref().and_then(|persistent| persistent.own_comm.as_ref()) {
            mpi.free_comm(comm);
        }
        let Some(cookie) = cookie else { return Ok(()) };
        let finished = mpi.requests[cookie].generalized.filter(|_| !mpi.requests.is_pending(cookie));
        mpi.abandon(cookie);
        finished.map_or(Ok(()), |generalized| mpi.call_back(|| generalized.free()))
    }
}

fn start(mpi: &mut Library, handle: Arg<c_int>) -> Result {
    let persistent = mpi.persistent.get(handle.value);
    let persistent = handle.found(persistent, Class::Request, "a persistent request")?;
    if persistent.active.get().is_some() {
        return Err(handle.refuse_handle(Class::Request, "is active; wait for it first"));
    }
    persistent.active.set(Some((persistent.start)(mpi)?));
    Ok(())
}

/// Of a complete request. If it failed, its communicator handles the call's error.
fn ending(mpi: &mut Library, cookie: Cookie) -> Ended {
    let request = &mpi.requests[cookie];
    let mut ended = Ended::from(request.status.expect("a complete request"));
    if ended.outcome.is_err() {
        mpi.blamed = Some(request.envelope.comm.object.clone());
    }
    if let Some(generalized) = request.generalized {
        ended.outcome = mpi.call_back(|| generalized.query(&mut ended.status));
    }
    ended
}

/// What an `MPI_Request` stands for.
struct Handle {
    /// `None` for `MPI_REQUEST_NULL`, and for a persistent request that is not active.
    cookie: Option<Cookie>,
    persistent: Option<Rc<Persistent>>,
}

impl Handle {
    fn decode(mpi: &Library, handle: Arg<c_int>) -> Result<Self> {
        let (persistent, cookie) = (mpi.persistent.get(handle.value), cookie_of(handle.value));
        let cookie = match (&persistent, mpi.requests.get(cookie)) {
            (Some(persistent), _) => persistent.active.get(),
            (_, Some(request)) if !request.abandoned && request.message.is_none() => Some(cookie),
            _ if handle.value == REQUEST_NULL => None,
            _ => {
                let why = "is not a request, or has been completed or freed";
                return Err(handle.refuse_handle(Class::Request, why));
            }
        };
        Ok(Self { cookie, persistent })
    }
}

/// The caller's array of requests.
struct List {
    array: Arg<Pointer<c_int>>,
    handles: Vec<Handle>,
    active: Vec<Cookie>,
}

impl List {
    fn decode(mpi: &Library, array: Arg<Pointer<c_int>>, count: usize) -> Result<Self> {
        let handles = array.each(count, |handle| Handle::decode(mpi, handle))?;
        Ok(Self {
            array,
            active: handles.iter().filter_map(|handle| handle.cookie).collect(),
            handles,
        })
    }

    /// The places of the requests that are complete.
    fn complete(&self, mpi: &Library) -> impl Iterator<Item = usize> {
        let is_complete = |cookie| !mpi.requests.is_pending(cookie);
        (0..self.handles.len()).filter(move |&at| self.handles[at].cookie.is_some_and(is_complete))
    }

    fn retire(&self, mpi: &mut Library, place: usize) -> Result<Ended> {
        let Handle { cookie: Some(cookie), ref persistent } = self.handles[place] else {
            return Ok(Status::EMPTY.into());
        };
        if mpi.requests.get(cookie).is_none() {
            return Err(Class::Request.error(format!("{} holds a request twice", self.array.name)));
        }
        match persistent {
            Some(persistent) => persistent.active.set(None),
            None => self.array.set_at(place, REQUEST_NULL)?,
        }
        let mut ended = ending(mpi, cookie);
        if let Some(generalized) = mpi.requests.remove(cookie).generalized {
            ended.outcome = mpi.call_back(|| generalized.free()).and(ended.outcome);
        }
        Ok(ended)
    }

    fn retire_first(
        &self,
        mpi: &mut Library,
        index: Arg<Pointer<c_int>>,
        status: Arg<Pointer<CStatus>>,
    ) -> Result {
        let place = self.complete(mpi).next();
        index.set(place.map_or(UNDEFINED, |place| place as c_int))?;
        status.report(place.map_or(Ok(Status::EMPTY.into()), |place| self.retire(mpi, place))?)
    }

    fn retire_some(
        &self,
        mpi: &mut Library,
        count: Arg<Pointer<c_int>>,
        indices: Arg<Pointer<c_int>>,
        statuses: Arg<Pointer<CStatus>>,
    ) -> Result {
        mpi.catch_up(&self.active);
        let places: Vec<_> = self.complete(mpi).collect();
        count.set(if self.active.is_empty() { UNDEFINED } else { places.len() as c_int })?;
        indices.set_all(places.iter().map(|&place| place as c_int))?;
        self.retire_many(mpi, places, statuses)
    }

    fn retire_many(
        &self,
        mpi: &mut Library,
        places: impl IntoIterator<Item = usize>,
        c_statuses: Arg<Pointer<CStatus>>,
    ) -> Result {
        let statuses = places.into_iter().map(|place| self.retire(mpi, place));
        let statuses = statuses.collect::<Result<Vec<_>>>()?;
        let outcome = statuses.iter().try_for_each(|ended| ended.outcome.clone());
        for (index, ended) in statuses.iter().enumerate() {
            c_statuses.store(index, ended, outcome.is_err())?;
        }
        // A fatal error is of more use under its own class.
        outcome.map_err(|error| {
            if mpi.errors_are_fatal() { error } else { Class::InStatus.error(error.message) }
        })
    }
}
