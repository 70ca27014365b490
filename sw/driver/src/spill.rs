//! The part of a queue that is in host memory, and the choice of what the card should hold.
//!
//! ```text
//!   oldest                                              youngest
//!   | older, in the table | on the card | younger, in the table |
//!                         ^ boundary
//! ```

use matchwire_spec::{Entry, Role};
use matchwire_table::{Age, Table};

/// Ages left free for the card's entries, should it give them up.
const GAP: Age = 1 << 16;
/// So many searches may miss the card before its run is moved, and one more for every two entries
/// that the move would evict. Moving then adds only a fraction to what those searches cost.
const PATIENCE: usize = 16;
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
}

/// A change to what the card holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    /// If given, even as 0, more entries become older than the card's, so vouchers are void.
    pub evict: Option<usize>,
    start: Option<Start>,
    pub restore: usize,
}

#[derive(Default)]
pub(crate) struct SpilledQueue {
    table: Table,
    /// Ages below this are older than the card's entries, and the others younger.
    boundary: Age,
    /// The most that it is worth putting on the card.
    capacity: usize,
    /// The card has just begun to spill new entries.
    overflowed: bool,
    /// Searches that the card's run has not served, since it last moved.
    strays: usize,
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
        self.table.ages_from(0).next().is_some_and(|age| age < self.boundary)
    }

    pub fn has_younger(&self) -> bool {
        self.younger().next().is_some()
    }

    /// Whether any older entry fits a search.
    pub fn older_fits(&self, search: &Entry) -> bool {
        self.table.find(search).is_some_and(|age| age < self.boundary)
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

    /// `sought` is the spilled entry that the paused search needs; or the end of the queue, if only
    /// younger entries made it ask.
    pub fn plan(&mut self, held: Held, sought: Option<Age>) -> Plan {
        let overflowed = std::mem::take(&mut self.overflowed);
        let room = if held.numbers_out { 0 } else { self.capacity.saturating_sub(held.entries) };
        let restore = |restore| Plan { restore, ..Plan::default() };
        let moved =
            |start, restore| Plan { evict: Some(held.entries), start: Some(start), restore };

        if self.fits_easily(held) {
            let all = held.entries + self.table.len();
            let must_empty = self.has_older() || held.numbers_out;
            return if must_empty { moved(Start::Last(all), all) } else { restore(all) };
        }

        // New entries are the likeliest to match, so the oldest make way, with a quarter to spare.
        if overflowed {
            let recent = held.entries + self.younger().count();
            let kept = recent.min(self.capacity - self.capacity / 4);
            return match recent - kept {
                evict if evict >= held.entries || held.numbers_out => {
                    moved(Start::Last(kept), kept)
                }
                evict => Plan { evict: Some(evict).filter(|&n| n > 0), ..restore(kept) },
            };
        }

        let next = self.younger().next();
        if next.is_some_and(|next| self.end() - next <= room as Age) {
            return restore(room);
        }
        if sought.is_some() && sought == next && room > 0 {
            // The queue is being taken in order, so read ahead, and further each time.
            self.batch = (2 * self.batch).min(self.capacity);
            return restore(self.batch.min(room));
        }

        self.strays += usize::from(sought.is_some());
        match sought {
            Some(age) if self.strays > PATIENCE + held.entries / 2 => {
                (self.strays, self.batch) = (0, FIRST_BATCH);
                moved(Start::At(age), FIRST_BATCH.min(self.capacity))
            }
            _ => Plan::default(),
        }
    }

    /// Call it once the plan's evictions have come. Says whether they have emptied the card.
    pub fn move_boundary(&mut self, plan: Plan) -> bool {
        self.boundary = match plan.start {
            Some(Start::At(age)) => age,
            Some(Start::Last(count)) => {
                self.table.ages_from(0).rev().take(count).last().unwrap_or(self.end())
            }
            None => return false,
        };
        true
    }

    /// An age beyond every entry's, the card's included.
    pub fn end(&self) -> Age {
        self.younger().next_back().map_or(self.boundary + GAP, |age| age + 1)
    }

    fn fits_easily(&self, held: Held) -> bool {
        !self.table.is_empty() && held.entries + self.table.len() <= self.capacity / 2
    }

    fn younger(&self) -> impl DoubleEndedIterator<Item = Age> {
        self.table.ages_from(self.boundary)
    }

    fn keep(&mut self, age: Age, entry: Entry) {
        self.table.insert(age, entry);
        self.spilled += 1;
        self.peak = self.peak.max(self.table.len() as u64);
    }
}
