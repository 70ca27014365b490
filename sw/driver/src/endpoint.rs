//! A process's way to the card: commands in, completions out.

use crate::completion::Completer;
use crate::ring::Ring;
use crate::send_path::PathChooser;
use crate::slabs::Slabs;
use crate::window::Window;
use crate::{
    Address, Bus, BusCosts, Completion, Cookie, Destination, Error, Grant, Parked, Payload,
    Reduction, SendPath, Span, Wanted,
};
use matchwire_spec::describe::Words;
use matchwire_spec::{
    Event, EventKind, LINE_BYTES, MAX_PAYLOAD_BYTES, Opcode, PostCommand, RECORD_BYTES,
    ReduceCommand, SendCommand,
};
use std::collections::VecDeque;

/// The window, event ring, slabs and doorbells of one card.
///
/// A request's memory belongs to the card until its [`Completion`]. Any request waits if the window
/// is full; completions that come meanwhile are kept.
pub struct Endpoint<B> {
    bus: B,
    grant: Grant,
    paths: PathChooser,
    window: Window,
    ring: Ring,
    slabs: Slabs,
    completer: Completer,
    completions: VecDeque<Completion>,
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
        let mut slabs = Slabs::new(grant.setup.slab_bytes, grant.setup.max_slabs);
        slabs.replenish(&mut bus)?;
        Ok(Self {
            bus,
            paths: PathChooser { preset: grant.preset, costs, forced },
            window: Window::starting_at(grant.window_head),
            ring: Ring::new(grant.ring, grant.setup.event_slots),
            slabs,
            completer: Completer::default(),
            completions: VecDeque::new(),
            command: Vec::new(),
            grant,
        })
    }

    /// Sends a message, eagerly or by rendezvous as its size says. Only one that went by
    /// [`SendPath::Dma`] gives a completion; any other is complete already.
    pub fn send(
        &mut self,
        to: Destination,
        payload: Payload,
        cookie: Cookie,
    ) -> Result<SendPath, Error> {
        let bytes = payload.bytes.len();
        if bytes > self.grant.setup.eager_limit as usize {
            return self.offer(to, payload.span(), cookie).map(|()| SendPath::Dma);
        }
        let path = self.paths.for_payload(bytes);
        if path == SendPath::Dma {
            return self.describe(Opcode::Send, to, payload.span(), cookie).map(|()| path);
        }
        for offset in (0..bytes.max(1)).step_by(MAX_PAYLOAD_BYTES) {
            let part = &payload.bytes[offset..bytes.min(offset + MAX_PAYLOAD_BYTES)];
            let command = SendCommand {
                words: words(part),
                length: bytes as u32,
                address: offset as u64,
                ..send_command(Opcode::SendInline, to, cookie)
            };
            self.issue(path, command.encode(), part)?;
        }
        Ok(path)
    }

    /// Sends a message by rendezvous, so that it completes only once it has met its receive.
    pub fn offer(&mut self, to: Destination, payload: Span, cookie: Cookie) -> Result<(), Error> {
        self.describe(Opcode::Offer, to, payload, cookie)
    }

    /// Receives a message.
    pub fn post(&mut self, wanted: Wanted, buffer: Span, cookie: Cookie) -> Result<(), Error> {
        let (address, length) = self.checked(buffer)?;
        let command = PostCommand {
            opcode: Opcode::Post,
            words: words(&[]),
            any_source: wanted.source.is_none(),
            any_tag: wanted.tag.is_none(),
            context: wanted.context,
            source: wanted.source.unwrap_or(0),
            tag: wanted.tag.unwrap_or(0),
            length,
            address,
            cookie: cookie.0,
            ..PostCommand::default()
        };
        self.issue(self.paths.for_record(), command.encode(), &[])
    }

    /// Joins a reduction; with an empty vector and no root it is a barrier. A node that gets no
    /// result has no use for `result`.
    pub fn reduce(
        &mut self,
        reduction: Reduction,
        vector: Payload,
        result: Address,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let Reduction { members, group, root, operation, element } = reduction;
        let bytes = vector.bytes.len();
        let gets_result = root.is_none_or(|root| root == self.grant.setup.node);
        let (address, length) = self.checked(vector.span())?;
        let result = if gets_result { self.checked(Span { address: result, bytes })?.0 } else { 0 };
        let (opcode, path, inline) = match self.paths.for_payload(bytes) {
            path if path != SendPath::Dma && bytes <= MAX_PAYLOAD_BYTES => {
                (Opcode::ReduceInline, path, vector.bytes)
            }
            _ => (Opcode::Reduce, self.paths.for_record(), &[][..]),
        };
        let command = ReduceCommand {
            opcode,
            words: words(inline),
            root: root.unwrap_or(0),
            members,
            group,
            operation,
            element,
            everyone: root.is_none(),
            reserved: 0,
            length,
            address,
            cookie: cookie.0,
            result,
        };
        self.issue(path, command.encode(), inline)
    }

    /// Whether a request with this much payload might have to wait for room in the window.
    pub fn may_wait(&self, payload_bytes: usize) -> bool {
        // The window holds two commands at most, if the first is a full one.
        (2 * RECORD_BYTES + payload_bytes).div_ceil(LINE_BYTES) > self.window.free_lines()
    }

    /// The next completion, if there is one by now.
    pub fn poll(&mut self) -> Result<Option<Completion>, Error> {
        while self.completions.is_empty() {
            let Some(event) = self.ring.poll(&mut self.bus)? else {
                self.ring_doorbells()?;
                break;
            };
            self.handle(event)?;
        }
        Ok(self.completions.pop_front())
    }

    /// The next completion, however long it takes.
    pub fn wait(&mut self) -> Result<Completion, Error> {
        loop {
            match self.completions.pop_front() {
                Some(completion) => return Ok(completion),
                None => self.await_event()?,
            }
        }
    }

    /// Copies as much of a parked payload as fits, and frees its room.
    pub fn collect(&mut self, parked: Parked, buffer: &mut [u8]) -> Result<(), Error> {
        let bytes = buffer.len().min(parked.length as usize);
        self.bus.read(parked.address, &mut buffer[..bytes]);
        self.slabs.release(parked.address, parked.length)?;
        self.rescue_dry_card()
    }

    /// Issues a send whose payload the card reads for itself.
    fn describe(
        &mut self,
        opcode: Opcode,
        to: Destination,
        payload: Span,
        cookie: Cookie,
    ) -> Result<(), Error> {
        let (address, length) = self.checked(payload)?;
        let command = SendCommand { address, length, ..send_command(opcode, to, cookie) };
        self.issue(self.paths.for_record(), command.encode(), &[])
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

    fn issue(&mut self, path: SendPath, record: Words, inline: &[u8]) -> Result<(), Error> {
        let mut command = std::mem::take(&mut self.command);
        command.clear();
        command.extend(record);
        command.extend(inline.chunks(8).map(|bytes| {
            let mut word = [0; 8];
            word[..bytes.len()].copy_from_slice(bytes);
            u64::from_le_bytes(word)
        }));
        // Two full commands do not fit, so store what does while the card frees the rest.
        let mut rest = &command[..];
        while !rest.is_empty() {
            while self.window.free_lines() == 0 {
                self.await_event()?;
            }
            rest = self.window.store(&mut self.bus, path, rest);
        }
        self.bus.fence();
        self.command = command;
        Ok(())
    }

    fn await_event(&mut self) -> Result<(), Error> {
        self.ring_doorbells()?;
        let event = self.ring.wait(&mut self.bus)?;
        self.handle(event)
    }

    /// A doorbell is an uncached store, so it is best rung when the host would only be waiting.
    fn ring_doorbells(&mut self) -> Result<(), Error> {
        self.ring.report_while_idle(&mut self.bus);
        self.slabs.replenish(&mut self.bus)
    }

    fn rescue_dry_card(&mut self) -> Result<(), Error> {
        if self.slabs.card_is_dry() { self.slabs.replenish(&mut self.bus) } else { Ok(()) }
    }

    fn handle(&mut self, event: Event) -> Result<(), Error> {
        self.window.advance(event.window_head);
        match event.kind {
            EventKind::Faulted => Err(Error::Faulted {
                fault: event.fault,
                match_entries: self.grant.setup.match_entries,
                built_entries: self.grant.built_entries,
            }),
            EventKind::SlabClosed => {
                self.slabs.closed(Address(event.address), event.length)?;
                self.rescue_dry_card()
            }
            _ => {
                self.completions.extend(self.completer.complete(event));
                Ok(())
            }
        }
    }
}

/// The size of a command with this inline payload.
fn words(inline: &[u8]) -> u16 {
    (RECORD_BYTES + inline.len()).div_ceil(8) as u16
}

fn send_command(opcode: Opcode, to: Destination, Cookie(cookie): Cookie) -> SendCommand {
    let Destination { node, context, source, tag } = to;
    SendCommand {
        opcode,
        words: words(&[]),
        node,
        context,
        source,
        tag,
        cookie,
        ..Default::default()
    }
}
