use super::manager::{Manage, Manager, Store};
use crate::cells::{BeatSink, BeatSource, PacketMerge, constant, each};
use crate::records::{PortEntry, SwitchRegister};
use matchwire_spec::LANES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Joins the manager to the `Match` crossbar of each lane, and keeps each port's `PortEntry`.
#[derive(LogicBlock, SmartDefault)]
pub struct Management<
    const DATA_BITS: usize,
    const PORTS: usize,
    const CROSSBAR_PORTS: usize,
    const CROSSBARS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub pins: Manage,
    /// By lane. The rest is as the manager has it.
    pub requests: [BeatSink<DATA_BITS>; LANES],
    pub requesters: [Signal<In, Bits<CROSSBAR_PORTS>>; LANES],
    pub answers: [BeatSource<DATA_BITS>; LANES],
    pub answered: Signal<Out, Bits<CROSSBAR_PORTS>>,
    pub store: Signal<Out, Store>,
    pub loaded: Signal<In, Bits<32>>,
    pub busy: Signal<Out, Bit>,
    #[default(each())]
    pub steps: [Signal<Out, Bits<2>>; PORTS],
    /// The ports that have lanes.
    pub onward: Signal<Out, Bits<PORTS>>,
    manager: Manager<DATA_BITS, CROSSBAR_PORTS>,
    merge: PacketMerge<DATA_BITS, LANES>,
    /// Of the manager's request, as one bit.
    lane: DFF<Bits<LANES>>,
    #[default(each())]
    kept_steps: [DFF<Bits<2>>; PORTS],
    kept_onward: DFF<Bits<PORTS>>,
    entry: Signal<Local, PortEntry>,
    port: Signal<Local, Bits<6>>,
    #[default(constant(SwitchRegister::Port as usize))]
    port_register: Constant<Bits<16>>,
    #[default(constant(1))]
    lane_zero: Constant<Bits<LANES>>,
    /// So that synthesis drops all but the manager from a switch with one lane.
    #[default(Constant::new(CROSSBARS > 3))]
    has_lanes: Constant<Bit>,
    #[default(Constant::new(if CROSSBARS > 3 { Bits::mask() } else { 0.into() }))]
    built_onward: Constant<Bits<PORTS>>,
    #[default(Constant::new(if CROSSBARS > 3 { Bits::mask() } else { 0.into() }))]
    built_steps: Constant<Bits<2>>,
}

impl<
    const DATA_BITS: usize,
    const PORTS: usize,
    const CROSSBAR_PORTS: usize,
    const CROSSBARS: usize,
> Logic for Management<DATA_BITS, PORTS, CROSSBAR_PORTS, CROSSBARS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, lane, kept_onward);
        clock!(self, clock, manager, merge);
        self.manager.reset.next = self.reset.val();
        self.merge.reset.next = self.reset.val();
        Manage::link(&mut self.pins, &mut self.manager.pins);
        self.answered.next = self.manager.answered.val();
        self.store.next = self.manager.store.val();
        self.manager.loaded.next = self.loaded.val();
        self.busy.next = self.manager.busy.val();

        BeatSource::<DATA_BITS>::join(&mut self.merge.pop, &mut self.manager.requests);
        self.manager.requester.next = self.requesters[0].val();
        self.manager.answers.ready.next = self.answers[0].ready.val();
        for l in 0..LANES {
            BeatSink::<DATA_BITS>::link(&mut self.requests[l], &mut self.merge.push[l]);
            self.answers[l].valid.next =
                self.manager.answers.valid.val() && self.lane.q.val().get_bit(l);
            self.answers[l].data.next = self.manager.answers.data.val();
            if self.has_lanes.val() && self.merge.push[l].ready.val() {
                self.manager.requester.next = self.requesters[l].val();
                if self.requests[l].valid.val() {
                    self.lane.d.next = self.lane_zero.val() << l.to_bits::<2>();
                }
            }
            if self.has_lanes.val() && self.lane.q.val().get_bit(l) {
                self.manager.answers.ready.next = self.answers[l].ready.val();
            }
        }
        if !self.has_lanes.val() {
            self.manager.requests.valid.next = self.requests[0].valid.val();
            self.manager.requests.data.next = self.requests[0].data.val();
            self.requests[0].ready.next = self.manager.requests.ready.val();
            self.answers[0].valid.next = self.manager.answers.valid.val();
        }

        self.entry.next = bit_cast::<256, 80>(self.manager.store.val().value).into();
        self.port.next = self.entry.val().port;
        self.onward.next = self.kept_onward.q.val() & self.built_onward.val();
        for p in 0..PORTS {
            self.kept_steps[p].clock.next = self.clock.val();
            self.kept_steps[p].d.next = self.kept_steps[p].q.val();
            self.steps[p].next = self.kept_steps[p].q.val() & self.built_steps.val();
            if self.reset.val() {
                self.kept_steps[p].d.next = 0.into();
            } else if self.manager.store.val().valid
                && (self.manager.store.val().register == self.port_register.val())
                && (self.port.val().index() == p)
            {
                self.kept_steps[p].d.next = self.entry.val().step;
                self.kept_onward.d.next =
                    self.kept_onward.q.val().replace_bit(p, self.entry.val().has_lanes);
            }
        }
        if self.reset.val() {
            self.lane.d.next = self.lane_zero.val();
            self.kept_onward.d.next = 0.into();
        }
    }
}
