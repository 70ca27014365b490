//! Jobs that wait for a core, and which core each is given.

use super::cores::{Job, Stage};
use super::pages::AttachmentId;
use super::{Cycle, Handlers, delays};
use matchwire_spec::describe::to_bytes;
use matchwire_spec::*;
use std::collections::VecDeque;

/// They take turns.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Data,
    Accesses,
    Reads,
    Replies,
}

const SOURCES: [Source; 4] = [Source::Data, Source::Accesses, Source::Reads, Source::Replies];
/// Those of the `Data` channel, which nothing may hold up for long.
const URGENT: [Source; 2] = [Source::Data, Source::Replies];

/// A packet, or a whole message that is to go out and gives a job for each packet's worth.
#[derive(Default)]
pub struct Arrival {
    pub id: AttachmentId,
    pub job: HandlerJob,
    pub payload: Vec<u8>,
    /// For the `Data` packets of `Sending` jobs.
    pub reply_address: u64,
    pub reply_cookie: u32,
}

struct Waiting {
    arrival: Arrival,
    /// When its header is here, and its last beat.
    times: [Cycle; 2],
    /// Bytes of an outgoing message that have had their jobs.
    done: u32,
}

#[derive(Default)]
pub struct Scheduler {
    queues: [VecDeque<Waiting>; SOURCES.len()],
    /// Of an arrival that has yet to be given its times.
    untimed: Option<Source>,
    turn: usize,
    /// Until when it fills a core's memory, and with a job from where.
    pub free_at: Cycle,
    filling_from: Option<Source>,
}

impl Scheduler {
    pub fn has_room(&self, source: Source, now: Cycle) -> bool {
        let leaving = usize::from(self.filling_from == Some(source) && now < self.free_at);
        let waiting = self.queues[source as usize].len();
        match source {
            Source::Data => waiting == 0,
            Source::Accesses | Source::Replies => waiting + leaving < DIVERTED_PACKETS,
            Source::Reads => waiting < WAITING_READS,
        }
    }

    pub fn push(&mut self, source: Source, arrival: Arrival) {
        self.queues[source as usize].push_back(Waiting { arrival, times: [0; 2], done: 0 });
        self.untimed = Some(source);
    }

    /// Says when the newest arrival's header is here, and its last beat. False if there is none.
    pub fn time_newest(&mut self, times: [Cycle; 2]) -> bool {
        let newest = self.untimed.take().and_then(|source| self.queues[source as usize].back_mut());
        newest.map(|newest| newest.times = times).is_some()
    }

    pub fn alarms(&self) -> impl Iterator<Item = Cycle> {
        let fronts = self.queues.iter().filter_map(VecDeque::front);
        fronts.flat_map(|front| [front.times[0], self.free_at])
    }

    /// The next job of a source, and when its last beat is here.
    fn take(&mut self, source: Source) -> Option<(Arrival, Cycle)> {
        let queue = &mut self.queues[source as usize];
        let Waiting { arrival, done, .. } = queue.front_mut()?;
        let mut job = arrival.job;
        if !matches!(job.kind, JobKind::Sending | JobKind::Outgoing | JobKind::Query) {
            return queue.pop_front().map(|whole| (whole.arrival, whole.times[1]));
        }
        let bytes = (job.length - *done).min(MAX_PAYLOAD_BYTES as u32);
        let further = |start: u64| (start + u64::from(*done)) % (1 << ADDRESS_BITS);
        (job.first, job.last) = (*done == 0, *done + bytes == job.length);
        (job.bytes, job.offset) = (bytes as u16, further(job.offset));
        let reply_address = further(arrival.reply_address);
        let part = Arrival { job, reply_address, payload: Vec::new(), ..*arrival };
        *done += bytes;
        queue.pop_front_if(|_| job.last);
        Some((part, 0))
    }
}

impl Handlers {
    /// Whether a job that cannot send must make way for the `Data` channel.
    pub(super) fn gives_up(&self) -> bool {
        self.requests.blocked_at().is_some_and(|at| at <= self.now)
            && self.occupied.count_ones() as usize == self.cores.len()
            && URGENT.iter().any(|&source| !self.scheduler.queues[source as usize].is_empty())
    }

    /// Gives a job to a core, if it can. Says whether it did.
    pub(super) fn schedule(&mut self) -> bool {
        let (now, scheduler) = (self.now, &mut self.scheduler);
        let free = self.cores.len() - self.occupied.count_ones() as usize;
        if free == 0 || now < scheduler.free_at {
            return false;
        }
        // One core is kept for the `Data` channel.
        let has_spare = free > 1 || self.cores.len() == 1;
        let mut turns = (1..=SOURCES.len()).map(|ahead| (scheduler.turn + ahead) % SOURCES.len());
        let Some(turn) = turns.find(|&turn| {
            scheduler.queues[turn].front().is_some_and(|front| front.times[0] <= now)
                && (has_spare || URGENT.contains(&SOURCES[turn]))
        }) else {
            return false;
        };
        (scheduler.turn, scheduler.filling_from) = (turn, Some(SOURCES[turn]));
        let (arrival, tail) = scheduler.take(SOURCES[turn]).expect("it has a front");
        self.assign(arrival, tail);
        true
    }

    fn assign(&mut self, arrival: Arrival, tail: Cycle) {
        let Arrival { id: id @ (owner, _), job: mut record, payload, .. } = arrival;
        let assigned_at = self.now + delays::ASSIGN;
        let attached = self.pages.attached(id);
        let (attachment, arguments) = (attached.attachment(), attached.arguments);
        let is_skipped = attached.is_stopped || attachment.code_words == 0;
        record.time = assigned_at as u32;
        if record.kind == JobKind::Received {
            record.offset = (record.offset as u32).wrapping_sub(attachment.base).into();
            record.first = record.offset == 0;
        }

        let is_any_peers = matches!(record.kind, JobKind::Outgoing | JobKind::Query);
        let elders = self
            .cores_where(|job| job.id == id && (is_any_peers || job.record.peer == record.peer));
        let free = (0..self.cores.len()).filter(|number| self.occupied >> number & 1 == 0);
        let is_others = |number: &usize| self.cores[*number].job.id.0 != owner;
        let number = free.min_by_key(is_others).expect("a core is free");
        let wiping = if is_others(&number) { self.beats(LOCAL_BYTES) } else { 0 };
        let rows = self.beats(ATTACHMENT_BYTES) + self.beats(payload.len());
        self.scheduler.free_at = (assigned_at + 1 + wiping + rows).max(tail);
        self.lander.give_way(self.now, rows);
        self.occupied |= 1 << number;

        let core = &mut self.cores[number];
        let local = core.hart.local();
        if wiping > 0 {
            local.fill(0);
        }
        local[..RECORD_BYTES].copy_from_slice(&to_bytes(record.encode()));
        local[RECORD_BYTES..ATTACHMENT_BYTES].copy_from_slice(&to_bytes(arguments));
        local[ATTACHMENT_BYTES..][..payload.len()].copy_from_slice(&payload);
        core.hart.start(self.scheduler.free_at);
        core.job = Job {
            id,
            record,
            reply_address: arrival.reply_address,
            reply_cookie: arrival.reply_cookie,
            is_attached: attachment.code_words > 0,
            budget: attachment.budget,
            code: self.pages.code_of(owner, &attachment),
            state: self.pages.state_of(owner, &attachment),
            assigned_at,
            elders,
            has_header: record.first,
            ..Job::default()
        };
        core.ready_at = self.scheduler.free_at;
        core.stage = match is_skipped {
            true => Stage::Stopping(core.hart.fault(Ending::Skipped, 0)),
            false => Stage::Running,
        };
    }
}
