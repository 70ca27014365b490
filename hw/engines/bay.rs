use super::demultiplexer::Demultiplexer;
use super::{Calculation, Delivery, ENGINES, EnginePort, PacketSink, PacketSource, Slot};
use crate::cells::{Beat, Merge, PacketMerge, Sink, Source, constant, each};
use crate::dma::{Burst, Span};
use crate::host_port::{FaultReport, Store};
use crate::link::Flit;
use crate::records::{CommandHead, Fault, Raw};
use crate::sender::Sent;
use matchwire_spec::{Engine, Opcode, Preset, VirtualChannel};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

// An index in `update` cannot be a constant's name.
const _: () = assert!(
    Engine::Messages as u8 == 0
        && Engine::Collectives as u8 == 1
        && Engine::Endpoints as u8 == 2
        && Engine::Accumulators as u8 == 4
        && Engine::Handlers as u8 == 5
);

/// Makes all engines look like one: it steers what comes to its owner, and merges what leaves.
#[derive(LogicBlock, SmartDefault)]
pub struct Engines<const DATA_BITS: usize, const DATA_BYTES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: EnginePort<DATA_BITS, DATA_BYTES>,

    /// In the order of `Engine`.
    #[default(each())]
    slots: [Slot<DATA_BITS, DATA_BYTES>; ENGINES],
    /// In the order of `VirtualChannel`.
    #[default(each())]
    arriving: [Demultiplexer<DATA_BITS>; 4],
    requests: PacketMerge<DATA_BITS, ENGINES>,
    deliveries: Merge<Delivery, ENGINES>,
    reads: Merge<Burst, ENGINES>,
    writes: Merge<Span, ENGINES>,
    /// The engine whose span was taken last, and whose beats are therefore next.
    writer: DFF<Bits<ENGINES>>,
    /// For each engine, a bit for each of its opcodes.
    #[default(std::array::from_fn(opcodes_of))]
    opcodes: [Constant<Bits<16>>; ENGINES],
    granted: Signal<Local, Bits<ENGINES>>,
    command: Signal<Local, CommandHead>,
    report: Signal<Local, FaultReport>,
    opcode: Signal<Local, Bits<4>>,
}

fn opcodes_of(engine: usize) -> Constant<Bits<16>> {
    constant(Opcode::mask(|opcode| opcode.engine() as usize == engine))
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Engines<DATA_BITS, DATA_BYTES> {
    /// `slot` builds each engine that the preset has.
    pub fn new(preset: Preset, slot: impl Fn(Engine) -> Slot<DATA_BITS, DATA_BYTES>) -> Self {
        let built = |engine| if preset.has(engine) { slot(engine) } else { Slot::default() };
        let has_handlers = preset.has(Engine::Handlers);
        Self {
            slots: std::array::from_fn(|engine| built(Engine::ALL[engine])),
            arriving: std::array::from_fn(|channel| {
                Demultiplexer::new(VirtualChannel::ALL[channel], has_handlers)
            }),
            ..Self::default()
        }
    }
}

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Logic for Engines<DATA_BITS, DATA_BYTES> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, writer);
        clock!(self, clock, requests, deliveries, reads, writes);
        self.requests.reset.next = self.reset.val();
        self.deliveries.reset.next = self.reset.val();
        self.reads.reset.next = self.reset.val();
        self.writes.reset.next = self.reset.val();

        // Every engine sees every input, but for the handshakes below.
        for e in 0..ENGINES {
            self.slots[e].clock.next = self.clock.val();
            self.slots[e].reset.next = self.reset.val();
            EnginePort::<DATA_BITS, DATA_BYTES>::link(&mut self.port, &mut self.slots[e].port);
        }

        // Commands, by opcode. The shell counts on `ready` only with `valid`.
        self.command.next = self.port.commands.data.val().into();
        self.opcode.next = self.command.val().opcode.into();
        self.port.commands.ready.next = false;
        for e in 0..ENGINES {
            self.slots[e].port.commands.valid.next = false;
            if self.opcodes[e].val().get_bit(self.opcode.val().index()) {
                self.slots[e].port.commands.valid.next = self.port.commands.valid.val();
                self.port.commands.ready.next =
                    self.port.commands.valid.val() && self.slots[e].port.commands.ready.val();
            }
        }

        // Packets, by kind.
        PacketSink::<DATA_BITS>::link(&mut self.port.match_in, &mut self.arriving[0].packets);
        PacketSink::<DATA_BITS>::link(&mut self.port.request_in, &mut self.arriving[1].packets);
        PacketSink::<DATA_BITS>::link(&mut self.port.data_in, &mut self.arriving[2].packets);
        PacketSink::<DATA_BITS>::link(&mut self.port.collective_in, &mut self.arriving[3].packets);
        for e in 0..ENGINES {
            PacketSource::<DATA_BITS>::join(
                &mut self.arriving[0].engines[e],
                &mut self.slots[e].port.match_in,
            );
            PacketSource::<DATA_BITS>::join(
                &mut self.arriving[1].engines[e],
                &mut self.slots[e].port.request_in,
            );
            PacketSource::<DATA_BITS>::join(
                &mut self.arriving[2].engines[e],
                &mut self.slots[e].port.data_in,
            );
            PacketSource::<DATA_BITS>::join(
                &mut self.arriving[3].engines[e],
                &mut self.slots[e].port.collective_in,
            );
        }

        // What leaves takes turns.
        for e in 0..ENGINES {
            Source::<Beat<DATA_BITS>>::join(
                &mut self.slots[e].port.requests,
                &mut self.requests.push[e],
            );
            Source::<Delivery>::join(
                &mut self.slots[e].port.deliveries,
                &mut self.deliveries.push[e],
            );
            Source::<Burst>::join(&mut self.slots[e].port.reads, &mut self.reads.push[e]);
            Source::<Span>::join(&mut self.slots[e].port.writes, &mut self.writes.push[e]);
        }
        // One engine's fence would never see the end of another's stream of writes.
        self.writes.push[2].valid.next =
            self.slots[2].port.writes.valid.val() && !self.slots[5].port.fencing.val();
        self.writes.push[4].valid.next = self.slots[4].port.writes.valid.val()
            && !self.slots[2].port.fencing.val()
            && !self.slots[5].port.fencing.val();
        self.writes.push[5].valid.next =
            self.slots[5].port.writes.valid.val() && !self.slots[2].port.fencing.val();
        Source::<Beat<DATA_BITS>>::link(&mut self.port.requests, &mut self.requests.pop);
        Source::<Delivery>::link(&mut self.port.deliveries, &mut self.deliveries.pop);
        Source::<Burst>::link(&mut self.port.reads, &mut self.reads.pop);
        Source::<Span>::link(&mut self.port.writes, &mut self.writes.pop);

        // Only one engine has a request in view, so replies need no arbiter.
        self.port.replies.valid.next = false;
        self.port.replies.data.next = self.slots[0].port.replies.data.val();
        self.port.write_beats.valid.next = false;
        self.port.write_beats.data.next = self.slots[0].port.write_beats.data.val();
        self.granted.next = 0.into();
        self.port.fencing.next = false;
        self.port.busy.next = false;
        self.port.fault.next = 0.into();
        for e in 0..ENGINES {
            if self.slots[e].port.replies.valid.val() {
                self.port.replies.valid.next = true;
                self.port.replies.data.next = self.slots[e].port.replies.data.val();
            }
            self.granted.next = self.granted.val().replace_bit(e, self.writes.push[e].ready.val());
            self.slots[e].port.write_beats.ready.next =
                self.writer.q.val().get_bit(e) && self.port.write_beats.ready.val();
            if self.writer.q.val().get_bit(e) {
                self.port.write_beats.valid.next = self.slots[e].port.write_beats.valid.val();
                self.port.write_beats.data.next = self.slots[e].port.write_beats.data.val();
            }
            self.port.fencing.next = self.port.fencing.val() || self.slots[e].port.fencing.val();
            self.port.busy.next = self.port.busy.val() || self.slots[e].port.busy.val();
            self.report.next = self.slots[e].port.fault.val();
            if self.report.val().fault != Fault::None {
                self.port.fault.next = self.report.val();
            }
        }

        // What serves one engine alone.
        Sink::<Raw>::link(&mut self.port.handovers, &mut self.slots[0].port.handovers);
        Sink::<Sent>::link(&mut self.port.sent, &mut self.slots[0].port.sent);
        self.port.holdings.next = self.slots[0].port.holdings.val();
        self.port.trace_valid.next = self.slots[0].port.trace_valid.val();
        self.port.trace.next = self.slots[0].port.trace.val();
        Source::<Beat<DATA_BITS>>::link(&mut self.port.steps, &mut self.slots[1].port.steps);
        self.port.step_owner.next = self.slots[1].port.step_owner.val();
        Sink::<Flit<DATA_BITS>>::link(&mut self.port.commanded, &mut self.slots[1].port.commanded);
        Source::<Flit<DATA_BITS>>::link(&mut self.port.onward, &mut self.slots[1].port.onward);
        Source::<Beat<DATA_BITS>>::link(&mut self.port.operands, &mut self.slots[1].port.operands);
        self.port.vector_operation.next = self.slots[1].port.vector_operation.val();
        Sink::<Store<DATA_BITS, DATA_BYTES>>::link(
            &mut self.port.stores,
            &mut self.slots[2].port.stores,
        );
        Source::<Calculation>::link(
            &mut self.port.calculations,
            &mut self.slots[2].port.calculations,
        );
        self.port.diversion.next = self.slots[2].port.diversion.val();
        self.port.diversion_beat.next = self.slots[2].port.diversion_beat.val();
        self.port.room.next = self.slots[5].port.room.val();
        Source::<Beat<DATA_BITS>>::link(&mut self.port.supplies, &mut self.slots[5].port.supplies);
        self.port.job_valid.next = self.slots[5].port.job_valid.val();
        self.port.job.next = self.slots[5].port.job.val();

        if self.reset.val() {
            self.writer.d.next = 0.into();
        } else if self.granted.val().any() {
            self.writer.d.next = self.granted.val();
        }
    }
}
