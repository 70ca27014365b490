use super::occupancy::{Footprint, Occupancy};
use crate::cells::{ContextRegister, ContextTable, Source, bundle};
use crate::engines::Delivery;
use crate::host_port::{OverflowSettings, OwnSettings, Settings};
use crate::matching::OverflowUse;
use crate::records::{Address, CompletionKind, Context, Contexts, Length};
use matchwire_spec::SPARE_OVERFLOW_BUFFERS;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

const _: () = assert!(SPARE_OVERFLOW_BUFFERS == 1 << 3);

bundle! {
    /// The overflow buffer that a context is filling.
    struct Filling {
        open: bool,
        is_reserve: bool,
        start: Address,
        /// Those opened so far, counted as `OverflowSettings` does.
        buffers: Bits<4>,
        reserves: Bits<2>,
    }
}

/// Finds room in host memory for an eager message, in case it turns out to be unexpected.
///
/// A message is granted if it fits behind all that are still in the matcher. Otherwise it waits for
/// those, so buffers close just as if messages went one at a time.
#[derive(LogicBlock, Default)]
pub struct OverflowBuffers<const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Settings>,
    pub own_settings: Signal<In, OwnSettings>,
    /// Hold these until an answer comes. Drop `wanted` for a cycle between messages.
    pub wanted: Signal<In, Bit>,
    pub addressee: Signal<In, Context>,
    pub length: Signal<In, Length>,
    pub granted: Signal<Out, Bit>,
    pub too_long: Signal<Out, Bit>,
    /// There is no room until the host gives some.
    pub dry: Signal<Out, Bit>,
    /// Of the buffer. The matcher adds what is `used` of it.
    pub address: Signal<Out, Address>,
    pub used: Signal<Out, Length>,
    pub overflow_use: Signal<In, OverflowUse>,
    /// The message that is granted goes to the matcher, and some message has yet to leave that.
    pub accepted: Signal<In, Bit>,
    pub searching: Signal<In, Bit>,
    pub closed: Source<Delivery>,

    filling: ContextRegister<Filling, CONTEXT_BITS>,
    given: ContextTable<OverflowSettings, CONTEXT_BITS>,
    spares: RAM<Address, 9>,
    /// The owner's next spare has been read.
    fetched: DFF<Bit>,
    dropped: DFF<Contexts>,
    occupancy: Occupancy<CONTEXT_BITS>,
    need: Footprint,
    /// At least what the messages in the matcher may take, of whichever buffers.
    promised: DFF<Length>,
    was_searching: DFF<Bit>,
    /// The next three are about the message and the overflow buffer of the moment.
    checked: DFF<Bit>,
    fits: DFF<Bit>,
    oversize: DFF<Bit>,
    /// Nothing was promised, so if it does not fit it never will.
    certain: DFF<Bit>,

    freed: Signal<Local, OverflowSettings>,
    number: Signal<Local, Bits<4>>,
    still_dropped: Signal<Local, Contexts>,
    dropping: Signal<Local, Bit>,
    /// The state is the addressee's, and will be in the next cycle.
    present: Signal<Local, Bit>,
    has_spare: Signal<Local, Bit>,
    has_reserve: Signal<Local, Bit>,
    lacking: Signal<Local, Bit>,
    closing: Signal<Local, Bit>,
    /// `occupancy` is about the owner, and no message can change it.
    quiet: Signal<Local, Bit>,
    demand: Signal<Local, Bits<33>>,
}

impl<const CONTEXT_BITS: usize> Logic for OverflowBuffers<CONTEXT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fetched, dropped, checked, fits, oversize, certain);
        dff_setup!(self, clock, promised, was_searching);
        clock!(self, clock, filling, given, occupancy, need);
        self.filling.reset.next = self.reset.val();
        self.filling.d.next = self.filling.q.val();
        self.given.reset.next = self.reset.val();
        self.given.writer.next = self.own_settings.val().owner;
        self.given.written.next = self.own_settings.val().overflow;
        self.filling.wanted.next = self.filling.owner.val();
        if self.wanted.val() {
            self.filling.wanted.next = self.addressee.val();
        }
        self.given.wanted.next = self.filling.wanted.val();
        self.occupancy.reset.next = self.reset.val();
        self.occupancy.wanted.next = self.filling.wanted.val();
        self.occupancy.searching.next = self.searching.val();
        self.occupancy.overflow_use.next = self.overflow_use.val();
        self.used.next = self.occupancy.used.val();
        self.was_searching.d.next = self.searching.val();
        self.quiet.next = !self.searching.val() && !self.was_searching.q.val();

        // What the host gives, and takes back. A message that has its answer keeps it.
        self.freed.next = self.own_settings.val().overflow;
        self.number.next = self.freed.val().buffers - 1;
        self.spares.write_clock.next = self.clock.val();
        self.spares.write_enable.next = self.own_settings.val().overflow_freed;
        self.spares.write_address.next = (bit_cast::<9, 6>(self.own_settings.val().owner) << 3)
            | bit_cast::<9, 3>(self.number.val().get_bits::<3>(0));
        self.spares.write_data.next = self.own_settings.val().free_overflow;
        self.number.next = self.filling.q.val().buffers;
        self.spares.read_clock.next = self.clock.val();
        self.spares.read_address.next = (bit_cast::<9, 6>(self.filling.owner.val()) << 3)
            | bit_cast::<9, 3>(self.number.val().get_bits::<3>(0));
        self.dropping.next =
            self.dropped.q.val().get_bit(self.filling.owner.val().index()) && !self.checked.q.val();
        self.still_dropped.next = self.dropped.q.val();
        if self.dropping.val() {
            self.still_dropped.next =
                self.still_dropped.val().replace_bit(self.filling.owner.val().index(), false);
        }
        if self.own_settings.val().overflows_dropped {
            self.still_dropped.next =
                self.still_dropped.val().replace_bit(self.own_settings.val().owner.index(), true);
        }
        self.dropped.d.next = self.still_dropped.val();
        self.present.next =
            (self.filling.wanted.val() == self.filling.owner.val()) && !self.dropping.val();

        // Giving out room.
        self.has_spare.next = self.given.row.val().buffers != self.filling.q.val().buffers;
        self.has_reserve.next = self.given.row.val().reserves != self.filling.q.val().reserves;
        self.checked.d.next = self.wanted.val() && self.present.val() && self.filling.q.val().open;
        self.demand.next =
            bit_cast::<33, 32>(self.length.val()) + bit_cast::<33, 32>(self.promised.q.val());
        if self.wanted.val() && !self.checked.q.val() {
            // The others are whole grains, so the length need not be rounded up first.
            self.fits.d.next = (self.demand.val() <= bit_cast::<33, 32>(self.occupancy.left.val()))
                && (self.promised.q.val() != self.occupancy.left.val())
                && !(self.filling.q.val().is_reserve
                    && self.has_spare.val()
                    && self.has_reserve.val());
            self.oversize.d.next = self.length.val() > self.settings.val().overflow_bytes;
            self.certain.d.next = self.quiet.val();
        } else if !self.fits.q.val() && !self.oversize.q.val() && !self.certain.q.val() {
            self.checked.d.next = false;
        }
        self.granted.next = self.checked.q.val() && self.fits.q.val() && !self.oversize.q.val();
        self.too_long.next = self.checked.q.val() && self.oversize.q.val();
        self.address.next = self.filling.q.val().start;
        self.need.length.next = self.length.val();
        if !self.searching.val() {
            self.promised.d.next = 0.into();
        }
        if self.accepted.val() {
            self.promised.d.next = self.promised.q.val() + self.need.bytes.val();
        }

        // Opening and closing.
        self.lacking.next = self.present.val() && self.quiet.val() && !self.filling.q.val().open;
        self.fetched.d.next = self.lacking.val() && self.has_spare.val() && !self.fetched.q.val();
        self.dry.next = self.wanted.val()
            && self.lacking.val()
            && !self.has_spare.val()
            && !self.has_reserve.val();
        self.occupancy.opens.next = false;
        self.occupancy.size.next = self.settings.val().reserve_bytes;
        if self.fetched.q.val() {
            self.filling.d.next.open = true;
            self.filling.d.next.is_reserve = false;
            self.filling.d.next.start = self.spares.read_data.val();
            self.occupancy.opens.next = true;
            self.occupancy.size.next = self.settings.val().overflow_bytes;
            self.filling.d.next.buffers = self.filling.q.val().buffers + 1;
        } else if self.wanted.val()
            && self.lacking.val()
            && !self.has_spare.val()
            && self.has_reserve.val()
        {
            self.filling.d.next.open = true;
            self.filling.d.next.is_reserve = true;
            self.filling.d.next.start = self.given.row.val().reserve;
            self.occupancy.opens.next = true;
            self.filling.d.next.reserves = self.given.row.val().reserves;
        }
        self.closing.next = self.checked.q.val()
            && !self.fits.q.val()
            && !self.oversize.q.val()
            && self.certain.q.val();
        self.closed.valid.next = self.closing.val();
        self.closed.data.next = 0.into();
        self.closed.data.next.announce = true;
        self.closed.data.next.kind = CompletionKind::OverflowClosed;
        self.closed.data.next.buffer = self.filling.q.val().start;
        self.closed.data.next.length = self.occupancy.used.val();
        self.closed.data.next.owner = self.filling.owner.val();
        if self.closing.val() && self.closed.ready.val() {
            self.filling.d.next.open = false;
            self.checked.d.next = false;
        }
        if self.dropping.val() {
            self.filling.d.next.open = false;
            self.filling.d.next.buffers = 0.into();
            self.filling.d.next.reserves = 0.into();
        }

        if self.reset.val() {
            self.was_searching.d.next = false;
            self.fetched.d.next = false;
            self.checked.d.next = false;
            self.dropped.d.next = 0.into();
        }
    }
}
