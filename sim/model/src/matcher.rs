//! The card's part of every context's two queues, and its side of a hand-over.

use crate::contexts::ByContext;
use matchwire_spec::{
    ContextId, Entry, Fault, Handover, HandoverKind, MAX_SEQUENCE_NUMBERS, MISS_CACHE_ENTRIES,
    Queue, Role,
};
use matchwire_table::{MatchList, Wanted};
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
    Parked {
        search: Entry,
        had_asked: bool,
    },
    /// What the driver says of a parked search.
    Settled {
        entry: Entry,
        hit: bool,
    },
}

/// While the matcher is paused: for whom, the search that asked, and what it has been lent.
struct Pause {
    owner: ContextId,
    search: Option<Entry>,
    lent: Option<Entry>,
}

/// One context's.
#[derive(Default)]
struct Queues {
    /// By `Queue`, as are the next three.
    held: [MatchList; 2],
    peaks: [usize; 2],
    older: [bool; 2],
    younger: [bool; 2],
    numbers_used: usize,
    /// The receives on the card that are clear of the spilled ones, under the same ages.
    clear: MatchList,
    /// The newest first.
    miss_cache: VecDeque<(Queue, Wanted)>,
    epoch: u8,
    /// While it is parked, its searches that are not settled.
    unsettled: Option<usize>,
}

#[derive(Default)]
pub struct Matcher {
    /// These four are `BuiltEntries`, `MatchEntries`, `CommonEntries` and `SequenceNumbers`.
    pub built: usize,
    pub limit: usize,
    pub common: usize,
    pub numbers: usize,
    pub answers: VecDeque<(ContextId, Answer)>,
    /// By `Queue`, for all contexts together.
    pub peaks: [usize; 2],
    /// Changes whenever the wait for `Patience` starts afresh.
    pub waits: u32,
    contexts: ByContext<Queues>,
    pause: Option<Pause>,
}

impl Matcher {
    pub fn new(built: usize) -> Self {
        Self { built, limit: built, numbers: MAX_SEQUENCE_NUMBERS as usize, ..Self::default() }
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    pub fn held(&self, owner: ContextId, queue: Queue) -> usize {
        self.contexts.get(owner).map_or(0, |own| own.held[queue as usize].len())
    }

    pub fn peak(&self, owner: ContextId, queue: Queue) -> usize {
        self.contexts.get(owner).map_or(0, |own| own.peaks[queue as usize])
    }

    pub fn epoch(&self, owner: ContextId) -> u8 {
        self.contexts.get(owner).map_or(0, |own| own.epoch)
    }

    pub fn numbers_out(&self, owner: ContextId) -> bool {
        self.held(owner, Queue::Posted) > 0 && self.contexts[owner].numbers_used >= self.numbers
    }

    /// Not while it is paused.
    pub fn search(&mut self, owner: ContextId, search: Entry) {
        let own = self.contexts.open(owner);
        if let Some(unsettled) = &mut own.unsettled {
            *unsettled += 1;
            return self.answers.push_back((owner, Answer::Parked { search, had_asked: false }));
        }
        let queue = search.role.searches();
        let (older, younger) = (own.older[queue as usize], own.younger[queue as usize]);
        let found = own.held[queue as usize].find(&search).is_some();
        let is_clear = || {
            search.clear_of_messages
                || search.role == Role::Message && own.clear.find(&search).is_some()
                || own.miss_cache.contains(&(queue, Wanted::by(&search)))
        };
        let in_doubt = match search.role {
            Role::Cancel => older || younger,
            _ => older && !is_clear() || younger && !found,
        };
        if in_doubt {
            self.begin_pause(owner, Some(search), Answer::Asked { search, found });
        } else {
            self.settle(owner, search, None);
        }
    }

    /// Ends any pause, and leaves that context's searches to its driver.
    pub fn park(&mut self) {
        let Some(Pause { owner, search, .. }) = self.pause.take() else { return };
        self.contexts[owner].unsettled = Some(search.iter().len());
        let parked = search.map(|search| (owner, Answer::Parked { search, had_asked: true }));
        self.answers.extend(parked);
    }

    /// `None` is a hand-over with a code that has no name.
    pub fn hand_over(&mut self, owner: ContextId, handover: Option<Handover>) -> Result<(), Fault> {
        if self.pause.as_ref().is_some_and(|pause| pause.owner != owner) {
            self.park();
        }
        self.contexts.open(owner);
        let handover = handover.ok_or(Fault::BadCommand)?;
        let outcome = self.act(owner, handover, handover.entry().ok_or(Fault::BadCommand)?);
        let own = &mut self.contexts[owner];
        if handover.resume && (self.pause.is_some() || own.unsettled == Some(0)) {
            own.older = [handover.older_receives, handover.older_messages];
            own.younger = [handover.younger_receives, handover.younger_messages];
            (own.epoch, own.unsettled) = (handover.epoch, None);
            if let Some(Pause { search: Some(search), lent, .. }) = self.pause.take() {
                self.settle(owner, Entry { clear_of_receives: false, ..search }, lent);
            }
        } else if handover.kind == HandoverKind::Pause && !self.is_stopped(owner) {
            self.begin_pause(owner, None, Answer::Paused);
        }
        outcome
    }

    fn begin_pause(&mut self, owner: ContextId, search: Option<Entry>, answer: Answer) {
        self.pause = Some(Pause { owner, search, lent: None });
        self.waits = self.waits.wrapping_add(1);
        self.answers.push_back((owner, answer));
    }

    /// During a hand-over, when any pause is its owner's.
    fn is_stopped(&self, owner: ContextId) -> bool {
        self.is_paused() || self.contexts[owner].unsettled.is_some()
    }

    fn act(&mut self, owner: ContextId, handover: Handover, entry: Entry) -> Result<(), Fault> {
        let queue = entry.role.joins().ok_or(Fault::BadCommand);
        let is_stopped = self.is_stopped(owner);
        let own = &mut self.contexts[owner];
        match (handover.kind, &mut self.pause, &mut own.unsettled) {
            (HandoverKind::Nothing | HandoverKind::Pause, ..) => {}
            (HandoverKind::KnownMiss, ..) => {
                own.miss_cache.truncate(MISS_CACHE_ENTRIES - 1);
                own.miss_cache.push_front((entry.role.searches(), Wanted::by(&entry)));
            }
            (HandoverKind::Lend, Some(Pause { search: Some(_), lent, .. }), _) => {
                *lent = Some(entry)
            }
            (HandoverKind::Lend, _, Some(_)) => {}
            (HandoverKind::Settled, _, Some(unsettled @ 1..)) => {
                *unsettled -= 1;
                self.answers.push_back((owner, Answer::Settled { entry, hit: handover.hit }));
            }
            (HandoverKind::Evict, ..) if is_stopped => {
                let evicted = self.evict(owner, queue?, entry.length);
                return (evicted == entry.length).then_some(()).ok_or(Fault::BadCommand);
            }
            (HandoverKind::Drain, ..) if is_stopped => {
                self.evict(owner, queue?, entry.length);
                self.answers.push_back((owner, Answer::Paused));
            }
            (HandoverKind::Restore, ..) if is_stopped => {
                let queue = queue?;
                if self.held(owner, queue) >= self.limit || self.total(queue) >= self.built {
                    return Err(Fault::BadCommand);
                }
                self.keep(owner, queue, entry);
            }
            _ => return Err(Fault::BadCommand),
        }
        Ok(())
    }

    /// Gives up at most so many of the oldest entries, and says how many.
    fn evict(&mut self, owner: ContextId, queue: Queue, most: u32) -> u32 {
        let own = &mut self.contexts[owner];
        own.miss_cache.clear();
        if queue == Queue::Posted {
            own.clear = MatchList::default();
        }
        let (table, before) = (&mut own.held[queue as usize], self.answers.len());
        let oldest = (0..most).map_while(|_| table.oldest().and_then(|age| table.remove(age)));
        self.answers.extend(oldest.map(|entry| (owner, Answer::Evicted(entry))));
        (self.answers.len() - before) as u32
    }

    /// Ends a search, by what was lent or else by the card's own entries.
    fn settle(&mut self, owner: ContextId, search: Entry, lent: Option<Entry>) {
        let own = &mut self.contexts[owner];
        let table = &mut own.held[search.role.searches() as usize];
        let age = table.find(&search).filter(|_| lent.is_none());
        let found = lent.or_else(|| table.hit(age?, search.role));
        if let Some(age) = age.filter(|_| search.role.searches() == Queue::Posted) {
            own.clear.remove(age);
        }
        let answer = match (found, search.role.joins()) {
            (Some(found), _) => Answer::Hit { search, found },
            (None, None) => Answer::Missed(search),
            (None, Some(queue)) if self.overflows(owner, queue) => {
                self.contexts[owner].younger[queue as usize] = true;
                Answer::Spilled(search)
            }
            (None, Some(queue)) => {
                self.keep(owner, queue, search);
                Answer::Queued(search)
            }
        };
        self.answers.push_back((owner, answer));
    }

    fn lengths(&self, queue: Queue) -> impl Iterator<Item = usize> {
        self.contexts.iter().map(move |own| own.held[queue as usize].len())
    }

    fn total(&self, queue: Queue) -> usize {
        self.lengths(queue).sum()
    }

    fn overflows(&self, owner: ContextId, queue: Queue) -> bool {
        let borrowed = self.lengths(queue).map(|held| held.saturating_sub(self.limit));
        self.held(owner, queue) >= self.limit && borrowed.sum::<usize>() >= self.common
            || self.total(queue) >= self.built
            || self.contexts[owner].younger[queue as usize]
            || queue == Queue::Posted && self.numbers_out(owner)
    }

    fn keep(&mut self, owner: ContextId, queue: Queue, entry: Entry) {
        let (own, index) = (&mut self.contexts[owner], queue as usize);
        if queue == Queue::Posted {
            own.numbers_used = if own.held[index].is_empty() { 1 } else { own.numbers_used + 1 };
        }
        let age = own.held[index].push(entry);
        if queue == Queue::Posted && entry.clear_of_receives {
            own.clear.push_aged(age, entry);
        }
        own.peaks[index] = own.peaks[index].max(own.held[index].len());
        self.peaks[index] = self.peaks[index].max(self.total(queue));
    }
}
