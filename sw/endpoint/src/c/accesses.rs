//! The four primitives, and their tickets.

use super::{NULL, constant, on};
use crate::{Data, Endpoint, Error, Peer, Place, Refusal, Segment, Ticket};
use matchwire_driver::Update;
use matchwire_spec::{Addressing, Atomic, Element};
use std::ffi::c_int;
use std::ops::Range;

pub type TicketOut<'a> = Option<&'a mut *mut Ticket<u64>>;

#[repr(C)]
struct CPlace {
    peer: Peer,
    slot: u8,
    addressing: u8,
    register: u8,
    queue: u8,
    key: u32,
    advance: u32,
    tag: u32,
    offset: usize,
}

fn place(given: Option<&CPlace>) -> Result<Place, Error> {
    let &CPlace { peer, slot, addressing, register, queue, key, advance, tag, offset } =
        given.ok_or(NULL)?;
    let (addressing, queue) =
        (constant(Addressing::ALL, addressing)?, (queue > 0).then_some(queue));
    Ok(Place { peer, slot, key, offset, addressing, register, advance, queue, tag })
}

pub fn give<T>(ticket: Result<Ticket<T>, Error>, out: TicketOut) -> Result<(), Error> {
    let ticket = ticket?;
    if let Some(out) = out {
        *out = Box::into_raw(ticket.giving().into());
    }
    Ok(())
}

/// The part of the segment that a pointer names, if it is one.
pub fn in_segment<T>(endpoint: &Endpoint, start: *const T, bytes: usize) -> Option<Range<usize>> {
    part_of(endpoint.segment(), start, bytes)
}

fn part_of<T>(segment: Segment, start: *const T, bytes: usize) -> Option<Range<usize>> {
    let offset = (start as usize).checked_sub(segment.start as usize)?;
    Some(offset..offset.checked_add(bytes)?).filter(|part| !start.is_null() && segment.holds(part))
}

/// Where a read is to put its bytes.
pub fn landing(segment: Segment, into: *mut u8, bytes: usize) -> Result<Range<usize>, Error> {
    part_of(segment, into, bytes).ok_or(Error::Misuse("`into` must lie in the endpoint's segment"))
}

/// # Safety
/// `start` is null, or has so many bytes for the life of the result.
pub unsafe fn data<'a>(
    segment: Segment,
    start: *const u8,
    bytes: usize,
) -> Result<Data<'a>, Error> {
    match part_of(segment, start, bytes) {
        Some(part) => Ok(Data::Segment(part)),
        None if bytes == 0 => Ok(Data::Bytes(&[])),
        None if start.is_null() => Err(NULL),
        // It starts in the segment and runs past its end, or is longer than any memory.
        None if part_of(segment, start, 1).is_some() || bytes > crate::place::LAST_OFFSET => {
            Err(Error::Refused(Refusal::OutOfBounds))
        }
        // SAFETY: as the caller promises.
        None => Ok(Data::Bytes(unsafe { std::slice::from_raw_parts(start, bytes) })),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_write(
    endpoint: Option<&mut Endpoint>,
    to: Option<&CPlace>,
    start: *const u8,
    bytes: usize,
    ticket: TicketOut,
) -> c_int {
    on(endpoint, |endpoint| {
        // SAFETY: the caller passes its data.
        let data = unsafe { data(endpoint.segment(), start, bytes) }?;
        give(endpoint.write(place(to)?, data), ticket)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_read(
    endpoint: Option<&mut Endpoint>,
    from: Option<&CPlace>,
    into: *mut u8,
    bytes: usize,
    ticket: TicketOut,
) -> c_int {
    on(endpoint, |endpoint| {
        let into = landing(endpoint.segment(), into, bytes)?;
        give(endpoint.read(place(from)?, into), ticket)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_atomic(
    endpoint: Option<&mut Endpoint>,
    at: Option<&CPlace>,
    atomic: c_int,
    element: c_int,
    operand: u64,
    expected: u64,
    ticket: TicketOut,
) -> c_int {
    on(endpoint, |endpoint| {
        let (atomic, element) =
            (constant(Atomic::ALL, atomic)?, constant(Element::WORDS, element)?);
        give(
            endpoint.atomic_bits::<u64>(place(at)?, Update { atomic, element, operand, expected }),
            ticket,
        )
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_enqueue(
    endpoint: Option<&mut Endpoint>,
    to: Peer,
    queue: u8,
    value: u64,
    start: *const u8,
    bytes: usize,
    ticket: TicketOut,
) -> c_int {
    on(endpoint, |endpoint| {
        // SAFETY: the caller passes its data.
        let data = unsafe { data(endpoint.segment(), start, bytes) }?;
        give(endpoint.enqueue(to, queue, value, data), ticket)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_wait(
    endpoint: Option<&mut Endpoint>,
    ticket: Option<Box<Ticket<u64>>>,
    old: Option<&mut u64>,
) -> c_int {
    on(endpoint, |endpoint| {
        *old.unwrap_or(&mut 0) = endpoint.wait(*ticket.ok_or(NULL)?)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_flush(endpoint: Option<&mut Endpoint>) -> c_int {
    on(endpoint, Endpoint::flush)
}
