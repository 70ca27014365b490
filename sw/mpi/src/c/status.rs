//! `MPI_Status`, and the calls that look into one or set it.

use super::argument::Arg;
use super::constants::{ANY_SOURCE, ANY_TAG, PROC_NULL, SUCCESS, UNDEFINED};
use super::parameter::Count;
use super::pointer::{Counts, Pointer};
use crate::error::{Class, Result};
use crate::face::StatusWords;
use crate::library::Library;
use crate::request::{Peer, Status};
use std::ffi::c_int;

/// Fortran's statuses are laid out in the same way.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CStatus {
    count_lo: u32,
    /// The high bits of the count, above a bit that says the request was cancelled.
    count_hi_and_cancelled: u32,
    source: c_int,
    tag: c_int,
    error: c_int,
}

impl CStatus {
    pub fn words(&mut self) -> &mut StatusWords {
        // SAFETY: it is five integers, with no padding.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }

    fn bytes(&self) -> usize {
        (self.count_hi_and_cancelled as usize >> 1) << 32 | self.count_lo as usize
    }

    fn is_cancelled(&self) -> bool {
        self.count_hi_and_cancelled & 1 == 1
    }

    fn set(&mut self, bytes: usize, cancelled: bool) {
        self.count_lo = bytes as u32;
        self.count_hi_and_cancelled = ((bytes >> 32) << 1) as u32 | u32::from(cancelled);
    }
}

/// How a request has ended, as the program is to see it.
pub struct Ended {
    pub status: CStatus,
    pub outcome: Result,
    /// `MPI_ERROR` is to be set in any case.
    pub sets_error: bool,
}

impl From<Status> for Ended {
    fn from(ended: Status) -> Self {
        let source = match ended.source {
            Peer::Rank(rank) => rank as c_int,
            Peer::Any => ANY_SOURCE,
            Peer::Nobody => PROC_NULL,
        };
        let tag = ended.tag.map_or(ANY_TAG, |tag| tag as c_int);
        let mut status =
            CStatus { count_lo: 0, count_hi_and_cancelled: 0, source, tag, error: SUCCESS };
        status.set(ended.bytes, ended.cancelled);
        Self { status, outcome: ended.outcome(), sets_error: false }
    }
}

impl Ended {
    /// Of no active request. As in MPICH, only the calls that leave requests as they are set its error.
    pub fn empty(sets_error: bool) -> Self {
        Self { sets_error, ..Status::EMPTY.into() }
    }
}

impl Arg<Pointer<CStatus>> {
    /// For a call that looks into it.
    pub fn given(self) -> Result<CStatus> {
        if self.is_ignored() {
            return Err(Class::Arg.error("status is MPI_STATUS_IGNORE, which holds nothing"));
        }
        self.get()
    }

    /// The standard leaves `MPI_ERROR` alone, unless a call on several requests has `failed`.
    pub fn store(
        self,
        index: usize,
        Ended { status, outcome, sets_error }: &Ended,
        failed: bool,
    ) -> Result {
        if self.is_ignored() {
            return Ok(());
        }
        let error = outcome.as_ref().map_or_else(|error| error.code, |()| SUCCESS);
        let bytes = if failed || *sets_error {
            size_of::<CStatus>()
        } else {
            std::mem::offset_of!(CStatus, error)
        };
        self.set_start(index, CStatus { error, ..*status }, bytes)
    }

    /// Ends a call that completes one request.
    pub fn report(self, ended: impl Into<Ended>) -> Result {
        let ended = ended.into();
        self.store(0, &ended, false)?;
        ended.outcome
    }

    fn change(self, change: impl FnOnce(&mut CStatus)) -> Result {
        let mut status = self.given()?;
        change(&mut status);
        self.set(status)
    }
}

fn set_elements(
    mpi: &Library,
    status: Arg<Pointer<CStatus>>,
    datatype: Arg<c_int>,
    count: usize,
) -> Result {
    let bytes = mpi.datatype(datatype)?.bytes_of(count);
    status.change(|status| status.set(bytes, status.is_cancelled()))
}

/// The conversions between languages, then all other functions.
macro_rules! with_conversions {
    ($($conversion:ident)*; $($rest:tt)*) => {
        functions! {
            $(anytime fn $conversion(_, from: Pointer<CStatus>, into: Pointer<CStatus>) {
                into.given()?;
                into.set(from.given()?)
            })*
            $($rest)*
        }
    };
}

with_conversions! {
    MPI_Status_c2f MPI_Status_f2c MPI_Status_c2f08 MPI_Status_f082c MPI_Status_f2f08 MPI_Status_f082f;

    local fn MPI_Get_count[_c](mpi, status: Pointer<CStatus>, datatype: c_int, count: Counts) {
        let (bytes, size) = (status.given()?.bytes(), mpi.datatype(datatype)?.size);
        count.set(bytes.is_multiple_of(size).then(|| bytes / size.max(1)))
    }

    local fn MPI_Get_elements[_c](mpi, status: Pointer<CStatus>, datatype: c_int, count: Counts) {
        count.set(mpi.datatype(datatype)?.primitives_in(status.given()?.bytes()))
    }

    local fn MPI_Get_elements_x(mpi, status: Pointer<CStatus>, datatype: c_int, count: Pointer<i64>) {
        let elements = mpi.datatype(datatype)?.primitives_in(status.given()?.bytes());
        count.set(elements.map_or(UNDEFINED.into(), |elements| elements as i64))
    }

    local fn MPI_Status_set_elements[_c](mpi, status: Pointer<CStatus>, datatype: c_int, count: Count) {
        set_elements(mpi, status, datatype, count.count()?)
    }

    local fn MPI_Status_set_elements_x(mpi, status: Pointer<CStatus>, datatype: c_int, count: isize) {
        set_elements(mpi, status, datatype, count.count()?)
    }

    anytime fn MPI_Test_cancelled(_, status: Pointer<CStatus>, flag: Pointer<c_int>) {
        flag.set(status.given()?.is_cancelled().into())
    }

    anytime fn MPI_Status_set_cancelled(_, status: Pointer<CStatus>, flag: c_int) {
        status.change(|status| status.set(status.bytes(), flag.is_true()))
    }

    anytime fn MPI_Status_get_source(_, status: Pointer<CStatus>, source: Pointer<c_int>) {
        source.set(status.given()?.source)
    }

    anytime fn MPI_Status_get_tag(_, status: Pointer<CStatus>, tag: Pointer<c_int>) {
        tag.set(status.given()?.tag)
    }

    anytime fn MPI_Status_get_error(_, status: Pointer<CStatus>, err: Pointer<c_int>) {
        err.set(status.given()?.error)
    }

    anytime fn MPI_Status_set_source(_, status: Pointer<CStatus>, source: c_int) {
        status.change(|status| status.source = source.value)
    }

    anytime fn MPI_Status_set_tag(_, status: Pointer<CStatus>, tag: c_int) {
        status.change(|status| status.tag = tag.value)
    }

    anytime fn MPI_Status_set_error(_, status: Pointer<CStatus>, err: c_int) {
        status.change(|status| status.error = err.value)
    }
}
