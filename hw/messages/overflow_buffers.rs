use crate::cells::{Fifo, Source, constant};
use crate::engines::Delivery;
use crate::host_port::Settings;
use crate::records::{Address, CompletionKind, Length};
use matchwire_spec::{OVERFLOW_GRAIN_BYTES, SPARE_OVERFLOW_BUFFERS};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

const SPARE_BITS: usize = clog2(SPARE_OVERFLOW_BUFFERS);

/// Finds room in host memory for an eager message, in case it turns out to be unexpected.
#[derive(LogicBlock, SmartDefault)]
pub struct OverflowBuffers {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Settings>,
    /// Hold both until an answer comes, and drop `wanted` for a cycle between messages.
    pub wanted: Signal<In, Bit>,
    pub length: Signal<In, Length>,
    pub granted: Signal<Out, Bit>,
    pub too_long: Signal<Out, Bit>,
    pub address: Signal<Out, Address>,
    /// The message last granted does need its room.
    pub take: Signal<In, Bit>,
    pub closed: Source<Delivery>,
    spares: Fifo<Address, SPARE_BITS>,
    open: DFF<Bit>,
    start: DFF<Address>,
    next_free: DFF<Address>,
    used: DFF<Length>,
    left: DFF<Length>,
    need: DFF<Length>,
    /// The next two are about the message and the overflow buffer of the moment.
    checked: DFF<Bit>,
    fits: DFF<Bit>,
    oversize: DFF<Bit>,
    closing: Signal<Local, Bit>,
    #[default(constant(OVERFLOW_GRAIN_BYTES - 1))]
    within_grain: Constant<Bits<32>>,
}

impl Logic for OverflowBuffers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, open, start, next_free, used, left, need, checked, fits, oversize);
        clock!(self, clock, spares);
        self.spares.reset.next = self.reset.val() || self.settings.val().overflows_dropped;
        self.spares.push.valid.next = self.settings.val().overflow_freed;
        self.spares.push.data.next = self.settings.val().free_overflow;
        self.spares.pop.ready.next = !self.open.q.val();
        if self.spares.pop.valid.val() && !self.open.q.val() {
            self.open.d.next = true;
            self.start.d.next = self.spares.pop.data.val();
            self.next_free.d.next = self.spares.pop.data.val();
            self.used.d.next = 0.into();
            self.left.d.next = self.settings.val().overflow_bytes;
        }

        self.checked.d.next = self.wanted.val() && self.open.q.val();
        if self.wanted.val() {
            // `left` is whole grains, so the length need not be rounded up first.
            self.fits.d.next = (self.length.val() <= self.left.q.val()) && self.left.q.val().any();
            self.oversize.d.next = self.length.val() > self.settings.val().overflow_bytes;
            self.need.d.next = ((self.length.val() - 1) | self.within_grain.val()) + 1;
            if self.length.val() == 0 {
                self.need.d.next = self.within_grain.val() + 1;
            }
        }
        self.granted.next = self.checked.q.val() && self.fits.q.val();
        self.too_long.next = self.checked.q.val() && self.oversize.q.val();
        self.address.next = self.next_free.q.val();
        if self.take.val() {
            self.next_free.d.next = self.next_free.q.val() + bit_cast::<48, 32>(self.need.q.val());
            self.used.d.next = self.used.q.val() + self.need.q.val();
            self.left.d.next = self.left.q.val() - self.need.q.val();
        }

        self.closing.next = self.checked.q.val() && !self.fits.q.val() && !self.oversize.q.val();
        self.closed.valid.next = self.closing.val();
        self.closed.data.next = 0.into();
        self.closed.data.next.announce = true;
        self.closed.data.next.kind = CompletionKind::OverflowClosed;
        self.closed.data.next.buffer = self.start.q.val();
        self.closed.data.next.length = self.used.q.val();
        if (self.closing.val() && self.closed.ready.val())
            || self.settings.val().overflows_dropped
            || self.reset.val()
        {
            self.open.d.next = false;
            self.checked.d.next = false;
        }
    }
}
