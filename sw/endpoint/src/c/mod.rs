//! The functions of `matchwire.h`. Each pointer is null or valid, as that says.

mod accesses;
mod active;
mod arrivals;
mod handlers;
mod interfaces;
#[cfg(feature = "ip")]
mod ip;
mod split_c;
mod unet;

use crate::{Counts, Endpoint, Error, Node, Peer, Rights};
use accesses::{TicketOut, give};
use interfaces::{delivery, show};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

const NULL: Error = Error::Misuse("a pointer that is needed is null");

thread_local! {
    static NODE: Cell<Option<Node>> = const { Cell::new(None) };
    static LAST_ERROR: Cell<Option<Error>> = const { Cell::new(None) };
}

fn code(call: impl FnOnce() -> Result<(), Error>) -> c_int {
    let Err(error) = call() else { return 0 };
    LAST_ERROR.set(Some(error));
    if let Error::Refused(refusal) = error { refusal as c_int } else { -1 }
}

fn on(
    endpoint: Option<&mut Endpoint>,
    call: impl FnOnce(&mut Endpoint) -> Result<(), Error>,
) -> c_int {
    code(|| call(endpoint.ok_or(NULL)?))
}

/// One of the header's constants, which count from 0.
fn constant<T: Copy>(all: &[T], code: impl TryInto<usize>) -> Result<T, Error> {
    let value = code.try_into().ok().and_then(|index| all.get(index));
    value
        .copied()
        .ok_or(Error::Misuse("an argument is none of the constants that matchwire.h has for it"))
}

fn node() -> Result<Node, Error> {
    NODE.get().ok_or(Error::Misuse("call matchwire_attach first, on this thread"))
}

/// Each text is kept once, and for good, since the program may keep its address.
fn kept(text: String) -> &'static CStr {
    static TEXTS: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let text = CString::new(text).unwrap_or_default();
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    let text = texts.get(&*text).copied().unwrap_or_else(|| Box::leak(text.into()));
    texts.insert(text);
    text
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_error() -> *const c_char {
    kept(LAST_ERROR.get().map(|error| error.to_string()).unwrap_or_default()).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_attach(rank: Option<&mut c_int>, size: Option<&mut c_int>) -> c_int {
    code(|| {
        let (rank, size) = rank.zip(size).ok_or(NULL)?;
        let node = node().or_else(|_| Node::attach())?;
        (*rank, *size) = (node.rank().into(), node.size().into());
        NODE.set(Some(node));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_barrier() -> c_int {
    code(|| node().map(|node| node.barrier()))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_detach() -> c_int {
    code(|| node().map(|node| node.detach()).map(|()| NODE.set(None)))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_open(
    number: u8,
    bytes: usize,
    endpoint: Option<&mut *mut Endpoint>,
    segment: Option<&mut *mut c_void>,
) -> c_int {
    code(|| {
        let (endpoint, size) =
            (endpoint.ok_or(NULL)?, Some(bytes).filter(|&bytes| bytes != usize::MAX));
        let node = node()?;
        if size.is_none() {
            // SAFETY: its offsets are then pointers, which `matchwire.h` requires to be valid.
            unsafe { node.launcher.allow_any_address() };
        }
        let opened = Endpoint::open(&node, number, size)?;
        show(opened.segment(), segment);
        *endpoint = Box::into_raw(opened.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_close(endpoint: Option<Box<Endpoint>>) -> c_int {
    code(|| endpoint.ok_or(NULL)?.close())
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_connect(endpoint: Option<&mut Endpoint>, peer: Peer) -> c_int {
    on(endpoint, |endpoint| endpoint.connect(peer))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_disconnect(endpoint: Option<&mut Endpoint>, peer: Peer) -> c_int {
    on(endpoint, |endpoint| endpoint.disconnect(peer))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_expose(
    endpoint: Option<&mut Endpoint>,
    slot: u8,
    offset: usize,
    bytes: usize,
    key: u32,
    rights: c_int,
) -> c_int {
    on(endpoint, |endpoint| {
        let rights =
            constant(&[Rights::None, Rights::Read, Rights::Write, Rights::ReadWrite], rights)?;
        endpoint.expose(slot, offset..offset.saturating_add(bytes), key, rights)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_set_register(
    endpoint: Option<&mut Endpoint>,
    slot: u8,
    register: u8,
    value: u32,
) -> c_int {
    on(endpoint, |endpoint| endpoint.set_register(slot, register, value))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_open_queue(
    endpoint: Option<&mut Endpoint>,
    queue: u8,
    capacity: usize,
    interrupting: c_int,
) -> c_int {
    on(endpoint, |endpoint| endpoint.open_queue(queue, capacity, delivery(interrupting)))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_give_buffer(
    endpoint: Option<&mut Endpoint>,
    offset: usize,
    ticket: TicketOut,
) -> c_int {
    on(endpoint, |endpoint| give(endpoint.give_buffer(offset), ticket))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_moderate(
    endpoint: Option<&mut Endpoint>,
    arrivals: u8,
    delay_ns: u64,
) -> c_int {
    on(endpoint, |endpoint| endpoint.moderate(arrivals, Duration::from_nanos(delay_ns)))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_count(
    endpoint: Option<&mut Endpoint>,
    counts: Option<&mut Counts>,
) -> c_int {
    on(endpoint, |endpoint| counts.map(|counts| *counts = endpoint.counts()).ok_or(NULL))
}
