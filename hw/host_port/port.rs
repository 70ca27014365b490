use super::command_ring::CommandRing;
use super::registers::Registers;
use super::subordinate::Subordinate;
use super::{AxiSubordinate, Counts, Privileged, Settings, Store};
use crate::cells::{Beat, BeatSink, BeatSource, PacketMerge, Slice, Source, constant};
use crate::link::Deframer;
use crate::records::{Fault, Raw};
use matchwire_spec::{COMMAND_RING_PAGE, ENDPOINT_PAGES, Preset};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// The card's address space. The parameters are those of its command ring and registers.
#[derive(LogicBlock, SmartDefault)]
pub struct HostPort<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub axi: AxiSubordinate<DATA_BITS, DATA_BYTES>,
    /// Commands of the card's own, which take turns with the host's.
    pub steps: BeatSink<DATA_BITS>,
    pub commands: Source<Raw>,
    /// Of each command longer than its record. It starts at byte 32, modulo the size of a beat.
    pub payloads: BeatSource<DATA_BITS>,
    /// What the driver stores in the mailbox.
    pub handovers: Source<Raw>,
    pub ring_head: Signal<Out, Bits<16>>,
    pub settings: Signal<Out, Settings>,
    /// For the user endpoints: stores to their command rings, and to the registers.
    pub endpoint_stores: Source<Store<DATA_BITS, DATA_BYTES>>,
    pub privileged: Signal<Out, Privileged>,
    pub counts: Signal<In, Counts>,
    pub fault: Signal<In, Fault>,
    pub first_fault: Signal<Out, Fault>,
    /// Something is moving.
    pub working: Signal<Out, Bit>,
    subordinate: Subordinate<DATA_BITS, DATA_BYTES>,
    command_ring: CommandRing<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS>,
    merge: PacketMerge<DATA_BITS, 2>,
    /// Block RAM is slow to give its data, so nothing else may follow it within the cycle.
    slice: Slice<Beat<DATA_BITS>>,
    deframer: Deframer<DATA_BITS>,
    registers: Registers<DATA_BITS, DATA_BYTES>,
    offset: Signal<Local, Bits<16>>,
    to_ring: Signal<Local, Bit>,
    to_endpoint: Signal<Local, Bit>,
    #[default(constant(COMMAND_RING_PAGE as usize >> 12))]
    ring_page: Constant<Bits<4>>,
    #[default(constant(ENDPOINT_PAGES as usize >> 14))]
    endpoint_pages: Constant<Bits<2>>,
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
> HostPort<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS>
{
    pub fn new(preset: Preset) -> Self {
        Self { registers: Registers::new(preset), ..Self::default() }
    }
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
> Logic for HostPort<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, subordinate, command_ring, merge, slice, deframer, registers);
        self.merge.reset.next = self.reset.val();
        self.slice.reset.next = self.reset.val();
        self.subordinate.reset.next = self.reset.val();
        self.command_ring.reset.next = self.reset.val();
        self.deframer.reset.next = self.reset.val();
        self.registers.reset.next = self.reset.val();
        AxiSubordinate::<DATA_BITS, DATA_BYTES>::link(&mut self.axi, &mut self.subordinate.axi);

        self.offset.next = self.subordinate.stores.data.val().offset;
        self.to_ring.next = self.offset.val().get_bits::<4>(12) == self.ring_page.val();
        self.command_ring.stores.valid.next =
            self.subordinate.stores.valid.val() && self.to_ring.val();
        self.command_ring.stores.data.next = self.subordinate.stores.data.val();
        self.to_endpoint.next = self.offset.val().get_bits::<2>(14) == self.endpoint_pages.val();
        self.endpoint_stores.valid.next =
            self.subordinate.stores.valid.val() && self.to_endpoint.val();
        self.endpoint_stores.data.next = self.subordinate.stores.data.val();
        self.registers.stores.valid.next =
            self.subordinate.stores.valid.val() && !self.to_ring.val() && !self.to_endpoint.val();
        self.registers.stores.data.next = self.subordinate.stores.data.val();
        self.subordinate.stores.ready.next = self.registers.stores.ready.val();
        if self.to_ring.val() {
            self.subordinate.stores.ready.next = self.command_ring.stores.ready.val();
        } else if self.to_endpoint.val() {
            self.subordinate.stores.ready.next = self.endpoint_stores.ready.val();
        }

        Source::<Beat<DATA_BITS>>::join(&mut self.command_ring.commands, &mut self.merge.push[0]);
        BeatSink::<DATA_BITS>::link(&mut self.steps, &mut self.merge.push[1]);
        Source::<Beat<DATA_BITS>>::join(&mut self.merge.pop, &mut self.slice.push);
        Source::<Beat<DATA_BITS>>::join(&mut self.slice.pop, &mut self.deframer.packets);
        Source::<Raw>::link(&mut self.commands, &mut self.deframer.header);
        Source::<Beat<DATA_BITS>>::link(&mut self.payloads, &mut self.deframer.payload);
        self.ring_head.next = self.command_ring.freed.val();

        self.registers.load_offset.next = self.subordinate.load_offset.val();
        self.subordinate.loaded.next = self.registers.loaded.val();
        self.settings.next = self.registers.settings.val();
        self.privileged.next = self.registers.privileged.val();
        Source::<Raw>::link(&mut self.handovers, &mut self.registers.handovers);
        self.registers.counts.next = self.counts.val();
        self.registers.ring_head.next = self.command_ring.freed.val();
        self.registers.fault.next = self.fault.val();
        if self.command_ring.malformed.val() {
            self.registers.fault.next = Fault::BadCommand;
        }
        self.first_fault.next = self.registers.first_fault.val();

        self.working.next = self.subordinate.working.val()
            || (self.subordinate.stores.valid.val() && !self.to_ring.val())
            || (self.slice.pop.valid.val() && self.deframer.packets.ready.val());
    }
}
