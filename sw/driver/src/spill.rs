//! The part of a queue that is in host memory, and the choice of what the card should hold.
//!
//! ```text
//!   oldest                                              youngest
//!   | older, in the table | on the card | younger, in the table |
//!                         ^ boundary
//! ```

use matchwire_spec::{Entry, NetAddress, Role};
use matchwire_table::{Age, Table};

/// Ages left free for the card's entries, should it give them up.
const GAP: Age = 1 << 16;
/// So many searches may miss the card before its run is moved, and one more for every two entries
/// that the move would evict. Moving then adds only a fraction to what those searches cost.
const FREE_DETOURS: usize = 16;
const FIRST_BATCH: usize = 16;

/// What the card has of a queue while it is paused.
#[derive(Clone, Copy)]
pub(crate) struct Held {
    pub entries: usize,
    pub numbers_out: bool,
}

/// Where the card's run should start, once the card is empty.
#[derive(Clone, Copy)]
enum Start {
    At(Age),
    /// So many entries before the end of the queue.
    Last(usize),
    /// So that this is the last of so many entries.
    UpTo(Age, usize),
}

/// Why the matcher has paused, as far as one queue is concerned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// Not for a search of this queue.
    Other,
    /// A search needs this spilled entry.
    Needs(Age),
    /// A search has asked in vain, since the card could not rule out the younger entries.
    Younger,
    /// Or the older ones.
    Older,
}

/// A change to what the card holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    /// If given, even as 0, more entries become older than the card's, so nothing is clear.
    pub evict: Option<usize>,
    start: Option<Start>,
    pub restore: usize,
}

impl Plan {
    fn restoring(restore: usize) -> Self {
        Self { restore, ..Self::default() }
    }

    fn moving(held: Held, start: Start, restore: usize) -> Self {
        Self { evict: Some(held.entries), start: Some(start), restore }
    }
}

#[derive(Default)]
pub(crate) struct SpilledQueue {
    table: Table,
    /// Ages below this are older than the card's entries, and the others younger.
    boundary: Age,
    /// The most that it is worth putting on the card, and is sure to find room there.
    capacity: usize,
    /// The card has just begun to spill new entries.
    overflowed: bool,
    /// Searches that have asked, since the card's run last moved.
    detours: usize,
    /// The entry that the last of them needed, and how many in a row have needed an older one.
    last_needed: Age,
    descents: usize,
    batch: usize,
    /// Entries that have come from the card, and the most that were here at once.
    pub spilled: u64,
    pub peak: u64,
}

impl SpilledQueue {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, batch: FIRST_BATCH, ..Self::default() }
    }

    pub fn has_older(&self) -> bool {
        self.table.ages(..self.boundary).next().is_some()
    }

    pub fn has_younger(&self) -> bool {
        self.younger().next().is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    pub fn fits(&self, search: &Entry) -> bool {
        !self.is_empty() && self.table.find(search).is_some()
    }

    /// Whether any older entry fits a search.
    pub fn older_fits(&self, search: &Entry) -> bool {
        self.table.find(search).is_some_and(|age| age < self.boundary)
    }

    /// Whether any older receive accepts a message that this one does.
    pub fn older_overlaps(&self, receive: &Entry) -> bool {
        self.table.overlap(receive).is_some_and(|age| age < self.boundary)
    }

    pub fn cause(&self, search: &Entry, card_has_one: bool) -> Cause {
        match self.winner(search, card_has_one) {
            Some(age) => Cause::Needs(age),
            None if self.has_younger() && (!card_has_one || search.role == Role::Cancel) => {
                Cause::Younger
            }
            None => Cause::Older,
        }
    }

    /// The entry that should answer a search, unless the card's own is older.
    pub fn winner(&self, search: &Entry, card_has_one: bool) -> Option<Age> {
        let beats_card = |&age: &Age| age < self.boundary || search.role == Role::Cancel;
        self.table.find(search).filter(|age| !card_has_one || beats_card(age))
    }

    /// The winner, unless it has been restored.
    pub fn lend(&mut self, winner: Age, to: Role) -> Option<Entry> {
        self.table.hit(winner, to)
    }

    /// Answers a search while the card holds nothing.
    pub fn take(&mut self, search: &Entry) -> Option<Entry> {
        self.table.hit(self.table.find(search)?, search.role)
    }

    pub fn remove_rts(&mut self, origin: NetAddress, cookie: u32) -> Option<Entry> {
        self.table.remove(self.table.find_rts(origin.0, cookie)?)
    }

    pub fn keep_spilled(&mut self, entry: Entry) {
        self.overflowed |= !self.has_younger();
        self.keep(self.end(), entry);
    }

    pub fn keep_evicted(&mut self, entry: Entry) {
        self.keep(self.boundary, entry);
        self.boundary += 1;
    }

    /// The entry that comes right after the card's.
    pub fn take_next(&mut self) -> Option<Entry> {
        let next = self.younger().next()?;
        self.table.remove(next)
    }

    /// Whether it is worth pausing the card, with no search asking.
    pub fn wants_hand_over(&self, held: Held) -> bool {
        self.overflowed || self.fits_easily(held)
    }

    /// Has the table hold the whole queue for a moment.
    pub fn through_table(&self, held: Held) -> Plan {
        let kept = held.entries.min(self.capacity);
        Plan::moving(held, Start::Last(kept), kept)
    }

    pub fn plan(&mut self, held: Held, cause: Cause) -> Plan {
        let overflowed = std::mem::take(&mut self.overflowed);
        if self.fits_easily(held) {
            self.bring_home(held)
        } else if overflowed {
            self.make_way(held)
        } else {
            self.refill(held, cause).or_else(|| self.follow(held, cause)).unwrap_or_default()
        }
    }

    fn bring_home(&self, held: Held) -> Plan {
        let all = held.entries + self.table.len();
        if self.has_older() || held.numbers_out {
            Plan::moving(held, Start::Last(all), all)
        } else {
            Plan::restoring(all)
        }
    }

    /// New entries are the likeliest to match, so the oldest go, leaving a quarter of the card free.
    fn make_way(&self, held: Held) -> Plan {
        let recent = held.entries + self.younger().count();
        let kept = recent.min(self.capacity - self.capacity / 4);
        match recent - kept {
            evict if evict >= held.entries || held.numbers_out => {
                Plan::moving(held, Start::Last(kept), kept)
            }
            evict => Plan { evict: Some(evict).filter(|&n| n > 0), ..Plan::restoring(kept) },
        }
    }

    /// Uses free room for all the younger entries, or for the next ones if they are taken in order.
    fn refill(&mut self, held: Held, cause: Cause) -> Option<Plan> {
        let room = if held.numbers_out { 0 } else { self.capacity.saturating_sub(held.entries) };
        let next = self.younger().next().filter(|_| room > 0)?;
        if self.end() - next <= room as Age {
            return Some(Plan::restoring(room));
        }
        (cause == Cause::Needs(next)).then(|| {
            self.batch = (2 * self.batch).min(self.capacity);
            Plan::restoring(self.batch.min(room))
        })
    }

    /// Moves the run to where the searches go, once they have cost more than that does.
    fn follow(&mut self, held: Held, cause: Cause) -> Option<Plan> {
        let all = held.entries + self.table.len();
        if let Cause::Needs(age) = cause {
            self.descents = if age < self.last_needed { self.descents + 1 } else { 0 };
            self.last_needed = age;
        }
        let backwards = self.descents >= FREE_DETOURS;
        let batch = (if backwards { 2 * self.batch } else { FIRST_BATCH }).min(self.capacity);
        let (plan, entries_moved) = match cause {
            Cause::Other => return None,
            _ if all <= self.capacity => (self.bring_home(held), all),
            Cause::Needs(age) => {
                let start = if backwards { Start::UpTo(age, batch) } else { Start::At(age) };
                (Plan::moving(held, start, batch), held.entries)
            }
            Cause::Younger => (Plan::moving(held, Start::Last(0), 0), held.entries),
            Cause::Older => return None,
        };
        self.detours += 1;
        (self.detours > FREE_DETOURS + entries_moved / 2).then(|| {
            (self.detours, self.batch) = (0, batch);
            plan
        })
    }

    /// Call it once the plan's evictions have come. Says whether they have emptied the card.
    pub fn move_boundary(&mut self, plan: Plan) -> bool {
        self.boundary = match plan.start {
            Some(Start::At(age)) => age,
            Some(Start::Last(count)) => {
                self.table.ages(..).rev().take(count).last().unwrap_or(self.end())
            }
            Some(Start::UpTo(age, count)) => {
                self.table.ages(..=age).rev().take(count).last().unwrap_or(age)
            }
            None => return false,
        };
        true
    }

    /// An age beyond every entry's, the card's included.
    fn end(&self) -> Age {
        self.younger().next_back().map_or(self.boundary + GAP, |age| age + 1)
    }

    fn fits_easily(&self, held: Held) -> bool {
        !self.table.is_empty() && held.entries + self.table.len() <= self.capacity / 2
    }

    fn younger(&self) -> impl DoubleEndedIterator<Item = Age> {
        self.table.ages(self.boundary..)
    }

    fn keep(&mut self, age: Age, entry: Entry) {
        self.table.insert(age, entry);
        self.spilled += 1;
        self.peak = self.peak.max(self.table.len() as u64);
    }
}
