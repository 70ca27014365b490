use super::{Call, Job, Movement, Purpose};
use crate::cells::constant;
use crate::records::*;
use matchwire_spec::{self as spec, LOCAL_BYTES, MAX_ACCESS_BYTES, MAX_PAYLOAD_BYTES};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Says what a call would have the mover do and whether it is malformed, within the cycle.
#[derive(LogicBlock, SmartDefault)]
pub struct OrderForm {
    pub call: Signal<In, Call>,
    pub movement: Signal<Out, Movement>,
    /// What it moves to or from the core's memory.
    pub bytes: Signal<Out, PacketBytes>,
    pub malformed: Signal<Out, Bit>,
    order: Signal<Local, HandlerOrder>,
    job: Signal<Local, Job>,
    start: Signal<Local, Bits<14>>,
    stop: Signal<Local, Bits<14>>,
    second: Signal<Local, Address>,
    second_stop: Signal<Local, Bits<14>>,
    ordered: Signal<Local, PacketBytes>,
    element_code: Signal<Local, Bits<3>>,
    #[default(constant(LOCAL_BYTES))]
    local_bytes: Constant<Bits<14>>,
    #[default(constant(MAX_PAYLOAD_BYTES))]
    most_payload: Constant<PacketBytes>,
    #[default(constant(spec::EVENT_DATA_BYTES))]
    most_told: Constant<PacketBytes>,
    #[default(constant(MAX_ACCESS_BYTES))]
    most_length: Constant<Length>,
    #[default(constant(spec::Element::WORDS.len()))]
    elements: Constant<Bits<3>>,
    #[default(constant(spec::Element::I64 as usize))]
    narrow_elements: Constant<Bits<3>>,
}

impl Logic for OrderForm {
    #[hdl_gen]
    fn update(&mut self) {
        self.order.next = self.call.val().order;
        self.job.next = self.call.val().job;
        self.ordered.next = self.order.val().bytes;
        self.start.next = bit_cast::<14, 13>(self.order.val().local);
        self.stop.next = self.start.val() + bit_cast::<14, 12>(self.ordered.val());
        self.second.next = self.order.val().offset;
        self.second_stop.next = bit_cast::<14, 13>(self.second.val().get_bits::<13>(0))
            + bit_cast::<14, 12>(self.ordered.val());
        self.element_code.next = self.order.val().element;

        self.bytes.next = self.ordered.val();
        self.movement.next = Movement::Request;
        self.malformed.next = (self.ordered.val() > self.most_payload.val())
            || (self.stop.val() > self.local_bytes.val());
        match self.order.val().action {
            HandlerAction::Read => {
                self.movement.next = Movement::Read;
                self.malformed.next =
                    self.malformed.val() || self.start.val().get_bits::<2>(0).any();
            }
            HandlerAction::Write => self.movement.next = Movement::Write,
            HandlerAction::Combine => {
                self.movement.next = Movement::Combine;
                self.malformed.next = self.malformed.val()
                    || self.start.val().get_bits::<2>(0).any()
                    || self.second.val().get_bits::<2>(0).any()
                    || self.second.val().get_bits::<35>(13).any()
                    || (self.second_stop.val() > self.local_bytes.val())
                    || (self.element_code.val() >= self.elements.val())
                    || self.ordered.val().get_bits::<2>(0).any()
                    || (self.ordered.val().get_bit(2)
                        && (self.element_code.val() >= self.narrow_elements.val()));
            }
            HandlerAction::Tell => {
                self.movement.next = Movement::Tell;
                self.bytes.next = 0.into();
                self.malformed.next = self.ordered.val() > self.most_told.val();
            }
            HandlerAction::Enqueue => self.movement.next = Movement::Request,
            HandlerAction::Put => self.movement.next = Movement::Request,
            HandlerAction::Get => {
                self.bytes.next = 0.into();
                self.malformed.next = self.order.val().length > self.most_length.val();
            }
            HandlerAction::Supply => {
                self.movement.next = Movement::Supply;
                self.malformed.next = self.malformed.val()
                    || (self.job.val().kind != JobKind::Sending)
                    || (self.job.val().bytes != self.ordered.val())
                    || self.call.val().passed;
            }
            _ => self.malformed.next = true,
        }

        if self.call.val().purpose != Purpose::Order {
            self.bytes.next = 0.into();
            self.malformed.next = false;
            self.movement.next = Movement::Tell;
            if (self.call.val().purpose == Purpose::Finish)
                && ((self.job.val().kind == JobKind::Received)
                    || (self.job.val().kind == JobKind::Sending))
            {
                self.movement.next = Movement::Complete;
            }
        }
    }
}
