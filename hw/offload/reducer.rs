use super::Outcome;
use crate::cells::{Beat, BeatSource, Rings, Sink, Slice, Source, bundle, constant};
use crate::engines::VectorOperation;
use crate::link::{Deframer, Flit};
use crate::records::{Address, CollectiveHeader, Context, Cookie, PacketKind, Raw};
use matchwire_spec::VirtualChannel;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    /// What is to become of the result of one contribution.
    struct Awaited {
        address: Address,
        cookie: Cookie,
        discards: bool,
        owner: Context,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// Reads what awaits the result that has come.
    Recall,
    Offer,
}

/// Watches the packets that commands send. It notes where the result of each contribution is to
/// go, and turns operands aside to the card's ALU. All trees' credits make
/// 2^`TREE_CREDIT_BITS` places.
#[derive(LogicBlock, SmartDefault)]
pub struct Reducer<
    const DATA_BITS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_CREDIT_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub flits: Sink<Flit<DATA_BITS>>,
    pub onward: Source<Flit<DATA_BITS>>,
    /// The headers that come by the `Collective` channel.
    pub results: Sink<Raw>,
    pub outcomes: Source<Outcome>,
    /// For the ALU, whose results are the payloads of outcomes that are `on_card`.
    pub operands: BeatSource<DATA_BITS>,
    pub vector_operation: Signal<Out, VectorOperation>,
    pub working: Signal<Out, Bit>,

    /// These two see every packet of the `Collective` channel.
    tap: Slice<Beat<DATA_BITS>>,
    deframer: Deframer<DATA_BITS>,
    #[default(Rings::new(TREES, TREE_CREDITS))]
    credits: Rings,
    awaited: RAM<Awaited, TREE_CREDIT_BITS>,
    /// The packet in `flits` may go on.
    admitted: DFF<Bit>,
    /// Of the last one admitted. Operands come in pairs.
    is_operand: DFF<Bit>,
    is_first_operand: DFF<Bit>,
    stage: DFF<Stage>,
    outcome: DFF<Outcome>,

    data: Signal<Local, Bits<DATA_BITS>>,
    opening: Signal<Local, CollectiveHeader>,
    sent: Signal<Local, CollectiveHeader>,
    result: Signal<Local, CollectiveHeader>,
    element_code: Signal<Local, Bits<4>>,
    origin: Signal<Local, Bits<16>>,
    watched: Signal<Local, Bit>,
    is_clear: Signal<Local, Bit>,
    tree: Signal<Local, Bits<3>>,
    is_awaited: Signal<Local, Bit>,
    has_outcome: Signal<Local, Bit>,
    #[default(constant(VirtualChannel::Collective as usize))]
    collective: Constant<Bits<2>>,
}

impl<
    const DATA_BITS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_CREDIT_BITS: usize,
> Logic for Reducer<DATA_BITS, TREES, TREE_CREDITS, TREE_CREDIT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, admitted, is_operand, is_first_operand, stage, outcome);
        clock!(self, clock, tap, deframer, credits);
        self.tap.reset.next = self.reset.val();
        self.deframer.reset.next = self.reset.val();
        self.credits.reset.next = self.reset.val();

        // On the way out.
        self.data.next = self.flits.data.val().data;
        self.opening.next = bit_cast::<256, 32>(self.data.val().get_bits::<32>(0)).into();
        self.tree.next = bit_cast::<3, 6>(self.opening.val().tree);
        self.watched.next = self.flits.data.val().channel == self.collective.val();
        // A packet is admitted only once the one before has left the tap and the deframer, so that
        // `credits` is up to date.
        self.is_clear.next = !self.tap.pop.valid.val() && !self.deframer.header.valid.val();
        if self.flits.valid.val()
            && self.watched.val()
            && !self.admitted.q.val()
            && self.is_clear.val()
        {
            self.is_operand.d.next = self.opening.val().kind == PacketKind::Operand;
            if self.opening.val().kind == PacketKind::Operand {
                self.admitted.d.next = true;
                self.is_first_operand.d.next = !self.is_first_operand.q.val();
            } else {
                self.admitted.d.next = !self.credits.full.val().get_bit(self.tree.val().index());
            }
        }
        self.onward.data.next = self.flits.data.val();
        self.onward.valid.next = self.flits.valid.val() && !self.watched.val();
        self.tap.push.valid.next = false;
        if self.admitted.q.val() && self.tap.push.ready.val() {
            self.onward.valid.next = self.flits.valid.val() && !self.is_operand.q.val();
            self.tap.push.valid.next =
                self.flits.valid.val() && (self.is_operand.q.val() || self.onward.ready.val());
        }
        self.flits.ready.next =
            self.tap.push.valid.val() || (!self.watched.val() && self.onward.ready.val());
        self.tap.push.data.next.data = self.data.val();
        self.tap.push.data.next.last = self.flits.data.val().last;
        if self.tap.push.valid.val() && self.flits.data.val().last {
            self.admitted.d.next = false;
        }
        BeatSource::<DATA_BITS>::join(&mut self.tap.pop, &mut self.deframer.packets);

        self.sent.next = self.deframer.header.data.val().into();
        self.credits.pushed.next = bit_cast::<3, 6>(self.sent.val().tree);
        self.credits.push.next = self.deframer.header.valid.val() && !self.is_operand.q.val();
        self.awaited.write_clock.next = self.clock.val();
        self.awaited.write_enable.next = self.credits.push.val();
        self.awaited.write_address.next = bit_cast::<TREE_CREDIT_BITS, 7>(self.credits.tail.val());
        self.awaited.write_data.next.address = self.sent.val().position;
        self.awaited.write_data.next.cookie = self.sent.val().cookie;
        self.awaited.write_data.next.discards = self.sent.val().discards;
        self.origin.next = self.sent.val().origin;
        self.awaited.write_data.next.owner = self.origin.val().get_bits::<6>(10);

        self.operands.valid.next = self.deframer.payload.valid.val() && self.is_operand.q.val();
        self.operands.data.next = self.deframer.payload.data.val();
        self.deframer.payload.ready.next = self.operands.ready.val() || !self.is_operand.q.val();
        self.vector_operation.next.is_second = !self.is_first_operand.q.val();
        self.vector_operation.next.operation = self.sent.val().operation;
        self.element_code.next = bit_cast::<4, 3>(self.sent.val().element);
        self.element_code.next = self.element_code.val().replace_bit(3, self.sent.val().small);
        self.vector_operation.next.element = self.element_code.val().into();

        // On the way back.
        self.result.next = self.results.data.val().into();
        self.credits.popped.next = bit_cast::<3, 6>(self.result.val().tree);
        self.is_awaited.next =
            self.credits.occupied.val().get_bit(self.credits.popped.val().index());
        self.credits.pop.next = (self.stage.q.val() == Stage::Recall) && self.is_awaited.val();
        self.awaited.read_clock.next = self.clock.val();
        self.awaited.read_address.next = bit_cast::<TREE_CREDIT_BITS, 7>(self.credits.head.val());
        self.results.ready.next = self.stage.q.val() == Stage::Recall;
        self.outcomes.valid.next = self.stage.q.val() == Stage::Offer;
        self.outcomes.data.next = self.outcome.q.val();
        self.has_outcome.next = self.is_operand.q.val() && !self.is_first_operand.q.val();
        self.deframer.header.ready.next = !self.has_outcome.val();
        match self.stage.q.val() {
            Stage::Idle => {
                if self.results.valid.val() {
                    self.stage.d.next = Stage::Recall;
                } else if self.deframer.header.valid.val() && self.has_outcome.val() {
                    self.deframer.header.ready.next = true;
                    self.outcome.d.next.address = self.sent.val().position;
                    self.outcome.d.next.bytes = self.sent.val().bytes;
                    self.outcome.d.next.discards = false;
                    self.outcome.d.next.last = self.sent.val().last;
                    self.outcome.d.next.cookie = self.sent.val().cookie;
                    self.outcome.d.next.on_card = true;
                    self.outcome.d.next.owner = self.origin.val().get_bits::<6>(10);
                    self.stage.d.next = Stage::Offer;
                }
            }
            Stage::Recall => {
                self.outcome.d.next.address = self.awaited.read_data.val().address;
                self.outcome.d.next.bytes = self.result.val().bytes;
                self.outcome.d.next.discards =
                    self.awaited.read_data.val().discards || !self.is_awaited.val();
                self.outcome.d.next.last = self.result.val().last && self.is_awaited.val();
                self.outcome.d.next.cookie = self.awaited.read_data.val().cookie;
                self.outcome.d.next.on_card = false;
                self.outcome.d.next.owner = self.awaited.read_data.val().owner;
                self.stage.d.next = Stage::Offer;
            }
            Stage::Offer => {
                if self.outcomes.ready.val() {
                    self.stage.d.next = Stage::Idle;
                }
            }
            _ => self.stage.d.next = Stage::Idle,
        }
        self.working.next = (self.tap.pop.valid.val() && self.deframer.packets.ready.val())
            || (self.outcomes.valid.val() && self.outcomes.ready.val());

        if self.reset.val() {
            self.admitted.d.next = false;
            self.is_operand.d.next = false;
            self.is_first_operand.d.next = false;
            self.stage.d.next = Stage::Idle;
        }
    }
}
