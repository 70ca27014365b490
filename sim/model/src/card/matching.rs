//! What the matcher's answers bring about, and the counters that follow them.

use super::Card;
use super::receive::Inflow;
use crate::Answer;
use matchwire_spec::{
    CompletionEntry, CompletionKind, ContextId, Entry, Fault, Handover, HandoverKind, LINE_BYTES,
    MatchTrace, Role,
};

#[derive(Default)]
pub struct MessageCounts {
    pub short: u64,
    pub long: u64,
}

#[derive(Default)]
pub struct Counts {
    /// By `Queue`, spilled entries included.
    pub lengths: [u64; 2],
    pub peaks: [u64; 2],
    pub receives: u64,
    pub expected: MessageCounts,
    pub unexpected: MessageCounts,
}

impl Counts {
    fn count(&mut self, &MatchTrace { role, hit, length, .. }: &MatchTrace, short_limit: u32) {
        if hit && role.takes() {
            let length = &mut self.lengths[role.searches() as usize];
            *length = length.saturating_sub(1);
        } else if let Some(queue) = role.joins().map(|queue| queue as usize) {
            self.lengths[queue] += 1;
            self.peaks[queue] = self.peaks[queue].max(self.lengths[queue]);
        }
        self.receives +=
            u64::from(role == Role::Receive || matches!(role, Role::Claim | Role::Retire) && hit);
        if role == Role::Message {
            let counts = if hit { &mut self.expected } else { &mut self.unexpected };
            *if length > short_limit { &mut counts.long } else { &mut counts.short } += 1;
        }
    }
}

impl Card {
    /// Gives the card as many entries as it will ever need, for a baseline that keeps lists.
    pub(crate) fn never_spill(&mut self) {
        let matcher = &mut self.matcher;
        [matcher.built, matcher.limit, matcher.numbers] = [usize::MAX; 3];
        self.unlimited = true;
    }

    /// While the matcher is paused and will not wait for ever: a number that changes whenever the
    /// wait starts afresh, and its length in cycles.
    pub fn patience(&self) -> Option<(u32, u16)> {
        (self.matcher.is_paused() && self.patience > 0)
            .then_some((self.matcher.waits, self.patience))
    }

    /// That wait is over.
    pub fn lose_patience(&mut self) {
        self.matcher.park();
        self.follow_answers();
    }

    pub(super) fn search(&mut self, owner: ContextId, search: Entry) {
        self.matcher.search(owner, search);
        self.follow_answers();
    }

    /// Takes a `ToCard::Store` to a mailbox.
    pub(super) fn store_mail(&mut self, owner: ContextId, data: &[u8; LINE_BYTES], strobes: u64) {
        let mailbox = &mut self.contexts[owner].mailbox;
        let words = data.as_chunks().0.iter().zip(strobes.to_le_bytes());
        for (held, (&bytes, _)) in mailbox.iter_mut().zip(words).filter(|(_, w)| w.1 == 0xff) {
            *held = Some(u64::from_le_bytes(bytes));
        }
        let [Some(first), Some(second), Some(third), Some(last)] = *mailbox else { return };
        *mailbox = [None; 4];
        self.matcher.waits = self.matcher.waits.wrapping_add((!self.shared).into());
        let handover = Handover::decode([first, second, third, last]);
        if handover.is_some_and(|handover| self.brings_strangers_rts(owner, handover)) {
            return self.fault(owner, Fault::BadCommand);
        }
        let outcome = self.matcher.hand_over(owner, handover);
        self.follow_answers();
        outcome.unwrap_or_else(|fault| self.fault(owner, fault));
    }

    /// The card would go on to read the stranger's memory.
    fn brings_strangers_rts(&self, owner: ContextId, handover: Handover) -> bool {
        let is_forbidden =
            |entry: Entry| entry.rts && self.check_peer(owner, entry.origin).is_err();
        matches!(handover.kind, HandoverKind::Restore | HandoverKind::Lend)
            && handover.entry().is_some_and(is_forbidden)
    }

    fn follow_answers(&mut self) {
        while let Some((owner, answer)) = self.matcher.answers.pop_front() {
            let mut tell = |kind, entry, found| {
                let completion = CompletionEntry { found, ..CompletionEntry::about(kind, entry) };
                self.writes.completion(owner, completion);
            };
            match answer {
                Answer::Hit { search, found } => self.finish_search(owner, search, Some(found)),
                Answer::Missed(search) => self.finish_search(owner, search, None),
                Answer::Queued(search) => {
                    if search.rts {
                        tell(CompletionKind::RtsQueued, search, false);
                    } else if search.role == Role::Message {
                        tell(CompletionKind::Queued, search, false);
                    }
                    self.finish_search(owner, search, None);
                }
                Answer::Spilled(search) => {
                    tell(CompletionKind::Spilled, search, false);
                    self.finish_search(owner, search, None);
                }
                Answer::Asked { search, found } => tell(CompletionKind::Asked, search, found),
                Answer::Evicted(entry) => tell(CompletionKind::Evicted, entry, false),
                Answer::Paused => tell(CompletionKind::Paused, Entry::default(), false),
                Answer::Parked { search, had_asked } => {
                    tell(CompletionKind::Parked, search, had_asked);
                    self.buffer_if_eager(owner, search);
                }
                Answer::Settled { entry, hit } => {
                    self.show(owner, MatchTrace { hit, ..MatchTrace::new(&entry, None) });
                }
            }
        }
    }

    fn show(&mut self, owner: ContextId, trace: MatchTrace) {
        self.contexts[owner].counts.count(&trace, self.short_limit);
        self.traces.push_back(MatchTrace { owner: owner.0, ..trace });
    }

    fn finish_search(&mut self, owner: ContextId, search: Entry, found: Option<Entry>) {
        self.show(owner, MatchTrace::new(&search, found.as_ref()));
        let completion = |kind, message, receive: Entry| {
            CompletionEntry::about(kind, Entry { cookie: receive.cookie, ..message })
        };
        match (search.role, found) {
            (Role::Probe | Role::Claim, _) => {
                let probed =
                    CompletionEntry::about(CompletionKind::Probed, found.unwrap_or(search));
                self.writes.completion(owner, CompletionEntry { found: found.is_some(), ..probed });
            }
            (Role::Cancel, Some(receive)) => {
                let cancelled = CompletionEntry::about(CompletionKind::Cancelled, receive);
                self.writes.completion(owner, cancelled);
            }
            (Role::Message, Some(receive)) if search.rts => self.meet_rts(owner, search, receive),
            (Role::Receive, Some(message)) if message.rts => self.meet_rts(owner, message, search),
            (Role::Receive, Some(message)) => {
                self.writes.completion(owner, completion(CompletionKind::Claimed, message, search));
            }
            (Role::Message, Some(receive)) => {
                let received = completion(CompletionKind::Received, search, receive);
                self.start_inflow(Inflow::new(owner, receive, received));
            }
            (Role::Retire, _) => {}
            (_, None) => self.buffer_if_eager(owner, search),
        }
    }

    fn buffer_if_eager(&mut self, owner: ContextId, search: Entry) {
        if search.role == Role::Message && !search.rts {
            self.contexts[owner].overflow_buffers.consume(search.length);
            let buffered = CompletionEntry::about(CompletionKind::Buffered, search);
            self.start_inflow(Inflow::new(owner, search, buffered));
        }
    }

    fn meet_rts(&mut self, owner: ContextId, message: Entry, receive: Entry) {
        let matched = Entry { cookie: receive.cookie, ..message };
        self.writes.completion(owner, CompletionEntry::about(CompletionKind::Matched, matched));
        let length = message.length.min(receive.length);
        self.rdma_read(owner, message, Entry { length, ..receive });
    }
}
