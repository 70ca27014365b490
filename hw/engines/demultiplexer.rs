use super::{ENGINES, PacketSink, PacketSource};
use crate::cells::{constant, each};
use crate::records::{Cookie, DataHeader};
use matchwire_spec::{Engine, HANDLER_COOKIES, PacketKind, VirtualChannel};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Gives each packet of one virtual channel to the engine that takes its kind, within the cycle.
/// It drops one whose kind has no name, or belongs on another channel. The handlers get MPI's
/// reads and data by their cookie.
#[derive(LogicBlock, SmartDefault)]
pub struct Demultiplexer<const DATA_BITS: usize> {
    pub packets: PacketSink<DATA_BITS>,
    #[default(each())]
    pub engines: [PacketSource<DATA_BITS>; ENGINES],
    /// For each engine, a bit for each kind that it takes from this channel.
    #[default(std::array::from_fn(|_| constant(0)))]
    kinds: [Constant<Bits<16>>; ENGINES],
    /// The same for a packet that has one of the `HANDLER_COOKIES`.
    #[default(std::array::from_fn(|_| constant(0)))]
    handled_kinds: [Constant<Bits<16>>; ENGINES],
    #[default(constant(HANDLER_COOKIES as usize >> 4))]
    handler_cookies: Constant<Bits<20>>,
    /// An `RdmaReadHeader` has its cookie in the same place.
    head: Signal<Local, DataHeader>,
    cookie: Signal<Local, Cookie>,
    is_handled: Signal<Local, Bit>,
    kind: Signal<Local, Bits<4>>,
}

impl<const DATA_BITS: usize> Demultiplexer<DATA_BITS> {
    pub fn new(channel: VirtualChannel, has_handlers: bool) -> Self {
        let kinds = |is_handled: bool| {
            let taker = |kind: PacketKind| match kind {
                PacketKind::RdmaRead | PacketKind::Data if is_handled => Engine::Handlers,
                _ => kind.engine(),
            };
            std::array::from_fn(|engine| {
                let is_own = |kind: &&PacketKind| {
                    kind.channel() == channel && taker(**kind) as usize == engine
                };
                constant(PacketKind::ALL.iter().filter(is_own).map(|&kind| 1 << kind as u8).sum())
            })
        };
        Self { kinds: kinds(false), handled_kinds: kinds(has_handlers), ..Self::default() }
    }
}

impl<const DATA_BITS: usize> Logic for Demultiplexer<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        self.head.next = self.packets.header.data.val().into();
        self.kind.next = self.head.val().kind.into();
        self.cookie.next = self.head.val().cookie;
        self.is_handled.next = self.cookie.val().get_bits::<20>(4) == self.handler_cookies.val();
        self.packets.header.ready.next = true;
        self.packets.payload.ready.next = true;
        for e in 0..ENGINES {
            self.engines[e].header.data.next = self.packets.header.data.val();
            self.engines[e].payload.data.next = self.packets.payload.data.val();
            self.engines[e].header.valid.next = false;
            self.engines[e].payload.valid.next = false;
            if (self.is_handled.val()
                && self.handled_kinds[e].val().get_bit(self.kind.val().index()))
                || (!self.is_handled.val() && self.kinds[e].val().get_bit(self.kind.val().index()))
            {
                self.engines[e].header.valid.next = self.packets.header.valid.val();
                self.engines[e].payload.valid.next = self.packets.payload.valid.val();
                self.packets.header.ready.next = self.engines[e].header.ready.val();
                self.packets.payload.ready.next = self.engines[e].payload.ready.val();
            }
        }
    }
}
