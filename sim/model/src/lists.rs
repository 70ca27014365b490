//! Matching as the standard words it: the oldest entry that fits wins.

use matchwire_spec::{Entry, Role};

/// Two plain lists, oldest first, with no limit.
#[derive(Clone, Debug, Default)]
pub struct ListMatcher {
    /// By `Queue`.
    pub queues: [Vec<Entry>; 2],
}

impl ListMatcher {
    /// What a search finds. A message or a receive that finds nothing joins its queue.
    pub fn search(&mut self, search: Entry) -> Option<Entry> {
        let queue = &mut self.queues[search.role.searches() as usize];
        let found = queue.iter().position(|entry| fits(&search, entry));
        let found = found.map(|at| if search.role.takes() { queue.remove(at) } else { queue[at] });
        if let (None, Some(own)) = (found, search.role.joins()) {
            self.queues[own as usize].push(search);
        }
        found
    }
}

fn fits(search: &Entry, entry: &Entry) -> bool {
    let accepts = |receive: &Entry, message: &Entry| {
        receive.context == message.context
            && (receive.any_source || receive.source == message.source)
            && (receive.any_tag || receive.tag == message.tag)
    };
    match search.role {
        Role::Message => accepts(entry, search),
        Role::Receive | Role::Probe | Role::Claim | Role::Retire => accepts(search, entry),
        Role::Cancel => {
            let same_class =
                (search.any_source, search.any_tag) == (entry.any_source, entry.any_tag);
            search.cookie == entry.cookie && same_class && accepts(search, entry)
        }
    }
}
