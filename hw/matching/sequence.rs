use crate::cells::constant;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Numbers posted receives, in `S` bits that wrap.
///
/// The sign of a difference orders two numbers only if they are under half the range apart. So the
/// counter may leave a quarter of its range only when no receive of the quarter before is still
/// posted. The outputs are right from the second cycle after a `take` or `retire`.
#[derive(LogicBlock, SmartDefault)]
pub struct Sequence<const S: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// What `take` would take, unless `exhausted`.
    pub number: Signal<Out, Bits<S>>,
    pub exhausted: Signal<Out, Bit>,
    pub take: Signal<In, Bit>,
    /// `chosen` has left the queue.
    pub retire: Signal<In, Bit>,
    /// The numbers of two posted receives.
    pub chosen: Signal<In, Bits<S>>,
    pub rival: Signal<In, Bits<S>>,
    /// How they compared in the cycle before.
    pub rival_is_older: Signal<Out, Bit>,
    /// Receives now posted.
    pub posted: Signal<In, Bits<16>>,
    counter: DFF<Bits<S>>,
    /// Receives still posted from the quarter before this one.
    stragglers: DFF<Bits<16>>,
    ends_quarter: DFF<Bit>,
    negative: DFF<Bit>,
    difference: Signal<Local, Bits<S>>,
    #[default(constant(1 << (S - 1)))]
    sign: Constant<Bits<S>>,
    #[default(constant((1 << (S - 2)) - 1))]
    within_quarter: Constant<Bits<S>>,
}

impl<const S: usize> Logic for Sequence<S> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, counter, stragglers, ends_quarter, negative);
        self.difference.next = self.rival.val() - self.chosen.val();
        self.negative.d.next = (self.difference.val() & self.sign.val()).any();
        self.rival_is_older.next = self.negative.q.val();

        self.number.next = self.counter.q.val();
        self.ends_quarter.d.next = (self.counter.q.val() | !self.within_quarter.val()).all();
        self.exhausted.next = self.ends_quarter.q.val() && self.stragglers.q.val().any();

        if self.take.val() {
            self.counter.d.next = self.counter.q.val() + 1;
            if self.ends_quarter.q.val() {
                self.stragglers.d.next = self.posted.val() + 1;
            }
        }
        if self.retire.val() {
            if ((self.chosen.val() ^ self.counter.q.val()) & !self.within_quarter.val()).any() {
                self.stragglers.d.next = self.stragglers.q.val() - 1;
            }
        }

        if self.reset.val() {
            self.counter.d.next = 0.into();
            self.stragglers.d.next = 0.into();
        }
    }
}
