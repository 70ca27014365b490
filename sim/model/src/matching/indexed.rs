//! The answers of the plain list, in logarithmic time.

use super::{Envelope, Full, Pattern};
use std::collections::BTreeMap;

/// Entries sorted by pattern, and within a pattern by age.
type Index<T> = BTreeMap<(Pattern, u64), T>;

pub struct IndexedMatcher<R, M> {
    posted: Index<R>,
    /// Each message, under every pattern that accepts it.
    wanted_by: Index<()>,
    unexpected: BTreeMap<u64, (Envelope, M)>,
    next_sequence: u64,
    pub capacity: usize,
}

impl<R, M> IndexedMatcher<R, M> {
    pub fn new(capacity: usize) -> Self {
        Self {
            posted: Index::new(),
            wanted_by: Index::new(),
            unexpected: BTreeMap::new(),
            next_sequence: 0,
            capacity,
        }
    }

    pub fn post(&mut self, pattern: Pattern, receive: R) -> Result<Option<(Envelope, M)>, Full> {
        if let Some((_, sequence)) = oldest(&self.wanted_by, pattern) {
            for pattern in patterns(self.unexpected[&sequence].0) {
                self.wanted_by.remove(&(pattern, sequence));
            }
            return Ok(self.unexpected.remove(&sequence));
        }
        let sequence = self.admit(self.posted.len())?;
        self.posted.insert((pattern, sequence), receive);
        Ok(None)
    }

    pub fn arrive(&mut self, envelope: Envelope, message: M) -> Result<Option<R>, Full> {
        let heads = patterns(envelope).map(|pattern| oldest(&self.posted, pattern));
        if let Some(key) = heads.into_iter().flatten().min_by_key(|&(_, sequence)| sequence) {
            return Ok(self.posted.remove(&key));
        }
        let sequence = self.admit(self.unexpected.len())?;
        self.wanted_by.extend(patterns(envelope).map(|pattern| ((pattern, sequence), ())));
        self.unexpected.insert(sequence, (envelope, message));
        Ok(None)
    }

    /// The sequence number for a new entry in a queue of this length.
    fn admit(&mut self, length: usize) -> Result<u64, Full> {
        self.next_sequence += 1;
        if length < self.capacity { Ok(self.next_sequence) } else { Err(Full) }
    }
}

fn oldest<T>(index: &Index<T>, pattern: Pattern) -> Option<(Pattern, u64)> {
    index.range((pattern, 0)..=(pattern, u64::MAX)).next().map(|(&key, _)| key)
}

/// The four patterns that accept a message.
fn patterns(Envelope { context, source, tag }: Envelope) -> [Pattern; 4] {
    [(Some(source), Some(tag)), (None, Some(tag)), (Some(source), None), (None, None)]
        .map(|(source, tag)| Pattern { context, source, tag })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ListMatcher;
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    #[test]
    fn agrees_with_the_plain_list() {
        for capacity in [1, 7, 64] {
            let mut random = SmallRng::seed_from_u64(capacity as u64);
            let (mut list, mut indexed) =
                (ListMatcher::new(capacity), IndexedMatcher::new(capacity));
            for step in 0..20_000 {
                let envelope = Envelope {
                    context: random.random_range(0..2),
                    source: random.random_range(0..3),
                    tag: random.random_range(0..4),
                };
                if random.random() {
                    let pattern = patterns(envelope)[random.random_range(0..4)];
                    assert_eq!(indexed.post(pattern, step), list.post(pattern, step));
                } else {
                    assert_eq!(indexed.arrive(envelope, step), list.arrive(envelope, step));
                }
            }
        }
    }
}
