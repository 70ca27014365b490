use crate::cells::{Arbiter, Beat, BeatSink, BeatSource, each};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Connects the inputs of one channel to its outputs, a packet at a time. Beats cross it within
/// the cycle, and each packet waits one cycle for its connection.
#[derive(LogicBlock, SmartDefault)]
pub struct Crossbar<const DATA_BITS: usize, const PORTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub inputs: [BeatSink<DATA_BITS>; PORTS],
    /// For an input that shows a packet's first beat: its output as one bit, or none.
    #[default(each())]
    pub routes: [Signal<In, Bits<PORTS>>; PORTS],
    #[default(each())]
    pub outputs: [BeatSource<DATA_BITS>; PORTS],
    /// The input that the last output is lent to, as one bit.
    pub last_owner: Signal<Out, Bits<PORTS>>,
    /// The outputs that are lent, and those that an input waits for.
    pub lent: Signal<Out, Bits<PORTS>>,
    pub asked: Signal<Out, Bits<PORTS>>,
    /// The inputs that they are lent to.
    pub connected: Signal<Out, Bits<PORTS>>,
    #[default(each())]
    inlets: [Inlet<DATA_BITS, PORTS>; PORTS],
    #[default(each())]
    outlets: [Outlet<DATA_BITS, PORTS>; PORTS],
    // Sets of inputs.
    offering: Signal<Local, Bits<PORTS>>,
    moving: Signal<Local, Bits<PORTS>>,
}

impl<const DATA_BITS: usize, const PORTS: usize> Logic for Crossbar<DATA_BITS, PORTS> {
    #[hdl_gen]
    fn update(&mut self) {
        self.offering.next = 0.into();
        self.connected.next = 0.into();
        self.moving.next = 0.into();
        self.lent.next = 0.into();
        self.asked.next = 0.into();
        for n in 0..PORTS {
            if self.inputs[n].valid.val() {
                self.offering.next = self.offering.val().replace_bit(n, true);
            }
            self.connected.next = self.connected.val() | self.outlets[n].owner.val();
            if self.outlets[n].owner.val().any() {
                self.lent.next = self.lent.val().replace_bit(n, true);
            }
            if self.outputs[n].ready.val() {
                self.moving.next = self.moving.val() | self.outlets[n].owner.val();
            }
        }
        for i in 0..PORTS {
            self.inlets[i].clock.next = self.clock.val();
            self.inlets[i].reset.next = self.reset.val();
            self.inlets[i].beat.next = self.inputs[i].data.val();
            self.inlets[i].route.next = self.routes[i].val();
            self.inlets[i].waiting.next =
                self.inputs[i].valid.val() && !self.connected.val().get_bit(i);
            self.inputs[i].ready.next =
                self.moving.val().get_bit(i) || self.inlets[i].discards.val();
            self.asked.next = self.asked.val() | self.inlets[i].wanted.val();
        }

        for o in 0..PORTS {
            self.outlets[o].clock.next = self.clock.val();
            self.outlets[o].reset.next = self.reset.val();
            self.outlets[o].requests.next = 0.into();
            if (self.offering.val() & !self.connected.val()).any() {
                for i in 0..PORTS {
                    if self.inlets[i].wanted.val().get_bit(o) {
                        self.outlets[o].requests.next =
                            self.outlets[o].requests.val().replace_bit(i, true);
                    }
                }
            }

            self.outputs[o].valid.next = (self.outlets[o].owner.val() & self.offering.val()).any();
            self.outputs[o].data.next = self.inputs[0].data.val();
            if self.outlets[o].owner.val().any() {
                for i in 1..PORTS {
                    if self.outlets[o].owner.val().get_bit(i) {
                        self.outputs[o].data.next = self.inputs[i].data.val();
                    }
                }
            }
            self.last_owner.next = self.outlets[o].owner.val();
            self.outlets[o].beat.next = self.outputs[o].data.val();
            self.outlets[o].leaves.next =
                self.outputs[o].valid.val() && self.outputs[o].ready.val();
        }
    }
}

/// Asks for the output of each packet at one input, or discards the packet if it has none.
#[derive(LogicBlock, SmartDefault)]
struct Inlet<const DATA_BITS: usize, const PORTS: usize> {
    clock: Signal<In, Clock>,
    reset: Signal<In, Bit>,
    /// There is a beat, and no output is lent to this input.
    waiting: Signal<In, Bit>,
    beat: Signal<In, Beat<DATA_BITS>>,
    route: Signal<In, Bits<PORTS>>,
    /// One output, or none.
    wanted: Signal<Out, Bits<PORTS>>,
    discards: Signal<Out, Bit>,
    discarding: DFF<Bit>,
}

impl<const DATA_BITS: usize, const PORTS: usize> Logic for Inlet<DATA_BITS, PORTS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, discarding);
        self.discards.next = self.discarding.q.val();
        self.wanted.next = 0.into();
        if self.waiting.val() {
            if self.discarding.q.val() {
                self.discarding.d.next = !self.beat.val().last;
            } else {
                self.wanted.next = self.route.val();
                self.discarding.d.next = !self.route.val().any();
            }
        }
        if self.reset.val() {
            self.discarding.d.next = false;
        }
    }
}

/// Lends one output to each input in turn, from a packet's first beat to its last.
#[derive(LogicBlock, SmartDefault)]
struct Outlet<const DATA_BITS: usize, const PORTS: usize> {
    clock: Signal<In, Clock>,
    reset: Signal<In, Bit>,
    requests: Signal<In, Bits<PORTS>>,
    /// One input, or none.
    owner: Signal<Out, Bits<PORTS>>,
    beat: Signal<In, Beat<DATA_BITS>>,
    leaves: Signal<In, Bit>,
    round_robin: Arbiter<PORTS>,
    lent_to: DFF<Bits<PORTS>>,
}

impl<const DATA_BITS: usize, const PORTS: usize> Logic for Outlet<DATA_BITS, PORTS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, lent_to);
        clock!(self, clock, round_robin);
        self.round_robin.reset.next = self.reset.val();
        self.round_robin.requests.next = self.requests.val();
        self.round_robin.taken.next = !self.lent_to.q.val().any();
        self.owner.next = self.lent_to.q.val();
        if !self.lent_to.q.val().any() {
            self.lent_to.d.next = self.round_robin.grant.val();
        }
        if self.reset.val() || (self.leaves.val() && self.beat.val().last) {
            self.lent_to.d.next = 0.into();
        }
    }
}
