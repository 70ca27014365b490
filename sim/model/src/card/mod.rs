//! The card, as a set of steps that its owner takes in any order.

mod accumulators;
mod collectives;
mod commands;
mod completion_queue;
mod handlers;
mod host_writes;
mod matching;
mod overflow_buffers;
mod pacing;
mod ping;
mod read_ahead;
mod reads;
mod receive;
mod registers;
mod replies;
mod schedules;

pub use accumulators::Turn;
pub use host_writes::Count;
pub(crate) use host_writes::write;

use crate::contexts::{ByContext, ContextSet, built};
use crate::endpoints::Sequencer;
use crate::handlers::Handlers;
use crate::packet::routed_to;
use crate::sender::Sender;
use crate::{CommandRing, Matcher, Packet};
use accumulators::Accumulators;
use completion_queue::CompletionQueue;
use host_writes::{HostWrites, faulted};
use matching::Counts;
use matchwire_fabric::{ToCard, ToHost};
use matchwire_spec::{
    COMMAND_RING_BYTES, COMMAND_RING_PAGE, CollectiveHeader, CompletionEntry, CompletionKind,
    ContextId, ENDPOINT_PAGES, ENDPOINTS, Engine, Fault, LINE_BYTES, MAILBOX_PAGE, MatchTrace,
    MessageHeader, NetAddress, NodeId, Preset, SPARE_INLINE_BEATS, VirtualChannel, endpoint_page,
};
use overflow_buffers::{OverflowBuffers, OverflowSizes};
use pacing::Pacer;
use read_ahead::Guess;
use reads::Reads;
use receive::Inflow;
use replies::Replies;
use schedules::Schedules;
use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

/// Beats of inline payload that can wait between the user endpoints' command rings and their
/// sender.
const SPARE_ACCESS_BEATS: usize = 2;

/// What each context has to itself, but for its queues of entries and its user endpoints.
#[derive(Default)]
struct Context {
    first_fault: Fault,
    command_ring: CommandRing,
    /// The `ring_head` of its last completion.
    reported_head: u16,
    mailbox: [Option<u64>; 4],
    completions: CompletionQueue,
    overflow_buffers: OverflowBuffers,
    counts: Counts,
    strangers: ContextSet,
    foreign_counters: u8,
}

/// One card. Give it input with [`accept`](Self::accept) and [`receive`](Self::receive), let it
/// work with [`run_command`](Self::run_command), and take its output with the `next_` methods.
pub struct Card {
    preset: Preset,
    node: NodeId,
    shared: bool,
    inline_receives: bool,
    region: RangeInclusive<u64>,
    short_limit: u32,
    patience: u16,
    overflow_sizes: OverflowSizes,
    contexts: ByContext<Context>,
    /// Those in whose command ring a command has begun, and the last to have run one.
    commanding: ContextSet,
    /// What is left of a `Retire`, which makes one search at a time.
    retiring: Option<(ContextId, crate::Command)>,
    turn: ContextId,
    matcher: Matcher,
    /// The matcher's limits are not the registers'.
    unlimited: bool,
    traces: VecDeque<MatchTrace>,
    /// Of an eager message whose search has not ended.
    first_packet: Option<(MessageHeader, Vec<u8>)>,
    reads: Reads,
    writes: HostWrites,
    /// Sends what commands ask for.
    commanded: Sender,
    /// Sends what other cards read, and the replies to their requests.
    responder: Sender,
    replies: Replies,
    guess: Option<Guess>,
    pacer: Pacer,
    /// Sends the user endpoints' requests.
    requested: Sender,
    pub(crate) endpoints: Sequencer,
    /// RDMA reads, partials and pings that wait for the link.
    bare_requests: VecDeque<Packet>,
    pings_answered: u32,
    /// By origin, where the rest of its current eager message goes.
    inflows: BTreeMap<u16, Inflow>,
    /// By tree, the contributions whose results have not come.
    awaited: Vec<VecDeque<CollectiveHeader>>,
    schedules: Schedules,
    accumulators: Accumulators,
    pub(crate) handlers: Option<Box<Handlers>>,
    handlers_reader: Sender,
    /// By channel.
    handlers_sent_last: [bool; VirtualChannel::ALL.len()],
}

impl Card {
    pub fn new(preset: Preset) -> Self {
        Self {
            preset,
            node: NodeId(0),
            shared: false,
            inline_receives: false,
            region: 0..=0,
            short_limit: 0,
            patience: 0,
            overflow_sizes: OverflowSizes::default(),
            contexts: ByContext::default(),
            commanding: ContextSet::default(),
            retiring: None,
            turn: ContextId(0),
            matcher: Matcher::new(preset.match_entries()),
            unlimited: false,
            traces: VecDeque::new(),
            first_packet: None,
            reads: Reads::default(),
            writes: HostWrites::default(),
            commanded: Sender::new(preset, 0),
            responder: Sender::of_replies(preset),
            replies: Replies::default(),
            guess: None,
            pacer: Pacer::default(),
            requested: Sender::new(preset, 3),
            endpoints: Sequencer::new(preset),
            bare_requests: VecDeque::new(),
            pings_answered: 0,
            inflows: BTreeMap::new(),
            awaited: vec![VecDeque::new(); preset.trees()],
            schedules: Schedules::new(preset),
            accumulators: Accumulators::new(preset),
            handlers: None,
            handlers_reader: Sender::of_handlers(preset),
            handlers_sent_last: Default::default(),
        }
    }

    /// Takes a transaction from the host. A load is answered at once.
    pub fn accept(&mut self, transaction: ToCard) -> Option<ToHost> {
        match transaction {
            ToCard::Load { offset } => {
                let (owner, offset) = self.locate(offset);
                return Some(ToHost::Loaded(self.load(owner, offset)));
            }
            ToCard::Store { offset, data, strobes } => {
                let (owner, offset) = self.locate(offset);
                self.store(owner, offset, &data, strobes);
            }
            ToCard::Completion { tag, data, last, failed } => {
                self.take_answer(tag, data, last, failed);
            }
        }
        None
    }

    /// The context that an offset names, and the offset within its pages.
    fn locate(&mut self, offset: u32) -> (ContextId, u32) {
        let (named, within) = ContextId::of_offset(offset);
        (self.open(named), within)
    }

    /// The context that a number means, which has its state from now on.
    fn open(&mut self, named: ContextId) -> ContextId {
        let owner = built(self.preset, named);
        self.contexts.open(owner);
        owner
    }

    fn store(&mut self, owner: ContextId, offset: u32, data: &[u8; LINE_BYTES], strobes: u64) {
        if offset == MAILBOX_PAGE {
            if self.preset.has(Engine::Messages) {
                self.store_mail(owner, data, strobes);
            }
        } else if (ENDPOINT_PAGES..endpoint_page(ENDPOINTS as u8)).contains(&offset) {
            if self.preset.has(Engine::Endpoints) {
                self.endpoints.store(owner, offset, data, strobes);
            }
        } else if (COMMAND_RING_PAGE..COMMAND_RING_PAGE + COMMAND_RING_BYTES as u32)
            .contains(&offset)
        {
            let command_ring = &mut self.contexts[owner].command_ring;
            let outcome = command_ring.store(offset, data, strobes);
            self.commanding.set(owner, command_ring.has_begun());
            outcome.unwrap_or_else(|fault| self.fault(owner, fault));
        } else {
            self.store_registers(owner, offset, data, strobes);
        }
    }

    /// Runs a command of a user endpoint, if one can run. Says whether it did.
    pub fn run_access(&mut self) -> bool {
        let outgoing = self
            .requested
            .has_room(SPARE_ACCESS_BEATS)
            .then(|| self.endpoints.run_command())
            .flatten();
        let Some(outgoing) = outgoing else { return false };
        self.take_diverted();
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

    pub(crate) fn inline_holds_up_commands(&self) -> bool {
        self.commanded.inline_beats() > SPARE_INLINE_BEATS
    }

    /// The next answer of the matcher. Its `cycles` is zero.
    pub fn next_trace(&mut self) -> Option<MatchTrace> {
        self.traces.pop_front()
    }

    /// Whether [`next_packet`](Self::next_packet) has something for this channel.
    pub fn has_packet(&self, channel: VirtualChannel) -> bool {
        self.senders_have_packet(channel) || self.handlers_packet(channel).is_some()
    }

    fn senders_have_packet(&self, channel: VirtualChannel) -> bool {
        match channel {
            VirtualChannel::Request => {
                !self.bare_requests.is_empty() || self.requested.ready().is_some()
            }
            VirtualChannel::Data => self.responder.ready() == Some(channel),
            VirtualChannel::Match => self.commanded.ready() == Some(channel),
            VirtualChannel::Collective => self.may_contribute(),
        }
    }

    /// Whether a channel's next packet is for this card's own receiver, and not for the link.
    pub fn loops_back(&self, channel: VirtualChannel) -> bool {
        let header = match channel {
            _ if !self.shared => None,
            _ if self.handlers_packet(channel).is_some() => {
                self.handlers_packet(channel).map(|packet| packet.header)
            }
            VirtualChannel::Match => self.commanded.header(),
            VirtualChannel::Request => {
                self.bare_requests.front().map(|bare| bare.header).or(self.requested.header())
            }
            VirtualChannel::Data => self.responder.header(),
            VirtualChannel::Collective => None,
        };
        header.is_some_and(|header| routed_to(header) == self.node)
    }

    /// Whether the payload of a channel's next packet came by DMA.
    pub(crate) fn sends_from_memory(&self, channel: VirtualChannel) -> bool {
        match channel {
            _ if self.handlers_packet(channel).is_some() => false,
            VirtualChannel::Request => {
                self.bare_requests.is_empty() && self.requested.sends_from_memory()
            }
            VirtualChannel::Data => self.responder.sends_from_memory(),
            VirtualChannel::Match | VirtualChannel::Collective => {
                self.commanded.sends_from_memory()
            }
        }
    }

    /// The next packet for a channel.
    pub fn next_packet(&mut self, channel: VirtualChannel) -> Option<Packet> {
        let is_handlers = self.handlers_packet(channel).is_some();
        self.handlers_sent_last[channel as usize] = is_handlers;
        let (packet, sent) = match channel {
            _ if is_handlers => return self.open_handlers().take_packet(channel),
            _ if !self.has_packet(channel) => return None,
            VirtualChannel::Request if self.bare_requests.is_empty() => {
                self.requested.take_packet()?
            }
            VirtualChannel::Request => return self.bare_requests.pop_front(),
            VirtualChannel::Data => self.responder.take_packet()?,
            VirtualChannel::Match | VirtualChannel::Collective => self.commanded.take_packet()?,
        };
        match channel {
            VirtualChannel::Collective => self.await_result(&packet),
            VirtualChannel::Data => self.take_turns(),
            _ => {}
        }
        if let Some(cookie) = sent {
            let owner = NetAddress(packet.head().origin).context();
            self.writes.completion(
                owner,
                CompletionEntry {
                    kind: CompletionKind::Sent,
                    cookie,
                    ..CompletionEntry::default()
                },
            );
        }
        Some(packet)
    }

    fn address(&self, owner: ContextId) -> u16 {
        NetAddress::new(self.node, owner).0
    }

    fn check_region(&self, address: u64, length: u32) -> Result<(), Fault> {
        let inside = |offset: u32| self.region.contains(&(address + u64::from(offset)));
        if length == 0 || inside(0) && inside(length - 1) {
            Ok(())
        } else {
            Err(Fault::OutsideRegion)
        }
    }

    fn fault(&mut self, owner: ContextId, fault: Fault) {
        let first = &mut self.contexts[owner].first_fault;
        if *first == Fault::None {
            *first = fault;
            self.writes.completion(owner, faulted(fault));
        }
    }
}
