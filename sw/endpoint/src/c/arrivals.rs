//! Polling, blocking and interrupts.

use super::accesses::in_segment;
use super::{NULL, constant, on};
use crate::{Arrival, Endpoint, Error, Peer, SHORT_MESSAGE_BYTES};
use std::ffi::{c_int, c_void};
use std::time::Duration;

#[repr(C)]
struct CArrival {
    kind: c_int,
    from: Peer,
    slot: u8,
    register: u8,
    offset: usize,
    bytes: usize,
    value: u64,
    short_message: [u8; SHORT_MESSAGE_BYTES],
}

type Way = fn(&mut Endpoint, u8) -> Result<Option<Arrival>, Error>;
const WAYS: [Way; 3] = [
    Endpoint::poll,
    |endpoint, queue| endpoint.receive(queue).map(Some),
    |endpoint, queue| endpoint.block(queue).map(Some),
];

#[unsafe(no_mangle)]
extern "C" fn matchwire_receive(
    endpoint: Option<&mut Endpoint>,
    queue: u8,
    how: c_int,
    out: Option<&mut CArrival>,
) -> c_int {
    on(endpoint, |endpoint| {
        let out = out.ok_or(NULL)?;
        out.kind = 0;
        if let Some(arrival) = constant(&WAYS, how)?(endpoint, queue)? {
            let Arrival { kind, from, slot, register, range, value, short_message } = arrival;
            let (kind, offset, bytes) = (1 + kind as c_int, range.start, range.len());
            *out = CArrival { kind, from, slot, register, offset, bytes, value, short_message };
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_await_change(
    endpoint: Option<&mut Endpoint>,
    word: *const u64,
    seen: u64,
) -> c_int {
    on(endpoint, |endpoint| {
        let word = in_segment(endpoint, word, 8).filter(|_| word.is_aligned());
        let word = word.ok_or(Error::Misuse("wait on an aligned word of the segment"))?;
        endpoint.await_change(word.start, seen);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_compute(
    endpoint: Option<&mut Endpoint>,
    ns: u64,
    handler: Option<extern "C" fn(&mut Endpoint, *mut c_void)>,
    argument: *mut c_void,
) -> c_int {
    on(endpoint, |endpoint| {
        let handler = handler.ok_or(NULL)?;
        endpoint.compute(Duration::from_nanos(ns), |endpoint| {
            handler(endpoint, argument);
            Ok(())
        })
    })
}
