//! Strided messages, which a card with handlers gathers and scatters by itself.

use crate::elements::{Elements, Staged};
use crate::error::or_abort;
use crate::library::Library;
use crate::request::Envelope;
use matchwire_driver::handlers::{ARGUMENT_BYTES, BUILT_IN_CODE_BYTES, HandlerMemory};
use matchwire_driver::{Address, Cookie, Destination, Span};
use matchwire_spec::{ADDRESS_BITS, Attachment};

const CODE: &[u8] = include_bytes!("../handlers/strided.bin");
const _: () = assert!(CODE.len() <= BUILT_IN_CODE_BYTES);

/// With less of any of these, the host's copy is quicker.
const LEAST_CORES: usize = 4;
const LEAST_BLOCK_BYTES: usize = 128;
const LEAST_MESSAGE_BYTES: usize = 16 << 10;
/// A message's bytes times a block's. The smaller the blocks, the later the card draws level.
const LEAST_PRODUCT: usize = 8 << 20;
/// Several times what a packet of the smallest blocks takes.
const BUDGET: u16 = 1024;

/// A message as the built-in handler wants it.
#[derive(Clone, Copy)]
pub struct Layout {
    /// From the lowest byte of any block to the highest.
    region: Span,
    /// As in `strided.c`.
    arguments: [u32; 3],
}

impl Layout {
    fn of(elements: &Elements) -> Option<Self> {
        let (datatype, count) = (elements.datatype(), elements.count());
        let reach = datatype.reach(count);
        let bytes = u32::try_from(reach.end.checked_sub(reach.start)?).ok()? as usize;
        let start = elements.address().wrapping_add_signed(reach.start);
        let strides = datatype.strides(count)?;
        // The card reads into whole words of a core's memory.
        let suits = strides.blocks > 1
            && strides.block_bytes >= LEAST_BLOCK_BYTES
            && strides.block_bytes * elements.bytes() >= LEAST_PRODUCT
            && strides.block_bytes.is_multiple_of(4)
            && start.saturating_add(bytes) >> ADDRESS_BITS == 0;
        let arguments = [strides.first - reach.start, strides.block_bytes as isize, strides.stride];
        suits.then_some(Self {
            region: Span { address: Address(start as u64), bytes },
            arguments: arguments.map(|argument| argument as u32),
        })
    }

    pub fn address(&self) -> Address {
        self.region.address
    }
}

impl Library {
    /// What to start a send with. It is not packed if the card may gather it.
    pub fn outgoing(&mut self, elements: &Elements, envelope: &Envelope) -> Staged {
        let is_remote = |to: Destination| to.peer.node() != self.job.node();
        if self.endpoint.has_handlers()
            && envelope.destination(self.job.placement).is_some_and(is_remote)
            && self.layout_for_card(elements).is_some()
        {
            return Staged::unpacked(elements.clone());
        }
        elements.outgoing()
    }

    /// `None` unless the card can move these elements now, and does so sooner than the host.
    pub fn layout_for_card(&mut self, elements: &Elements) -> Option<Layout> {
        let bytes = elements.bytes();
        let is_long = bytes > self.job.eager_limit as usize && bytes >= LEAST_MESSAGE_BYTES;
        if !(is_long && self.endpoint.has_handlers() && self.has_spare_attachment()) {
            return None;
        }
        Layout::of(elements).filter(|_| or_abort(self.endpoint.handlers()).cores >= LEAST_CORES)
    }

    /// Gives the cookie to start the request with. A receive has `posted` the address of its copy.
    pub fn attach_strided(&mut self, request: Cookie, layout: Layout, posted: Address) -> Cookie {
        if !std::mem::replace(&mut self.has_loaded_strided, true) {
            or_abort(self.endpoint.load_handler(HandlerMemory::Code, 0, CODE));
        }
        let attachment = Attachment {
            region: layout.region.address.0,
            region_bytes: layout.region.bytes as u32,
            budget: BUDGET,
            code_words: (CODE.len() / 4) as u16,
            base: posted.0 as u32,
            ..Attachment::default()
        };
        let mut arguments = [0; ARGUMENT_BYTES];
        let words = layout.arguments.map(u32::to_le_bytes);
        arguments[..size_of_val(&words)].copy_from_slice(words.as_flattened());
        or_abort(self.endpoint.attach(request, attachment, &arguments))
    }

    /// The cookie to post a receive with. Its copy is still there for a message that comes eagerly
    /// or from this node.
    pub fn scatter_if_strided(&mut self, receive: Cookie) -> Cookie {
        let request = &self.requests[receive];
        let posted = request.buffer().span().address;
        let elements = request.memory.as_ref().and_then(Staged::elements).cloned();
        match elements.and_then(|elements| self.layout_for_card(&elements)) {
            Some(layout) => self.attach_strided(receive, layout, posted),
            None => receive,
        }
    }
}
