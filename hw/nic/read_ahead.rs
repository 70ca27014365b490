use crate::cells::{Sink, Source, bundle, constant};
use crate::dma::{Region, RegionCheck};
use crate::link::Flit;
use crate::records::*;
use crate::sender::Transfer;
use matchwire_spec::{MAX_PAYLOAD_BYTES, READ_AHEAD_BYTES, TURN_BYTES, reads_ahead};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

// `passed` counts the packets in two bits, and a shared card's first turn is just what was read.
const _: () = assert!(READ_AHEAD_BYTES == MAX_PAYLOAD_BYTES << 2 && READ_AHEAD_BYTES == TURN_BYTES);

bundle! {
    /// What an RTS and the RDMA read that answers it have in common.
    struct Payload {
        origin: Bits<16>,
        /// A neighbour may read the buffer for an RTS that has not passed the card.
        reader: Bits<16>,
        address: Address,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// These two check the start of the payload against the region.
    Measure,
    Check,
    Ask,
    /// Its packets wait for the next reply.
    Guess,
    /// They are sent as that one's first, or dropped.
    Settle,
}

/// Has the sender of replies read the start of a payload while its RTS and the RDMA read cross the
/// network. Its packets are of the kind `Operand` until they have the rest of a header.
#[derive(LogicBlock, SmartDefault)]
pub struct ReadAhead<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub region: Signal<In, Region>,
    /// This context's command is an RTS, and is being sent.
    pub sends_rts: Signal<In, Bit>,
    pub command: Signal<In, Raw>,
    pub origin: Signal<In, Bits<16>>,
    /// Once `ready`, it stays so until it is given one.
    pub replies: Sink<Transfer>,
    pub transfers: Source<Transfer>,
    /// From the sender, and to the link.
    pub flits: Sink<Flit<DATA_BITS>>,
    pub onward: Source<Flit<DATA_BITS>>,
    pub working: Signal<Out, Bit>,

    check: RegionCheck,
    stage: DFF<Stage>,
    payload: DFF<Payload>,
    /// No other RTS has named the buffer since, as one may once the first has been withdrawn.
    is_fresh: DFF<Bit>,
    /// A reply that has come while the sender was not to have it.
    held: DFF<Transfer>,
    has_held: DFF<Bit>,
    is_hit: DFF<Bit>,
    first_header: DFF<MessageHeader>,
    passed: DFF<Bits<2>>,
    mid_packet: DFF<Bit>,
    was_ahead: DFF<Bit>,

    rts: Signal<Local, SendCommand>,
    is_open: Signal<Local, Bit>,
    guess: Signal<Local, MessageHeader>,
    reply: Signal<Local, MessageHeader>,
    rest: Signal<Local, MessageHeader>,
    data: Signal<Local, Bits<DATA_BITS>>,
    head: Signal<Local, PacketHead>,
    addressed: Signal<Local, MessageHeader>,
    raw: Signal<Local, Raw>,
    starts_ahead: Signal<Local, Bit>,
    is_ahead: Signal<Local, Bit>,
    #[default(constant(reads_ahead(DATA_BITS / 8).into()))]
    built: Constant<Bits<1>>,
    #[default(constant(READ_AHEAD_BYTES))]
    ahead_bytes: Constant<Length>,
}

impl<const DATA_BITS: usize> Logic for ReadAhead<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, payload, is_fresh, held, has_held, is_hit, first_header);
        dff_setup!(self, clock, passed, mid_packet, was_ahead);
        clock!(self, clock, check);
        self.check.region.next = self.region.val();
        self.check.address.next = self.payload.q.val().address;
        self.check.length.next = self.ahead_bytes.val();
        if self.stage.q.val() == Stage::Guess {
            self.check.length.next = self.held.q.val().length;
        }

        // Before the sender.
        self.is_open.next =
            (self.stage.q.val() == Stage::Idle) || (self.stage.q.val() == Stage::Settle);
        self.guess.next = 0.into();
        self.guess.next.kind = PacketKind::Operand;
        self.guess.next.origin = self.payload.q.val().origin;
        self.guess.next.destination = self.payload.q.val().reader;
        self.transfers.valid.next = self.replies.valid.val();
        self.transfers.data.next = self.replies.data.val();
        self.replies.ready.next = self.transfers.ready.val();
        if self.built.val().any() && (self.has_held.q.val() || !self.is_open.val()) {
            self.replies.ready.next = !self.has_held.q.val();
            if self.replies.valid.val() && !self.has_held.q.val() {
                self.held.d.next = self.replies.data.val();
                self.has_held.d.next = true;
            } else if self.is_open.val() && self.transfers.ready.val() {
                self.has_held.d.next = false;
            }
            self.transfers.valid.next = self.is_open.val() || (self.stage.q.val() == Stage::Ask);
            self.transfers.data.next = self.held.q.val();
            if !self.is_open.val() {
                self.transfers.data.next = 0.into();
                self.transfers.data.next.header = self.guess.val();
                self.transfers.data.next.channel = VirtualChannel::Data;
                self.transfers.data.next.address = self.payload.q.val().address;
                self.transfers.data.next.length = self.ahead_bytes.val();
                self.transfers.data.next.checked = true;
            }
        }

        // Behind it.
        self.data.next = self.flits.data.val().data;
        self.head.next = bit_cast::<256, DATA_BITS>(self.data.val()).into();
        self.starts_ahead.next =
            !self.mid_packet.q.val() && (self.head.val().kind == PacketKind::Operand);
        self.is_ahead.next =
            self.starts_ahead.val() || (self.mid_packet.q.val() && self.was_ahead.q.val());
        self.addressed.next = self.first_header.q.val();
        // A hit has the same. This one needs no multiplexer, and `onward.ready` depends on it.
        self.addressed.next.destination = self.head.val().destination;
        self.addressed.next.last = false;
        self.addressed.next.bytes = self.head.val().bytes;
        self.addressed.next.position =
            self.first_header.q.val().position + self.head.val().position;
        self.raw.next = self.addressed.val().to_bits();
        self.onward.valid.next = self.flits.valid.val();
        self.onward.data.next = self.flits.data.val();
        self.flits.ready.next = self.onward.ready.val();
        self.working.next = false;
        if self.built.val().any() && self.flits.valid.val() && self.is_ahead.val() {
            self.onward.valid.next = (self.stage.q.val() == Stage::Settle) && self.is_hit.q.val();
            self.flits.ready.next = (self.stage.q.val() == Stage::Settle)
                && (self.onward.ready.val() || !self.is_hit.q.val());
            self.working.next = (self.stage.q.val() == Stage::Settle) && !self.is_hit.q.val();
        }
        if self.built.val().any() && self.starts_ahead.val() {
            self.onward.data.next.data = bit_cast::<DATA_BITS, 256>(self.raw.val());
        }
        if self.flits.valid.val() && self.flits.ready.val() {
            self.mid_packet.d.next = !self.flits.data.val().last;
            self.was_ahead.d.next = self.is_ahead.val();
            if self.is_ahead.val() && self.flits.data.val().last {
                self.passed.d.next = self.passed.q.val() + 1;
                if self.passed.q.val().all() {
                    self.stage.d.next = Stage::Idle;
                }
            }
        }

        self.rts.next = self.command.val().into();
        if self.sends_rts.val()
            && (self.origin.val() == self.payload.q.val().origin)
            && (self.rts.val().address == self.payload.q.val().address)
        {
            self.is_fresh.d.next = false;
        }
        self.reply.next = self.held.q.val().header;
        self.rest.next = self.reply.val();
        self.rest.next.position =
            self.reply.val().position + bit_cast::<48, 32>(self.ahead_bytes.val());
        match self.stage.q.val() {
            Stage::Idle => {
                if self.sends_rts.val()
                    && self.rts.val().reads_ahead
                    && (self.rts.val().length > self.ahead_bytes.val())
                    && self.transfers.ready.val()
                    && !self.transfers.valid.val()
                {
                    self.payload.d.next.origin = self.origin.val();
                    self.payload.d.next.reader = self.rts.val().node;
                    self.payload.d.next.address = self.rts.val().address;
                    self.is_fresh.d.next = true;
                    self.stage.d.next = Stage::Measure;
                }
            }
            Stage::Measure => self.stage.d.next = Stage::Check,
            Stage::Check => {
                self.stage.d.next = Stage::Ask;
                if self.check.outside.val() {
                    self.stage.d.next = Stage::Idle;
                }
            }
            Stage::Ask => self.stage.d.next = Stage::Guess,
            Stage::Guess => {
                if self.has_held.q.val() {
                    self.stage.d.next = Stage::Settle;
                    self.first_header.d.next = self.reply.val();
                    self.is_hit.d.next = false;
                    // A shared card's reply comes a turn at a time, and one turn may be all of it.
                    if self.is_fresh.q.val()
                        && ((self.reply.val().kind == PacketKind::Data)
                            || (self.reply.val().kind == PacketKind::Addend))
                        && (self.reply.val().origin == self.payload.q.val().origin)
                        && (self.reply.val().destination == self.payload.q.val().reader)
                        && (self.held.q.val().address == self.payload.q.val().address)
                        && ((self.held.q.val().length > self.ahead_bytes.val())
                            || self.held.q.val().more)
                        && !self.check.outside.val()
                    {
                        self.is_hit.d.next = true;
                        self.has_held.d.next = !self.held.q.val().more;
                        self.held.d.next.header = self.rest.val();
                        self.held.d.next.address =
                            self.held.q.val().address + bit_cast::<48, 32>(self.ahead_bytes.val());
                        self.held.d.next.length = self.held.q.val().length - self.ahead_bytes.val();
                    }
                }
            }
            _ => {}
        }

        if self.reset.val() || !self.built.val().any() {
            self.stage.d.next = Stage::Idle;
            self.has_held.d.next = false;
            self.passed.d.next = 0.into();
            self.mid_packet.d.next = false;
        }
    }
}
