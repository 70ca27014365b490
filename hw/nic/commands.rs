use crate::cells::{BeatSink, BeatSource, Sink, Source, constant};
use crate::engines::Counters;
use crate::host_port::Rights;
use crate::records::*;
use crate::sender::Transfer;
use matchwire_spec::{self as spec, MAX_COMMAND_WORDS, MAX_PAYLOAD_BYTES, Preset};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Decode,
    Issue,
    Reject,
    /// Drops the payload of a rejected command.
    Drain,
}

/// Checks each command. It makes a transfer of one that sends, and hands the rest to the engines.
#[derive(LogicBlock, SmartDefault)]
pub struct Commands<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub shared: Signal<In, Bit>,
    pub records: Sink<Raw>,
    /// The network address of the record's context, and what that may do.
    pub origin: Signal<In, Bits<16>>,
    pub rights: Signal<In, Rights>,
    pub payloads: BeatSink<DATA_BITS>,
    /// It must be `ready` only while it is `valid`.
    pub for_engines: Source<Raw>,
    pub transfers: Source<Transfer>,
    pub inline_payloads: BeatSource<DATA_BITS>,
    pub rejected: Signal<Out, Bit>,

    stage: DFF<Stage>,
    /// Bytes from this command's first to the end of its message or vector.
    remaining: DFF<Length>,
    reducing: DFF<Bit>,
    inline: DFF<Bit>,
    /// The payload in view is that of a command which has been issued.
    passing: DFF<Bit>,

    send: Signal<Local, SendCommand>,
    opcode: Signal<Local, Bits<4>>,
    reduce: Signal<Local, ReduceCommand>,
    message: Signal<Local, MessageHeader>,
    collective: Signal<Local, CollectiveHeader>,
    inline_words: Signal<Local, Bits<12>>,
    well_formed: Signal<Local, Bit>,
    start: Signal<Local, StartCommand>,
    accumulate: Signal<Local, AccumulateCommand>,
    peer: Signal<Local, Bits<16>>,
    for_switch: Signal<Local, Bit>,
    strangers: Signal<Local, Contexts>,
    foreign: Signal<Local, Counters>,
    forbidden: Signal<Local, Bit>,
    #[default(constant(0))]
    contexts: Constant<Context>,
    /// A bit for each opcode that names a peer, and for each that gives to a tree.
    #[default(constant(spec::Opcode::mask(names_peer)))]
    to_peer: Constant<Bits<16>>,
    #[default(constant(spec::Opcode::mask(uses_tree)))]
    to_tree: Constant<Bits<16>>,
    #[default(constant(MAX_PAYLOAD_BYTES))]
    most_payload: Constant<Bits<32>>,
    #[default(constant(MAX_COMMAND_WORDS))]
    most_words: Constant<Bits<12>>,
    #[default(constant(0))]
    trees: Constant<Bits<6>>,
    #[default(Constant::new(false))]
    has_small_elements: Constant<Bit>,
    /// A bit for each opcode whose engine is built.
    #[default(constant(0))]
    built: Constant<Bits<16>>,
}

fn names_peer(opcode: spec::Opcode) -> bool {
    use spec::Opcode::*;
    matches!(opcode, SendInline | Send | Rts | Credit | RdmaRead | Ping | Accumulate)
}

fn uses_tree(opcode: spec::Opcode) -> bool {
    matches!(opcode, spec::Opcode::ReduceInline | spec::Opcode::Reduce)
}

impl<const DATA_BITS: usize> Commands<DATA_BITS> {
    pub fn new(preset: Preset) -> Self {
        let built = constant(spec::Opcode::mask(|opcode| preset.has(opcode.engine())));
        Self {
            trees: constant(preset.trees()),
            has_small_elements: Constant::new(preset.has_small_elements()),
            built,
            contexts: constant(preset.contexts() - 1),
            ..Self::default()
        }
    }
}

impl<const DATA_BITS: usize> Logic for Commands<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, remaining, reducing, inline, passing);
        self.send.next = self.records.data.val().into();
        self.opcode.next = self.send.val().opcode.into();
        self.reduce.next = self.records.data.val().into();

        self.start.next = self.records.data.val().into();
        self.accumulate.next = self.records.data.val().into();
        self.peer.next = self.send.val().node;
        self.for_switch.next =
            (self.send.val().opcode == Opcode::Credit) && self.send.val().for_switch;
        self.strangers.next = self.rights.val().strangers;
        self.foreign.next = self.rights.val().foreign_counters >> self.start.val().counter;
        self.forbidden.next =
            (self.send.val().opcode == Opcode::Start) && self.foreign.val().get_bit(0);
        if self.for_switch.val() || self.to_tree.val().get_bit(self.opcode.val().index()) {
            self.forbidden.next = self.strangers.val().get_bit(0);
        } else if self.to_peer.val().get_bit(self.opcode.val().index()) {
            self.strangers.next =
                self.strangers.val() >> (self.peer.val().get_bits::<6>(10) & self.contexts.val());
            self.foreign.next =
                self.rights.val().foreign_counters >> self.accumulate.val().accumulator;
            self.forbidden.next = self.strangers.val().get_bit(0)
                || ((self.send.val().opcode == Opcode::Accumulate)
                    && self.foreign.val().get_bit(0));
        }

        self.message.next = 0.into();
        self.collective.next = 0.into();
        self.transfers.data.next.rts_only = self.send.val().opcode == Opcode::Rts;
        self.transfers.data.next.inline = self.inline.q.val();
        self.transfers.data.next.length = self.remaining.q.val();
        self.transfers.data.next.paired = self.reduce.val().opcode == Opcode::Combine;
        self.transfers.data.next.headers_only =
            (self.reduce.val().opcode == Opcode::Reduce) && self.reduce.val().abstains;
        self.transfers.data.next.address = self.send.val().address;
        self.transfers.data.next.announce = self.send.val().opcode == Opcode::Send;
        self.transfers.data.next.cookie = self.send.val().cookie;
        if self.reducing.q.val() {
            self.collective.next.kind = PacketKind::Contribution;
            if self.reduce.val().opcode == Opcode::Combine {
                self.collective.next.kind = PacketKind::Operand;
            }
            self.collective.next.tree = self.reduce.val().tree;
            self.collective.next.operation = self.reduce.val().operation;
            self.collective.next.element = self.reduce.val().element;
            self.collective.next.small = self.reduce.val().small;
            self.collective.next.discards = self.reduce.val().discards;
            self.collective.next.origin = self.origin.val();
            self.collective.next.position = self.reduce.val().result;
            self.collective.next.cookie = self.reduce.val().cookie;
            self.message.next = self.collective.val().to_bits().into();
            self.transfers.data.next.channel = VirtualChannel::Collective;
        } else {
            self.message.next.kind = PacketKind::Eager;
            self.message.next.destination = self.send.val().node;
            self.message.next.for_switch = self.for_switch.val();
            self.message.next.origin = self.origin.val();
            self.message.next.cookie = self.send.val().cookie;
            self.message.next.length = self.send.val().length;
            self.message.next.context = self.send.val().context;
            self.message.next.source = self.send.val().source;
            self.message.next.tag = self.send.val().tag;
            if self.send.val().opcode != Opcode::Send {
                self.message.next.position = self.send.val().address;
            }
            if self.send.val().opcode == Opcode::Rts {
                self.message.next.kind = PacketKind::Rts;
            } else if self.send.val().opcode == Opcode::Credit {
                self.message.next.kind = PacketKind::Credit;
            }
            self.transfers.data.next.channel = VirtualChannel::Match;
        }
        self.transfers.data.next.header = self.message.val();
        self.transfers.data.next.checked = false;
        self.transfers.data.next.more = false;

        // The record and the payload, rounded up to words.
        self.inline_words.next = self.remaining.q.val().get_bits::<12>(0) + 32 + 7;
        self.inline_words.next = self.inline_words.val() >> 3;
        if !self.inline.q.val() {
            self.well_formed.next = self.send.val().words == 4;
        } else if self.remaining.q.val() <= self.most_payload.val() {
            self.well_formed.next = self.send.val().words == self.inline_words.val();
        } else {
            self.well_formed.next =
                (self.send.val().words == self.most_words.val()) && !self.reducing.q.val();
        }
        if self.reducing.q.val()
            && ((self.reduce.val().tree >= self.trees.val())
                || (self.reduce.val().small && !self.has_small_elements.val()))
        {
            self.well_formed.next = false;
        }
        // The receiver follows one message of each node at a time, and contexts take turns.
        if self.shared.val()
            && (self.send.val().opcode == Opcode::SendInline)
            && ((self.send.val().address != 0)
                || (self.send.val().length > self.most_payload.val()))
        {
            self.well_formed.next = false;
        }
        self.transfers.valid.next = (self.stage.q.val() == Stage::Issue) && self.well_formed.val();
        self.inline_payloads.valid.next = self.payloads.valid.val() && self.passing.q.val();
        self.inline_payloads.data.next = self.payloads.data.val();
        self.payloads.ready.next = (self.inline_payloads.ready.val() && self.passing.q.val())
            || (self.stage.q.val() == Stage::Drain);
        if self.payloads.valid.val()
            && self.payloads.data.val().last
            && self.inline_payloads.ready.val()
        {
            self.passing.d.next = false;
        }
        self.rejected.next = self.stage.q.val() == Stage::Reject;

        self.for_engines.valid.next = false;
        self.for_engines.data.next = self.records.data.val();
        self.records.ready.next = self.for_engines.ready.val();
        match self.stage.q.val() {
            Stage::Decode => {
                if self.records.valid.val() {
                    self.stage.d.next = Stage::Issue;
                    self.inline.d.next = (self.send.val().opcode == Opcode::SendInline)
                        || (self.send.val().opcode == Opcode::ReduceInline);
                    self.reducing.d.next = false;
                    if !self.built.val().get_bit(self.opcode.val().index())
                        || (self.forbidden.val() && self.contexts.val().any())
                    {
                        self.stage.d.next = Stage::Reject;
                    } else if (self.reduce.val().opcode == Opcode::Reduce)
                        || (self.reduce.val().opcode == Opcode::ReduceInline)
                        || (self.reduce.val().opcode == Opcode::Combine)
                    {
                        self.reducing.d.next = true;
                        self.remaining.d.next = self.reduce.val().length;
                    } else if self.send.val().opcode == Opcode::SendInline {
                        self.remaining.d.next =
                            self.send.val().length - bit_cast::<32, 48>(self.send.val().address);
                    } else if self.send.val().opcode == Opcode::Send
                        || self.send.val().opcode == Opcode::Rts
                    {
                        self.remaining.d.next = self.send.val().length;
                    } else if self.send.val().opcode == Opcode::Credit {
                        self.remaining.d.next = 0.into();
                    } else if self.send.val().words == 4 {
                        self.for_engines.valid.next = true;
                        self.stage.d.next = Stage::Decode;
                    } else {
                        self.stage.d.next = Stage::Reject;
                    }
                }
            }
            Stage::Issue => {
                if !self.well_formed.val() {
                    self.stage.d.next = Stage::Reject;
                } else if self.transfers.ready.val() {
                    self.records.ready.next = true;
                    self.passing.d.next = self.send.val().words != 4;
                    self.stage.d.next = Stage::Decode;
                }
            }
            Stage::Reject => {
                self.records.ready.next = true;
                self.stage.d.next = Stage::Decode;
                if self.send.val().words != 4 {
                    self.stage.d.next = Stage::Drain;
                }
            }
            Stage::Drain => {
                if self.payloads.valid.val() && self.payloads.data.val().last {
                    self.stage.d.next = Stage::Decode;
                }
            }
        }

        if self.reset.val() {
            self.passing.d.next = false;
            self.stage.d.next = Stage::Decode;
        }
    }
}
