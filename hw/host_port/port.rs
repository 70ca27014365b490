use super::registers::Registers;
use super::subordinate::Subordinate;
use super::window::Window;
use super::{AxiSubordinate, Counts, Privileged, Settings, Store};
use crate::cells::{Beat, BeatSink, BeatSource, PacketMerge, Slice, Source, constant};
use crate::link::Deframer;
use crate::records::{Fault, Raw};
use matchwire_spec::{ENDPOINT_PAGES, WINDOW_PAGE};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// The card's address space. The parameters are those of its window and registers.
#[derive(LogicBlock, SmartDefault)]
pub struct HostPort<
    const W: usize,
    const B: usize,
    const L: usize,
    const R: usize,
    const ENTRIES: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub axi: AxiSubordinate<W, B>,
    /// Commands of the card's own, which take turns with the host's.
    pub steps: BeatSink<W>,
    pub commands: Source<Raw>,
    /// Of each command longer than its record. It starts at byte 32, modulo the size of a beat.
    pub payloads: BeatSource<W>,
    /// What the driver stores in the mailbox.
    pub handovers: Source<Raw>,
    pub window_head: Signal<Out, Bits<16>>,
    pub settings: Signal<Out, Settings>,
    /// For the user endpoints: stores to their windows, and to the registers.
    pub endpoint_stores: Source<Store<W, B>>,
    pub privileged: Signal<Out, Privileged>,
    pub counts: Signal<In, Counts>,
    pub fault: Signal<In, Fault>,
    pub first_fault: Signal<Out, Fault>,
    /// Something is moving.
    pub working: Signal<Out, Bit>,
    subordinate: Subordinate<W, B>,
    window: Window<W, B, L, R>,
    merge: PacketMerge<W, 2>,
    /// Block RAM is slow to give its data, so nothing else may follow it within the cycle.
    slice: Slice<Beat<W>>,
    deframer: Deframer<W>,
    registers: Registers<W, B, ENTRIES>,
    offset: Signal<Local, Bits<16>>,
    to_window: Signal<Local, Bit>,
    to_endpoint: Signal<Local, Bit>,
    #[default(constant(WINDOW_PAGE as usize >> 12))]
    window_page: Constant<Bits<4>>,
    #[default(constant(ENDPOINT_PAGES as usize >> 14))]
    endpoint_pages: Constant<Bits<2>>,
}

impl<const W: usize, const B: usize, const L: usize, const R: usize, const ENTRIES: usize> Logic
    for HostPort<W, B, L, R, ENTRIES>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, subordinate, window, merge, slice, deframer, registers);
        self.merge.reset.next = self.reset.val();
        self.slice.reset.next = self.reset.val();
        self.subordinate.reset.next = self.reset.val();
        self.window.reset.next = self.reset.val();
        self.deframer.reset.next = self.reset.val();
        self.registers.reset.next = self.reset.val();
        AxiSubordinate::<W, B>::link(&mut self.axi, &mut self.subordinate.axi);

        self.offset.next = self.subordinate.stores.data.val().offset;
        self.to_window.next = self.offset.val().get_bits::<4>(12) == self.window_page.val();
        self.window.stores.valid.next = self.subordinate.stores.valid.val() && self.to_window.val();
        self.window.stores.data.next = self.subordinate.stores.data.val();
        self.to_endpoint.next = self.offset.val().get_bits::<2>(14) == self.endpoint_pages.val();
        self.endpoint_stores.valid.next =
            self.subordinate.stores.valid.val() && self.to_endpoint.val();
        self.endpoint_stores.data.next = self.subordinate.stores.data.val();
        self.registers.stores.valid.next =
            self.subordinate.stores.valid.val() && !self.to_window.val() && !self.to_endpoint.val();
        self.registers.stores.data.next = self.subordinate.stores.data.val();
        self.subordinate.stores.ready.next = self.registers.stores.ready.val();
        if self.to_window.val() {
            self.subordinate.stores.ready.next = self.window.stores.ready.val();
        } else if self.to_endpoint.val() {
            self.subordinate.stores.ready.next = self.endpoint_stores.ready.val();
        }

        Source::<Beat<W>>::join(&mut self.window.commands, &mut self.merge.push[0]);
        BeatSink::<W>::link(&mut self.steps, &mut self.merge.push[1]);
        Source::<Beat<W>>::join(&mut self.merge.pop, &mut self.slice.push);
        Source::<Beat<W>>::join(&mut self.slice.pop, &mut self.deframer.packets);
        Source::<Raw>::link(&mut self.commands, &mut self.deframer.header);
        Source::<Beat<W>>::link(&mut self.payloads, &mut self.deframer.payload);
        self.window_head.next = self.window.freed.val();

        self.registers.load_offset.next = self.subordinate.load_offset.val();
        self.subordinate.loaded.next = self.registers.loaded.val();
        self.settings.next = self.registers.settings.val();
        self.privileged.next = self.registers.privileged.val();
        Source::<Raw>::link(&mut self.handovers, &mut self.registers.handovers);
        self.registers.counts.next = self.counts.val();
        self.registers.window_head.next = self.window.freed.val();
        self.registers.fault.next = self.fault.val();
        if self.window.malformed.val() {
            self.registers.fault.next = Fault::BadCommand;
        }
        self.first_fault.next = self.registers.first_fault.val();

        self.working.next = self.subordinate.working.val()
            || (self.subordinate.stores.valid.val() && !self.to_window.val())
            || (self.slice.pop.valid.val() && self.deframer.packets.ready.val());
    }
}
