use super::News;
use crate::records::Moderation;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Coalesces one endpoint's notices into interrupts.
#[derive(LogicBlock, Default)]
pub struct Bell {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub concerned: Signal<In, Bit>,
    pub news: Signal<In, News>,
    /// Stays high until it is `answered`.
    pub ringing: Signal<Out, Bit>,
    pub answered: Signal<In, Bit>,
    /// Its timer runs.
    pub timing: Signal<Out, Bit>,
    moderation: DFF<Moderation>,
    /// Since the last interrupt. It may wrap, but only once the bell rings.
    notices: DFF<Bits<8>>,
    patience: DFF<Bits<16>>,
    rung: DFF<Bit>,
}

impl Logic for Bell {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, moderation, notices, patience, rung);
        self.ringing.next = self.rung.q.val();
        self.timing.next = self.notices.q.val().any() && !self.rung.q.val();
        if !self.notices.q.val().any() {
            self.patience.d.next = self.moderation.q.val().cycles;
        } else if self.notices.q.val() >= self.moderation.q.val().notices
            || !self.patience.q.val().any()
        {
            self.rung.d.next = true;
        } else if !self.rung.q.val() {
            self.patience.d.next = self.patience.q.val() - 1;
        }
        if self.concerned.val() {
            if self.news.val().noticed {
                self.notices.d.next = self.notices.q.val() + 1;
            }
            if self.news.val().alarming {
                self.rung.d.next = true;
            }
            if self.news.val().moderated {
                self.moderation.d.next = self.news.val().moderation;
            }
        }

        // The engine writes the interrupt after any notice of this cycle, so that is covered too.
        if self.answered.val() || self.reset.val() {
            self.notices.d.next = 0.into();
            self.rung.d.next = false;
        }
        if self.reset.val() {
            self.moderation.d.next = 0.into();
        }
    }
}
