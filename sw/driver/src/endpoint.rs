//! A process's way to the card: commands in, completions out.

mod accumulators;
mod attachments;
mod collectives;
mod completions;
mod delivery;
mod flow;
mod handover;
mod host_queues;
mod issue;
mod neighbours;
mod parked;
mod receives;
mod remote;
mod retire;
mod statistics;
mod withdrawals;

pub use accumulators::{Allreduce, Round};
pub use collectives::{Action, Page, Reduction, SCHEDULE_CONTEXTS, fits_card};
pub use receives::Senders;
pub use remote::{Remote, Update};

use crate::command_ring::CommandRing;
use crate::completion::{PayloadIds, Rendezvous};
use crate::completion_queue::CompletionQueue;
use crate::credits::Credits;
use crate::meter::Unmetered;
use crate::overflow_buffers::{OverflowBuffers, PayloadId};
use crate::send_path::PathChooser;
use crate::spill::SpilledQueue;
use crate::unanswered::Unanswered;
use crate::windows::Windows;
use crate::{
    Address, Bus, BusCosts, Completion, Cookie, Destination, Error, Grant, Meter, Payload,
    SendPath, Sent, Span, Wanted, Work,
};
use attachments::Attachments;
use flow::Awaited;
use handover::Epoch;
use host_queues::HostQueues;
use matchwire_spec::describe::Words;
use matchwire_spec::{
    CompletionEntry, Entry, LINE_BYTES, MAX_PAYLOAD_BYTES, NetAddress, Opcode, RECORD_BYTES,
    Register, SendCommand, attachment_of,
};
use matchwire_table::{Map, Set};
use neighbours::Neighbours;
use remote::RemoteMemory;
use statistics::Tally;
use std::collections::VecDeque;

/// What an endpoint has needed of its host. Pairs are for the posted and the unexpected queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub struct Usage {
    /// Entries that went from the card to host memory, and the most that were there at once.
    pub spilled: [u64; 2],
    pub most_spilled: [u64; 2],
    /// Searches for which the card asked the driver.
    pub questions: u64,
    /// The most memory that was set aside for unexpected payloads.
    pub buffer_bytes: u64,
    /// Short messages that went by rendezvous, since their share of that memory was used up.
    pub sends_without_credit: u64,
    /// Messages that went through shared memory.
    pub sends_shared: u64,
    /// Messages that waited in the driver, since their receiver was a whole window behind.
    pub sends_held: u64,
    /// Searches that the card parked, and the driver settled in its stead.
    pub parked: u64,
    /// Receives that found their message in host memory, and waited for no answer from the card.
    pub receives_from_host: u64,
}

/// What a `Credit` packet's `source` says. A switch's answer has the number of a register there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Notice {
    /// Gives back `length` bytes of the sender's share.
    Refund = 0,
    /// These two are about the RTS whose cookie is the `tag`. The answer's `length` is 1 if it is gone.
    Withdraw = 0x100,
    Withdrawn,
    /// These two renew half a window.
    Ask,
    Answer,
}

impl Notice {
    fn of(source: u16) -> Option<Self> {
        let all = [Self::Refund, Self::Withdraw, Self::Withdrawn, Self::Ask, Self::Answer];
        all.into_iter().find(|&notice| notice as u16 == source)
    }
}

/// The command ring, completion queue, overflow buffers and doorbells of one context.
///
/// A request's memory belongs to the card until its [`Completion`]. Any request waits if the
/// command ring is full; completions that come meanwhile are kept.
pub struct Endpoint<B> {
    bus: B,
    meter: Box<dyn Meter + Send>,
    grant: Grant,
    paths: PathChooser,
    command_ring: CommandRing,
    completion_queue: CompletionQueue,
    overflow_buffers: OverflowBuffers,
    credits: Credits,
    /// Only with guarantees of room.
    windows: Option<Windows>,
    awaited: Awaited,
    payload_ids: PayloadIds,
    rendezvous: Rendezvous,
    /// Completions that wait for their payloads to land in an overflow buffer.
    landing: Map<PayloadId, Completion>,
    completions: VecDeque<Completion>,
    /// Commands without payload that have yet to be issued, in order.
    deferred: VecDeque<Words>,
    is_batching: bool,
    /// By `Queue`.
    spilled: [SpilledQueue; 2],
    epoch: Epoch,
    /// The `Parked` completions that have yet to be settled.
    parked: VecDeque<CompletionEntry>,
    /// What the last hand-over lent, which the card drops if it has parked the search meanwhile.
    lent: Option<Entry>,
    /// A hand-over has put entries on the card since that was last drained.
    has_restored: bool,
    queues: HostQueues,
    unanswered: Unanswered,
    /// The searches by which the card is to drop messages that have left `queues`.
    unretired: Vec<Entry>,
    tally: Tally,
    /// The card has yet to answer a `Probe`.
    is_probing: bool,
    /// What probes have not found, and no message has brought since.
    absent: Set<Wanted>,
    /// The origins and cookies of each RTS that its sender wants back.
    withdrawals: Vec<(NetAddress, Cookie)>,
    questions: u64,
    searches_parked: u64,
    receives_from_host: u64,
    sends_without_credit: u64,
    sends_held: u64,
    attachments: Attachments,
    remote: Option<RemoteMemory>,
    neighbours: Option<Box<Neighbours>>,
    /// The command being stored, kept for its capacity.
    command: Vec<u64>,
}

impl<B: Bus> Endpoint<B> {
    /// With a `forced` path every eager payload takes it; otherwise each takes the quickest.
    pub fn new(
        mut bus: B,
        grant: Grant,
        costs: BusCosts,
        forced: Option<SendPath>,
    ) -> Result<Self, Error> {
        let mut overflow_buffers = OverflowBuffers::new(&grant.setup);
        overflow_buffers.replenish(&mut bus, &mut Unmetered)?;
        let entries = handover::worth_restoring(&grant.setup);
        // Receives that are restored must leave sequence numbers for new ones.
        let receives = entries.min(grant.setup.sequence_numbers.div_ceil(2) as usize);
        Ok(Self {
            bus,
            meter: Box::new(Unmetered),
            paths: PathChooser {
                beat_bytes: grant.beat_bytes,
                rates: grant.sizes.rates,
                costs,
                forced,
            },
            command_ring: CommandRing::starting_at(grant.ring_head),
            completion_queue: CompletionQueue::new(
                grant.completion_queue,
                grant.setup.completion_slots,
            ),
            overflow_buffers,
            credits: Credits::new(grant.setup.share_bytes),
            windows: grant.setup.guarantees.map(|guarantees| Windows::new(guarantees.window)),
            awaited: Awaited::default(),
            payload_ids: PayloadIds::default(),
            rendezvous: Rendezvous::default(),
            landing: Map::default(),
            completions: VecDeque::new(),
            deferred: VecDeque::new(),
            is_batching: false,
            spilled: [receives, entries].map(SpilledQueue::new),
            epoch: Epoch::default(),
            parked: VecDeque::new(),
            lent: None,
            has_restored: false,
            queues: HostQueues::default(),
            unanswered: Unanswered::default(),
            unretired: Vec::new(),
            tally: Tally::default(),
            is_probing: false,
            receives_from_host: 0,
            absent: Set::default(),
            withdrawals: Vec::new(),
            questions: 0,
            searches_parked: 0,
            sends_held: 0,
            sends_without_credit: 0,
            attachments: Attachments::default(),
            remote: None,
            neighbours: None,
            command: Vec::new(),
            grant,
        })
    }

    /// Tells `meter` of all that it does in host memory from now on.
    pub fn metered(self, meter: Box<dyn Meter + Send>) -> Self {
        Self { meter, ..self }
    }

    /// Sends a message, eagerly if it is short and has credit, or else by rendezvous. Only one
    /// that went by [`SendPath::Dma`] gives a completion; any other is complete already.
    pub fn send(
        &mut self,
        to: Destination,
        payload: Payload,
        cookie: Cookie,
    ) -> Result<SendPath, Error> {
        self.send_behind(0, to, payload, cookie)
    }

    /// The same for one that follows so many `others` in a burst. The longer that is, the less a
    /// DMA read's round trip counts against the processor's time for stores.
    pub fn send_behind(
        &mut self,
        others: usize,
        to: Destination,
        payload: Payload,
        cookie: Cookie,
    ) -> Result<SendPath, Error> {
        if self.goes_by_memory(to.peer, to.context) {
            return self.send_to_neighbour(to, payload, cookie).map(|()| SendPath::Dma);
        }
        let bytes = payload.bytes.len();
        if bytes > self.grant.setup.eager_limit as usize || !self.pay(to.peer, bytes as u32)? {
            return self.send_rts(to, payload.span(), cookie).map(|()| SendPath::Dma);
        }
        let path = self.eager_path(others, bytes);
        if path == SendPath::Dma {
            return self.describe(Opcode::Send, to, payload.span(), cookie).map(|()| path);
        }
        self.record_send(to, bytes);
        let if_held = self.descriptor(Opcode::Send, to, payload.span(), cookie)?;
        let has_gone =
            self.send_or_hold(to.peer, if_held, |own| own.send_inline(path, to, payload, cookie))?;
        Ok(if has_gone { path } else { SendPath::Dma })
    }

    /// Whether that would send these bytes eagerly and by DMA, given credit.
    pub fn reads_at_once(&self, others: usize, to: Destination, bytes: usize) -> bool {
        bytes <= self.grant.setup.eager_limit as usize
            && !self.goes_by_memory(to.peer, to.context)
            && self.eager_path(others, bytes) == SendPath::Dma
    }

    fn eager_path(&self, others: usize, bytes: usize) -> SendPath {
        // The commands of a longer one could not be kept together on a shared card.
        let is_too_long = bytes > MAX_PAYLOAD_BYTES && self.grant.setup.is_shared();
        if is_too_long { SendPath::Dma } else { self.paths.for_payload_behind(others, bytes) }
    }

    /// Sends a message by rendezvous, so that it completes only once it has met its receive.
    pub fn send_rts(
        &mut self,
        to: Destination,
        payload: Span,
        cookie: Cookie,
    ) -> Result<(), Error> {
        if self.goes_by_memory(to.peer, to.context) {
            return self.send_rts_to_neighbour(to, payload, cookie);
        }
        self.describe(Opcode::Rts, to, payload, cookie)
    }

    /// Whether a request with this much payload might have to wait for room in the command ring.
    pub fn may_wait(&self, payload_bytes: usize) -> bool {
        // The command ring holds two commands at most, if the first is a full one.
        (2 * RECORD_BYTES + payload_bytes).div_ceil(LINE_BYTES) > self.command_ring.free_lines()
    }

    /// Costs a trip across PCIe and back, so no message path uses it.
    pub fn read_register(&mut self, register: Register) -> u64 {
        self.bus.load(register.offset())
    }

    pub fn usage(&self) -> Usage {
        let (sends_shared, shared_bytes) = self.shared_usage();
        Usage {
            sends_shared,
            spilled: self.spilled.each_ref().map(|queue| queue.spilled),
            most_spilled: self.spilled.each_ref().map(|queue| queue.peak),
            questions: self.questions,
            parked: self.searches_parked,
            receives_from_host: self.receives_from_host,
            sends_held: self.sends_held,
            buffer_bytes: self.overflow_buffers.peak_bytes as u64 + shared_bytes,
            sends_without_credit: self.sends_without_credit,
        }
    }

    fn send_inline(
        &mut self,
        path: SendPath,
        to: Destination,
        Payload { bytes, .. }: Payload,
        cookie: Cookie,
    ) -> Result<(), Error> {
        self.issue_all_but(0)?;
        self.make_room()?;
        for offset in (0..bytes.len().max(1)).step_by(MAX_PAYLOAD_BYTES) {
            let part = &bytes[offset..bytes.len().min(offset + MAX_PAYLOAD_BYTES)];
            let command = SendCommand {
                words: words(part),
                length: bytes.len() as u32,
                address: offset as u64,
                ..send_command(Opcode::SendInline, to, cookie)
            };
            self.store_command(path, command.encode(), part)?;
        }
        Ok(())
    }

    /// Issues a send whose payload the card reads for itself.
    fn describe(
        &mut self,
        opcode: Opcode,
        to: Destination,
        payload: Span,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let command = self.descriptor(opcode, to, payload, cookie)?;
        let is_long = opcode == Opcode::Rts;
        self.meter.record(if is_long { Work::Register } else { Work::Expose(payload.bytes) });
        self.record_send(to, payload.bytes);
        self.send_record(to.peer, command)
    }

    fn descriptor(
        &self,
        opcode: Opcode,
        to: Destination,
        payload: Span,
        cookie: Cookie,
    ) -> Result<Words, Error> {
        let (address, length) = self.checked(payload)?;
        // With other sends pending, the card's next RDMA read is as likely to be one of theirs.
        let reads_ahead = opcode == Opcode::Rts
            && self.awaited.has_no_request()
            && attachment_of(cookie.0).is_none();
        Ok(SendCommand { address, length, reads_ahead, ..send_command(opcode, to, cookie) }
            .encode())
    }

    fn send_record(&mut self, peer: NetAddress, command: Words) -> Result<(), Error> {
        self.send_or_hold(peer, command, |own| own.issue(command)).map(drop)
    }

    fn record_send(
        &mut self,
        Destination { peer, context, source, tag }: Destination,
        bytes: usize,
    ) {
        self.meter.record(Work::Send(Sent { peer, context, source, tag, length: bytes as u32 }));
    }

    /// A span as a command's fields. The card checks too, but sees only what fits those fields.
    fn checked(&self, span: Span) -> Result<(u64, u32), Error> {
        let length = u32::try_from(span.bytes).map_err(|_| Error::TooLong(span.bytes))?;
        let region = &self.grant.setup.region;
        let inside =
            |offset: u32| region.contains(&Address(span.address.0.saturating_add(offset.into())));
        match length {
            0 => Ok((0, 0)),
            _ if inside(0) && inside(length - 1) => Ok((span.address.0, length)),
            _ => Err(Error::OutsideRegion(span)),
        }
    }
}

/// The size of a command with this inline payload.
fn words(inline: &[u8]) -> u16 {
    (RECORD_BYTES + inline.len()).div_ceil(8) as u16
}

fn send_command(opcode: Opcode, to: Destination, Cookie(cookie): Cookie) -> SendCommand {
    let Destination { peer, context, source, tag } = to;
    SendCommand {
        opcode,
        words: words(&[]),
        node: peer.0,
        context,
        source,
        tag,
        cookie,
        ..Default::default()
    }
}
