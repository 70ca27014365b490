use super::{AnyLabel, Load, PortNumber};
use crate::cells::{Arbiter, constant};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Chooses the output for the `Data` packet at the front of one lane, by the outputs' load. It
/// takes a cycle, and goes on choosing until the packet has an output.
#[derive(LogicBlock, SmartDefault)]
pub struct Selector<const PORTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub load: Signal<In, Load<PORTS>>,
    /// The lane shows a beat, which has this label and may be a packet's last.
    pub valid: Signal<In, Bit>,
    pub label: Signal<In, AnyLabel>,
    pub last: Signal<In, Bit>,
    pub taken: Signal<In, Bit>,
    /// The crossbar has lent it an output.
    pub connected: Signal<In, Bit>,
    /// The beat starts a packet that has choices, and so goes by `choice`.
    pub chooses: Signal<Out, Bit>,
    /// One port, or none as yet.
    pub choice: Signal<Out, Bits<PORTS>>,
    round_robin: Arbiter<PORTS>,
    chosen: DFF<Bits<PORTS>>,
    /// That of the last such packet's route.
    last_port: DFF<PortNumber>,
    mid_packet: DFF<Bit>,
    port: Signal<Local, PortNumber>,
    usual: Signal<Local, Bits<PORTS>>,
    sets: Signal<Local, AnyLabel>,
    choices: Signal<Local, Bits<PORTS>>,
    detours: Signal<Local, Bits<PORTS>>,
    best: Signal<Local, Bits<PORTS>>,
    #[default(constant(PORTS))]
    width: Constant<Bits<8>>,
    #[default(constant(1))]
    port_zero: Constant<Bits<PORTS>>,
}

impl<const PORTS: usize> Logic for Selector<PORTS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, chosen, last_port, mid_packet);
        clock!(self, clock, round_robin);
        self.round_robin.reset.next = self.reset.val();
        self.choices.next = self.label.val().get_bits::<PORTS>(7);
        self.chooses.next =
            self.valid.val() && !self.mid_packet.q.val() && self.choices.val().any();
        self.choice.next = self.chosen.q.val();

        self.sets.next = self.label.val() >> self.width.val();
        self.detours.next = self.sets.val().get_bits::<PORTS>(7) & self.load.val().calm;
        self.port.next = self.label.val().get_bits::<7>(0);
        self.usual.next = self.port_zero.val() << self.port.val();
        self.best.next = 0.into();
        if self.connected.val() {
            self.best.next = self.chosen.q.val();
        } else if self.chooses.val() {
            self.best.next = self.choices.val();
            if self.detours.val().any() && !(self.choices.val() & self.load.val().calm).any() {
                self.best.next = self.detours.val();
            }
            if (self.best.val() & self.load.val().roomy).any() {
                self.best.next = self.best.val() & self.load.val().roomy;
            }
            if (self.best.val() & self.load.val().unlent).any() {
                self.best.next = self.best.val() & self.load.val().unlent;
            }
            if (self.best.val() & self.load.val().unused).any() {
                self.best.next = self.best.val() & self.load.val().unused;
            }
            // Flows that start together would otherwise choose alike, and stay in step.
            if (self.port.val() != self.last_port.q.val())
                && (self.best.val() & self.usual.val()).any()
            {
                self.best.next = self.usual.val();
            }
        }
        self.round_robin.requests.next = self.best.val();
        self.round_robin.taken.next = self.taken.val();
        self.chosen.d.next = self.round_robin.grant.val();

        if self.valid.val() && self.taken.val() {
            self.chosen.d.next = 0.into();
            self.mid_packet.d.next = !self.last.val();
            if self.chooses.val() {
                self.last_port.d.next = self.port.val();
            }
        }
        if self.reset.val() {
            self.chosen.d.next = 0.into();
            self.last_port.d.next = 127.into();
            self.mid_packet.d.next = false;
        }
    }
}
