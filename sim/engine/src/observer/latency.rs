//! Times the messages that come to one rank from other nodes, from the send until the card's
//! completion reaches the host.

use matchwire_fabric::{Time, ToHost};
use matchwire_mailbox::{SCHEDULE_CONTEXTS, Sent};
use matchwire_spec::describe::from_bytes;
use matchwire_spec::{CompletionEntry, CompletionKind, MatchTrace, Role};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};

/// A message that is on its way. A completion names its `origin`, and a search its `context`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Departure {
    pub at: Time,
    pub to: u16,
    pub origin: u16,
    pub context: u16,
    pub source: u16,
    pub tag: u32,
    pub length: u32,
}

impl Departure {
    /// `None` for a schedule's, which leaves when the card sees fit and gives no completion.
    pub fn new(at: Time, origin: u16, to: u16, sent: Sent) -> Option<Self> {
        let Sent { context, source, tag, length, .. } = sent;
        (context < SCHEDULE_CONTEXTS).then_some(Self {
            at,
            to,
            origin,
            context,
            source,
            tag,
            length,
        })
    }
}

/// A message that is all in its receiver's memory.
#[derive(Clone, Copy)]
pub struct Delivery {
    pub message: Departure,
    pub at: Time,
}

/// Bin n counts those from 2^(n / `PER_OCTAVE`) ns up to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Latencies {
    pub bins: BTreeMap<u16, u64>,
    pub sum_ps: u128,
    pub most: Time,
}

impl Latencies {
    pub const PER_OCTAVE: u16 = 32;

    fn count(&mut self, latency: Time) {
        let bin = latency.nanoseconds().log2() * f64::from(Self::PER_OCTAVE);
        *self.bins.entry(bin as u16).or_default() += 1;
        self.sum_ps += u128::from(latency.0);
        self.most = self.most.max(latency);
    }
}

/// The entry that a write to the host holds, if it has the form of one.
pub fn completion_in(transaction: &ToHost) -> Option<CompletionEntry> {
    let (ToHost::Write { data, .. } | ToHost::LongWrite { data, .. }) = transaction else {
        return None;
    };
    CompletionEntry::decode(from_bytes(data[..].try_into().ok()?))
}

/// Messages by source and tag, each sender's in the order in which MPI matches them.
#[derive(Default)]
struct Pending(FxHashMap<(u16, u32), VecDeque<Departure>>);

impl Pending {
    fn add(&mut self, message: Departure) {
        self.0.entry((message.source, message.tag)).or_default().push_back(message);
    }

    fn take(&mut self, key: (u16, u32), fits: impl Fn(&Departure) -> bool) -> Option<Departure> {
        let Entry::Occupied(mut alike) = self.0.entry(key) else { return None };
        let place = alike.get().iter().position(fits)?;
        match alike.get().len() {
            1 => alike.remove().pop_front(),
            _ => alike.get_mut().remove(place),
        }
    }
}

#[derive(Default)]
pub struct Stopwatch {
    travelling: Pending,
    /// RTSs in the unexpected queue.
    announced: Pending,
    /// Rendezvous whose payloads are being read, by the receive's cookie.
    reading: FxHashMap<u32, Departure>,
    /// Of eager messages, and of rendezvous.
    pub latencies: [Latencies; 2],
}

impl Stopwatch {
    pub fn start(&mut self, message: Departure) {
        self.travelling.add(message);
    }

    pub fn see_search(&mut self, at: Time, trace: &MatchTrace) {
        if !trace.rts {
            return;
        }
        let key = (trace.source, trace.tag);
        let fits = |one: &Departure| one.context == trace.context && one.length == trace.length;
        let matched = match (trace.role, trace.hit) {
            (Role::Message, true) => self.travelling.take(key, fits),
            (Role::Message, false) => {
                return self
                    .travelling
                    .take(key, fits)
                    .into_iter()
                    .for_each(|m| self.announced.add(m));
            }
            // Its wait for the program is not the network's doing.
            (Role::Receive, true) => self.announced.take(key, fits).map(|m| Departure { at, ..m }),
            // No search tells when the program receives what it has claimed.
            (Role::Claim, true) => self.announced.take(key, fits).and(None),
            _ => None,
        };
        self.reading.extend(matched.map(|message| (trace.cookie, message)));
    }

    /// Gives the message that this ends, if any.
    pub fn see_write(&mut self, at: Time, transaction: &ToHost) -> Option<Delivery> {
        let entry = completion_in(transaction)?;
        let key = (entry.source, entry.tag);
        let fits = |one: &Departure| one.origin == entry.origin && one.length == entry.length;
        let (protocol, message) = match entry.kind {
            CompletionKind::Received | CompletionKind::Buffered => {
                (0, self.travelling.take(key, fits)?)
            }
            CompletionKind::RdmaReadDone => (1, self.reading.remove(&entry.cookie)?),
            _ => return None,
        };
        self.latencies[protocol].count(at - message.at.min(at));
        Some(Delivery { message, at })
    }
}
