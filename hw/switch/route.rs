use crate::cells::{Beat, constant};
use crate::records::PacketHead;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Says by which port a packet leaves. Nothing else knows that node n is on port n.
#[derive(LogicBlock, SmartDefault)]
pub struct Route<const W: usize, const P: usize> {
    /// A packet's first beat. A collective's root lies where other packets have their destination.
    pub first: Signal<In, Beat<W>>,
    /// One bit, or none if no port leads there.
    pub port: Signal<Out, Bits<P>>,
    data: Signal<Local, Bits<W>>,
    head: Signal<Local, PacketHead>,
    #[default(constant(1))]
    port_zero: Constant<Bits<P>>,
}

impl<const W: usize, const P: usize> Logic for Route<W, P> {
    #[hdl_gen]
    fn update(&mut self) {
        self.data.next = self.first.val().data;
        self.head.next = bit_cast::<256, 64>(self.data.val().get_bits::<64>(0)).into();
        self.port.next = self.port_zero.val() << self.head.val().destination;
    }
}
