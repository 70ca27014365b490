//! A queue that grows only at its end. Most are nearly empty, and then a list is quicker than a hash table.

use crate::{Age, Table, Wanted};
use matchwire_spec::{Entry, Role};

const LONGEST_LIST: usize = 16;

/// One of the two is always empty.
#[derive(Default)]
pub struct MatchList {
    /// Oldest first.
    list: Vec<(Age, Entry)>,
    table: Table,
}

impl MatchList {
    pub fn len(&self) -> usize {
        self.list.len() + self.table.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn oldest(&self) -> Option<Age> {
        self.list.first().map(|&(age, _)| age).or_else(|| self.table.ages(..).next())
    }

    /// Adds an entry that is younger than all the others.
    pub fn push(&mut self, entry: Entry) -> Age {
        let youngest = self.list.last().map(|&(age, _)| age);
        let age = youngest.or_else(|| self.table.ages(..).next_back()).map_or(0, |age| age + 1);
        self.push_aged(age, entry);
        age
    }

    /// The same, under the age that it has in another queue.
    pub fn push_aged(&mut self, age: Age, entry: Entry) {
        if self.list.len() == LONGEST_LIST {
            self.list.drain(..).for_each(|(age, entry)| self.table.insert(age, entry));
        }
        if self.table.is_empty() {
            self.list.push((age, entry));
        } else {
            self.table.insert(age, entry);
        }
    }

    /// The oldest entry that fits a search.
    pub fn find(&self, search: &Entry) -> Option<Age> {
        if !self.table.is_empty() {
            return self.table.find(search);
        }
        self.list.iter().find(|(_, entry)| fits(search, entry)).map(|&(age, _)| age)
    }

    /// The entry that a search has found, which leaves unless that search only looks.
    pub fn hit(&mut self, age: Age, by: Role) -> Option<Entry> {
        match self.list.iter().position(|&(held, _)| held == age) {
            Some(place) if by.takes() => Some(self.list.remove(place).1),
            Some(place) => Some(self.list[place].1),
            None => self.table.hit(age, by),
        }
    }

    pub fn remove(&mut self, age: Age) -> Option<Entry> {
        self.hit(age, Role::Claim)
    }

    pub fn get(&mut self, age: Age) -> Option<Entry> {
        self.hit(age, Role::Probe)
    }

    /// The RTS that has this cookie at its origin.
    pub fn find_rts(&self, origin: u16, cookie: u32) -> Option<Age> {
        let is_it = |entry: &Entry| entry.rts && (entry.origin, entry.cookie) == (origin, cookie);
        let listed = self.list.iter().find(|(_, entry)| is_it(entry));
        listed.map(|&(age, _)| age).or_else(|| self.table.find_rts(origin, cookie))
    }
}

fn fits(search: &Entry, entry: &Entry) -> bool {
    match search.role {
        Role::Message => Wanted::by(entry).accepts(search),
        Role::Cancel => (Wanted::by(entry), entry.cookie) == (Wanted::by(search), search.cookie),
        _ => Wanted::by(search).accepts(entry),
    }
}
