//! What timing or payloads decide in a run: noted while it is recorded, and imposed on its replay.

use crate::error::{STATUS_OWN_FAILURE, abort};
use crate::library::Library;
use crate::request::{Envelope, Peer, Status};
use matchwire_recording::{Event, Match, Pause, RankReader, RankWriter, ThreadCall};
use matchwire_runtime::{Kept, Stamp, ThreadNumber};
use matchwire_spec::MAX_TAG;
use std::collections::{BTreeMap, BTreeSet};
use std::io;

/// No collective has these tags, so what is to be cancelled meets nothing.
const TAG_OF_CANCELLED_SEND: u32 = MAX_TAG;
const TAG_OF_CANCELLED_RECEIVE: u32 = MAX_TAG - 1;
/// A loop that waits for a value reads fewer places than this.
const MOST_PLACES_READ: usize = 4096;

pub enum Journal {
    Off,
    Recording(Box<Recorder>),
    Replaying(Box<Player>),
}

pub struct Recorder {
    pub writer: RankWriter,
    /// By their numbers.
    pub names: Vec<&'static str>,
    pub notes: CallNotes,
    messages: u64,
    /// The calls that have let others run.
    overlaps: u64,
    /// Where calls may overlap: at the last event, and at each thread's last return.
    last_event: Option<Stamp>,
    returns: BTreeMap<ThreadNumber, Stamp>,
    /// By source and tag, the probes that have found a message which is yet to be received.
    probed: BTreeMap<(usize, u32), Vec<u64>>,
}

pub struct Player {
    pub reader: RankReader,
    pub notes: CallNotes,
    /// A poll that failed in the recording would have succeeded, and only polls have followed.
    pub poll_is_late: bool,
    /// By the last call that had any such work.
    pub work_ns_per_byte: f64,
    messages: u64,
    /// The ranks and addresses of one-sided reads since this rank last synchronised with others.
    places_read: BTreeSet<(usize, usize)>,
}

/// What is known of the call that is under way.
#[derive(Default)]
pub struct CallNotes {
    /// What a recording is to have, and its number there once the call has let others run.
    pub noted: ThreadCall,
    overlap: Option<u64>,
    /// What a replay has yet to use.
    pub decisions: std::vec::IntoIter<i64>,
    pub messages: std::vec::IntoIter<u64>,
    pub may_fail: bool,
}

impl Recorder {
    fn number_message(&mut self) -> u64 {
        self.messages += 1;
        self.notes.noted.messages.push(self.messages);
        self.messages
    }

    /// Gives a call among threads the time before it. `pause` is what a lone thread's would get.
    fn time_call(&mut self, thread: ThreadNumber, now: Stamp, pause: Pause) {
        let noted = &mut self.notes.noted;
        noted.thread = thread;
        noted.call.before += pause;
        if let Some(last) = self.last_event.replace(now) {
            let (gap, work) =
                (now.began_ps.saturating_sub(last.clock_ps), now.working_ps - last.working_ps);
            let computing = now.computing_ns - last.computing_ns;
            noted.call.before = Pause {
                computing_ns: computing.saturating_sub(noted.call.work_ns),
                idle_ps: gap.saturating_sub(work),
            };
        }
        if let Some(last) = self.returns.get(&thread) {
            let computing = now.computing_ns - last.computing_ns;
            noted.away = Pause {
                computing_ns: computing.saturating_sub(noted.call.work_ns),
                idle_ps: now.slept_ps - last.slept_ps,
            };
        }
    }

    /// Writes the call that has returned. It has a thread and a stamp if calls may overlap.
    pub fn write_call(
        &mut self,
        pause: Pause,
        among_threads: Option<(ThreadNumber, Stamp)>,
    ) -> io::Result<()> {
        let Some((thread, now)) = among_threads else {
            let mut call = std::mem::take(&mut self.notes.noted.call);
            call.before += pause;
            return self.writer.add_event(&Event::Call(call));
        };
        let event = match self.notes.overlap {
            Some(number) => {
                self.writer.add_overlapping(number, &self.notes.noted)?;
                Event::Return(number)
            }
            None => {
                self.time_call(thread, now, pause);
                Event::Threaded(std::mem::take(&mut self.notes.noted))
            }
        };
        self.last_event = Some(now);
        self.returns.insert(thread, now);
        self.writer.add_event(&event)
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.probed.values().flatten().try_for_each(|&probe| self.writer.add_cancel(probe))?;
        self.writer.finish()
    }
}

impl Player {
    fn number_message(&mut self) -> u64 {
        self.messages += 1;
        self.notes.messages.next().unwrap_or(self.messages)
    }
}

/// What a send or a receive of the program's has to do with the journal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    None,
    Recorded { number: u64, is_wild: bool },
    ToCancel,
}

impl Journal {
    pub fn recording(writer: RankWriter) -> Self {
        let (names, notes, messages, overlaps, last_event, returns, probed) = Default::default();
        let recorder =
            Recorder { writer, names, notes, messages, overlaps, last_event, returns, probed };
        Self::Recording(Box::new(recorder))
    }

    pub fn replaying(reader: RankReader) -> Self {
        Self::Replaying(Box::new(Player {
            reader,
            notes: CallNotes::default(),
            poll_is_late: false,
            work_ns_per_byte: 0.0,
            messages: 0,
            places_read: BTreeSet::new(),
        }))
    }

    pub fn is_recording(&self) -> bool {
        matches!(self, Self::Recording(_))
    }

    pub fn is_replaying(&self) -> bool {
        matches!(self, Self::Replaying(_))
    }

    /// Gives those of the call that was under way.
    pub fn swap_notes(&mut self, notes: CallNotes) -> CallNotes {
        match self {
            Self::Off => notes,
            Self::Recording(recorder) => std::mem::replace(&mut recorder.notes, notes),
            Self::Replaying(player) => std::mem::replace(&mut player.notes, notes),
        }
    }

    /// For a replay to `recall` at the same point of the call.
    #[inline]
    pub fn note(&mut self, value: i64) {
        if let Self::Recording(recorder) = self {
            recorder.notes.noted.call.decisions.push(value);
        }
    }

    /// `None` but in a replay.
    #[inline]
    pub fn recall(&mut self) -> Option<i64> {
        let Self::Replaying(player) = self else { return None };
        player.notes.decisions.next()
    }

    /// The value, or in a replay the one that was recorded.
    pub fn decide(&mut self, value: i64) -> i64 {
        self.note(value);
        self.recall().unwrap_or(value)
    }

    /// The same for a list.
    pub fn decide_all(&mut self, values: Vec<usize>) -> Vec<usize> {
        let count = self.decide(values.len() as i64) as usize;
        let values = values.into_iter().chain(std::iter::repeat(0)).take(count);
        values.map(|value| self.decide(value as i64) as usize).collect()
    }

    /// A poll tells the program of nothing. In a replay, what it looked for may yet have come.
    #[inline]
    pub fn note_fruitless(&mut self, has_come: bool) {
        match self {
            Self::Off => {}
            Self::Recording(recorder) => recorder.notes.noted.call.is_fruitless = true,
            Self::Replaying(player) => player.poll_is_late |= has_come,
        }
    }

    /// Others may have been meant to change a window by now, so a read of it is no poll.
    #[inline]
    pub fn note_synchronisation(&mut self) {
        if let Self::Replaying(player) = self {
            player.places_read.clear();
        }
    }

    /// For a probe that has found a message. Says whether a replay can count on that to come.
    pub fn note_probed(&mut self, source: usize, tag: u32) -> bool {
        match self {
            Self::Off => true,
            Self::Recording(recorder) => {
                let number = recorder.number_message();
                recorder.probed.entry((source, tag)).or_default().push(number);
                true
            }
            Self::Replaying(player) => {
                let number = player.number_message();
                !player.reader.was_cancelled(number)
            }
        }
    }

    pub fn note_received(&mut self, status: Status) {
        if let (Self::Recording(recorder), Peer::Rank(source), Some(tag)) =
            (self, status.source, status.tag)
        {
            recorder.probed.remove(&(source, tag));
        }
    }

    #[inline]
    pub fn note_end(&mut self, mark: Mark, status: Status) {
        let Mark::Recorded { number, is_wild } = mark else { return };
        self.note_received(status);
        let Self::Recording(recorder) = self else { return };
        or_stop_recording(match (status.source, status.tag) {
            _ if status.cancelled => recorder.writer.add_cancel(number),
            (Peer::Rank(source), Some(tag)) if is_wild => {
                recorder.writer.add_match(Match { number, source: source as u16, tag })
            }
            _ => Ok(()),
        });
    }
}

impl Library {
    /// For a send or a receive that starts. A replay narrows its envelope to the recorded outcome.
    #[inline]
    pub fn steer(&mut self, envelope: &mut Envelope, is_receive: bool) -> Mark {
        if matches!(self.journal, Journal::Off) || envelope.collective {
            return Mark::None;
        }
        self.count_narrowing(envelope);
        self.number_and_steer(envelope, is_receive)
    }

    /// So that the report has the program's own wildcards.
    pub fn count_narrowing(&mut self, given: &Envelope) {
        if given.is_wild() && self.journal.is_replaying() {
            self.totals.narrowed[given.wildcards() - 1] += 1;
        }
    }

    fn number_and_steer(&mut self, envelope: &mut Envelope, is_receive: bool) -> Mark {
        let is_wild = envelope.is_wild();
        let player = match &mut self.journal {
            Journal::Off => return Mark::None,
            Journal::Recording(recorder) => {
                return Mark::Recorded { number: recorder.number_message(), is_wild };
            }
            Journal::Replaying(player) => player,
        };
        let number = player.number_message();
        if is_receive {
            player.places_read.clear();
        }
        self.totals.kept[Kept::Wildcard as usize] += u64::from(is_wild);
        if !player.reader.was_cancelled(number) {
            if !is_wild {
                return Mark::None;
            }
            if let Some(found) = or_stop_replay(player.reader.match_of(number)) {
                (envelope.peer, envelope.tag) = (Peer::Rank(found.source.into()), Some(found.tag));
                return Mark::None;
            }
        }
        if let Peer::Rank(rank) = &mut envelope.peer {
            *rank += envelope.comm.remote.start;
        }
        let tag = if is_receive { TAG_OF_CANCELLED_RECEIVE } else { TAG_OF_CANCELLED_SEND };
        (envelope.collective, envelope.tag) = (true, Some(tag));
        Mark::ToCancel
    }

    /// Runs a search whose envelope a replay has narrowed, at the price of the program's own.
    #[inline]
    pub fn priced<T>(&mut self, was_wild: bool, search: impl FnOnce(&mut Self) -> T) -> T {
        if !(was_wild && self.journal.is_replaying()) {
            return search(self);
        }
        self.platform.price_as_wildcards(true);
        let found = search(self);
        self.platform.price_as_wildcards(false);
        found
    }

    /// Runs work on so many bytes that counts as computing. A replay passes its time at this point
    /// of the call, since other ranks may be waiting for the result.
    pub fn timed<T>(&mut self, bytes: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        if !self.is_communicating || matches!(self.journal, Journal::Off) {
            return work(self);
        }
        let (platform, mut pauses) = (self.platform, [Pause::default(); 2]);
        platform.record(&mut |earlier| pauses[0] = earlier);
        let result = work(self);
        platform.record(&mut |own| pauses[1] = own);
        match &mut self.journal {
            Journal::Off => {}
            Journal::Recording(recorder) => {
                let CallNotes { noted: ThreadCall { call, .. }, overlap, .. } = &mut recorder.notes;
                if overlap.is_none() {
                    call.before += pauses[0];
                }
                call.work_ns += pauses[1].computing_ns;
                call.work_bytes += bytes as u64;
            }
            Journal::Replaying(player) => {
                let computing_ns = (player.work_ns_per_byte * bytes as f64).round() as u64;
                platform.replay(Pause { computing_ns, idle_ps: 0 });
            }
        }
        result
    }

    /// The running call is about to wait while other threads may call, so its start is an event.
    pub fn note_overlap(&mut self) {
        let (platform, threads) = (self.platform, self.threads);
        let Journal::Recording(recorder) = &mut self.journal else { return };
        if recorder.notes.overlap.is_none() {
            platform.record(&mut |pause| {
                recorder.overlaps += 1;
                recorder.notes.overlap = Some(recorder.overlaps);
                recorder.time_call(threads.own(), threads.stamp(), pause);
                or_stop_recording(recorder.writer.add_event(&Event::Begin(recorder.overlaps)));
            });
        }
    }

    /// A one-sided call reads at this address of that rank.
    pub fn note_remote_read(&mut self, rank: usize, address: usize) {
        let Journal::Replaying(player) = &mut self.journal else { return };
        let places_read = &mut player.places_read;
        if places_read.len() == MOST_PLACES_READ {
            places_read.clear();
        }
        if !places_read.insert((rank, address)) {
            self.keep(Kept::Reread);
        }
    }

    /// Counts an outcome that a replay has not left to timing.
    pub fn keep(&mut self, outcome: Kept) {
        self.totals.kept[outcome as usize] += u64::from(self.journal.is_replaying());
    }
}

pub fn or_stop_recording(written: io::Result<()>) {
    if let Err(error) = written {
        abort(STATUS_OWN_FAILURE, &format!("cannot write the recording: {error}"));
    }
}

pub fn or_stop_replay<T>(read: Result<T, String>) -> T {
    read.unwrap_or_else(|why| abort(STATUS_OWN_FAILURE, &why))
}
