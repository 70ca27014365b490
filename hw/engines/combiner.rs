use super::{Calculation, VectorOperation};
use crate::cells::{Beat, BeatSink, BeatSource, Fifo, Sink};
use crate::link::Credits;
use crate::reduce::{Alu, Task};
use matchwire_spec::{Engine, Preset};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The ALU cannot stall, so a beat enters it only with a place among the results. The way round
/// takes 12 cycles.
const RESULT_BEATS: usize = 16;

/// An ALU that can stall. It keeps one packet's payload, and combines the next with it.
#[derive(LogicBlock, SmartDefault)]
pub struct Combiner<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub payloads: BeatSink<DATA_BITS>,
    /// It holds still for a payload.
    pub vector: Signal<In, VectorOperation>,
    pub results: BeatSource<DATA_BITS>,
    /// Between payloads it does these, one at a time.
    pub calculations: Sink<Calculation>,
    pub calculated: Signal<Out, Bit>,
    pub result: Signal<Out, Bits<64>>,
    pub working: Signal<Out, Bit>,
    first: Fifo<Bits<DATA_BITS>, 8>,
    alu: Alu<DATA_BITS>,
    room: Credits<RESULT_BEATS>,
    waiting: Fifo<Beat<DATA_BITS>, { clog2(RESULT_BEATS) }>,
    mid_payload: DFF<Bit>,
    /// A calculation enters the ALU in this cycle, and one is inside.
    entering: DFF<Bit>,
    lent: DFF<Bit>,
    /// A calculation was offered in the last cycle. The offer itself comes too late to stop a payload.
    asked: DFF<Bit>,
    combining: Signal<Local, Bit>,
    work: Signal<Local, Task>,
    /// If no engine calculates, nothing reads the ALU, and so synthesis leaves it out.
    #[default(Constant::new(true))]
    is_used: Constant<Bit>,
    outcome: Signal<Local, Bits<DATA_BITS>>,
    is_done: Signal<Local, Bit>,
    is_last: Signal<Local, Bit>,
    is_busy: Signal<Local, Bit>,
}

impl<const DATA_BITS: usize> Combiner<DATA_BITS> {
    pub fn new(preset: Preset) -> Self {
        let users = [Engine::Collectives, Engine::Endpoints, Engine::Accumulators];
        let is_used = Constant::new(users.into_iter().any(|engine| preset.has(engine)));
        Self { is_used, alu: Alu::new(preset), ..Self::default() }
    }
}

impl<const DATA_BITS: usize> Logic for Combiner<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, mid_payload, entering, lent, asked);
        self.asked.d.next = self.calculations.valid.val();
        clock!(self, clock, first, alu, room, waiting);
        self.first.reset.next = self.reset.val();
        self.alu.reset.next = self.reset.val();
        self.room.reset.next = self.reset.val();
        self.waiting.reset.next = self.reset.val();
        self.outcome.next = 0.into();
        self.is_done.next = false;
        self.is_last.next = false;
        self.is_busy.next = false;
        if self.is_used.val() {
            self.outcome.next = self.alu.result.val();
            self.is_done.next = self.alu.result_task.val().valid;
            self.is_last.next = self.alu.result_task.val().last;
            self.is_busy.next = self.alu.busy.val();
        }

        // The queue holds the longest payload, and is empty whenever a first one starts.
        self.first.push.valid.next = self.payloads.valid.val() && !self.vector.val().is_second;
        self.first.push.data.next = self.payloads.data.val().data;
        self.payloads.ready.next = !self.vector.val().is_second
            || (self.first.pop.valid.val()
                && self.room.available.val()
                && (self.mid_payload.q.val() || !(self.asked.q.val() || self.lent.q.val())));
        self.combining.next =
            self.payloads.valid.val() && self.vector.val().is_second && self.payloads.ready.val();
        self.first.pop.ready.next = self.combining.val();
        if self.combining.val() {
            self.mid_payload.d.next = !self.payloads.data.val().last;
        }

        self.entering.d.next = self.asked.q.val()
            && !self.mid_payload.q.val()
            && !self.lent.q.val()
            && !self.is_busy.val();
        self.calculations.ready.next = self.entering.q.val();
        self.calculated.next = self.lent.q.val() && self.is_done.val();
        self.result.next = self.outcome.val().get_bits::<64>(0);
        if self.entering.q.val() {
            self.lent.d.next = true;
        } else if self.is_done.val() {
            self.lent.d.next = false;
        }

        self.work.next.valid = self.combining.val() || self.entering.q.val();
        self.work.next.last = self.payloads.data.val().last || self.entering.q.val();
        self.work.next.operation = self.vector.val().operation;
        self.work.next.element = self.vector.val().element;
        self.alu.left.next = self.first.pop.data.val();
        self.alu.right.next = self.payloads.data.val().data;
        if self.entering.q.val() {
            self.work.next.operation = self.calculations.data.val().operation;
            self.work.next.element = self.calculations.data.val().element;
            self.alu.left.next = bit_cast::<DATA_BITS, 64>(self.calculations.data.val().left);
            self.alu.right.next = bit_cast::<DATA_BITS, 64>(self.calculations.data.val().right);
        }
        self.alu.left_task.next = self.work.val();
        self.alu.right_task.next = self.work.val();

        self.waiting.push.valid.next = self.is_done.val() && !self.lent.q.val();
        self.waiting.push.data.next.data = self.outcome.val();
        self.waiting.push.data.next.last = self.is_last.val();
        BeatSource::<DATA_BITS>::link(&mut self.results, &mut self.waiting.pop);
        self.room.spend.next = self.combining.val();
        self.room.refund.next = self.waiting.pop.valid.val() && self.results.ready.val();
        self.working.next =
            self.first.push.valid.val() || self.is_busy.val() || self.room.refund.val();
        if self.reset.val() {
            self.mid_payload.d.next = false;
            self.entering.d.next = false;
            self.lent.d.next = false;
            self.asked.d.next = false;
        }
    }
}
