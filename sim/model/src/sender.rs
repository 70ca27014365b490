//! Turns transfers into packets, reading their payloads by DMA.

use crate::Packet;
use matchwire_fabric::ToHost;
use matchwire_spec::describe::Words;
use matchwire_spec::{Channel, MAX_PAYLOAD_BYTES, PacketHead, Preset, READ_BURST_BYTES};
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
    channel: Channel,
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

struct Read {
    tag: u8,
    /// The part of the answer that is payload, and not padding to whole beats.
    wanted: Range<usize>,
    data: Vec<u8>,
    done: bool,
}

pub struct Sender {
    preset: Preset,
    tags: Range<usize>,
    issued: usize,
    transfers: VecDeque<Transfer>,
    /// The addresses of the newest transfer that no read has asked for yet.
    unread: VecDeque<Range<u64>>,
    reads: VecDeque<Read>,
    /// Payload that has come back, in order.
    staged: Vec<u8>,
}

impl Sender {
    /// Each `index` has tags of its own.
    pub fn new(preset: Preset, index: usize) -> Self {
        Self {
            preset,
            tags: index * preset.reads_in_flight()..(index + 1) * preset.reads_in_flight(),
            issued: 0,
            transfers: VecDeque::new(),
            unread: VecDeque::new(),
            reads: VecDeque::new(),
            staged: Vec::new(),
        }
    }

    /// The reads of one transfer overlap those of the next, but an inline payload must leave first.
    pub fn has_room(&self) -> bool {
        let inline = |last: &Transfer| matches!(&last.payload, Payload::Inline(_));
        self.unread.is_empty()
            && self.transfers.len() < self.tags.len()
            && !self.transfers.back().is_some_and(inline)
    }

    /// The `last` of `header` says whether the payload's final packet ends its message.
    pub fn start(&mut self, header: Words, payload: Payload, sent: Option<u32>) {
        match payload {
            Payload::Memory { address, length: length @ 1.. } => {
                self.unread.push_back(address..address + u64::from(length));
            }
            Payload::Pairs { addresses, length } => {
                for start in (0..u64::from(length)).step_by(MAX_PAYLOAD_BYTES) {
                    let end = u64::from(length).min(start + MAX_PAYLOAD_BYTES as u64);
                    self.unread.extend(addresses.map(|address| address + start..address + end));
                }
            }
            _ => {}
        }
        let channel = PacketHead::decode(header).unwrap_or_default().kind.channel();
        self.transfers.push_back(Transfer { header, channel, payload, offset: 0, sent });
    }

    pub fn next_read(&mut self) -> Option<ToHost> {
        let unread = self.unread.front_mut().filter(|_| self.reads.len() < self.tags.len())?;
        let beat = self.preset.beat_bytes() as u64;
        let start = unread.start;
        let end = unread.end.min((start + 1).next_multiple_of(READ_BURST_BYTES as u64));
        let address = start - start % beat;
        let tag = (self.tags.start + self.issued % self.tags.len()) as u8;
        let wanted = (start - address) as usize..(end - address) as usize;
        self.reads.push_back(Read {
            tag,
            wanted,
            data: Vec::with_capacity(READ_BURST_BYTES),
            done: false,
        });
        self.issued += 1;
        unread.start = end;
        self.unread.pop_front_if(|unread| unread.is_empty());
        Some(ToHost::Read { tag, address, bytes: (end.next_multiple_of(beat) - address) as usize })
    }

    /// Takes part of an answer, if the tag is this sender's. What the host refused reads as zeros.
    pub fn complete(&mut self, tag: u8, data: &[u8], last: bool, failed: bool) {
        let Some(read) = self.reads.iter_mut().find(|read| read.tag == tag) else { return };
        if !failed {
            read.data.extend_from_slice(data);
        }
        if last {
            read.data.resize(read.wanted.end, 0);
            read.done = true;
            self.stage();
        }
    }

    /// The channel of the next packet, once all of its payload is here.
    pub fn ready(&self) -> Option<Channel> {
        let transfer = self.transfers.front()?;
        (self.staged.len() >= transfer.needs()).then_some(transfer.channel)
    }

    /// The first header of that packet's transfer.
    pub fn ready_header(&self) -> Option<Words> {
        self.ready().and(self.transfers.front()).map(|transfer| transfer.header)
    }

    pub fn sends_from_memory(&self) -> bool {
        self.transfers.front().is_some_and(|transfer| transfer.needs() > 0)
    }

    /// The packet that is `ready`, and the cookie for `Sent` if that is now due.
    pub fn take_packet(&mut self) -> Option<(Packet, Option<u32>)> {
        let transfer = self.transfers.front_mut()?;
        let (offset, part, needs) = (transfer.offset, transfer.part(), transfer.needs());
        let finished = offset + part == transfer.length();
        let payload = match &mut transfer.payload {
            Payload::Inline(bytes) => std::mem::take(bytes),
            _ => {
                let rest = self.staged.split_off(needs);
                std::mem::replace(&mut self.staged, rest)
            }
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
            let most = self.transfers.front().map_or(0, Transfer::needs) + READ_BURST_BYTES;
            self.staged.reserve_exact(most.saturating_sub(self.staged.len()));
            self.staged.extend_from_slice(&read.data[read.wanted]);
        }
    }
}
