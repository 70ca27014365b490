use super::Transfer;
use super::sender::Sender;
use crate::cells::{Beat, BeatSink, BeatSource, Fifo, Merge, PacketMerge, Sink, Source};
use crate::dma::{Burst, ReadData};
use crate::endpoints::Outgoing;
use crate::link::Serialiser;
use crate::records::{Channel, FetchHeader};
use rust_hdl_core::prelude::*;

/// All that leaves on the `Fetch` channel: this card's fetches, and its endpoints' requests.
#[derive(LogicBlock, Default)]
pub struct Asker<const W: usize, const T: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A constant. Without it, synthesis leaves the sender out.
    pub has_requests: Signal<In, Bit>,
    pub fetches: [Sink<FetchHeader>; 2],
    pub requests: Sink<Outgoing>,
    pub inline_payloads: BeatSink<W>,
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<W>>,
    pub packets: BeatSource<W>,
    pub working: Signal<Out, Bit>,
    new_fetches: Merge<FetchHeader, 2>,
    waiting: Fifo<FetchHeader, T>,
    serialiser: Serialiser<W>,
    sender: Sender<W, T>,
    merge: PacketMerge<W, 2>,
    transfer: Signal<Local, Transfer>,
    beat: Signal<Local, Beat<W>>,
}

impl<const W: usize, const T: usize> Logic for Asker<W, T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, new_fetches, waiting, serialiser, sender, merge);
        self.new_fetches.reset.next = self.reset.val();
        self.waiting.reset.next = self.reset.val();
        self.serialiser.reset.next = self.reset.val();
        self.sender.reset.next = self.reset.val();
        self.merge.reset.next = self.reset.val();

        for n in 0..2 {
            Sink::<FetchHeader>::link(&mut self.fetches[n], &mut self.new_fetches.push[n]);
        }
        Source::<FetchHeader>::join(&mut self.new_fetches.pop, &mut self.waiting.push);
        self.serialiser.record.valid.next = self.waiting.pop.valid.val();
        self.serialiser.record.data.next = self.waiting.pop.data.val().to_bits();
        self.waiting.pop.ready.next = self.serialiser.record.ready.val();
        Source::<Beat<W>>::join(&mut self.serialiser.beats, &mut self.merge.push[0]);

        self.transfer.next = 0.into();
        self.transfer.next.header = self.requests.data.val().header.into();
        self.transfer.next.channel = Channel::Fetch;
        self.transfer.next.inline = self.requests.data.val().inline;
        self.transfer.next.address = self.requests.data.val().address;
        self.transfer.next.length = bit_cast::<32, 18>(self.requests.data.val().length);
        self.transfer.next.checked = true;
        self.sender.transfers.valid.next = self.requests.valid.val();
        self.sender.transfers.data.next = self.transfer.val();
        self.requests.ready.next = self.sender.transfers.ready.val();
        self.sender.region.next = 0.into();
        self.sender.sent.ready.next = true;
        Sink::<Beat<W>>::link(&mut self.inline_payloads, &mut self.sender.inline_payloads);
        Source::<Burst>::link(&mut self.burst, &mut self.sender.burst);
        self.sender.reply_valid.next = self.reply_valid.val();
        self.sender.reply.next = self.reply.val();
        self.working.next = self.sender.working.val();

        self.beat.next.data = self.sender.flits.data.val().data;
        self.beat.next.last = self.sender.flits.data.val().last;
        self.merge.push[1].valid.next = self.sender.flits.valid.val();
        self.merge.push[1].data.next = self.beat.val();
        self.sender.flits.ready.next = self.merge.push[1].ready.val();
        Source::<Beat<W>>::link(&mut self.packets, &mut self.merge.pop);
        if !self.has_requests.val() {
            self.merge.push[1].valid.next = false;
            self.merge.push[1].data.next = 0.into();
            self.burst.valid.next = false;
            self.burst.data.next = 0.into();
            self.working.next = false;
        }
    }
}
