//! What the matcher's answers bring about, and the counters that follow them.

use super::Card;
use super::receive::Inflow;
use crate::Answer;
use matchwire_spec::{
    CompletionEntry, CompletionKind, Entry, Fault, Handover, LINE_BYTES, MatchTrace, Queue, Role,
};

#[derive(Default)]
pub struct MessageCounts {
    pub short: u64,
    pub long: u64,
}

#[derive(Default)]
pub struct Counts {
    pub short_limit: u32,
    /// By `Queue`, spilled entries included.
    pub lengths: [u64; 2],
    pub peaks: [u64; 2],
    pub receives: u64,
    pub expected: MessageCounts,
    pub unexpected: MessageCounts,
}

impl Counts {
    fn count(&mut self, &MatchTrace { role, hit, length, .. }: &MatchTrace) {
        if hit && role.takes() {
            let length = &mut self.lengths[role.searches() as usize];
            *length = length.saturating_sub(1);
        } else if let Some(queue) = role.joins().map(|queue| queue as usize) {
            self.lengths[queue] += 1;
            self.peaks[queue] = self.peaks[queue].max(self.lengths[queue]);
        }
        self.receives += u64::from(role == Role::Receive || role == Role::Claim && hit);
        if role == Role::Message {
            let counts = if hit { &mut self.expected } else { &mut self.unexpected };
            *if length > self.short_limit { &mut counts.long } else { &mut counts.short } += 1;
        }
    }
}

impl Card {
    /// Gives the card as many entries as it will ever need, for a baseline that keeps lists.
    pub(crate) fn never_spill(&mut self) {
        (self.matcher.limit, self.matcher.numbers, self.unlimited) = (usize::MAX, usize::MAX, true);
    }

    pub(super) fn search(&mut self, search: Entry) {
        self.matcher.search(search);
        self.follow_answers();
    }

    /// Takes a `ToCard::Store` to the mailbox.
    pub(super) fn store_mail(&mut self, data: &[u8; LINE_BYTES], strobes: u64) {
        let words = data.as_chunks().0.iter().zip(strobes.to_le_bytes());
        for (held, (&bytes, _)) in self.mailbox.iter_mut().zip(words).filter(|(_, w)| w.1 == 0xff) {
            *held = Some(u64::from_le_bytes(bytes));
        }
        let [Some(first), Some(second), Some(third), Some(last)] = self.mailbox else { return };
        self.mailbox = [None; 4];
        let handover = Handover::decode([first, second, third, last]).ok_or(Fault::BadCommand);
        let outcome = handover.and_then(|handover| self.matcher.hand_over(handover));
        self.follow_answers();
        if let Err(fault) = outcome {
            self.fault(fault);
        }
    }

    /// What every completion says of the matcher.
    pub(super) fn card_status(&self) -> CompletionEntry {
        let [posted_held, unexpected_held] =
            Queue::BOTH.map(|queue| self.matcher.held(queue).try_into().unwrap_or(u16::MAX));
        let (ring_head, numbers_out) = (self.command_ring.head(), self.matcher.numbers_out());
        CompletionEntry {
            ring_head,
            posted_held,
            unexpected_held,
            numbers_out,
            ..CompletionEntry::default()
        }
    }

    fn follow_answers(&mut self) {
        while let Some(answer) = self.matcher.answers.pop_front() {
            let (search, found, kind) = match answer {
                Answer::Hit { search, found } => (search, Some(found), None),
                Answer::Missed(search) => (search, None, None),
                Answer::Queued(search) => {
                    (search, None, search.rts.then_some(CompletionKind::RtsQueued))
                }
                Answer::Spilled(search) => (search, None, Some(CompletionKind::Spilled)),
                Answer::Asked { search, found } => {
                    self.writes.completion(CompletionEntry {
                        found,
                        ..CompletionEntry::about(CompletionKind::Asked, search)
                    });
                    continue;
                }
                Answer::Evicted(entry) => {
                    self.writes.completion(CompletionEntry::about(CompletionKind::Evicted, entry));
                    continue;
                }
                Answer::Paused => {
                    self.writes.completion(CompletionEntry::about(
                        CompletionKind::Paused,
                        Entry::default(),
                    ));
                    continue;
                }
            };
            kind.into_iter()
                .for_each(|kind| self.writes.completion(CompletionEntry::about(kind, search)));
            let trace = MatchTrace::new(&search, found.as_ref());
            self.counts.count(&trace);
            self.traces.push_back(trace);
            self.finish_search(search, found);
        }
    }

    fn finish_search(&mut self, search: Entry, found: Option<Entry>) {
        let completion = |kind, message, receive: Entry| {
            CompletionEntry::about(kind, Entry { cookie: receive.cookie, ..message })
        };
        match (search.role, found) {
            (Role::Probe | Role::Claim, _) => self.writes.completion(CompletionEntry {
                found: found.is_some(),
                ..CompletionEntry::about(CompletionKind::Probed, found.unwrap_or(search))
            }),
            (Role::Cancel, Some(receive)) => {
                self.writes.completion(CompletionEntry::about(CompletionKind::Cancelled, receive));
            }
            (Role::Message, Some(receive)) if search.rts => self.meet_rts(search, receive),
            (Role::Receive, Some(message)) if message.rts => self.meet_rts(message, search),
            (Role::Receive, Some(message)) => {
                self.writes.completion(completion(CompletionKind::Claimed, message, search));
            }
            (Role::Message, Some(receive)) => {
                self.start_inflow(Inflow::new(
                    receive,
                    completion(CompletionKind::Received, search, receive),
                ));
            }
            (Role::Message, None) if !search.rts => {
                self.overflow_buffers.consume(search.length);
                self.start_inflow(Inflow::new(
                    search,
                    CompletionEntry::about(CompletionKind::Buffered, search),
                ));
            }
            _ => {}
        }
    }

    fn meet_rts(&mut self, message: Entry, receive: Entry) {
        let matched = Entry { cookie: receive.cookie, ..message };
        self.writes.completion(CompletionEntry::about(CompletionKind::Matched, matched));
        self.rdma_read(message, Entry { length: message.length.min(receive.length), ..receive });
    }
}
