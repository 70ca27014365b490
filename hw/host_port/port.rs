use super::command_ring::{CommandRing, Whole};
use super::faults::Faults;
use super::loads::Loads;
use super::registers::Registers;
use super::subordinate::Subordinate;
use super::{
    AxiSubordinate, CardStatus, Counts, FaultReport, OwnSettings, Privileged, Rights, Settings,
    Store, WordStore,
};
use crate::cells::{
    Beat, BeatSink, BeatSource, ContextTable, PacketMerge, Slice, Source, bundle, constant,
};
use crate::link::Deframer;
use crate::matching::Holdings;
use crate::records::{Context, Fault, Raw, Register};
use matchwire_spec::{COMMAND_RING_PAGE, ENDPOINT_PAGES, Preset};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    struct CommandBeat<const DATA_BITS: usize> {
        beat: Beat<DATA_BITS>,
        command: Whole,
    }
}

/// The card's address space. The parameters are those of its command ring and registers.
#[derive(LogicBlock, SmartDefault)]
pub struct HostPort<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
    const CONTEXT_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub axi: AxiSubordinate<DATA_BITS, DATA_BYTES>,
    /// Commands of the card's own, which take turns with the host's.
    pub steps: BeatSink<DATA_BITS>,
    pub step_owner: Signal<In, Context>,
    pub commands: Source<Raw>,
    /// The network address of the command's context, and what that may do.
    pub command_origin: Signal<Out, Bits<16>>,
    pub rights: Signal<Out, Rights>,
    /// Of each command longer than its record. It starts at byte 32, modulo the size of a beat.
    pub payloads: BeatSource<DATA_BITS>,
    /// What the driver stores in the mailbox.
    pub handovers: Source<Raw>,
    pub handover_owner: Signal<Out, Context>,
    pub settings: Signal<Out, Settings>,
    pub own_settings: Signal<Out, OwnSettings>,
    /// For the user endpoints: stores to their command rings, and to the registers.
    pub endpoint_stores: Source<Store<DATA_BITS, DATA_BYTES>>,
    pub privileged: Signal<Out, Privileged>,
    pub handler_store: Signal<Out, WordStore>,
    pub counts: Signal<In, Counts>,
    pub holdings: Signal<In, Holdings>,
    pub fault: Signal<In, FaultReport>,
    pub status: Signal<Out, CardStatus>,
    /// Something is moving.
    pub working: Signal<Out, Bit>,
    subordinate: Subordinate<DATA_BITS, DATA_BYTES, CONTEXT_BITS>,
    command_ring: CommandRing<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS, CONTEXT_BITS>,
    merge: PacketMerge<DATA_BITS, 2>,
    /// Block RAM is slow to give its data, so nothing else may follow it within the cycle.
    slice: Slice<CommandBeat<DATA_BITS>>,
    deframer: Deframer<DATA_BITS>,
    /// The words that the deframer's command really has.
    words: DFF<Bits<9>>,
    all_rights: ContextTable<Rights, CONTEXT_BITS>,
    registers: Registers<DATA_BITS, DATA_BYTES, CONTEXT_BITS>,
    loads: Loads<CONTEXT_BITS>,
    faults: Faults<CONTEXT_BITS>,
    entering: Signal<Local, Whole>,
    leaving: Signal<Local, Whole>,
    offset: Signal<Local, Bits<16>>,
    to_ring: Signal<Local, Bit>,
    to_endpoint: Signal<Local, Bit>,
    #[default(Constant::new(!Raw::from(0xfff << 4)))]
    all_but_words: Constant<Raw>,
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
    const CONTEXT_BITS: usize,
> HostPort<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS, CONTEXT_BITS>
{
    pub fn new(preset: Preset) -> Self {
        Self { registers: Registers::new(preset), loads: Loads::new(preset), ..Self::default() }
    }
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const RING_ROW_BITS: usize,
    const CONTEXT_BITS: usize,
> Logic for HostPort<DATA_BITS, DATA_BYTES, DATA_WORDS, RING_ROW_BITS, CONTEXT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, subordinate, command_ring, merge, slice, deframer, registers);
        clock!(self, clock, all_rights, loads, faults);
        dff_setup!(self, clock, words);
        self.all_rights.reset.next = self.reset.val();
        self.loads.reset.next = self.reset.val();
        self.faults.reset.next = self.reset.val();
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
        self.entering.next = self.command_ring.command.val();
        if self.merge.push[1].ready.val() {
            self.entering.next.owner = self.step_owner.val();
            self.entering.next.words = 4.into();
        }
        self.slice.push.valid.next = self.merge.pop.valid.val();
        self.slice.push.data.next.beat = self.merge.pop.data.val();
        self.slice.push.data.next.command = self.entering.val();
        self.merge.pop.ready.next = self.slice.push.ready.val();
        self.deframer.packets.valid.next = self.slice.pop.valid.val();
        self.deframer.packets.data.next = self.slice.pop.data.val().beat;
        self.slice.pop.ready.next = self.deframer.packets.ready.val();
        self.leaving.next = self.slice.pop.data.val().command;
        self.all_rights.writer.next = self.registers.own_settings.val().owner;
        self.all_rights.written.next = self.registers.own_settings.val().rights;
        self.all_rights.wanted.next = self.all_rights.owner.val();
        if self.slice.pop.valid.val() && !self.deframer.header.valid.val() {
            self.all_rights.wanted.next = self.leaving.val().owner;
            self.words.d.next = self.leaving.val().words;
        }
        // A host can change a command that is whole. If its size could lie, its payload would
        // become that of another context's command.
        Source::<Raw>::link(&mut self.commands, &mut self.deframer.header);
        self.commands.data.next = (self.deframer.header.data.val() & self.all_but_words.val())
            | (bit_cast::<256, 9>(self.words.q.val()) << 4);
        self.command_origin.next = (bit_cast::<16, 6>(self.all_rights.owner.val()) << 10)
            | self.registers.settings.val().node;
        self.rights.next = self.all_rights.row.val();
        Source::<Beat<DATA_BITS>>::link(&mut self.payloads, &mut self.deframer.payload);

        self.settings.next = self.registers.settings.val();
        self.own_settings.next = self.registers.own_settings.val();
        self.privileged.next = self.registers.privileged.val();
        self.handler_store.next = self.registers.handler_store.val();
        Source::<Raw>::link(&mut self.handovers, &mut self.registers.handovers);
        self.handover_owner.next = self.registers.handover_owner.val();

        self.faults.report.next = self.fault.val();
        if self.command_ring.malformed.val() {
            self.faults.report.next.fault = Fault::BadCommand;
            self.faults.report.next.owner = self.command_ring.malformed_owner.val();
        } else if self.registers.handover_refused.val() {
            self.faults.report.next.fault = Fault::BadCommand;
            self.faults.report.next.owner = self.registers.handover_owner.val();
        }
        self.faults.clear.next = self.registers.privileged.val().valid
            && (self.registers.privileged.val().register == Register::FirstFault);
        self.faults.cleared.next = self.registers.privileged.val().owner;
        self.status.next.ring = self.command_ring.status.val();
        self.status.next.holdings = self.holdings.val();
        self.status.next.faults = self.faults.first.val();

        self.registers.load_owner.next = self.subordinate.load_owner.val();
        self.loads.wanted.next = self.subordinate.load_owner.val();
        self.loads.offset.next = self.subordinate.load_offset.val();
        self.loads.settings.next = self.registers.settings.val();
        self.loads.queue.next = self.registers.queue.val();
        self.loads.faults.next = self.faults.first.val();
        self.loads.counts.next = self.counts.val();
        self.loads.held.next = self.holdings.val();
        self.loads.ring.next = self.command_ring.status.val();
        self.subordinate.loadable.next = (self.loads.owner.val()
            == self.subordinate.load_owner.val())
            && (self.registers.queue_owner.val() == self.subordinate.load_owner.val());
        self.subordinate.loaded.next = self.loads.loaded.val();

        self.working.next = self.subordinate.working.val()
            || self.command_ring.working.val()
            || (self.subordinate.stores.valid.val() && !self.to_ring.val())
            || (self.slice.pop.valid.val() && self.deframer.packets.ready.val());
    }
}
