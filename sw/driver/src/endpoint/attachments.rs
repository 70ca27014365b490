//! Requests whose payload passes through a handler. The card knows each by its attachment's cookie.

use super::Endpoint;
use crate::handlers::{ARGUMENT_BYTES, HandlerMemory, Handlers, MPI_ATTACHMENTS, Room};
use crate::{Address, Bus, Completion, Cookie, Error, Outcome, Receipt, Span};
use matchwire_spec::{
    ATTACHMENTS, Attachment, EVENT_RING_SLOTS, Engine, Entry, HANDLER_COOKIES, HandlerEvent,
    LINE_BYTES, RECORD_BYTES, attachment_of,
};
use std::sync::PoisonError;

#[derive(Default)]
pub(super) struct Attachments {
    handlers: Option<Handlers>,
    holders: [Option<Holder>; ATTACHMENTS],
    /// The rings of events, each from its first use on.
    rings: [Option<Address>; ATTACHMENTS],
    /// That of the last completion to be handed out, if it was `Handled` and had one.
    last_ring: Option<Address>,
}

#[derive(Clone, Copy)]
struct Holder {
    request: Cookie,
    ring: Option<Address>,
    has_ended: bool,
    /// A peer has yet to answer for its RTS, so no other may take the cookie.
    is_being_withdrawn: bool,
}

impl Attachments {
    /// What the card knows a request by.
    pub fn on_card(&self, request: Cookie) -> Cookie {
        self.number_of(request).map_or(request, |number| Cookie(HANDLER_COOKIES + number as u32))
    }

    /// The same, for a send that is about to be withdrawn.
    pub fn cookie_to_withdraw(&mut self, request: Cookie) -> Cookie {
        if let Some(holder) = self.number_of(request).and_then(|n| self.holders[n].as_mut()) {
            holder.is_being_withdrawn = true;
        }
        self.on_card(request)
    }

    /// Frees any attachment of a receive that the card no longer holds, and gives its own cookie.
    pub fn detach(&mut self, cookie: Cookie) -> Cookie {
        let holder = attachment_of(cookie.0).and_then(|n| self.holders[usize::from(n)].take());
        holder.map_or(cookie, |holder| holder.request)
    }

    /// Gives a completion its request's own cookie, and frees the attachment after the last.
    #[inline]
    pub fn translate(&mut self, completion: Completion) -> Completion {
        let Some(number) = attachment_of(completion.cookie.0) else { return completion };
        let place = &mut self.holders[usize::from(number)];
        let Some(holder) = place else { return completion };
        let Completion { outcome, .. } = completion;
        holder.has_ended |= outcome != Outcome::Kept;
        holder.is_being_withdrawn &= !matches!(outcome, Outcome::Kept | Outcome::Cancelled);
        if matches!(outcome, Outcome::Handled(_)) {
            self.last_ring = holder.ring;
        }
        let cookie = holder.request;
        place.take_if(|holder| holder.has_ended && !holder.is_being_withdrawn);
        Completion { cookie, outcome }
    }

    fn number_of(&self, request: Cookie) -> Option<usize> {
        self.holders.iter().position(|holder| holder.is_some_and(|one| one.request == request))
    }
}

impl<B: Bus> Endpoint<B> {
    pub fn has_handlers(&self) -> bool {
        self.grant.sizes.capabilities.has(Engine::Handlers)
    }

    /// This context's share. Only the first call touches the card.
    pub fn handlers(&mut self) -> Result<Handlers, Error> {
        if let Some(handlers) = self.attachments.handlers {
            return Ok(handlers);
        }
        let handlers = Handlers::open(&mut self.bus, self.grant.sizes, self.grant.setup.contexts)?;
        Ok(*self.attachments.handlers.insert(handlers))
    }

    /// As [`Handlers::load`].
    pub fn load_handler(
        &mut self,
        memory: HandlerMemory,
        offset: usize,
        bytes: &[u8],
    ) -> Result<(), Error> {
        self.handlers()?.load(&mut self.bus, memory, offset, bytes)
    }

    /// Loads code or state where no other handler of this context has any.
    pub fn place_handler(&mut self, memory: HandlerMemory, bytes: &[u8]) -> Result<Room, Error> {
        let (share, registry) = (self.handlers()?.share(memory), self.bus.registry());
        let mut registry = registry.lock().unwrap_or_else(PoisonError::into_inner);
        let too_large = |room| Error::HandlerTooLarge { memory, needed: bytes.len(), room };
        let room = registry.rooms.claim(memory, share, bytes.len()).map_err(too_large)?;
        drop(registry);
        self.load_handler(memory, room.bytes().start, bytes).map(|()| room)
    }

    pub fn free_attachments(&self) -> usize {
        MPI_ATTACHMENTS.filter(|&n| self.attachments.holders[usize::from(n)].is_none()).count()
    }

    /// Attaches a handler for one request, and gives the cookie to start that with: an RTS to
    /// another node, or a receive. Its completions, and any cancel, have the `request`'s own.
    ///
    /// # Panics
    /// Unless an attachment is free.
    pub fn attach(
        &mut self,
        request: Cookie,
        attachment: Attachment,
        arguments: &[u8; ARGUMENT_BYTES],
    ) -> Result<Cookie, Error> {
        let number = self.free_attachment();
        let ring =
            (attachment.events != 0).then_some(Address(attachment.events * LINE_BYTES as u64));
        self.handlers()?.attach(&mut self.bus, number, attachment, arguments);
        self.attachments.holders[usize::from(number)] =
            Some(Holder { request, ring, has_ended: false, is_being_withdrawn: false });
        Ok(Cookie(HANDLER_COOKIES + u32::from(number)))
    }

    /// The same for a receive whose handler may print or fail. It is given a ring of events, which is
    /// read only at its end, so that what does not fit is lost.
    pub fn attach_with_events(
        &mut self,
        request: Cookie,
        attachment: Attachment,
        arguments: &[u8; ARGUMENT_BYTES],
    ) -> Result<Cookie, Error> {
        const RING_BYTES: usize = EVENT_RING_SLOTS * RECORD_BYTES;
        let number = self.free_attachment();
        let known = &mut self.attachments.rings[usize::from(number)];
        let ring = known.or_else(|| self.bus.allocate(RING_BYTES));
        let Address(ring) = *known.insert(ring.ok_or(Error::OutOfMemory(RING_BYTES))?);
        self.attach(
            request,
            Attachment { events: ring / LINE_BYTES as u64, ..attachment },
            arguments,
        )
    }

    /// Those of the receive whose `Handled` has just been handed out. They must be taken before the
    /// next attachment is made.
    pub fn take_events(&mut self) -> Vec<HandlerEvent> {
        let Some(ring) = self.attachments.last_ring.take() else { return Vec::new() };
        let read = |slot: usize| {
            let mut bytes = [0; RECORD_BYTES];
            self.bus.read(Address(ring.0 + (slot * RECORD_BYTES) as u64), &mut bytes);
            let words = std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
            HandlerEvent::decode(words).filter(|event| event.phase)
        };
        let events = Vec::from_iter((0..EVENT_RING_SLOTS).map_while(read));
        if !events.is_empty() {
            self.bus.write(ring, &vec![0; events.len() * RECORD_BYTES]);
        }
        events
    }

    /// Has the card read `payload` from this host, and take it to an attachment whose `base` is its
    /// address. The `request` gets both `Done` and `Handled`, of which the receipt says nothing.
    pub fn feed(&mut self, payload: Span, request: Cookie, on_card: Cookie) -> Result<(), Error> {
        let (origin, address) = (self.grant.setup.address().0, payload.address.0);
        let rts = Entry { origin, address, cookie: request.0, ..Entry::default() };
        self.awaited.expect();
        self.rendezvous.half(on_card.0, Some(Receipt::of(&rts)));
        self.defer_rdma_read(&rts, payload, on_card);
        self.issue_deferred()
    }

    fn free_attachment(&self) -> u8 {
        let is_free = |&number: &u8| self.attachments.holders[usize::from(number)].is_none();
        MPI_ATTACHMENTS.into_iter().find(is_free).expect("an attachment is free")
    }
}
