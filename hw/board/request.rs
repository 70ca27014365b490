use super::Byte;
use super::crc::Crc;
use crate::cells::{Source, bundle, constant};
use crate::records::{Action, BridgeRequest, Verdict};
use matchwire_spec::CONTEXT_BYTES;
use matchwire_spec::bridge::{
    CRC_BYTES, ESCAPE, ESCAPE_MASK, FLAG, MEMORY_BYTES, NODES, REQUEST_BYTES, VERSION,
};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

const _: () = assert!(BridgeRequest::BITS == 8 * REQUEST_BYTES);

/// The place of a byte among those that follow a request's header.
pub type Place = Bits<11>;

bundle! {
    /// A whole frame.
    pub struct Checked {
        request: BridgeRequest,
        /// `Done` if it is fit to run.
        verdict: Verdict,
    }
}

/// Keeps a frame until it is whole, and checks it. It is deaf until that one has been taken.
///
/// Bytes come hundreds of cycles apart, so every check has settled before the closing flag.
#[derive(LogicBlock, SmartDefault)]
pub struct RequestReader {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub valid: Signal<In, Bit>,
    pub data: Signal<In, Byte>,
    pub frame: Source<Checked>,
    pub place: Signal<In, Place>,
    /// A cycle after its place.
    pub payload: Signal<Out, Byte>,

    escaped: DFF<Bit>,
    /// The last byte of the frame, without its escape.
    plain: DFF<Byte>,
    fresh: DFF<Bit>,
    header: DFF<Bits<40>>,
    header_bytes: DFF<Bits<3>>,
    buffer: RAM<Byte, 11>,
    /// Stops at its highest value, which no good frame reaches.
    buffered: DFF<Place>,
    crc: Crc,
    expected: DFF<Place>,
    end_offset: DFF<Bits<17>>,
    intact: DFF<Bit>,
    in_range: DFF<Bit>,
    verdict: DFF<Verdict>,
    whole: DFF<Bit>,
    restarting: DFF<Bit>,

    request: Signal<Local, BridgeRequest>,
    request_bytes: Signal<Local, Place>,
    #[default(constant(FLAG.into()))]
    flag: Constant<Byte>,
    #[default(constant(ESCAPE.into()))]
    escape: Constant<Byte>,
    #[default(constant(ESCAPE_MASK.into()))]
    escape_mask: Constant<Byte>,
    #[default(constant(VERSION.into()))]
    version: Constant<Byte>,
    #[default(constant(REQUEST_BYTES))]
    whole_header: Constant<Bits<3>>,
    #[default(constant(CRC_BYTES))]
    crc_bytes: Constant<Place>,
    #[default(constant(NODES))]
    nodes: Constant<Bits<5>>,
    #[default(constant(MEMORY_BYTES))]
    memory_bytes: Constant<Bits<17>>,
    #[default(constant(CONTEXT_BYTES as usize))]
    card_bytes: Constant<Bits<17>>,
}

impl Logic for RequestReader {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, escaped, plain, fresh, header, header_bytes, buffered);
        dff_setup!(self, clock, expected, end_offset, intact, in_range, verdict, whole, restarting);
        clock!(self, clock, crc);
        self.buffer.read_clock.next = self.clock.val();
        self.buffer.write_clock.next = self.clock.val();

        // Flags and escapes.
        self.fresh.d.next = false;
        if self.valid.val() && !self.whole.q.val() {
            if self.data.val() == self.flag.val() {
                self.whole.d.next = self.header_bytes.q.val().any() || self.escaped.q.val();
            } else if self.escaped.q.val() {
                self.plain.d.next = self.data.val() ^ self.escape_mask.val();
                self.fresh.d.next = true;
                self.escaped.d.next = false;
            } else {
                self.plain.d.next = self.data.val();
                self.fresh.d.next = self.data.val() != self.escape.val();
                self.escaped.d.next = self.data.val() == self.escape.val();
            }
        }

        // The header goes to a register, and the rest to the buffer.
        self.crc.restart.next = self.restarting.q.val();
        self.crc.valid.next = self.fresh.q.val();
        self.crc.data.next = self.plain.q.val();
        self.buffer.write_enable.next = self.fresh.q.val();
        self.buffer.write_address.next = self.buffered.q.val();
        self.buffer.write_data.next = self.plain.q.val();
        self.buffer.read_address.next = self.place.val();
        self.payload.next = self.buffer.read_data.val();
        if self.fresh.q.val() {
            if self.header_bytes.q.val() != self.whole_header.val() {
                self.header.d.next =
                    (self.header.q.val() >> 8) | (bit_cast::<40, 8>(self.plain.q.val()) << 32);
                self.header_bytes.d.next = self.header_bytes.q.val() + 1;
            } else if !self.buffered.q.val().all() {
                self.buffered.d.next = self.buffered.q.val() + 1;
            }
        }

        // The checks.
        self.request.next = bit_cast::<256, 40>(self.header.q.val()).into();
        self.request_bytes.next = bit_cast::<11, 8>(self.request.val().words) << 3;
        match self.request.val().action {
            Action::Write => self.expected.d.next = self.crc_bytes.val() + self.request_bytes.val(),
            Action::Fill => self.expected.d.next = self.crc_bytes.val() + 8,
            _ => self.expected.d.next = self.crc_bytes.val(),
        }
        self.end_offset.d.next = bit_cast::<17, 16>(self.request.val().offset)
            + bit_cast::<17, 11>(self.request_bytes.val());
        self.intact.d.next = !self.crc.value.val().any() && !self.escaped.q.val();
        self.in_range.d.next = (self.request.val().node < self.nodes.val())
            && (self.end_offset.q.val() <= self.card_bytes.val())
            && (!self.request.val().memory || (self.end_offset.q.val() <= self.memory_bytes.val()))
            && ((self.end_offset.q.val() & 7) == 0);
        if !self.intact.q.val() {
            self.verdict.d.next = Verdict::Damaged;
        } else if self.request.val().version != self.version.val() {
            self.verdict.d.next = Verdict::WrongVersion;
        } else if self.buffered.q.val() != self.expected.q.val() {
            self.verdict.d.next = Verdict::Damaged;
        } else if !self.in_range.q.val() {
            self.verdict.d.next = Verdict::OutOfRange;
        } else {
            self.verdict.d.next = Verdict::Done;
        }

        self.frame.valid.next = self.whole.q.val() && !self.restarting.q.val();
        self.frame.data.next.request = self.request.val();
        self.frame.data.next.verdict = self.verdict.q.val();
        self.restarting.d.next = self.reset.val() || (self.whole.q.val() && self.frame.ready.val());
        if self.restarting.q.val() {
            self.escaped.d.next = false;
            self.header_bytes.d.next = 0.into();
            self.buffered.d.next = 0.into();
            self.whole.d.next = false;
        }
    }
}
