use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Says when nothing in the card will change until an input does.
///
/// Whatever moves makes some block `busy` within 15 cycles, or gets stuck. The longest silent paths
/// take about 12: from a command ring or the link, through a header, a region check and the
/// arbiters, to the first burst or packet.
#[derive(LogicBlock, Default)]
pub struct IdleDetector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// From the two ends of the card. One register for both would be too far away.
    pub sending: Signal<In, Bit>,
    pub receiving: Signal<In, Bit>,
    pub idle: Signal<Out, Bit>,
    was_sending: DFF<Bit>,
    was_receiving: DFF<Bit>,
    /// Cycles to wait before saying `idle`.
    settling: DFF<Bits<4>>,
    was_busy: Signal<Local, Bit>,
}

impl Logic for IdleDetector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_sending, was_receiving, settling);
        self.was_sending.d.next = self.sending.val();
        self.was_receiving.d.next = self.receiving.val();
        self.was_busy.next = self.was_sending.q.val() || self.was_receiving.q.val();
        self.idle.next = (self.settling.q.val() == 0) && !self.was_busy.val();
        if self.reset.val() || self.was_busy.val() {
            self.settling.d.next = 15.into();
        } else if self.settling.q.val() != 0 {
            self.settling.d.next = self.settling.q.val() - 1;
        }
    }
}
