use crate::cells::{BeatSink, BeatSource, constant, each};
use crate::records::CollectiveHeader;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Sends each result to its members, or to its root alone. Each port takes a beat in its own time,
/// and the next is shown when all have.
#[derive(LogicBlock, SmartDefault)]
pub struct Multicast<const W: usize, const P: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub results: BeatSink<W>,
    #[default(each())]
    pub outputs: [BeatSource<W>; P],
    targets: DFF<Bits<P>>,
    /// `targets` are those of the present packet.
    routed: DFF<Bit>,
    /// The targets that lack the present beat.
    owed: DFF<Bits<P>>,
    still_owed: Signal<Local, Bits<P>>,
    addressed: Signal<Local, Bits<P>>,
    data: Signal<Local, Bits<W>>,
    header: Signal<Local, CollectiveHeader>,
    #[default(constant(1))]
    port_zero: Constant<Bits<P>>,
}

impl<const W: usize, const P: usize> Logic for Multicast<W, P> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, targets, routed, owed);
        self.data.next = self.results.data.val().data;
        self.header.next = bit_cast::<256, 64>(self.data.val().get_bits::<64>(0)).into();
        self.addressed.next = self.port_zero.val() << self.header.val().root;
        if self.header.val().everyone {
            self.addressed.next = bit_cast::<P, 16>(self.header.val().members);
        }

        self.still_owed.next = self.owed.q.val();
        for p in 0..P {
            self.outputs[p].valid.next = self.results.valid.val() && self.owed.q.val().get_bit(p);
            self.outputs[p].data.next = self.results.data.val();
            if self.outputs[p].ready.val() {
                self.still_owed.next = self.still_owed.val().replace_bit(p, false);
            }
        }
        self.results.ready.next = self.routed.q.val() && !self.still_owed.val().any();

        if self.results.valid.val() {
            self.owed.d.next = self.still_owed.val();
            if !self.routed.q.val() {
                self.routed.d.next = true;
                self.targets.d.next = self.addressed.val();
                self.owed.d.next = self.addressed.val();
            } else if self.results.ready.val() && self.results.data.val().last {
                self.routed.d.next = false;
            } else if self.results.ready.val() {
                self.owed.d.next = self.targets.q.val();
            }
        }
        if self.reset.val() {
            self.routed.d.next = false;
            self.owed.d.next = 0.into();
        }
    }
}
