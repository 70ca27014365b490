use crate::cells::{Fifo, Sink, Source};
use crate::records::{DataHeader, PacketKind};
use crate::sender::Transfer;
use matchwire_spec::WAITING_GRANTS;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// Queues the replies to grants. Each of many receivers may give one card its whole window, and
/// those would otherwise wait in the network, ahead of the requests for other cards.
#[derive(LogicBlock, SmartDefault)]
pub struct WaitingGrants {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// For any other reply: once `ready`, it stays so until it is given one.
    pub replies: Sink<Transfer>,
    pub onward: Source<Transfer>,
    pub working: Signal<Out, Bit>,
    queue: Fifo<Transfer, { clog2(WAITING_GRANTS) }>,
    header: Signal<Local, DataHeader>,
    passes: Signal<Local, Bit>,
    /// If not, synthesis leaves the queue out.
    #[default(Constant::new(false))]
    is_built: Constant<Bit>,
}

impl WaitingGrants {
    pub fn new(is_built: bool) -> Self {
        Self { is_built: Constant::new(is_built), ..Self::default() }
    }
}

impl Logic for WaitingGrants {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, queue);
        self.queue.reset.next = self.reset.val();
        self.header.next = self.replies.data.val().header.to_bits().into();
        self.passes.next =
            self.onward.ready.val() && (self.queue.empty.val() || !self.is_built.val());
        self.queue.push.valid.next = self.is_built.val()
            && self.replies.valid.val()
            && !self.passes.val()
            && (self.header.val().kind == PacketKind::Data)
            && self.header.val().paced;
        self.queue.push.data.next = self.replies.data.val();
        self.replies.ready.next =
            self.passes.val() || (self.queue.push.valid.val() && self.queue.push.ready.val());

        self.queue.pop.ready.next = self.onward.ready.val();
        self.onward.valid.next = self.replies.valid.val();
        self.onward.data.next = self.replies.data.val();
        self.working.next = false;
        if self.is_built.val() && !self.queue.empty.val() {
            self.onward.valid.next = self.queue.pop.valid.val();
            self.onward.data.next = self.queue.pop.data.val();
            self.working.next = self.onward.ready.val();
        }
    }
}
