use super::engine::Engine;
use super::tables::Tables;
use super::updater::Updater;
use super::windows::Windows;
use super::{Chore, Input, Outgoing};
use crate::cells::{Beat, BeatSink, BeatSource, Sink, Source, Turns};
use crate::dma::{Burst, ReadData, Span};
use crate::host_port::{Privileged, Store};
use crate::link::Serialiser;
use crate::offload::Calculation;
use crate::records::*;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The user endpoints. Their commands, the requests of others and the replies to their own take
/// turns at one engine. `A` and `N` are as for its tables.
#[derive(LogicBlock, Default)]
pub struct Endpoints<const W: usize, const B: usize, const L: usize, const A: usize, const N: usize>
{
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub privileged: Signal<In, Privileged>,
    pub stores: Sink<Store<W, B>>,

    /// From the link.
    pub requests: Sink<Raw>,
    pub request_payloads: BeatSink<W>,
    pub replies: Sink<Raw>,
    pub reply_payloads: BeatSink<W>,
    /// To it. Each sink must be ready whenever it is idle, and stay so until it is given work.
    pub own_requests: Source<Outgoing>,
    pub inline_payloads: BeatSource<W>,
    pub own_replies: Source<Outgoing>,

    /// To host memory. While it is `fencing`, others must start no write.
    pub span: Source<Span>,
    pub beats: BeatSource<W>,
    pub fencing: Signal<Out, Bit>,
    pub all_written: Signal<In, Bit>,
    /// For atomics.
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<W>>,
    pub calculations: Source<Calculation>,
    pub calculated: Signal<In, Bit>,
    pub result: Signal<In, Bits<64>>,
    pub working: Signal<Out, Bit>,

    windows: Windows<W, B, L>,
    turns: Turns<3>,
    engine: Engine<W>,
    tables: Tables<A, N>,
    updater: Updater<W>,
    serialiser: Serialiser<W>,
    status_words: DFF<Bits<43>>,
    interrupt_words: DFF<Bits<43>>,
    /// Whose payload the writer is taking; `Order` for the engine's own records.
    feeder: DFF<Input>,

    setting: Signal<Local, Address>,
    command: Signal<Local, Access>,
    verb_code: Signal<Local, Bits<4>>,
    request: Signal<Local, Access>,
    answer: Signal<Local, Access>,
    value: Signal<Local, Bits<64>>,
    data: Signal<Local, Bits<W>>,
    may_order: Signal<Local, Bit>,
    may_request: Signal<Local, Bit>,
    eligible: Signal<Local, Bits<3>>,
    from: Signal<Local, Input>,
}

impl<const W: usize, const B: usize, const L: usize, const A: usize, const N: usize> Logic
    for Endpoints<W, B, L, A, N>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, status_words, interrupt_words, feeder);
        clock!(self, clock, windows, turns, engine, tables, updater, serialiser);
        self.windows.reset.next = self.reset.val();
        self.turns.reset.next = self.reset.val();
        self.engine.reset.next = self.reset.val();
        self.tables.reset.next = self.reset.val();
        self.updater.reset.next = self.reset.val();
        self.serialiser.reset.next = self.reset.val();
        self.working.next = self.windows.working.val() || self.engine.working.val();

        self.setting.next = self.privileged.val().value;
        if self.privileged.val().valid {
            if self.privileged.val().register == Register::StatusWords {
                self.status_words.d.next = self.setting.val().get_bits::<43>(5);
            } else if self.privileged.val().register == Register::InterruptWords {
                self.interrupt_words.d.next = self.setting.val().get_bits::<43>(5);
            }
        }
        self.engine.status_words.next = self.status_words.q.val();
        self.engine.interrupt_words.next = self.interrupt_words.q.val();
        self.windows.node.next = self.node.val();
        self.windows.privileged.next = self.privileged.val();
        self.windows.news.next = self.engine.news.val();
        Sink::<Store<W, B>>::link(&mut self.stores, &mut self.windows.stores);

        // Nothing starts unless what it may have to send can leave. So the engine never waits for
        // the network, and always gets to the replies, which need no room.
        self.command.next = self.windows.header.val().into();
        self.verb_code.next = self.command.val().verb.into();
        self.may_order.next = self.windows.orders.valid.val()
            && (self.own_requests.ready.val()
                || self.verb_code.val().get_bits::<2>(2).any()
                || (self.windows.orders.data.val().chore != Chore::Command));
        self.may_request.next = self.requests.valid.val() && self.own_replies.ready.val();
        self.eligible.next = 0.into();
        self.eligible.next = self.eligible.val().replace_bit(0, self.may_order.val());
        self.eligible.next = self.eligible.val().replace_bit(1, self.may_request.val());
        self.eligible.next = self.eligible.val().replace_bit(2, self.replies.valid.val());
        self.turns.requests.next = self.eligible.val();
        if self.engine.busy.val() {
            self.turns.requests.next = self.eligible.val() | self.turns.chosen.val();
        }
        self.turns.serving.next = self.engine.accesses.ready.val();
        self.from.next = Input::Order;
        self.engine.accesses.data.next = self.windows.orders.data.val().access.into();
        if self.turns.chosen.val().get_bit(1) {
            self.from.next = Input::Request;
            self.engine.accesses.data.next = self.requests.data.val().into();
        } else if self.turns.chosen.val().get_bit(2) {
            self.from.next = Input::Reply;
            self.engine.accesses.data.next = self.replies.data.val().into();
        }
        self.engine.accesses.valid.next = (self.eligible.val() & self.turns.chosen.val()).any();
        self.engine.from.next = self.from.val();
        self.engine.order.next = self.windows.orders.data.val();
        self.windows.orders.ready.next =
            self.engine.accesses.ready.val() && self.turns.chosen.val().get_bit(0);
        self.requests.ready.next =
            self.engine.accesses.ready.val() && self.turns.chosen.val().get_bit(1);
        self.replies.ready.next =
            self.engine.accesses.ready.val() && self.turns.chosen.val().get_bit(2);

        self.tables.privileged.next = self.privileged.val();
        self.tables.open.next = self.windows.open.val();
        self.tables.access.next = self.engine.looked_up.val();
        self.tables.queue.next = self.engine.queue.val();
        self.engine.rows.next = self.tables.rows.val();
        self.tables.changes.next = self.engine.changes.val();
        self.tables.address.next = self.engine.address.val();
        self.tables.register.next = self.engine.new_register.val();
        self.tables.status.next = self.engine.new_status.val();
        self.tables.refusal.next = self.engine.refusal.val();

        // What leaves.
        self.own_requests.valid.next =
            self.engine.sending.val() && self.turns.chosen.val().get_bit(0);
        self.own_requests.data.next.header = self.windows.header.val();
        self.own_requests.data.next.inline = !self.command.val().indirect;
        self.own_requests.data.next.address = self.engine.address.val();
        self.own_requests.data.next.length = bit_cast::<18, 12>(self.command.val().bytes);
        if self.command.val().indirect {
            self.own_requests.data.next.length = bit_cast::<18, 17>(self.command.val().length);
        }
        self.windows.sending_inline.next = self.own_requests.valid.val()
            && !self.command.val().indirect
            && (self.command.val().bytes != 0);
        Source::<Beat<W>>::link(&mut self.inline_payloads, &mut self.windows.payloads);

        self.request.next = self.requests.data.val().into();
        self.value.next = self.request.val().value;
        self.answer.next = 0.into();
        self.answer.next.kind = PacketKind::Reply;
        self.answer.next.endpoint = self.request.val().sender;
        self.answer.next.sender = self.request.val().endpoint;
        self.answer.next.queue = self.engine.refusal.val().into();
        self.answer.next.destination = self.request.val().origin;
        self.answer.next.origin = self.node.val();
        self.answer.next.cookie = self.request.val().cookie;
        self.answer.next.length = self.request.val().length;
        self.answer.next.offset = self.value.val().get_bits::<48>(0);
        self.answer.next.value = self.engine.old.val();
        self.own_replies.valid.next =
            self.engine.sending.val() && self.turns.chosen.val().get_bit(1);
        self.own_replies.data.next.header = self.answer.val().to_bits();
        self.own_replies.data.next.inline = false;
        self.own_replies.data.next.address = self.engine.address.val();
        self.own_replies.data.next.length = 0.into();
        if (self.request.val().verb == Verb::Read) && (self.engine.refusal.val() == Refusal::None) {
            self.own_replies.data.next.length = bit_cast::<18, 17>(self.request.val().length);
        }

        // Atomics.
        self.updater.wanted.next = self.engine.updating.val();
        self.updater.access.next = self.request.val();
        self.updater.address.next = self.engine.address.val();
        self.data.next = self.request_payloads.data.val().data;
        self.updater.comparands.valid.next = self.request_payloads.valid.val();
        self.updater.comparands.data.next = self.data.val().get_bits::<64>(0);
        Source::<Burst>::link(&mut self.burst, &mut self.updater.burst);
        self.updater.reply_valid.next = self.reply_valid.val();
        self.updater.reply.next = self.reply.val();
        Source::<Calculation>::link(&mut self.calculations, &mut self.updater.calculations);
        self.updater.calculated.next = self.calculated.val();
        self.updater.result.next = self.result.val();
        self.engine.updated.next = self.updater.done.val();
        self.engine.old_element.next = self.updater.old.val();
        self.engine.leaves.next = self.updater.leaves.val();
        self.engine.takes_result.next = self.updater.takes_result.val();
        self.engine.result.next = self.result.val();

        // Host memory.
        self.fencing.next = self.engine.fencing.val();
        self.engine.all_written.next = self.all_written.val();
        Source::<Span>::link(&mut self.span, &mut self.engine.span);
        Source::<Raw>::join(&mut self.engine.records, &mut self.serialiser.record);
        if self.engine.span.valid.val() && self.span.ready.val() {
            self.feeder.d.next = Input::Order;
            if self.engine.writes_payload.val() {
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
        self.request_payloads.ready.next = self.updater.comparands.ready.val()
            || (self.beats.ready.val() && (self.feeder.q.val() == Input::Request));
        self.reply_payloads.ready.next =
            self.beats.ready.val() && (self.feeder.q.val() == Input::Reply);
    }
}
