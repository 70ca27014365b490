use super::manager::Store;
use super::{AnyLabel, PortNumber};
use crate::cells::constant;
use crate::records::{
    DataHeader, MessageHeader, PacketKind, PortGroup, RouteEntry, SwitchRegister,
};
use matchwire_spec::{MAX_NODES, ROUTE_ROWS};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

const ROW_BITS: usize = clog2(ROUTE_ROWS);

/// Gathers the stores that make up a row of the routing table.
#[derive(LogicBlock, SmartDefault)]
pub struct RowWriter<const PORTS: usize, const LABEL_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub store: Signal<In, Store>,
    /// The row for a store to `Route`.
    pub row: Signal<Out, Bits<LABEL_BITS>>,
    choices: DFF<Bits<PORTS>>,
    detours: DFF<Bits<PORTS>>,
    register: Signal<Local, SwitchRegister>,
    entry: Signal<Local, RouteEntry>,
    group: Signal<Local, PortGroup>,
    shift: Signal<Local, Bits<6>>,
    given: Signal<Local, Bits<64>>,
    kept: Signal<Local, Bits<64>>,
    whole: Signal<Local, AnyLabel>,
    #[default(constant(0xffff))]
    one_group: Constant<Bits<64>>,
    #[default(constant(7 + PORTS))]
    first_detour: Constant<Bits<8>>,
}

impl<const PORTS: usize, const LABEL_BITS: usize> Logic for RowWriter<PORTS, LABEL_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, choices, detours);
        self.register.next = self.store.val().register.into();
        self.entry.next = bit_cast::<256, 80>(self.store.val().value).into();
        self.group.next = bit_cast::<256, 80>(self.store.val().value).into();
        self.shift.next = bit_cast::<6, 2>(self.group.val().group) << 4;
        self.given.next = bit_cast::<64, 16>(self.group.val().ports) << self.shift.val();
        self.kept.next = !(self.one_group.val() << self.shift.val());
        if self.reset.val() {
            self.choices.d.next = 0.into();
            self.detours.d.next = 0.into();
        } else if self.store.val().valid && (self.register.val() == SwitchRegister::Choices) {
            self.choices.d.next = (self.choices.q.val() & bit_cast::<PORTS, 64>(self.kept.val()))
                | bit_cast::<PORTS, 64>(self.given.val());
        } else if self.store.val().valid && (self.register.val() == SwitchRegister::Detours) {
            self.detours.d.next = (self.detours.q.val() & bit_cast::<PORTS, 64>(self.kept.val()))
                | bit_cast::<PORTS, 64>(self.given.val());
        }
        self.whole.next = (bit_cast::<135, PORTS>(self.detours.q.val()) << self.first_detour.val())
            | (bit_cast::<135, PORTS>(self.choices.q.val()) << 7)
            | bit_cast::<135, 7>(self.entry.val().port);
        self.row.next = bit_cast::<LABEL_BITS, 135>(self.whole.val());
    }
}

/// One port's copy of the routing table. It looks every beat up as if it began a packet, while the
/// port checks that beat's CRC, so routing takes no time of its own.
#[derive(LogicBlock, SmartDefault)]
pub struct Routes<const DATA_BITS: usize, const LABEL_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub store: Signal<In, Store>,
    pub row: Signal<In, Bits<LABEL_BITS>>,
    pub data: Signal<In, Bits<DATA_BITS>>,
    /// For the last cycle's data. It has choices only if that may take any path.
    pub label: Signal<Out, Bits<LABEL_BITS>>,
    rows: RAM<Bits<LABEL_BITS>, ROW_BITS>,
    addresses: DFF<Bits<12>>,
    destination: DFF<Bits<16>>,
    any_path: DFF<Bit>,
    head: Signal<Local, MessageHeader>,
    data_head: Signal<Local, DataHeader>,
    address: Signal<Local, Bits<16>>,
    register: Signal<Local, SwitchRegister>,
    entry: Signal<Local, RouteEntry>,
    #[default(Constant::new(bit_cast(PortNumber::mask())))]
    no_port: Constant<Bits<LABEL_BITS>>,
    #[default(constant(MAX_NODES - 1))]
    node_mask: Constant<Bits<16>>,
}

impl<const DATA_BITS: usize, const LABEL_BITS: usize> Logic for Routes<DATA_BITS, LABEL_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, addresses, destination, any_path);
        self.rows.read_clock.next = self.clock.val();
        self.rows.write_clock.next = self.clock.val();

        self.register.next = self.store.val().register.into();
        self.entry.next = bit_cast::<256, 80>(self.store.val().value).into();
        self.rows.write_enable.next =
            self.store.val().valid && (self.register.val() == SwitchRegister::Route);
        self.rows.write_address.next = self.entry.val().address;
        self.rows.write_data.next = self.row.val();
        if self.reset.val() {
            self.addresses.d.next = 0.into();
        } else if self.store.val().valid && (self.register.val() == SwitchRegister::Addresses) {
            self.addresses.d.next = bit_cast::<12, 80>(self.store.val().value);
        }

        self.head.next = bit_cast::<256, 64>(self.data.val().get_bits::<64>(0)).into();
        self.address.next = self.head.val().destination & self.node_mask.val();
        if (self.head.val().kind == PacketKind::Credit) && self.head.val().for_switch {
            self.address.next = self.head.val().destination;
        }
        self.rows.read_address.next = bit_cast::<ROW_BITS, 16>(self.address.val());
        self.destination.d.next = self.address.val();
        self.data_head.next = self.head.val().to_bits().into();
        self.any_path.d.next =
            (self.head.val().kind == PacketKind::Data) && self.data_head.val().any_path;
        self.label.next = self.no_port.val();
        if self.destination.q.val() < bit_cast::<16, 12>(self.addresses.q.val()) {
            self.label.next = self.rows.read_data.val() & self.no_port.val();
            if self.any_path.q.val() {
                self.label.next = self.rows.read_data.val();
            }
        } else if !self.addresses.q.val().any() && (self.destination.q.val() < 128) {
            self.label.next = bit_cast::<LABEL_BITS, 7>(self.destination.q.val().get_bits::<7>(0));
        }
    }
}
