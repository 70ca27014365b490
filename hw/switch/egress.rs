use super::CHANNELS;
use crate::cells::{Beat, BeatSink, Slice, Turns};
use crate::link::{Credits, LinkOut};
use matchwire_spec::LINK_CREDITS;
use rust_hdl_core::prelude::*;

/// The sending half of a port. The channels that have a beat and a credit take turns, beat by beat.
#[derive(LogicBlock, Default)]
pub struct Egress<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub channels: [BeatSink<W>; CHANNELS],
    /// Credits from the far end.
    pub refunded: Signal<In, Bits<CHANNELS>>,
    /// Credits for the far end.
    pub freed: Signal<In, Bits<CHANNELS>>,
    pub link: LinkOut<W>,
    credits: [Credits<LINK_CREDITS>; CHANNELS],
    turns: Turns<CHANNELS>,
    beats: Slice<Beat<W>>,
    /// Moves in step with `beats`.
    ids: Slice<Bits<2>>,
}

impl<const W: usize> Logic for Egress<W> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns, beats, ids);
        self.turns.reset.next = self.reset.val();
        self.beats.reset.next = self.reset.val();
        self.ids.reset.next = self.reset.val();

        self.turns.requests.next = 0.into();
        for c in 0..CHANNELS {
            if self.channels[c].valid.val() && self.credits[c].available.val() {
                self.turns.requests.next = self.turns.requests.val().replace_bit(c, true);
            }
        }
        self.turns.serving.next = self.beats.push.ready.val();
        self.beats.push.valid.next = (self.turns.requests.val() & self.turns.chosen.val()).any();
        self.beats.push.data.next = self.channels[0].data.val();
        self.ids.push.valid.next = (self.turns.requests.val() & self.turns.chosen.val()).any();
        self.ids.push.data.next = 0.into();
        for c in 0..CHANNELS {
            if self.turns.chosen.val().get_bit(c) {
                self.beats.push.data.next = self.channels[c].data.val();
                self.ids.push.data.next = c.to_bits();
            }
            self.channels[c].ready.next = self.turns.chosen.val().get_bit(c)
                && self.turns.requests.val().get_bit(c)
                && self.beats.push.ready.val();
            self.credits[c].clock.next = self.clock.val();
            self.credits[c].reset.next = self.reset.val();
            self.credits[c].spend.next = self.channels[c].ready.val();
            self.credits[c].refund.next = self.refunded.val().get_bit(c);
        }

        self.beats.pop.ready.next = self.link.tready.val();
        self.ids.pop.ready.next = self.link.tready.val();
        self.link.tvalid.next = self.beats.pop.valid.val();
        self.link.tdata.next = self.beats.pop.data.val().data;
        self.link.tlast.next = self.beats.pop.data.val().last;
        self.link.tid.next = self.ids.pop.data.val();
        self.link.credit.next = self.freed.val();
    }
}
