//! The program's own packet handlers, on its receives.
//!
//! A rendezvous from another node goes straight to the handler. Any other message lands in a copy,
//! which the card is then fed: it reads that as it would a sender's buffer.

use crate::error::{Class, Result, or_abort};
use crate::handles::Handles;
use crate::library::Library;
use crate::request::{Envelope, Request, Status};
use matchwire_driver::handlers::{ARGUMENT_BYTES, HandlerMemory, Room, attachment_at};
use matchwire_driver::{Cookie, Error, Outcome, Span};
use matchwire_handler::Program;
use matchwire_spec::{Attachment, HandlerEvent, HandlerEventKind, HandlerFault};
use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::rc::Rc;

/// A program in the card's memory, which it keeps until it is dropped.
pub struct PacketHandler {
    code: Room,
    state: Room,
}

pub struct PacketHandlers {
    pub handles: Handles<PacketHandler>,
    /// The receives whose copies wait for an attachment.
    unfed: VecDeque<Cookie>,
}

impl Default for PacketHandlers {
    fn default() -> Self {
        Self { handles: Handles::starting_at(0xb800_0000), unfed: VecDeque::new() }
    }
}

/// A handler, and what one receive gives it.
pub struct Handling {
    handler: Rc<PacketHandler>,
    region: Span,
    arguments: [u8; ARGUMENT_BYTES],
}

impl Handling {
    pub fn new(handler: Rc<PacketHandler>, region: Span, arguments: [u8; ARGUMENT_BYTES]) -> Self {
        Self { handler, region, arguments }
    }
}

/// What a completion can mean for a receive with a handler.
#[derive(Clone, Copy)]
pub enum Part {
    /// The message is in the copy.
    Copied,
    Handled,
}

impl Part {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        match outcome {
            Outcome::Received(_) | Outcome::Inline(..) | Outcome::Buffered(..) => {
                Some(Self::Copied)
            }
            Outcome::Handled(_) => Some(Self::Handled),
            _ => None,
        }
    }
}

impl Library {
    pub fn load_packet_handler(&mut self, program: &Program) -> Result<PacketHandler> {
        let refuse = |error: Error| match error {
            Error::MissingEngine(_) => Class::Unsupported.error(error.to_string()),
            _ => Class::NoMem.error(error.to_string()),
        };
        let mut place = |memory, bytes| self.endpoint.place_handler(memory, bytes).map_err(refuse);
        Ok(PacketHandler {
            code: place(HandlerMemory::Code, &program.code)?,
            state: place(HandlerMemory::State, &program.state)?,
        })
    }

    pub fn start_handled_receive(&mut self, handling: Handling, envelope: Envelope) -> Cookie {
        let copy = vec![0; handling.region.bytes].into();
        self.start_receive_with(copy, envelope, Some(Box::new(handling)))
    }

    /// For a request that may stay pending for ever. The last is kept for feeding, which always ends.
    pub fn has_spare_attachment(&self) -> bool {
        self.endpoint.free_attachments() > 1
    }

    /// Gives the cookie by which the card takes the receive's payload to its handler.
    pub fn attach_packet_handler(&mut self, receive: Cookie) -> Cookie {
        let request = &self.requests[receive];
        let Handling { handler, region, arguments } =
            request.handling.as_deref().expect("the receive has a handler");
        let attachment = Attachment {
            region: region.address.0,
            region_bytes: region.bytes as u32,
            base: request.buffer().span().address.0 as u32,
            ..attachment_at(handler.code.bytes(), handler.state.bytes())
        };
        or_abort(self.endpoint.attach_with_events(receive, attachment, arguments))
    }

    /// The card has ended one part of a receive with a handler, whose status is now known.
    pub fn tend_packet_handler(&mut self, receive: Cookie, part: Part) {
        match part {
            Part::Copied => {
                // The card tells of the end of its reading, and of the handler's.
                self.requests[receive].parts += 2;
                self.packet_handlers.unfed.push_back(receive);
            }
            Part::Handled => {
                let fault = self.hear_packet_handler();
                let request = &mut self.requests[receive];
                request.status = request.status.map(|status| Status { fault, ..status });
                request.handling = None;
            }
        }
    }

    #[inline]
    pub fn feed_packet_handlers(&mut self) {
        while let Some(receive) =
            self.packet_handlers.unfed.pop_front_if(|_| self.endpoint.free_attachments() > 0)
        {
            let on_card = self.attach_packet_handler(receive);
            let request @ Request { status, .. } = &self.requests[receive];
            let bytes = status.expect("its message has come").bytes;
            or_abort(self.endpoint.feed(
                Span { bytes, ..request.buffer().span() },
                receive,
                on_card,
            ));
        }
    }

    /// Prints what a receive's handler has, and gives its first failure.
    fn hear_packet_handler(&mut self) -> Option<HandlerFault> {
        let events = self.endpoint.take_events();
        // A replay has no payloads, so its handlers have worked on zeros.
        if self.journal.is_replaying() {
            return None;
        }
        let of_kind = |kind| events.iter().filter(move |event| event.kind == kind);
        print(of_kind(HandlerEventKind::Printed));
        let fault = of_kind(HandlerEventKind::Faulted).next()?;
        HandlerFault::decode([fault.data, fault.more_data, fault.last_data, 0])
    }
}

/// Each piece starts with a mark of its job, so that lines do not mix.
fn print<'a>(pieces: impl Iterator<Item = &'a HandlerEvent>) {
    let (mut lines, mut text) = (BTreeMap::<u16, Vec<u8>>::new(), Vec::new());
    for piece in pieces {
        let data = [piece.data, piece.more_data, piece.last_data].map(u64::to_le_bytes);
        let line = lines.entry(piece.data as u16).or_default();
        line.extend(data.as_flattened().iter().take(piece.bytes.into()).skip(size_of::<u16>()));
        if line.ends_with(b"\n") {
            text.append(line);
        }
    }
    text.extend(lines.into_values().flatten());
    if !text.is_empty() {
        let mut output = std::io::stdout();
        // A closed output is no fault of the receive's.
        _ = output.write_all(&text).and_then(|()| output.flush());
    }
}
