use super::Input;
use crate::cells::constant;
use crate::records::*;
use matchwire_spec::{self as spec, MAX_ACCESS_BYTES, MAX_PAYLOAD_BYTES};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Says whether an access contradicts itself or passes the card's limits, whatever the tables hold.
#[derive(LogicBlock, SmartDefault)]
pub struct FormCheck<const ENDPOINT_SLOTS: usize, const ENDPOINT_LINES: usize> {
    pub access: Signal<In, Access>,
    pub from: Signal<In, Input>,
    pub has_handlers: Signal<In, Bit>,
    /// As the access check has them after its first cycle.
    pub bounded: Signal<In, Bit>,
    pub relative: Signal<In, Bit>,
    pub covered: Signal<In, Bits<18>>,
    /// Its verb crosses the network.
    pub is_remote: Signal<Out, Bit>,
    pub slot_is_built: Signal<Out, Bit>,
    pub queue_is_built: Signal<Out, Bit>,
    pub malformed: Signal<Out, Bit>,

    verb: Signal<Local, Verb>,
    verb_code: Signal<Local, Bits<4>>,
    element_code: Signal<Local, Bits<3>>,
    value: Signal<Local, Bits<64>>,
    length: Signal<Local, Bits<18>>,
    bytes: Signal<Local, PacketBytes>,
    is_order: Signal<Local, Bit>,
    is_request: Signal<Local, Bit>,
    whole: Signal<Local, Bit>,
    #[default(constant(ENDPOINT_SLOTS))]
    built: Constant<Bits<6>>,
    #[default(constant(ENDPOINT_LINES * spec::LINE_BYTES / 2))]
    most_inline: Constant<PacketBytes>,
    #[default(constant(MAX_PAYLOAD_BYTES))]
    most_payload: Constant<PacketBytes>,
    #[default(constant(MAX_ACCESS_BYTES))]
    most_length: Constant<Bits<18>>,
    #[default(constant(spec::Verb::ALL.len()))]
    verbs: Constant<Bits<4>>,
    #[default(constant(spec::Verb::SetSlot as usize))]
    remote_verbs: Constant<Bits<4>>,
    #[default(constant(spec::Element::WORDS.len()))]
    elements: Constant<Bits<3>>,
    #[default(constant(spec::Element::I64 as usize))]
    narrow_elements: Constant<Bits<3>>,
    #[default(constant(spec::Refusal::ALL.len()))]
    refusals: Constant<Bits<4>>,
}

#[allow(clippy::if_same_then_else, reason = "each flaw has a branch of its own")]
impl<const ENDPOINT_SLOTS: usize, const ENDPOINT_LINES: usize> Logic
    for FormCheck<ENDPOINT_SLOTS, ENDPOINT_LINES>
{
    #[hdl_gen]
    fn update(&mut self) {
        self.verb.next = self.access.val().verb;
        self.verb_code.next = self.verb.val().into();
        self.value.next = self.access.val().value;
        self.length.next = bit_cast::<18, 17>(self.access.val().length);
        self.bytes.next = self.access.val().bytes;
        self.is_order.next = self.from.val() == Input::Order;
        self.is_request.next = self.from.val() == Input::Request;
        self.is_remote.next = self.verb_code.val() < self.remote_verbs.val();
        self.slot_is_built.next = bit_cast::<6, 5>(self.access.val().slot) < self.built.val();
        self.queue_is_built.next = bit_cast::<6, 4>(self.access.val().queue) < self.built.val();

        self.element_code.next = self.access.val().element;
        self.whole.next = self.access.val().last && (self.access.val().packet == 0);
        self.malformed.next = false;
        if self.is_order.val() {
            match self.verb.val() {
                Verb::SetSlot => self.malformed.next = !self.slot_is_built.val(),
                Verb::SetRegister => self.malformed.next = !self.slot_is_built.val(),
                Verb::SetQueue => self.malformed.next = !self.queue_is_built.val(),
                Verb::Taken => self.malformed.next = !self.queue_is_built.val(),
                Verb::Free => self.malformed.next = !self.value.val().get_bits::<37>(11).any(),
                Verb::Process => self.malformed.next = !self.has_handlers.val(),
                _ => self.malformed.next = self.bounded.val() && (self.bytes.val() != 8),
            }
        } else if !self.is_request.val() {
            self.malformed.next = self.access.val().queue >= self.refusals.val();
        } else if self.verb.val() == Verb::Read {
            self.malformed.next = !self.whole.val() || self.bytes.val().any();
        } else if self.verb.val() == Verb::Atomic {
            self.malformed.next = !self.whole.val()
                || (self.bytes.val().any() != (self.access.val().atomic == Atomic::CompareSwap))
                || ((self.length.val() != 4)
                    && (self.element_code.val() < self.narrow_elements.val()))
                || ((self.length.val() != 8)
                    && (self.element_code.val() >= self.narrow_elements.val()));
        } else if self.verb.val() == Verb::Enqueue {
            self.malformed.next = !self.whole.val()
                || (self.length.val() != self.covered.val())
                || (self.access.val().addressing != Addressing::Absolute)
                || self.access.val().continues
                || self.access.val().more;
        } else if !self.bytes.val().any() {
            self.malformed.next = !self.whole.val() || (self.length.val() > 8);
        } else {
            self.malformed.next = self.relative.val() && !self.whole.val();
        }
        if (self.verb_code.val() >= self.verbs.val())
            || (self.element_code.val() >= self.elements.val())
            || (self.length.val() > self.most_length.val())
        {
            self.malformed.next = true;
        } else if self.is_order.val() {
            if self.bytes.val() > self.most_inline.val() {
                self.malformed.next = true;
            }
        } else if !self.is_remote.val() || (self.bytes.val() > self.most_payload.val()) {
            self.malformed.next = true;
        } else if self.bytes.val().any()
            && ((self.covered.val() > self.length.val())
                || (self.access.val().last != (self.covered.val() == self.length.val())))
        {
            self.malformed.next = true;
        }
    }
}
