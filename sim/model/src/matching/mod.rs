//! MPI's matching rule: the oldest entry that fits wins.

mod indexed;
mod list;

pub(crate) use indexed::IndexedMatcher;
pub use list::ListMatcher;

/// What a message is matched by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Envelope {
    pub context: u16,
    pub source: u16,
    pub tag: u32,
}

/// What a receive asks for. `None` is a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    pub context: u16,
    pub source: Option<u16>,
    pub tag: Option<u32>,
}

impl Pattern {
    pub fn accepts(&self, envelope: &Envelope) -> bool {
        self.context == envelope.context
            && self.source.is_none_or(|source| source == envelope.source)
            && self.tag.is_none_or(|tag| tag == envelope.tag)
    }
}

/// A search missed, and the queue that it would have joined has no room. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;
