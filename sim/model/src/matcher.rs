//! The card's part of both queues, and its side of a hand-over.

use crate::held::Held;
use matchwire_spec::{
    Entry, Fault, Handover, HandoverKind, MAX_SEQUENCE_NUMBERS, MISS_CACHE_ENTRIES, Queue, Role,
};
use matchwire_table::Wanted;
use std::collections::VecDeque;

/// How a search or a hand-over ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Hit {
        search: Entry,
        found: Entry,
    },
    /// A miss that joins no queue.
    Missed(Entry),
    Queued(Entry),
    Spilled(Entry),
    Asked {
        search: Entry,
        found: bool,
    },
    Evicted(Entry),
    Paused,
}

/// While the matcher is paused: the search that asked, and what it has been lent.
#[derive(Default)]
struct Pause {
    search: Option<Entry>,
    lent: Option<Entry>,
}

#[derive(Default)]
pub struct Matcher {
    /// These two are `MatchEntries` and `SequenceNumbers`.
    pub limit: usize,
    pub numbers: usize,
    pub answers: VecDeque<Answer>,
    /// By `Queue`, as are the next three.
    held: [Held; 2],
    pub peaks: [usize; 2],
    older: [bool; 2],
    younger: [bool; 2],
    numbers_used: usize,
    /// The receives on the card that are clear of the spilled ones, under the same ages.
    clear: Held,
    /// The newest first.
    miss_cache: VecDeque<(Queue, Wanted)>,
    pub epoch: u8,
    pause: Option<Pause>,
}

impl Matcher {
    pub fn new(limit: usize) -> Self {
        Self { limit, numbers: MAX_SEQUENCE_NUMBERS as usize, ..Self::default() }
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    pub fn held(&self, queue: Queue) -> usize {
        self.held[queue as usize].len()
    }

    pub fn numbers_out(&self) -> bool {
        self.held(Queue::Posted) > 0 && self.numbers_used >= self.numbers
    }

    /// Not while it is paused.
    pub fn search(&mut self, search: Entry) {
        let queue = search.role.searches();
        let (older, younger) = (self.older[queue as usize], self.younger[queue as usize]);
        let found = self.held[queue as usize].find(&search).is_some();
        let is_clear = || {
            search.clear_of_messages
                || search.role == Role::Message && self.clear.find(&search).is_some()
                || self.miss_cache.contains(&(queue, Wanted::by(&search)))
        };
        let in_doubt = match search.role {
            Role::Cancel => older || younger,
            _ => older && !is_clear() || younger && !found,
        };
        if in_doubt {
            self.pause = Some(Pause { search: Some(search), lent: None });
            self.answers.push_back(Answer::Asked { search, found });
        } else {
            self.settle(search, None);
        }
    }

    pub fn hand_over(&mut self, handover: Handover) -> Result<(), Fault> {
        let outcome = self.act(handover.kind, handover.entry().ok_or(Fault::BadCommand)?);
        if let Some(Pause { search, lent }) = self.pause.take_if(|_| handover.resume) {
            self.older = [handover.older_receives, handover.older_messages];
            self.younger = [handover.younger_receives, handover.younger_messages];
            self.epoch = handover.epoch;
            if let Some(search) = search {
                self.settle(Entry { clear_of_receives: false, ..search }, lent);
            }
        } else if handover.kind == HandoverKind::Pause && !self.is_paused() {
            self.pause = Some(Pause::default());
            self.answers.push_back(Answer::Paused);
        }
        outcome
    }

    fn act(&mut self, kind: HandoverKind, entry: Entry) -> Result<(), Fault> {
        let queue = entry.role.joins().ok_or(Fault::BadCommand);
        match (kind, &mut self.pause) {
            (HandoverKind::Nothing | HandoverKind::Pause, _) => {}
            (HandoverKind::KnownMiss, _) => {
                self.miss_cache.truncate(MISS_CACHE_ENTRIES - 1);
                self.miss_cache.push_front((entry.role.searches(), Wanted::by(&entry)));
            }
            (HandoverKind::Lend, Some(Pause { search: Some(_), lent })) => *lent = Some(entry),
            (HandoverKind::Evict, Some(_)) => {
                self.miss_cache.clear();
                if queue == Ok(Queue::Posted) {
                    self.clear = Held::default();
                }
                for _ in 0..entry.length {
                    let table = &mut self.held[queue? as usize];
                    let oldest = table.oldest();
                    let evicted = oldest.and_then(|age| table.remove(age));
                    self.answers.push_back(Answer::Evicted(evicted.ok_or(Fault::BadCommand)?));
                }
            }
            (HandoverKind::Restore, Some(_)) if self.held[queue? as usize].len() < self.limit => {
                self.keep(queue?, entry);
            }
            _ => return Err(Fault::BadCommand),
        }
        Ok(())
    }

    /// Ends a search, by what was lent or else by the card's own entries.
    fn settle(&mut self, search: Entry, lent: Option<Entry>) {
        let table = &mut self.held[search.role.searches() as usize];
        let age = table.find(&search).filter(|_| lent.is_none());
        let found = lent.or_else(|| table.hit(age?, search.role));
        if let Some(age) = age.filter(|_| search.role.searches() == Queue::Posted) {
            self.clear.remove(age);
        }
        let answer = match (found, search.role.joins()) {
            (Some(found), _) => Answer::Hit { search, found },
            (None, None) => Answer::Missed(search),
            (None, Some(queue)) if self.overflows(queue) => {
                self.younger[queue as usize] = true;
                Answer::Spilled(search)
            }
            (None, Some(queue)) => {
                self.keep(queue, search);
                Answer::Queued(search)
            }
        };
        self.answers.push_back(answer);
    }

    fn overflows(&self, queue: Queue) -> bool {
        self.held(queue) >= self.limit
            || self.younger[queue as usize]
            || queue == Queue::Posted && self.numbers_out()
    }

    fn keep(&mut self, queue: Queue, entry: Entry) {
        if queue == Queue::Posted {
            self.numbers_used = if self.held(queue) == 0 { 1 } else { self.numbers_used + 1 };
        }
        let age = self.held[queue as usize].push(entry);
        if queue == Queue::Posted && entry.clear_of_receives {
            self.clear.push_aged(age, entry);
        }
        self.peaks[queue as usize] = self.peaks[queue as usize].max(self.held(queue));
    }
}
