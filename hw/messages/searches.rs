use super::Search;
use crate::cells::{PromptMerge, Sink, Slice, Source};
use crate::records::{Context, Entry};
use rust_hdl_core::prelude::*;

/// Lines up the searches of commands and of arrivals, so that the matcher has the next as soon as
/// it has taken one.
#[derive(LogicBlock, Default)]
pub struct Searches {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub(super) commanded: Sink<Search>,
    pub(super) arrived: Sink<Search>,
    pub requests: Source<Entry>,
    pub requester: Signal<Out, Context>,
    /// The last that the matcher was given for that context.
    pub epoch: Signal<In, Bits<8>>,
    merge: PromptMerge<Search>,
    slice: Slice<Search>,
}

impl Logic for Searches {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, merge, slice);
        self.merge.reset.next = self.reset.val();
        self.slice.reset.next = self.reset.val();
        Sink::<Search>::link(&mut self.commanded, &mut self.merge.late);
        Sink::<Search>::link(&mut self.arrived, &mut self.merge.early);
        Source::<Search>::join(&mut self.merge.pop, &mut self.slice.push);
        self.requests.valid.next = self.slice.pop.valid.val();
        self.slice.pop.ready.next = self.requests.ready.val();
        self.requester.next = self.slice.pop.data.val().owner;
        self.requests.data.next = self.slice.pop.data.val().entry;
        if self.slice.pop.data.val().epoch != self.epoch.val() {
            self.requests.data.next.clear_of_messages = false;
            self.requests.data.next.clear_of_receives = false;
        }
    }
}
