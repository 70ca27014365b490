use crate::cells::{Beat, BeatSink, BeatSource, Sink, Source, bundle};
use crate::link::{Deframer, Serialiser};
use crate::records::MessageHeader;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// A store to a register of the switch.
    pub struct Store {
        valid: bool,
        register: Bits<16>,
        value: Bits<80>,
    }
}

/// For a processor beside the switch. It may store in every cycle.
#[derive(Clone, Debug, Default, LogicInterface)]
pub struct Manage {
    pub valid: Signal<In, Bit>,
    pub register: Signal<In, Bits<16>>,
    pub value: Signal<In, Bits<32>>,
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Awaiting,
    Storing,
    Loading,
    Answering,
}

/// Turns the packets that are addressed to the switch into stores, and answers each.
/// It is the last of a crossbar's `CROSSBAR_PORTS` ports.
#[derive(LogicBlock, Default)]
pub struct Manager<const DATA_BITS: usize, const CROSSBAR_PORTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub pins: Manage,
    pub requests: BeatSink<DATA_BITS>,
    /// The port that `requests` comes from, as one bit.
    pub requester: Signal<In, Bits<CROSSBAR_PORTS>>,
    pub answers: BeatSource<DATA_BITS>,
    pub answered: Signal<Out, Bits<CROSSBAR_PORTS>>,
    /// Valid for one cycle. The rest then holds until the next store.
    pub store: Signal<Out, Store>,
    /// The value of the register in `store`, taken in the cycle after it is valid.
    pub loaded: Signal<In, Bits<32>>,
    pub busy: Signal<Out, Bit>,
    deframer: Deframer<DATA_BITS>,
    serialiser: Serialiser<DATA_BITS>,
    stage: DFF<Stage>,
    stored: DFF<Store>,
    result: DFF<Bits<32>>,
    port: DFF<Bits<CROSSBAR_PORTS>>,
    request: Signal<Local, MessageHeader>,
    answer: Signal<Local, MessageHeader>,
    is_stray: Signal<Local, Bit>,
}

impl<const DATA_BITS: usize, const CROSSBAR_PORTS: usize> Logic
    for Manager<DATA_BITS, CROSSBAR_PORTS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, stored, result, port);
        clock!(self, clock, deframer, serialiser);
        self.deframer.reset.next = self.reset.val();
        self.serialiser.reset.next = self.reset.val();
        Sink::<Beat<DATA_BITS>>::link(&mut self.requests, &mut self.deframer.packets);
        Source::<Beat<DATA_BITS>>::link(&mut self.answers, &mut self.serialiser.beats);
        self.deframer.payload.ready.next = true;
        self.answered.next = self.port.q.val();
        if self.requests.valid.val() && self.requests.ready.val() {
            self.port.d.next = self.requester.val();
        }

        self.request.next = self.deframer.header.data.val().into();
        self.answer.next = self.deframer.header.data.val().into();
        self.answer.next.destination = self.request.val().origin;
        self.answer.next.origin = self.request.val().destination;
        self.answer.next.for_switch = false;
        self.answer.next.bytes = 0.into();
        self.answer.next.length = self.result.q.val();
        self.serialiser.record.data.next = self.answer.val().to_bits();
        self.serialiser.record.valid.next = self.stage.q.val() == Stage::Answering;
        // A switch has only context 0, so a card's `Strangers` can keep a process from it.
        self.is_stray.next =
            (self.request.val().destination >= 1024) && !self.request.val().for_switch;
        self.deframer.header.ready.next = self.is_stray.val()
            || (self.serialiser.record.valid.val() && self.serialiser.record.ready.val());

        self.store.next = self.stored.q.val();
        self.stored.d.next.valid = false;
        match self.stage.q.val() {
            Stage::Awaiting => {
                if self.deframer.header.valid.val()
                    && !self.is_stray.val()
                    && !self.pins.valid.val()
                {
                    self.stored.d.next.valid = true;
                    self.stored.d.next.register = self.request.val().source;
                    self.stored.d.next.value = (bit_cast::<80, 48>(self.request.val().position)
                        << 32)
                        | bit_cast::<80, 32>(self.request.val().length);
                    self.stage.d.next = Stage::Storing;
                }
            }
            Stage::Storing => {
                self.stage.d.next = Stage::Loading;
            }
            Stage::Loading => {
                self.result.d.next = self.loaded.val();
                self.stage.d.next = Stage::Answering;
            }
            Stage::Answering => {
                if self.deframer.header.ready.val() {
                    self.stage.d.next = Stage::Awaiting;
                }
            }
        }
        if self.pins.valid.val() {
            self.stored.d.next.valid = true;
            self.stored.d.next.register = self.pins.register.val();
            self.stored.d.next.value = bit_cast::<80, 32>(self.pins.value.val());
        }
        self.busy.next = self.stored.q.val().valid || (self.stage.q.val() == Stage::Loading);

        if self.reset.val() {
            self.stage.d.next = Stage::Awaiting;
            self.stored.d.next.valid = false;
        }
    }
}
