//! One of MPI's queues in host memory. Like the card, it hashes by the four classes of key.

#![forbid(unsafe_code)]

mod match_list;

pub use match_list::MatchList;

use matchwire_spec::{Entry, Role};
use rustc_hash::FxBuildHasher;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeBounds;

/// These have no random seed, so that a process allocates alike in every run.
pub type Map<K, V> = HashMap<K, V, FxBuildHasher>;
pub type Set<K> = HashSet<K, FxBuildHasher>;

/// An entry's place in its queue: the lower, the older.
pub type Age = u64;

/// The messages that a receive accepts. `None` is a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wanted {
    pub context: u16,
    pub source: Option<u16>,
    pub tag: Option<u32>,
}

impl Wanted {
    pub fn by(entry: &Entry) -> Self {
        Self {
            context: entry.context,
            source: (!entry.any_source).then_some(entry.source),
            tag: (!entry.any_tag).then_some(entry.tag),
        }
    }

    pub fn accepts(&self, message: &Entry) -> bool {
        self.context == message.context
            && self.source.is_none_or(|source| source == message.source)
            && self.tag.is_none_or(|tag| tag == message.tag)
    }

    /// All that accept this message.
    pub fn accepting(&Entry { context, source, tag, .. }: &Entry) -> [Self; 4] {
        [(Some(source), Some(tag)), (None, Some(tag)), (Some(source), None), (None, None)]
            .map(|(source, tag)| Self { context, source, tag })
    }

    /// A search for these, with no buffer or cookie.
    pub fn search(self, role: Role) -> Entry {
        Entry {
            role,
            context: self.context,
            source: self.source.unwrap_or(0),
            tag: self.tag.unwrap_or(0),
            any_source: self.source.is_none(),
            any_tag: self.tag.is_none(),
            ..Entry::default()
        }
    }
}

/// What an entry is listed under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// A receive under its own, and a message under all that accept it.
    Wanted(Wanted),
    Cookie(Wanted, u32),
    /// A receive, as seen by another whose source, or tag, or both are wildcards.
    Tag(u16, Option<u32>),
    Source(u16, Option<u16>),
    Context(u16),
    /// An RTS, by its origin and its cookie there.
    Rts(u16, u32),
}

/// Receives, or else messages, each under an age that its owner chooses.
#[derive(Default)]
pub struct Table {
    entries: BTreeMap<Age, Entry>,
    index: Map<Key, BTreeSet<Age>>,
}

impl Table {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Those in use, oldest first.
    pub fn ages(&self, among: impl RangeBounds<Age>) -> impl DoubleEndedIterator<Item = Age> {
        self.entries.range(among).map(|(&age, _)| age)
    }

    /// No entry may have this age yet.
    pub fn insert(&mut self, age: Age, entry: Entry) {
        for key in listed_under(&entry) {
            self.index.entry(key).or_default().insert(age);
        }
        self.entries.insert(age, entry);
    }

    /// Adds an entry that is younger than all the others.
    pub fn push(&mut self, entry: Entry) -> Age {
        let age = self.entries.last_key_value().map_or(0, |(youngest, _)| youngest + 1);
        self.insert(age, entry);
        age
    }

    pub fn remove(&mut self, age: Age) -> Option<Entry> {
        let entry = self.entries.remove(&age)?;
        for key in listed_under(&entry) {
            let ages = self.index.get_mut(&key)?;
            ages.remove(&age);
            if ages.is_empty() {
                self.index.remove(&key);
            }
        }
        Some(entry)
    }

    pub fn find_rts(&self, origin: u16, cookie: u32) -> Option<Age> {
        self.oldest([Key::Rts(origin, cookie)])
    }

    /// The oldest entry that fits a search.
    pub fn find(&self, search: &Entry) -> Option<Age> {
        match search.role {
            Role::Message => self.oldest(Wanted::accepting(search).map(Key::Wanted)),
            Role::Cancel => self.oldest([Key::Cookie(Wanted::by(search), search.cookie)]),
            Role::Receive | Role::Probe | Role::Claim | Role::Retire => {
                self.oldest([Key::Wanted(Wanted::by(search))])
            }
        }
    }

    /// The oldest receive that accepts some message which `receive` accepts too.
    pub fn overlap(&self, receive: &Entry) -> Option<Age> {
        match Wanted::by(receive) {
            Wanted { source: Some(_), tag: Some(_), .. } => {
                self.oldest(Wanted::accepting(receive).map(Key::Wanted))
            }
            Wanted { context, source: None, tag: None } => self.oldest([Key::Context(context)]),
            Wanted { context, source: None, tag } => {
                self.oldest([tag, None].map(|tag| Key::Tag(context, tag)))
            }
            Wanted { context, source, .. } => {
                self.oldest([source, None].map(|source| Key::Source(context, source)))
            }
        }
    }

    fn oldest<const N: usize>(&self, keys: [Key; N]) -> Option<Age> {
        keys.iter().filter_map(|key| self.index.get(key)?.first().copied()).min()
    }

    /// The entry that a search has found, which leaves unless that search only looks.
    pub fn hit(&mut self, age: Age, by: Role) -> Option<Entry> {
        if by.takes() { self.remove(age) } else { self.entries.get(&age).copied() }
    }
}

fn listed_under(entry: &Entry) -> Vec<Key> {
    let own @ Wanted { context, source, tag } = Wanted::by(entry);
    match entry.role {
        Role::Message => {
            let rts = entry.rts.then_some(Key::Rts(entry.origin, entry.cookie));
            Wanted::accepting(entry).map(Key::Wanted).into_iter().chain(rts).collect()
        }
        _ => vec![
            Key::Wanted(own),
            Key::Cookie(own, entry.cookie),
            Key::Tag(context, tag),
            Key::Source(context, source),
            Key::Context(context),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_receives_overlap_if_some_message_fits_both() {
        let messages: Vec<_> = (0..8)
            .map(|n| Entry {
                context: n / 4,
                source: n / 2 % 2,
                tag: u32::from(n % 2),
                ..Entry::default()
            })
            .collect();
        let patterns: Vec<_> = messages.iter().flat_map(Wanted::accepting).collect();
        for (old, new) in patterns.iter().flat_map(|old| patterns.iter().map(move |new| (old, new)))
        {
            let mut table = Table::default();
            table.push(old.search(Role::Receive));
            let shared = messages
                .iter()
                .map(Wanted::accepting)
                .any(|all| all.contains(old) && all.contains(new));
            assert_eq!(
                table.overlap(&new.search(Role::Receive)).is_some(),
                shared,
                "{old:?}, {new:?}"
            );
        }
    }
}
