use super::Each;
use crate::cells::{ForwardingRam, Rings, bundle, constant};
use crate::host_port::Privileged;
use crate::records::{Access, Address, Extent, Length, Refusal, Register, Status};
use matchwire_spec::ENDPOINTS;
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
    }

    pub struct Queue {
        /// Its address, in entries.
        base: Bits<42>,
        entries: Bits<16>,
        interrupts: bool,
    }

    /// All that the tables know about an access.
    pub struct Rows {
        open: bool,
        connection_open: bool,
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

/// What the card knows of its endpoints: 2^`ENDPOINT_SLOT_BITS` slots, queues and free buffers in
/// all, and connections to 2^`NODE_BITS` nodes. Every table is looked up at once.
#[derive(LogicBlock, SmartDefault)]
pub struct Tables<const ENDPOINT_SLOT_BITS: usize, const NODE_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub privileged: Signal<In, Privileged>,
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
    connections: ForwardingRam<Bits<16>, NODE_BITS>,
    connection_nodes: DFF<Bits<16>>,
    segment_starts: RAM<Address, 2>,
    segment_sizes: RAM<Address, 2>,
    // The endpoints' own.
    slots: RAM<Slot, ENDPOINT_SLOT_BITS>,
    registers: RAM<Length, 9>,
    queues: RAM<Queue, ENDPOINT_SLOT_BITS>,
    written: RAM<Bits<16>, ENDPOINT_SLOT_BITS>,
    taken: RAM<Bits<16>, ENDPOINT_SLOT_BITS>,
    reserved: RAM<Bits<16>, ENDPOINT_SLOT_BITS>,
    /// By node, and endpoint there.
    refusals: RAM<Bits<4>, 12>,
    #[default(Rings::new(ENDPOINTS, (1 << ENDPOINT_SLOT_BITS) / ENDPOINTS))]
    free: Rings,
    buffers: RAM<Address, ENDPOINT_SLOT_BITS>,
    statuses: RAM<Status, 2>,
    /// The access's bit in its node's row, or none if that has no row.
    connection: DFF<Bits<16>>,

    setting: Signal<Local, Address>,
    setting_index: Signal<Local, Bits<16>>,
    sets_endpoint: Signal<Local, Bit>,
    origin: Signal<Local, Bits<16>>,
    own: Signal<Local, Bits<2>>,
    connection_number: Signal<Local, Bits<4>>,
    first_row: Signal<Local, Bits<ENDPOINT_SLOT_BITS>>,
    slot_row: Signal<Local, Bits<ENDPOINT_SLOT_BITS>>,
    named_queue_row: Signal<Local, Bits<ENDPOINT_SLOT_BITS>>,
    queue_row: Signal<Local, Bits<ENDPOINT_SLOT_BITS>>,
    register_row: Signal<Local, Bits<9>>,
    origin_row: Signal<Local, Bits<NODE_BITS>>,
    sender_row: Signal<Local, Bits<12>>,
    value: Signal<Local, Bits<64>>,
    extent: Signal<Local, Extent>,
    size: Signal<Local, Address>,
    #[default(constant(1 << NODE_BITS))]
    most_nodes: Constant<Bits<16>>,
    #[default(constant(ENDPOINT_SLOT_BITS - 2))]
    own_bits: Constant<Bits<3>>,
    #[default(constant((1 << ENDPOINT_SLOT_BITS) / ENDPOINTS - 1))]
    within_own: Constant<Bits<ENDPOINT_SLOT_BITS>>,
    #[default(constant(1))]
    first_connection: Constant<Bits<16>>,
}

impl<const ENDPOINT_SLOT_BITS: usize, const NODE_BITS: usize> Logic
    for Tables<ENDPOINT_SLOT_BITS, NODE_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, connection_nodes, connection);
        clock!(self, clock, connections, free);
        self.own.next = self.access.val().endpoint;
        self.rows.next.open = self.open.val().get_bit(self.own.val().index());

        self.setting.next = self.privileged.val().value;
        self.setting_index.next = self.privileged.val().index;
        if self.reset.val() {
            self.connection_nodes.d.next = 0.into();
        } else if self.privileged.val().valid
            && (self.privileged.val().register == Register::ConnectionNodes)
        {
            self.connection_nodes.d.next = self.setting.val().get_bits::<16>(0);
        }
        self.connections.write_enable.next = self.privileged.val().valid
            && (self.privileged.val().register == Register::Connections)
            && (self.setting_index.val() < self.most_nodes.val());
        self.connections.write_address.next = self.setting_index.val().get_bits::<NODE_BITS>(0);
        self.connections.write_data.next = self.setting.val().get_bits::<16>(0);
        self.origin.next = self.access.val().origin;
        self.origin_row.next = self.origin.val().get_bits::<NODE_BITS>(0);
        self.connections.read_address.next = self.origin_row.val();
        self.connection_number.next =
            (bit_cast::<4, 2>(self.own.val()) << 2) | bit_cast::<4, 2>(self.access.val().sender);
        self.connection.d.next = 0.into();
        if (self.origin.val() < self.connection_nodes.q.val())
            && (self.origin.val() < self.most_nodes.val())
        {
            self.connection.d.next = self.first_connection.val() << self.connection_number.val();
        }
        self.rows.next.connection_open =
            (self.connections.read_data.val() & self.connection.q.val()).any();

        self.sets_endpoint.next = self.privileged.val().valid && (self.setting_index.val() < 4);
        self.segment_starts.write_clock.next = self.clock.val();
        self.segment_starts.write_enable.next =
            self.sets_endpoint.val() && (self.privileged.val().register == Register::SegmentStart);
        self.segment_starts.write_address.next = self.setting_index.val().get_bits::<2>(0);
        self.segment_starts.write_data.next = self.setting.val();
        self.segment_starts.read_clock.next = self.clock.val();
        self.segment_starts.read_address.next = self.own.val();
        self.rows.next.segment_start = self.segment_starts.read_data.val();
        self.segment_sizes.write_clock.next = self.clock.val();
        self.segment_sizes.write_enable.next =
            self.sets_endpoint.val() && (self.privileged.val().register == Register::SegmentBytes);
        self.segment_sizes.write_address.next = self.setting_index.val().get_bits::<2>(0);
        self.segment_sizes.write_data.next = self.setting.val();
        self.segment_sizes.read_clock.next = self.clock.val();
        self.segment_sizes.read_address.next = self.own.val();
        self.rows.next.segment_bytes = self.segment_sizes.read_data.val();

        // An endpoint's numbers are cut to its own rows, so that none can reach another's.
        self.first_row.next =
            bit_cast::<ENDPOINT_SLOT_BITS, 2>(self.own.val()) << self.own_bits.val();
        self.slot_row.next = self.first_row.val()
            | (bit_cast::<ENDPOINT_SLOT_BITS, 5>(self.access.val().slot) & self.within_own.val());
        self.named_queue_row.next = self.first_row.val()
            | (bit_cast::<ENDPOINT_SLOT_BITS, 4>(self.access.val().queue) & self.within_own.val());
        self.queue_row.next = self.first_row.val()
            | (bit_cast::<ENDPOINT_SLOT_BITS, 4>(self.queue.val()) & self.within_own.val());
        self.register_row.next = (bit_cast::<9, ENDPOINT_SLOT_BITS>(self.slot_row.val()) << 3)
            | bit_cast::<9, 3>(self.access.val().register);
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

        self.sender_row.next = (bit_cast::<12, NODE_BITS>(self.origin_row.val()) << 2)
            | bit_cast::<12, 2>(self.access.val().sender);
        self.refusals.write_clock.next = self.clock.val();
        self.refusals.write_enable.next = self.changes.val().refusal;
        self.refusals.write_address.next = self.sender_row.val();
        self.refusals.write_data.next = self.refusal.val().into();
        self.refusals.read_clock.next = self.clock.val();
        self.refusals.read_address.next = self.sender_row.val();
        self.rows.next.last_refusal = self.refusals.read_data.val();

        self.free.reset.next = self.reset.val();
        self.rows.next.has_buffer = self.free.occupied.val().get_bit(self.own.val().index());
        self.rows.next.has_all_buffers = self.free.full.val().get_bit(self.own.val().index());
        self.free.pushed.next = bit_cast::<3, 2>(self.own.val());
        self.free.push.next = self.changes.val().buffer_freed;
        self.free.popped.next = bit_cast::<3, 2>(self.own.val());
        self.free.pop.next = self.changes.val().buffer_used
            && self.free.occupied.val().get_bit(self.own.val().index());
        self.buffers.write_clock.next = self.clock.val();
        self.buffers.write_enable.next = self.changes.val().buffer_freed;
        self.buffers.write_address.next = bit_cast::<ENDPOINT_SLOT_BITS, 7>(self.free.tail.val());
        self.buffers.write_data.next = self.access.val().offset;
        self.buffers.read_clock.next = self.clock.val();
        self.buffers.read_address.next = bit_cast::<ENDPOINT_SLOT_BITS, 7>(self.free.head.val());
        self.rows.next.buffer = self.buffers.read_data.val();

        self.statuses.write_clock.next = self.clock.val();
        self.statuses.write_enable.next = self.changes.val().status;
        self.statuses.write_address.next = self.own.val();
        self.statuses.write_data.next = self.status.val();
        self.statuses.read_clock.next = self.clock.val();
        self.statuses.read_address.next = self.own.val();
        self.rows.next.status = self.statuses.read_data.val();
    }
}
