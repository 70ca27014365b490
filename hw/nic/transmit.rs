use super::Transfer;
use super::asker::Asker;
use super::commands::Commands;
use super::sender::Sender;
use crate::cells::{Beat, BeatSink, BeatSource, Merge, Sink, Source};
use crate::dma::{Burst, ReadData, Region};
use crate::endpoints::Outgoing;
use crate::link::Flit;
use crate::offload::{Calculation, Counters, Outcome, Reducer, Sequencer};
use crate::records::*;
use rust_hdl_core::prelude::*;

/// All that leaves on the link: the host's commands, what this card asks of others, and its
/// answers to them. Each has its own path, so that none can hold up another.
#[derive(LogicBlock, Default)]
pub struct Transmit<const W: usize, const T: usize, const K: usize> {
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
    pub calculations: Sink<Calculation>,
    pub calculated: Signal<Out, Bit>,
    pub result: Signal<Out, Bits<64>>,
    pub own_fetches: Sink<FetchHeader>,
    pub remote_fetches: Sink<Raw>,
    /// The user endpoints' packets, and the reads of their atomics.
    pub has_endpoints: Signal<In, Bit>,
    pub requests: Sink<Outgoing>,
    pub request_payloads: BeatSink<W>,
    pub replies: Sink<Outgoing>,
    pub atomic_burst: Sink<Burst>,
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
    reducer: Reducer<W, K>,
    fetch_sender: Sender<W, T>,
    asker: Asker<W, T>,
    bursts: Merge<Burst, 5>,
    cookies: Merge<Cookie, 2>,
    fetch: Signal<Local, FetchHeader>,
    data_header: Signal<Local, DataHeader>,
    answer: Signal<Local, Transfer>,
    reply_id: Signal<Local, Bits<8>>,
    reader: Signal<Local, Bits<2>>,
    fetch_channel: Signal<Local, Channel>,
    fetch_flit: Signal<Local, Flit<W>>,
    fetched_burst: Signal<Local, Burst>,
    asked_burst: Signal<Local, Burst>,
}

impl<const W: usize, const T: usize, const K: usize> Logic for Transmit<W, T, K> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, commands, command_sender, fetch_sender, asker);
        clock!(self, clock, bursts, cookies, sequencer, reducer);
        self.commands.reset.next = self.reset.val();
        self.command_sender.reset.next = self.reset.val();
        self.fetch_sender.reset.next = self.reset.val();
        self.asker.reset.next = self.reset.val();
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
        Sink::<Calculation>::link(&mut self.calculations, &mut self.reducer.calculations);
        self.calculated.next = self.reducer.calculated.val();
        self.result.next = self.reducer.solution.val();
        self.sequencer.region.next = self.region.val();
        self.sequencer.command.next = self.records.data.val().into();
        self.commands.can_start.next = self.sequencer.can_start.val();
        self.sequencer.starts.next = self.commands.starts.val();
        self.sequencer.counted.next = self.counted.val();
        Source::<Beat<W>>::link(&mut self.steps, &mut self.sequencer.steps);
        Source::<Burst>::join(&mut self.sequencer.burst, &mut self.bursts.push[2]);
        self.sequencer.reply_valid.next = self.reply_valid.val();
        self.sequencer.reply.next = self.reply.val();

        // What this card asks.
        self.asker.has_requests.next = self.has_endpoints.val();
        Sink::<FetchHeader>::link(&mut self.own_fetches, &mut self.asker.fetches[0]);
        Source::<FetchHeader>::join(&mut self.commands.fetches, &mut self.asker.fetches[1]);
        Sink::<Outgoing>::link(&mut self.requests, &mut self.asker.requests);
        Sink::<Beat<W>>::link(&mut self.request_payloads, &mut self.asker.inline_payloads);
        self.fetch_channel.next = Channel::Fetch;
        self.fetch_flit.next.data = self.asker.packets.data.val().data;
        self.fetch_flit.next.last = self.asker.packets.data.val().last;
        self.fetch_flit.next.channel = self.fetch_channel.val().into();
        self.flits[1].valid.next = self.asker.packets.valid.val();
        self.flits[1].data.next = self.fetch_flit.val();
        self.asker.packets.ready.next = self.flits[1].ready.val();

        // Answers to others. A fetch and a request come by one channel, so never both at once.
        self.fetch.next = self.remote_fetches.data.val().into();
        self.data_header.next = 0.into();
        self.data_header.next.kind = PacketKind::Data;
        self.data_header.next.destination = self.fetch.val().origin;
        self.data_header.next.origin = self.node.val();
        self.data_header.next.position = self.fetch.val().reply_address;
        self.data_header.next.cookie = self.fetch.val().reply_cookie;
        self.answer.next = 0.into();
        self.answer.next.channel = Channel::Data;
        if self.fetch.val().kind == PacketKind::Request {
            self.answer.next.header = self.replies.data.val().header.into();
            self.answer.next.address = self.replies.data.val().address;
            self.answer.next.length = bit_cast::<32, 18>(self.replies.data.val().length);
            self.answer.next.checked = true;
        } else {
            self.answer.next.header = self.data_header.val().to_bits().into();
            self.answer.next.address = self.fetch.val().position;
            self.answer.next.length = self.fetch.val().length;
            self.answer.next.announce = true;
        }
        self.answer.next.cookie = self.fetch.val().cookie;
        self.fetch_sender.transfers.valid.next =
            self.remote_fetches.valid.val() || self.replies.valid.val();
        self.fetch_sender.transfers.data.next = self.answer.val();
        self.replies.ready.next = self.fetch_sender.transfers.ready.val();
        self.remote_fetches.ready.next = self.fetch_sender.transfers.ready.val();
        self.fetch_sender.inline_payloads.valid.next = false;
        self.fetch_sender.inline_payloads.data.next = 0.into();
        Source::<Flit<W>>::link(&mut self.flits[2], &mut self.fetch_sender.flits);

        // What the senders share.
        self.command_sender.region.next = self.region.val();
        self.fetch_sender.region.next = self.region.val();
        Source::<Burst>::join(&mut self.command_sender.burst, &mut self.bursts.push[0]);
        self.fetched_burst.next = self.fetch_sender.burst.data.val();
        self.fetched_burst.next.id = self.fetch_sender.burst.data.val().id | 128;
        self.bursts.push[1].valid.next = self.fetch_sender.burst.valid.val();
        self.bursts.push[1].data.next = self.fetched_burst.val();
        self.fetch_sender.burst.ready.next = self.bursts.push[1].ready.val();
        self.asked_burst.next = self.asker.burst.data.val();
        self.asked_burst.next.id = self.asker.burst.data.val().id | 192;
        self.bursts.push[3].valid.next = self.asker.burst.valid.val();
        self.bursts.push[3].data.next = self.asked_burst.val();
        self.asker.burst.ready.next = self.bursts.push[3].ready.val();
        Sink::<Burst>::link(&mut self.atomic_burst, &mut self.bursts.push[4]);
        Source::<Burst>::link(&mut self.burst, &mut self.bursts.pop);
        self.reply_id.next = self.reply.val().id;
        self.reader.next = self.reply_id.val().get_bits::<2>(6);
        self.command_sender.reply_valid.next = self.reply_valid.val() && (self.reader.val() == 0);
        self.command_sender.reply.next = self.reply.val();
        self.fetch_sender.reply_valid.next = self.reply_valid.val() && (self.reader.val() == 2);
        self.fetch_sender.reply.next = self.reply.val();
        self.asker.reply_valid.next = self.reply_valid.val() && (self.reader.val() == 3);
        self.asker.reply.next = self.reply.val();
        Source::<Cookie>::join(&mut self.command_sender.sent, &mut self.cookies.push[0]);
        Source::<Cookie>::join(&mut self.fetch_sender.sent, &mut self.cookies.push[1]);
        Source::<Cookie>::link(&mut self.sent, &mut self.cookies.pop);

        self.working.next = self.command_sender.working.val()
            || self.fetch_sender.working.val()
            || self.asker.working.val()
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
