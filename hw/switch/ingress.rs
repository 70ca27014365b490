use super::Load;
use super::selector::Selector;
use crate::cells::{Beat, BeatSink, BeatSource, constant, each};
use matchwire_spec::LANES;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Gives each of one port's routed buffers to the crossbar of the lane that its packets step up
/// to, and says which output each asks for.
#[derive(LogicBlock, SmartDefault)]
pub struct Ingress<
    const DATA_BITS: usize,
    const PORTS: usize,
    const CROSSBAR_PORTS: usize,
    const CROSSBARS: usize,
    const LABEL_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub step: Signal<In, Bits<2>>,
    pub loads: [Signal<In, Load<PORTS>>; LANES],
    #[default(each())]
    pub buffers: [BeatSink<DATA_BITS>; CROSSBARS],
    #[default(each())]
    pub labels: [Signal<In, Bits<LABEL_BITS>>; CROSSBARS],
    #[default(each())]
    pub crossbars: [BeatSource<DATA_BITS>; CROSSBARS],
    #[default(each())]
    pub routes: [Signal<Out, Bits<CROSSBAR_PORTS>>; CROSSBARS],
    /// By lane, whether the crossbar for `Data` has lent it an output.
    pub connected: Signal<In, Bits<LANES>>,
    /// Some buffer shows a beat.
    pub holding: Signal<Out, Bit>,
    #[default((0..CROSSBARS / 3).map(|_| Selector::default()).collect())]
    selectors: Vec<Selector<PORTS>>,
    /// As the crossbars have them.
    #[default(each())]
    valid: [Signal<Local, Bit>; CROSSBARS],
    #[default(each())]
    stepped: [Signal<Local, Bits<LABEL_BITS>>; CROSSBARS],
    label: Signal<Local, Bits<LABEL_BITS>>,
    data_label: Signal<Local, Bits<LABEL_BITS>>,
    beat: Signal<Local, Beat<DATA_BITS>>,
    choice: Signal<Local, Bits<PORTS>>,
    #[default(constant(1))]
    port_zero: Constant<Bits<CROSSBAR_PORTS>>,
}

impl<
    const DATA_BITS: usize,
    const PORTS: usize,
    const CROSSBAR_PORTS: usize,
    const CROSSBARS: usize,
    const LABEL_BITS: usize,
> Logic for Ingress<DATA_BITS, PORTS, CROSSBAR_PORTS, CROSSBARS, LABEL_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        self.holding.next = false;
        for c in 0..CROSSBARS {
            self.holding.next = self.holding.val() || self.buffers[c].valid.val();
            self.valid[c].next = self.buffers[c].valid.val() && (self.step.val() == 0);
            self.crossbars[c].data.next = self.buffers[c].data.val();
            self.stepped[c].next = self.labels[c].val();
        }
        for c in 3..CROSSBARS {
            if self.step.val() == 1 {
                self.valid[c].next = self.buffers[c - 3].valid.val();
                self.crossbars[c].data.next = self.buffers[c - 3].data.val();
                self.stepped[c].next = self.labels[c - 3].val();
            }
        }
        for c in 6..CROSSBARS {
            if self.step.val() == 2 {
                self.valid[c].next = self.buffers[c - 6].valid.val();
                self.crossbars[c].data.next = self.buffers[c - 6].data.val();
                self.stepped[c].next = self.labels[c - 6].val();
            }
        }

        // What steps past the last lane is discarded.
        for c in 0..CROSSBARS {
            self.buffers[c].ready.next = self.crossbars[c].ready.val() || (self.step.val() != 0);
        }
        for c in 3..CROSSBARS {
            if self.step.val() == 1 {
                self.buffers[c - 3].ready.next = self.crossbars[c].ready.val();
            }
        }
        for c in 6..CROSSBARS {
            if self.step.val() == 2 {
                self.buffers[c - 6].ready.next = self.crossbars[c].ready.val();
            }
        }

        for c in 0..CROSSBARS {
            self.label.next = self.stepped[c].val();
            self.crossbars[c].valid.next = self.valid[c].val();
            self.routes[c].next = self.port_zero.val() << self.label.val().get_bits::<7>(0);
        }
        for l in 0..(CROSSBARS / 3) {
            self.selectors[l].clock.next = self.clock.val();
            self.selectors[l].reset.next = self.reset.val();
            self.selectors[l].load.next = self.loads[l].val();
            self.selectors[l].connected.next = self.connected.val().get_bit(l);
            self.selectors[l].valid.next = self.valid[3 * l + 2].val();
            self.data_label.next = self.stepped[3 * l + 2].val();
            self.selectors[l].label.next = bit_cast::<135, LABEL_BITS>(self.data_label.val());
            self.beat.next = self.crossbars[3 * l + 2].data.val();
            self.selectors[l].last.next = self.beat.val().last;
            self.selectors[l].taken.next =
                self.valid[3 * l + 2].val() && self.crossbars[3 * l + 2].ready.val();
        }
        for l in 0..(CROSSBARS / 3) {
            self.choice.next = self.selectors[l].choice.val();
            if self.selectors[l].chooses.val() {
                self.crossbars[3 * l + 2].valid.next = self.choice.val().any();
                self.routes[3 * l + 2].next = bit_cast::<CROSSBAR_PORTS, PORTS>(self.choice.val());
            }
        }
    }
}
