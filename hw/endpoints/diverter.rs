use super::Input;
use crate::records::*;
use rust_hdl_core::prelude::*;

/// Makes a handler's job of an access, within the cycle.
#[derive(LogicBlock, Default)]
pub struct Diverter {
    pub access: Signal<In, Access>,
    pub from: Signal<In, Input>,
    /// Where a request starts in its slot.
    pub start: Signal<In, Address>,
    pub job: Signal<Out, HandlerJob>,
    earlier_packets: Signal<Local, Address>,
    cookie: Signal<Local, Bits<16>>,
}

impl Logic for Diverter {
    #[hdl_gen]
    fn update(&mut self) {
        self.earlier_packets.next = bit_cast::<48, 5>(self.access.val().packet) << 11;
        self.cookie.next = self.access.val().cookie;
        self.job.next = 0.into();
        self.job.next.bytes = bit_cast::<16, 12>(self.access.val().bytes);
        self.job.next.peer = self.access.val().origin;
        self.job.next.endpoint = bit_cast::<8, 2>(self.access.val().sender);
        self.job.next.first = self.access.val().packet == 0;
        self.job.next.last = self.access.val().last;
        self.job.next.value = self.access.val().value;
        self.job.next.length = bit_cast::<32, 17>(self.access.val().length);
        if self.from.val() == Input::Order {
            self.job.next.kind = JobKind::Outgoing;
            if self.access.val().notify {
                self.job.next.kind = JobKind::Query;
            }
            self.job.next.bytes = 0.into();
            self.job.next.offset = self.access.val().offset;
        } else if self.from.val() == Input::Reply {
            self.job.next.kind = JobKind::Replied;
            self.job.next.offset = self.access.val().offset + self.earlier_packets.val();
            self.job.next.refusal = bit_cast::<8, 4>(self.access.val().queue);
            self.job.next.tag = bit_cast::<16, 10>(self.cookie.val().get_bits::<10>(4));
        } else if self.access.val().verb == Verb::Enqueue {
            self.job.next.kind = JobKind::Enqueued;
        } else {
            self.job.next.offset = self.start.val() + self.earlier_packets.val();
            self.job.next.first = (self.access.val().packet == 0) && !self.access.val().continues;
            self.job.next.last = self.access.val().last && !self.access.val().more;
        }
    }
}
