//! Follows each message between nodes by what passes on PCIe, the links and the trace ports.
//!
//! Up to the link a rank's messages are told apart by their order, and from there by their keys.

use super::journey::{Journey, Search};
use crate::observer::completion_in;
use matchwire_fabric::{Hop, Shape, Time, ToCard, ToHost};
use matchwire_mailbox::Sent;
use matchwire_runtime::{Placement, Rank};
use matchwire_spec::{
    CompletionEntry, CompletionKind, End, MatchTrace, MessageHeader, NetAddress, PacketKind,
};
use std::collections::{BTreeMap, HashMap, VecDeque};

type Id = u64;
/// The receiver, the source and the tag. A completion need not have the context.
type Key = (Rank, u16, u32);

/// One rank's messages, by what each waits for.
#[derive(Clone, Default)]
struct Waiting {
    /// When its processor started on the next send.
    busy_since: Time,
    for_fence: Vec<Id>,
    for_card: VecDeque<Id>,
    for_read: VecDeque<Id>,
    for_data: VecDeque<Id>,
    /// Those that it has received, each with the time from which a call could return.
    for_return: VecDeque<(Time, Id)>,
}

pub struct Follower {
    placement: Placement,
    shape: Shape,
    last: Id,
    travelling: BTreeMap<Id, Journey>,
    by_key: HashMap<Key, VecDeque<Id>>,
    waiting: Vec<Waiting>,
    pub finished: Vec<Journey>,
}

impl Follower {
    pub fn new(placement: Placement, shape: Shape) -> Self {
        let waiting = vec![Waiting::default(); placement.rank_count().into()];
        let (travelling, by_key, finished) = Default::default();
        Self { placement, shape, last: 0, travelling, by_key, waiting, finished }
    }

    pub fn enter(&mut self, rank: Rank, at: Time) {
        self.waiting[rank.index()].busy_since = at;
        self.finish_received(rank, at, None);
    }

    pub fn leave(&mut self, rank: Rank, at: Time) {
        self.finish_received(rank, at, Some(at));
    }

    pub fn send(&mut self, from: Rank, to: Rank, at: Time, message: Sent) {
        let waiting = &mut self.waiting[from.index()];
        let start = std::mem::replace(&mut waiting.busy_since, at);
        if self.placement.node_of(from) != self.placement.node_of(to) {
            self.last += 1;
            waiting.for_fence.push(self.last);
            self.by_key.entry((to, message.source, message.tag)).or_default().push_back(self.last);
            self.travelling.insert(self.last, Journey::new(from, to, message, start..at));
        }
    }

    /// Every command ends with one, at the instant of its last store.
    pub fn fence(&mut self, rank: Rank, at: Time) {
        let waiting = &mut self.waiting[rank.index()];
        for id in waiting.for_fence.drain(..) {
            self.travelling.entry(id).and_modify(|journey| journey.stored = Some(at));
            waiting.for_card.push_back(id);
            waiting.for_read.push_back(id);
            waiting.busy_since = at;
        }
        // A rank that sends only inline would keep them for ever.
        while waiting.for_read.pop_front_if(|id| !self.travelling.contains_key(id)).is_some() {}
    }

    pub fn going_down(&mut self, rank: Rank, left: Time, arrival: Time, transaction: &ToCard) {
        let (waiting, all) = (&mut self.waiting[rank.index()], &mut self.travelling);
        match transaction {
            ToCard::Store { .. } => {
                let is_past = |id: &mut Id| all.get(id).is_none_or(|one| one.stored < Some(left));
                while waiting.for_card.pop_front_if(is_past).is_some() {}
                for id in &waiting.for_card {
                    let Some(one) = all.get_mut(id).filter(|one| one.stored == Some(left)) else {
                        break;
                    };
                    one.at_card = Some(arrival);
                }
            }
            ToCard::Completion { data, last, .. } => waiting.for_data.retain(|id| {
                let Some(journey) = all.get_mut(id) else { return false };
                if journey.asked <= Some(left) {
                    journey.answered = journey.answered.or(last.then_some(arrival));
                    journey.bytes_read += data.len();
                    let is_whole = *last && journey.bytes_read >= journey.message.length as usize;
                    journey.all_read = is_whole.then_some(arrival);
                }
                journey.all_read.is_none()
            }),
            ToCard::Load { .. } => {}
        }
    }

    pub fn going_up(&mut self, rank: Rank, arrival: Time, transaction: &ToHost) {
        let crossing = |bytes| self.shape.pcie + self.shape.pcie_rate.time(bytes);
        let left =
            arrival - crossing(transaction.wire_bytes() / transaction.requests()).min(arrival);
        match transaction {
            ToHost::Read { .. } | ToHost::LongRead { .. } => {
                let (waiting, all) = (&mut self.waiting[rank.index()], &mut self.travelling);
                let has_come = |journey: &Journey| journey.at_card.is_some_and(|at| at <= left);
                while let Some(id) =
                    waiting.for_read.pop_front_if(|id| all.get(id).is_none_or(has_come))
                {
                    all.entry(id).and_modify(|journey| journey.asked = Some(left));
                    waiting.for_data.push_back(id);
                }
            }
            ToHost::Write { .. } | ToHost::LongWrite { .. } => {
                let Some(entry) = completion_in(transaction).filter(tells_of_arrival) else {
                    return;
                };
                let key = (rank, entry.source, entry.tag);
                let from = self.placement.rank_at(NetAddress(entry.origin));
                let lacks_it = |one: &Journey| {
                    one.from == from
                        && one.completion.is_none()
                        && one.tail.is_some()
                        && one.message.length == entry.length
                };
                if let Some((id, journey)) = self.oldest(key, lacks_it) {
                    journey.completion = Some(left..arrival);
                    self.land(id);
                }
            }
            ToHost::Loaded(_) => {}
        }
    }

    /// They must come in the order in which they left.
    pub fn hop(&mut self, hop: Hop) {
        let is_message =
            |one: &MessageHeader| matches!(one.kind, PacketKind::Eager | PacketKind::Rts);
        let Some(header) = MessageHeader::decode(hop.header).filter(is_message) else { return };
        let key =
            (self.placement.rank_at(NetAddress(header.destination)), header.source, header.tag);
        let is_rts = header.kind == PacketKind::Rts;
        // In another communicator, another rank may have the same source.
        let from = self.placement.rank_at(NetAddress(header.origin));
        let is_on_its_way = |journey: &Journey| journey.from == from && journey.tail.is_none();
        let is_new = |journey: &Journey| {
            is_on_its_way(journey) && journey.hops.iter().all(|earlier| earlier.to != hop.to)
        };
        if (is_rts || header.position == 0)
            && let Some((_, journey)) = self.oldest(key, is_new)
        {
            journey.hops.push(hop);
        }
        if (is_rts || header.last)
            && matches!(hop.to, End::Card(_))
            && let Some((_, journey)) = self.oldest(key, is_on_its_way)
        {
            journey.tail = Some(hop.tail);
        }
    }

    /// A long message is followed no further.
    pub fn search(&mut self, rank: Rank, trace: &MatchTrace, search: Search) {
        let lacks_it = |one: &Journey| one.search.is_none() && one.message.context == trace.context;
        if let Some((id, journey)) = self.oldest((rank, trace.source, trace.tag), lacks_it) {
            journey.search = Some(search);
            if trace.rts { self.finish(id) } else { self.land(id) }
        }
    }

    /// As far as each has come.
    pub fn finish_all(&mut self) {
        self.finished.extend(std::mem::take(&mut self.travelling).into_values());
    }

    fn oldest(&mut self, key: Key, fits: impl Fn(&Journey) -> bool) -> Option<(Id, &mut Journey)> {
        let &id = self.by_key.get(&key)?.iter().find(|id| fits(&self.travelling[id]))?;
        Some((id, self.travelling.get_mut(&id)?))
    }

    /// Once it is both matched and in memory, only an expected message has a call to wait for.
    fn land(&mut self, id: Id) {
        let journey = &self.travelling[&id];
        let (Some(search), Some(completion)) = (&journey.search, &journey.completion) else {
            return;
        };
        if search.hit {
            let ready = completion.end.max(search.span.end);
            self.waiting[journey.to.index()].for_return.push_back((ready, id));
        } else {
            self.finish(id);
        }
    }

    fn finish_received(&mut self, rank: Rank, by: Time, returned: Option<Time>) {
        while let Some((_, id)) =
            self.waiting[rank.index()].for_return.pop_front_if(|(ready, _)| *ready <= by)
        {
            self.travelling.entry(id).and_modify(|journey| journey.returned = returned);
            self.finish(id);
        }
    }

    fn finish(&mut self, id: Id) {
        let Some(journey) = self.travelling.remove(&id) else { return };
        let key = (journey.to, journey.message.source, journey.message.tag);
        let mut others = self.by_key.remove(&key).unwrap_or_default();
        others.iter().position(|&other| other == id).map(|place| others.remove(place));
        self.by_key.extend((!others.is_empty()).then_some((key, others)));
        self.finished.push(journey);
    }
}

/// Whether it is the one from which the host learns that all of a message has come.
fn tells_of_arrival(entry: &CompletionEntry) -> bool {
    match entry.kind {
        CompletionKind::Received | CompletionKind::Buffered => true,
        CompletionKind::RtsQueued | CompletionKind::Spilled => entry.rts,
        _ => false,
    }
}
