//! The engine for packet handlers. `README.md` in this folder explains it.

mod access_table;
mod address_map;
mod checker;
mod cores;
mod diverted;
mod engine;
mod form;
mod handler_core;
mod intake;
mod lander;
mod mover;
mod outbox;
mod packet_memory;
mod pages;
mod program_table;
mod records;
mod row_reader;
mod scheduler;
mod share;
mod shared_state;
mod splitter;

pub use engine::Handlers;

use crate::cells::bundle;
use crate::dma::Span;
use crate::records::*;
use crate::riscv::{Stop, Word};
use matchwire_spec::{ATTACHMENTS, LOCAL_BYTES, MAX_HANDLER_CORES};
use rust_hdl_core::prelude::*;

/// A bit for each core.
type CoreSet = Bits<MAX_HANDLER_CORES>;
/// An offset in a core's memory, and the number of one of its rows of a beat.
type LocalOffset = Bits<13>;
type Row = Bits<10>;
/// A context's number, and below it that of one of its attachments.
type AttachmentId = Bits<10>;
const _: () = assert!(LOCAL_BYTES == 1 << 13 && ATTACHMENTS == 1 << 4);

/// Why a core calls on the checker.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Purpose {
    Order,
    /// Its job has failed.
    Failure,
    /// Its job was the last of a message whose end the host is told.
    Finish,
}

/// What the mover does.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Movement {
    Nothing,
    Read,
    Write,
    /// Writes the record to host memory.
    Tell,
    Combine,
    /// These two send the record as a header, on the channels `Request` and `Data`.
    Request,
    Supply,
    /// Gives the record as a completion.
    Complete,
}

bundle! {
    /// A job that waits for a core.
    pub struct Arrival {
        job: HandlerJob,
        id: AttachmentId,
        has_payload: bool,
        /// For the `Data` packet of a `Sending` job.
        reply_address: Address,
        reply_cookie: Cookie,
    }

    /// What the card keeps of a job, out of its handler's reach.
    pub struct Job {
        id: AttachmentId,
        kind: JobKind,
        peer: Bits<16>,
        bytes: PacketBytes,
        last: bool,
        is_attached: bool,
        reply_address: Address,
        reply_cookie: Cookie,
    }

    /// The code and state that a job may reach, counted from the start of the card's.
    pub struct Limits {
        budget: Bits<16>,
        code_start: Bits<13>,
        code_words: Bits<14>,
        state_start: Bits<10>,
        state_grains: Bits<11>,
    }

    /// Gives a job to one of the `cores`, or with none only asks which suit it.
    pub struct Claim {
        cores: CoreSet,
        job: Job,
        limits: Limits,
        first: bool,
        skipped: bool,
    }

    /// The cores that have a job, those whose job has a header to do, and those whose job has had
    /// its turn.
    pub struct Progress {
        occupied: CoreSet,
        heading: CoreSet,
        passed: CoreSet,
    }

    /// A write to some words of a row, in the memory of each of the `cores`.
    pub struct Fill<const DATA_BITS: usize> {
        data: Bits<DATA_BITS>,
        cores: CoreSet,
        row: Row,
        lanes: Bits<16>,
        /// It is the last of a new job, or of a `Read` or `Combine`.
        starts: bool,
        lands: bool,
    }

    /// What a core asks of the checker.
    pub struct Call {
        purpose: Purpose,
        order: HandlerOrder,
        job: Job,
        stop: Stop,
        passed: bool,
        skipped: bool,
    }

    /// The checker's answer to one of the `cores`.
    pub struct Verdict {
        cores: CoreSet,
        ending: Ending,
        lost: bool,
    }

    /// A call that has been allowed.
    pub struct Move {
        movement: Movement,
        /// A header, an event, a completion, or else the order.
        record: Raw,
        /// Its `bytes` and `owner` count for every movement.
        span: Span,
        cores: CoreSet,
        from: LocalOffset,
        has_rows: bool,
        fences: bool,
    }

    /// Bytes to read from a core's memory. With `is_pair`, as many again from `second`.
    pub struct Excerpt {
        cores: CoreSet,
        first: LocalOffset,
        second: LocalOffset,
        bytes: PacketBytes,
        is_pair: bool,
    }

    /// Bytes that are to come into a core's memory: from the `span`, or else from the ALU.
    pub struct Landing {
        span: Span,
        from_alu: bool,
        cores: CoreSet,
        to: LocalOffset,
    }

    /// A core's access to a word of state.
    pub struct StateAccess {
        word: Bits<16>,
        /// The bits that become those of `data`, or with `adds` those of the sum.
        mask: Word,
        data: Word,
        adds: bool,
    }

    /// The host's store to a row of code or state.
    pub struct RowStore {
        valid: bool,
        row: Bits<15>,
        data: Bits<64>,
    }

    /// Its store to one word of an attachment.
    pub struct AttachmentStore {
        id: AttachmentId,
        /// A bit for each word, and then one for the events taken.
        words: Bits<9>,
        /// The word, in each of its four places.
        record: Attachment,
    }
}
