//! Turns transfers into packets, reading their payloads by DMA.

use crate::Packet;
use matchwire_fabric::ToHost;
use matchwire_spec::describe::Words;
use matchwire_spec::{
    ContextId, MAX_PAYLOAD_BYTES, NetAddress, PacketHead, PacketKind, Preset, READ_BURST_BYTES,
    RECORD_BYTES, VirtualChannel,
};
use std::collections::VecDeque;
use std::ops::Range;

pub enum Payload {
    Inline(Vec<u8>),
    Memory {
        address: u64,
        length: u32,
    },
    /// Each packet holds a part of one vector, and then the same part of the other.
    Pairs {
        addresses: [u64; 2],
        length: u32,
    },
    /// Each packet says how long its part is, and holds nothing.
    Absent {
        length: u32,
    },
}

impl Payload {
    pub const NONE: Self = Self::Inline(Vec::new());
}

struct Transfer {
    header: Words,
    kind: PacketKind,
    payload: Payload,
    /// Bytes that have left in packets.
    offset: usize,
    /// The cookie for `Sent`, if the transfer gives one.
    sent: Option<u32>,
}

impl Transfer {
    fn length(&self) -> usize {
        match self.payload {
            Payload::Inline(ref bytes) => bytes.len(),
            Payload::Memory { length, .. }
            | Payload::Pairs { length, .. }
            | Payload::Absent { length } => length as usize,
        }
    }

    /// The size of the next packet's part.
    fn part(&self) -> usize {
        MAX_PAYLOAD_BYTES.min(self.length() - self.offset)
    }

    /// Bytes that must come from memory for the next packet.
    fn needs(&self) -> usize {
        match self.payload {
            Payload::Inline(_) | Payload::Absent { .. } => 0,
            Payload::Memory { .. } => self.part(),
            Payload::Pairs { .. } => 2 * self.part(),
        }
    }
}

/// Of one packet's payload.
struct Read {
    tag: u8,
    owner: ContextId,
    bytes: usize,
    /// It takes the room of this many of the hardware's reads.
    bursts: usize,
    data: Vec<u8>,
    done: bool,
}

pub struct Sender {
    beat_bytes: usize,
    inline_beats: usize,
    tags: Range<usize>,
    issued: usize,
    transfers: VecDeque<Transfer>,
    /// The addresses of the newest transfers that no read has asked for yet.
    unread: VecDeque<(ContextId, Range<u64>)>,
    reads: VecDeque<Read>,
    bursts: usize,
    /// Payload that has come back, in order.
    staged: Vec<u8>,
}

impl Sender {
    /// Each `index` has tags of its own.
    pub fn new(preset: Preset, index: usize) -> Self {
        Self {
            beat_bytes: preset.beat_bytes(),
            inline_beats: 0,
            tags: index * preset.read_tags()..(index + 1) * preset.read_tags(),
            issued: 0,
            transfers: VecDeque::new(),
            unread: VecDeque::new(),
            reads: VecDeque::new(),
            bursts: 0,
            staged: Vec::new(),
        }
    }

    /// The sender of replies, which may have more tags than the rest.
    pub fn of_replies(preset: Preset) -> Self {
        let usual = Self::new(preset, 1);
        if preset.reply_tags() == preset.read_tags() {
            return usual;
        }
        Self { tags: 128..128 + preset.reply_tags(), ..usual }
    }

    /// The reader of the accumulators' operands. It makes way for a larger sender of replies.
    pub fn of_operands(preset: Preset) -> Self {
        Self::new(preset, if preset.reply_tags() == preset.read_tags() { 6 } else { 1 })
    }

    /// The reader for the packet handlers.
    pub fn of_handlers(preset: Preset) -> Self {
        let tags = if preset.handler_cores() > 0 { preset.handler_tags() } else { 0 };
        Self { tags: 128..128 + tags, ..Self::new(preset, 0) }
    }

    /// The reads of one transfer overlap those of the next. Inline payloads hold up all behind
    /// them, once they fill the `spare_beats` on their way from the command ring.
    pub fn has_room(&self, spare_beats: usize) -> bool {
        self.unread.is_empty()
            && self.transfers.len() < self.tags.len()
            && self.inline_beats <= spare_beats
    }

    /// For a sender that answers others. It takes the next transfer once only the last packet of
    /// this one has yet to be asked for, so a later request may pass the end of a read.
    pub fn has_room_to_answer(&self) -> bool {
        let unread: u64 = self.unread.iter().map(|(_, part)| part.end - part.start).sum();
        unread <= MAX_PAYLOAD_BYTES as u64 && self.transfers.len() < self.tags.len()
    }

    pub fn inline_beats(&self) -> usize {
        self.inline_beats
    }

    /// The `last` of `header` says whether the payload's final packet ends its message. Its
    /// `origin` says whose memory the payload is in.
    pub fn start(&mut self, header: Words, payload: Payload, sent: Option<u32>) {
        let PacketHead { kind, origin, .. } = PacketHead::decode(header).unwrap_or_default();
        let owner = NetAddress(origin).context();
        match payload {
            Payload::Memory { address, length: length @ 1.. } => {
                self.unread.push_back((owner, address..address + u64::from(length)));
            }
            Payload::Pairs { addresses, length } => {
                for start in (0..u64::from(length)).step_by(MAX_PAYLOAD_BYTES) {
                    let end = u64::from(length).min(start + MAX_PAYLOAD_BYTES as u64);
                    self.unread
                        .extend(addresses.map(|address| (owner, address + start..address + end)));
                }
            }
            Payload::Inline(ref bytes) => self.inline_beats += inline_beats(bytes, self.beat_bytes),
            _ => {}
        }
        self.transfers.push_back(Transfer { header, kind, payload, offset: 0, sent });
    }

    pub fn has_any(&self, kind: PacketKind) -> bool {
        self.transfers.iter().any(|transfer| transfer.kind == kind)
    }

    /// Gives the newest transfer another header, before any of it has left.
    pub fn address_newest(&mut self, header: Words) {
        if let Some(newest) = self.transfers.back_mut() {
            (newest.header, newest.kind) =
                (header, PacketHead::decode(header).unwrap_or_default().kind);
        }
    }

    /// The hardware's reads for which the next read stands, if there is one and it has room.
    pub fn next_bursts(&self) -> Option<usize> {
        let (_, unread) = self.unread.front()?;
        let bytes = MAX_PAYLOAD_BYTES.min((unread.end - unread.start) as usize);
        let bursts = ToHost::bursts(unread.start, bytes, READ_BURST_BYTES).min(self.tags.len());
        (self.bursts + bursts <= self.tags.len()).then_some(bursts)
    }

    pub fn next_read(&mut self) -> Option<ToHost> {
        let bursts = self.next_bursts()?;
        let &mut (owner, ref mut unread) = self.unread.front_mut()?;
        let (address, left) =
            (owner.dma_address(unread.start), (unread.end - unread.start) as usize);
        let bytes = left.min(MAX_PAYLOAD_BYTES);
        let tag = (self.tags.start + self.issued % self.tags.len()) as u8;
        self.reads.push_back(Read { tag, owner, bytes, bursts, data: Vec::new(), done: false });
        (self.issued, self.bursts) = (self.issued + 1, self.bursts + bursts);
        unread.start += bytes as u64;
        self.unread.pop_front_if(|(_, unread)| unread.is_empty());
        Some(ToHost::LongRead { tag, address, bytes, following: left - bytes })
    }

    pub fn has_tag(&self, tag: u8) -> bool {
        self.tags.contains(&tag.into())
    }

    /// Takes part of an answer, and gives that read's context and bursts. What the host refused
    /// reads as zeros.
    pub fn complete(
        &mut self,
        tag: u8,
        data: Vec<u8>,
        last: bool,
        failed: bool,
    ) -> Option<(ContextId, usize)> {
        let read = self.reads.iter_mut().find(|read| read.tag == tag)?;
        let asked = (read.owner, read.bursts);
        append(&mut read.data, if failed { vec![0; data.len()] } else { data });
        if last {
            read.data.resize(read.bytes, 0);
            read.done = true;
            self.stage();
        }
        Some(asked)
    }

    /// The channel of the next packet, once all of its payload is here.
    pub fn ready(&self) -> Option<VirtualChannel> {
        let transfer = self.transfers.front()?;
        (self.staged.len() >= transfer.needs()).then_some(transfer.kind.channel())
    }

    /// The first header of that packet's transfer, if it is of this kind.
    pub fn ready_header(&self, kind: PacketKind) -> Option<Words> {
        let transfer = self.transfers.front().filter(|transfer| transfer.kind == kind)?;
        self.ready().map(|_| transfer.header)
    }

    /// The first header of the oldest transfer.
    pub fn header(&self) -> Option<Words> {
        Some(self.transfers.front()?.header)
    }

    pub fn sends_from_memory(&self) -> bool {
        self.transfers.front().is_some_and(|transfer| transfer.needs() > 0)
    }

    /// The packet that is `ready`, and the cookie for `Sent` if that is now due.
    pub fn take_packet(&mut self) -> Option<(Packet, Option<u32>)> {
        let transfer = self.transfers.front_mut()?;
        let (offset, part) = (transfer.offset, transfer.part());
        let finished = offset + part == transfer.length();
        let payload = match &mut transfer.payload {
            Payload::Inline(bytes) => {
                self.inline_beats -= inline_beats(bytes, self.beat_bytes);
                std::mem::take(bytes)
            }
            _ => std::mem::take(&mut self.staged),
        };
        transfer.offset += part;
        let last = finished && PacketHead::decode(transfer.header)?.last;
        let packet = Packet::of_transfer(transfer.header, offset..offset + part, payload, last);
        let sent = if finished { self.transfers.pop_front()?.sent } else { None };
        self.stage();
        Some((packet, sent))
    }

    /// Moves answers into the next packet, which frees their tags.
    fn stage(&mut self) {
        while self.ready().is_none()
            && let Some(read) = self.reads.pop_front_if(|read| read.done)
        {
            self.bursts -= read.bursts;
            append(&mut self.staged, read.data);
        }
    }
}

/// A payload follows its command's record.
fn inline_beats(payload: &[u8], beat_bytes: usize) -> usize {
    if payload.is_empty() {
        0
    } else {
        (RECORD_BYTES % beat_bytes + payload.len()).div_ceil(beat_bytes)
    }
}

/// Copies nothing in the usual case, where `more` is the whole.
fn append(bytes: &mut Vec<u8>, more: Vec<u8>) {
    if bytes.is_empty() { *bytes = more } else { bytes.extend(more) }
}
