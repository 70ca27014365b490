use super::arrivals::Arrivals;
use super::deliveries::Deliveries;
use super::pairing::Pairing;
use super::{Delivery, Landing};
use crate::cells::{Beat, BeatSink, Merge, Sink, Slice, Source};
use crate::dma::{Burst, Region, WriteData};
use crate::host_port::{Settings, Standing};
use crate::link::Unpacker;
use crate::matching::Answer;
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
    pub results: Sink<Landing>,
    pub own_fetches: Source<FetchHeader>,
    pub remote_fetches: Source<Raw>,
    pub sent: Sink<Cookie>,
    pub burst: Source<Burst>,
    pub written: Source<WriteData<W, B>>,
    pub fault: Signal<Out, Fault>,

    /// In the order of `Channel`.
    channels: [Unpacker<W>; 4],
    arrivals: Arrivals<N>,
    pairing: Pairing,
    awaited_results: Slice<Landing>,
    merge: Merge<Delivery, 6>,
    deliveries: Deliveries<W, B>,

    data_header: Signal<Local, DataHeader>,
    data: Signal<Local, Delivery>,
    result_header: Signal<Local, CollectiveHeader>,
    result: Signal<Local, Delivery>,
    sent_event: Signal<Local, Delivery>,
}

impl<const W: usize, const B: usize, const N: usize> Logic for Receive<W, B, N> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, arrivals, pairing, awaited_results, merge, deliveries);
        self.arrivals.reset.next = self.reset.val();
        self.pairing.reset.next = self.reset.val();
        self.awaited_results.reset.next = self.reset.val();
        self.merge.reset.next = self.reset.val();
        self.deliveries.reset.next = self.reset.val();

        self.working.next = false;
        for i in 0..4 {
            self.channels[i].clock.next = self.clock.val();
            self.channels[i].reset.next = self.reset.val();
            BeatSink::<W>::link(&mut self.packets[i], &mut self.channels[i].packets);
            self.working.next = self.working.val() || self.channels[i].moving.val();
            Source::<Beat<W>>::join(
                &mut self.channels[i].payload,
                &mut self.deliveries.payloads[i],
            );
        }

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

        // Fetch.
        self.remote_fetches.valid.next = self.channels[1].header.valid.val();
        self.remote_fetches.data.next = self.channels[1].header.data.val();
        self.channels[1].header.ready.next = self.remote_fetches.ready.val();

        // Data.
        self.data_header.next = self.channels[2].header.data.val().into();
        self.data.next = 0.into();
        self.data.next.channel = Channel::Data;
        self.data.next.bytes = self.data_header.val().bytes;
        self.data.next.buffer = self.data_header.val().position;
        self.data.next.capacity = bit_cast::<32, 12>(self.data_header.val().bytes);
        self.data.next.announce = self.data_header.val().last;
        self.data.next.kind = EventKind::Fetched;
        self.data.next.cookie = self.data_header.val().cookie;
        self.merge.push[3].valid.next = self.channels[2].header.valid.val();
        self.merge.push[3].data.next = self.data.val();
        self.channels[2].header.ready.next = self.merge.push[3].ready.val();

        // Collective. Results come in the order in which this card joined the reductions.
        Sink::<Landing>::link(&mut self.results, &mut self.awaited_results.push);
        self.result_header.next = self.channels[3].header.data.val().into();
        self.result.next = 0.into();
        self.result.next.channel = Channel::Collective;
        self.result.next.bytes = self.result_header.val().bytes;
        self.result.next.offset = bit_cast::<32, 48>(self.result_header.val().position);
        self.result.next.buffer = self.awaited_results.pop.data.val().buffer;
        self.result.next.capacity = self.awaited_results.pop.data.val().capacity;
        self.result.next.announce = self.result_header.val().last;
        self.result.next.kind = EventKind::Reduced;
        self.result.next.cookie = self.awaited_results.pop.data.val().cookie;
        self.merge.push[4].valid.next =
            self.channels[3].header.valid.val() && self.awaited_results.pop.valid.val();
        self.merge.push[4].data.next = self.result.val();
        self.channels[3].header.ready.next = self.merge.push[4].ready.val();
        self.awaited_results.pop.ready.next =
            self.merge.push[4].ready.val() && self.result_header.val().last;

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
