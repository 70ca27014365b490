//! One card's endpoint, with buffers that show any stray write.

use crate::failure::{Cause, expect};
use matchwire_driver::{
    Address, Bus, Cookie, Destination, Endpoint, Error, Outcome, Payload, SendPath, Setup, Span,
    Wanted, set_up,
};
use matchwire_serial::SerialBus;
use matchwire_spec::bridge::MEMORY_BYTES;
use matchwire_spec::{NetAddress, NodeId};
use std::io::{Read, Write};

pub const EAGER_LIMIT: u32 = 128;
const CONTEXT: u16 = 1;
/// What a buffer holds at first, and the bytes on each side of it hold for ever.
const GUARD: u8 = 0xa5;

/// A message's source and tag.
pub type Envelope = (u16, u32);

/// Memory for the card to write, with at least one guard byte on each side.
pub struct Buffer {
    pub span: Span,
    guarded: Span,
}

pub struct Node<'a, L> {
    pub number: u16,
    pub endpoint: Endpoint<SerialBus<'a, L>>,
    bus: SerialBus<'a, L>,
}

impl<'a, L: Read + Write> Node<'a, L> {
    pub fn set_up(number: u16, mut bus: SerialBus<'a, L>) -> Result<Self, Cause> {
        let setup = Setup {
            region: Address(0)..=Address(MEMORY_BYTES as u64 - 1),
            completion_slots: 16, // Few enough that the ring wraps.
            overflow_bytes: 2 * EAGER_LIMIT,
            max_overflow_buffers: 3,
            ..Setup::sharing(NodeId(number), 2, MEMORY_BYTES as u64, EAGER_LIMIT)
        };
        let grant = set_up(&mut bus, setup)?;
        let endpoint = Endpoint::new(bus.clone(), grant, bus.costs(), None)?;
        Ok(Self { number, endpoint, bus })
    }

    /// A buffer that starts `skew` bytes into a word; from 1 to 8.
    pub fn buffer(&mut self, bytes: usize, skew: usize) -> Result<Buffer, Cause> {
        let guarded = self.allocate((skew + bytes + 1).next_multiple_of(8))?;
        self.bus.fill(guarded.address, guarded.bytes, GUARD);
        let address = Address(guarded.address.0 + skew as u64);
        Ok(Buffer { span: Span { address, bytes }, guarded })
    }

    /// Puts bytes where the card can read them, starting `skew` bytes into a word.
    pub fn stage<'b>(&mut self, bytes: &'b [u8], skew: usize) -> Result<Payload<'b>, Cause> {
        let Span { address, .. } = self.allocate(skew + bytes.len())?;
        self.bus.write(address, &[&vec![0; skew], bytes].concat());
        Ok(Payload { address: Address(address.0 + skew as u64), bytes })
    }

    /// Checks that a buffer holds these bytes, and that its guards are intact.
    pub fn expect_contents(&mut self, buffer: &Buffer, due: &[u8]) -> Result<(), Cause> {
        let Buffer { span, guarded } = buffer;
        let mut found = vec![0; guarded.bytes];
        self.bus.read(guarded.address, &mut found);
        let skew = (span.address.0 - guarded.address.0) as isize;
        (-skew..).zip(found).try_for_each(|(offset, byte)| {
            let due = usize::try_from(offset).ok().and_then(|offset| due.get(offset));
            let kind = if due.is_some() { "byte" } else { "the guard byte at" };
            let what = format!("{kind} {offset} of a buffer on node {}", self.number);
            expect(&what, byte, *due.unwrap_or(&GUARD))
        })
    }

    /// Sends to the other node, and checks which way the driver chose.
    pub fn send(
        &mut self,
        envelope: Envelope,
        payload: Payload,
        cookie: u32,
        path: SendPath,
    ) -> Result<(), Cause> {
        let to = self.destination(envelope);
        expect("the send path", self.endpoint.send(to, payload, Cookie(cookie))?, path)
    }

    /// Sends by rendezvous, however short the message is.
    pub fn send_rts(
        &mut self,
        envelope: Envelope,
        payload: Span,
        cookie: u32,
    ) -> Result<(), Cause> {
        Ok(self.endpoint.send_rts(self.destination(envelope), payload, Cookie(cookie))?)
    }

    /// Sends a few bytes inside the command.
    pub fn send_inline(&mut self, envelope: Envelope, bytes: &[u8]) -> Result<(), Cause> {
        self.send(envelope, Payload { address: Address(0), bytes }, 0, SendPath::WriteCombining)
    }

    pub fn post(
        &mut self,
        (source, tag): (Option<u16>, Option<u32>),
        span: Span,
        cookie: u32,
    ) -> Result<(), Cause> {
        Ok(self.endpoint.post(Wanted { context: CONTEXT, source, tag }, span, Cookie(cookie))?)
    }

    /// Waits for the next completion, which must be of this request.
    pub fn complete(&mut self, cookie: u32) -> Result<Outcome, Cause> {
        let completion = self.endpoint.wait()?;
        let what = format!("the request that completed on node {}", self.number);
        expect(&what, completion.cookie.0, cookie)?;
        Ok(completion.outcome)
    }

    fn destination(&self, (source, tag): Envelope) -> Destination {
        Destination { peer: NetAddress(1 - self.number), context: CONTEXT, source, tag }
    }

    fn allocate(&mut self, bytes: usize) -> Result<Span, Error> {
        let address = self.bus.allocate(bytes).ok_or(Error::OutOfMemory(bytes))?;
        Ok(Span { address, bytes })
    }
}
