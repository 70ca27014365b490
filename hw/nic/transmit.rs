use super::commands::Commands;
use crate::cells::{Beat, BeatSink, Merge, Sink, Source};
use crate::dma::{Burst, ReadData, Region};
use crate::engines::read_id;
use crate::link::Flit;
use crate::records::{Cookie, Fault, Raw};
use crate::sender::{Sender, Transfer};
use matchwire_spec::Preset;
use rust_hdl_core::prelude::*;

/// Sends what commands ask for, and the engines' replies to other cards. Each has a sender of its
/// own, so that neither can hold up the other.
#[derive(LogicBlock, Default)]
pub struct Transmit<const DATA_BITS: usize, const READ_TAG_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub region: Signal<In, Region>,
    /// The commands, those of them that send nothing, and the packets of the rest.
    pub records: Sink<Raw>,
    pub payloads: BeatSink<DATA_BITS>,
    pub for_engines: Source<Raw>,
    pub commanded: Source<Flit<DATA_BITS>>,
    pub replies: Sink<Transfer>,
    pub replied: Source<Flit<DATA_BITS>>,
    pub sent: Source<Cookie>,
    /// The engines' DMA reads take turns with the senders'.
    pub engine_reads: Sink<Burst>,
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<DATA_BITS>>,
    pub fault: Signal<Out, Fault>,
    pub working: Signal<Out, Bit>,

    commands: Commands<DATA_BITS>,
    command_sender: Sender<DATA_BITS, READ_TAG_BITS, { read_id::COMMANDS }>,
    responder: Sender<DATA_BITS, READ_TAG_BITS, { read_id::REPLIES }>,
    bursts: Merge<Burst, 3>,
    cookies: Merge<Cookie, 2>,
}

impl<const DATA_BITS: usize, const READ_TAG_BITS: usize> Transmit<DATA_BITS, READ_TAG_BITS> {
    pub fn new(preset: Preset) -> Self {
        Self { commands: Commands::new(preset), ..Self::default() }
    }
}

impl<const DATA_BITS: usize, const READ_TAG_BITS: usize> Logic
    for Transmit<DATA_BITS, READ_TAG_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, commands, command_sender, responder, bursts, cookies);
        self.commands.reset.next = self.reset.val();
        self.command_sender.reset.next = self.reset.val();
        self.responder.reset.next = self.reset.val();
        self.bursts.reset.next = self.reset.val();
        self.cookies.reset.next = self.reset.val();

        self.commands.node.next = self.node.val();
        Sink::<Raw>::link(&mut self.records, &mut self.commands.records);
        Sink::<Beat<DATA_BITS>>::link(&mut self.payloads, &mut self.commands.payloads);
        Source::<Raw>::link(&mut self.for_engines, &mut self.commands.for_engines);
        Source::<Transfer>::join(&mut self.commands.transfers, &mut self.command_sender.transfers);
        Source::<Beat<DATA_BITS>>::join(
            &mut self.commands.inline_payloads,
            &mut self.command_sender.inline_payloads,
        );
        Source::<Flit<DATA_BITS>>::link(&mut self.commanded, &mut self.command_sender.flits);

        Sink::<Transfer>::link(&mut self.replies, &mut self.responder.transfers);
        self.responder.inline_payloads.valid.next = false;
        self.responder.inline_payloads.data.next = 0.into();
        Source::<Flit<DATA_BITS>>::link(&mut self.replied, &mut self.responder.flits);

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
        Source::<Cookie>::join(&mut self.command_sender.sent, &mut self.cookies.push[0]);
        Source::<Cookie>::join(&mut self.responder.sent, &mut self.cookies.push[1]);
        Source::<Cookie>::link(&mut self.sent, &mut self.cookies.pop);

        self.working.next = self.command_sender.working.val() || self.responder.working.val();
        self.fault.next = Fault::None;
        if self.commands.rejected.val() {
            self.fault.next = Fault::BadCommand;
        } else if self.command_sender.outside_region.val() || self.responder.outside_region.val() {
            self.fault.next = Fault::OutsideRegion;
        }
    }
}
