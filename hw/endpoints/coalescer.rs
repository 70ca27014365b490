use super::InterruptCause;
use crate::records::Moderation;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Coalesces one endpoint's completion entries into interrupts.
#[derive(LogicBlock, Default)]
pub struct InterruptCoalescer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub concerned: Signal<In, Bit>,
    pub cause: Signal<In, InterruptCause>,
    /// Stays high until it is `answered`.
    pub due: Signal<Out, Bit>,
    pub answered: Signal<In, Bit>,
    /// Its timer runs.
    pub timing: Signal<Out, Bit>,
    moderation: DFF<Moderation>,
    /// Since the last interrupt. It may wrap, but only once an interrupt is due.
    completions: DFF<Bits<8>>,
    patience: DFF<Bits<16>>,
    raised: DFF<Bit>,
}

impl Logic for InterruptCoalescer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, moderation, completions, patience, raised);
        self.due.next = self.raised.q.val();
        self.timing.next = self.completions.q.val().any() && !self.raised.q.val();
        if !self.completions.q.val().any() {
            self.patience.d.next = self.moderation.q.val().cycles;
        } else if self.completions.q.val() >= self.moderation.q.val().completions
            || !self.patience.q.val().any()
        {
            self.raised.d.next = true;
        } else if !self.raised.q.val() {
            self.patience.d.next = self.patience.q.val() - 1;
        }
        if self.concerned.val() {
            if self.cause.val().completed {
                self.completions.d.next = self.completions.q.val() + 1;
            }
            if self.cause.val().alarming {
                self.raised.d.next = true;
            }
            if self.cause.val().moderated {
                self.moderation.d.next = self.cause.val().moderation;
            }
        }

        // The sequencer writes the interrupt after any completion entry of this cycle, so that is
        // covered too.
        if self.answered.val() || self.reset.val() {
            self.completions.d.next = 0.into();
            self.raised.d.next = false;
        }
        if self.reset.val() {
            self.moderation.d.next = 0.into();
        }
    }
}
