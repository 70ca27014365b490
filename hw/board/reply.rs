use super::Byte;
use super::crc::Crc;
use crate::cells::{BeatSink, Source, constant};
use matchwire_spec::bridge::{CRC_BYTES, ESCAPE, ESCAPE_MASK, FLAG};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Part {
    Opening,
    Body,
    Check,
    Closing,
}

/// Makes a frame of each body: adds the CRC, the escapes and the flags.
#[derive(LogicBlock, SmartDefault)]
pub struct ReplyWriter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub body: BeatSink<8>,
    pub line: Source<Byte>,
    part: DFF<Part>,
    check_bytes: DFF<Bits<2>>,
    crc: Crc,
    /// The next byte for the line.
    held: DFF<Byte>,
    holding: DFF<Bit>,
    /// It is a frame's flag or has been escaped, so it goes as it is.
    literal: DFF<Bit>,
    /// It is a byte of the frame that the CRC has yet to see.
    fresh: DFF<Bit>,
    needs_escape: Signal<Local, Bit>,
    #[default(constant(FLAG.into()))]
    flag: Constant<Byte>,
    #[default(constant(ESCAPE.into()))]
    escape: Constant<Byte>,
    #[default(constant(ESCAPE_MASK.into()))]
    escape_mask: Constant<Byte>,
    #[default(constant(CRC_BYTES - 1))]
    last_check_byte: Constant<Bits<2>>,
}

impl Logic for ReplyWriter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, part, check_bytes, held, holding, literal, fresh);
        clock!(self, clock, crc);
        self.crc.restart.next = self.part.q.val() == Part::Opening;
        self.crc.valid.next = self.fresh.q.val();
        self.crc.data.next = self.held.q.val();
        self.body.ready.next = (self.part.q.val() == Part::Body) && !self.holding.q.val();

        self.needs_escape.next = !self.literal.q.val()
            && ((self.held.q.val() == self.flag.val()) || (self.held.q.val() == self.escape.val()));
        self.line.valid.next = self.holding.q.val();
        self.line.data.next = self.held.q.val();
        if self.needs_escape.val() {
            self.line.data.next = self.escape.val();
        }

        self.fresh.d.next = false;
        if self.holding.q.val() {
            if self.line.ready.val() {
                self.holding.d.next = self.needs_escape.val();
                self.held.d.next = self.held.q.val() ^ self.escape_mask.val();
                self.literal.d.next = true;
            }
        } else {
            self.held.d.next = self.flag.val();
            self.holding.d.next = true;
            self.literal.d.next = true;
            match self.part.q.val() {
                Part::Opening => {
                    self.holding.d.next = self.body.valid.val();
                    self.check_bytes.d.next = 0.into();
                    if self.body.valid.val() {
                        self.part.d.next = Part::Body;
                    }
                }
                Part::Body => {
                    self.held.d.next = self.body.data.val().data;
                    self.holding.d.next = self.body.valid.val();
                    self.fresh.d.next = self.body.valid.val();
                    self.literal.d.next = false;
                    if self.body.valid.val() && self.body.data.val().last {
                        self.part.d.next = Part::Check;
                    }
                }
                Part::Check => {
                    // Given its own lowest byte, the CRC merely shifts down to the next.
                    self.held.d.next = self.crc.value.val().get_bits::<8>(0);
                    self.fresh.d.next = true;
                    self.literal.d.next = false;
                    self.check_bytes.d.next = self.check_bytes.q.val() + 1;
                    if self.check_bytes.q.val() == self.last_check_byte.val() {
                        self.part.d.next = Part::Closing;
                    }
                }
                Part::Closing => self.part.d.next = Part::Opening,
            }
        }

        if self.reset.val() {
            self.part.d.next = Part::Opening;
            self.holding.d.next = false;
        }
    }
}
