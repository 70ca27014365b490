//! Streams a run to a file that Perfetto opens. It remembers only the messages not yet received.

mod follower;
mod journey;
mod perfetto;

pub use journey::{Journey, Part, Search};

use crate::Job;
use follower::Follower;
use matchwire_fabric::{PcieRate, Time, ToHost};
use matchwire_mailbox::Sent;
use matchwire_runtime::Rank;
use matchwire_spec::{Ending, JobTrace, MatchTrace, Queue, Role};
use matchwire_system::Failure;
use perfetto::{Argument, BEGIN, COUNTER, END, Event, INSTANT, Packet, Process, Trace, Track};
use prost::Message;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

const FORMAT: u64 = 1;
/// Bursts with less time between them are one slice.
const DMA_GAP: Time = Time::from_ns(100);

/// Each rank's tracks, by name. The first is the rank itself, and the last two are counters.
const TRACKS: [&str; 8] =
    ["", "MPI", "matcher", "spill", "DMA reads", "DMA writes", "posted queue", "unexpected queue"];
const MPI: usize = 1;
const MATCHER: usize = 2;
const SPILL: usize = 3;
const DMA: usize = 4;
const QUEUES: usize = 6;

/// By receiving rank, context, source and tag, the numbers of some messages in their order.
#[derive(Default)]
struct Flows(HashMap<(Rank, u16, u16, u32), VecDeque<u64>>);

impl Flows {
    fn push(&mut self, key: (Rank, u16, u16, u32), flow: u64) {
        self.0.entry(key).or_default().push_back(flow);
    }

    fn pop(&mut self, key: (Rank, u16, u16, u32)) -> Option<u64> {
        let Entry::Occupied(mut flows) = self.0.entry(key) else { return None };
        let flow = flows.get_mut().pop_front();
        if flows.get().is_empty() {
            flows.remove();
        }
        flow
    }
}

#[derive(Clone, Copy)]
struct Bursts {
    start: Time,
    end: Time,
    bytes: u64,
}

pub struct Tracer {
    file: BufWriter<File>,
    written: io::Result<()>,
    pcie: PcieRate,
    last_flow: u64,
    travelling: Flows,
    unexpected: Flows,
    /// By rank: its queues' lengths, and its open slices of reads and of writes.
    lengths: Vec<[u64; 2]>,
    bursts: Vec<[Option<Bursts>; 2]>,
    pub follower: Follower,
    /// By rank, until when each of its tracks of messages is taken.
    lanes: Vec<Vec<Time>>,
    /// By rank, a bit for each of the card's cores that has a track.
    cores: Vec<u16>,
    /// Those that have been written, if they are to be kept.
    pub journeys: Option<Vec<Journey>>,
}

impl Tracer {
    pub fn new(file: File, job: &Job) -> Self {
        let (placement, pcie) = (job.placement, job.shape.pcie_rate);
        let ranks = placement.rank_count();
        let mut tracer = Self {
            file: BufWriter::with_capacity(1 << 16, file),
            written: Ok(()),
            pcie,
            last_flow: 0,
            travelling: Flows::default(),
            unexpected: Flows::default(),
            lengths: vec![[0; 2]; ranks.into()],
            bursts: vec![[None; 2]; ranks.into()],
            follower: Follower::new(placement, job.shape),
            lanes: vec![Vec::new(); ranks.into()],
            cores: vec![0; ranks.into()],
            journeys: job.log_matches.then(Vec::new),
        };
        for (rank, place) in
            (0..ranks).map(Rank).flat_map(|rank| (0..TRACKS.len()).map(move |n| (rank, n)))
        {
            let mut track = Track { id: track_id(rank, place), ..Track::default() };
            if place == 0 {
                // Perfetto keeps process 0 for itself, and sorts the others by name.
                let digits = (ranks - 1).to_string().len();
                let name = match placement.ranks_per_node() {
                    1 => format!("rank {rank:0digits$}"),
                    _ => format!("rank {rank:0digits$} on node {}", placement.node_of(rank)),
                };
                track.process = Some(Process { pid: i32::from(rank.0) + 1, name });
            } else {
                (track.name, track.parent) = (Some(TRACKS[place].into()), Some(track_id(rank, 0)));
                track.counter = (place >= QUEUES).then_some(());
            }
            tracer.write(Packet { track: Some(track), ..Packet::default() });
        }
        tracer.emit(
            Rank(0),
            MPI,
            Time::ZERO,
            event(INSTANT, "matchwire trace", &[("format", FORMAT)]),
        );
        tracer
    }

    pub fn enter(&mut self, rank: Rank, at: Time, call: &str) {
        self.emit(rank, MPI, at, event(BEGIN, call, &[]));
        self.follower.enter(rank, at);
    }

    pub fn leave(&mut self, rank: Rank, at: Time) {
        self.emit(rank, MPI, at, event(END, "", &[]));
        self.follower.leave(rank, at);
        self.emit_journeys();
    }

    pub fn send(&mut self, rank: Rank, to: Rank, at: Time, sent: Sent) {
        let Sent { context, source, tag, length, .. } = sent;
        self.follower.send(rank, to, at, sent);
        self.last_flow += 1;
        self.travelling.push((to, context, source, tag), self.last_flow);
        let arguments = [("to", to.0.into()), ("tag", tag.into()), ("bytes", length.into())];
        let send = Event { flow: Some(self.last_flow), ..event(INSTANT, "send", &arguments) };
        self.emit(rank, MPI, at, send);
    }

    pub fn search(&mut self, rank: Rank, at: Time, trace: &MatchTrace, inspected: u64) {
        let key = (rank, trace.context, trace.source, trace.tag);
        let (name, flow, ending_flow) = match (trace.role, trace.hit) {
            (Role::Message, true) => ("expected message", None, self.travelling.pop(key)),
            (Role::Message, false) => {
                let flow = self.travelling.pop(key);
                flow.inspect(|&flow| self.unexpected.push(key, flow));
                ("unexpected message", flow, None)
            }
            (Role::Receive | Role::Claim, true) => ("late receive", None, self.unexpected.pop(key)),
            (Role::Receive, false) => ("posted receive", None, None),
            (Role::Probe | Role::Claim | Role::Retire, _) => ("probe", None, None),
            (Role::Cancel, _) => ("cancel", None, None),
        };
        let has_message = flow.or(ending_flow).is_some();
        let arguments = [
            (has_message || !trace.any_source).then_some(("source", trace.source.into())),
            (has_message || !trace.any_tag).then_some(("tag", trace.tag.into())),
            has_message.then_some(("bytes", trace.length.into())),
            Some(("search length", inspected)),
        ];
        let arguments: Vec<_> = arguments.into_iter().flatten().collect();
        self.emit(
            rank,
            MATCHER,
            at,
            Event { flow, ending_flow, ..event(INSTANT, name, &arguments) },
        );
    }

    pub fn set_lengths(&mut self, rank: Rank, at: Time, lengths: [u64; 2]) {
        let before = std::mem::replace(&mut self.lengths[rank.index()], lengths);
        for queue in (0..2).filter(|&queue| lengths[queue] != before[queue]) {
            let counter = Event { value: Some(lengths[queue] as i64), ..event(COUNTER, "", &[]) };
            self.emit(rank, QUEUES + queue, at, counter);
        }
    }

    pub fn spill(&mut self, rank: Rank, at: Time, queue: Queue) {
        let name = ["spilled receive", "spilled message"][queue as usize];
        self.emit(rank, SPILL, at, event(INSTANT, name, &[]));
    }

    /// A transaction that reaches the host `at`. Its slice lasts as long as its data takes on PCIe.
    pub fn dma(&mut self, rank: Rank, at: Time, transaction: &ToHost) {
        self.follower.going_up(rank, at, transaction);
        let (direction, bytes) = match transaction {
            ToHost::Read { bytes, .. } | ToHost::LongRead { bytes, .. } => (0, *bytes),
            ToHost::Write { data, .. } | ToHost::LongWrite { data, .. } => (1, data.len()),
            ToHost::Loaded(_) => return,
        };
        let slot = &mut self.bursts[rank.index()][direction];
        let over = slot.take_if(|open| open.end + DMA_GAP < at);
        let open = slot.get_or_insert(Bursts { start: at, end: at, bytes: 0 });
        open.end = open.end.max(at) + self.pcie.time(bytes);
        open.bytes += bytes as u64;
        self.emit_bursts(rank, direction, over);
    }

    /// A slice on the track of the job's core.
    pub fn job(&mut self, rank: Rank, span: Range<Time>, trace: &JobTrace) {
        let JobTrace { core, attachment, instructions, cycles, ending, .. } = *trace;
        // Above the tracks of messages.
        let id = (1 + u64::from(core)) << 56 | u64::from(rank.0);
        if self.cores[rank.index()] >> core & 1 == 0 {
            self.cores[rank.index()] |= 1 << core;
            let (name, parent) = (Some(format!("handler core {core:02}")), Some(track_id(rank, 0)));
            let track = Some(Track { id, name, parent, ..Track::default() });
            self.write(Packet { track, ..Packet::default() });
        }
        let name = match ending {
            Ending::Returned => format!("handler {attachment}"),
            failure => format!("handler {attachment}: {failure:?}"),
        };
        let arguments = [("instructions", instructions.into()), ("cycles", cycles.into())];
        self.emit_on(id, span.start, event(BEGIN, &name, &arguments));
        self.emit_on(id, span.end, event(END, "", &[]));
    }

    /// Fails once the file could not be written.
    pub fn check(&self) -> Result<(), Failure> {
        let failure = |error| Failure::internal(format!("cannot write the trace: {error}"));
        self.written.as_ref().copied().map_err(failure)
    }

    pub fn finish(&mut self) -> Result<(), Failure> {
        for (rank, [reads, writes]) in (0..).map(Rank).zip(std::mem::take(&mut self.bursts)) {
            self.emit_bursts(rank, 0, reads);
            self.emit_bursts(rank, 1, writes);
        }
        self.follower.finish_all();
        self.emit_journeys();
        if self.written.is_ok() {
            self.written = self.file.flush();
        }
        // So that nobody keeps it. A pipe cannot be emptied.
        self.check().inspect_err(|_| drop(self.file.get_ref().set_len(0)))
    }

    fn emit_journeys(&mut self) {
        for journey in std::mem::take(&mut self.follower.finished) {
            let (parts, Sent { tag, length, .. }) = (journey.parts(), journey.message);
            let Some(((_, first), (_, last))) = parts.first().zip(parts.last()) else { continue };
            let lane = self.free_lane(journey.from, first.start, last.end);
            let arguments =
                [("to", journey.to.0.into()), ("tag", tag.into()), ("bytes", length.into())];
            let mut arguments = &arguments[..];
            for (part, span) in parts {
                let begin = event(BEGIN, part.name(), std::mem::take(&mut arguments));
                self.emit_on(lane, span.start, begin);
                self.emit_on(lane, span.end, event(END, "", &[]));
            }
            if let Some(kept) = &mut self.journeys {
                kept.push(journey);
            }
        }
    }

    /// Slices of one track may not overlap, so messages in flight together take a track each.
    fn free_lane(&mut self, rank: Rank, start: Time, end: Time) -> u64 {
        let lanes = &mut self.lanes[rank.index()];
        let lane = lanes.iter().position(|&taken| taken <= start).unwrap_or(lanes.len());
        // Above the numbers of all other tracks.
        let id = (1 + lane as u64) << 20 | u64::from(rank.0);
        if let Some(taken) = lanes.get_mut(lane) {
            *taken = end;
        } else {
            lanes.push(end);
            let (name, parent) = (Some("messages".into()), Some(track_id(rank, 0)));
            let track = Some(Track { id, name, parent, ..Track::default() });
            self.write(Packet { track, ..Packet::default() });
        }
        id
    }

    fn emit_bursts(&mut self, rank: Rank, direction: usize, bursts: Option<Bursts>) {
        let Some(Bursts { start, end, bytes }) = bursts else { return };
        let name = ["DMA read", "DMA write"][direction];
        self.emit(rank, DMA + direction, start, event(BEGIN, name, &[("bytes", bytes)]));
        self.emit(rank, DMA + direction, end, event(END, "", &[]));
    }

    fn emit(&mut self, rank: Rank, place: usize, at: Time, event: Event) {
        self.emit_on(track_id(rank, place), at, event);
    }

    fn emit_on(&mut self, track: u64, at: Time, event: Event) {
        let event = Some(Event { track, ..event });
        self.write(Packet { nanoseconds: Some(at.0 / 1000), event, ..Packet::default() });
    }

    fn write(&mut self, packet: Packet) {
        if self.written.is_ok() {
            let trace = Trace { packet: Packet { sequence: 1, ..packet } };
            self.written = self.file.write_all(&trace.encode_to_vec());
        }
    }
}

fn track_id(rank: Rank, place: usize) -> u64 {
    (1 + rank.index() * TRACKS.len() + place) as u64
}

fn event(kind: i32, name: &str, arguments: &[(&str, u64)]) -> Event {
    let arguments = arguments.iter().map(|&(name, value)| Argument { name: name.into(), value });
    Event { kind, name: name.into(), arguments: arguments.collect(), ..Event::default() }
}
