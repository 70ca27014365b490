//! What timing or payloads decide in a run: noted while it is recorded, and imposed on its replay.

use crate::error::{STATUS_OWN_FAILURE, abort};
use crate::library::Library;
use crate::request::{Envelope, Peer, Status};
use matchwire_recording::{Call, Match, Pause, RankReader, RankWriter};
use matchwire_runtime::Kept;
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
    /// What is known of the call that is under way.
    pub call: Call,
    messages: u64,
    /// By source and tag, the probes that have found a message which is yet to be received.
    probed: BTreeMap<(usize, u32), Vec<u64>>,
}

pub struct Player {
    pub reader: RankReader,
    /// Of the call that is under way, as is the next.
    pub decisions: std::vec::IntoIter<i64>,
    pub may_fail: bool,
    /// A poll that failed in the recording would have succeeded, and only polls have followed.
    pub poll_is_late: bool,
    /// By the last call that had any such work.
    pub work_ns_per_byte: f64,
    messages: u64,
    /// The ranks and addresses of one-sided reads since this rank last synchronised with others.
    places_read: BTreeSet<(usize, usize)>,
}

impl Recorder {
    pub fn finish(&mut self) -> io::Result<()> {
        self.probed.values().flatten().try_for_each(|&probe| self.writer.add_cancel(probe))?;
        self.writer.finish()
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
        let (names, call, messages, probed) = Default::default();
        Self::Recording(Box::new(Recorder { writer, names, call, messages, probed }))
    }

    pub fn replaying(reader: RankReader) -> Self {
        Self::Replaying(Box::new(Player {
            reader,
            decisions: Default::default(),
            may_fail: false,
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

    /// For a replay to `recall` at the same point of the call.
    #[inline]
    pub fn note(&mut self, value: i64) {
        if let Self::Recording(recorder) = self {
            recorder.call.decisions.push(value);
        }
    }

    /// `None` but in a replay.
    #[inline]
    pub fn recall(&mut self) -> Option<i64> {
        let Self::Replaying(player) = self else { return None };
        player.decisions.next()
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
            Self::Recording(recorder) => recorder.call.is_fruitless = true,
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
                recorder.messages += 1;
                recorder.probed.entry((source, tag)).or_default().push(recorder.messages);
                true
            }
            Self::Replaying(player) => {
                player.messages += 1;
                !player.reader.was_cancelled(player.messages)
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
                recorder.messages += 1;
                return Mark::Recorded { number: recorder.messages, is_wild };
            }
            Journal::Replaying(player) => player,
        };
        player.messages += 1;
        if is_receive {
            player.places_read.clear();
        }
        self.totals.kept[Kept::Wildcard as usize] += u64::from(is_wild);
        if !player.reader.was_cancelled(player.messages) {
            if !is_wild {
                return Mark::None;
            }
            if let Some(found) = or_stop_replay(player.reader.match_of(player.messages)) {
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
                recorder.call.before += pauses[0];
                recorder.call.work_ns += pauses[1].computing_ns;
                recorder.call.work_bytes += bytes as u64;
            }
            Journal::Replaying(player) => {
                let computing_ns = (player.work_ns_per_byte * bytes as f64).round() as u64;
                platform.replay(Pause { computing_ns, idle_ps: 0 });
            }
        }
        result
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
