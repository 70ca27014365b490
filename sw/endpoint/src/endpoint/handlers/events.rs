//! A handler's ring of events, and what has come by it.

use crate::segment::Memory;
use crate::{Error, Node, Refusal};
use matchwire_driver::handlers::Handlers;
use matchwire_driver::user::Watch;
use matchwire_driver::{Address, Bus};
use matchwire_runtime::NetAddress;
use matchwire_spec::describe::{from_bytes, to_bytes};
use matchwire_spec::{
    EVENT_DATA_BYTES, EVENT_RING_SLOTS, Ending, HandlerEvent, HandlerEventKind, HandlerFault,
    RECORD_BYTES, SLOTS_FOR_TELLING,
};
use std::collections::{BTreeMap, VecDeque};
use std::io::Write;

/// The card hears of what is taken in lots of this many.
const REPORTED_LOT: u16 = 64;

/// What a handler has given its owner by `matchwire_complete`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Completion {
    /// The node at the other end of the handler's packet.
    pub node: u16,
    bytes: usize,
    data: [u8; EVENT_DATA_BYTES],
}

impl Completion {
    /// The handler's bytes.
    pub fn data(&self) -> &[u8] {
        &self.data[..self.bytes]
    }
}

pub struct Events {
    node: Node,
    share: Handlers,
    attachment: u8,
    pub ring: Memory,
    taken: u16,
    lost: u16,
    /// The next slot's last word, when it was last found empty.
    stale: u64,
    /// Lines that have not ended, by their jobs' marks.
    lines: BTreeMap<[u8; 2], Vec<u8>>,
    pub completions: VecDeque<Completion>,
    /// Pieces of state, each with its offset.
    pub shown: Vec<(usize, Vec<u8>)>,
    /// Messages that have been processed.
    pub finished: u64,
    /// The first that the owner has not heard of.
    pub failure: Option<Error>,
    /// The same for a count of lost events.
    pub unheard_losses: u16,
    /// Why no more of its jobs will run.
    pub stop: Option<HandlerFault>,
    /// The ring has been so full that events may have been lost, which only a later one would tell.
    pub may_have_lost: bool,
}

impl Events {
    pub fn new(node: Node, share: Handlers, attachment: u8) -> Result<Self, Error> {
        let ring = Memory::new(node.launcher, 0, EVENT_RING_SLOTS * RECORD_BYTES)?;
        let (taken, lost, stale, lines, completions, shown, finished, failure) = Default::default();
        Ok(Self {
            node,
            share,
            attachment,
            ring,
            taken,
            lost,
            stale,
            lines,
            completions,
            shown,
            finished,
            failure,
            unheard_losses: 0,
            stop: None,
            may_have_lost: false,
        })
    }

    fn next_slot(&self) -> u64 {
        self.ring.start + (usize::from(self.taken) % EVENT_RING_SLOTS * RECORD_BYTES) as u64
    }

    /// What changes with the next event, once `take_all` has found none.
    pub fn watch(&self) -> Watch {
        (Address(self.next_slot() + RECORD_BYTES as u64 - 8), self.stale)
    }

    pub fn take_all(&mut self) {
        let mut bus = self.node.launcher;
        for count in 0.. {
            self.may_have_lost |= count == SLOTS_FOR_TELLING - usize::from(REPORTED_LOT);
            self.stale = bus.poll(self.watch().0);
            if (self.stale >> 63 == 1) != (usize::from(self.taken) & EVENT_RING_SLOTS == 0) {
                return;
            }
            let mut record = [0; RECORD_BYTES];
            bus.read(Address(self.next_slot()), &mut record);
            self.taken = self.taken.wrapping_add(1);
            if self.taken.is_multiple_of(REPORTED_LOT) {
                self.share.report_events(&mut bus, self.attachment, self.taken);
            }
            let failure = HandlerEvent::decode(from_bytes(&record))
                .map_or(Some(Error::BadNotice), |event| self.note(event));
            self.failure = self.failure.or(failure);
        }
    }

    fn note(&mut self, event: HandlerEvent) -> Option<Error> {
        let newly_lost = event.lost.wrapping_sub(std::mem::replace(&mut self.lost, event.lost));
        self.unheard_losses = self.unheard_losses.saturating_add(newly_lost);
        let words = [event.data, event.more_data, event.last_data, 0];
        let (all, bytes) = (to_bytes(words), usize::from(event.bytes).min(EVENT_DATA_BYTES));
        match (event.kind, &all[..bytes]) {
            (HandlerEventKind::Completed, given) => {
                let mut data = [0; EVENT_DATA_BYTES];
                data[..bytes].copy_from_slice(given);
                let node = self.node.job.placement.rank_at(NetAddress(event.peer)).0;
                self.completions.push_back(Completion { node, bytes, data });
            }
            (HandlerEventKind::Printed, [first, second, text @ ..]) => {
                let line = self.lines.entry([*first, *second]).or_default();
                line.extend(text);
                let whole = line.iter().rposition(|&letter| letter == b'\n').map_or(0, |at| at + 1);
                print(line.drain(..whole).as_slice());
                self.lines.retain(|_, line| !line.is_empty());
            }
            (HandlerEventKind::State, [_, _, _, _, piece @ ..]) => {
                self.shown.push((event.data as u32 as usize, piece.into()));
            }
            (HandlerEventKind::Refused, [code, ..]) => {
                let refusal = Refusal::ALL.get(usize::from(*code));
                return Some(refusal.map_or(Error::BadNotice, |&why| Error::HandlerRefused(why)));
            }
            (HandlerEventKind::Faulted, _) => {
                let fault = HandlerFault::decode(words);
                self.stop = self.stop.or(fault.filter(|fault| fault.ending == Ending::Endless));
                return Some(fault.map_or(Error::BadNotice, Error::Handler));
            }
            (HandlerEventKind::Finished, _) => self.finished += 1,
            _ => return Some(Error::BadNotice),
        }
        None
    }

    /// Fails once for each thing that has gone wrong.
    pub fn hear(&mut self) -> Result<(), Error> {
        self.failure.take().map_or(Ok(()), Err)?;
        let lost = std::mem::take(&mut self.unheard_losses);
        if lost > 0 { Err(Error::EventsLost(lost)) } else { Ok(()) }
    }

    /// Whether a wait for a completion is over, or should ask what has been lost.
    pub fn has_news(&self) -> bool {
        let has_failed = self.failure.is_some() || self.stop.is_some() || self.unheard_losses > 0;
        has_failed || self.may_have_lost || !self.completions.is_empty()
    }

    /// Prints what no newline has ended.
    pub fn end_lines(&mut self) {
        std::mem::take(&mut self.lines).values().for_each(|line| print(line));
    }
}

fn print(text: &[u8]) {
    let mut output = std::io::stdout().lock();
    let _ = output.write_all(text).and_then(|()| output.flush());
}
