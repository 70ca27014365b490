//! `MPI_Status`.

use super::argument::Arg;
use super::constants::{ANY_SOURCE, ANY_TAG, PROC_NULL, SUCCESS};
use super::pointer::Pointer;
use crate::error::{Class, Result};
use crate::request::{Peer, Status};
use std::ffi::c_int;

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
    pub fn bytes(&self) -> usize {
        (self.count_hi_and_cancelled as usize >> 1) << 32 | self.count_lo as usize
    }

    pub fn is_cancelled(&self) -> bool {
        self.count_hi_and_cancelled & 1 == 1
    }

    /// The standard leaves `MPI_ERROR` alone unless the call as a whole has `failed`.
    pub fn fill(&mut self, status: Status, failed: bool) {
        self.count_lo = status.bytes as u32;
        self.count_hi_and_cancelled =
            ((status.bytes >> 32) << 1) as u32 | u32::from(status.cancelled);
        self.tag = status.tag.map_or(ANY_TAG, |tag| tag as c_int);
        self.source = match status.source {
            Peer::Rank(rank) => rank as c_int,
            Peer::Any => ANY_SOURCE,
            Peer::Nobody => PROC_NULL,
        };
        if failed || status.source == Peer::Any {
            self.error = status.outcome().map_or_else(|error| error.class as c_int, |()| SUCCESS);
        }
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

    /// Ends a call that completes one request.
    pub fn report(self, status: Status) -> Result {
        let outcome = status.outcome();
        self.update(0, |c_status| c_status.fill(status, outcome.is_err()))?;
        outcome
    }
}
