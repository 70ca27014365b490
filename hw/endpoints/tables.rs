use super::Each;
use super::free_buffers::FreeBuffers;
use super::privileged_register::PrivilegedRegister;
use crate::cells::{ForwardingRam, bundle, constant, context_mask};
use crate::host_port::Privileged;
use crate::records::{Access, Address, Context, Extent, Length, Refusal, Register, Status};
use matchwire_spec::NODE_ADDRESS_BITS;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    pub struct Slot {
        base: Address,
        size: Address,
        key: Bits<24>,
        readable: bool,
        writable: bool,
        handled: bool,
        attachment: Bits<4>,
    }

    pub struct Queue {
        /// Its address, in entries.
        base: Bits<42>,
        entries: Bits<16>,
        interrupts: bool,
        handled: bool,
        attachment: Bits<4>,
    }

    /// All that the tables know about an access.
    pub struct Rows {
        open: bool,
        connection_open: bool,
        /// The context at the other end is one that this one may not command.
        is_stranger: bool,
        /// Addresses, in units of four words.
        status_words: Bits<43>,
        interrupt_words: Bits<43>,
        segment_start: Address,
        segment_bytes: Address,
        slot: Slot,
        register: Length,
        queue: Queue,
        written: Bits<16>,
        taken: Bits<16>,
        /// Entries that are kept for chains under way.
        reserved: Bits<16>,
        /// The `Refusal` of the sender's last packet.
        last_refusal: Bits<4>,
        /// The oldest free buffer.
        buffer: Address,
        has_buffer: bool,
        has_all_buffers: bool,
        /// But for its `head`.
        status: Status,
    }

    /// The rows of an access that are written in this cycle.
    pub struct Changes {
        slot: bool,
        register: bool,
        queue: bool,
        taken: bool,
        buffer_freed: bool,
        buffer_used: bool,
        completed: bool,
        reserves: bool,
        releases: bool,
        refusal: bool,
        status: bool,
    }
}

/// What the card knows of its endpoints. Every table is looked up at once, in the rows of one
/// context. The sizes are as for `Endpoints`.
#[derive(LogicBlock, SmartDefault)]
pub struct Tables<
    const ENDPOINT_SLOTS: usize,
    const CONTEXT_BITS: usize,
    const ENDPOINT_BITS: usize,
    const ENDPOINT_SLOT_BITS: usize,
    const ENDPOINT_REGISTER_BITS: usize,
    const CONNECTION_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub privileged: Signal<In, Privileged>,
    /// Becomes the `owner` in the next cycle. All that follows is that context's.
    pub wanted: Signal<In, Context>,
    pub owner: Signal<Out, Context>,
    pub open: Signal<In, Each>,
    pub access: Signal<In, Access>,
    /// The queue for its completion entry.
    pub queue: Signal<In, Bits<4>>,
    /// A cycle after those two.
    pub rows: Signal<Out, Rows>,
    pub changes: Signal<In, Changes>,
    /// What the changes write, besides the fields of the access.
    pub address: Signal<In, Address>,
    pub register: Signal<In, Length>,
    pub status: Signal<In, Status>,
    pub refusal: Signal<In, Refusal>,

    // The operating system's.
    connections: ForwardingRam<Bits<16>, CONNECTION_BITS>,
    connection_nodes: PrivilegedRegister<16, CONTEXT_BITS>,
    strangers: PrivilegedRegister<64, CONTEXT_BITS>,
    status_words: PrivilegedRegister<43, CONTEXT_BITS>,
    interrupt_words: PrivilegedRegister<43, CONTEXT_BITS>,
    segment_starts: RAM<Address, ENDPOINT_BITS>,
    segment_sizes: RAM<Address, ENDPOINT_BITS>,
    // The endpoints' own.
    slots: RAM<Slot, ENDPOINT_SLOT_BITS>,
    registers: RAM<Length, ENDPOINT_REGISTER_BITS>,
    queues: RAM<Queue, ENDPOINT_SLOT_BITS>,
    written: RAM<Bits<16>, ENDPOINT_SLOT_BITS>,
    taken: RAM<Bits<16>, ENDPOINT_SLOT_BITS>,
    reserved: RAM<Bits<16>, ENDPOINT_SLOT_BITS>,
    free: FreeBuffers<ENDPOINT_SLOTS, ENDPOINT_SLOT_BITS, CONTEXT_BITS>,
    statuses: RAM<Status, ENDPOINT_BITS>,
    /// By the sender's network address, one for each of its endpoints. All contexts share them.
    refusals: RAM<Bits<16>, CONNECTION_BITS>,
    /// The access's bit in its node's row, or none if that has no row.
    connection: DFF<Bits<16>>,

    setting: Signal<Local, Address>,
    setting_index: Signal<Local, Bits<16>>,
    sets_endpoint: Signal<Local, Bit>,
    origin: Signal<Local, Bits<16>>,
    origin_node: Signal<Local, Bits<16>>,
    origin_context: Signal<Local, Context>,
    own: Signal<Local, Bits<2>>,
    /// Endpoints, numbered through all contexts.
    own_number: Signal<Local, Bits<8>>,
    set_number: Signal<Local, Bits<8>>,
    own_row: Signal<Local, Bits<ENDPOINT_BITS>>,
    set_row: Signal<Local, Bits<ENDPOINT_BITS>>,
    connection_number: Signal<Local, Bits<4>>,
    first_row: Signal<Local, Bits<ENDPOINT_SLOT_BITS>>,
    slot_row: Signal<Local, Bits<ENDPOINT_SLOT_BITS>>,
    named_queue_row: Signal<Local, Bits<ENDPOINT_SLOT_BITS>>,
    queue_row: Signal<Local, Bits<ENDPOINT_SLOT_BITS>>,
    register_row: Signal<Local, Bits<ENDPOINT_REGISTER_BITS>>,
    node_row: Signal<Local, Bits<CONNECTION_BITS>>,
    sender_row: Signal<Local, Bits<CONNECTION_BITS>>,
    sender_place: Signal<Local, Bits<4>>,
    senders_refusals: Signal<Local, Bits<16>>,
    refusal_code: Signal<Local, Bits<4>>,
    senders_bits: Signal<Local, Bits<16>>,
    value: Signal<Local, Bits<64>>,
    extent: Signal<Local, Extent>,
    size: Signal<Local, Address>,
    #[default(constant(context_mask(CONTEXT_BITS)))]
    built: Constant<Context>,
    #[default(constant(CONNECTION_BITS + 1 - CONTEXT_BITS))]
    node_bits: Constant<Bits<4>>,
    #[default(constant((1 << (CONNECTION_BITS + 1 - CONTEXT_BITS)) - 1))]
    last_node: Constant<Bits<16>>,
    #[default(constant(clog2(ENDPOINT_SLOTS)))]
    own_bits: Constant<Bits<3>>,
    #[default(constant(ENDPOINT_SLOTS - 1))]
    within_own: Constant<Bits<ENDPOINT_SLOT_BITS>>,
    #[default(constant(15))]
    one_refusal: Constant<Bits<16>>,
    #[default(constant(1))]
    first_connection: Constant<Bits<16>>,
}

impl<
    const ENDPOINT_SLOTS: usize,
    const CONTEXT_BITS: usize,
    const ENDPOINT_BITS: usize,
    const ENDPOINT_SLOT_BITS: usize,
    const ENDPOINT_REGISTER_BITS: usize,
    const CONNECTION_BITS: usize,
> Logic
    for Tables<
        ENDPOINT_SLOTS,
        CONTEXT_BITS,
        ENDPOINT_BITS,
        ENDPOINT_SLOT_BITS,
        ENDPOINT_REGISTER_BITS,
        CONNECTION_BITS,
    >
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, connection);
        clock!(self, clock, connections, connection_nodes, strangers, status_words);
        clock!(self, clock, interrupt_words, free);
        self.free.reset.next = self.reset.val();
        self.free.wanted.next = self.wanted.val();
        self.owner.next = self.free.owner.val();
        self.own.next = self.access.val().endpoint;
        self.own_number.next =
            (bit_cast::<8, 6>(self.free.owner.val()) << 2) | bit_cast::<8, 2>(self.own.val());
        self.own_row.next = self.own_number.val().get_bits::<ENDPOINT_BITS>(0);
        self.rows.next.open = self.open.val().get_bit(self.own.val().index());

        self.setting.next = self.privileged.val().value;
        self.setting_index.next = self.privileged.val().index;
        self.connection_nodes.reset.next = self.reset.val();
        self.connection_nodes.storing.next = self.privileged.val().valid
            && (self.privileged.val().register == Register::ConnectionNodes);
        self.connection_nodes.storer.next = self.privileged.val().owner;
        self.connection_nodes.stored.next = self.setting.val().get_bits::<16>(0);
        self.connection_nodes.wanted.next = self.wanted.val();
        self.connection_nodes.owner.next = self.free.owner.val();
        self.strangers.reset.next = self.reset.val();
        self.strangers.storing.next =
            self.privileged.val().valid && (self.privileged.val().register == Register::Strangers);
        self.strangers.storer.next = self.privileged.val().owner;
        self.strangers.stored.next = (bit_cast::<64, 16>(self.setting_index.val()) << 48)
            | bit_cast::<64, 48>(self.setting.val());
        self.strangers.wanted.next = self.wanted.val();
        self.strangers.owner.next = self.free.owner.val();
        self.status_words.reset.next = self.reset.val();
        self.status_words.storing.next = self.privileged.val().valid
            && (self.privileged.val().register == Register::StatusWords);
        self.status_words.storer.next = self.privileged.val().owner;
        self.status_words.stored.next = self.setting.val().get_bits::<43>(5);
        self.status_words.wanted.next = self.wanted.val();
        self.status_words.owner.next = self.free.owner.val();
        self.interrupt_words.reset.next = self.reset.val();
        self.interrupt_words.storing.next = self.privileged.val().valid
            && (self.privileged.val().register == Register::InterruptWords);
        self.interrupt_words.storer.next = self.privileged.val().owner;
        self.interrupt_words.stored.next = self.setting.val().get_bits::<43>(5);
        self.interrupt_words.wanted.next = self.wanted.val();
        self.interrupt_words.owner.next = self.free.owner.val();
        self.rows.next.status_words = self.status_words.value.val();
        self.rows.next.interrupt_words = self.interrupt_words.value.val();

        self.origin.next = self.access.val().origin;
        self.origin_node.next =
            bit_cast::<16, NODE_ADDRESS_BITS>(self.origin.val().get_bits::<NODE_ADDRESS_BITS>(0));
        self.origin_context.next = self.origin.val().get_bits::<6>(10) & self.built.val();
        self.rows.next.is_stranger = self.built.val().any()
            && self.strangers.value.val().get_bit(self.origin_context.val().index());
        self.node_row.next = self.origin.val().get_bits::<CONNECTION_BITS>(0)
            & self.last_node.val().get_bits::<CONNECTION_BITS>(0);
        self.connections.write_enable.next = self.privileged.val().valid
            && (self.privileged.val().register == Register::Connections)
            && (self.setting_index.val() <= self.last_node.val());
        self.connections.write_address.next =
            (bit_cast::<CONNECTION_BITS, 6>(self.privileged.val().owner) << self.node_bits.val())
                | self.setting_index.val().get_bits::<CONNECTION_BITS>(0);
        self.connections.write_data.next = self.setting.val().get_bits::<16>(0);
        self.connections.read_address.next =
            (bit_cast::<CONNECTION_BITS, 6>(self.free.owner.val()) << self.node_bits.val())
                | self.node_row.val();
        self.connection_number.next =
            (bit_cast::<4, 2>(self.own.val()) << 2) | bit_cast::<4, 2>(self.access.val().sender);
        self.connection.d.next = 0.into();
        if (self.origin_node.val() < self.connection_nodes.value.val())
            && (self.origin_node.val() <= self.last_node.val())
        {
            self.connection.d.next = self.first_connection.val() << self.connection_number.val();
        }
        self.rows.next.connection_open =
            (self.connections.read_data.val() & self.connection.q.val()).any();

        self.sets_endpoint.next = self.privileged.val().valid && (self.setting_index.val() < 4);
        self.set_number.next = (bit_cast::<8, 6>(self.privileged.val().owner) << 2)
            | self.setting_index.val().get_bits::<8>(0);
        self.set_row.next = self.set_number.val().get_bits::<ENDPOINT_BITS>(0);
        self.segment_starts.write_clock.next = self.clock.val();
        self.segment_starts.write_enable.next =
            self.sets_endpoint.val() && (self.privileged.val().register == Register::SegmentStart);
        self.segment_starts.write_address.next = self.set_row.val();
        self.segment_starts.write_data.next = self.setting.val();
        self.segment_starts.read_clock.next = self.clock.val();
        self.segment_starts.read_address.next = self.own_row.val();
        self.rows.next.segment_start = self.segment_starts.read_data.val();
        self.segment_sizes.write_clock.next = self.clock.val();
        self.segment_sizes.write_enable.next =
            self.sets_endpoint.val() && (self.privileged.val().register == Register::SegmentBytes);
        self.segment_sizes.write_address.next = self.set_row.val();
        self.segment_sizes.write_data.next = self.setting.val();
        self.segment_sizes.read_clock.next = self.clock.val();
        self.segment_sizes.read_address.next = self.own_row.val();
        self.rows.next.segment_bytes = self.segment_sizes.read_data.val();

        // An endpoint's numbers are cut to its own rows, so that none can reach another's.
        self.first_row.next = bit_cast::<ENDPOINT_SLOT_BITS, ENDPOINT_BITS>(self.own_row.val())
            << self.own_bits.val();
        self.slot_row.next = self.first_row.val()
            | (bit_cast::<ENDPOINT_SLOT_BITS, 5>(self.access.val().slot) & self.within_own.val());
        self.named_queue_row.next = self.first_row.val()
            | (bit_cast::<ENDPOINT_SLOT_BITS, 4>(self.access.val().queue) & self.within_own.val());
        self.queue_row.next = self.first_row.val()
            | (bit_cast::<ENDPOINT_SLOT_BITS, 4>(self.queue.val()) & self.within_own.val());
        self.register_row.next =
            (bit_cast::<ENDPOINT_REGISTER_BITS, ENDPOINT_SLOT_BITS>(self.slot_row.val()) << 3)
                | bit_cast::<ENDPOINT_REGISTER_BITS, 3>(self.access.val().register);
        self.value.next = self.access.val().value;
        self.extent.next = bit_cast::<256, 64>(self.value.val()).into();
        self.size.next = self.extent.val().size;

        self.slots.write_clock.next = self.clock.val();
        self.slots.write_enable.next = self.changes.val().slot;
        self.slots.write_address.next = self.slot_row.val();
        self.slots.write_data.next.base = self.address.val();
        self.slots.write_data.next.size = self.size.val();
        self.slots.write_data.next.key = self.access.val().key;
        self.slots.write_data.next.readable = self.extent.val().readable;
        self.slots.write_data.next.writable = self.extent.val().writable;
        self.slots.write_data.next.handled = self.extent.val().handled;
        self.slots.write_data.next.attachment = self.extent.val().attachment;
        self.slots.read_clock.next = self.clock.val();
        self.slots.read_address.next = self.slot_row.val();
        self.rows.next.slot = self.slots.read_data.val();
        self.registers.write_clock.next = self.clock.val();
        self.registers.write_enable.next = self.changes.val().register;
        self.registers.write_address.next = self.register_row.val();
        self.registers.write_data.next = self.register.val();
        self.registers.read_clock.next = self.clock.val();
        self.registers.read_address.next = self.register_row.val();
        self.rows.next.register = self.registers.read_data.val();

        self.queues.write_clock.next = self.clock.val();
        self.queues.write_enable.next = self.changes.val().queue;
        self.queues.write_address.next = self.named_queue_row.val();
        self.queues.write_data.next.base = self.address.val().get_bits::<42>(6);
        self.queues.write_data.next.entries = self.size.val().get_bits::<16>(6);
        self.queues.write_data.next.interrupts = self.extent.val().interrupts;
        self.queues.write_data.next.handled = self.extent.val().handled;
        self.queues.write_data.next.attachment = self.extent.val().attachment;
        self.queues.read_clock.next = self.clock.val();
        self.queues.read_address.next = self.queue_row.val();
        self.rows.next.queue = self.queues.read_data.val();
        self.written.write_clock.next = self.clock.val();
        self.written.write_enable.next = self.changes.val().queue || self.changes.val().completed;
        self.written.write_address.next = self.queue_row.val();
        self.written.write_data.next = self.written.read_data.val() + 1;
        self.written.read_clock.next = self.clock.val();
        self.written.read_address.next = self.queue_row.val();
        self.rows.next.written = self.written.read_data.val();
        self.taken.write_clock.next = self.clock.val();
        self.taken.write_enable.next = self.changes.val().queue || self.changes.val().taken;
        self.taken.write_address.next = self.named_queue_row.val();
        self.taken.write_data.next = self.value.val().get_bits::<16>(0);
        self.taken.read_clock.next = self.clock.val();
        self.taken.read_address.next = self.queue_row.val();
        self.rows.next.taken = self.taken.read_data.val();
        self.reserved.write_clock.next = self.clock.val();
        // Starting a queue afresh forgets what was reserved, so a release may find nothing.
        self.reserved.write_enable.next = self.changes.val().queue
            || self.changes.val().reserves
            || (self.changes.val().releases && self.reserved.read_data.val().any());
        self.reserved.write_address.next = self.named_queue_row.val();
        self.reserved.write_data.next = self.reserved.read_data.val() + 1;
        if self.changes.val().releases {
            self.reserved.write_data.next = self.reserved.read_data.val() - 1;
        }
        self.reserved.read_clock.next = self.clock.val();
        self.reserved.read_address.next = self.queue_row.val();
        self.rows.next.reserved = self.reserved.read_data.val();
        if self.changes.val().queue {
            self.written.write_address.next = self.named_queue_row.val();
            self.written.write_data.next = 0.into();
            self.taken.write_data.next = 0.into();
            self.reserved.write_data.next = 0.into();
        }

        self.sender_row.next = (bit_cast::<CONNECTION_BITS, 6>(self.origin_context.val())
            << self.node_bits.val())
            | self.node_row.val();
        self.sender_place.next = bit_cast::<4, 2>(self.access.val().sender) << 2;
        self.senders_refusals.next = self.refusals.read_data.val() >> self.sender_place.val();
        self.refusal_code.next = self.refusal.val().into();
        self.senders_bits.next = self.one_refusal.val() << self.sender_place.val();
        self.refusals.write_clock.next = self.clock.val();
        self.refusals.write_enable.next = self.changes.val().refusal;
        self.refusals.write_address.next = self.sender_row.val();
        self.refusals.write_data.next = (self.refusals.read_data.val() & !self.senders_bits.val())
            | (bit_cast::<16, 4>(self.refusal_code.val()) << self.sender_place.val());
        self.refusals.read_clock.next = self.clock.val();
        self.refusals.read_address.next = self.sender_row.val();
        self.rows.next.last_refusal = self.senders_refusals.val().get_bits::<4>(0);

        self.free.endpoint.next = self.own.val();
        self.free.first_row.next = self.first_row.val();
        self.free.push.next = self.changes.val().buffer_freed;
        self.free.pushed.next = self.access.val().offset;
        self.free.pop.next = self.changes.val().buffer_used;
        self.rows.next.has_buffer = self.free.has_any.val();
        self.rows.next.has_all_buffers = self.free.is_full.val();
        self.rows.next.buffer = self.free.oldest.val();

        self.statuses.write_clock.next = self.clock.val();
        self.statuses.write_enable.next = self.changes.val().status;
        self.statuses.write_address.next = self.own_row.val();
        self.statuses.write_data.next = self.status.val();
        self.statuses.read_clock.next = self.clock.val();
        self.statuses.read_address.next = self.own_row.val();
        self.rows.next.status = self.statuses.read_data.val();
    }
}
