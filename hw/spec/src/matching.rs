//! The entries of the two queues, and how card and driver hand them to each other.

use crate::CompletionEntry;
use crate::describe::{Words, plain_codes, plain_records};

/// Bits of the number that orders the receives on the card.
pub const SEQUENCE_BITS: usize = 20;
/// The most that `SequenceNumbers` takes. The rest of the range is for restored receives.
pub const MAX_SEQUENCE_NUMBERS: u32 = 1 << (SEQUENCE_BITS - 1);
/// Searches that the miss cache remembers: those that no spilled entry fits.
pub const MISS_CACHE_ENTRIES: usize = 512;

/// Hands the description of the codes in entries and hand-overs to `$expand`.
#[macro_export]
macro_rules! matching_codes {
    ($expand:ident) => {
        $expand! {
            /// Who searches. A queue holds only the first two.
            Role: 3 {
                /// Takes the oldest receive that fits, or else joins the unexpected queue.
                Message,
                /// Takes the oldest message that fits, or else joins the posted queue.
                Receive,
                /// Looks at the oldest message that fits.
                Probe,
                /// Takes the oldest message that fits, if there is one.
                Claim,
                /// Takes the receive with the same key and cookie, if it is still posted.
                Cancel,
                /// As `Claim`, for a message that the host has received already.
                Retire,
            }
            /// What the driver asks of the matcher. All but the first three need the context to be
            /// paused or parked.
            HandoverKind: 3 {
                /// Only the other fields count.
                Nothing,
                /// Stop matching and give `Paused`, unless the context is paused or parked already.
                Pause,
                /// No older spilled entry fits a search by this entry's key and role, so the card
                /// need not ask. The card may forget this at any time.
                KnownMiss,
                /// Give up the oldest `length` entries of the queue of this entry's role, each
                /// with an `Evicted`, and empty the miss cache. Store nothing more until they came.
                /// It ends with a fault at an empty queue.
                Evict,
                /// Put this entry at the end of its queue on the card, where the context must have
                /// fewer than `MatchEntries`.
                /// If the pause began with `CompletionEntry.numbers_out`, evict all receives first.
                Restore,
                /// This entry is the answer to the search that asked. No `Evict` may follow it.
                /// A parked context ignores it.
                Lend,
                /// As `Evict`, but it stops at an empty queue, and then gives `Paused`.
                Drain,
                /// Only for a parked context: the driver has settled the oldest `Parked` search. The
                /// entry has the fields of its `MatchTrace`, which the card counts and shows.
                Settled,
            }
        }
    };
}

/// Hands the description of entries, hand-overs and match traces to `$expand`.
#[macro_export]
macro_rules! matching_records {
    ($expand:ident) => {
        $expand! {
            /// A message, a receive or another search. A `CompletionEntry` and a `Handover` start
            /// with one.
            Entry {
                /// Ignored under `any_tag`.
                tag: u32[28],
                /// Ignored under `any_source`.
                source: u16[16],
                /// Never a wildcard.
                context: u16[16],
                /// What it is.
                role: Role[3],
                /// The message is an RTS.
                rts: bool[1],
                /// A receive's buffer, an eager message's place in an overflow buffer, or an RTS's
                /// send buffer.
                address: u64[48],
                /// The network address that sent the message.
                origin: u16[16],
                /// Of the buffer or the message.
                length: u32[32],
                /// The receive's, or the RTS's sender's.
                cookie: u32[24],
                /// Never set for a message.
                any_source: bool[1],
                /// Never set for a message.
                any_tag: bool[1],
                /// The driver knows that no older spilled message fits this search.
                clear_of_messages: bool[1],
                /// It knows that no older spilled receive accepts any message that this receive
                /// does. The card goes by that until the next `Evict` of receives.
                clear_of_receives: bool[1],
            }
            /// What the driver stores in the mailbox: four words in any order, then a fence.
            ///
            /// The card holds a run of each queue, in order of age. The driver holds the entries
            /// that are older than that run, and those that are younger. A new entry goes to the
            /// driver, by `Spilled`, if the card has no room for it or younger ones are there. A
            /// search gives `Asked` and pauses the matcher if its queue has younger entries and the
            /// card has none that fits. So does one whose queue has older entries, unless it is
            /// clear of messages, or fits a receive that is clear of receives, or is in the miss cache.
            /// A `Cancel` asks if any receive is spilled. On `resume` that search runs again, and
            /// takes what was lent, or else goes by the card's entries alone.
            ///
            /// All of that is for one context, but a pause holds up every search on the card. So
            /// once `Patience` runs out, or another context stores a hand-over, the card *parks* the
            /// paused context and goes on. The search that asked and each later one of that context
            /// then give `Parked`, and change nothing on the card. The context matches again on a
            /// `resume` by which every `Parked` is `Settled`. An earlier `resume` does nothing.
            Handover {
                /// The first word of an `Entry`.
                entry_0: u64[64],
                /// Its second word.
                entry_1: u64[64],
                /// The rest of it.
                entry_2: u64[60],
                /// Zero.
                reserved: u8[4],
                /// What to do.
                kind: HandoverKind[3],
                /// Then go on matching, with the fields below.
                resume: bool[1],
                /// The driver holds receives that are older than the card's.
                older_receives: bool[1],
                /// It holds receives that are younger.
                younger_receives: bool[1],
                /// It holds messages that are older than the card's.
                older_messages: bool[1],
                /// It holds messages that are younger.
                younger_messages: bool[1],
                /// From now on the card believes only commands with this `epoch`.
                epoch: u8[8],
                /// For `Settled`: the search found an entry.
                hit: bool[1],
            }
            /// One finished search, shown on the card's trace port, in the order of MPI's queues.
            MatchTrace {
                /// The message's; if there is none, the search's.
                tag: u32[28],
                /// The same.
                source: u16[16],
                /// The same.
                context: u16[16],
                /// Who searched.
                role: Role[3],
                /// The message, if there is one, is an RTS.
                rts: bool[1],
                /// The message's length, if there is one.
                length: u32[32],
                /// The receive's cookie, if there is one.
                cookie: u32[24],
                /// The search has a wildcard source.
                any_source: bool[1],
                /// The search has a wildcard tag.
                any_tag: bool[1],
                /// The search found an entry, on the card or spilled.
                hit: bool[1],
                /// Clock cycles from the request to the answer, without any wait for the driver.
                cycles: u16[16],
                /// The card's context whose queues it searched.
                owner: u8[6],
            }
        }
    };
}

matching_codes!(plain_codes);
matching_records!(plain_records);

/// One of MPI's two queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    Posted,
    Unexpected,
}

impl Queue {
    pub const BOTH: [Self; 2] = [Self::Posted, Self::Unexpected];

    /// The role of its entries.
    pub fn role(self) -> Role {
        match self {
            Self::Posted => Role::Receive,
            Self::Unexpected => Role::Message,
        }
    }
}

impl Role {
    pub fn searches(self) -> Queue {
        match self {
            Self::Message | Self::Cancel => Queue::Posted,
            Self::Receive | Self::Probe | Self::Claim | Self::Retire => Queue::Unexpected,
        }
    }

    /// The queue that it joins after a miss.
    pub fn joins(self) -> Option<Queue> {
        Queue::BOTH.into_iter().find(|queue| queue.role() == self)
    }

    /// Whether a hit takes the entry out of its queue.
    pub fn takes(self) -> bool {
        self != Self::Probe
    }
}

impl CompletionEntry {
    /// The entry that it starts with.
    pub fn entry(&self) -> Entry {
        Entry::decode(self.encode()).expect("a completion's role is an entry's")
    }

    /// A completion that starts with this entry.
    pub fn about(kind: crate::CompletionKind, entry: Entry) -> Self {
        Self { kind, reserved: 0, ..Self::decode(entry.encode()).expect("the rest of it is zero") }
    }
}

impl Handover {
    pub fn new(kind: HandoverKind, entry: Entry) -> Self {
        Self { kind, ..Self::decode(entry.encode()).expect("the rest of it is zero") }
    }

    /// `None` if its role has no name.
    pub fn entry(&self) -> Option<Entry> {
        let words: Words = [self.entry_0, self.entry_1, self.entry_2, 0];
        Entry::decode(words)
    }
}

impl MatchTrace {
    /// The trace of a search and of what it found, but for its `cycles` and `owner`.
    pub fn new(search: &Entry, found: Option<&Entry>) -> Self {
        let (message, receive) = match found {
            Some(found) if search.role == Role::Message => (search, found),
            Some(found) => (found, search),
            None => (search, search),
        };
        let Entry { tag, source, context, rts, length, .. } = *message;
        let Entry { role, any_source, any_tag, .. } = *search;
        let (cookie, hit) = (receive.cookie, found.is_some());
        let key = Self { tag, source, context, any_source, any_tag, ..Self::default() };
        Self { role, rts, length, cookie, hit, ..key }
    }

    /// Tells the card of a parked search that the driver has settled so.
    pub fn settled(&self) -> Handover {
        let Self { tag, source, context, role, rts, length, cookie, any_source, any_tag, .. } =
            *self;
        let key = Entry { tag, source, context, any_source, any_tag, ..Entry::default() };
        let entry = Entry { role, rts, length, cookie, ..key };
        Handover { hit: self.hit, ..Handover::new(HandoverKind::Settled, entry) }
    }
}
