//! Packet handlers. Unlike the rest of the card they keep their own time, in cycles, since what
//! programs that run side by side do depends on it.

mod checker;
mod cores;
mod delays;
mod hart;
mod lander;
mod mover;
mod outbox;
mod pages;
mod scheduler;

pub use scheduler::{Arrival, Source};

use crate::Packet;
use crate::contexts::ContextSet;
use crate::sender::Sender;
use cores::Core;
use lander::Lander;
use matchwire_fabric::ToHost;
use matchwire_spec::*;
use mover::Mover;
use outbox::Outbox;
use pages::Pages;
use scheduler::Scheduler;
use std::collections::VecDeque;
use std::ops::RangeInclusive;

pub type Cycle = u64;

/// What the user endpoints know of the handlers.
#[derive(Clone, Copy, PartialEq)]
pub enum Room {
    NotBuilt,
    Free,
    Busy,
    /// Busy, and the link takes none of their requests.
    Blocked,
}

/// For a context's completion queue.
pub enum Notice {
    Completion(CompletionEntry),
    Fault,
}

/// What the handlers use of the rest of the card.
pub struct Surroundings<'a> {
    pub node: NodeId,
    pub region: &'a RangeInclusive<u64>,
    pub strangers: &'a dyn Fn(ContextId) -> ContextSet,
    pub reader: &'a mut Sender,
    /// When the card can begin on another write, and when all so far will have left.
    pub writable_at: Cycle,
    pub written_at: Cycle,
}

impl Surroundings<'_> {
    fn check_region(&self, address: u64, bytes: usize) -> Result<(), Ending> {
        let ends = [address, address + bytes as u64 - 1];
        ends.iter().all(|end| self.region.contains(end)).then_some(()).ok_or(Ending::OutsideRegion)
    }
}

pub struct Handlers {
    preset: Preset,
    now: Cycle,
    pub pages: Pages,
    pub scheduler: Scheduler,
    cores: Vec<Core>,
    /// A bit for each core that has a job.
    occupied: u32,
    state_free_at: Cycle,
    is_checking: bool,
    checker_free_at: Cycle,
    last_caller: usize,
    mover: Mover,
    lander: Lander,
    requests: Outbox,
    supplies: Outbox,
    /// When it next has something to do, unless it is given something sooner.
    pub alarm: Option<Cycle>,
    pub writes: VecDeque<ToHost>,
    pub notices: VecDeque<(ContextId, Notice)>,
    pub traces: VecDeque<JobTrace>,
}

impl Handlers {
    pub fn new(preset: Preset) -> Self {
        Self {
            preset,
            now: 0,
            pages: Pages::new(preset),
            scheduler: Scheduler::default(),
            cores: (0..preset.handler_cores()).map(|_| Core::new()).collect(),
            occupied: 0,
            state_free_at: 0,
            is_checking: false,
            checker_free_at: 0,
            last_caller: 0,
            mover: Mover::default(),
            lander: Lander::default(),
            requests: Outbox::default(),
            supplies: Outbox::default(),
            alarm: None,
            writes: VecDeque::new(),
            notices: VecDeque::new(),
            traces: VecDeque::new(),
        }
    }

    /// Does some of what is due `now`, with at most one move. Says whether it did anything.
    pub fn run(&mut self, now: Cycle, around: &mut Surroundings) -> bool {
        self.now = now;
        let mut has_worked = self.schedule() | self.land(around.reader) | self.start_move(around);
        // In the order of their turns at the checker.
        for core in ContextSet(self.occupied.into()).after(ContextId(self.last_caller as u8)) {
            while self.advance(core.index(), around) {
                has_worked = true;
            }
        }
        if !has_worked {
            self.alarm = self.next_alarm(around);
        }
        has_worked
    }

    fn next_alarm(&self, around: &Surroundings) -> Option<Cycle> {
        let is_busy = !self.has_room(Source::Accesses)
            || !self.has_room(Source::Replies)
            || self.occupied.count_ones() as usize == self.cores.len();
        let room = [self.requests.blocked_at(), Some(self.scheduler.free_at)];
        let cores = ContextSet(self.occupied.into()).members();
        (cores.map(|core| self.cores[core.index()].ready_at))
            .chain(self.scheduler.alarms())
            .chain(self.lander.alarms())
            .chain(self.requests.alarms())
            .chain(self.supplies.alarms())
            .chain(self.mover.alarm(around))
            .chain([self.checker_free_at])
            .chain(room.into_iter().flatten().filter(|_| is_busy))
            .filter(|&at| at > self.now)
            .min()
    }

    pub fn has_room(&self, source: Source) -> bool {
        self.scheduler.has_room(source, self.now)
    }

    pub fn room(&self) -> Room {
        match self.requests.blocked_at() {
            _ if self.has_room(Source::Accesses) => Room::Free,
            Some(at) if at <= self.now => Room::Blocked,
            _ => Room::Busy,
        }
    }

    pub fn next_packet(&self, channel: VirtualChannel) -> Option<&Packet> {
        let has_outbox = matches!(channel, VirtualChannel::Request | VirtualChannel::Data);
        self.outbox(channel).next(self.now).filter(|_| has_outbox)
    }

    pub fn take_packet(&mut self, channel: VirtualChannel) -> Option<Packet> {
        let (now, beat_bytes) = (self.now, self.preset.beat_bytes());
        self.outbox_mut(channel).take(now, beat_bytes)
    }

    fn outbox(&self, channel: VirtualChannel) -> &Outbox {
        if channel == VirtualChannel::Data { &self.supplies } else { &self.requests }
    }

    fn outbox_mut(&mut self, channel: VirtualChannel) -> &mut Outbox {
        if channel == VirtualChannel::Data { &mut self.supplies } else { &mut self.requests }
    }

    fn beats(&self, bytes: usize) -> Cycle {
        bytes.div_ceil(self.preset.beat_bytes()) as Cycle
    }
}
