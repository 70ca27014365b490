//! The AXI4 manager port, and its channels as streams.

use crate::cells::bundle;
use crate::records::Address;
use rust_hdl_core::prelude::*;

bundle! {
    /// An incrementing burst of whole beats, on either address channel.
    pub struct Burst {
        address: Address,
        more_beats: Bits<8>,
        id: Bits<8>,
    }

    pub struct ReadData<const W: usize> {
        data: Bits<W>,
        id: Bits<8>,
        last: bool,
    }

    pub struct WriteData<const W: usize, const B: usize> {
        data: Bits<W>,
        strobes: Bits<B>,
        last: bool,
    }
}

/// `W` bits of data, and so `B` = `W / 8` strobes.
#[derive(Clone, Debug, Default, LogicInterface)]
pub struct AxiManager<const W: usize, const B: usize> {
    pub awvalid: Signal<Out, Bit>,
    pub awready: Signal<In, Bit>,
    pub awid: Signal<Out, Bits<8>>,
    pub awaddr: Signal<Out, Address>,
    pub awlen: Signal<Out, Bits<8>>,
    pub awsize: Signal<Out, Bits<3>>,
    pub awburst: Signal<Out, Bits<2>>,
    pub wvalid: Signal<Out, Bit>,
    pub wready: Signal<In, Bit>,
    pub wdata: Signal<Out, Bits<W>>,
    pub wstrb: Signal<Out, Bits<B>>,
    pub wlast: Signal<Out, Bit>,
    pub bvalid: Signal<In, Bit>,
    pub bready: Signal<Out, Bit>,
    pub bid: Signal<In, Bits<8>>,
    pub bresp: Signal<In, Bits<2>>,
    pub arvalid: Signal<Out, Bit>,
    pub arready: Signal<In, Bit>,
    pub arid: Signal<Out, Bits<8>>,
    pub araddr: Signal<Out, Address>,
    pub arlen: Signal<Out, Bits<8>>,
    pub arsize: Signal<Out, Bits<3>>,
    pub arburst: Signal<Out, Bits<2>>,
    pub rvalid: Signal<In, Bit>,
    pub rready: Signal<Out, Bit>,
    pub rid: Signal<In, Bits<8>>,
    pub rdata: Signal<In, Bits<W>>,
    pub rresp: Signal<In, Bits<2>>,
    pub rlast: Signal<In, Bit>,
}
