use super::aggregator::Aggregator;
use super::crossbar::Crossbar;
use super::egress::Egress;
use super::ingress::Ingress;
use super::{CHANNELS, COLLECTIVE};
use crate::cells::{BeatSource, constant, each};
use crate::link::{LinkIn, LinkOut};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The longest that anything moves unseen: a beat on its way from port to port.
const HIDDEN_CYCLES: usize = 5;

/// A switch with `P` ports of `W` bits. `P` is 2, 4, 8 or 16.
#[derive(LogicBlock, SmartDefault)]
pub struct Switch<const W: usize, const P: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub s_axis: [LinkIn<W>; P],
    #[default(each())]
    pub m_axis: [LinkOut<W>; P],
    /// Nothing will change until a beat or a credit comes in, so the clock may stop till then.
    pub idle: Signal<Out, Bit>,
    #[default(each())]
    ingress: [Ingress<W>; P],
    crossbars: [Crossbar<W, P>; COLLECTIVE],
    aggregator: Aggregator<W, P>,
    #[default(each())]
    egress: [Egress<W>; P],
    until_idle: DFF<Bits<3>>,
    stirring: Signal<Local, Bit>,
    #[default(constant(HIDDEN_CYCLES))]
    hidden_cycles: Constant<Bits<3>>,
}

impl<const W: usize, const P: usize> Logic for Switch<W, P> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, until_idle);
        clock!(self, clock, aggregator);
        self.aggregator.reset.next = self.reset.val();
        for c in 0..COLLECTIVE {
            self.crossbars[c].clock.next = self.clock.val();
            self.crossbars[c].reset.next = self.reset.val();
        }

        for p in 0..P {
            self.ingress[p].clock.next = self.clock.val();
            self.ingress[p].reset.next = self.reset.val();
            self.egress[p].clock.next = self.clock.val();
            self.egress[p].reset.next = self.reset.val();
            LinkIn::<W>::link(&mut self.s_axis[p], &mut self.ingress[p].link);
            LinkOut::<W>::link(&mut self.m_axis[p], &mut self.egress[p].link);
            self.egress[p].refunded.next = self.s_axis[p].credit.val();
            self.egress[p].freed.next = self.ingress[p].freed.val();
            for c in 0..COLLECTIVE {
                BeatSource::<W>::join(
                    &mut self.ingress[p].channels[c],
                    &mut self.crossbars[c].inputs[p],
                );
                BeatSource::<W>::join(
                    &mut self.crossbars[c].outputs[p],
                    &mut self.egress[p].channels[c],
                );
            }
            for c in COLLECTIVE..CHANNELS {
                BeatSource::<W>::join(
                    &mut self.ingress[p].channels[c],
                    &mut self.aggregator.inputs[p],
                );
                BeatSource::<W>::join(
                    &mut self.aggregator.outputs[p],
                    &mut self.egress[p].channels[c],
                );
            }
        }

        self.stirring.next = self.aggregator.busy.val();
        for p in 0..P {
            self.stirring.next = self.stirring.val()
                || self.s_axis[p].tvalid.val()
                || self.s_axis[p].credit.val().any()
                || self.m_axis[p].tvalid.val()
                || self.m_axis[p].credit.val().any();
        }
        self.idle.next = !self.until_idle.q.val().any();
        if self.reset.val() {
            self.until_idle.d.next = 0.into();
        } else if self.stirring.val() {
            self.until_idle.d.next = self.hidden_cycles.val();
        } else if !self.idle.val() {
            self.until_idle.d.next = self.until_idle.q.val() - 1;
        }
    }
}
