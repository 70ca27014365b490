use super::COLLECTIVE;
use super::crossbar::Crossbar;
use super::manager::{Manage, Manager};
use super::routes::Routes;
use crate::aggregation::Aggregator;
use crate::cells::{BeatSource, constant, each};
use crate::link::{CHANNELS, LinkIn, LinkOut, Port};
use matchwire_spec::{Preset, SwitchRegister};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The longest that anything moves unseen: a beat on its way from port to port.
const HIDDEN_CYCLES: usize = 5;

/// The whole switch: a link at each port, a crossbar for each virtual channel, and the trees.
#[derive(LogicBlock, SmartDefault)]
pub struct Switch<
    // The width of a beat.
    const DATA_BITS: usize,
    // 2, 4, 8 or 16.
    const PORTS: usize,
    // One more, for the switch's own manager.
    const CROSSBAR_PORTS: usize,
    // Aggregation trees.
    const TREES: usize,
    // Packets that a card may have in one tree.
    const TREE_CREDITS: usize,
    // log2 of the beats that a port keeps for its trees.
    const TREE_ROW_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub s_axis: [LinkIn<DATA_BITS>; PORTS],
    #[default(each())]
    pub m_axis: [LinkOut<DATA_BITS>; PORTS],
    pub manage: Manage,
    /// Nothing will change until an input is valid, so the clock may stop till then.
    pub idle: Signal<Out, Bit>,
    #[default(each())]
    ports: [Port<DATA_BITS, CHANNELS>; PORTS],
    #[default(each())]
    routes: [Routes<DATA_BITS>; PORTS],
    /// The last port of the first is the manager's. That of the others leads nowhere.
    crossbars: [Crossbar<DATA_BITS, CROSSBAR_PORTS>; COLLECTIVE],
    manager: Manager<DATA_BITS, CROSSBAR_PORTS>,
    aggregator: Aggregator<DATA_BITS, PORTS, TREES, TREE_CREDITS, TREE_ROW_BITS>,
    until_idle: DFF<Bits<3>>,
    moving: Signal<Local, Bit>,
    #[default(constant(1))]
    port_zero: Constant<Bits<CROSSBAR_PORTS>>,
    #[default(constant(SwitchRegister::Tree as usize))]
    tree_register: Constant<Bits<16>>,
    #[default(constant(HIDDEN_CYCLES))]
    hidden_cycles: Constant<Bits<3>>,
    /// If not, nothing reads the aggregator, and so synthesis leaves it out.
    #[default(Constant::new(true))]
    pub has_trees: Constant<Bit>,
}

impl<
    const DATA_BITS: usize,
    const PORTS: usize,
    const CROSSBAR_PORTS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_ROW_BITS: usize,
> Switch<DATA_BITS, PORTS, CROSSBAR_PORTS, TREES, TREE_CREDITS, TREE_ROW_BITS>
{
    pub fn new(preset: Preset) -> Self {
        Self { aggregator: Aggregator::new(preset), ..Self::default() }
    }
}

impl<
    const DATA_BITS: usize,
    const PORTS: usize,
    const CROSSBAR_PORTS: usize,
    const TREES: usize,
    const TREE_CREDITS: usize,
    const TREE_ROW_BITS: usize,
> Logic for Switch<DATA_BITS, PORTS, CROSSBAR_PORTS, TREES, TREE_CREDITS, TREE_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, until_idle);
        clock!(self, clock, manager, aggregator);
        self.manager.reset.next = self.reset.val();
        self.aggregator.reset.next = self.reset.val();
        for c in 0..COLLECTIVE {
            self.crossbars[c].clock.next = self.clock.val();
            self.crossbars[c].reset.next = self.reset.val();
        }

        for p in 0..PORTS {
            self.ports[p].clock.next = self.clock.val();
            self.ports[p].reset.next = self.reset.val();
            LinkIn::<DATA_BITS>::link(&mut self.s_axis[p], &mut self.ports[p].rx);
            LinkOut::<DATA_BITS>::link(&mut self.m_axis[p], &mut self.ports[p].tx);
            self.routes[p].clock.next = self.clock.val();
            self.routes[p].reset.next = self.reset.val();
            self.routes[p].store.next = self.manager.store.val();
            self.routes[p].data.next = self.s_axis[p].tdata.val();
            self.ports[p].label.next = self.routes[p].port.val();
            for c in 0..COLLECTIVE {
                BeatSource::<DATA_BITS>::join(
                    &mut self.ports[p].channels[c],
                    &mut self.crossbars[c].inputs[p],
                );
                self.crossbars[c].routes[p].next =
                    self.port_zero.val() << self.ports[p].labels[c].val();
                BeatSource::<DATA_BITS>::join(
                    &mut self.crossbars[c].outputs[p],
                    &mut self.ports[p].sources[c],
                );
            }
            for c in COLLECTIVE..CHANNELS {
                BeatSource::<DATA_BITS>::join(
                    &mut self.ports[p].channels[c],
                    &mut self.aggregator.inputs[p],
                );
                BeatSource::<DATA_BITS>::join(
                    &mut self.aggregator.outputs[p],
                    &mut self.ports[p].sources[c],
                );
                if !self.has_trees.val() {
                    self.ports[p].channels[c].ready.next = true;
                    self.ports[p].sources[c].valid.next = false;
                    self.ports[p].sources[c].data.next = 0.into();
                }
            }
            for c in 0..CHANNELS {
                self.ports[p].source_channels[c].next = c.to_bits();
            }
        }

        Manage::link(&mut self.manage, &mut self.manager.pins);
        self.aggregator.stored.next = self.manager.store.val().value;
        self.aggregator.storing.next = false;
        self.manager.loaded.next = 0.into();
        if self.manager.store.val().register == self.tree_register.val() {
            self.aggregator.storing.next = self.manager.store.val().valid;
            if self.has_trees.val() && self.aggregator.granted.val() {
                self.manager.loaded.next = 1.into();
            }
        }
        // An index can name only loop variables, so a loop of one turn gives the constant a name.
        for own in PORTS..CROSSBAR_PORTS {
            BeatSource::<DATA_BITS>::join(
                &mut self.crossbars[0].outputs[own],
                &mut self.manager.requests,
            );
            BeatSource::<DATA_BITS>::join(
                &mut self.manager.answers,
                &mut self.crossbars[0].inputs[own],
            );
            self.manager.requester.next = self.crossbars[0].last_owner.val();
            self.crossbars[0].routes[own].next = self.manager.answered.val();
            for c in 1..COLLECTIVE {
                self.crossbars[c].outputs[own].ready.next = true;
                self.crossbars[c].inputs[own].valid.next = false;
                self.crossbars[c].inputs[own].data.next = 0.into();
                self.crossbars[c].routes[own].next = 0.into();
            }
        }

        self.moving.next =
            (self.has_trees.val() && self.aggregator.busy.val()) || self.manager.busy.val();
        self.idle.next = !self.until_idle.q.val().any() && !self.manager.busy.val();
        for p in 0..PORTS {
            self.moving.next = self.moving.val() || self.ports[p].moving.val();
            self.idle.next = self.idle.val() && !self.ports[p].busy.val();
        }
        if self.reset.val() {
            self.until_idle.d.next = 0.into();
        } else if self.moving.val() {
            self.until_idle.d.next = self.hidden_cycles.val();
        } else if self.until_idle.q.val().any() {
            self.until_idle.d.next = self.until_idle.q.val() - 1;
        }
    }
}
