use super::Counters;
use crate::cells::{Sink, Source, constant};
use crate::records::{Cookie, Event, EventKind};
use matchwire_spec::COUNTER_COOKIES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Takes the events of schedules' steps out of those for the host, and counts the completions.
#[derive(LogicBlock, SmartDefault)]
pub struct Tally {
    pub clock: Signal<In, Clock>,
    pub events: Sink<Event>,
    pub for_host: Source<Event>,
    /// Every payload so far is in memory. A count waits for that, since the step that it lets go
    /// may read the payload, and AXI keeps no order between reads and writes.
    pub all_written: Signal<In, Bit>,
    pub counted: Signal<Out, Counters>,
    counting: DFF<Counters>,
    cookie: Signal<Local, Cookie>,
    completes: Signal<Local, Bit>,
    is_own: Signal<Local, Bit>,
    #[default(constant(COUNTER_COOKIES as usize >> 8))]
    counter_cookies: Constant<Bits<16>>,
    #[default(constant(1))]
    counter_zero: Constant<Counters>,
}

impl Logic for Tally {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, counting);
        self.cookie.next = self.events.data.val().cookie;
        self.completes.next = (self.events.data.val().kind == EventKind::Sent)
            || (self.events.data.val().kind == EventKind::Fetched)
            || (self.events.data.val().kind == EventKind::Reduced);
        self.is_own.next = (self.cookie.val().get_bits::<16>(8) == self.counter_cookies.val())
            && (self.completes.val() || (self.events.data.val().kind == EventKind::Matched));
        self.for_host.valid.next = self.events.valid.val() && !self.is_own.val();
        self.for_host.data.next = self.events.data.val();
        self.events.ready.next = self.for_host.ready.val();
        self.counted.next = self.counting.q.val();
        self.counting.d.next = 0.into();
        if self.is_own.val() {
            self.events.ready.next = self.all_written.val() || !self.completes.val();
            if self.events.valid.val() && self.completes.val() && self.all_written.val() {
                self.counting.d.next =
                    self.counter_zero.val() << self.cookie.val().get_bits::<8>(0);
            }
        }
    }
}
