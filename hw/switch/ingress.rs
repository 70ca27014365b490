use super::CHANNELS;
use crate::cells::{Beat, BeatSource, Fifo};
use crate::link::LinkIn;
use matchwire_spec::LINK_CREDITS;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The receiving half of a port: a buffer for each channel.
#[derive(LogicBlock, Default)]
pub struct Ingress<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub link: LinkIn<W>,
    pub channels: [BeatSource<W>; CHANNELS],
    /// The credits to send back.
    pub freed: Signal<Out, Bits<CHANNELS>>,
    buffers: [Fifo<Beat<W>, { clog2(LINK_CREDITS) }>; CHANNELS],
    popped: DFF<Bits<CHANNELS>>,
    popping: Signal<Local, Bits<CHANNELS>>,
    beat: Signal<Local, Beat<W>>,
}

impl<const W: usize> Logic for Ingress<W> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, popped);
        self.beat.next.data = self.link.tdata.val();
        self.beat.next.last = self.link.tlast.val();
        self.popping.next = 0.into();
        for c in 0..CHANNELS {
            self.buffers[c].clock.next = self.clock.val();
            self.buffers[c].reset.next = self.reset.val();
            // The sender had a credit, so there is room.
            self.buffers[c].push.valid.next =
                self.link.tvalid.val() && (self.link.tid.val().index() == c);
            self.buffers[c].push.data.next = self.beat.val();
            BeatSource::<W>::link(&mut self.channels[c], &mut self.buffers[c].pop);
            if self.channels[c].valid.val() && self.channels[c].ready.val() {
                self.popping.next = self.popping.val().replace_bit(c, true);
            }
        }
        self.popped.d.next = self.popping.val();
        self.freed.next = self.popped.q.val();
        if self.reset.val() {
            self.popped.d.next = 0.into();
        }
    }
}
