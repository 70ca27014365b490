use super::Arrival;
use crate::cells::{Sink, Source, constant};
use crate::records::{Address, HandlerJob, Length};
use matchwire_spec::MAX_PAYLOAD_BYTES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Makes a job of each packet's worth of a message that is to go out, within the cycle.
#[derive(LogicBlock, SmartDefault)]
pub struct Splitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub whole: Sink<Arrival>,
    /// Without this it passes as it is.
    pub splits: Signal<In, Bit>,
    pub parts: Source<Arrival>,
    packet: DFF<Bits<21>>,
    message: Signal<Local, HandlerJob>,
    job: Signal<Local, HandlerJob>,
    before_part: Signal<Local, Address>,
    left: Signal<Local, Length>,
    is_last: Signal<Local, Bit>,
    #[default(constant(MAX_PAYLOAD_BYTES))]
    most: Constant<Length>,
}

impl Logic for Splitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, packet);
        self.message.next = self.whole.data.val().job;
        self.before_part.next = bit_cast::<48, 21>(self.packet.q.val()) << 11;
        self.left.next = self.message.val().length - self.before_part.val().get_bits::<32>(0);
        self.is_last.next = !self.splits.val() || (self.left.val() <= self.most.val());
        self.job.next = self.message.val();
        self.job.next.offset = self.message.val().offset + self.before_part.val();
        if self.splits.val() {
            self.job.next.first = !self.packet.q.val().any();
            self.job.next.last = self.is_last.val();
            self.job.next.bytes = self.most.val().get_bits::<16>(0);
            if self.is_last.val() {
                self.job.next.bytes = bit_cast::<16, 12>(self.left.val().get_bits::<12>(0));
            }
        }
        self.parts.valid.next = self.whole.valid.val();
        self.parts.data.next = self.whole.data.val();
        self.parts.data.next.job = self.job.val();
        self.parts.data.next.reply_address =
            self.whole.data.val().reply_address + self.before_part.val();
        self.whole.ready.next = self.parts.ready.val() && self.is_last.val();

        if self.reset.val() || (self.whole.valid.val() && self.whole.ready.val()) {
            self.packet.d.next = 0.into();
        } else if self.whole.valid.val() && self.parts.ready.val() {
            self.packet.d.next = self.packet.q.val() + 1;
        }
    }
}
