use super::commands::Commands;
use super::read_ahead::ReadAhead;
use super::reply_turns::ReplyTurns;
use super::waiting_grants::WaitingGrants;
use crate::cells::{Beat, BeatSink, Fifo, Merge, Sink, Slice, Source};
use crate::dma::{Burst, ReadData, Region};
use crate::engines::read_id;
use crate::host_port::{FaultReport, Rights};
use crate::link::Flit;
use crate::records::{Fault, Raw};
use crate::sender::{Sender, Sent, Transfer};
use matchwire_spec::{Preset, SPARE_INLINE_BEATS};
use rust_hdl_core::prelude::*;

/// Sends what commands ask for, and the engines' replies to other cards. Each has a sender of its
/// own, so that neither can hold up the other.
#[derive(LogicBlock, Default)]
pub struct Transmit<
    const DATA_BITS: usize,
    const READ_TAG_BITS: usize,
    const CONTEXT_BITS: usize,
    const REPLY_ROW_BITS: usize,
    const REPLY_TAG_BITS: usize,
    const REPLY_BEAT_BITS: usize,
    const REPLY_FLAGS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub shared: Signal<In, Bit>,
    pub region: Signal<In, Region>,
    /// The commands, those of them that send nothing, and the packets of the rest.
    pub records: Sink<Raw>,
    pub origin: Signal<In, Bits<16>>,
    pub rights: Signal<In, Rights>,
    pub payloads: BeatSink<DATA_BITS>,
    pub for_engines: Source<Raw>,
    pub commanded: Source<Flit<DATA_BITS>>,
    pub replies: Sink<Transfer>,
    pub replied: Source<Flit<DATA_BITS>>,
    pub sent: Source<Sent>,
    /// The engines' DMA reads take turns with the senders'.
    pub engine_reads: Sink<Burst>,
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<DATA_BITS>>,
    pub fault: Signal<Out, FaultReport>,
    pub working: Signal<Out, Bit>,

    commands: Commands<DATA_BITS>,
    inline_payloads: Fifo<Beat<DATA_BITS>, { clog2(SPARE_INLINE_BEATS) }>,
    command_sender: Sender<DATA_BITS, READ_TAG_BITS>,
    grants: WaitingGrants,
    turns: ReplyTurns<CONTEXT_BITS, REPLY_ROW_BITS>,
    ahead: ReadAhead<DATA_BITS>,
    responder: Sender<DATA_BITS, REPLY_TAG_BITS, REPLY_BEAT_BITS, REPLY_FLAGS>,
    bursts: Merge<Burst, 3>,
    cookies: Merge<Sent, 2>,
    /// So that no sender waits while an arriving payload is written.
    announced: Slice<Sent>,
}

impl<
    const DATA_BITS: usize,
    const READ_TAG_BITS: usize,
    const CONTEXT_BITS: usize,
    const REPLY_ROW_BITS: usize,
    const REPLY_TAG_BITS: usize,
    const REPLY_BEAT_BITS: usize,
    const REPLY_FLAGS: usize,
>
    Transmit<
        DATA_BITS,
        READ_TAG_BITS,
        CONTEXT_BITS,
        REPLY_ROW_BITS,
        REPLY_TAG_BITS,
        REPLY_BEAT_BITS,
        REPLY_FLAGS,
    >
{
    pub fn new(preset: Preset) -> Self {
        let ids = read_id::senders(REPLY_TAG_BITS);
        Self {
            commands: Commands::new(preset),
            command_sender: Sender::new(ids.commands),
            grants: WaitingGrants::new(preset.has_adaptive_routing()),
            responder: Sender::new(ids.replies),
            ..Self::default()
        }
    }
}

impl<
    const DATA_BITS: usize,
    const READ_TAG_BITS: usize,
    const CONTEXT_BITS: usize,
    const REPLY_ROW_BITS: usize,
    const REPLY_TAG_BITS: usize,
    const REPLY_BEAT_BITS: usize,
    const REPLY_FLAGS: usize,
> Logic
    for Transmit<
        DATA_BITS,
        READ_TAG_BITS,
        CONTEXT_BITS,
        REPLY_ROW_BITS,
        REPLY_TAG_BITS,
        REPLY_BEAT_BITS,
        REPLY_FLAGS,
    >
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, commands, command_sender, turns, responder, bursts, cookies);
        clock!(self, clock, inline_payloads, announced);
        self.inline_payloads.reset.next = self.reset.val();
        self.announced.reset.next = self.reset.val();
        self.commands.reset.next = self.reset.val();
        self.command_sender.reset.next = self.reset.val();
        self.responder.reset.next = self.reset.val();
        self.bursts.reset.next = self.reset.val();
        self.cookies.reset.next = self.reset.val();

        self.commands.shared.next = self.shared.val();
        self.commands.origin.next = self.origin.val();
        self.commands.rights.next = self.rights.val();
        Sink::<Raw>::link(&mut self.records, &mut self.commands.records);
        Sink::<Beat<DATA_BITS>>::link(&mut self.payloads, &mut self.commands.payloads);
        Source::<Raw>::link(&mut self.for_engines, &mut self.commands.for_engines);
        Source::<Transfer>::join(&mut self.commands.transfers, &mut self.command_sender.transfers);
        Source::<Beat<DATA_BITS>>::join(
            &mut self.commands.inline_payloads,
            &mut self.inline_payloads.push,
        );
        Source::<Beat<DATA_BITS>>::join(
            &mut self.inline_payloads.pop,
            &mut self.command_sender.inline_payloads,
        );
        Source::<Flit<DATA_BITS>>::link(&mut self.commanded, &mut self.command_sender.flits);

        self.turns.reset.next = self.reset.val();
        self.turns.shared.next = self.shared.val();
        self.turns.region.next = self.region.val();
        clock!(self, clock, grants);
        self.grants.reset.next = self.reset.val();
        Sink::<Transfer>::link(&mut self.replies, &mut self.grants.replies);
        Source::<Transfer>::join(&mut self.grants.onward, &mut self.turns.replies);
        Source::<Transfer>::join(&mut self.turns.turns, &mut self.ahead.replies);
        clock!(self, clock, ahead);
        self.ahead.reset.next = self.reset.val();
        self.ahead.region.next = self.region.val();
        self.ahead.sends_rts.next = self.commands.transfers.valid.val()
            && self.command_sender.transfers.ready.val()
            && self.commands.transfers.data.val().rts_only;
        self.ahead.command.next = self.records.data.val();
        self.ahead.origin.next = self.origin.val();
        Source::<Transfer>::join(&mut self.ahead.transfers, &mut self.responder.transfers);
        self.responder.inline_payloads.valid.next = false;
        self.responder.inline_payloads.data.next = 0.into();
        Source::<Flit<DATA_BITS>>::join(&mut self.responder.flits, &mut self.ahead.flits);
        Source::<Flit<DATA_BITS>>::link(&mut self.replied, &mut self.ahead.onward);

        // What the senders share.
        self.command_sender.region.next = self.region.val();
        self.responder.region.next = self.region.val();
        Source::<Burst>::join(&mut self.command_sender.burst, &mut self.bursts.push[0]);
        Source::<Burst>::join(&mut self.responder.burst, &mut self.bursts.push[1]);
        Sink::<Burst>::link(&mut self.engine_reads, &mut self.bursts.push[2]);
        Source::<Burst>::link(&mut self.burst, &mut self.bursts.pop);
        self.command_sender.reply_valid.next = self.reply_valid.val();
        self.command_sender.reply.next = self.reply.val();
        self.responder.reply_valid.next = self.reply_valid.val();
        self.responder.reply.next = self.reply.val();
        Source::<Sent>::join(&mut self.command_sender.sent, &mut self.cookies.push[0]);
        Source::<Sent>::join(&mut self.responder.sent, &mut self.cookies.push[1]);
        Source::<Sent>::join(&mut self.cookies.pop, &mut self.announced.push);
        Source::<Sent>::link(&mut self.sent, &mut self.announced.pop);

        self.working.next = self.command_sender.working.val()
            || self.grants.working.val()
            || self.turns.working.val()
            || self.ahead.working.val()
            || self.responder.working.val();
        self.fault.next.fault = Fault::None;
        self.fault.next.owner = self.origin.val().get_bits::<6>(10);
        if self.commands.rejected.val() {
            self.fault.next.fault = Fault::BadCommand;
        } else if self.command_sender.outside_region.val() {
            self.fault.next.fault = Fault::OutsideRegion;
            self.fault.next.owner = self.command_sender.outside_owner.val();
        } else if self.responder.outside_region.val() {
            self.fault.next.fault = Fault::OutsideRegion;
            self.fault.next.owner = self.responder.outside_owner.val();
        }
    }
}
