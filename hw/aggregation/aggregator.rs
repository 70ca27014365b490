use super::alus::Alus;
use super::gather::Gather;
use super::intake::Intake;
use super::multicast::Multicast;
use super::table::Table;
use crate::cells::{Beat, BeatSink, BeatSource, Fifo, PacketMerge, each};
use crate::link::Credits;
use matchwire_spec::{MAX_TREES, Preset};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// The ALUs cannot stall, so a beat enters them only with a place among the outcomes. Full rate
/// needs a place for each cycle of the way round, which is 36 with 16 ports and 52 with 64.
const OUTCOME_BEATS: usize = 64;

/// What the `Collective` channel has in place of a crossbar. Each port keeps 2^`TREE_ROW_BITS`
/// beats.
#[derive(LogicBlock, SmartDefault)]
pub struct Aggregator<
    const DATA_BITS: usize,
    const PORTS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_ROW_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub inputs: [BeatSink<DATA_BITS>; PORTS],
    #[default(each())]
    pub outputs: [BeatSource<DATA_BITS>; PORTS],
    /// A store of a `TreeEntry`, and from the next cycle on whether it took effect.
    pub storing: Signal<In, Bit>,
    pub stored: Signal<In, Bits<80>>,
    pub granted: Signal<Out, Bit>,
    /// It is at work that does not show at the ports.
    pub busy: Signal<Out, Bit>,

    entries: Table<TREES, PORTS>,
    #[default(each())]
    intakes: [Intake<DATA_BITS, TREES, TREE_CREDITS, TREE_ROW_BITS>; PORTS],
    gather: Gather<DATA_BITS, PORTS>,
    alus: Alus<DATA_BITS, PORTS>,
    room: Credits<OUTCOME_BEATS>,
    outcomes: Fifo<Beat<DATA_BITS>, { clog2(OUTCOME_BEATS) }>,
    results: PacketMerge<DATA_BITS, PORTS>,
    /// For what the ALUs give, and for results from above. With one for both, a switch below the
    /// root would stream at half the rate.
    own: Multicast<DATA_BITS, PORTS>,
    relayed: Multicast<DATA_BITS, PORTS>,
    ready: Signal<Local, Bits<PORTS>>,
}

impl<
    const DATA_BITS: usize,
    const PORTS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_ROW_BITS: usize,
> Aggregator<DATA_BITS, PORTS, TREES, TREE_CREDITS, TREE_ROW_BITS>
{
    pub fn new(preset: Preset) -> Self {
        let mut aggregator = Self { alus: Alus::new(preset), ..Self::default() };
        for intake in &mut aggregator.intakes {
            intake.has_small_elements = Constant::new(preset.has_small_elements());
        }
        aggregator
    }
}

impl<
    const DATA_BITS: usize,
    const PORTS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_ROW_BITS: usize,
> Logic for Aggregator<DATA_BITS, PORTS, TREES, TREE_CREDITS, TREE_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, entries, gather, alus, room, outcomes, results, own, relayed);
        self.entries.reset.next = self.reset.val();
        self.gather.reset.next = self.reset.val();
        self.alus.reset.next = self.reset.val();
        self.room.reset.next = self.reset.val();
        self.outcomes.reset.next = self.reset.val();
        self.results.reset.next = self.reset.val();
        self.own.reset.next = self.reset.val();
        self.relayed.reset.next = self.reset.val();

        self.entries.storing.next = self.storing.val();
        self.entries.stored.next = self.stored.val();
        self.granted.next = self.entries.granted.val();
        for t in 0..MAX_TREES {
            self.gather.children[t].next = self.entries.children[t].val();
            self.gather.parents[t].next = self.entries.parents[t].val();
            self.own.children[t].next = self.entries.children[t].val();
            self.own.parents[t].next = self.entries.parents[t].val();
            self.relayed.children[t].next = self.entries.children[t].val();
            self.relayed.parents[t].next = 0.into();
        }

        // In, and through the ALUs.
        for p in 0..PORTS {
            self.intakes[p].clock.next = self.clock.val();
            self.intakes[p].reset.next = self.reset.val();
            BeatSink::<DATA_BITS>::link(&mut self.inputs[p], &mut self.intakes[p].packets);
            BeatSource::<DATA_BITS>::join(&mut self.intakes[p].results, &mut self.results.push[p]);
            self.gather.holding[p].next = self.intakes[p].holding.val();
            self.gather.notes[p].next = self.intakes[p].note.val();
            self.intakes[p].tree.next = self.gather.tree.val();
            self.intakes[p].row.next = self.gather.row.val();
            self.intakes[p].used.next = self.gather.used.val().get_bit(p);
            self.alus.tasks[p].next = self.gather.tasks[p].val();
            self.alus.operands[p].next = self.intakes[p].operand.val();
        }
        if self.gather.in_header.val() {
            self.alus.operands[0].next = bit_cast::<DATA_BITS, 32>(self.gather.header.val());
        }
        self.outcomes.push.valid.next = self.alus.result_task.val().valid;
        self.outcomes.push.data.next.data = self.alus.result.val();
        self.outcomes.push.data.next.last = self.alus.result_task.val().last;
        self.gather.room.next = self.room.available.val();
        self.room.spend.next = self.gather.issues.val();
        self.room.refund.next = self.outcomes.pop.valid.val() && self.own.packets.ready.val();

        // Out. If both want a port in the same cycle, `own` gets it.
        BeatSource::<DATA_BITS>::join(&mut self.outcomes.pop, &mut self.own.packets);
        BeatSource::<DATA_BITS>::join(&mut self.results.pop, &mut self.relayed.packets);
        self.own.barred.next = self.relayed.claimed.val();
        self.relayed.barred.next = self.own.wanted.val();
        self.ready.next = 0.into();
        for p in 0..PORTS {
            self.ready.next = self.ready.val().replace_bit(p, self.outputs[p].ready.val());
            self.outputs[p].valid.next =
                self.own.valid.val().get_bit(p) || self.relayed.valid.val().get_bit(p);
            self.outputs[p].data.next = self.own.beat.val();
            if self.relayed.claimed.val().get_bit(p) {
                self.outputs[p].data.next = self.relayed.beat.val();
            }
        }
        self.own.ready.next = self.ready.val();
        self.relayed.ready.next = self.ready.val();

        self.busy.next = self.storing.val()
            || self.gather.working.val()
            || self.alus.busy.val()
            || self.room.refund.val()
            || self.own.working.val()
            || self.relayed.working.val();
        for p in 0..PORTS {
            self.busy.next = self.busy.val() || self.intakes[p].working.val();
        }
    }
}
