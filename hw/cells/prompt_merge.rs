use super::{Sink, Source};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Joins two streams in turn. Unlike `Merge` it costs no cycle to change sides, so `early.valid`
/// steers the data and must come early in its cycle.
#[derive(LogicBlock, Default)]
pub struct PromptMerge<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Each is `ready` only while it is `valid`.
    pub early: Sink<T>,
    pub late: Sink<T>,
    pub pop: Source<T>,
    early_was_last: DFF<Bit>,
    late_has_waited: DFF<Bit>,
    takes_early: Signal<Local, Bit>,
    takes_late: Signal<Local, Bit>,
}

impl<T: Synth> Logic for PromptMerge<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, early_was_last, late_has_waited);
        self.takes_early.next = self.early.valid.val()
            && !(self.early_was_last.q.val() && self.late_has_waited.q.val());
        self.takes_late.next = self.late.valid.val() && !self.takes_early.val();
        self.pop.valid.next = self.takes_early.val() || self.takes_late.val();
        self.pop.data.next = self.late.data.val();
        if self.takes_early.val() {
            self.pop.data.next = self.early.data.val();
        }
        self.early.ready.next = self.takes_early.val() && self.pop.ready.val();
        self.late.ready.next = self.takes_late.val() && self.pop.ready.val();

        self.late_has_waited.d.next = self.late.valid.val() && !self.late.ready.val();
        if self.pop.valid.val() && self.pop.ready.val() {
            self.early_was_last.d.next = self.takes_early.val();
        }
        if self.reset.val() {
            self.early_was_last.d.next = false;
            self.late_has_waited.d.next = false;
        }
    }
}
