//! What one of this process's handlers takes of the card: an attachment, code and state.

use crate::{Error, Program};
use matchwire_driver::Bus;
use matchwire_driver::handlers::{HandlerMemory, Handlers, USER_ATTACHMENTS};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

const CODE: &str = "a handler's code, with what other ranks and handlers leave of the card's,";
const STATE: &str = "a handler's state, with what other ranks and handlers leave of the card's,";

pub struct Room {
    pub attachment: u8,
    pub code: Range<usize>,
    pub state: Range<usize>,
}

/// The attachments in use. Its lock also keeps two threads from loading at once.
pub fn taken() -> MutexGuard<'static, Vec<u8>> {
    static TAKEN: Mutex<Vec<u8>> = Mutex::new(Vec::new());
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Room {
    pub fn claim(
        bus: &mut dyn Bus,
        taken: &mut Vec<u8>,
        share: Handlers,
        program: &Program,
    ) -> Result<Self, Error> {
        let attachment = (USER_ATTACHMENTS.into_iter().find(|number| !taken.contains(number)))
            .ok_or(Error::Misuse("a process can have four handlers loaded; unload one first"))?;
        let mut claim = |memory, what, given| {
            let place = bus.claim_room(memory, share.share(memory), given);
            place.map_err(|most| Error::TooLarge { what, given, most })
        };
        let code = claim(HandlerMemory::Code, CODE, program.code.len())?;
        let state = claim(HandlerMemory::State, STATE, program.state.len())
            .inspect_err(|_| bus.free_room(HandlerMemory::Code, code.clone()))?;
        taken.push(attachment);
        Ok(Self { attachment, code, state })
    }

    pub fn free(&self, bus: &mut dyn Bus, taken: &mut Vec<u8>) {
        bus.free_room(HandlerMemory::Code, self.code.clone());
        bus.free_room(HandlerMemory::State, self.state.clone());
        taken.retain(|&number| number != self.attachment);
    }
}
