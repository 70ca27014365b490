//! The program's handles to requests, alone or in arrays.

use super::argument::{Arg, cookie_of};
use super::constants::REQUEST_NULL;
use super::pointer::Pointer;
use super::status::{CStatus, Ended};
use crate::error::{Class, Result};
use crate::handler::Reaction;
use crate::library::Library;
use crate::request_index::{self, RequestIndex};
use matchwire_driver::Cookie;
use std::ffi::c_int;
use std::time::Duration;

/// A longer array has an index. One of this length is read whole in each call.
const SHORT_LIST: usize = 128;

/// `None` for `MPI_REQUEST_NULL`, and for a persistent request that is not active.
#[inline]
pub fn active(mpi: &Library, handle: Arg<c_int>) -> Result<Option<Cookie>> {
    let cookie = cookie_of(handle.value);
    match mpi.requests.get(cookie) {
        Some(request) if !request.abandoned && request.message.is_none() => Ok(Some(cookie)),
        _ if handle.value == REQUEST_NULL => Ok(None),
        _ => active_persistent(mpi, handle),
    }
}

fn active_persistent(mpi: &Library, handle: Arg<c_int>) -> Result<Option<Cookie>> {
    let why = "is not a request, or has been completed or freed";
    let persistent = mpi.persistent.get(handle.value);
    Ok(persistent.ok_or_else(|| handle.refuse_handle(Class::Request, why))?.active.get())
}

/// Of a complete request. If it failed, its communicator handles the call's error.
pub fn ending(mpi: &mut Library, cookie: Cookie) -> Ended {
    let request = &mpi.requests[cookie];
    let mut ended = Ended::from(request.status.expect("a complete request"));
    if ended.outcome.is_err() {
        mpi.blamed = Some(request.envelope.comm.object.clone());
    }
    if let Some((error, object)) = request.failure.as_deref().cloned() {
        (ended.outcome, mpi.blamed) = (Err(error), Some(object));
    }
    if let Some(generalized) = request.generalized {
        ended.outcome = mpi.call_back(|| generalized.query(ended.status.words()));
    }
    ended
}

/// The caller's array of requests.
#[derive(Clone, Copy)]
pub struct List {
    array: Arg<Pointer<c_int>>,
    count: usize,
    /// The call only looks, and the requests stay as they are.
    is_kept: bool,
}

impl List {
    pub fn new(array: Arg<Pointer<c_int>>, count: usize) -> Self {
        Self { array, count, is_kept: false }
    }

    pub fn kept(self) -> Self {
        Self { is_kept: true, ..self }
    }

    pub fn any_pending(self, mpi: &mut Library) -> Result<Option<Cookie>> {
        for place in self.places_from_cursor(mpi) {
            if let Some(cookie) = self.at(mpi, place)?.filter(|&at| mpi.requests.is_pending(at)) {
                if let Some(request_index) = self.request_index(mpi) {
                    request_index.cursor = place;
                }
                return Ok(Some(cookie));
            }
        }
        Ok(None)
    }

    /// The quick way through a loop of tests: a short list's active requests are all pending, and
    /// the card has no news.
    #[inline]
    pub fn is_unchanged(self, mpi: &mut Library) -> Result<bool> {
        let mut first = None;
        for place in (0..self.count).take_while(|_| !self.is_long()) {
            match self.at(mpi, place)? {
                Some(cookie) if !mpi.requests.is_pending(cookie) => return Ok(false),
                cookie => first = first.or(cookie),
            }
        }
        Ok(first.is_some_and(|cookie| !mpi.poll_for(cookie)))
    }

    /// Takes every completion that there is by now, if any request is pending. Says whether one was.
    pub fn catch_up(self, mpi: &mut Library) -> Result<bool> {
        let Some(pending) = self.any_pending(mpi)? else {
            return self.read_whole(mpi).map(|()| false);
        };
        mpi.now_and_then(|| mpi.announce([pending]));
        mpi.take_completions();
        Ok(true)
    }

    /// The place of a complete request, or `None` if no request is active.
    pub fn await_any(self, mpi: &mut Library) -> Result<Option<usize>> {
        if let Some(place) = self.first_complete(mpi)? {
            return Ok(Some(place));
        }
        if self.any_pending(mpi)?.is_none() {
            self.read_whole(mpi)?;
            return self.next_complete(mpi, 0);
        }
        let places = self.places_from_cursor(mpi).take(SHORT_LIST);
        mpi.announce(places.filter_map(|place| self.at(mpi, place).ok()?));
        // The program may have copied in a handle that the index misses. Reading the array is put
        // off for about as long as it takes, and is spared if a request completes meanwhile.
        let mut timeout = self.is_long().then(|| Duration::from_nanos(self.count as u64));
        loop {
            match &mut timeout {
                None => mpi.await_completion(),
                Some(left) if !left.is_zero() => mpi.await_completion_within(left),
                Some(_) => {
                    self.read_whole(mpi)?;
                    timeout = None;
                }
            }
            if let Some(place) = self.next_complete(mpi, 0)? {
                return Ok(Some(place));
            }
        }
    }

    /// A call's first look for a complete request.
    pub fn first_complete(self, mpi: &mut Library) -> Result<Option<usize>> {
        if self.is_long()
            && mpi.request_indexes.is_due(
                self.array.indexed_address(),
                self.count,
                mpi.platform.elapsed(),
            )
        {
            self.read_whole(mpi)?;
        }
        self.next_complete(mpi, 0)
    }

    pub fn next_complete(self, mpi: &mut Library, mut place: usize) -> Result<Option<usize>> {
        while place < self.count {
            if let Some(request_index) = self.request_index(mpi) {
                let Some(&changed) = request_index.changed.range(place..).next() else { break };
                place = changed;
            }
            if self.is_complete(mpi, place)? {
                return Ok(Some(place));
            }
            self.request_index(mpi).map(|request_index| request_index.changed.remove(&place));
            place += 1;
        }
        Ok(None)
    }

    /// For a test that has found nothing: a recording keeps what it was waiting for.
    #[inline]
    pub fn note_fruitless(self, mpi: &mut Library) -> Result {
        if !mpi.journal.is_recording() {
            return Ok(());
        }
        mpi.journal.note_fruitless(false);
        for place in self.places_from_cursor(mpi).take(SHORT_LIST) {
            if self.at(mpi, place)?.is_some_and(|cookie| mpi.requests.is_pending(cookie)) {
                mpi.journal.note(self.array.get_at(place)?.into());
            }
        }
        Ok(())
    }

    pub fn retire(self, mpi: &mut Library, place: usize) -> Result<Ended> {
        let Some(cookie) = self.at(mpi, place)? else { return Ok(self.empty()) };
        let handle = self.array.get_at(place)?;
        mpi.journal.note(handle.into());
        if self.is_kept {
            return Ok(ending(mpi, cookie));
        }
        match mpi.persistent.get(handle) {
            Some(persistent) => persistent.active.set(None),
            None => self.array.set_at(place, REQUEST_NULL)?,
        }
        let mut ended = ending(mpi, cookie);
        if let Some(generalized) = mpi.remove_ended(cookie).generalized {
            ended.outcome = mpi.call_back(|| generalized.free()).and(ended.outcome);
        }
        Ok(ended)
    }

    pub fn empty(self) -> Ended {
        Ended::empty(self.is_kept)
    }

    pub fn retire_all(self, mpi: &mut Library, statuses: Arg<Pointer<CStatus>>) -> Result {
        mpi.request_indexes.forget(self.array.indexed_address());
        self.retire_many(mpi, 0..self.count, statuses)
    }

    pub fn retire_many(
        self,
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
        outcome.map_err(|error| match mpi.reaction() {
            Reaction::Abort => error,
            _ => Class::InStatus.error(error.message),
        })
    }

    #[inline(always)]
    fn at(self, mpi: &Library, place: usize) -> Result<Option<Cookie>> {
        active(mpi, self.array.with(self.array.get_at(place)?))
    }

    /// In a long list, a request that is still pending will tell the index when it completes.
    #[inline]
    fn is_complete(self, mpi: &mut Library, place: usize) -> Result<bool> {
        let Some(cookie) = self.at(mpi, place)? else { return Ok(false) };
        let request = &mut mpi.requests[cookie];
        if self.is_long() {
            request.handle_at = Some(request_index::end(self.array.indexed_address(), place));
        }
        Ok(!request.is_pending())
    }

    /// Brings the index, if there is one, up to date with whatever the program has done.
    fn read_whole(self, mpi: &mut Library) -> Result {
        for place in (0..self.count).take_while(|_| self.is_long()) {
            if self.is_complete(mpi, place)? {
                self.request_index(mpi).map(|request_index| request_index.changed.insert(place));
            }
        }
        Ok(())
    }

    fn places_from_cursor(self, mpi: &mut Library) -> impl Iterator<Item = usize> + use<> {
        let cursor = self.request_index(mpi).map_or(0, |request_index| request_index.cursor);
        (cursor..self.count).chain(0..cursor)
    }

    #[inline]
    fn request_index(self, mpi: &mut Library) -> Option<&mut RequestIndex> {
        self.is_long().then(|| mpi.request_indexes.of(self.array.indexed_address(), self.count))
    }

    fn is_long(self) -> bool {
        self.count > SHORT_LIST
    }
}
