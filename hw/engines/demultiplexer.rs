use super::{ENGINES, PacketSink, PacketSource};
use crate::cells::{constant, each};
use crate::records::PacketHead;
use matchwire_spec::{PacketKind, VirtualChannel};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Gives each packet of one virtual channel to the engine that takes its kind, within the cycle.
/// It drops one whose kind has no name, or belongs on another channel.
#[derive(LogicBlock, SmartDefault)]
pub struct Demultiplexer<const DATA_BITS: usize> {
    pub packets: PacketSink<DATA_BITS>,
    #[default(each())]
    pub engines: [PacketSource<DATA_BITS>; ENGINES],
    /// For each engine, a bit for each kind that it takes from this channel.
    #[default(std::array::from_fn(|_| constant(0)))]
    kinds: [Constant<Bits<16>>; ENGINES],
    head: Signal<Local, PacketHead>,
    kind: Signal<Local, Bits<4>>,
}

impl<const DATA_BITS: usize> Demultiplexer<DATA_BITS> {
    pub fn new(channel: VirtualChannel) -> Self {
        let kinds_of = |engine: usize| {
            let is_own =
                |kind: &&PacketKind| kind.channel() == channel && kind.engine() as usize == engine;
            constant(PacketKind::ALL.iter().filter(is_own).map(|&kind| 1 << kind as u8).sum())
        };
        Self { kinds: std::array::from_fn(kinds_of), ..Self::default() }
    }
}

impl<const DATA_BITS: usize> Logic for Demultiplexer<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        self.head.next = self.packets.header.data.val().into();
        self.kind.next = self.head.val().kind.into();
        self.packets.header.ready.next = true;
        self.packets.payload.ready.next = true;
        for e in 0..ENGINES {
            self.engines[e].header.data.next = self.packets.header.data.val();
            self.engines[e].payload.data.next = self.packets.payload.data.val();
            self.engines[e].header.valid.next = false;
            self.engines[e].payload.valid.next = false;
            if self.kinds[e].val().get_bit(self.kind.val().index()) {
                self.engines[e].header.valid.next = self.packets.header.valid.val();
                self.engines[e].payload.valid.next = self.packets.payload.valid.val();
                self.packets.header.ready.next = self.engines[e].header.ready.val();
                self.packets.payload.ready.next = self.engines[e].payload.ready.val();
            }
        }
    }
}
