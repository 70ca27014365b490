use super::request::{Checked, Place};
use super::{Access, Answer, Byte, CARD_ROW_BITS, CardRow, Word};
use crate::cells::{BeatSource, Sink, constant, each};
use crate::records::{Action, BridgeRequest, Verdict};
use matchwire_spec::bridge::{NODES, VERSION};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Step {
    Idle,
    SendVersion,
    Reset,
    NextWord,
    /// The buffer is looking up the next byte of a word to store.
    Ask,
    Gather,
    Start,
    Await,
    SendWord,
    SendVerdict,
}

/// Carries out a request a word at a time, and gives the body of its reply.
#[derive(LogicBlock, SmartDefault)]
pub struct Executor {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Taken only once it is finished with.
    pub frame: Sink<Checked>,
    pub place: Signal<Out, Place>,
    pub payload: Signal<In, Byte>,
    pub reply: BeatSource<8>,
    pub access: Signal<Out, Access>,
    /// Bit n is high for one cycle to start the access at node n.
    pub start: Signal<Out, Bits<NODES>>,
    #[default(each())]
    pub answers: [Signal<In, Answer>; NODES],
    pub reset_cards: Signal<Out, Bit>,

    step: DFF<Step>,
    verdict: DFF<Verdict>,
    words_left: DFF<Byte>,
    row: DFF<CardRow>,
    /// Counts bytes gathered or sent.
    bytes: DFF<Place>,
    word: DFF<Word>,
    started: DFF<Bits<NODES>>,
    waited: DFF<Bits<13>>,
    resetting: DFF<Bit>,

    request: Signal<Local, BridgeRequest>,
    offset: Signal<Local, Bits<16>>,
    answer: Signal<Local, Answer>,
    shifted: Signal<Local, Word>,
    last_byte: Signal<Local, Bit>,
    #[default(constant(VERSION.into()))]
    version: Constant<Byte>,
    #[default(constant(1))]
    node_zero: Constant<Bits<NODES>>,
}

impl Logic for Executor {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, verdict, words_left, row, bytes, word, started, waited);
        dff_setup!(self, clock, resetting);
        self.request.next = self.frame.data.val().request;
        self.offset.next = self.request.val().offset;
        self.place.next = self.bytes.q.val();
        self.last_byte.next = self.bytes.q.val().get_bits::<3>(0).all();
        self.shifted.next =
            (self.word.q.val() >> 8) | (bit_cast::<64, 8>(self.payload.val()) << 56);

        self.access.next.data = self.word.q.val();
        self.access.next.row = self.row.q.val();
        self.access.next.store = self.request.val().action != Action::Read;
        self.access.next.memory = self.request.val().memory;
        self.start.next = self.started.q.val();
        self.answer.next = self.answers[0].val();
        for n in 1..NODES {
            if self.request.val().node.index() == n {
                self.answer.next = self.answers[n].val();
            }
        }
        self.reset_cards.next = self.resetting.q.val();
        self.resetting.d.next = self.reset.val() || (self.step.q.val() == Step::Reset);

        self.frame.ready.next = (self.step.q.val() == Step::SendVerdict) && self.reply.ready.val();
        self.reply.valid.next = true;
        self.reply.data.next.last = self.step.q.val() == Step::SendVerdict;
        self.reply.data.next.data = self.word.q.val().get_bits::<8>(0);
        if self.step.q.val() == Step::SendVersion {
            self.reply.data.next.data = self.version.val();
        } else if self.step.q.val() == Step::SendVerdict {
            self.reply.data.next.data = self.verdict.q.val().into();
        } else if self.step.q.val() != Step::SendWord {
            self.reply.valid.next = false;
        }

        self.started.d.next = 0.into();
        self.waited.d.next = 0.into();
        match self.step.q.val() {
            Step::Idle => {
                self.verdict.d.next = self.frame.data.val().verdict;
                self.words_left.d.next = self.request.val().words;
                self.row.d.next = self.offset.val().get_bits::<CARD_ROW_BITS>(3);
                self.bytes.d.next = 0.into();
                if self.frame.valid.val() {
                    self.step.d.next = Step::SendVersion;
                }
            }
            Step::SendVersion => {
                if self.reply.ready.val() {
                    if self.verdict.q.val() != Verdict::Done {
                        self.step.d.next = Step::SendVerdict;
                    } else if self.request.val().action == Action::Reset {
                        self.step.d.next = Step::Reset;
                    } else {
                        self.step.d.next = Step::NextWord;
                    }
                }
            }
            Step::Reset => {
                self.waited.d.next = self.waited.q.val() + 1;
                if self.waited.q.val().get_bit(4) {
                    self.step.d.next = Step::SendVerdict;
                }
            }
            Step::NextWord => {
                self.words_left.d.next = self.words_left.q.val() - 1;
                if !self.words_left.q.val().any() {
                    self.step.d.next = Step::SendVerdict;
                } else if self.request.val().action == Action::Read {
                    self.step.d.next = Step::Start;
                } else {
                    self.step.d.next = Step::Ask;
                }
                if self.request.val().action == Action::Fill {
                    self.bytes.d.next = 0.into();
                }
            }
            Step::Ask => self.step.d.next = Step::Gather,
            Step::Gather => {
                self.word.d.next = self.shifted.val();
                self.bytes.d.next = self.bytes.q.val() + 1;
                self.step.d.next = Step::Ask;
                if self.last_byte.val() {
                    self.step.d.next = Step::Start;
                }
            }
            Step::Start => {
                self.started.d.next = self.node_zero.val() << self.request.val().node;
                self.step.d.next = Step::Await;
            }
            Step::Await => {
                self.waited.d.next = self.waited.q.val() + 1;
                if self.answer.val().done {
                    self.word.d.next = self.answer.val().data;
                    self.row.d.next = self.row.q.val() + 1;
                    self.step.d.next = Step::NextWord;
                    if self.request.val().action == Action::Read {
                        self.step.d.next = Step::SendWord;
                    }
                } else if self.waited.q.val().get_bit(12) {
                    self.verdict.d.next = Verdict::Unanswered;
                    self.step.d.next = Step::SendVerdict;
                }
            }
            Step::SendWord => {
                if self.reply.ready.val() {
                    self.word.d.next = self.shifted.val();
                    self.bytes.d.next = self.bytes.q.val() + 1;
                    if self.last_byte.val() {
                        self.step.d.next = Step::NextWord;
                    }
                }
            }
            Step::SendVerdict => {
                if self.reply.ready.val() {
                    self.step.d.next = Step::Idle;
                }
            }
            _ => self.step.d.next = Step::Idle,
        }

        if self.reset.val() {
            self.step.d.next = Step::Idle;
        }
    }
}
