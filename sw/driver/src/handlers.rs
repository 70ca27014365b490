//! A context's handler pages: its code, its state and its attachments.

mod rooms;

pub use rooms::Room;
pub(crate) use rooms::Rooms;

use crate::{Bus, Error, Sizes};
use matchwire_spec::{
    ATTACHMENT_BYTES, ATTACHMENTS, Attachment, EVENTS_TAKEN, Engine, LOAD_PAGE, LOAD_TARGET,
    LoadTarget, RECORD_BYTES, Register, STATE_GRAIN_BYTES, attachment_offset, handler_code_bytes,
    handler_state_bytes,
};
use std::ops::Range;

/// The attachments of a context's user endpoints.
pub const USER_ATTACHMENTS: Range<u8> = 0..4;
/// Those of its MPI library.
pub const MPI_ATTACHMENTS: Range<u8> = USER_ATTACHMENTS.end..ATTACHMENTS as u8;
/// The start of each context's code is kept for MPI's built-in handler.
pub const BUILT_IN_CODE_BYTES: usize = 512;
/// What each job of an attachment is given.
pub const ARGUMENT_BYTES: usize = ATTACHMENT_BYTES - RECORD_BYTES;

const LOAD_PAGE_BYTES: usize = 4096;

/// What can be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum HandlerMemory {
    Code,
    State,
}

/// One context's share of a card's handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handlers {
    pub cores: usize,
    /// These include `BUILT_IN_CODE_BYTES`.
    pub code_bytes: usize,
    pub state_bytes: usize,
}

impl Handlers {
    /// Shares out code and state among the `contexts` that the card has in use. Any of them may do
    /// so, at any time and more than once, as long as all give the same number.
    pub fn open(bus: &mut dyn Bus, sizes: Sizes, contexts: u8) -> Result<Self, Error> {
        sizes.require(Engine::Handlers)?;
        let shares = usize::from(contexts).next_power_of_two();
        bus.store(Register::HandlerShares.offset(), shares.ilog2().into());
        let cores = bus.load(Register::HandlerCores.offset()) as usize;
        Ok(Self {
            cores,
            code_bytes: handler_code_bytes(cores) / shares,
            state_bytes: handler_state_bytes(cores) / shares,
        })
    }

    pub fn share(&self, memory: HandlerMemory) -> usize {
        if memory == HandlerMemory::Code { self.code_bytes } else { self.state_bytes }
    }

    /// Stores `bytes` at a multiple of 8, and zeros from their end to the next. The card has one
    /// `LoadTarget` for each context, so no two threads may load at once.
    pub fn load(
        &self,
        bus: &mut dyn Bus,
        memory: HandlerMemory,
        offset: usize,
        bytes: &[u8],
    ) -> Result<(), Error> {
        assert!(offset.is_multiple_of(8), "a store to the card is of whole words");
        let is_state = memory == HandlerMemory::State;
        let share = self.share(memory);
        let needed = offset.saturating_add(bytes.len());
        if needed > share {
            return Err(Error::HandlerTooLarge { memory, needed, room: share });
        }
        let (mut at, mut rest) = (offset, bytes);
        while !rest.is_empty() {
            let (page, within) = (at / LOAD_PAGE_BYTES, at % LOAD_PAGE_BYTES);
            let (part, later) = rest.split_at(rest.len().min(LOAD_PAGE_BYTES - within));
            bus.store(LOAD_TARGET, LoadTarget { page: page as u8, is_state }.encode()[0]);
            bus.fence();
            bus.store_combining(LOAD_PAGE + within as u32, &Vec::from_iter(words(part)));
            bus.fence();
            (at, rest) = (at + part.len(), later);
        }
        Ok(())
    }

    /// Replaces an attachment that has no job. The default one attaches nothing.
    pub fn attach(
        &self,
        bus: &mut dyn Bus,
        number: u8,
        attachment: Attachment,
        arguments: &[u8; ARGUMENT_BYTES],
    ) {
        let line = Vec::from_iter(attachment.encode().into_iter().chain(words(arguments)));
        bus.store_combining(attachment_offset(number), &line);
        bus.fence();
    }

    /// Tells the card how many of an attachment's events have been `taken` in all.
    pub fn report_events(&self, bus: &mut dyn Bus, number: u8, taken: u16) {
        bus.store(EVENTS_TAKEN + 8 * u32::from(number), taken.into());
    }
}

/// For a user's program that lies at these bytes of code and state. It gets the whole budget.
pub fn attachment_at(code: Range<usize>, state: Range<usize>) -> Attachment {
    Attachment {
        budget: u16::MAX,
        code_start: (code.start / 4) as u16,
        code_words: code.len().div_ceil(4) as u16,
        state_start: (state.start / STATE_GRAIN_BYTES) as u16,
        state_grains: (state.len() / STATE_GRAIN_BYTES) as u16,
        ..Attachment::default()
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.chunks(8).map(|word| word.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)))
}
