use super::axi::AxiMemory;
use super::memory::Memory;
use super::{Access, Answer, CARD_ROW_BITS};
use crate::link::{LinkIn, LinkOut};
use crate::nic::Nic;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// A beat of the board is one word.
pub type Card = Nic<64, 8, 1, 9, 2, 1, 3, 2, 8, 32>;

/// A card and its memory, with the bridge in the place of a processor.
#[derive(LogicBlock, Default)]
pub struct Node {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub access: Signal<In, Access>,
    pub start: Signal<In, Bit>,
    /// An access that the card refuses gets none.
    pub answer: Signal<Out, Answer>,
    pub tx: LinkOut<64>,
    pub rx: LinkIn<64>,
    card: Card,
    host_memory: Memory,
    /// A copy of the access, since the bridge may lie far away on the chip.
    held: DFF<Access>,
    awvalid: DFF<Bit>,
    wvalid: DFF<Bit>,
    arvalid: DFF<Bit>,
    answered: DFF<Answer>,
    cycles: DFF<Bits<32>>,
    offset: Signal<Local, Bits<22>>,
}

impl Node {
    pub fn new(card: Card) -> Self {
        Self { card, ..Self::default() }
    }
}

impl Logic for Node {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, held, awvalid, wvalid, arvalid, answered, cycles);
        clock!(self, clock, card, host_memory);
        self.card.reset.next = self.reset.val();
        self.host_memory.reset.next = self.reset.val();
        LinkOut::<64>::link(&mut self.tx, &mut self.card.m_axis);
        LinkIn::<64>::link(&mut self.rx, &mut self.card.s_axis);
        AxiMemory::<64, 8>::join(&mut self.host_memory.axi, &mut self.card.m_axi);
        self.cycles.d.next = self.cycles.q.val() + 1;
        self.card.cycle_count.next = self.cycles.q.val();
        self.held.d.next = self.access.val();
        self.host_memory.access.next = self.held.q.val();
        self.host_memory.start.next = self.start.val() && self.held.q.val().memory;

        // An access to the card is a burst of one beat.
        self.offset.next = bit_cast::<22, CARD_ROW_BITS>(self.held.q.val().row) << 3;
        self.card.s_axi.awvalid.next = self.awvalid.q.val();
        self.card.s_axi.awid.next = 0.into();
        self.card.s_axi.awaddr.next = self.offset.val();
        self.card.s_axi.awlen.next = 0.into();
        self.card.s_axi.awsize.next = 3.into();
        self.card.s_axi.awburst.next = 1.into();
        self.card.s_axi.wvalid.next = self.wvalid.q.val();
        self.card.s_axi.wdata.next = self.held.q.val().data;
        self.card.s_axi.wstrb.next = 0xff.into();
        self.card.s_axi.wlast.next = true;
        self.card.s_axi.bready.next = true;
        self.card.s_axi.arvalid.next = self.arvalid.q.val();
        self.card.s_axi.arid.next = 0.into();
        self.card.s_axi.araddr.next = self.offset.val();
        self.card.s_axi.arlen.next = 0.into();
        self.card.s_axi.arsize.next = 3.into();
        self.card.s_axi.arburst.next = 1.into();
        self.card.s_axi.rready.next = true;
        self.awvalid.d.next = self.awvalid.q.val() && !self.card.s_axi.awready.val();
        self.wvalid.d.next = self.wvalid.q.val() && !self.card.s_axi.wready.val();
        self.arvalid.d.next = self.arvalid.q.val() && !self.card.s_axi.arready.val();
        if self.start.val() && !self.held.q.val().memory {
            self.awvalid.d.next = self.held.q.val().store;
            self.wvalid.d.next = self.held.q.val().store;
            self.arvalid.d.next = !self.held.q.val().store;
        }

        self.answer.next = self.answered.q.val();
        self.answered.d.next = self.host_memory.answer.val();
        if !self.held.q.val().memory {
            self.answered.d.next.data = self.card.s_axi.rdata.val();
            self.answered.d.next.done = (self.card.s_axi.bvalid.val()
                && (self.card.s_axi.bresp.val() == 0))
                || (self.card.s_axi.rvalid.val() && (self.card.s_axi.rresp.val() == 0));
        }

        if self.reset.val() {
            self.cycles.d.next = 0.into();
            self.awvalid.d.next = false;
            self.wvalid.d.next = false;
            self.arvalid.d.next = false;
        }
    }
}
