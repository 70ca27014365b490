use super::access_table::EventCounts;
use super::{Call, Job, Movement, Purpose};
use crate::cells::constant;
use crate::records::*;
use crate::riscv::Stop;
use matchwire_spec::{EVENT_RING_SLOTS, HANDLER_ACCESS, HANDLER_COOKIES};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Makes the header, event or completion of a call, within the cycle. No handler writes one itself,
/// so none can pose as another sender.
#[derive(LogicBlock, SmartDefault)]
pub struct RecordMaker {
    pub call: Signal<In, Call>,
    pub movement: Signal<In, Movement>,
    pub node: Signal<In, Bits<16>>,
    pub endpoint: Signal<In, Bits<2>>,
    pub counts: Signal<In, EventCounts>,
    pub record: Signal<Out, Raw>,

    order: Signal<Local, HandlerOrder>,
    order_bits: Signal<Local, Raw>,
    job: Signal<Local, Job>,
    id: Signal<Local, Bits<10>>,
    origin: Signal<Local, Bits<16>>,
    stop: Signal<Local, Stop>,
    access: Signal<Local, Access>,
    data: Signal<Local, DataHeader>,
    told: Signal<Local, HandlerEvent>,
    told_kind: Signal<Local, Bits<8>>,
    completion: Signal<Local, CompletionEntry>,
    #[default(constant(HANDLER_ACCESS as usize))]
    handler_access: Constant<Bits<16>>,
    #[default(constant(HANDLER_COOKIES as usize))]
    handler_cookies: Constant<Cookie>,
    #[default(constant(EVENT_RING_SLOTS))]
    slots: Constant<Bits<16>>,
}

impl Logic for RecordMaker {
    #[hdl_gen]
    fn update(&mut self) {
        self.order.next = self.call.val().order;
        self.order_bits.next = self.order.val().to_bits();
        self.job.next = self.call.val().job;
        self.stop.next = self.call.val().stop;
        self.id.next = self.job.val().id;
        self.origin.next =
            (bit_cast::<16, 6>(self.id.val().get_bits::<6>(4)) << 10) | self.node.val();

        self.access.next = 0.into();
        self.access.next.kind = PacketKind::Request;
        self.access.next.last = true;
        self.access.next.endpoint = self.order.val().endpoint;
        self.access.next.sender = self.endpoint.val();
        self.access.next.queue = self.order.val().queue;
        self.access.next.notify = self.order.val().notify;
        self.access.next.destination = self.order.val().peer;
        self.access.next.origin = self.origin.val();
        self.access.next.slot = self.order.val().slot;
        self.access.next.key = self.order.val().key;
        self.access.next.cookie = self.handler_access.val()
            | (bit_cast::<16, 10>(self.order.val().tag) << 4)
            | bit_cast::<16, 4>(self.id.val().get_bits::<4>(0));
        self.access.next.offset = self.order.val().offset;
        self.access.next.value = self.order.val().value;
        if self.order.val().action == HandlerAction::Get {
            self.access.next.verb = Verb::Read;
            self.access.next.length = bit_cast::<17, 32>(self.order.val().length);
        } else {
            self.access.next.bytes = self.order.val().bytes;
            self.access.next.length = bit_cast::<17, 12>(self.order.val().bytes);
            if self.order.val().action == HandlerAction::Enqueue {
                self.access.next.verb = Verb::Enqueue;
            }
        }

        self.data.next = 0.into();
        self.data.next.kind = PacketKind::Data;
        self.data.next.last = self.job.val().last;
        self.data.next.bytes = self.job.val().bytes;
        self.data.next.destination = self.job.val().peer;
        self.data.next.origin = self.origin.val();
        self.data.next.position = self.job.val().reply_address;
        self.data.next.cookie = self.job.val().reply_cookie;

        self.told.next = 0.into();
        self.told.next.peer = self.job.val().peer;
        self.told.next.lost = self.counts.val().lost;
        self.told.next.phase = (self.counts.val().written & self.slots.val()) == 0;
        self.told_kind.next = bit_cast::<8, 2>(self.order.val().event);
        match self.call.val().purpose {
            Purpose::Order => {
                self.told.next.kind = self.told_kind.val().into();
                self.told.next.bytes = bit_cast::<8, 12>(self.order.val().bytes);
                self.told.next.data = self.order_bits.val().get_bits::<64>(32);
                self.told.next.more_data = self.order_bits.val().get_bits::<64>(96);
                self.told.next.last_data = self.order_bits.val().get_bits::<64>(160);
            }
            Purpose::Failure => {
                self.told.next.kind = HandlerEventKind::Faulted;
                self.told.next.data = (bit_cast::<64, 32>(self.stop.val().address) << 32)
                    | bit_cast::<64, 32>(self.stop.val().pc);
                self.told.next.more_data = bit_cast::<64, 4>(self.stop.val().ending.into());
            }
            _ => self.told.next.kind = HandlerEventKind::Finished,
        }

        self.completion.next = 0.into();
        self.completion.next.kind = CompletionKind::Sent;
        if self.job.val().kind == JobKind::Received {
            self.completion.next.kind = CompletionKind::RdmaReadDone;
        }
        self.completion.next.cookie =
            self.handler_cookies.val() | bit_cast::<24, 4>(self.id.val().get_bits::<4>(0));

        match self.movement.val() {
            Movement::Request => self.record.next = self.access.val().to_bits(),
            Movement::Supply => self.record.next = self.data.val().to_bits(),
            Movement::Tell => self.record.next = self.told.val().to_bits(),
            Movement::Complete => self.record.next = self.completion.val().to_bits(),
            _ => self.record.next = self.order_bits.val(),
        }
    }
}
