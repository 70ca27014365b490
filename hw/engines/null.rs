use super::{EnginePort, engine};
use rust_hdl_core::prelude::*;

/// Stands in for an engine that is left out. It drops all that comes, and starts nothing.
#[derive(LogicBlock, Default)]
pub struct NullEngine<const DATA_BITS: usize, const DATA_BYTES: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: EnginePort<DATA_BITS, DATA_BYTES>,
}

engine!(NullEngine);

impl<const DATA_BITS: usize, const DATA_BYTES: usize> Logic for NullEngine<DATA_BITS, DATA_BYTES> {
    #[hdl_gen]
    fn update(&mut self) {
        self.port.commands.ready.next = true;
        self.port.handovers.ready.next = true;
        self.port.sent.ready.next = true;
        self.port.stores.ready.next = true;
        self.port.match_in.header.ready.next = true;
        self.port.match_in.payload.ready.next = true;
        self.port.request_in.header.ready.next = true;
        self.port.request_in.payload.ready.next = true;
        self.port.data_in.header.ready.next = true;
        self.port.data_in.payload.ready.next = true;
        self.port.collective_in.header.ready.next = true;
        self.port.collective_in.payload.ready.next = true;

        self.port.onward.valid.next = self.port.commanded.valid.val();
        self.port.onward.data.next = self.port.commanded.data.val();
        self.port.commanded.ready.next = self.port.onward.ready.val();

        self.port.requests.valid.next = false;
        self.port.requests.data.next = 0.into();
        self.port.replies.valid.next = false;
        self.port.replies.data.next = 0.into();
        self.port.deliveries.valid.next = false;
        self.port.deliveries.data.next = 0.into();
        self.port.reads.valid.next = false;
        self.port.reads.data.next = 0.into();
        self.port.writes.valid.next = false;
        self.port.writes.data.next = 0.into();
        self.port.write_beats.valid.next = false;
        self.port.write_beats.data.next = 0.into();
        self.port.steps.valid.next = false;
        self.port.steps.data.next = 0.into();
        self.port.step_owner.next = 0.into();
        self.port.operands.valid.next = false;
        self.port.operands.data.next = 0.into();
        self.port.vector_operation.next = 0.into();
        self.port.calculations.valid.next = false;
        self.port.calculations.data.next = 0.into();

        self.port.fencing.next = false;
        self.port.busy.next = false;
        self.port.fault.next = 0.into();
        self.port.holdings.next = 0.into();
        self.port.trace_valid.next = false;
        self.port.trace.next = 0.into();
        self.port.diversion.next = 0.into();
        self.port.diversion_beat.next = 0.into();
        self.port.room.next = 0.into();
        self.port.supplies.valid.next = false;
        self.port.supplies.data.next = 0.into();
        self.port.job_valid.next = false;
        self.port.job.next = 0.into();
    }
}
