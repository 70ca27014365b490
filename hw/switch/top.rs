use super::crossbar::Crossbar;
use super::egress::Egress;
use super::ingress::Ingress;
use super::loads::Loads;
use super::management::Management;
use super::manager::Manage;
use super::routes::{Routes, RowWriter};
use crate::aggregation::Aggregator;
use crate::cells::{BeatSource, constant, each};
use crate::link::{CHANNELS, LinkIn, LinkOut, Port};
use crate::records::Extension;
use matchwire_spec::{LANES, Preset, ROUTED_CHANNELS, SwitchRegister, VirtualChannel};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The longest that anything moves unseen: a beat on its way from port to port. With lanes, it may
/// also wait a cycle for its choice, two in a queue and one for its lane's turn.
const HIDDEN_CYCLES: usize = 5;
const HIDDEN_CYCLES_WITH_LANES: usize = 9;

/// The whole switch: a link at each port, a crossbar for each lane of each routed channel, and the trees.
#[derive(LogicBlock, SmartDefault)]
pub struct Switch<
    // The width of a beat.
    const DATA_BITS: usize,
    // A power of two from 2 to 64.
    const PORTS: usize,
    // One more, for the switch's own manager.
    const CROSSBAR_PORTS: usize,
    // Aggregation trees.
    const TREES: usize,
    // Packets that a card may have in one tree.
    const TREE_CREDITS: usize,
    // log2 of the beats that a port keeps for its trees.
    const TREE_ROW_BITS: usize,
    // Three for each lane.
    const CROSSBARS: usize,
    // One more, for `Collective`.
    const BUFFERS: usize,
    // A route: its port, and with lanes two sets of ports.
    const LABEL_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub s_axis: [LinkIn<DATA_BITS>; PORTS],
    #[default(each())]
    pub m_axis: [LinkOut<DATA_BITS>; PORTS],
    /// They go with each transfer of a port that has lanes. Any other port's input must be zero.
    #[default(each())]
    pub s_extension: [Signal<In, Extension>; PORTS],
    #[default(each())]
    pub m_extension: [Signal<Out, Extension>; PORTS],
    pub manage: Manage,
    /// Nothing will change until an input is valid, so the clock may stop till then.
    pub idle: Signal<Out, Bit>,
    #[default(each())]
    ports: [Port<DATA_BITS, CHANNELS, BUFFERS, LABEL_BITS>; PORTS],
    #[default(each())]
    routes: [Routes<DATA_BITS, LABEL_BITS>; PORTS],
    row_writer: RowWriter<PORTS, LABEL_BITS>,
    #[default(each())]
    ingresses: [Ingress<DATA_BITS, PORTS, CROSSBAR_PORTS, CROSSBARS, LABEL_BITS>; PORTS],
    /// The last port of those for `Match` is the manager's. That of the others leads nowhere.
    #[default(each())]
    crossbars: [Crossbar<DATA_BITS, CROSSBAR_PORTS>; CROSSBARS],
    #[default(each())]
    egresses: [Egress<DATA_BITS, CROSSBARS>; PORTS],
    loads: Loads<PORTS, CROSSBARS>,
    manager: Management<DATA_BITS, PORTS, CROSSBAR_PORTS, CROSSBARS>,
    aggregator: Aggregator<DATA_BITS, PORTS, TREES, TREE_CREDITS, TREE_ROW_BITS>,
    until_idle: DFF<Bits<4>>,
    moving: Signal<Local, Bit>,
    outputs: Signal<Local, Bits<CROSSBAR_PORTS>>,
    inputs: Signal<Local, Bits<CROSSBAR_PORTS>>,
    queued: Signal<Local, Bits<PORTS>>,
    crowded: Signal<Local, Bits<PORTS>>,
    lanes: Signal<Local, Bits<LANES>>,
    is_holding: Signal<Local, Bit>,
    is_hearing: Signal<Local, Bit>,
    #[default(constant(VirtualChannel::Collective as usize))]
    collective: Constant<Bits<4>>,
    #[default(constant(SwitchRegister::Tree as usize))]
    tree_register: Constant<Bits<16>>,
    #[default(constant(if CROSSBARS > ROUTED_CHANNELS { HIDDEN_CYCLES_WITH_LANES } else { HIDDEN_CYCLES }))]
    hidden_cycles: Constant<Bits<4>>,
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
    const CROSSBARS: usize,
    const BUFFERS: usize,
    const LABEL_BITS: usize,
>
    Switch<
        DATA_BITS,
        PORTS,
        CROSSBAR_PORTS,
        TREES,
        TREE_CREDITS,
        TREE_ROW_BITS,
        CROSSBARS,
        BUFFERS,
        LABEL_BITS,
    >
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
    const CROSSBARS: usize,
    const BUFFERS: usize,
    const LABEL_BITS: usize,
> Logic
    for Switch<
        DATA_BITS,
        PORTS,
        CROSSBAR_PORTS,
        TREES,
        TREE_CREDITS,
        TREE_ROW_BITS,
        CROSSBARS,
        BUFFERS,
        LABEL_BITS,
    >
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, until_idle);
        clock!(self, clock, manager, aggregator, row_writer, loads);
        self.manager.reset.next = self.reset.val();
        self.aggregator.reset.next = self.reset.val();
        self.row_writer.reset.next = self.reset.val();
        self.row_writer.store.next = self.manager.store.val();
        self.loads.reset.next = self.reset.val();
        self.loads.onward.next = self.manager.onward.val();
        for c in 0..CROSSBARS {
            self.crossbars[c].clock.next = self.clock.val();
            self.crossbars[c].reset.next = self.reset.val();
            self.outputs.next = self.crossbars[c].lent.val();
            self.loads.lent[c].next = bit_cast::<PORTS, CROSSBAR_PORTS>(self.outputs.val());
        }
        self.loads.asked.next = bit_cast::<PORTS, CROSSBAR_PORTS>(self.crossbars[2].asked.val());
        self.queued.next = 0.into();
        self.crowded.next = 0.into();
        for p in 0..PORTS {
            self.queued.next = self.queued.val().replace_bit(p, self.egresses[p].queued.val());
            self.crowded.next = self.crowded.val().replace_bit(p, self.egresses[p].crowded.val());
        }
        self.loads.queued.next = self.queued.val();
        self.loads.crowded.next = self.crowded.val();

        for p in 0..PORTS {
            self.ports[p].clock.next = self.clock.val();
            self.ports[p].reset.next = self.reset.val();
            LinkIn::<DATA_BITS>::link(&mut self.s_axis[p], &mut self.ports[p].rx);
            LinkOut::<DATA_BITS>::link(&mut self.m_axis[p], &mut self.ports[p].tx);
            self.ports[p].rx_extension.next = self.s_extension[p].val();
            self.m_extension[p].next = self.ports[p].tx_extension.val();
            self.routes[p].clock.next = self.clock.val();
            self.routes[p].reset.next = self.reset.val();
            self.routes[p].store.next = self.manager.store.val();
            self.routes[p].row.next = self.row_writer.row.val();
            self.routes[p].data.next = self.s_axis[p].tdata.val();
            self.ports[p].label.next = self.routes[p].label.val();

            self.ingresses[p].clock.next = self.clock.val();
            self.ingresses[p].reset.next = self.reset.val();
            self.ingresses[p].step.next = self.manager.steps[p].val();
            self.loads.roomy[p].next = self.ports[p].roomy.val();
            for l in 0..LANES {
                self.ingresses[p].loads[l].next = self.loads.loads[l].val();
            }
            self.lanes.next = 0.into();
            for l in 0..(CROSSBARS / 3) {
                self.inputs.next = self.crossbars[3 * l + 2].connected.val();
                self.lanes.next = self.lanes.val().replace_bit(l, self.inputs.val().get_bit(p));
            }
            self.ingresses[p].connected.next = self.lanes.val();
            for c in 0..CROSSBARS {
                BeatSource::<DATA_BITS>::join(
                    &mut self.ports[p].channels[c],
                    &mut self.ingresses[p].buffers[c],
                );
                self.ingresses[p].labels[c].next = self.ports[p].labels[c].val();
                BeatSource::<DATA_BITS>::join(
                    &mut self.ingresses[p].crossbars[c],
                    &mut self.crossbars[c].inputs[p],
                );
                self.crossbars[c].routes[p].next = self.ingresses[p].routes[c].val();
                BeatSource::<DATA_BITS>::join(
                    &mut self.crossbars[c].outputs[p],
                    &mut self.egresses[p].crossbars[c],
                );
            }
            self.egresses[p].clock.next = self.clock.val();
            self.egresses[p].reset.next = self.reset.val();
            self.egresses[p].has_lanes.next = self.manager.onward.val().get_bit(p);
            self.egresses[p].solvent.next = self.ports[p].solvent.val();
            for c in 0..ROUTED_CHANNELS {
                BeatSource::<DATA_BITS>::join(
                    &mut self.egresses[p].channels[c],
                    &mut self.ports[p].sources[c],
                );
                self.ports[p].source_buffers[c].next = self.egresses[p].buffers[c].val();
            }

            // An index can name only loop variables, so a loop of one turn gives the constant a name.
            for last in CROSSBARS..BUFFERS {
                BeatSource::<DATA_BITS>::join(
                    &mut self.ports[p].channels[last],
                    &mut self.aggregator.inputs[p],
                );
                BeatSource::<DATA_BITS>::join(
                    &mut self.aggregator.outputs[p],
                    &mut self.ports[p].sources[3],
                );
                self.ports[p].source_buffers[3].next = self.collective.val();
                if !self.has_trees.val() {
                    self.ports[p].channels[last].ready.next = true;
                    self.ports[p].sources[3].valid.next = false;
                    self.ports[p].sources[3].data.next = 0.into();
                }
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
        for l in (CROSSBARS / 3)..LANES {
            self.manager.requests[l].valid.next = false;
            self.manager.requests[l].data.next = 0.into();
            self.manager.requesters[l].next = 0.into();
            self.manager.answers[l].ready.next = false;
        }
        for own in PORTS..CROSSBAR_PORTS {
            for l in 0..(CROSSBARS / 3) {
                BeatSource::<DATA_BITS>::join(
                    &mut self.crossbars[3 * l].outputs[own],
                    &mut self.manager.requests[l],
                );
                BeatSource::<DATA_BITS>::join(
                    &mut self.manager.answers[l],
                    &mut self.crossbars[3 * l].inputs[own],
                );
                self.manager.requesters[l].next = self.crossbars[3 * l].last_owner.val();
                self.crossbars[3 * l].routes[own].next = self.manager.answered.val();
                for c in 1..ROUTED_CHANNELS {
                    self.crossbars[3 * l + c].outputs[own].ready.next = true;
                    self.crossbars[3 * l + c].inputs[own].valid.next = false;
                    self.crossbars[3 * l + c].inputs[own].data.next = 0.into();
                    self.crossbars[3 * l + c].routes[own].next = 0.into();
                }
            }
        }

        self.moving.next =
            (self.has_trees.val() && self.aggregator.busy.val()) || self.manager.busy.val();
        self.idle.next = !self.until_idle.q.val().any() && !self.manager.busy.val();
        self.is_holding.next = false;
        self.is_hearing.next = false;
        for p in 0..PORTS {
            self.moving.next = self.moving.val() || self.ports[p].moving.val();
            self.idle.next = self.idle.val() && !self.ports[p].busy.val();
            self.is_holding.next = self.is_holding.val()
                || self.ingresses[p].holding.val()
                || self.egresses[p].queued.val();
            self.is_hearing.next = self.is_hearing.val()
                || (self.s_axis[p].tvalid.val() && self.manager.onward.val().get_bit(p));
        }
        // A credit may change a choice or a lane's turn, and neither shows at once.
        self.moving.next = self.moving.val() || (self.is_holding.val() && self.is_hearing.val());
        if self.reset.val() {
            self.until_idle.d.next = 0.into();
        } else if self.moving.val() {
            self.until_idle.d.next = self.hidden_cycles.val();
        } else if self.until_idle.q.val().any() {
            self.until_idle.d.next = self.until_idle.q.val() - 1;
        }
    }
}
