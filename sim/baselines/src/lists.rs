//! Search lengths, as in Brightwell and Underwood, "An Analysis of NIC Resource Usage for
//! Offloading MPI".

use crate::order::Order;
use matchwire_spec::{MatchTrace, Queue, Role};
use rustc_hash::{FxHashMap, FxHashSet};

/// One search, as a list would have made it.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    /// The position of the match, or the whole length on a miss.
    pub inspected: usize,
    /// The share of those entries that a hash of source and tag could not have passed over.
    pub wild_share: f64,
}

/// Both queues, rebuilt from their traces.
#[derive(Default)]
pub struct Lists {
    /// By cookie.
    posted: Order<u32>,
    /// By context, source and tag.
    unexpected: Order<(u16, u16, u32)>,
    wild_receives: FxHashSet<u32>,
    /// Where each cancelled receive stood. The driver cancels one on the card before
    /// it gives it to a neighbour's message.
    recalled: FxHashMap<u32, usize>,
}

impl Lists {
    pub fn len(&self, queue: Queue) -> usize {
        match queue {
            Queue::Posted => self.posted.len(),
            Queue::Unexpected => self.unexpected.len(),
        }
    }

    /// `None` if the trace contradicts the earlier ones.
    pub fn record(&mut self, trace: &MatchTrace) -> Option<Walk> {
        let &MatchTrace { role, hit, cookie, context, source, tag, .. } = trace;
        let (envelope, is_wild) = ((context, source, tag), trace.any_source || trace.any_tag);
        let queue = role.searches();
        let wild_share = match queue {
            Queue::Posted => self.wild_receives.len() as f64 / self.posted.len().max(1) as f64,
            Queue::Unexpected => is_wild.into(),
        };
        if (role, hit) == (Role::Message, true)
            && let Some(inspected) = self.recalled.remove(&cookie)
        {
            return Some(Walk { inspected, wild_share });
        }
        let inspected = match queue {
            _ if !hit => self.len(queue),
            Queue::Posted => self.posted.position(cookie)?,
            Queue::Unexpected => self.unexpected.position(envelope)?,
        };
        match (role, hit) {
            (Role::Message | Role::Cancel, true) => {
                self.wild_receives.remove(&cookie);
                self.posted.remove(cookie)?;
                self.recalled.extend((role == Role::Cancel).then_some((cookie, inspected)));
            }
            (Role::Receive | Role::Claim | Role::Retire, true) => {
                self.unexpected.remove(envelope)?
            }
            (Role::Message, false) => self.unexpected.push(envelope),
            (Role::Receive, false) => {
                self.wild_receives.extend(is_wild.then_some(cookie));
                self.recalled.remove(&cookie);
                self.posted.push(cookie);
            }
            _ => {}
        }
        Some(Walk { inspected, wild_share })
    }
}
