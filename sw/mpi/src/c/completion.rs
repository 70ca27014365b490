//! Point-to-point communication: the wait and test families.

use super::argument::Arg;
use super::constants::{REQUEST_NULL, UNDEFINED};
use super::pointer::Pointer;
use super::status::CStatus;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::request::Status;
use matchwire_driver::Cookie;
use std::ffi::c_int;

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
        list.retire_many(mpi, 0..list.cookies.len(), array_of_statuses)
    }

    communicating fn MPI_Testall(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, flag: Pointer<c_int>,
        array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::decode(mpi, array_of_requests, count.count()?)?;
        let complete = mpi.test_all(&list.active);
        flag.set(complete.into())?;
        let places = if complete { 0..list.cookies.len() } else { 0..0 };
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

    local fn MPI_Request_free(mpi, request: Pointer<c_int>) {
        let cookie = List::decode(mpi, request, 1)?.cookies[0];
        mpi.abandon(cookie.ok_or_else(|| Class::Request.error("request is MPI_REQUEST_NULL"))?);
        request.set(REQUEST_NULL)
    }
}

/// The caller's array of requests.
struct List {
    handles: Arg<Pointer<c_int>>,
    /// `None` for each `MPI_REQUEST_NULL`.
    cookies: Vec<Option<Cookie>>,
    active: Vec<Cookie>,
}

impl List {
    fn decode(mpi: &Library, handles: Arg<Pointer<c_int>>, count: usize) -> Result<Self> {
        let decode = |value| mpi.request(Arg { name: handles.name, value });
        let cookies = handles.array(count)?.into_iter().map(decode).collect::<Result<Vec<_>>>()?;
        Ok(Self { handles, active: cookies.iter().flatten().copied().collect(), cookies })
    }

    /// The places of the requests that are complete.
    fn complete(&self, mpi: &Library) -> impl Iterator<Item = usize> {
        let is_complete = |cookie| !mpi.requests.is_pending(cookie);
        (0..self.cookies.len()).filter(move |&place| self.cookies[place].is_some_and(is_complete))
    }

    fn retire(&self, mpi: &mut Library, place: usize) -> Result<Status> {
        let Some(cookie) = self.cookies[place] else { return Ok(Status::EMPTY) };
        if mpi.requests.get(cookie).is_none() {
            return Err(
                Class::Request.error(format!("{} holds a request twice", self.handles.name))
            );
        }
        self.handles.set_at(place, REQUEST_NULL)?;
        Ok(mpi.retire(cookie))
    }

    fn retire_first(
        &self,
        mpi: &mut Library,
        index: Arg<Pointer<c_int>>,
        status: Arg<Pointer<CStatus>>,
    ) -> Result {
        let place = self.complete(mpi).next();
        index.set(place.map_or(UNDEFINED, |place| place as c_int))?;
        status.report(place.map_or(Ok(Status::EMPTY), |place| self.retire(mpi, place))?)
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
        indices.set_all(&places.iter().map(|&place| place as c_int).collect::<Vec<_>>())?;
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
        let outcome = statuses.iter().try_for_each(Status::outcome);
        for (index, status) in statuses.into_iter().enumerate() {
            c_statuses.update(index, |c_status| c_status.fill(status, outcome.is_err()))?;
        }
        // A fatal error is of more use under its own class.
        outcome.map_err(|error| {
            if mpi.errors_return { Class::InStatus.error(error.message) } else { error }
        })
    }
}
