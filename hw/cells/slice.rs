use super::{Sink, Source};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Breaks every path through a handshake, at full rate. A value takes one cycle to cross.
#[derive(LogicBlock, Default)]
pub struct Slice<T: Synth> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Sink<T>,
    pub pop: Source<T>,
    front: DFF<T>,
    front_full: DFF<Bit>,
    /// Catches the value that was already on its way when the output stalled.
    skid: DFF<T>,
    skid_full: DFF<Bit>,
}

impl<T: Synth> Logic for Slice<T> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, front, front_full, skid, skid_full);
        self.push.ready.next = !self.skid_full.q.val();
        self.pop.valid.next = self.front_full.q.val();
        self.pop.data.next = self.front.q.val();

        if !self.front_full.q.val() || self.pop.ready.val() {
            self.front_full.d.next = self.skid_full.q.val() || self.push.valid.val();
            self.skid_full.d.next = false;
            if self.skid_full.q.val() {
                self.front.d.next = self.skid.q.val();
            } else if self.push.valid.val() {
                self.front.d.next = self.push.data.val();
            }
        } else if self.push.valid.val() && !self.skid_full.q.val() {
            self.skid.d.next = self.push.data.val();
            self.skid_full.d.next = true;
        }

        if self.reset.val() {
            self.front_full.d.next = false;
            self.skid_full.d.next = false;
        }
    }
}
