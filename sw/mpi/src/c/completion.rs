//! Point-to-point communication: starting, completing, cancelling and freeing requests.

use super::argument::Arg;
use super::constants::{REQUEST_NULL, UNDEFINED};
use super::pointer::Pointer;
use super::requests::{List, active, ending};
use super::status::{CStatus, Ended};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::request_index;
use matchwire_runtime::Kept;
use std::ffi::c_int;

functions! {
    communicating fn MPI_Wait(mpi, request: Pointer<c_int>, status: Pointer<CStatus>) {
        let cookie = active(mpi, request.pointee()?)?;
        mpi.wait_all(cookie.as_slice());
        status.report(List::new(request, 1).retire(mpi, 0)?)
    }

    communicating fn MPI_Test(
        mpi, request: Pointer<c_int>, flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        let complete = active(mpi, request.pointee()?)?.is_none_or(|cookie| mpi.test(cookie));
        flag.set(complete.into())?;
        let list = List::new(request, 1);
        if complete { status.report(list.retire(mpi, 0)?) } else { list.note_fruitless(mpi) }
    }

    communicating fn MPI_Waitall(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, array_of_statuses: Pointer<CStatus>,
    ) {
        let cookies = array_of_requests.each(count.count()?, |handle| active(mpi, handle))?;
        mpi.wait_all(&cookies.into_iter().flatten().collect::<Vec<_>>());
        List::new(array_of_requests, count.count()?).retire_all(mpi, array_of_statuses)
    }

    communicating fn MPI_Testall(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, flag: Pointer<c_int>,
        array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::new(array_of_requests, count.count()?);
        test_all(mpi, list, flag, array_of_statuses)
    }

    communicating fn MPI_Waitany(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, index: Pointer<c_int>,
        status: Pointer<CStatus>,
    ) {
        let list = List::new(array_of_requests, count.count()?);
        let first = list.await_any(mpi)?;
        retire_one(mpi, list, first, index, status)
    }

    communicating fn MPI_Testany(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, index: Pointer<c_int>,
        flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        let list = List::new(array_of_requests, count.count()?);
        test_any(mpi, list, index, flag, status)
    }

    communicating fn MPI_Waitsome(
        mpi, incount: c_int, array_of_requests: Pointer<c_int>, outcount: Pointer<c_int>,
        array_of_indices: Pointer<c_int>, array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::new(array_of_requests, incount.count()?);
        list.await_any(mpi)?;
        retire_some(mpi, list, outcount, array_of_indices, array_of_statuses)
    }

    communicating fn MPI_Testsome(
        mpi, incount: c_int, array_of_requests: Pointer<c_int>, outcount: Pointer<c_int>,
        array_of_indices: Pointer<c_int>, array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::new(array_of_requests, incount.count()?);
        test_some(mpi, list, outcount, array_of_indices, array_of_statuses)
    }

    communicating fn MPI_Request_get_status(
        mpi, request: c_int, flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        let cookie = active(mpi, request)?;
        let complete = cookie.is_none_or(|cookie| mpi.test(cookie));
        flag.set(complete.into())?;
        mpi.journal.note(request.value.into());
        if !complete {
            mpi.journal.note_fruitless(false);
        }
        match cookie {
            _ if !complete => Ok(()),
            Some(cookie) => status.report(ending(mpi, cookie)),
            None => status.report(Ended::empty(true)),
        }
    }

    communicating fn MPI_Request_get_status_all(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, flag: Pointer<c_int>,
        array_of_statuses: Pointer<CStatus>,
    ) {
        test_all(mpi, List::new(array_of_requests, count.count()?).kept(), flag, array_of_statuses)
    }

    communicating fn MPI_Request_get_status_any(
        mpi, count: c_int, array_of_requests: Pointer<c_int>, index: Pointer<c_int>,
        flag: Pointer<c_int>, status: Pointer<CStatus>,
    ) {
        test_any(mpi, List::new(array_of_requests, count.count()?).kept(), index, flag, status)
    }

    communicating fn MPI_Request_get_status_some(
        mpi, incount: c_int, array_of_requests: Pointer<c_int>, outcount: Pointer<c_int>,
        array_of_indices: Pointer<c_int>, array_of_statuses: Pointer<CStatus>,
    ) {
        let list = List::new(array_of_requests, incount.count()?).kept();
        test_some(mpi, list, outcount, array_of_indices, array_of_statuses)
    }

    offloaded fn MPI_Start(mpi, request: Pointer<c_int>) {
        start(mpi, request, 0)
    }

    offloaded fn MPI_Startall(mpi, count: c_int, array_of_requests: Pointer<c_int>) {
        mpi.batch(|mpi| (0..count.count()?).try_for_each(|place| start(mpi, array_of_requests, place)))
    }

    offloaded fn MPI_Cancel(mpi, request: Pointer<c_int>) {
        let handle = request.pointee()?;
        let cookie = active(mpi, handle)?;
        let cookie = cookie.ok_or_else(|| handle.refuse_handle(Class::Request, "is not active"))?;
        let is_complete = !mpi.requests.is_pending(cookie);
        mpi.keep(Kept::Cancel);
        match mpi.requests[cookie].generalized {
            Some(generalized) => return mpi.call_back(|| generalized.cancel(is_complete)),
            None => mpi.cancel_and_await_self(cookie),
        }
        Ok(())
    }

    local fn MPI_Request_free(mpi, request: Pointer<c_int>) {
        let handle = request.pointee()?;
        let (cookie, persistent) = (active(mpi, handle)?, mpi.persistent.get(handle.value));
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

fn start(mpi: &mut Library, array: Arg<Pointer<c_int>>, place: usize) -> Result {
    let handle = array.with(array.get_at(place)?);
    let persistent = mpi.persistent.get(handle.value);
    let persistent = handle.found(persistent, Class::Request, "a persistent request")?;
    if persistent.active.get().is_some() {
        return Err(handle.refuse_handle(Class::Request, "is active; wait for it first"));
    }
    persistent.active.set(Some((persistent.start)(mpi)?));
    mpi.request_indexes.note_change(request_index::end(array.indexed_address(), place));
    Ok(())
}

#[inline]
fn test_all(
    mpi: &mut Library,
    list: List,
    flag: Arg<Pointer<c_int>>,
    statuses: Arg<Pointer<CStatus>>,
) -> Result {
    while let Some(cookie) = list.any_pending(mpi)? {
        if !mpi.test(cookie) {
            return flag.set(0).and(list.note_fruitless(mpi));
        }
    }
    flag.set(1)?;
    list.retire_all(mpi, statuses)
}

#[inline]
fn test_any(
    mpi: &mut Library,
    list: List,
    index: Arg<Pointer<c_int>>,
    flag: Arg<Pointer<c_int>>,
    status: Arg<Pointer<CStatus>>,
) -> Result {
    if list.is_unchanged(mpi)? {
        return flag.set(0).and(index.set(UNDEFINED)).and(list.note_fruitless(mpi));
    }
    let mut first = list.first_complete(mpi)?;
    let is_busy = first.is_none() && list.catch_up(mpi)?;
    if first.is_none() {
        first = list.next_complete(mpi, 0)?;
    }
    let found = first.is_some() || !is_busy;
    flag.set(found.into())?;
    match found {
        true => retire_one(mpi, list, first, index, status),
        false => index.set(UNDEFINED).and(list.note_fruitless(mpi)),
    }
}

#[inline]
fn test_some(
    mpi: &mut Library,
    list: List,
    outcount: Arg<Pointer<c_int>>,
    indices: Arg<Pointer<c_int>>,
    statuses: Arg<Pointer<CStatus>>,
) -> Result {
    if list.is_unchanged(mpi)? {
        return outcount.set(0).and(list.note_fruitless(mpi));
    }
    retire_some(mpi, list, outcount, indices, statuses)
}

/// With no place, none of the requests is active.
fn retire_one(
    mpi: &mut Library,
    list: List,
    place: Option<usize>,
    index: Arg<Pointer<c_int>>,
    status: Arg<Pointer<CStatus>>,
) -> Result {
    index.set(place.map_or(UNDEFINED, |place| place as c_int))?;
    status.report(place.map_or(Ok(list.empty()), |place| list.retire(mpi, place))?)
}

fn retire_some(
    mpi: &mut Library,
    list: List,
    count: Arg<Pointer<c_int>>,
    indices: Arg<Pointer<c_int>>,
    statuses: Arg<Pointer<CStatus>>,
) -> Result {
    let is_busy = list.catch_up(mpi)?;
    let Some(first) = list.first_complete(mpi)? else {
        return if is_busy {
            count.set(0).and(list.note_fruitless(mpi))
        } else {
            count.set(UNDEFINED)
        };
    };
    let mut places = vec![first];
    while let Some(next) = list.next_complete(mpi, places[places.len() - 1] + 1)? {
        places.push(next);
    }
    count.set(places.len() as c_int)?;
    indices.set_all(places.iter().map(|&place| place as c_int))?;
    list.retire_many(mpi, places, statuses)
}
