//! The host's side of a card: what a PCIe core would do, and the tap on the trace ports.

use crate::device::{Cycle, Jitter};
use crate::manager::MemoryRequests;
use crate::subordinate::ProcessorAccesses;
use matchwire_fabric::{Output, PcieLane, Shape, Time, ToCard, ToHost, earlier};
use matchwire_spec::describe::{Words, from_bytes};
use matchwire_spec::{Engine, JobTrace, MatchTrace, RECORD_BYTES};
use matchwire_verilated::{Model, Pin};

/// The core takes write data while its queue for the link is shorter than this: about three packets.
const UPSTREAM_QUEUE: Time = Time::from_ns(54);

struct HandlerPins {
    cycle_count: Pin,
    job_valid: Pin,
    job: Pin,
}

pub struct HostSide {
    node: usize,
    cycle_time: Time,
    accesses: ProcessorAccesses,
    requests: MemoryRequests,
    upstream: PcieLane,
    trace_valid: Pin,
    trace: Pin,
    handlers: Option<HandlerPins>,
    pub outputs: Vec<Output>,
}

impl HostSide {
    pub fn new(model: &Model, node: usize, shape: &Shape) -> Self {
        let beat_bytes = shape.preset.beat_bytes();
        Self {
            node,
            cycle_time: Time::cycle(shape.preset),
            accesses: ProcessorAccesses::new(model, shape.preset),
            requests: MemoryRequests::new(model, beat_bytes),
            upstream: PcieLane::new(shape),
            trace_valid: model.pin("trace_valid"),
            trace: model.pin("trace_data"),
            handlers: shape.preset.has(Engine::Handlers).then(|| HandlerPins {
                cycle_count: model.pin("cycle_count"),
                job_valid: model.pin("job_valid"),
                job: model.pin("job_data"),
            }),
            outputs: Vec::new(),
        }
    }

    pub fn deliver(&mut self, at: Time, transaction: ToCard) {
        let cycle = at.0.div_ceil(self.cycle_time.0);
        match transaction {
            ToCard::Store { offset, data, strobes } => {
                self.accesses.store(cycle, offset, data, strobes)
            }
            ToCard::Load { offset } => self.accesses.load(cycle, offset),
            ToCard::Completion { tag, data, last, failed } => {
                self.requests.complete(cycle, tag, data, last, failed)
            }
        }
    }

    pub fn next_work(&self) -> Option<Cycle> {
        earlier(self.accesses.next_work(), self.requests.next_work())
    }

    pub fn drive(&mut self, model: &mut Model, cycle: Cycle, jitter: Jitter) {
        let (node, now) = (self.node, self.cycle_time * cycle);
        let has_room = self.upstream.free_at() <= now + UPSTREAM_QUEUE;
        let mut send = |transaction: ToHost| {
            let at = self.upstream.send(now, transaction.wire_bytes());
            self.outputs.push(Output::Pcie { node, at, transaction });
        };
        self.accesses.drive(model, cycle, jitter, &mut send);
        self.requests.drive(model, cycle, jitter, has_room, &mut send);

        if model.bit(self.trace_valid) {
            let trace =
                MatchTrace::decode(record(model, self.trace)).expect("a trace has no codes");
            self.outputs.push(Output::Match { node, at: now, trace });
        }
        if let Some(HandlerPins { cycle_count, job_valid, job }) = self.handlers {
            model.set(cycle_count, cycle as u32);
            if model.bit(job_valid) {
                let trace = JobTrace::decode(record(model, job)).expect("its ending has a name");
                self.outputs.push(Output::Job { node, at: now, trace });
            }
        }
    }
}

fn record(model: &Model, pin: Pin) -> Words {
    let (mut record, bytes) = ([0; RECORD_BYTES], model.bytes(pin));
    record[..bytes.len()].copy_from_slice(bytes);
    from_bytes(&record)
}
