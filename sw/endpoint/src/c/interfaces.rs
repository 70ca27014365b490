//! What the C functions of all the interfaces share: giving out a handle, using it and closing it.

use super::{NULL, code, node};
use crate::{Delivery, Error, Node, Segment};
use std::ffi::{c_int, c_void};

pub type HandleOut<'a, T> = Option<&'a mut *mut T>;

/// The card is out of reach after a detach or `MPI_Finalize`, and tasks belong to one thread.
pub fn attached() -> Result<Node, Error> {
    let too_late = Error::Misuse("this process has left its job; do this before MPI_Finalize");
    Some(node()?).filter(|node| node.launcher.is_in_job()).ok_or(too_late)
}

pub fn open<T>(out: HandleOut<T>, make: impl FnOnce(&Node) -> Result<T, Error>) -> c_int {
    code(|| {
        let out = out.ok_or(NULL)?;
        *out = Box::into_raw(make(&attached()?)?.into());
        Ok(())
    })
}

pub fn with<T>(handle: Option<T>, call: impl FnOnce(T) -> Result<(), Error>) -> c_int {
    code(|| {
        let handle = handle.ok_or(NULL)?;
        attached().and_then(|_| call(handle))
    })
}

/// Frees it, even if `finish` fails. Leaving the job has finished it already.
pub fn close<T>(handle: Option<Box<T>>, finish: impl FnOnce(&mut T) -> Result<(), Error>) -> c_int {
    code(|| {
        let mut handle = handle.ok_or(NULL)?;
        if attached().is_ok() { finish(&mut handle) } else { Ok(()) }
    })
}

pub fn show(segment: Segment, out: HandleOut<c_void>) {
    if let Some(out) = out {
        *out = segment.start as *mut c_void;
    }
}

pub fn delivery(interrupting: c_int) -> Delivery {
    if interrupting == 0 { Delivery::Polled } else { Delivery::Interrupting }
}
