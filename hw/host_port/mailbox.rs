use crate::cells::{ContextRegister, Source, bundle};
use crate::records::{Context, Entry, Handover, HandoverKind, Raw, Role};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// What one context has stored so far.
    struct Gathered {
        first: Bits<64>,
        second: Bits<64>,
        third: Bits<64>,
        fourth: Bits<64>,
        stored: Bits<4>,
        /// The entry's `origin` is a stranger.
        forbidden: bool,
    }
}

/// Gathers the four words of each context's hand-over, in any order.
#[derive(LogicBlock, Default)]
pub struct Mailbox<const CONTEXT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Hold these for as long as it is `waiting`.
    pub storing: Signal<In, Bit>,
    pub storer: Signal<In, Context>,
    pub place: Signal<In, Bits<2>>,
    pub word: Signal<In, Bits<64>>,
    /// The word's top bits name a context that the storer may not reach.
    pub names_stranger: Signal<In, Bit>,
    pub waiting: Signal<Out, Bit>,
    pub records: Source<Raw>,
    /// One has been dropped: a stranger's RTS, since the card would go on to read that memory, or
    /// an entry whose role has no name.
    pub refused: Signal<Out, Bit>,
    /// Whose those two are.
    pub owner: Signal<Out, Context>,
    gathered: ContextRegister<Gathered, CONTEXT_BITS>,
    /// What `gathered` was last given. A context stays its owner while its record is whole, so such
    /// a record is always here, and the matcher need not wait for a RAM.
    latest: DFF<Gathered>,
    is_whole: Signal<Local, Bit>,
    stored: Signal<Local, Bits<4>>,
    record: Signal<Local, Raw>,
    entry: Signal<Local, Entry>,
    handover: Signal<Local, Handover>,
    is_named: Signal<Local, Bit>,
    is_foreign: Signal<Local, Bit>,
}

impl<const CONTEXT_BITS: usize> Logic for Mailbox<CONTEXT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, latest);
        clock!(self, clock, gathered);
        self.gathered.reset.next = self.reset.val();
        self.gathered.d.next = self.gathered.q.val();
        self.owner.next = self.gathered.owner.val();
        self.stored.next = self.gathered.q.val().stored;
        self.is_whole.next = self.latest.q.val().stored == 15;
        self.record.next = bit_cast::<256, 64>(self.latest.q.val().first)
            | (bit_cast::<256, 64>(self.latest.q.val().second) << 64)
            | (bit_cast::<256, 64>(self.latest.q.val().third) << 128)
            | (bit_cast::<256, 64>(self.latest.q.val().fourth) << 192);
        self.entry.next = self.record.val().into();
        self.handover.next = self.record.val().into();
        self.is_named.next = (self.entry.val().role == Role::Message)
            || (self.entry.val().role == Role::Receive)
            || (self.entry.val().role == Role::Probe)
            || (self.entry.val().role == Role::Claim)
            || (self.entry.val().role == Role::Cancel)
            || (self.entry.val().role == Role::Retire);
        self.is_foreign.next = self.latest.q.val().forbidden
            && self.entry.val().rts
            && ((self.handover.val().kind == HandoverKind::Restore)
                || (self.handover.val().kind == HandoverKind::Lend));
        self.refused.next = self.is_whole.val() && (self.is_foreign.val() || !self.is_named.val());
        self.records.valid.next = self.is_whole.val() && !self.refused.val();
        self.records.data.next = self.record.val();

        self.waiting.next = self.storing.val()
            && (self.is_whole.val() || (self.storer.val() != self.gathered.owner.val()));
        self.gathered.wanted.next = self.gathered.owner.val();
        if self.is_whole.val() {
            if self.records.ready.val() || self.refused.val() {
                self.gathered.d.next.stored = 0.into();
            }
        } else if self.waiting.val() {
            self.gathered.wanted.next = self.storer.val();
        } else if self.storing.val() {
            self.gathered.d.next.stored =
                self.stored.val().replace_bit(self.place.val().index(), true);
            if self.place.val() == 0 {
                self.gathered.d.next.first = self.word.val();
            } else if self.place.val() == 1 {
                self.gathered.d.next.second = self.word.val();
                self.gathered.d.next.forbidden = self.names_stranger.val();
            } else if self.place.val() == 2 {
                self.gathered.d.next.third = self.word.val();
            } else {
                self.gathered.d.next.fourth = self.word.val();
            }
        }
        self.latest.d.next = self.gathered.d.val();
        if self.reset.val() {
            self.latest.d.next = 0.into();
        }
    }
}
