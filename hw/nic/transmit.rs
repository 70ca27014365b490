use super::Transfer;
use super::commands::Commands;
use super::sender::Sender;
use crate::cells::{Beat, BeatSink, BeatSource, Fifo, Merge, Sink, Source};
use crate::dma::{Burst, ReadData, Region};
use crate::link::{Flit, Serialiser};
use crate::offload::{Counters, Outcome, Reducer, Sequencer};
use crate::records::*;
use rust_hdl_core::prelude::*;

/// All that leaves on the link: the host's commands, this card's fetches, and its answers to the
/// fetches of others. Each has its own path, so that none can hold up another.
#[derive(LogicBlock, Default)]
pub struct Transmit<const W: usize, const T: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub era: Signal<In, Bits<8>>,
    pub region: Signal<In, Region>,
    pub records: Sink<Raw>,
    pub payloads: BeatSink<W>,
    pub posts: Source<Entry>,
    /// The due steps of schedules, which come back among `records`, and their completions.
    pub steps: BeatSource<W>,
    pub counted: Signal<In, Counters>,
    /// As the `Reducer` has them.
    pub results: Sink<Raw>,
    pub outcomes: Source<Outcome>,
    pub combined: BeatSource<W>,
    pub own_fetches: Sink<FetchHeader>,
    pub remote_fetches: Sink<Raw>,
    pub sent: Source<Cookie>,
    /// The top two bits of a read's ID say who asked.
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<W>>,
    pub flits: [Source<Flit<W>>; 3],
    pub fault: Signal<Out, Fault>,
    pub working: Signal<Out, Bit>,

    commands: Commands<W>,
    command_sender: Sender<W, T>,
    sequencer: Sequencer<W>,
    reducer: Reducer<W>,
    fetch_sender: Sender<W, T>,
    new_fetches: Merge<FetchHeader, 2>,
    fetches: Fifo<FetchHeader, T>,
    fetch_serialiser: Serialiser<W>,
    bursts: Merge<Burst, 3>,
    cookies: Merge<Cookie, 2>,
    fetch: Signal<Local, FetchHeader>,
    data_header: Signal<Local, DataHeader>,
    for_fetch_sender: Signal<Local, Bit>,
    fetch_channel: Signal<Local, Channel>,
    fetch_flit: Signal<Local, Flit<W>>,
    marked_burst: Signal<Local, Burst>,
}

impl<const W: usize, const T: usize> Logic for Transmit<W, T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, commands, command_sender, fetch_sender, fetches, fetch_serialiser);
        clock!(self, clock, new_fetches, bursts, cookies, sequencer, reducer);
        self.commands.reset.next = self.reset.val();
        self.command_sender.reset.next = self.reset.val();
        self.fetch_sender.reset.next = self.reset.val();
        self.new_fetches.reset.next = self.reset.val();
        self.fetches.reset.next = self.reset.val();
        self.fetch_serialiser.reset.next = self.reset.val();
        self.bursts.reset.next = self.reset.val();
        self.cookies.reset.next = self.reset.val();
        self.sequencer.reset.next = self.reset.val();
        self.reducer.reset.next = self.reset.val();

        // The host's commands.
        self.commands.era.next = self.era.val();
        self.commands.node.next = self.node.val();
        Sink::<Raw>::link(&mut self.records, &mut self.commands.records);
        Sink::<Beat<W>>::link(&mut self.payloads, &mut self.commands.payloads);
        Source::<Entry>::link(&mut self.posts, &mut self.commands.posts);
        Source::<Transfer>::join(&mut self.commands.transfers, &mut self.command_sender.transfers);
        Source::<Beat<W>>::join(
            &mut self.commands.inline_payloads,
            &mut self.command_sender.inline_payloads,
        );
        Source::<Flit<W>>::link(&mut self.flits[0], &mut self.reducer.onward);

        // Collectives.
        Source::<Flit<W>>::join(&mut self.command_sender.flits, &mut self.reducer.flits);
        Sink::<Raw>::link(&mut self.results, &mut self.reducer.results);
        Source::<Outcome>::link(&mut self.outcomes, &mut self.reducer.outcomes);
        Source::<Beat<W>>::link(&mut self.combined, &mut self.reducer.combined);
        self.sequencer.region.next = self.region.val();
        self.sequencer.command.next = self.records.data.val().into();
        self.commands.can_start.next = self.sequencer.can_start.val();
        self.sequencer.starts.next = self.commands.starts.val();
        self.sequencer.counted.next = self.counted.val();
        Source::<Beat<W>>::link(&mut self.steps, &mut self.sequencer.steps);
        Source::<Burst>::join(&mut self.sequencer.burst, &mut self.bursts.push[2]);
        self.sequencer.reply_valid.next = self.reply_valid.val();
        self.sequencer.reply.next = self.reply.val();

        // This card's fetches.
        Sink::<FetchHeader>::link(&mut self.own_fetches, &mut self.new_fetches.push[0]);
        Source::<FetchHeader>::join(&mut self.commands.fetches, &mut self.new_fetches.push[1]);
        Source::<FetchHeader>::join(&mut self.new_fetches.pop, &mut self.fetches.push);
        self.fetch_serialiser.record.valid.next = self.fetches.pop.valid.val();
        self.fetch_serialiser.record.data.next = self.fetches.pop.data.val().to_bits();
        self.fetches.pop.ready.next = self.fetch_serialiser.record.ready.val();
        self.fetch_channel.next = Channel::Fetch;
        self.fetch_flit.next.data = self.fetch_serialiser.beats.data.val().data;
        self.fetch_flit.next.last = self.fetch_serialiser.beats.data.val().last;
        self.fetch_flit.next.channel = self.fetch_channel.val().into();
        self.flits[1].valid.next = self.fetch_serialiser.beats.valid.val();
        self.flits[1].data.next = self.fetch_flit.val();
        self.fetch_serialiser.beats.ready.next = self.flits[1].ready.val();

        // Answers to the fetches of others.
        self.fetch.next = self.remote_fetches.data.val().into();
        self.data_header.next = 0.into();
        self.data_header.next.kind = PacketKind::Data;
        self.data_header.next.destination = self.fetch.val().origin;
        self.data_header.next.origin = self.node.val();
        self.data_header.next.position = self.fetch.val().reply_address;
        self.data_header.next.cookie = self.fetch.val().reply_cookie;
        self.fetch_sender.transfers.valid.next = self.remote_fetches.valid.val();
        self.fetch_sender.transfers.data.next.header = self.data_header.val().to_bits().into();
        self.fetch_sender.transfers.data.next.channel = Channel::Data;
        self.fetch_sender.transfers.data.next.inline = false;
        self.fetch_sender.transfers.data.next.offered = false;
        self.fetch_sender.transfers.data.next.hollow = false;
        self.fetch_sender.transfers.data.next.paired = false;
        self.fetch_sender.transfers.data.next.address = self.fetch.val().position;
        self.fetch_sender.transfers.data.next.length = self.fetch.val().length;
        self.fetch_sender.transfers.data.next.announce = true;
        self.fetch_sender.transfers.data.next.cookie = self.fetch.val().cookie;
        self.remote_fetches.ready.next = self.fetch_sender.transfers.ready.val();
        self.fetch_sender.inline_payloads.valid.next = false;
        self.fetch_sender.inline_payloads.data.next = 0.into();
        Source::<Flit<W>>::link(&mut self.flits[2], &mut self.fetch_sender.flits);

        // What the two senders share.
        self.command_sender.region.next = self.region.val();
        self.fetch_sender.region.next = self.region.val();
        Source::<Burst>::join(&mut self.command_sender.burst, &mut self.bursts.push[0]);
        self.marked_burst.next = self.fetch_sender.burst.data.val();
        self.marked_burst.next.id = self.fetch_sender.burst.data.val().id | 128;
        self.bursts.push[1].valid.next = self.fetch_sender.burst.valid.val();
        self.bursts.push[1].data.next = self.marked_burst.val();
        self.fetch_sender.burst.ready.next = self.bursts.push[1].ready.val();
        Source::<Burst>::link(&mut self.burst, &mut self.bursts.pop);
        self.for_fetch_sender.next = self.reply.val().id >= 128;
        self.command_sender.reply_valid.next = self.reply_valid.val()
            && !self.for_fetch_sender.val()
            && !self.sequencer.owns_reply.val();
        self.command_sender.reply.next = self.reply.val();
        self.fetch_sender.reply_valid.next = self.reply_valid.val() && self.for_fetch_sender.val();
        self.fetch_sender.reply.next = self.reply.val();
        Source::<Cookie>::join(&mut self.command_sender.sent, &mut self.cookies.push[0]);
        Source::<Cookie>::join(&mut self.fetch_sender.sent, &mut self.cookies.push[1]);
        Source::<Cookie>::link(&mut self.sent, &mut self.cookies.pop);

        self.working.next = self.command_sender.working.val()
            || self.fetch_sender.working.val()
            || self.sequencer.working.val()
            || self.reducer.working.val();
        self.fault.next = Fault::None;
        if self.commands.rejected.val() {
            self.fault.next = Fault::BadCommand;
        } else if self.command_sender.outside_region.val()
            || self.fetch_sender.outside_region.val()
            || self.sequencer.outside_region.val()
        {
            self.fault.next = Fault::OutsideRegion;
        }
    }
}
