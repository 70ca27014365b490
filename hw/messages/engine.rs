use super::arrivals::Arrivals;
use super::commands::SearchCommands;
use super::match_actions::MatchActions;
use super::pacer::Pacer;
use super::read_answers::ReadAnswers;
use super::read_requests::ReadRequests;
use super::searches::Searches;
use super::tally::{ReadNumber, Tally};
use crate::cells::{Beat, Merge, Sink, Source};
use crate::engines::{Delivery, EnginePort, NullEngine, PayloadSource, engine};
use crate::matching::{Answer, Matcher};
use crate::records::*;
use crate::sender::Transfer;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Matches messages with receives, places their payloads, and does both halves of a rendezvous.
#[derive(LogicBlock, SmartDefault)]
pub struct Messages<
    // The width of a beat.
    const DATA_BITS: usize,
    // The same in bytes.
    const DATA_BYTES: usize,
    // log2 of the DMA reads that a sender keeps in flight.
    const READ_TAG_BITS: usize,
    // log2 of the most nodes.
    const NODE_BITS: usize,
    // log2 of the entries of each queue.
    const SLOT_BITS: usize,
    // One more, to name an entry of either queue.
    const ENTRY_BITS: usize,
    // One more again, to name an entry or a list.
    const POINTER_BITS: usize,
    // log2 of the contexts, plus one.
    const CONTEXT_BITS: usize,
    // 1 if it can pace its reads, and 0 if not.
    const PACES: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: EnginePort<DATA_BITS, DATA_BYTES>,
    unused: NullEngine<DATA_BITS, DATA_BYTES>,
    commands: SearchCommands,
    arrivals: Arrivals<NODE_BITS, CONTEXT_BITS>,
    searches: Searches,
    matcher: Matcher<SLOT_BITS, ENTRY_BITS, POINTER_BITS, CONTEXT_BITS>,
    actions: MatchActions,
    read_requests: ReadRequests<DATA_BITS, READ_TAG_BITS>,
    pacer: Pacer,
    tally: Tally,
    answers: ReadAnswers,
    deliveries: Merge<Delivery, 5>,
    /// If not, synthesis leaves the pacer and the tally out.
    #[default(Constant::new(PACES == 1))]
    paces: Constant<Bit>,
    pacing: Signal<Local, Pacing>,
    is_paced: Signal<Local, Bit>,
    data: Signal<Local, DataHeader>,
    destination: Signal<Local, Bits<16>>,
    read_payload: Signal<Local, Delivery>,
}

engine!(
    Messages,
    READ_TAG_BITS,
    NODE_BITS,
    SLOT_BITS,
    ENTRY_BITS,
    POINTER_BITS,
    CONTEXT_BITS,
    PACES
);

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const READ_TAG_BITS: usize,
    const NODE_BITS: usize,
    const SLOT_BITS: usize,
    const ENTRY_BITS: usize,
    const POINTER_BITS: usize,
    const CONTEXT_BITS: usize,
    const PACES: usize,
> Logic
    for Messages<
        DATA_BITS,
        DATA_BYTES,
        READ_TAG_BITS,
        NODE_BITS,
        SLOT_BITS,
        ENTRY_BITS,
        POINTER_BITS,
        CONTEXT_BITS,
        PACES,
    >
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            unused,
            commands,
            arrivals,
            searches,
            matcher,
            actions,
            read_requests,
            deliveries
        );
        self.unused.reset.next = self.reset.val();
        self.commands.reset.next = self.reset.val();
        self.arrivals.reset.next = self.reset.val();
        self.searches.reset.next = self.reset.val();
        self.matcher.reset.next = self.reset.val();
        self.actions.reset.next = self.reset.val();
        self.read_requests.reset.next = self.reset.val();
        self.deliveries.reset.next = self.reset.val();
        EnginePort::<DATA_BITS, DATA_BYTES>::link(&mut self.port, &mut self.unused.port);
        // The shell takes these payloads itself, as each delivery says.
        self.port.match_in.payload.ready.next = false;
        self.port.data_in.payload.ready.next = false;

        // Receives and arriving messages search the queues.
        self.commands.origin.next = self.port.command_origin.val();
        Sink::<Raw>::link(&mut self.port.commands, &mut self.commands.records);
        self.arrivals.settings.next = self.port.settings.val();
        Sink::<Raw>::link(&mut self.port.match_in.header, &mut self.arrivals.headers);
        self.arrivals.own_settings.next = self.port.own_settings.val();
        self.searches.commanded.valid.next = self.commands.posts.valid.val();
        self.searches.commanded.data.next.entry = self.commands.posts.data.val();
        self.searches.commanded.data.next.owner = self.port.command_origin.val().get_bits::<6>(10);
        self.searches.commanded.data.next.epoch = self.commands.epoch.val();
        self.commands.posts.ready.next = self.searches.commanded.ready.val();
        self.searches.arrived.valid.next = self.arrivals.requests.valid.val();
        self.searches.arrived.data.next.entry = self.arrivals.requests.data.val();
        self.searches.arrived.data.next.owner = self.arrivals.owner.val();
        self.searches.arrived.data.next.epoch = 0.into();
        self.arrivals.requests.ready.next = self.searches.arrived.ready.val();
        Source::<Entry>::join(&mut self.searches.requests, &mut self.matcher.request);
        self.matcher.requester.next = self.searches.requester.val();
        self.searches.epoch.next = self.matcher.epoch.val();
        self.matcher.overflow_used.next = self.arrivals.overflow_used.val();
        self.arrivals.overflow_use.next = self.matcher.overflow_use.val();
        Sink::<Raw>::link(&mut self.port.handovers, &mut self.matcher.handovers);
        self.matcher.handover_owner.next = self.port.handover_owner.val();
        self.matcher.patience.next = self.port.settings.val().patience;
        self.matcher.shared.next = self.port.settings.val().shared;
        self.matcher.limits.next.common = self.port.settings.val().common_entries;
        self.matcher.limits.next.entries = self.port.settings.val().match_entries;
        self.matcher.limits.next.numbers = self.port.settings.val().sequence_numbers;
        self.port.holdings.next = self.matcher.holdings.val();

        // What the answers lead to.
        self.actions.node.next = self.port.settings.val().node;
        self.actions.inline_receives.next = self.port.settings.val().inline_receives;
        Source::<Answer>::join(&mut self.matcher.answer, &mut self.actions.answers);
        self.port.trace_valid.next = self.actions.trace_valid.val();
        self.port.trace.next = self.actions.trace.val();
        self.arrivals.answered.next = self.actions.answered.val();
        self.arrivals.acting.next = self.actions.deliveries.valid.val();
        self.arrivals.placement.next = self.actions.placement.val();
        Source::<RdmaReadHeader>::join(
            &mut self.actions.rdma_reads,
            &mut self.read_requests.matched,
        );
        Source::<RdmaReadHeader>::join(
            &mut self.commands.rdma_reads,
            &mut self.read_requests.claimed,
        );
        Source::<Beat<DATA_BITS>>::link(&mut self.port.requests, &mut self.read_requests.packets);

        // The pace of our RDMA reads.
        clock!(self, clock, pacer, tally, answers);
        self.pacer.reset.next = self.reset.val();
        self.tally.reset.next = self.reset.val();
        self.pacing.next = self.port.settings.val().pacing;
        self.pacer.pacing.next = self.pacing.val();
        self.pacer.region.next = self.port.region.val();
        self.read_requests.is_pacing.next = self.paces.val() && self.pacing.val().nodes.any();
        Source::<RdmaReadHeader>::join(&mut self.read_requests.to_pacer, &mut self.pacer.reads);
        Source::<RdmaReadHeader>::join(
            &mut self.pacer.requests,
            &mut self.read_requests.from_pacer,
        );
        Source::<ReadNumber>::join(&mut self.tally.numbers, &mut self.pacer.numbers);
        Source::<Length>::join(&mut self.pacer.opened, &mut self.tally.opened);
        self.pacer.landed.next = self.tally.landed.val();

        // Another card's.
        self.answers.reset.next = self.reset.val();
        self.answers.paces.next = self.paces.val();
        self.answers.region.next = self.port.region.val();
        Sink::<Raw>::link(&mut self.port.request_in.header, &mut self.answers.reads);
        Source::<Transfer>::link(&mut self.port.replies, &mut self.answers.replies);

        // The data for one of ours.
        self.data.next = self.port.data_in.header.data.val().into();
        self.read_payload.next = 0.into();
        self.read_payload.next.from = PayloadSource::Data;
        self.read_payload.next.bytes = self.data.val().bytes;
        self.read_payload.next.buffer = self.data.val().position;
        self.read_payload.next.capacity = bit_cast::<32, 12>(self.data.val().bytes);
        self.read_payload.next.announce = self.data.val().last;
        self.read_payload.next.kind = CompletionKind::RdmaReadDone;
        self.read_payload.next.cookie = self.data.val().cookie;
        self.destination.next = self.data.val().destination;
        self.read_payload.next.owner = self.destination.val().get_bits::<6>(10);
        self.is_paced.next = self.paces.val() && self.data.val().paced;
        if self.is_paced.val() {
            self.read_payload.next.announce = false;
            if self.data.val().refused {
                self.read_payload.next.bytes = 0.into();
            }
        }

        Source::<Delivery>::join(&mut self.arrivals.deliveries, &mut self.deliveries.push[0]);
        Source::<Delivery>::join(&mut self.arrivals.closed_overflows, &mut self.deliveries.push[1]);
        Source::<Delivery>::join(&mut self.actions.deliveries, &mut self.deliveries.push[2]);
        self.deliveries.push[3].valid.next = self.port.data_in.header.valid.val();
        self.deliveries.push[3].data.next = self.read_payload.val();
        self.port.data_in.header.ready.next = self.deliveries.push[3].ready.val();
        self.tally.announcements.ready.next = self.deliveries.push[3].ready.val();
        if self.paces.val() && !self.tally.packets.ready.val() {
            self.deliveries.push[3].valid.next = self.tally.announcements.valid.val();
            self.deliveries.push[3].data.next = self.tally.announcements.data.val();
            self.port.data_in.header.ready.next = false;
        }
        self.tally.packets.valid.next = self.is_paced.val() && self.deliveries.push[3].ready.val();
        self.tally.packets.data.next = self.data.val();
        self.deliveries.push[4].valid.next = self.port.sent.valid.val();
        self.deliveries.push[4].data.next = 0.into();
        self.deliveries.push[4].data.next.announce = true;
        self.deliveries.push[4].data.next.kind = CompletionKind::Sent;
        self.deliveries.push[4].data.next.cookie = self.port.sent.data.val().cookie;
        self.deliveries.push[4].data.next.owner = self.port.sent.data.val().owner;
        self.port.sent.ready.next = self.deliveries.push[4].ready.val();
        Source::<Delivery>::link(&mut self.port.deliveries, &mut self.deliveries.pop);

        self.port.busy.next =
            self.matcher.working.val() || (self.paces.val() && self.pacer.working.val());
        if self.matcher.refused.val() {
            self.port.fault.next.fault = Fault::BadCommand;
            self.port.fault.next.owner = self.matcher.refused_owner.val();
        } else if self.arrivals.fault.val() != Fault::None {
            self.port.fault.next.fault = self.arrivals.fault.val();
            self.port.fault.next.owner = self.arrivals.owner.val();
        } else if self.answers.fault.val().fault != Fault::None {
            self.port.fault.next = self.answers.fault.val();
        }
    }
}
