//! Which attachments, code and state this process's handlers have taken.

use crate::Error;
use matchwire_driver::handlers::{BUILT_IN_CODE_BYTES, Handlers, USER_ATTACHMENTS};
use matchwire_spec::STATE_GRAIN_BYTES;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone)]
pub struct Room {
    pub attachment: u8,
    pub code: Range<usize>,
    pub state: Range<usize>,
}

/// Its lock also keeps two threads from loading at once.
pub fn taken() -> MutexGuard<'static, Vec<Room>> {
    static TAKEN: Mutex<Vec<Room>> = Mutex::new(Vec::new());
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The first gap of so many bytes that `used` leaves of `whole`.
fn gap(
    what: &'static str,
    bytes: usize,
    whole: Range<usize>,
    used: impl Iterator<Item = Range<usize>>,
) -> Result<Range<usize>, Error> {
    let mut used = Vec::from_iter(used.chain(std::iter::once(whole.end..whole.end)));
    used.sort_by_key(|part| (part.start, part.end));
    let (mut start, mut most) = (whole.start, 0);
    for part in used {
        most = most.max(part.start.saturating_sub(start));
        if most >= bytes {
            return Ok(start..start + bytes);
        }
        start = start.max(part.end);
    }
    Err(Error::TooLarge { what, given: bytes, most })
}

pub fn find(taken: &[Room], share: Handlers, code: usize, state: usize) -> Result<Room, Error> {
    let is_free = |number: &u8| taken.iter().all(|room| room.attachment != *number);
    let attachment = USER_ATTACHMENTS.into_iter().find(is_free);
    Ok(Room {
        attachment: attachment
            .ok_or(Error::Misuse("a process can have four handlers loaded; unload one first"))?,
        code: gap(
            "a handler's code, with what other ranks and handlers leave of the card's,",
            code.next_multiple_of(8),
            BUILT_IN_CODE_BYTES..share.code_bytes,
            taken.iter().map(|room| room.code.clone()),
        )?,
        state: gap(
            "a handler's state, with what other ranks and handlers leave of the card's,",
            state.next_multiple_of(STATE_GRAIN_BYTES),
            0..share.state_bytes,
            taken.iter().map(|room| room.state.clone()),
        )?,
    })
}
