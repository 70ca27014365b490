use super::accesses::Accesses;
use crate::cells::{Beat, Merge, Sink, Source};
use crate::dma::{Burst, Span};
use crate::engines::{Calculation, EnginePort, NullEngine, engine, read_id};
use crate::host_port::Store;
use crate::records::{Raw, VirtualChannel};
use crate::sender::Sender;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// The user endpoints, and the sender of their requests.
#[derive(LogicBlock, SmartDefault)]
pub struct Endpoints<
    // The width of a beat.
    const DATA_BITS: usize,
    // The same in bytes.
    const DATA_BYTES: usize,
    // The same in 64-bit words.
    const DATA_WORDS: usize,
    // log2 of the DMA reads that a sender keeps in flight.
    const READ_TAG_BITS: usize,
    // Slots of each endpoint.
    const ENDPOINT_SLOTS: usize,
    // Lines of each endpoint's command ring.
    const ENDPOINT_LINES: usize,
    // log2 of the contexts, plus one.
    const CONTEXT_BITS: usize,
    // log2 of the endpoints of all contexts.
    const ENDPOINT_BITS: usize,
    // log2 of the beats of all their command rings.
    const ENDPOINT_RING_BITS: usize,
    // log2 of all their slots.
    const ENDPOINT_SLOT_BITS: usize,
    // log2 of the registers of all those.
    const ENDPOINT_REGISTER_BITS: usize,
    // log2 of the contexts times the most nodes.
    const CONNECTION_BITS: usize,
    // log2 of the DMA reads of the sender of replies, whose IDs the requests keep clear of.
    const REPLY_TAG_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: EnginePort<DATA_BITS, DATA_BYTES>,
    unused: NullEngine<DATA_BITS, DATA_BYTES>,
    accesses: Accesses<
        DATA_BITS,
        DATA_BYTES,
        DATA_WORDS,
        ENDPOINT_SLOTS,
        ENDPOINT_LINES,
        CONTEXT_BITS,
        ENDPOINT_BITS,
        ENDPOINT_RING_BITS,
        ENDPOINT_SLOT_BITS,
        ENDPOINT_REGISTER_BITS,
        CONNECTION_BITS,
    >,
    #[default(Sender::new(read_id::senders(REPLY_TAG_BITS).endpoint_requests))]
    request_sender: Sender<DATA_BITS, READ_TAG_BITS>,
    reads: Merge<Burst, 2>,
}

engine!(
    Endpoints,
    DATA_WORDS,
    READ_TAG_BITS,
    ENDPOINT_SLOTS,
    ENDPOINT_LINES,
    CONTEXT_BITS,
    ENDPOINT_BITS,
    ENDPOINT_RING_BITS,
    ENDPOINT_SLOT_BITS,
    ENDPOINT_REGISTER_BITS,
    CONNECTION_BITS,
    REPLY_TAG_BITS
);

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const READ_TAG_BITS: usize,
    const ENDPOINT_SLOTS: usize,
    const ENDPOINT_LINES: usize,
    const CONTEXT_BITS: usize,
    const ENDPOINT_BITS: usize,
    const ENDPOINT_RING_BITS: usize,
    const ENDPOINT_SLOT_BITS: usize,
    const ENDPOINT_REGISTER_BITS: usize,
    const CONNECTION_BITS: usize,
    const REPLY_TAG_BITS: usize,
> Logic
    for Endpoints<
        DATA_BITS,
        DATA_BYTES,
        DATA_WORDS,
        READ_TAG_BITS,
        ENDPOINT_SLOTS,
        ENDPOINT_LINES,
        CONTEXT_BITS,
        ENDPOINT_BITS,
        ENDPOINT_RING_BITS,
        ENDPOINT_SLOT_BITS,
        ENDPOINT_REGISTER_BITS,
        CONNECTION_BITS,
        REPLY_TAG_BITS,
    >
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, unused, accesses, request_sender, reads);
        self.unused.reset.next = self.reset.val();
        self.accesses.reset.next = self.reset.val();
        self.request_sender.reset.next = self.reset.val();
        self.reads.reset.next = self.reset.val();
        EnginePort::<DATA_BITS, DATA_BYTES>::link(&mut self.port, &mut self.unused.port);
        self.port.busy.next = self.accesses.working.val() || self.request_sender.working.val();

        // What comes.
        self.accesses.node.next = self.port.settings.val().node;
        self.accesses.privileged.next = self.port.privileged.val();
        Sink::<Store<DATA_BITS, DATA_BYTES>>::link(
            &mut self.port.stores,
            &mut self.accesses.stores,
        );
        Sink::<Raw>::link(&mut self.port.request_in.header, &mut self.accesses.requests);
        Sink::<Beat<DATA_BITS>>::link(
            &mut self.port.request_in.payload,
            &mut self.accesses.request_payloads,
        );
        Sink::<Raw>::link(&mut self.port.data_in.header, &mut self.accesses.replies);
        Sink::<Beat<DATA_BITS>>::link(
            &mut self.port.data_in.payload,
            &mut self.accesses.reply_payloads,
        );

        // Requests. Their payloads lie in a segment, and so need not lie in the region.
        self.request_sender.transfers.valid.next = self.accesses.own_requests.valid.val();
        self.request_sender.transfers.data.next = 0.into();
        self.request_sender.transfers.data.next.header =
            self.accesses.own_requests.data.val().header.into();
        self.request_sender.transfers.data.next.channel = VirtualChannel::Request;
        self.request_sender.transfers.data.next.inline =
            self.accesses.own_requests.data.val().inline;
        self.request_sender.transfers.data.next.address =
            self.accesses.own_requests.data.val().address;
        self.request_sender.transfers.data.next.length =
            bit_cast::<32, 18>(self.accesses.own_requests.data.val().length);
        self.request_sender.transfers.data.next.checked = true;
        self.accesses.own_requests.ready.next = self.request_sender.transfers.ready.val();
        Source::<Beat<DATA_BITS>>::join(
            &mut self.accesses.inline_payloads,
            &mut self.request_sender.inline_payloads,
        );
        self.request_sender.region.next = 0.into();
        self.request_sender.sent.ready.next = true;
        self.port.requests.valid.next = self.request_sender.flits.valid.val();
        self.port.requests.data.next.data = self.request_sender.flits.data.val().data;
        self.port.requests.data.next.last = self.request_sender.flits.data.val().last;
        self.request_sender.flits.ready.next = self.port.requests.ready.val();

        // Replies.
        self.port.replies.valid.next = self.accesses.own_replies.valid.val();
        self.port.replies.data.next.header = self.accesses.own_replies.data.val().header.into();
        self.port.replies.data.next.channel = VirtualChannel::Data;
        self.port.replies.data.next.address = self.accesses.own_replies.data.val().address;
        self.port.replies.data.next.length =
            bit_cast::<32, 18>(self.accesses.own_replies.data.val().length);
        self.port.replies.data.next.checked = true;
        self.accesses.own_replies.ready.next = self.port.replies.ready.val();

        // The handlers.
        self.accesses.handler_room.next = self.port.handler_room.val();
        self.port.diversion.next = self.accesses.diversion.val();
        self.port.diversion_beat.next = self.accesses.diversion_beat.val();

        // Host memory, and the ALU.
        Source::<Burst>::join(&mut self.request_sender.burst, &mut self.reads.push[0]);
        Source::<Burst>::join(&mut self.accesses.burst, &mut self.reads.push[1]);
        Source::<Burst>::link(&mut self.port.reads, &mut self.reads.pop);
        self.request_sender.reply_valid.next = self.port.read_valid.val();
        self.request_sender.reply.next = self.port.read_data.val();
        self.accesses.reply_valid.next = self.port.read_valid.val();
        self.accesses.reply.next = self.port.read_data.val();
        Source::<Span>::link(&mut self.port.writes, &mut self.accesses.span);
        Source::<Beat<DATA_BITS>>::link(&mut self.port.write_beats, &mut self.accesses.beats);
        self.port.fencing.next = self.accesses.fencing.val();
        self.accesses.all_written.next = self.port.all_written.val();
        Source::<Calculation>::link(&mut self.port.calculations, &mut self.accesses.calculations);
        self.accesses.calculated.next = self.port.calculated.val();
        self.accesses.result.next = self.port.result.val();
    }
}
