use super::{Note, Row, Terms, Tree, Trees};
use crate::cells::{BeatSink, BeatSource, Rings, constant};
use crate::records::{CollectiveHeader, PacketKind};
use matchwire_spec::{MAX_PAYLOAD_BYTES, RECORD_BYTES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    /// Reads a packet's first beat, and leaves it there.
    Look,
    Keep,
    Pass,
}

/// Empties one port's `Collective` channel. Keeps each contribution in its tree's part of a RAM of
/// 2^`TREE_ROW_BITS` beats, and passes results on.
#[derive(LogicBlock, SmartDefault)]
pub struct Intake<
    const DATA_BITS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_ROW_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub packets: BeatSink<DATA_BITS>,
    pub results: BeatSource<DATA_BITS>,
    /// The trees for which it holds a whole contribution.
    pub holding: Signal<Out, Trees>,
    /// The oldest contribution to `tree` shows its note, and its beat at `row`, a cycle later.
    pub tree: Signal<In, Tree>,
    pub row: Signal<In, Row>,
    pub note: Signal<Out, Note>,
    pub operand: Signal<Out, Bits<DATA_BITS>>,
    /// Frees that contribution.
    pub used: Signal<In, Bit>,
    pub working: Signal<Out, Bit>,

    #[default(Rings::new(TREES, TREE_CREDITS))]
    rings: Rings,
    notes: RAM<Note, 7>,
    payloads: RAM<Bits<DATA_BITS>, TREE_ROW_BITS>,
    stage: DFF<Stage>,
    arriving_tree: DFF<Tree>,
    terms: DFF<Terms>,
    header_beats_left: DFF<Bits<3>>,
    arriving_row: DFF<Row>,
    /// A contribution became whole in the last cycle.
    completed: DFF<Bit>,

    data: Signal<Local, Bits<DATA_BITS>>,
    header: Signal<Local, CollectiveHeader>,
    agreed: Signal<Local, CollectiveHeader>,
    keeps_beat: Signal<Local, Bit>,
    #[default(constant((8 * RECORD_BYTES).div_ceil(DATA_BITS)))]
    header_beats: Constant<Bits<3>>,
    #[default(constant(clog2(8 * MAX_PAYLOAD_BYTES / DATA_BITS)))]
    row_bits: Constant<Bits<4>>,
    #[default(constant(8 * MAX_PAYLOAD_BYTES / DATA_BITS - 1))]
    row_mask: Constant<Row>,
    /// If not, no card sends any, and so synthesis need not keep the bit.
    #[default(Constant::new(false))]
    pub has_small_elements: Constant<Bit>,
}

impl<
    const DATA_BITS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_ROW_BITS: usize,
> Logic for Intake<DATA_BITS, TREES, TREE_CREDITS, TREE_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, arriving_tree, terms, header_beats_left, arriving_row);
        dff_setup!(self, clock, completed);
        clock!(self, clock, rings);
        self.rings.reset.next = self.reset.val();
        self.data.next = self.packets.data.val().data;
        self.results.valid.next = self.packets.valid.val() && (self.stage.q.val() == Stage::Pass);
        self.results.data.next = self.packets.data.val();
        self.packets.ready.next = false;
        self.keeps_beat.next = false;
        match self.stage.q.val() {
            Stage::Look => {
                if self.packets.valid.val() {
                    self.header.next =
                        bit_cast::<256, 32>(self.data.val().get_bits::<32>(0)).into();
                    self.agreed.next = 0.into();
                    self.agreed.next.last = self.header.val().last;
                    self.agreed.next.bytes = self.header.val().bytes;
                    self.agreed.next.operation = self.header.val().operation;
                    self.agreed.next.element = self.header.val().element;
                    self.agreed.next.small =
                        self.header.val().small && self.has_small_elements.val();
                    self.terms.d.next = bit_cast::<32, 256>(self.agreed.val().to_bits());
                    self.arriving_tree.d.next = bit_cast::<3, 6>(self.header.val().tree);
                    self.header_beats_left.d.next = self.header_beats.val();
                    self.arriving_row.d.next = 0.into();
                    self.stage.d.next = Stage::Keep;
                    if self.header.val().kind == PacketKind::Result {
                        self.stage.d.next = Stage::Pass;
                    }
                }
            }
            Stage::Keep => {
                self.packets.ready.next =
                    !self.rings.full.val().get_bit(self.arriving_tree.q.val().index());
                self.keeps_beat.next = self.packets.valid.val() && self.packets.ready.val();
            }
            Stage::Pass => self.packets.ready.next = self.results.ready.val(),
            _ => self.stage.d.next = Stage::Look,
        }
        if self.keeps_beat.val() {
            if self.header_beats_left.q.val().any() {
                self.header_beats_left.d.next = self.header_beats_left.q.val() - 1;
            } else {
                self.arriving_row.d.next = (self.arriving_row.q.val() + 1) & self.row_mask.val();
            }
        }
        if self.packets.valid.val() && self.packets.ready.val() && self.packets.data.val().last {
            self.stage.d.next = Stage::Look;
        }
        self.working.next = self.completed.q.val()
            || (self.packets.valid.val()
                && (self.packets.ready.val() || (self.stage.q.val() == Stage::Look)));

        self.rings.pushed.next = self.arriving_tree.q.val();
        self.completed.d.next = self.keeps_beat.val() && self.packets.data.val().last;
        self.rings.push.next = self.completed.q.val();
        self.notes.write_clock.next = self.clock.val();
        self.notes.write_enable.next = self.keeps_beat.val();
        self.notes.write_address.next = self.rings.tail.val();
        self.notes.write_data.next.terms = self.terms.q.val();
        self.notes.write_data.next.has_payload = !self.header_beats_left.q.val().any();
        self.payloads.write_clock.next = self.clock.val();
        self.payloads.write_enable.next = self.keeps_beat.val();
        self.payloads.write_address.next = (bit_cast::<TREE_ROW_BITS, 7>(self.rings.tail.val())
            << self.row_bits.val())
            | bit_cast::<TREE_ROW_BITS, 8>(self.arriving_row.q.val());
        self.payloads.write_data.next = self.data.val();

        self.holding.next = self.rings.occupied.val();
        self.rings.popped.next = self.tree.val();
        self.rings.pop.next = self.used.val();
        self.notes.read_clock.next = self.clock.val();
        self.notes.read_address.next = self.rings.head.val();
        self.note.next = self.notes.read_data.val();
        self.payloads.read_clock.next = self.clock.val();
        self.payloads.read_address.next = (bit_cast::<TREE_ROW_BITS, 7>(self.rings.head.val())
            << self.row_bits.val())
            | bit_cast::<TREE_ROW_BITS, 8>(self.row.val() & self.row_mask.val());
        self.operand.next = self.payloads.read_data.val();

        if self.reset.val() {
            self.completed.d.next = false;
            self.stage.d.next = Stage::Look;
        }
    }
}
