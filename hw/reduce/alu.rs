use super::comparator::Verdict;
use super::delay::Delay;
use super::float_adder::ADDER_LATENCY;
use super::lane::Lane;
use super::plan::{Plan, Planner, Task};
use super::small_adder::SmallAdder;
use super::small_lane::SmallLane;
use super::word_adder::WordAdder;
use crate::cells::constant;
use crate::records::Operation;
use matchwire_spec::Preset;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;
use std::iter;

/// Those after the first, which only decodes.
const STAGES: usize = ADDER_LATENCY + 1;
/// Cycles from a beat's operands to its result.
pub const ALU_LATENCY: usize = 1 + STAGES;

/// Combines two beats of `DATA_BITS` bits in every cycle, and never stalls.
///
/// If both tasks are valid they must be the same. If only one is, its beat passes unchanged.
#[derive(LogicBlock, SmartDefault)]
pub struct Alu<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub left_task: Signal<In, Task>,
    pub left: Signal<In, Bits<DATA_BITS>>,
    pub right_task: Signal<In, Task>,
    pub right: Signal<In, Bits<DATA_BITS>>,
    pub result_task: Signal<Out, Task>,
    pub result: Signal<Out, Bits<DATA_BITS>>,
    /// A beat is coming in, inside or going out. Otherwise no register changes.
    pub busy: Signal<Out, Bit>,

    planner: Planner,
    plan: DFF<Plan>,
    either: DFF<Task>,
    left_beat: DFF<Bits<DATA_BITS>>,
    right_beat: DFF<Bits<DATA_BITS>>,
    #[default(several(DATA_BITS / 64))]
    lanes: Vec<Lane>,
    #[default(several(DATA_BITS / 64))]
    adders: Vec<WordAdder>,
    /// One of each for every word, or none if small elements are left out.
    small_lanes: Vec<SmallLane>,
    small_adders: Vec<SmallAdder>,
    tasks: Delay<Task, STAGES>,
    /// Bit n is set if stage n + 2 holds a beat.
    in_flight: DFF<Bits<STAGES>>,
    /// The same for sums of any floats, and of singles. Adders with nothing to do stand still.
    in_singles: DFF<Bits<ADDER_LATENCY>>,
    in_floats: DFF<Bits<ADDER_LATENCY>>,
    /// And for sums of floats of 16 bits, which are among those of singles, and of bfloat16.
    in_small_floats: DFF<Bits<ADDER_LATENCY>>,
    in_bfloats: DFF<Bits<ADDER_LATENCY>>,
    /// What the last lane leaves for the first, since at 64 bits a pair spans two beats.
    starts_odd: DFF<Bit>,
    last_verdict: DFF<Verdict>,
    gathered: DFF<Bits<DATA_BITS>>,

    occupied: Signal<Local, Bit>,
    adds_singles: Signal<Local, Bit>,
    adds_floats: Signal<Local, Bit>,
    adds_small_floats: Signal<Local, Bit>,
    #[default(several(DATA_BITS / 64))]
    sums: Vec<Signal<Local, Bits<64>>>,
    word: Signal<Local, Bits<64>>,
    words: Signal<Local, Bits<DATA_BITS>>,
    #[default(constant(ADDER_LATENCY - 1))]
    last_stage: Constant<Bits<32>>,
}

fn several<T: Default>(count: usize) -> Vec<T> {
    iter::repeat_with(T::default).take(count).collect()
}

impl<const DATA_BITS: usize> Alu<DATA_BITS> {
    const LANES: usize = DATA_BITS / 64;

    /// Unlike the default, it takes small elements if the preset has them.
    pub fn new(preset: Preset) -> Self {
        let mut alu = Self::default();
        if preset.has_small_elements() {
            alu.planner.has_small_elements = Constant::new(true);
            (alu.small_lanes, alu.small_adders) = (several(Self::LANES), several(Self::LANES));
        }
        alu
    }
}

impl<const DATA_BITS: usize> Logic for Alu<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, in_flight, in_singles, in_floats);
        dff_setup!(self, clock, in_small_floats, in_bfloats);
        dff_setup!(self, clock, starts_odd, last_verdict, gathered);
        dff_setup!(self, clock, plan, either, left_beat, right_beat);
        clock!(self, clock, tasks);
        self.planner.left.next = self.left_task.val();
        self.planner.right.next = self.right_task.val();
        self.plan.d.next = self.planner.plan.val();
        self.either.d.next = self.planner.either.val();
        if self.left_task.val().valid {
            self.left_beat.d.next = self.left.val();
        }
        if self.right_task.val().valid {
            self.right_beat.d.next = self.right.val();
        }

        self.occupied.next = self.either.q.val().valid || self.in_flight.q.val().any();
        self.busy.next = self.planner.either.val().valid || self.occupied.val();
        self.adds_floats.next =
            (self.plan.q.val().operation == Operation::Sum) && self.plan.q.val().float;
        self.adds_singles.next = self.adds_floats.val() && !self.plan.q.val().wide;
        self.adds_small_floats.next = self.adds_floats.val() && self.plan.q.val().small;

        for n in 0..Self::LANES {
            self.lanes[n].clock.next = self.clock.val();
            self.lanes[n].enable.next = self.occupied.val();
            self.lanes[n].plan.next = self.plan.q.val();
            self.lanes[n].left.next = self.left_beat.q.val().get_bits::<64>(64 * n);
            self.lanes[n].right.next = self.right_beat.q.val().get_bits::<64>(64 * n);
            self.adders[n].clock.next = self.clock.val();
            self.adders[n].enable.next = self.adds_floats.val() || self.in_floats.q.val().any();
            self.adders[n].enable_singles.next =
                self.adds_singles.val() || self.in_singles.q.val().any();
            self.adders[n].takes_singles.next = self.adds_singles.val();
            self.adders[n].gives_singles.next =
                self.in_singles.q.val().get_bit(self.last_stage.val().index());
            self.adders[n].left.next = self.left_beat.q.val().get_bits::<64>(64 * n);
            self.adders[n].right.next = self.right_beat.q.val().get_bits::<64>(64 * n);
            self.sums[n].next = self.adders[n].sum.val();
        }
        // The blocks for small elements stand in front of those.
        for n in 0..self.small_lanes.len() {
            self.small_lanes[n].plan.next = self.plan.q.val();
            self.small_lanes[n].left.next = self.left_beat.q.val().get_bits::<64>(64 * n);
            self.small_lanes[n].right.next = self.right_beat.q.val().get_bits::<64>(64 * n);
            self.lanes[n].left.next = self.small_lanes[n].result.val();
            self.small_adders[n].clock.next = self.clock.val();
            self.small_adders[n].enable.next =
                self.adds_small_floats.val() || self.in_small_floats.q.val().any();
            self.small_adders[n].takes.next = self.adds_small_floats.val();
            self.small_adders[n].takes_bfloats.next = self.plan.q.val().bfloat;
            self.small_adders[n].gives.next =
                self.in_small_floats.q.val().get_bit(self.last_stage.val().index());
            self.small_adders[n].gives_bfloats.next =
                self.in_bfloats.q.val().get_bit(self.last_stage.val().index());
            self.small_adders[n].left.next = self.left_beat.q.val().get_bits::<64>(64 * n);
            self.small_adders[n].right.next = self.right_beat.q.val().get_bits::<64>(64 * n);
            self.adders[n].left.next = self.small_adders[n].borrowed_left.val();
            self.adders[n].right.next = self.small_adders[n].borrowed_right.val();
            self.small_adders[n].borrowed_sum.next = self.adders[n].sum.val();
            self.sums[n].next = self.small_adders[n].sum.val();
        }

        // Each lane follows on from the one before, and the first from the last of the beat before.
        self.lanes[0].odd.next = self.starts_odd.q.val();
        self.lanes[0].verdict_before.next = self.last_verdict.q.val();
        for n in 1..Self::LANES {
            self.lanes[n].odd.next = !self.lanes[n - 1].odd.val();
            self.lanes[n].verdict_before.next = self.lanes[n - 1].verdict.val();
        }
        for last in (Self::LANES - 1)..Self::LANES {
            if self.either.q.val().valid {
                self.starts_odd.d.next = !self.lanes[last].odd.val() && !self.either.q.val().last;
            }
            if self.in_flight.q.val().get_bit(0) {
                self.last_verdict.d.next = self.lanes[last].verdict.val();
            }
        }

        self.in_flight.d.next = (self.in_flight.q.val() << 1) + self.either.q.val().valid;
        self.in_singles.d.next = (self.in_singles.q.val() << 1) + self.adds_singles.val();
        self.in_floats.d.next = (self.in_floats.q.val() << 1) + self.adds_floats.val();
        self.in_small_floats.d.next =
            (self.in_small_floats.q.val() << 1) + self.adds_small_floats.val();
        self.in_bfloats.d.next = (self.in_bfloats.q.val() << 1) + self.plan.q.val().bfloat;
        self.tasks.enable.next = self.occupied.val();
        self.tasks.d.next = self.either.q.val();

        if self.in_flight.q.val().get_bit(self.last_stage.val().index()) {
            self.words.next = 0.into();
            for n in 0..Self::LANES {
                self.word.next = self.lanes[n].result.val();
                if self.in_floats.q.val().get_bit(self.last_stage.val().index()) {
                    self.word.next = self.sums[n].val();
                }
                self.words.next = self.words.val()
                    | (bit_cast::<DATA_BITS, 64>(self.word.val()) << (64 * n).to_bits::<32>());
            }
            self.gathered.d.next = self.words.val();
        }
        self.result.next = self.gathered.q.val();
        self.result_task.next = self.tasks.q.val();
        self.result_task.next.valid =
            self.in_flight.q.val().get_bit(self.last_stage.val().index() + 1);

        if self.reset.val() {
            self.either.d.next.valid = false;
            self.plan.d.next.float = false;
            self.plan.d.next.bfloat = false;
            self.in_flight.d.next = 0.into();
            self.in_small_floats.d.next = 0.into();
            self.in_bfloats.d.next = 0.into();
            self.in_singles.d.next = 0.into();
            self.in_floats.d.next = 0.into();
            self.starts_odd.d.next = false;
        }
    }
}
