use super::axi::AxiMemory;
use super::{Access, Answer, Byte, CARD_ROW_BITS, ROW_BITS, Row, Word};
use crate::cells::{bundle, constant, each};
use matchwire_spec::bridge::MEMORY_BYTES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

const OKAY: usize = 0;
const SLVERR: usize = 2;

/// Whose access is chosen in this cycle. The RAM sees it in the next, and answers in the one after.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Turn {
    Write,
    Read,
    Bridge,
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Address,
    Data,
    /// A beat is being read.
    Lookup,
    Response,
}

bundle! {
    /// A burst in progress.
    struct Progress {
        row: Row,
        id: Bits<8>,
        /// Outside the memory, or not of whole incrementing beats.
        refused: bool,
    }
}

/// Block RAM that stands in for host memory. The card's writes, its reads and the bridge take
/// fixed turns, so none can hold up another and no row is read while it is written.
#[derive(LogicBlock, SmartDefault)]
pub struct Memory {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub axi: AxiMemory<64, 8>,
    pub access: Signal<In, Access>,
    pub start: Signal<In, Bit>,
    /// Straight from the RAM.
    pub answer: Signal<Out, Answer>,

    #[default(each())]
    byte_lanes: [RAM<Byte, ROW_BITS>; 8],
    turn: DFF<Turn>,
    row: DFF<Row>,
    data: DFF<Word>,
    strobes: DFF<Bits<8>>,
    writing: DFF<Phase>,
    write: DFF<Progress>,
    taking: DFF<Bit>,
    reading: DFF<Phase>,
    read: DFF<Progress>,
    more_beats: DFF<Bits<8>>,
    beat: DFF<Word>,
    bridge: DFF<Phase>,

    lane: Signal<Local, Byte>,
    loaded: Signal<Local, Word>,
    #[default(constant(MEMORY_BYTES.ilog2() as usize))]
    address_bits: Constant<Bits<6>>,
    #[default(constant(OKAY))]
    okay: Constant<Bits<2>>,
    #[default(constant(SLVERR))]
    slverr: Constant<Bits<2>>,
}

impl Logic for Memory {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turn, row, data, strobes, writing, write, taking);
        dff_setup!(self, clock, reading, read, more_beats, beat, bridge);
        self.loaded.next = 0.into();
        for i in 0..8 {
            self.byte_lanes[i].read_clock.next = self.clock.val();
            self.byte_lanes[i].read_address.next = self.row.q.val();
            self.byte_lanes[i].write_clock.next = self.clock.val();
            self.byte_lanes[i].write_address.next = self.row.q.val();
            self.byte_lanes[i].write_data.next = self.data.q.val().get_bits::<8>(8 * i);
            self.byte_lanes[i].write_enable.next = self.strobes.q.val().get_bit(i);
            self.lane.next = self.byte_lanes[i].read_data.val();
            self.loaded.next =
                (self.loaded.val() >> 8) | (bit_cast::<64, 8>(self.lane.val()) << 56);
        }

        self.row.d.next = bit_cast::<ROW_BITS, CARD_ROW_BITS>(self.access.val().row);
        self.data.d.next = self.access.val().data;
        self.strobes.d.next = 0.into();
        match self.turn.q.val() {
            Turn::Write => {
                self.turn.d.next = Turn::Read;
                self.row.d.next = self.write.q.val().row;
                self.data.d.next = self.axi.wdata.val();
            }
            Turn::Read => {
                self.turn.d.next = Turn::Bridge;
                self.row.d.next = self.read.q.val().row;
            }
            Turn::Bridge => self.turn.d.next = Turn::Nobody,
            Turn::Nobody => self.turn.d.next = Turn::Write,
        }

        // The card's writes.
        self.axi.awready.next = self.writing.q.val() == Phase::Address;
        self.axi.wready.next = self.taking.q.val();
        self.axi.bvalid.next = self.writing.q.val() == Phase::Response;
        self.axi.bid.next = self.write.q.val().id;
        self.axi.bresp.next = self.okay.val();
        if self.write.q.val().refused {
            self.axi.bresp.next = self.slverr.val();
        }
        self.taking.d.next = false;
        match self.writing.q.val() {
            Phase::Address => {
                self.write.d.next.row = self.axi.awaddr.val().get_bits::<ROW_BITS>(3);
                self.write.d.next.id = self.axi.awid.val();
                self.write.d.next.refused = ((self.axi.awaddr.val() >> self.address_bits.val())
                    != 0)
                    || (self.axi.awsize.val() != 3)
                    || (self.axi.awburst.val() != 1);
                if self.axi.awvalid.val() {
                    self.writing.d.next = Phase::Data;
                }
            }
            Phase::Data => {
                self.taking.d.next = self.turn.q.val() == Turn::Nobody;
                if self.taking.q.val() && self.axi.wvalid.val() {
                    self.write.d.next.row = self.write.q.val().row + 1;
                    if !self.write.q.val().refused {
                        self.strobes.d.next = self.axi.wstrb.val();
                    }
                    if self.axi.wlast.val() {
                        self.writing.d.next = Phase::Response;
                    }
                }
            }
            _ => {
                if self.axi.bready.val() {
                    self.writing.d.next = Phase::Address;
                }
            }
        }

        // The card's reads.
        self.axi.arready.next = self.reading.q.val() == Phase::Address;
        self.axi.rvalid.next = self.reading.q.val() == Phase::Response;
        self.axi.rid.next = self.read.q.val().id;
        self.axi.rdata.next = self.beat.q.val();
        self.axi.rlast.next = !self.more_beats.q.val().any();
        self.axi.rresp.next = self.okay.val();
        if self.read.q.val().refused {
            self.axi.rresp.next = self.slverr.val();
        }
        match self.reading.q.val() {
            Phase::Address => {
                self.read.d.next.row = self.axi.araddr.val().get_bits::<ROW_BITS>(3);
                self.read.d.next.id = self.axi.arid.val();
                self.read.d.next.refused = ((self.axi.araddr.val() >> self.address_bits.val())
                    != 0)
                    || (self.axi.arsize.val() != 3)
                    || (self.axi.arburst.val() != 1);
                self.more_beats.d.next = self.axi.arlen.val();
                if self.axi.arvalid.val() {
                    self.reading.d.next = Phase::Data;
                }
            }
            Phase::Data => {
                if self.turn.q.val() == Turn::Read {
                    self.reading.d.next = Phase::Lookup;
                }
            }
            Phase::Lookup => {
                self.beat.d.next = self.loaded.val();
                if self.turn.q.val() == Turn::Nobody {
                    self.reading.d.next = Phase::Response;
                }
            }
            Phase::Response => {
                if self.axi.rready.val() {
                    self.read.d.next.row = self.read.q.val().row + 1;
                    self.more_beats.d.next = self.more_beats.q.val() - 1;
                    self.reading.d.next = Phase::Data;
                    if !self.more_beats.q.val().any() {
                        self.reading.d.next = Phase::Address;
                    }
                }
            }
        }

        // The bridge.
        self.answer.next.data = self.loaded.val();
        self.answer.next.done =
            (self.bridge.q.val() == Phase::Lookup) && (self.turn.q.val() == Turn::Write);
        if self.start.val() {
            self.bridge.d.next = Phase::Data;
        } else if (self.bridge.q.val() == Phase::Data) && (self.turn.q.val() == Turn::Bridge) {
            self.bridge.d.next = Phase::Lookup;
            if self.access.val().store {
                self.strobes.d.next = 0xff.into();
            }
        } else if (self.bridge.q.val() == Phase::Lookup) && (self.turn.q.val() == Turn::Write) {
            self.bridge.d.next = Phase::Address;
        }

        if self.reset.val() {
            self.writing.d.next = Phase::Address;
            self.reading.d.next = Phase::Address;
            self.bridge.d.next = Phase::Address;
            self.taking.d.next = false;
        }
    }
}
