use super::Transfer;
use super::packetiser::Packetiser;
use super::segmenter::{Plan, Segmenter};
use crate::cells::{Beat, BeatSink, Fifo, Sink, Slice, Source};
use crate::dma::{Burst, ReadData, Reader, Region, Span};
use crate::link::Flit;
use crate::records::Cookie;
use rust_hdl_core::prelude::*;

/// Sends transfers in order, with up to 2^`T` DMA reads ahead of the link.
#[derive(LogicBlock, Default)]
pub struct Sender<const W: usize, const T: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub region: Signal<In, Region>,
    pub transfers: Sink<Transfer>,
    pub inline_payloads: BeatSink<W>,
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<W>>,
    pub flits: Source<Flit<W>>,
    pub sent: Source<Cookie>,
    pub outside_region: Signal<Out, Bit>,
    /// Something is moving.
    pub working: Signal<Out, Bit>,
    segmenter: Segmenter,
    plans: Fifo<Plan, T>,
    reader: Reader<W, T>,
    read_beats: Slice<Beat<W>>,
    packetiser: Packetiser<W>,
}

impl<const W: usize, const T: usize> Logic for Sender<W, T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, segmenter, plans, reader, read_beats, packetiser);
        self.read_beats.reset.next = self.reset.val();
        self.segmenter.reset.next = self.reset.val();
        self.plans.reset.next = self.reset.val();
        self.reader.reset.next = self.reset.val();
        self.packetiser.reset.next = self.reset.val();

        self.segmenter.region.next = self.region.val();
        self.outside_region.next = self.segmenter.outside_region.val();
        Sink::<Transfer>::link(&mut self.transfers, &mut self.segmenter.transfers);
        Source::<Plan>::join(&mut self.segmenter.plans, &mut self.plans.push);
        Source::<Span>::join(&mut self.segmenter.reads, &mut self.reader.span);

        Source::<Burst>::link(&mut self.burst, &mut self.reader.burst);
        self.reader.reply_valid.next = self.reply_valid.val();
        self.reader.reply.next = self.reply.val();

        Source::<Plan>::join(&mut self.plans.pop, &mut self.packetiser.plans);
        Source::<Beat<W>>::join(&mut self.reader.beats, &mut self.read_beats.push);
        Source::<Beat<W>>::join(&mut self.read_beats.pop, &mut self.packetiser.read_payloads);
        Sink::<Beat<W>>::link(&mut self.inline_payloads, &mut self.packetiser.inline_payloads);
        Source::<Flit<W>>::link(&mut self.flits, &mut self.packetiser.flits);
        Source::<Cookie>::link(&mut self.sent, &mut self.packetiser.sent);

        self.working.next = self.segmenter.plans.valid.val() && self.plans.push.ready.val();
    }
}
