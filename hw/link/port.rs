use super::receiver::Receiver;
use super::sender::FrameSender;
use super::transmitter::Transmitter;
use super::{Buffer, CHANNELS, Count, Flit, Label, LinkIn, LinkOut, Lots};
use crate::cells::{Beat, BeatSink, BeatSource, Source, bundle, each};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

bundle! {
    struct Labelled<const DATA_BITS: usize> {
        beat: Beat<DATA_BITS>,
        label: Label,
    }
}

/// One end of a link, for `SOURCES` sources. What they send reaches the far end once and in order,
/// whatever the wire loses or corrupts.
#[derive(LogicBlock, SmartDefault)]
pub struct Port<const DATA_BITS: usize, const SOURCES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub rx: LinkIn<DATA_BITS>,
    pub tx: LinkOut<DATA_BITS>,
    #[default(each())]
    pub sources: [BeatSink<DATA_BITS>; SOURCES],
    #[default(each())]
    pub source_channels: [Signal<In, Bits<2>>; SOURCES],
    pub channels: [BeatSource<DATA_BITS>; CHANNELS],
    /// For the beat that was on `rx` in the last cycle.
    pub label: Signal<In, Label>,
    /// That of the beat which each channel shows.
    pub labels: [Signal<Out, Label>; CHANNELS],
    /// A beat passes between the port and its owner, or will within two cycles.
    pub moving: Signal<Out, Bit>,
    /// The port needs its clock.
    pub busy: Signal<Out, Bit>,
    transmitter: Transmitter<DATA_BITS, SOURCES>,
    sender: FrameSender<DATA_BITS>,
    receiver: Receiver<DATA_BITS>,
    buffers: [Buffer<Labelled<DATA_BITS>, 7, 8>; CHANNELS],
    beat: Signal<Local, Beat<DATA_BITS>>,
    arrived: Signal<Local, Labelled<DATA_BITS>>,
    shown: Signal<Local, Labelled<DATA_BITS>>,
    popped: Signal<Local, Count>,
    freed: Signal<Local, Lots>,
}

impl<const DATA_BITS: usize, const SOURCES: usize> Logic for Port<DATA_BITS, SOURCES> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, transmitter, sender, receiver);
        self.transmitter.reset.next = self.reset.val();
        self.sender.reset.next = self.reset.val();
        self.receiver.reset.next = self.reset.val();

        // Out.
        for n in 0..SOURCES {
            BeatSink::<DATA_BITS>::link(&mut self.sources[n], &mut self.transmitter.sources[n]);
            self.transmitter.channels[n].next = self.source_channels[n].val();
        }
        Source::<Flit<DATA_BITS>>::join(&mut self.transmitter.flits, &mut self.sender.flits);
        LinkOut::<DATA_BITS>::link(&mut self.tx, &mut self.sender.link);
        self.transmitter.freed.next = self.receiver.far.val().credits;
        self.sender.starving.next = self.transmitter.starved.val();
        self.sender.far.next = self.receiver.far.val();
        self.sender.reception.next = self.receiver.reception.val();

        // In.
        LinkIn::<DATA_BITS>::link(&mut self.rx, &mut self.receiver.link);
        self.beat.next.data = self.receiver.flit.val().data;
        self.beat.next.last = self.receiver.flit.val().last;
        self.arrived.next.beat = self.beat.val();
        self.arrived.next.label = self.label.val();
        self.freed.next = 0.into();
        self.moving.next = self.transmitter.offering.val() || self.receiver.arriving.val();
        for c in 0..CHANNELS {
            self.buffers[c].clock.next = self.clock.val();
            self.buffers[c].reset.next = self.reset.val();
            self.buffers[c].push.next =
                self.receiver.arriving.val() && (self.receiver.flit.val().channel.index() == c);
            self.buffers[c].pushed.next = self.arrived.val();
            self.buffers[c].decide.next = self.receiver.decide.val();
            self.buffers[c].keep.next = self.receiver.keep.val();

            self.shown.next = self.buffers[c].pop.data.val();
            self.channels[c].valid.next = self.buffers[c].pop.valid.val();
            self.channels[c].data.next = self.shown.val().beat;
            self.labels[c].next = self.shown.val().label;
            self.buffers[c].pop.ready.next = self.channels[c].ready.val();
            if self.channels[c].valid.val() && self.channels[c].ready.val() {
                self.moving.next = true;
            }
            self.popped.next = self.buffers[c].popped.val();
            self.freed.next = self.freed.val()
                | (bit_cast::<20, 5>(self.popped.val().get_bits::<5>(3)) << (5 * c).to_bits::<5>());
        }
        self.sender.freed.next = self.freed.val();
        self.busy.next =
            self.sender.busy.val() || self.receiver.busy.val() || self.transmitter.offering.val();
    }
}
