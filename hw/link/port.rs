use super::receiver::Receiver;
use super::sender::FrameSender;
use super::transmitter::Transmitter;
use super::{Buffer, Buffers, CHANNELS, Count, LinkBeat, LinkIn, LinkOut, Lots};
use crate::cells::{Beat, BeatSink, BeatSource, Source, bundle, constant, each};
use crate::records::Extension;
use matchwire_spec::{ROUTED_CHANNELS, VirtualChannel, buffer_of};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

bundle! {
    struct Labelled<const DATA_BITS: usize, const LABEL_BITS: usize> {
        beat: Beat<DATA_BITS>,
        label: Bits<LABEL_BITS>,
    }
}

/// One end of a link. What its sources send reaches the far end once and in order, whatever the
/// wire loses or corrupts.
#[derive(LogicBlock, SmartDefault)]
pub struct Port<
    // The width of a beat.
    const DATA_BITS: usize,
    // Streams that take turns at sending.
    const SOURCES: usize,
    // One for each channel, or for each lane of each.
    const BUFFERS: usize = CHANNELS,
    // What the port's owner keeps beside each beat that it receives.
    const LABEL_BITS: usize = 1,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub rx: LinkIn<DATA_BITS>,
    pub tx: LinkOut<DATA_BITS>,
    pub rx_extension: Signal<In, Extension>,
    pub tx_extension: Signal<Out, Extension>,
    #[default(each())]
    pub sources: [BeatSink<DATA_BITS>; SOURCES],
    /// The number of the far buffer that each sends to.
    #[default(each())]
    pub source_buffers: [Signal<In, Bits<4>>; SOURCES],
    /// The far buffers with any credit, and those with `ROOMY_CREDITS`.
    pub solvent: Signal<Out, Buffers>,
    pub roomy: Signal<Out, Buffers>,
    /// The routed channels of each lane in turn, and last `Collective`.
    #[default(each())]
    pub channels: [BeatSource<DATA_BITS>; BUFFERS],
    /// For the beat that was on `rx` in the last cycle.
    pub label: Signal<In, Bits<LABEL_BITS>>,
    /// That of the beat which each channel shows.
    #[default(each())]
    pub labels: [Signal<Out, Bits<LABEL_BITS>>; BUFFERS],
    /// A beat passes between the port and its owner, or will within two cycles.
    pub moving: Signal<Out, Bit>,
    /// The port needs its clock.
    pub busy: Signal<Out, Bit>,
    transmitter: Transmitter<DATA_BITS, SOURCES, BUFFERS>,
    sender: FrameSender<DATA_BITS>,
    receiver: Receiver<DATA_BITS>,
    #[default(each())]
    buffers: [Buffer<Labelled<DATA_BITS, LABEL_BITS>, 7, 8>; BUFFERS],
    beat: Signal<Local, Beat<DATA_BITS>>,
    arrived: Signal<Local, Labelled<DATA_BITS, LABEL_BITS>>,
    shown: Signal<Local, Labelled<DATA_BITS, LABEL_BITS>>,
    popped: Signal<Local, Count>,
    freed: Signal<Local, Lots>,
    /// What the link calls each buffer, and where its credits lie in `Lots`.
    #[default(std::array::from_fn(|c| constant(number(c, BUFFERS))))]
    numbers: [Constant<Bits<4>>; BUFFERS],
    #[default(std::array::from_fn(|c| constant(5 * number(c, BUFFERS))))]
    places: [Constant<Bits<6>>; BUFFERS],
}

fn number(index: usize, buffers: usize) -> usize {
    match index + 1 == buffers {
        true => buffer_of(VirtualChannel::Collective, 0),
        false => buffer_of(VirtualChannel::ALL[index % ROUTED_CHANNELS], index / ROUTED_CHANNELS),
    }
}

impl<const DATA_BITS: usize, const SOURCES: usize, const BUFFERS: usize, const LABEL_BITS: usize>
    Logic for Port<DATA_BITS, SOURCES, BUFFERS, LABEL_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, transmitter, sender, receiver);
        self.transmitter.reset.next = self.reset.val();
        self.sender.reset.next = self.reset.val();
        self.receiver.reset.next = self.reset.val();

        // Out.
        for n in 0..SOURCES {
            BeatSink::<DATA_BITS>::link(&mut self.sources[n], &mut self.transmitter.sources[n]);
            self.transmitter.buffers[n].next = self.source_buffers[n].val();
        }
        Source::<LinkBeat<DATA_BITS>>::join(&mut self.transmitter.flits, &mut self.sender.flits);
        LinkOut::<DATA_BITS>::link(&mut self.tx, &mut self.sender.link);
        self.transmitter.freed.next = self.receiver.credits.val();
        self.tx_extension.next = self.sender.extension.val();
        self.solvent.next = self.transmitter.solvent.val();
        self.roomy.next = self.transmitter.roomy.val();
        self.sender.starving.next = self.transmitter.starved.val();
        self.sender.far.next = self.receiver.far.val();
        self.sender.reception.next = self.receiver.reception.val();

        // In.
        LinkIn::<DATA_BITS>::link(&mut self.rx, &mut self.receiver.link);
        self.receiver.extension.next = self.rx_extension.val();
        self.beat.next.data = self.receiver.flit.val().data;
        self.beat.next.last = self.receiver.flit.val().last;
        self.arrived.next.beat = self.beat.val();
        self.arrived.next.label = self.label.val();
        self.freed.next = 0.into();
        self.moving.next = self.transmitter.offering.val() || self.receiver.arriving.val();
        for c in 0..BUFFERS {
            self.buffers[c].clock.next = self.clock.val();
            self.buffers[c].reset.next = self.reset.val();
            self.buffers[c].push.next = self.receiver.arriving.val()
                && (self.receiver.flit.val().buffer == self.numbers[c].val());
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
                | (bit_cast::<50, 5>(self.popped.val().get_bits::<5>(3)) << self.places[c].val());
        }
        self.sender.freed.next = self.freed.val();
        self.busy.next =
            self.sender.busy.val() || self.receiver.busy.val() || self.transmitter.offering.val();
    }
}
