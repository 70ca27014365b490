use super::Delivery;
use super::arrivals::Arrivals;
use super::deliveries::Deliveries;
use super::pairing::Pairing;
use crate::cells::{Beat, BeatSink, BeatSource, Merge, Sink, Source};
use crate::dma::{Burst, Region, Span, WriteData};
use crate::host_port::{Settings, Standing};
use crate::link::Unpacker;
use crate::matching::Answer;
use crate::offload::{Counters, Outcome};
use crate::records::*;
use rust_hdl_core::prelude::*;

/// All that comes from the link or goes to host memory, for up to 2^`N` nodes.
#[derive(LogicBlock, Default)]
pub struct Receive<const W: usize, const B: usize, const N: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Settings>,
    pub region: Signal<In, Region>,
    pub standing: Signal<In, Standing>,
    pub first_fault: Signal<In, Fault>,
    pub packets: [BeatSink<W>; 4],
    pub working: Signal<Out, Bit>,
    pub requests: Source<Entry>,
    pub answers: Sink<Answer>,
    pub trace_valid: Signal<Out, Bit>,
    pub trace: Signal<Out, MatchTrace>,
    /// To and from the `Reducer`.
    pub results: Source<Raw>,
    pub outcomes: Sink<Outcome>,
    pub combined: BeatSink<W>,
    pub counted: Signal<Out, Counters>,
    /// The host has answered every write.
    pub writes_answered: Signal<In, Bit>,
    pub own_fetches: Source<FetchHeader>,
    pub remote_fetches: Source<Raw>,
    /// What comes for the user endpoints, and their writes as `Deliveries` has them.
    pub endpoint_requests: Source<Raw>,
    pub request_payloads: BeatSource<W>,
    pub endpoint_replies: Source<Raw>,
    pub reply_payloads: BeatSource<W>,
    pub endpoint_span: Sink<Span>,
    pub endpoint_beats: BeatSink<W>,
    pub fencing: Signal<In, Bit>,
    pub all_written: Signal<Out, Bit>,
    pub sent: Sink<Cookie>,
    pub burst: Source<Burst>,
    pub written: Source<WriteData<W, B>>,
    pub fault: Signal<Out, Fault>,

    /// In the order of `Channel`.
    channels: [Unpacker<W>; 4],
    arrivals: Arrivals<N>,
    pairing: Pairing,
    merge: Merge<Delivery, 6>,
    deliveries: Deliveries<W, B>,

    fetch_header: Signal<Local, FetchHeader>,
    is_request: Signal<Local, Bit>,
    is_reply: Signal<Local, Bit>,
    data_header: Signal<Local, DataHeader>,
    data: Signal<Local, Delivery>,
    result: Signal<Local, Delivery>,
    sent_event: Signal<Local, Delivery>,
}

impl<const W: usize, const B: usize, const N: usize> Logic for Receive<W, B, N> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, arrivals, pairing, merge, deliveries);
        self.arrivals.reset.next = self.reset.val();
        self.pairing.reset.next = self.reset.val();
        self.merge.reset.next = self.reset.val();
        self.deliveries.reset.next = self.reset.val();

        self.working.next = false;
        for i in 0..4 {
            self.channels[i].clock.next = self.clock.val();
            self.channels[i].reset.next = self.reset.val();
            BeatSink::<W>::link(&mut self.packets[i], &mut self.channels[i].packets);
            self.working.next = self.working.val() || self.channels[i].moving.val();
        }
        // A fetch has no payload, so the card's ALU takes that channel's place.
        Source::<Beat<W>>::join(&mut self.channels[0].payload, &mut self.deliveries.payloads[0]);
        Sink::<Beat<W>>::link(&mut self.combined, &mut self.deliveries.payloads[1]);
        Source::<Beat<W>>::join(&mut self.channels[3].payload, &mut self.deliveries.payloads[3]);

        // Match.
        self.arrivals.settings.next = self.settings.val();
        Source::<Raw>::join(&mut self.channels[0].header, &mut self.arrivals.headers);
        Source::<Entry>::link(&mut self.requests, &mut self.arrivals.requests);
        self.pairing.node.next = self.settings.val().node;
        Sink::<Answer>::link(&mut self.answers, &mut self.pairing.answers);
        self.trace_valid.next = self.pairing.trace_valid.val();
        self.trace.next = self.pairing.trace.val();
        self.arrivals.landing_valid.next = self.pairing.landing_valid.val();
        self.arrivals.landing.next = self.pairing.landing.val();
        Source::<FetchHeader>::link(&mut self.own_fetches, &mut self.pairing.fetches);
        Source::<Delivery>::join(&mut self.arrivals.deliveries, &mut self.merge.push[0]);
        Source::<Delivery>::join(&mut self.arrivals.closed_slabs, &mut self.merge.push[1]);
        Source::<Delivery>::join(&mut self.pairing.events, &mut self.merge.push[2]);

        // Fetch. A header stays in view while its payload passes.
        self.fetch_header.next = self.channels[1].header.data.val().into();
        self.is_request.next = self.fetch_header.val().kind == PacketKind::Request;
        self.remote_fetches.valid.next =
            self.channels[1].header.valid.val() && !self.is_request.val();
        self.remote_fetches.data.next = self.channels[1].header.data.val();
        self.endpoint_requests.valid.next =
            self.channels[1].header.valid.val() && self.is_request.val();
        self.endpoint_requests.data.next = self.channels[1].header.data.val();
        self.channels[1].header.ready.next = self.endpoint_requests.ready.val()
            || (self.remote_fetches.ready.val() && !self.is_request.val());
        self.request_payloads.valid.next = self.channels[1].payload.valid.val();
        self.request_payloads.data.next = self.channels[1].payload.data.val();
        self.channels[1].payload.ready.next =
            self.request_payloads.ready.val() || !self.is_request.val();

        // Data.
        self.data_header.next = self.channels[2].header.data.val().into();
        self.is_reply.next = self.data_header.val().kind == PacketKind::Reply;
        self.endpoint_replies.valid.next =
            self.channels[2].header.valid.val() && self.is_reply.val();
        self.endpoint_replies.data.next = self.channels[2].header.data.val();
        self.reply_payloads.valid.next = self.channels[2].payload.valid.val();
        self.reply_payloads.data.next = self.channels[2].payload.data.val();
        self.deliveries.payloads[2].valid.next = self.channels[2].payload.valid.val();
        self.deliveries.payloads[2].data.next = self.channels[2].payload.data.val();
        self.channels[2].payload.ready.next =
            self.reply_payloads.ready.val() || self.deliveries.payloads[2].ready.val();
        self.data.next = 0.into();
        self.data.next.channel = Channel::Data;
        self.data.next.bytes = self.data_header.val().bytes;
        self.data.next.buffer = self.data_header.val().position;
        self.data.next.capacity = bit_cast::<32, 12>(self.data_header.val().bytes);
        self.data.next.announce = self.data_header.val().last;
        self.data.next.kind = EventKind::Fetched;
        self.data.next.cookie = self.data_header.val().cookie;
        self.merge.push[3].valid.next = self.channels[2].header.valid.val() && !self.is_reply.val();
        self.merge.push[3].data.next = self.data.val();
        self.channels[2].header.ready.next =
            self.merge.push[3].ready.val() || self.endpoint_replies.ready.val();

        // Collective.
        Source::<Raw>::link(&mut self.results, &mut self.channels[3].header);
        self.result.next = 0.into();
        self.result.next.channel = Channel::Collective;
        if self.outcomes.data.val().on_card {
            self.result.next.channel = Channel::Fetch;
        }
        self.result.next.bytes = self.outcomes.data.val().bytes;
        self.result.next.buffer = self.outcomes.data.val().address;
        if !self.outcomes.data.val().discards {
            self.result.next.capacity = bit_cast::<32, 12>(self.outcomes.data.val().bytes);
        }
        self.result.next.announce = self.outcomes.data.val().last;
        self.result.next.kind = EventKind::Reduced;
        self.result.next.cookie = self.outcomes.data.val().cookie;
        self.merge.push[4].valid.next = self.outcomes.valid.val();
        self.merge.push[4].data.next = self.result.val();
        self.outcomes.ready.next = self.merge.push[4].ready.val();

        self.sent_event.next = 0.into();
        self.sent_event.next.announce = true;
        self.sent_event.next.kind = EventKind::Sent;
        self.sent_event.next.cookie = self.sent.data.val();
        self.merge.push[5].valid.next = self.sent.valid.val();
        self.merge.push[5].data.next = self.sent_event.val();
        self.sent.ready.next = self.merge.push[5].ready.val();

        Source::<Delivery>::join(&mut self.merge.pop, &mut self.deliveries.deliveries);
        self.deliveries.settings.next = self.settings.val();
        self.deliveries.region.next = self.region.val();
        self.deliveries.standing.next = self.standing.val();
        self.deliveries.first_fault.next = self.first_fault.val();
        self.deliveries.writes_answered.next = self.writes_answered.val();
        Sink::<Span>::link(&mut self.endpoint_span, &mut self.deliveries.endpoint_span);
        Sink::<Beat<W>>::link(&mut self.endpoint_beats, &mut self.deliveries.endpoint_beats);
        self.deliveries.fencing.next = self.fencing.val();
        self.all_written.next = self.deliveries.all_written.val();
        self.counted.next = self.deliveries.counted.val();
        Source::<Burst>::link(&mut self.burst, &mut self.deliveries.burst);
        Source::<WriteData<W, B>>::link(&mut self.written, &mut self.deliveries.written);

        self.fault.next = Fault::None;
        if self.arrivals.slab_too_small.val() {
            self.fault.next = Fault::SlabTooSmall;
        } else if self.deliveries.outside_region.val() {
            self.fault.next = Fault::OutsideRegion;
        }
    }
}
