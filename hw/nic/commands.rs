use super::Transfer;
use crate::cells::{BeatSink, BeatSource, Sink, Source, constant};
use crate::records::*;
use matchwire_spec::{MAX_COMMAND_WORDS, MAX_PAYLOAD_BYTES, Preset};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Decode,
    Issue,
    Start,
    Reject,
    /// Drops the payload of a rejected command.
    Drain,
}

/// Checks each command and hands it on: searches to the matcher, fetches to their queue, and the
/// rest to the sender.
#[derive(LogicBlock, SmartDefault)]
pub struct Commands<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    /// The last that the driver gave the matcher.
    pub era: Signal<In, Bits<8>>,
    pub records: Sink<Raw>,
    pub payloads: BeatSink<W>,
    pub posts: Source<Entry>,
    pub fetches: Source<FetchHeader>,
    pub transfers: Source<Transfer>,
    pub inline_payloads: BeatSource<W>,
    /// The sequencer could take the record as a `StartCommand`, and is to do so.
    pub can_start: Signal<In, Bit>,
    pub starts: Signal<Out, Bit>,
    pub rejected: Signal<Out, Bit>,

    stage: DFF<Stage>,
    /// Bytes from this command's first to the end of its message or vector.
    remaining: DFF<Length>,
    reducing: DFF<Bit>,
    inline: DFF<Bit>,

    send: Signal<Local, SendCommand>,
    post: Signal<Local, PostCommand>,
    fetch: Signal<Local, FetchCommand>,
    searching: Signal<Local, Bit>,
    reduce: Signal<Local, ReduceCommand>,
    message: Signal<Local, MessageHeader>,
    collective: Signal<Local, CollectiveHeader>,
    inline_words: Signal<Local, Bits<12>>,
    well_formed: Signal<Local, Bit>,
    #[default(constant(MAX_PAYLOAD_BYTES))]
    most_payload: Constant<Bits<32>>,
    #[default(constant(MAX_COMMAND_WORDS))]
    most_words: Constant<Bits<12>>,
    #[default(constant(Preset::of_width(W).trees()))]
    trees: Constant<Bits<7>>,
}

impl<const W: usize> Logic for Commands<W> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, remaining, reducing, inline);
        self.send.next = self.records.data.val().into();
        self.post.next = self.records.data.val().into();
        self.fetch.next = self.records.data.val().into();
        self.reduce.next = self.records.data.val().into();

        self.posts.data.next = 0.into();
        self.searching.next = true;
        match self.post.val().opcode {
            Opcode::Post => self.posts.data.next.role = Role::Receive,
            Opcode::Probe => self.posts.data.next.role = Role::Probe,
            Opcode::Claim => self.posts.data.next.role = Role::Claim,
            Opcode::Cancel => self.posts.data.next.role = Role::Cancel,
            _ => self.searching.next = false,
        }
        self.posts.data.next.any_source = self.post.val().any_source;
        self.posts.data.next.any_tag = self.post.val().any_tag;
        if self.post.val().era == self.era.val() {
            self.posts.data.next.clear_of_messages = self.post.val().clear_of_messages;
            self.posts.data.next.clear_of_receives = self.post.val().clear_of_receives;
        }
        self.posts.data.next.context = self.post.val().context;
        self.posts.data.next.source = self.post.val().source;
        self.posts.data.next.tag = self.post.val().tag;
        self.posts.data.next.address = self.post.val().address;
        self.posts.data.next.length = self.post.val().length;
        self.posts.data.next.cookie = self.post.val().cookie;

        self.fetches.data.next = 0.into();
        self.fetches.data.next.kind = PacketKind::Fetch;
        self.fetches.data.next.last = true;
        self.fetches.data.next.destination = self.fetch.val().node;
        self.fetches.data.next.origin = self.node.val();
        self.fetches.data.next.position = self.fetch.val().remote_address;
        self.fetches.data.next.cookie = self.fetch.val().remote_cookie;
        self.fetches.data.next.length = self.fetch.val().length;
        self.fetches.data.next.reply_address = self.fetch.val().address;
        self.fetches.data.next.reply_cookie = self.fetch.val().cookie;

        self.message.next = 0.into();
        self.collective.next = 0.into();
        self.transfers.data.next.offered = self.send.val().opcode == Opcode::Offer;
        self.transfers.data.next.inline = self.inline.q.val();
        self.transfers.data.next.length = self.remaining.q.val();
        self.transfers.data.next.paired = self.reduce.val().opcode == Opcode::Combine;
        self.transfers.data.next.hollow =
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
            self.collective.next.discards = self.reduce.val().discards;
            self.collective.next.position = self.reduce.val().result;
            self.collective.next.cookie = self.reduce.val().cookie;
            self.message.next = self.collective.val().to_bits().into();
            self.transfers.data.next.channel = Channel::Collective;
        } else {
            self.message.next.kind = PacketKind::Eager;
            self.message.next.destination = self.send.val().node;
            self.message.next.origin = self.node.val();
            self.message.next.cookie = self.send.val().cookie;
            self.message.next.length = self.send.val().length;
            self.message.next.context = self.send.val().context;
            self.message.next.source = self.send.val().source;
            self.message.next.tag = self.send.val().tag;
            if self.send.val().opcode != Opcode::Send {
                self.message.next.position = self.send.val().address;
            }
            if self.send.val().opcode == Opcode::Offer {
                self.message.next.kind = PacketKind::Offer;
            } else if self.send.val().opcode == Opcode::Credit {
                self.message.next.kind = PacketKind::Credit;
            }
            self.transfers.data.next.channel = Channel::Match;
        }
        self.transfers.data.next.header = self.message.val();
        self.transfers.data.next.checked = false;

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
        if self.reducing.q.val() && (self.reduce.val().tree >= self.trees.val()) {
            self.well_formed.next = false;
        }
        self.transfers.valid.next = (self.stage.q.val() == Stage::Issue) && self.well_formed.val();
        self.starts.next = (self.stage.q.val() == Stage::Start) && self.can_start.val();
        self.inline_payloads.valid.next =
            self.payloads.valid.val() && (self.stage.q.val() != Stage::Drain);
        self.inline_payloads.data.next = self.payloads.data.val();
        self.payloads.ready.next =
            self.inline_payloads.ready.val() || (self.stage.q.val() == Stage::Drain);
        self.rejected.next = self.stage.q.val() == Stage::Reject;

        self.posts.valid.next = false;
        self.fetches.valid.next = false;
        self.records.ready.next = false;
        match self.stage.q.val() {
            Stage::Decode => {
                if self.records.valid.val() {
                    self.stage.d.next = Stage::Issue;
                    self.inline.d.next = (self.send.val().opcode == Opcode::SendInline)
                        || (self.send.val().opcode == Opcode::ReduceInline);
                    self.reducing.d.next = false;
                    if (self.reduce.val().opcode == Opcode::Reduce)
                        || (self.reduce.val().opcode == Opcode::ReduceInline)
                        || (self.reduce.val().opcode == Opcode::Combine)
                    {
                        self.reducing.d.next = true;
                        self.remaining.d.next = self.reduce.val().length;
                    } else if self.send.val().opcode == Opcode::SendInline {
                        self.remaining.d.next =
                            self.send.val().length - bit_cast::<32, 48>(self.send.val().address);
                    } else if self.send.val().opcode == Opcode::Send
                        || self.send.val().opcode == Opcode::Offer
                    {
                        self.remaining.d.next = self.send.val().length;
                    } else if self.send.val().opcode == Opcode::Credit {
                        self.remaining.d.next = 0.into();
                    } else if (self.fetch.val().opcode == Opcode::Fetch)
                        && (self.fetch.val().words == 4)
                    {
                        self.fetches.valid.next = true;
                        self.records.ready.next = self.fetches.ready.val();
                        self.stage.d.next = Stage::Decode;
                    } else if self.searching.val() && (self.post.val().words == 4) {
                        self.posts.valid.next = true;
                        self.records.ready.next = self.posts.ready.val();
                        self.stage.d.next = Stage::Decode;
                    } else if (self.send.val().opcode == Opcode::Start)
                        && (self.send.val().words == 4)
                    {
                        self.stage.d.next = Stage::Start;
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
                    self.stage.d.next = Stage::Decode;
                }
            }
            Stage::Start => {
                self.stage.d.next = Stage::Reject;
                if self.can_start.val() {
                    self.records.ready.next = true;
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
            self.stage.d.next = Stage::Decode;
        }
    }
}
