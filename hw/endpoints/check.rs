use super::form::FormCheck;
use super::tables::{Queue, Rows, Slot};
use super::{Checked, Input};
use crate::cells::constant;
use crate::engines::HandlerRoom;
use crate::records::*;
use matchwire_spec::{HANDLER_ACCESS, SHORT_MESSAGE_BYTES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Decides whether an access is allowed, and works out its addresses. It takes three cycles: one
/// to `measure` while the tables are read, one to `look` at their rows, and one for the `refusal`.
#[derive(LogicBlock, SmartDefault)]
pub struct AccessCheck<const ENDPOINT_SLOTS: usize, const ENDPOINT_LINES: usize> {
    pub clock: Signal<In, Clock>,
    pub measure: Signal<In, Bit>,
    pub look: Signal<In, Bit>,
    pub from: Signal<In, Input>,
    pub access: Signal<In, Access>,
    /// These two are an order's.
    pub authentic: Signal<In, Bit>,
    pub source: Signal<In, Address>,
    pub rows: Signal<In, Rows>,
    pub handler_room: Signal<In, HandlerRoom>,

    pub checked: Signal<Out, Checked>,
    /// Its verb crosses the network.
    pub is_remote: Signal<Out, Bit>,
    /// Its cookie is of the kind that handlers use.
    pub is_handlers: Signal<Out, Bit>,

    form: FormCheck<ENDPOINT_SLOTS, ENDPOINT_LINES>,
    // From the first cycle: where the access starts and stops, before any register or buffer.
    first: DFF<Address>,
    limit: DFF<Bits<49>>,
    /// Bytes up to the end of this packet.
    covered: DFF<Bits<18>>,
    in_slot: DFF<Bit>,
    relative: DFF<Bit>,
    buffered: DFF<Bit>,
    bounded: DFF<Bit>,
    notifying: DFF<Bit>,
    needs_room: DFF<Bit>,
    /// It is a request, and not the first packet of its chain.
    continuing: DFF<Bit>,
    // From the second.
    holding: DFF<Bit>,
    base: DFF<Address>,
    begins: DFF<Address>,
    stop: DFF<Bits<50>>,
    size: DFF<Address>,
    early_refusal: DFF<Refusal>,
    sum: DFF<Length>,
    next_entry: DFF<Address>,
    room: DFF<Bit>,
    next_phase: DFF<Bit>,
    /// The bits of the address that must be zero.
    alignment: DFF<Bits<6>>,
    /// It is a free buffer too many, or a message that finds none.
    spare_buffer: DFF<Bit>,
    no_buffer: DFF<Bit>,
    handled: DFF<Bit>,
    attachment: DFF<Bits<4>>,

    verb: Signal<Local, Verb>,
    value: Signal<Local, Bits<64>>,
    length: Signal<Local, Bits<18>>,
    bytes: Signal<Local, PacketBytes>,
    is_order: Signal<Local, Bit>,
    is_request: Signal<Local, Bit>,
    sets_extent: Signal<Local, Bit>,
    for_handler: Signal<Local, Bit>,
    offset: Signal<Local, Address>,
    extent: Signal<Local, Address>,
    shift: Signal<Local, Address>,
    slot: Signal<Local, Slot>,
    queue: Signal<Local, Queue>,
    untaken: Signal<Local, Bits<16>>,
    unreserved: Signal<Local, Bits<16>>,
    last_refusal: Signal<Local, Bits<4>>,
    turn: Signal<Local, Bits<16>>,
    origin_of_slot: Signal<Local, Address>,
    place: Signal<Local, Address>,
    #[default(constant(SHORT_MESSAGE_BYTES))]
    most_short: Constant<PacketBytes>,
    #[default(constant(HANDLER_ACCESS as usize))]
    handler_access: Constant<Bits<16>>,
}

impl<const ENDPOINT_SLOTS: usize, const ENDPOINT_LINES: usize> Logic
    for AccessCheck<ENDPOINT_SLOTS, ENDPOINT_LINES>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, first, limit, covered, in_slot, relative, buffered, bounded);
        dff_setup!(self, clock, notifying, base, begins, stop, size, early_refusal, sum);
        dff_setup!(self, clock, next_entry, room, next_phase, alignment, spare_buffer, no_buffer);
        dff_setup!(self, clock, needs_room, continuing, holding, handled, attachment);
        self.checked.next.is_handled = self.handled.q.val() && self.handler_room.val().is_built;
        self.checked.next.attachment = self.attachment.q.val();
        self.is_handlers.next = self.handler_room.val().is_built
            && ((self.access.val().cookie & self.handler_access.val()) != 0);
        self.form.has_handlers.next = self.handler_room.val().is_built;
        self.checked.next.start = self.begins.q.val();
        self.checked.next.notifies = self.notifying.q.val();
        self.checked.next.reserves =
            self.needs_room.q.val() && !self.continuing.q.val() && !self.notifying.q.val();
        self.checked.next.holds_entry = self.holding.q.val();
        self.checked.next.takes_buffer = self.buffered.q.val();
        self.checked.next.advanced = self.sum.q.val();
        self.checked.next.entry = self.next_entry.q.val();
        self.checked.next.has_room = self.room.q.val();
        self.checked.next.phase = self.next_phase.q.val();
        self.verb.next = self.access.val().verb;
        self.value.next = self.access.val().value;
        self.length.next = bit_cast::<18, 17>(self.access.val().length);
        self.bytes.next = self.access.val().bytes;
        self.is_order.next = self.from.val() == Input::Order;
        self.is_request.next = self.from.val() == Input::Request;

        self.form.access.next = self.access.val();
        self.form.from.next = self.from.val();
        self.form.bounded.next = self.bounded.q.val();
        self.form.relative.next = self.relative.q.val();
        self.form.covered.next = self.covered.q.val();
        self.is_remote.next = self.form.is_remote.val();

        if self.measure.val() {
            self.sets_extent.next = self.is_order.val()
                && ((self.verb.val() == Verb::SetSlot)
                    || (self.verb.val() == Verb::SetQueue)
                    || (self.verb.val() == Verb::Free));
            self.offset.next = self.access.val().offset;
            self.extent.next = bit_cast::<48, 18>(self.length.val());
            self.in_slot.d.next = false;
            self.relative.d.next = false;
            self.buffered.d.next = false;
            self.bounded.d.next = self.bytes.val().any();
            self.notifying.d.next = false;
            self.needs_room.d.next = false;
            self.continuing.d.next = self.is_request.val()
                && (self.access.val().continues || (self.access.val().packet != 0));
            if self.sets_extent.val() {
                self.extent.next = self.value.val().get_bits::<48>(0);
                self.bounded.d.next = true;
            } else if self.is_order.val() {
                self.offset.next = self.source.val();
                self.bounded.d.next = self.form.is_remote.val() && self.access.val().indirect;
            } else if self.is_request.val() && (self.verb.val() == Verb::Enqueue) {
                self.offset.next = 0.into();
                self.buffered.d.next = self.bytes.val() > self.most_short.val();
                self.bounded.d.next = false;
                self.notifying.d.next = true;
                self.needs_room.d.next = true;
            } else if self.is_request.val() {
                self.in_slot.d.next = true;
                self.relative.d.next = (self.access.val().addressing == Addressing::Relative)
                    || (self.access.val().addressing == Addressing::Deposit);
                self.bounded.d.next = true;
                self.notifying.d.next =
                    self.access.val().notify && self.access.val().last && !self.access.val().more;
                self.needs_room.d.next = self.access.val().notify;
            }
            self.first.d.next = self.offset.val();
            self.limit.d.next =
                bit_cast::<49, 48>(self.offset.val()) + bit_cast::<49, 48>(self.extent.val());
            self.covered.d.next = (bit_cast::<18, 5>(self.access.val().packet) << 11)
                + bit_cast::<18, 12>(self.bytes.val());
        }

        if self.look.val() {
            // Where it goes.
            self.slot.next = self.rows.val().slot;
            self.shift.next = 0.into();
            if self.relative.q.val() {
                self.shift.next = bit_cast::<48, 32>(self.rows.val().register);
            } else if self.buffered.q.val() {
                self.shift.next = self.rows.val().buffer;
            }
            self.begins.d.next = self.first.q.val() + self.shift.val();
            self.stop.d.next =
                bit_cast::<50, 49>(self.limit.q.val()) + bit_cast::<50, 48>(self.shift.val());
            self.origin_of_slot.next = self.rows.val().segment_start;
            self.size.d.next = self.rows.val().segment_bytes;
            self.sum.d.next = self.value.val().get_bits::<32>(0);
            if self.in_slot.q.val() {
                self.origin_of_slot.next = self.slot.val().base;
                self.size.d.next = self.slot.val().size;
                self.sum.d.next = self.rows.val().register + self.value.val().get_bits::<32>(0);
            }
            self.base.d.next =
                self.origin_of_slot.val() + (bit_cast::<48, 5>(self.access.val().packet) << 11);

            // Where its completion entry goes.
            self.queue.next = self.rows.val().queue;
            self.untaken.next = self.rows.val().written - self.rows.val().taken;
            self.unreserved.next = self.queue.val().entries;
            if !self.continuing.q.val() {
                self.unreserved.next = self.queue.val().entries - self.rows.val().reserved;
            }
            self.turn.next = self.rows.val().written & (self.queue.val().entries - 1);
            self.next_entry.d.next = (bit_cast::<48, 42>(self.queue.val().base)
                + bit_cast::<48, 16>(self.turn.val()))
                << 6;
            self.next_phase.d.next = (self.rows.val().written & self.queue.val().entries) == 0;
            self.room.d.next = self.rows.val().open
                && (self.untaken.val() < self.unreserved.val())
                && (!self.is_request.val()
                    || (self.form.queue_is_built.val() && (self.access.val().queue != 0)));

            self.spare_buffer.d.next =
                (self.verb.val() == Verb::Free) && self.rows.val().has_all_buffers;
            self.no_buffer.d.next = self.buffered.q.val() && !self.rows.val().has_buffer;

            // Whether it is allowed.
            self.alignment.d.next = 0.into();
            if self.verb.val() == Verb::SetQueue {
                self.alignment.d.next = 63.into();
            } else if self.is_request.val() && (self.verb.val() == Verb::Atomic) {
                self.alignment.d.next = self.length.val().get_bits::<6>(0) - 1;
            }
            self.last_refusal.next = self.rows.val().last_refusal;
            self.holding.d.next = self.continuing.q.val()
                && self.needs_room.q.val()
                && !self.last_refusal.val().any();
            self.early_refusal.d.next = Refusal::None;
            if self.continuing.q.val() && self.last_refusal.val().any() {
                self.early_refusal.d.next = self.last_refusal.val().into();
            } else if self.is_order.val() && !(self.authentic.val() && self.rows.val().open) {
                self.early_refusal.d.next = Refusal::WrongToken;
            } else if self.form.malformed.val() {
                self.early_refusal.d.next = Refusal::Malformed;
            } else if self.form.is_remote.val()
                && (!(self.rows.val().open && self.rows.val().connection_open)
                    || (self.is_order.val() && self.rows.val().is_stranger))
            {
                self.early_refusal.d.next = Refusal::ClosedChannel;
            } else if self.in_slot.q.val()
                && (!self.form.slot_is_built.val()
                    || (self.access.val().key != self.slot.val().key)
                    || (!self.slot.val().readable && (self.verb.val() != Verb::Write))
                    || (!self.slot.val().writable && (self.verb.val() != Verb::Read)))
            {
                self.early_refusal.d.next = Refusal::WrongKey;
            }

            // Whether it is for a handler, and so needs no memory.
            self.attachment.d.next = self.queue.val().attachment;
            if self.is_order.val() {
                self.for_handler.next = self.verb.val() == Verb::Process;
                self.attachment.d.next = self.access.val().queue;
            } else if !self.is_request.val() {
                self.for_handler.next = self.queue.val().handled && self.is_handlers.val();
                self.attachment.d.next = bit_cast::<4, 16>(self.access.val().cookie);
            } else if self.verb.val() == Verb::Enqueue {
                self.for_handler.next = self.queue.val().handled
                    && self.form.queue_is_built.val()
                    && (self.access.val().queue != 0);
            } else {
                self.for_handler.next = self.slot.val().handled && (self.verb.val() == Verb::Write);
                self.attachment.d.next = self.slot.val().attachment;
            }
            self.handled.d.next = self.for_handler.val();
            if self.for_handler.val() && self.handler_room.val().is_built {
                self.bounded.d.next = self.in_slot.q.val();
                self.buffered.d.next = false;
                self.no_buffer.d.next = false;
                self.notifying.d.next = false;
                self.needs_room.d.next = false;
                self.holding.d.next = false;
            }
        }

        self.place.next = self.base.q.val() + self.begins.q.val();
        self.checked.next.address = self.place.val();
        self.checked.next.refusal = Refusal::None;
        if self.early_refusal.q.val() != Refusal::None {
            self.checked.next.refusal = self.early_refusal.q.val();
        } else if self.bounded.q.val()
            && (self.stop.q.val() > bit_cast::<50, 48>(self.size.q.val()))
        {
            self.checked.next.refusal = Refusal::OutOfBounds;
        } else if (self.place.val().get_bits::<6>(0) & self.alignment.q.val()).any() {
            self.checked.next.refusal = Refusal::Misaligned;
        } else if (self.needs_room.q.val() && !self.room.q.val())
            || self.spare_buffer.q.val()
            || (self.handled.q.val()
                && (self.from.val() != Input::Reply)
                && self.handler_room.val().is_blocked
                && !self.handler_room.val().has_room)
        {
            self.checked.next.refusal = Refusal::QueueFull;
        } else if self.no_buffer.q.val() {
            self.checked.next.refusal = Refusal::NoBuffer;
        }
    }
}
