use super::atomic_unit::AtomicUnit;
use super::rings::CommandRings;
use super::sequencer::AccessSequencer;
use super::tables::Tables;
use super::{EndpointOperation, Input, Outgoing};
use crate::cells::{Beat, BeatSink, BeatSource, RoundRobin, Sink, Source, constant, context_mask};
use crate::dma::{Burst, ReadData, Span};
use crate::engines::{Calculation, Diversion, DivertedBeat, HandlerRoom};
use crate::host_port::{Privileged, Store};
use crate::link::Serialiser;
use crate::records::*;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The user endpoints' commands, the requests of others and the replies to their own take
/// turns at one sequencer. The sizes are as for `Endpoints`.
#[derive(LogicBlock, SmartDefault)]
pub struct Accesses<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const ENDPOINT_SLOTS: usize,
    const ENDPOINT_LINES: usize,
    const CONTEXT_BITS: usize,
    const ENDPOINT_BITS: usize,
    const ENDPOINT_RING_BITS: usize,
    const ENDPOINT_SLOT_BITS: usize,
    const ENDPOINT_REGISTER_BITS: usize,
    const CONNECTION_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub privileged: Signal<In, Privileged>,
    pub stores: Sink<Store<DATA_BITS, DATA_BYTES>>,

    /// From the link.
    pub requests: Sink<Raw>,
    pub request_payloads: BeatSink<DATA_BITS>,
    pub replies: Sink<Raw>,
    pub reply_payloads: BeatSink<DATA_BITS>,
    /// To it. Each sink must be ready whenever it is idle, and stay so until it is given work.
    pub own_requests: Source<Outgoing>,
    pub inline_payloads: BeatSource<DATA_BITS>,
    pub own_replies: Source<Outgoing>,

    /// To the handlers.
    pub handler_room: Signal<In, HandlerRoom>,
    pub diversion: Signal<Out, Diversion>,
    pub diversion_beat: Signal<Out, DivertedBeat<DATA_BITS>>,

    /// To host memory. While it is `fencing`, others must start no write.
    pub span: Source<Span>,
    pub beats: BeatSource<DATA_BITS>,
    pub fencing: Signal<Out, Bit>,
    pub all_written: Signal<In, Bit>,
    /// For atomics.
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<DATA_BITS>>,
    pub calculations: Source<Calculation>,
    pub calculated: Signal<In, Bit>,
    pub result: Signal<In, Bits<64>>,
    pub working: Signal<Out, Bit>,

    rings: CommandRings<
        DATA_BITS,
        DATA_BYTES,
        DATA_WORDS,
        ENDPOINT_LINES,
        CONTEXT_BITS,
        ENDPOINT_BITS,
        ENDPOINT_RING_BITS,
    >,
    round_robin: RoundRobin<3>,
    sequencer: AccessSequencer<ENDPOINT_SLOTS, ENDPOINT_LINES>,
    tables: Tables<
        ENDPOINT_SLOTS,
        CONTEXT_BITS,
        ENDPOINT_BITS,
        ENDPOINT_SLOT_BITS,
        ENDPOINT_REGISTER_BITS,
        CONNECTION_BITS,
    >,
    atomic_unit: AtomicUnit<DATA_BITS>,
    serialiser: Serialiser<DATA_BITS>,
    /// Whose payload the writer is taking; `Order` for the sequencer's own records.
    feeder: DFF<Input>,

    access: Signal<Local, Access>,
    destination: Signal<Local, Bits<16>>,
    owner: Signal<Local, Context>,
    has_access: Signal<Local, Bit>,
    command: Signal<Local, Access>,
    verb_code: Signal<Local, Bits<4>>,
    request: Signal<Local, Access>,
    answer: Signal<Local, Access>,
    value: Signal<Local, Bits<64>>,
    data: Signal<Local, Bits<DATA_BITS>>,
    diverts_request: Signal<Local, Bit>,
    diverts_reply: Signal<Local, Bit>,
    may_order: Signal<Local, Bit>,
    may_request: Signal<Local, Bit>,
    eligible: Signal<Local, Bits<3>>,
    from: Signal<Local, Input>,
    #[default(constant(context_mask(CONTEXT_BITS)))]
    built: Constant<Context>,
}

impl<
    const DATA_BITS: usize,
    const DATA_BYTES: usize,
    const DATA_WORDS: usize,
    const ENDPOINT_SLOTS: usize,
    const ENDPOINT_LINES: usize,
    const CONTEXT_BITS: usize,
    const ENDPOINT_BITS: usize,
    const ENDPOINT_RING_BITS: usize,
    const ENDPOINT_SLOT_BITS: usize,
    const ENDPOINT_REGISTER_BITS: usize,
    const CONNECTION_BITS: usize,
> Logic
    for Accesses<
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
    >
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, feeder);
        clock!(self, clock, rings, round_robin, sequencer, tables, atomic_unit, serialiser);
        self.rings.reset.next = self.reset.val();
        self.round_robin.reset.next = self.reset.val();
        self.sequencer.reset.next = self.reset.val();
        self.tables.reset.next = self.reset.val();
        self.atomic_unit.reset.next = self.reset.val();
        self.serialiser.reset.next = self.reset.val();
        self.working.next = self.rings.working.val() || self.sequencer.working.val();

        self.rings.node.next = self.node.val();
        self.rings.privileged.next = self.privileged.val();
        self.rings.accessing.next = self.sequencer.busy.val();
        self.rings.accessor.next = self.tables.owner.val();
        self.rings.cause.next = self.sequencer.cause.val();
        Sink::<Store<DATA_BITS, DATA_BYTES>>::link(&mut self.stores, &mut self.rings.stores);

        // Nothing starts unless what it may have to send can leave. So the sequencer never waits
        // for the network, and always gets to the replies, which need no room.
        self.command.next = self.rings.header.val().into();
        self.verb_code.next = self.command.val().verb.into();
        self.may_order.next = self.rings.orders.valid.val()
            && (self.own_requests.ready.val()
                || self.verb_code.val().get_bits::<2>(2).any()
                || (self.rings.orders.data.val().operation != EndpointOperation::Command));
        self.may_request.next = self.requests.valid.val() && self.own_replies.ready.val();
        self.eligible.next = 0.into();
        self.eligible.next = self.eligible.val().replace_bit(0, self.may_order.val());
        self.eligible.next = self.eligible.val().replace_bit(1, self.may_request.val());
        self.eligible.next = self.eligible.val().replace_bit(2, self.replies.valid.val());
        self.round_robin.requests.next = self.eligible.val();
        if self.sequencer.busy.val() {
            self.round_robin.requests.next = self.eligible.val() | self.round_robin.chosen.val();
        }
        self.round_robin.serving.next =
            self.sequencer.accesses.ready.val() || self.sequencer.puts_off.val();
        self.from.next = Input::Order;
        self.access.next = self.rings.orders.data.val().access.into();
        if self.round_robin.chosen.val().get_bit(1) {
            self.from.next = Input::Request;
            self.access.next = self.requests.data.val().into();
        } else if self.round_robin.chosen.val().get_bit(2) {
            self.from.next = Input::Reply;
            self.access.next = self.replies.data.val().into();
        }
        self.sequencer.accesses.data.next = self.access.val();

        // An access waits a cycle if the tables show another context's rows.
        self.has_access.next = (self.eligible.val() & self.round_robin.chosen.val()).any();
        self.destination.next = self.access.val().destination;
        self.owner.next = self.tables.owner.val();
        if self.has_access.val() && !self.sequencer.busy.val() {
            self.owner.next = self.destination.val().get_bits::<6>(10) & self.built.val();
        }
        self.tables.wanted.next = self.owner.val();
        self.sequencer.accesses.valid.next =
            self.has_access.val() && (self.owner.val() == self.tables.owner.val());
        self.sequencer.owner.next = self.tables.owner.val();
        self.sequencer.from.next = self.from.val();
        self.sequencer.order.next = self.rings.orders.data.val();
        self.rings.orders.ready.next =
            self.sequencer.accesses.ready.val() && self.round_robin.chosen.val().get_bit(0);
        self.requests.ready.next =
            self.sequencer.accesses.ready.val() && self.round_robin.chosen.val().get_bit(1);
        self.replies.ready.next =
            self.sequencer.accesses.ready.val() && self.round_robin.chosen.val().get_bit(2);

        self.tables.privileged.next = self.privileged.val();
        self.tables.open.next = self.rings.open.val();
        self.tables.access.next = self.sequencer.looked_up.val();
        self.tables.queue.next = self.sequencer.queue.val();
        self.sequencer.rows.next = self.tables.rows.val();
        self.tables.changes.next = self.sequencer.changes.val();
        self.tables.address.next = self.sequencer.address.val();
        self.tables.register.next = self.sequencer.new_register.val();
        self.tables.status.next = self.sequencer.new_status.val();
        self.tables.refusal.next = self.sequencer.refusal.val();

        // What leaves.
        self.own_requests.valid.next =
            self.sequencer.sending.val() && self.round_robin.chosen.val().get_bit(0);
        self.own_requests.data.next.header = self.rings.header.val();
        self.own_requests.data.next.inline = !self.command.val().indirect;
        self.own_requests.data.next.address = self.sequencer.address.val();
        self.own_requests.data.next.length = bit_cast::<18, 12>(self.command.val().bytes);
        if self.command.val().indirect {
            self.own_requests.data.next.length = bit_cast::<18, 17>(self.command.val().length);
        }
        self.rings.sending_inline.next = self.own_requests.valid.val()
            && !self.command.val().indirect
            && (self.command.val().bytes != 0);
        Source::<Beat<DATA_BITS>>::link(&mut self.inline_payloads, &mut self.rings.payloads);

        self.request.next = self.requests.data.val().into();
        self.value.next = self.request.val().value;
        self.answer.next = 0.into();
        self.answer.next.kind = PacketKind::Reply;
        self.answer.next.endpoint = self.request.val().sender;
        self.answer.next.sender = self.request.val().endpoint;
        self.answer.next.queue = self.sequencer.refusal.val().into();
        self.answer.next.destination = self.request.val().origin;
        self.answer.next.origin =
            (bit_cast::<16, 6>(self.tables.owner.val()) << 10) | self.node.val();
        self.answer.next.cookie = self.request.val().cookie;
        self.answer.next.length = self.request.val().length;
        self.answer.next.offset = self.value.val().get_bits::<48>(0);
        self.answer.next.value = self.sequencer.old.val();
        self.own_replies.valid.next =
            self.sequencer.sending.val() && self.round_robin.chosen.val().get_bit(1);
        self.own_replies.data.next.header = self.answer.val().to_bits();
        self.own_replies.data.next.inline = false;
        self.own_replies.data.next.address = self.sequencer.address.val();
        self.own_replies.data.next.length = 0.into();
        if (self.request.val().verb == Verb::Read)
            && (self.sequencer.refusal.val() == Refusal::None)
        {
            self.own_replies.data.next.length = bit_cast::<18, 17>(self.request.val().length);
        }

        // Atomics.
        self.atomic_unit.wanted.next = self.sequencer.updating.val();
        self.atomic_unit.access.next = self.request.val();
        self.atomic_unit.address.next = self.sequencer.address.val();
        self.atomic_unit.owner.next = self.tables.owner.val();
        self.data.next = self.request_payloads.data.val().data;
        self.atomic_unit.comparands.valid.next = self.request_payloads.valid.val();
        self.atomic_unit.comparands.data.next = self.data.val().get_bits::<64>(0);
        Source::<Burst>::link(&mut self.burst, &mut self.atomic_unit.burst);
        self.atomic_unit.reply_valid.next = self.reply_valid.val();
        self.atomic_unit.reply.next = self.reply.val();
        Source::<Calculation>::link(&mut self.calculations, &mut self.atomic_unit.calculations);
        self.atomic_unit.calculated.next = self.calculated.val();
        self.atomic_unit.result.next = self.result.val();
        self.sequencer.updated.next = self.atomic_unit.done.val();
        self.sequencer.old_element.next = self.atomic_unit.old.val();
        self.sequencer.leaves.next = self.atomic_unit.leaves.val();
        self.sequencer.takes_result.next = self.atomic_unit.takes_result.val();
        self.sequencer.result.next = self.result.val();

        // The handlers.
        self.sequencer.handler_room.next = self.handler_room.val();
        self.diversion.next = self.sequencer.diversion.val();
        self.diverts_request.next =
            self.sequencer.diverting.val() && (self.from.val() == Input::Request);
        self.diverts_reply.next = self.sequencer.diverting.val() && !self.diverts_request.val();
        self.diversion_beat.next = 0.into();
        self.sequencer.diverted.next = false;
        if self.diverts_request.val() && self.request_payloads.valid.val() {
            self.diversion_beat.next.valid = true;
            self.diversion_beat.next.beat = self.request_payloads.data.val();
            self.sequencer.diverted.next = self.request_payloads.data.val().last;
        } else if self.diverts_reply.val() && self.reply_payloads.valid.val() {
            self.diversion_beat.next.valid = true;
            self.diversion_beat.next.is_reply = true;
            self.diversion_beat.next.beat = self.reply_payloads.data.val();
            self.sequencer.diverted.next = self.reply_payloads.data.val().last;
        }

        // Host memory.
        self.fencing.next = self.sequencer.fencing.val();
        self.sequencer.all_written.next = self.all_written.val();
        Source::<Span>::link(&mut self.span, &mut self.sequencer.span);
        Source::<Raw>::join(&mut self.sequencer.records, &mut self.serialiser.record);
        if self.sequencer.span.valid.val() && self.span.ready.val() {
            self.feeder.d.next = Input::Order;
            if self.sequencer.writes_payload.val() {
                self.feeder.d.next = self.from.val();
            }
        }
        self.beats.valid.next = self.serialiser.beats.valid.val();
        self.beats.data.next = self.serialiser.beats.data.val();
        if self.feeder.q.val() == Input::Request {
            self.beats.valid.next = self.request_payloads.valid.val();
            self.beats.data.next = self.request_payloads.data.val();
        } else if self.feeder.q.val() == Input::Reply {
            self.beats.valid.next = self.reply_payloads.valid.val();
            self.beats.data.next = self.reply_payloads.data.val();
        }
        self.serialiser.beats.ready.next =
            self.beats.ready.val() && (self.feeder.q.val() == Input::Order);
        self.request_payloads.ready.next = self.atomic_unit.comparands.ready.val()
            || self.diverts_request.val()
            || (self.beats.ready.val() && (self.feeder.q.val() == Input::Request));
        self.reply_payloads.ready.next = self.diverts_reply.val()
            || (self.beats.ready.val() && (self.feeder.q.val() == Input::Reply));
    }
}
