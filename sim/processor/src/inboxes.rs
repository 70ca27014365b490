//! The memory that a rank shares with its neighbours, as steps in its log.

use crate::Core;
use matchwire_driver::{Address, Inboxes, Span};
use matchwire_mailbox::{INBOX_OFFSET, Step};
use matchwire_spec::ContextId;
use std::sync::atomic::Ordering::Relaxed;

/// Its user must hold the processor.
pub struct SimulatedInboxes(pub &'static Core);

impl Inboxes for SimulatedInboxes {
    fn inbox(&self) -> Address {
        Address(self.0.mailbox.arena().wrapping_add(INBOX_OFFSET) as u64)
    }

    fn write(&mut self, neighbour: ContextId, offset: usize, bytes: &[u8]) {
        let processor = self.0;
        // Taking the log takes its payload too, so no turn may end between the two.
        processor.make_room(1);
        while !processor.mailbox.log_payload(bytes) {
            processor.ask(Step::CatchUp);
        }
        let (offset, bytes) = (offset as u32, bytes.len() as u32);
        let step = Step::WriteNeighbour { neighbour, offset, bytes };
        processor.post_within(step, processor.setup.host.between_cores() * 2);
    }

    fn take_marks(&mut self) -> u64 {
        self.0.interrupt_polls();
        self.0.mailbox.marks().swap(0, Relaxed)
    }

    fn read(&mut self, neighbour: ContextId, from: Address, to: Span) {
        let (processor, host) = (self.0, &self.0.setup.host);
        let (from, bytes) = (from.0, to.bytes as u32);
        processor.post(Step::ReadNeighbour { neighbour, from, to: to.address.0, bytes });
        processor.spend(host.between_cores() + host.fetch_time(to.bytes));
        processor.ask(Step::CatchUp);
    }

    fn copy_ns(&self, bytes: usize) -> f64 {
        bytes as f64 / self.0.setup.host.fetch_gbyte_s()
    }
}
