use super::frame_check::FrameCheck;
use super::{Count, LinkBeat, LinkIn, Lots};
use crate::cells::bundle;
use crate::records::{Extension, Sideband};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// What the receiving half of a port tells the sending half.
    pub struct Reception {
        /// Beats accepted.
        accepted: Count,
        retry: bool,
        /// In this cycle: the far end is owed a trailer.
        prompted: bool,
        /// In this cycle: the far end has acknowledged or echoed something new.
        answered: bool,
    }
}

/// Checks each frame that arrives, and decides whether its beats are kept.
#[derive(LogicBlock, Default)]
pub struct Receiver<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub link: LinkIn<DATA_BITS>,
    pub extension: Signal<In, Extension>,
    /// `flit` came in the last cycle. It may be damaged, or out of sequence.
    pub arriving: Signal<Out, Bit>,
    pub flit: Signal<Out, LinkBeat<DATA_BITS>>,
    /// A frame ends.
    pub decide: Signal<Out, Bit>,
    pub keep: Signal<Out, Bit>,
    /// The last trailer that came intact.
    pub far: Signal<Out, Sideband>,
    /// Its credits, with those of its extension.
    pub credits: Signal<Out, Lots>,
    pub reception: Signal<Out, Reception>,
    pub busy: Signal<Out, Bit>,
    crc: FrameCheck<DATA_BITS>,
    valid: DFF<Bit>,
    beat: DFF<LinkBeat<DATA_BITS>>,
    sideband: DFF<Sideband>,
    more_credits: DFF<Bits<30>>,
    heard: DFF<Sideband>,
    more_heard: DFF<Bits<30>>,
    accepted: DFF<Count>,
    /// The number that `beat` should have.
    expected: DFF<Count>,
    retry: DFF<Bit>,
    incoming: Signal<Local, LinkBeat<DATA_BITS>>,
    intact: Signal<Local, Bit>,
    current: Signal<Local, Bit>,
    counted: Signal<Local, Count>,
}

impl<const DATA_BITS: usize> Logic for Receiver<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, valid, beat, sideband, heard, accepted, expected, retry);
        dff_setup!(self, clock, more_credits, more_heard);
        clock!(self, clock, crc);
        self.incoming.next.data = self.link.tdata.val();
        self.incoming.next.last = self.link.tlast.val();
        self.incoming.next.buffer = (bit_cast::<4, 2>(self.extension.val().buffer) << 2)
            | bit_cast::<4, 2>(self.link.tid.val());
        self.crc.valid.next = self.link.tvalid.val();
        self.crc.first.next = self.sideband.q.val().closing;
        self.crc.flit.next = self.incoming.val();
        self.crc.sideband.next = self.link.tuser.val();
        self.crc.more_credits.next = self.extension.val().credits;
        self.valid.d.next = self.link.tvalid.val();
        if self.link.tvalid.val() {
            self.beat.d.next = self.incoming.val();
            self.sideband.d.next = self.link.tuser.val();
            self.more_credits.d.next = self.extension.val().credits;
        }

        self.busy.next = self.valid.q.val();
        self.flit.next = self.beat.q.val();
        self.arriving.next = self.valid.q.val() && !self.sideband.q.val().empty;
        self.decide.next = self.valid.q.val() && self.sideband.q.val().closing;
        self.intact.next =
            self.decide.val() && (self.sideband.q.val().check == self.crc.value.val());
        self.current.next =
            self.intact.val() && (self.sideband.q.val().epoch == self.retry.q.val());
        self.keep.next =
            self.current.val() && (self.sideband.q.val().sequence == self.expected.q.val());

        self.counted.next = self.expected.q.val() + self.arriving.val();
        self.expected.d.next = self.counted.val();
        if self.keep.val() {
            self.accepted.d.next = self.counted.val();
        } else if self.decide.val() {
            self.expected.d.next = self.accepted.q.val();
        }
        // Nothing in a damaged frame can be trusted, so it takes the next to show the gap.
        if self.current.val() && !self.keep.val() {
            self.retry.d.next = !self.retry.q.val();
        }
        if self.intact.val() {
            self.heard.d.next = self.sideband.q.val();
            self.more_heard.d.next = self.more_credits.q.val();
        }

        self.far.next = self.heard.q.val();
        self.credits.next = (bit_cast::<50, 30>(self.more_heard.q.val()) << 20)
            | bit_cast::<50, 20>(self.heard.q.val().credits);
        self.reception.next.accepted = self.accepted.q.val();
        self.reception.next.retry = self.retry.q.val();
        self.reception.next.prompted = self.intact.val()
            && (!self.sideband.q.val().empty
                || self.sideband.q.val().poll
                || (self.sideband.q.val().ask != self.heard.q.val().ask));
        self.reception.next.answered = self.intact.val()
            && ((self.sideband.q.val().acknowledged != self.heard.q.val().acknowledged)
                || (self.sideband.q.val().echo != self.heard.q.val().echo));

        if self.reset.val() {
            self.valid.d.next = false;
            self.sideband.d.next.closing = true;
            self.heard.d.next = 0.into();
            self.more_credits.d.next = 0.into();
            self.more_heard.d.next = 0.into();
            self.accepted.d.next = 0.into();
            self.expected.d.next = 0.into();
            self.retry.d.next = false;
        }
    }
}
