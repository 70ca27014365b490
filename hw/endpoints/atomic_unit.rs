use crate::cells::{Sink, Source, constant};
use crate::dma::{Burst, ReadData};
use crate::engines::{Calculation, read_id};
use crate::records::{Access, Address, Atomic, Context, Operation};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Ask,
    Await,
    /// Leaves a narrow element alone in the low half.
    Pick,
    Calculate,
    Collect,
}

/// The first half of an atomic: reads the element, and has the card's ALU work out the new one.
#[derive(LogicBlock, SmartDefault)]
pub struct AtomicUnit<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// These four hold still until it is `done`.
    pub wanted: Signal<In, Bit>,
    pub access: Signal<In, Access>,
    pub address: Signal<In, Address>,
    pub owner: Signal<In, Context>,
    /// The request's payload.
    pub comparands: Sink<Bits<64>>,
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<DATA_BITS>>,
    pub calculations: Source<Calculation>,
    pub calculated: Signal<In, Bit>,
    pub result: Signal<In, Bits<64>>,
    pub done: Signal<Out, Bit>,
    /// With `done`: what memory held, and whether it is to be left so, or to take `result`.
    /// Otherwise it takes the request's `value`.
    pub old: Signal<Out, Bits<64>>,
    pub leaves: Signal<Out, Bit>,
    pub takes_result: Signal<Out, Bit>,

    stage: DFF<Stage>,
    element: DFF<Bits<64>>,
    shifted: Signal<Local, Bits<DATA_BITS>>,
    word_start: Signal<Local, Bits<9>>,
    compares: Signal<Local, Bit>,
    narrow: Signal<Local, Bit>,
    atomic_code: Signal<Local, Bits<3>>,
    operation: Signal<Local, Operation>,
    #[default(constant(read_id::ATOMIC))]
    read_id: Constant<Bits<8>>,
    #[default(constant(DATA_BITS / 8 - 1))]
    byte_mask: Constant<Address>,
    #[default(constant(DATA_BITS - 64))]
    top_word: Constant<Bits<9>>,
}

impl<const DATA_BITS: usize> Logic for AtomicUnit<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, element);
        self.compares.next = self.access.val().atomic == Atomic::CompareSwap;
        self.narrow.next = self.access.val().length == 4;
        self.burst.valid.next = self.wanted.val() && (self.stage.q.val() == Stage::Ask);
        self.burst.data.next.address = self.address.val() & !self.byte_mask.val();
        self.burst.data.next.owner = self.owner.val();
        self.burst.data.next.more_beats = 0.into();
        self.burst.data.next.id = self.read_id.val();

        // The other atomics have the codes of their operations. Equal words leave no bit in `Xor`.
        self.atomic_code.next = self.access.val().atomic.into();
        self.operation.next = self.atomic_code.val().into();
        self.calculations.data.next.right = self.access.val().value;
        self.takes_result.next = !self.compares.val() && (self.access.val().atomic != Atomic::Swap);
        if !self.takes_result.val() {
            self.operation.next = Operation::Xor;
        }
        if self.compares.val() {
            self.calculations.data.next.right = self.comparands.data.val();
        }
        self.calculations.data.next.left = self.element.q.val();
        self.calculations.data.next.operation = self.operation.val();
        self.calculations.data.next.element = bit_cast::<4, 3>(self.access.val().element).into();
        self.calculations.valid.next = (self.stage.q.val() == Stage::Calculate)
            && (self.comparands.valid.val() || !self.compares.val());
        self.comparands.ready.next =
            self.compares.val() && self.calculations.valid.val() && self.calculations.ready.val();
        self.done.next = (self.stage.q.val() == Stage::Collect) && self.calculated.val();
        self.old.next = self.element.q.val();
        self.leaves.next = self.compares.val()
            && (self.result.val().get_bits::<32>(0).any()
                || (self.result.val().get_bits::<32>(32).any() && !self.narrow.val()));

        match self.stage.q.val() {
            Stage::Ask => {
                if self.wanted.val() && self.burst.ready.val() {
                    self.stage.d.next = Stage::Await;
                }
            }
            Stage::Await => {
                if self.reply_valid.val() && (self.reply.val().id == self.read_id.val()) {
                    self.word_start.next =
                        (self.address.val().get_bits::<9>(0) << 3) & self.top_word.val();
                    self.shifted.next = self.reply.val().data >> self.word_start.val();
                    self.element.d.next = self.shifted.val().get_bits::<64>(0);
                    self.stage.d.next = Stage::Pick;
                }
            }
            Stage::Pick => {
                if self.address.val().get_bit(2) {
                    self.element.d.next = self.element.q.val() >> 32;
                } else if self.narrow.val() {
                    self.element.d.next =
                        bit_cast::<64, 32>(self.element.q.val().get_bits::<32>(0));
                }
                self.stage.d.next = Stage::Calculate;
            }
            Stage::Calculate => {
                if self.calculations.valid.val() && self.calculations.ready.val() {
                    self.stage.d.next = Stage::Collect;
                }
            }
            _ => {
                if self.calculated.val() {
                    self.stage.d.next = Stage::Ask;
                }
            }
        }
        if self.reset.val() {
            self.stage.d.next = Stage::Ask;
        }
    }
}
