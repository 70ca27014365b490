use super::tally::ReadNumber;
use crate::cells::{Fifo, Sink, Source, constant};
use crate::dma::{Region, RegionCheck};
use crate::records::{Address, Cookie, Length, Pacing, PacketBytes, RdmaReadHeader};
use matchwire_spec::{ADDEND_COOKIES, HANDLER_COOKIES, PACED_FLOWS, PACED_READS, TURN_BYTES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

const READ_BITS: usize = clog2(PACED_READS);
const FLOW_BITS: usize = clog2(PACED_FLOWS);

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// A new read joins its flow's queue, or passes if it is not to be paced.
    Admit,
    /// These two give the next flow its grant.
    Fetch,
    Grant,
}

/// Cuts RDMA reads into grants, and gives those to each flow in turn as the window allows.
#[derive(LogicBlock, SmartDefault)]
pub struct Pacer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub pacing: Signal<In, Pacing>,
    pub region: Signal<In, Region>,
    pub reads: Sink<RdmaReadHeader>,
    pub requests: Source<RdmaReadHeader>,
    /// A number that no read has, and the length of the read that takes it.
    pub numbers: Sink<ReadNumber>,
    pub opened: Source<Length>,
    /// Granted bytes that have come in this cycle.
    pub landed: Signal<In, PacketBytes>,
    pub working: Signal<Out, Bit>,

    /// By read: what is yet to be granted, and the next read of its flow.
    rests: RAM<RdmaReadHeader, READ_BITS>,
    followers: RAM<ReadNumber, READ_BITS>,
    /// By flow, its newest read, if it is `active`.
    newest: RAM<ReadNumber, FLOW_BITS>,
    active: DFF<Bits<PACED_FLOWS>>,
    /// The oldest read of each active flow.
    turns: Fifo<ReadNumber, FLOW_BITS>,
    check: RegionCheck,
    stage: DFF<Stage>,
    read: DFF<RdmaReadHeader>,
    number: DFF<ReadNumber>,
    follower: DFF<ReadNumber>,
    flow: DFF<Bits<FLOW_BITS>>,
    in_flight: DFF<Length>,

    next_read: Signal<Local, RdmaReadHeader>,
    next_sender: Signal<Local, Bits<16>>,
    next_receiver: Signal<Local, Bits<16>>,
    next_flow: Signal<Local, Bits<FLOW_BITS>>,
    sender: Signal<Local, Bits<16>>,
    cookie: Signal<Local, Cookie>,
    reply_cookie: Signal<Local, Cookie>,
    is_paced: Signal<Local, Bit>,
    has_turn: Signal<Local, Bit>,
    has_more: Signal<Local, Bit>,
    rest: Signal<Local, RdmaReadHeader>,
    granted: Signal<Local, Length>,
    #[default(constant(TURN_BYTES))]
    turn_bytes: Constant<Length>,
    #[default(constant(TURN_BYTES))]
    turn_stride: Constant<Address>,
    #[default(constant(HANDLER_COOKIES as usize >> 4))]
    handler_cookies: Constant<Bits<20>>,
    #[default(constant(ADDEND_COOKIES as usize >> 3))]
    addend_cookies: Constant<Bits<21>>,
}

impl Logic for Pacer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, active, stage, read, number, follower, flow, in_flight);
        clock!(self, clock, turns, check);
        self.turns.reset.next = self.reset.val();
        self.rests.read_clock.next = self.clock.val();
        self.rests.write_clock.next = self.clock.val();
        self.followers.read_clock.next = self.clock.val();
        self.followers.write_clock.next = self.clock.val();
        self.newest.read_clock.next = self.clock.val();
        self.newest.write_clock.next = self.clock.val();

        // A grant goes before a new read, since the window soon stops the grants.
        self.has_turn.next = self.turns.pop.valid.val()
            && (!self.pacing.val().window.any()
                || (self.in_flight.q.val() < bit_cast::<32, 24>(self.pacing.val().window)));
        self.turns.pop.ready.next = (self.stage.q.val() == Stage::Idle) && self.has_turn.val();
        self.reads.ready.next =
            (self.stage.q.val() == Stage::Idle) && !self.has_turn.val() && self.numbers.valid.val();
        self.rests.read_address.next = self.turns.pop.data.val();
        self.followers.read_address.next = self.turns.pop.data.val();

        // The read of the next cycle, whose flow and buffer are looked up in this one.
        self.next_read.next = self.read.q.val();
        if self.reads.valid.val() && self.reads.ready.val() {
            self.next_read.next = self.reads.data.val();
        } else if self.stage.q.val() == Stage::Fetch {
            self.next_read.next = self.rests.read_data.val();
        }
        self.read.d.next = self.next_read.val();
        self.next_sender.next = self.next_read.val().destination;
        self.next_receiver.next = self.next_read.val().origin;
        self.next_flow.next = self.next_sender.val().get_bits::<8>(0)
            ^ self.next_sender.val().get_bits::<8>(8)
            ^ (bit_cast::<8, 6>(self.next_receiver.val().get_bits::<6>(10)) << 1);
        self.flow.d.next = self.next_flow.val();
        self.newest.read_address.next = self.next_flow.val();
        self.check.region.next = self.region.val();
        self.check.address.next = self.next_read.val().reply_address;
        self.check.length.next = self.read.q.val().length;

        self.sender.next = self.read.q.val().destination;
        self.cookie.next = self.read.q.val().cookie;
        self.reply_cookie.next = self.read.q.val().reply_cookie;
        self.is_paced.next = !self.check.outside.val()
            && (bit_cast::<11, 10>(self.sender.val().get_bits::<10>(0)) < self.pacing.val().nodes)
            && (self.cookie.val().get_bits::<20>(4) != self.handler_cookies.val())
            && (self.reply_cookie.val().get_bits::<20>(4) != self.handler_cookies.val())
            && (self.reply_cookie.val().get_bits::<21>(3) != self.addend_cookies.val());
        self.has_more.next =
            self.pacing.val().window.any() && (self.read.q.val().length > self.turn_bytes.val());
        self.rest.next = self.read.q.val();
        self.rest.next.position = self.read.q.val().position + self.turn_stride.val();
        self.rest.next.reply_address = self.read.q.val().reply_address + self.turn_stride.val();
        self.rest.next.length = self.read.q.val().length - self.turn_bytes.val();

        self.opened.valid.next = (self.stage.q.val() == Stage::Admit) && self.is_paced.val();
        self.opened.data.next = self.read.q.val().length;
        self.numbers.ready.next = self.opened.valid.val() && self.opened.ready.val();
        self.requests.valid.next = (self.stage.q.val() == Stage::Grant)
            || ((self.stage.q.val() == Stage::Admit) && !self.is_paced.val());
        self.requests.data.next = self.read.q.val();
        if self.stage.q.val() == Stage::Grant {
            self.requests.data.next.read = self.number.q.val();
            self.requests.data.next.paced = true;
            self.requests.data.next.any_path = self.pacing.val().any_path;
            self.requests.data.next.more = self.has_more.val();
            if self.has_more.val() {
                self.requests.data.next.length = self.turn_bytes.val();
            }
        }

        self.rests.write_enable.next = false;
        self.rests.write_address.next = self.numbers.data.val();
        self.rests.write_data.next = self.read.q.val();
        self.followers.write_enable.next = false;
        self.followers.write_address.next = self.newest.read_data.val();
        self.followers.write_data.next = self.numbers.data.val();
        self.newest.write_enable.next = self.numbers.ready.val();
        self.newest.write_address.next = self.flow.q.val();
        self.newest.write_data.next = self.numbers.data.val();
        self.turns.push.valid.next = false;
        self.turns.push.data.next = self.numbers.data.val();
        self.granted.next = 0.into();
        self.working.next = self.stage.q.val() == Stage::Fetch;
        match self.stage.q.val() {
            Stage::Idle => {
                if self.has_turn.val() {
                    self.number.d.next = self.turns.pop.data.val();
                    self.stage.d.next = Stage::Fetch;
                } else if self.reads.valid.val() && self.reads.ready.val() {
                    self.stage.d.next = Stage::Admit;
                    self.working.next = true;
                }
            }
            Stage::Admit => {
                if self.numbers.ready.val() {
                    self.rests.write_enable.next = true;
                    self.followers.write_enable.next =
                        self.active.q.val().get_bit(self.flow.q.val().index());
                    self.turns.push.valid.next =
                        !self.active.q.val().get_bit(self.flow.q.val().index());
                    self.active.d.next =
                        self.active.q.val().replace_bit(self.flow.q.val().index(), true);
                    self.stage.d.next = Stage::Idle;
                } else if self.requests.valid.val() && self.requests.ready.val() {
                    self.stage.d.next = Stage::Idle;
                }
            }
            Stage::Fetch => {
                self.follower.d.next = self.followers.read_data.val();
                self.stage.d.next = Stage::Grant;
            }
            Stage::Grant => {
                if self.requests.ready.val() {
                    self.granted.next = self.requests.data.val().length;
                    self.stage.d.next = Stage::Idle;
                    if self.has_more.val() {
                        self.rests.write_enable.next = true;
                        self.rests.write_address.next = self.number.q.val();
                        self.rests.write_data.next = self.rest.val();
                        self.turns.push.valid.next = true;
                        self.turns.push.data.next = self.number.q.val();
                    } else if self.newest.read_data.val() == self.number.q.val() {
                        self.active.d.next =
                            self.active.q.val().replace_bit(self.flow.q.val().index(), false);
                    } else {
                        self.turns.push.valid.next = true;
                        self.turns.push.data.next = self.follower.q.val();
                    }
                }
            }
        }
        self.in_flight.d.next =
            self.in_flight.q.val() + self.granted.val() - bit_cast::<32, 12>(self.landed.val());

        if self.reset.val() {
            self.stage.d.next = Stage::Idle;
            self.active.d.next = 0.into();
            self.in_flight.d.next = 0.into();
        }
    }
}
