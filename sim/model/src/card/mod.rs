//! The card, as a set of steps that its owner takes in any order.

mod collectives;
mod commands;
mod host_writes;
mod matching;
mod overflow_buffers;
mod ping;
mod receive;
mod registers;
mod schedules;

pub(crate) use host_writes::write;

use crate::endpoints::{Endpoints, UPDATE_TAG};
use crate::sender::Sender;
use crate::{CommandRing, Matcher, Packet};
use host_writes::HostWrites;
use matching::Counts;
use matchwire_fabric::{ToCard, ToHost};
use matchwire_spec::{
    COMMAND_RING_BYTES, COMMAND_RING_PAGE, CollectiveHeader, CompletionEntry, CompletionKind,
    ENDPOINT_PAGES, ENDPOINTS, Engine, Fault, MAILBOX_PAGE, MatchTrace, MessageHeader, Preset,
    VirtualChannel, endpoint_page,
};
use overflow_buffers::OverflowBuffers;
use receive::Inflow;
use schedules::{PAGE_TAG, Schedules};
use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

/// Beats of inline payload that can wait between the user endpoints' command rings and their
/// sender.
const SPARE_ACCESS_BEATS: usize = 2;

/// One card. Give it input with [`accept`](Self::accept) and [`receive`](Self::receive), let it
/// work with [`run_command`](Self::run_command), and take its output with the `next_` methods.
pub struct Card {
    preset: Preset,
    node: u16,
    region: RangeInclusive<u64>,
    first_fault: Fault,
    command_ring: CommandRing,
    matcher: Matcher,
    /// The matcher's limits are not the registers'.
    unlimited: bool,
    mailbox: [Option<u64>; 4],
    counts: Counts,
    traces: VecDeque<MatchTrace>,
    /// Of an eager message whose search has not ended.
    first_packet: Option<(MessageHeader, Vec<u8>)>,
    overflow_buffers: OverflowBuffers,
    writes: HostWrites,
    /// Sends what commands ask for.
    commanded: Sender,
    /// Sends what other cards read, and the replies to their requests.
    responder: Sender,
    /// Sends the user endpoints' requests.
    requested: Sender,
    pub(crate) endpoints: Endpoints,
    /// RDMA reads and pings that wait for the link.
    bare_requests: VecDeque<Packet>,
    pings_answered: u32,
    /// By origin, where the rest of its current eager message goes.
    inflows: BTreeMap<u16, Inflow>,
    /// By tree, the contributions whose results have not come.
    awaited: Vec<VecDeque<CollectiveHeader>>,
    schedules: Schedules,
}

impl Card {
    pub fn new(preset: Preset) -> Self {
        Self {
            preset,
            node: 0,
            region: 0..=0,
            first_fault: Fault::None,
            command_ring: CommandRing::default(),
            matcher: Matcher::new(preset.match_entries()),
            unlimited: false,
            mailbox: [None; 4],
            counts: Counts::default(),
            traces: VecDeque::new(),
            first_packet: None,
            overflow_buffers: OverflowBuffers::default(),
            writes: HostWrites::default(),
            commanded: Sender::new(preset, 0),
            responder: Sender::new(preset, 1),
            requested: Sender::new(preset, 3),
            endpoints: Endpoints::new(preset),
            bare_requests: VecDeque::new(),
            pings_answered: 0,
            inflows: BTreeMap::new(),
            awaited: vec![VecDeque::new(); preset.trees()],
            schedules: Schedules::new(preset),
        }
    }

    /// Takes a transaction from the host. A load is answered at once.
    pub fn accept(&mut self, transaction: ToCard) -> Option<ToHost> {
        match transaction {
            ToCard::Load { offset } => return Some(ToHost::Loaded(self.load(offset))),
            ToCard::Store { offset, data, strobes } => {
                if offset == MAILBOX_PAGE {
                    if self.preset.has(Engine::Messages) {
                        self.store_mail(&data, strobes);
                    }
                } else if (ENDPOINT_PAGES..endpoint_page(ENDPOINTS as u8)).contains(&offset) {
                    if self.preset.has(Engine::Endpoints) {
                        self.endpoints.store(offset, &data, strobes);
                    }
                } else if !(COMMAND_RING_PAGE..COMMAND_RING_PAGE + COMMAND_RING_BYTES as u32)
                    .contains(&offset)
                {
                    self.store_registers(offset, &data, strobes);
                } else if let Err(fault) = self.command_ring.store(offset, &data, strobes) {
                    self.fault(fault);
                }
            }
            ToCard::Completion { tag, data, last, failed } => {
                if failed {
                    self.fault(Fault::BusError);
                }
                if tag == PAGE_TAG {
                    self.schedules.take_page(&data, last);
                } else if tag == UPDATE_TAG
                    && let Some((header, payload)) = self.endpoints.finish_update(&data)
                {
                    self.responder.start(header, payload, None);
                }
                let senders = [&mut self.commanded, &mut self.responder, &mut self.requested];
                if let Some(sender) = senders.into_iter().find(|sender| sender.has_tag(tag)) {
                    sender.complete(tag, data, last, failed);
                }
            }
        }
        None
    }

    /// The next DMA read, if a sender has room for one.
    pub fn next_read(&mut self) -> Option<ToHost> {
        let page = self.next_page_read();
        page.or_else(|| self.endpoints.next_read())
            .or_else(|| self.commanded.next_read())
            .or_else(|| self.responder.next_read())
            .or_else(|| self.requested.next_read())
    }

    /// Runs a command of a user endpoint, if one can run. Says whether it did.
    pub fn run_access(&mut self) -> bool {
        let outgoing = self
            .requested
            .has_room(SPARE_ACCESS_BEATS)
            .then(|| self.endpoints.run_command())
            .flatten();
        let Some(outgoing) = outgoing else { return false };
        if let Some((header, payload)) = outgoing {
            self.requested.start(header, payload, None);
        }
        true
    }

    /// Beats of the user endpoints' inline payloads that wait for the link.
    pub(crate) fn inline_access_beats(&self) -> usize {
        self.requested.inline_beats()
    }

    pub(crate) fn inline_holds_up_accesses(&self) -> bool {
        self.inline_access_beats() > SPARE_ACCESS_BEATS
    }

    /// The next DMA write: payload, or a completion if its queue has room.
    pub fn next_write(&mut self) -> Option<ToHost> {
        let is_idle = self.writes.is_idle(self.command_ring.head());
        let own = if is_idle { None } else { self.writes.next(self.card_status()) };
        own.or_else(|| self.endpoints.writes.pop_front())
    }

    /// The next answer of the matcher. Its `cycles` is zero.
    pub fn next_trace(&mut self) -> Option<MatchTrace> {
        self.traces.pop_front()
    }

    /// Whether [`next_packet`](Self::next_packet) has something for this channel.
    pub fn has_packet(&self, channel: VirtualChannel) -> bool {
        match channel {
            VirtualChannel::Request => {
                !self.bare_requests.is_empty() || self.requested.ready().is_some()
            }
            VirtualChannel::Data => self.responder.ready() == Some(channel),
            VirtualChannel::Match => self.commanded.ready() == Some(channel),
            VirtualChannel::Collective => self.may_contribute(),
        }
    }

    /// Whether the payload of a channel's next packet came by DMA.
    pub(crate) fn sends_from_memory(&self, channel: VirtualChannel) -> bool {
        match channel {
            VirtualChannel::Request => {
                self.bare_requests.is_empty() && self.requested.sends_from_memory()
            }
            VirtualChannel::Data => self.responder.sends_from_memory(),
            VirtualChannel::Match | VirtualChannel::Collective => {
                self.commanded.sends_from_memory()
            }
        }
    }

    /// The next packet for a channel of the link.
    pub fn next_packet(&mut self, channel: VirtualChannel) -> Option<Packet> {
        let (packet, sent) = match channel {
            _ if !self.has_packet(channel) => return None,
            VirtualChannel::Request if self.bare_requests.is_empty() => {
                self.requested.take_packet()?
            }
            VirtualChannel::Request => return self.bare_requests.pop_front(),
            VirtualChannel::Data => self.responder.take_packet()?,
            VirtualChannel::Match | VirtualChannel::Collective => self.commanded.take_packet()?,
        };
        if channel == VirtualChannel::Collective {
            self.await_result(&packet);
        }
        if let Some(cookie) = sent {
            self.writes.completion(CompletionEntry {
                kind: CompletionKind::Sent,
                cookie,
                ..CompletionEntry::default()
            });
        }
        Some(packet)
    }

    fn check_region(&self, address: u64, length: u32) -> Result<(), Fault> {
        let inside = |offset: u32| self.region.contains(&(address + u64::from(offset)));
        if length == 0 || inside(0) && inside(length - 1) {
            Ok(())
        } else {
            Err(Fault::OutsideRegion)
        }
    }

    fn fault(&mut self, fault: Fault) {
        if self.first_fault == Fault::None {
            self.first_fault = fault;
            self.writes.completion(CompletionEntry {
                kind: CompletionKind::Faulted,
                fault,
                ..CompletionEntry::default()
            });
        }
    }
}
