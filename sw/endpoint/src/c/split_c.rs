//! The functions of `matchwire_split_c.h`.

use super::accesses::{data, landing};
use super::interfaces::{HandleOut, close, open, show, with};
use crate::split_c::{Global, SplitC};
use std::ffi::{c_int, c_void};

#[unsafe(no_mangle)]
extern "C" fn matchwire_split_c_open(
    number: u8,
    bytes: usize,
    space: HandleOut<SplitC>,
    segment: HandleOut<c_void>,
) -> c_int {
    open(space, |node| {
        SplitC::new(node.open(number, bytes)?).inspect(|space| show(space.local(), segment))
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_split_c_close(space: Option<Box<SplitC>>) -> c_int {
    close(space, SplitC::sync)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_split_c_put(
    space: Option<&mut SplitC>,
    to: Global,
    start: *const u8,
    bytes: usize,
) -> c_int {
    with(space, |space| {
        // SAFETY: the caller passes its data.
        let data = unsafe { data(space.local(), start, bytes) }?;
        space.put(to, data)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_split_c_get(
    space: Option<&mut SplitC>,
    from: Global,
    into: *mut u8,
    bytes: usize,
) -> c_int {
    with(space, |space| space.get(from, landing(space.local(), into, bytes)?))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_split_c_sync(space: Option<&mut SplitC>) -> c_int {
    with(space, SplitC::sync)
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_split_c_barrier(space: Option<&mut SplitC>) -> c_int {
    with(space, SplitC::barrier)
}
