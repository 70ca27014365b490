//! A queue as one list in order of entry, which says where an entry stands in O(log n).

use std::collections::HashMap;

/// Entries draw rising tickets, and a Fenwick tree counts the tickets still held.
#[derive(Default)]
pub struct OrderedList {
    tickets: HashMap<u16, usize>,
    /// Element `t - 1` counts the held tickets in `t - lowest_bit(t) + 1 ..= t`.
    tree: Vec<u32>,
    last_ticket: usize,
}

impl OrderedList {
    pub fn len(&self) -> usize {
        self.tickets.len()
    }

    /// Appends the entry in `slot`. `None` if that slot is taken.
    pub fn push(&mut self, slot: u16) -> Option<()> {
        if self.last_ticket == self.tree.len() {
            self.renumber();
        }
        self.last_ticket += 1;
        self.count(self.last_ticket, 1);
        self.tickets.insert(slot, self.last_ticket).is_none().then_some(())
    }

    /// Removes the entry in `slot`, and gives its position from 1. `None` if that slot is free.
    pub fn remove(&mut self, slot: u16) -> Option<usize> {
        let ticket = self.tickets.remove(&slot)?;
        let (mut position, mut index) = (0, ticket);
        while index > 0 {
            position += self.tree[index - 1] as usize;
            index -= lowest_bit(index);
        }
        self.count(ticket, -1);
        Some(position)
    }

    fn count(&mut self, mut ticket: usize, change: i32) {
        while let Some(sum) = self.tree.get_mut(ticket - 1) {
            *sum = sum.wrapping_add_signed(change);
            ticket += lowest_bit(ticket);
        }
    }

    /// Closes the gaps, leaving room for as many pushes again as there are entries.
    fn renumber(&mut self) {
        let mut entries: Vec<_> = self.tickets.drain().collect();
        entries.sort_unstable_by_key(|&(_, ticket)| ticket);
        self.tree = vec![0; 2 * entries.len() + 64];
        self.last_ticket = 0;
        for (slot, _) in entries {
            self.push(slot);
        }
    }
}

fn lowest_bit(number: usize) -> usize {
    1 << number.trailing_zeros()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng};

    #[test]
    fn positions_are_those_of_a_plain_list() {
        let mut random = rand::rngs::SmallRng::seed_from_u64(1);
        let (mut list, mut plain) = (OrderedList::default(), Vec::new());
        for _ in 0..20_000 {
            let slot = random.random_range(0..500);
            let index = plain.iter().position(|&held| held == slot);
            assert_eq!(list.remove(slot), index.map(|index| index + 1));
            if let Some(index) = index {
                plain.remove(index);
            } else {
                plain.push(slot);
                assert_eq!(list.push(slot), Some(()));
            }
            assert_eq!(list.len(), plain.len());
        }
    }
}
