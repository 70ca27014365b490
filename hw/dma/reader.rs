use super::bursts::Bursts;
use super::{Burst, ReadData, Span};
use crate::cells::{BeatSource, Fifo, Sink, Source, bundle, constant};
use matchwire_spec::READ_BURST_BYTES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    /// A burst that has been asked for.
    struct OutstandingRead<const ROW_BITS: usize> {
        final_row: Bits<ROW_BITS>,
        ends_span: bool,
    }
}

/// Reads spans of host memory with 2^`READ_TAG_BITS` bursts in flight, and gives their beats in
/// order. The bursts must add up to the 2^`ROW_BITS` beats of the reorder buffer.
///
/// The beats are aligned as in memory. A burst is asked for only when its rows of the reorder
/// buffer are free, so read data is always taken.
#[derive(LogicBlock, SmartDefault)]
pub struct Reader<
    const DATA_BITS: usize,
    const READ_TAG_BITS: usize,
    // 256 rows are the least that block RAM offers.
    const ROW_BITS: usize = 8,
    // At least one for each tag.
    const FLAGS: usize = 32,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub span: Sink<Span>,
    pub beats: BeatSource<DATA_BITS>,
    /// The `id` is a tag of `READ_TAG_BITS` bits.
    pub burst: Source<Burst>,
    pub reply_valid: Signal<In, Bit>,
    pub reply: Signal<In, ReadData<DATA_BITS>>,

    cutter: Bursts<DATA_BITS, READ_BURST_BYTES>,
    outstanding: Fifo<OutstandingRead<ROW_BITS>, READ_TAG_BITS>,
    next_tag: DFF<Bits<READ_TAG_BITS>>,

    buffer: RAM<Bits<DATA_BITS>, ROW_BITS>,
    /// For each tag that has `begun`, the row for its next beat.
    progress: RAM<Bits<ROW_BITS>, READ_TAG_BITS>,
    begun: DFF<Bits<FLAGS>>,
    whole: DFF<Bits<FLAGS>>,
    landing: DFF<Bit>,
    landed: DFF<ReadData<DATA_BITS>>,
    /// This beat follows one of its own burst, too closely for `progress` to know.
    follows: DFF<Bit>,
    following_row: DFF<Bits<ROW_BITS>>,

    shown_row: DFF<Bits<ROW_BITS>>,
    showing: DFF<Bit>,

    reply_id: Signal<Local, Bits<8>>,
    landed_id: Signal<Local, Bits<8>>,
    landed_tag: Signal<Local, Bits<READ_TAG_BITS>>,
    landing_row: Signal<Local, Bits<ROW_BITS>>,
    next_row: Signal<Local, Bits<ROW_BITS>>,
    shown_tag: Signal<Local, Bits<ROW_BITS>>,
    next_shown_tag: Signal<Local, Bits<ROW_BITS>>,
    remaining_whole: Signal<Local, Bits<FLAGS>>,
    continues: Signal<Local, Bit>,
    ends_burst: Signal<Local, Bit>,
    /// Each tag owns 2^this rows.
    #[default(constant(clog2(READ_BURST_BYTES * 8 / DATA_BITS)))]
    row_bits: Constant<Bits<3>>,
    #[default(constant(READ_BURST_BYTES * 8 / DATA_BITS - 1))]
    within_tag: Constant<Bits<ROW_BITS>>,
}

impl<const DATA_BITS: usize, const READ_TAG_BITS: usize, const ROW_BITS: usize, const FLAGS: usize>
    Logic for Reader<DATA_BITS, READ_TAG_BITS, ROW_BITS, FLAGS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, next_tag, begun, whole, landing, landed, follows, following_row);
        dff_setup!(self, clock, shown_row, showing);
        clock!(self, clock, cutter, outstanding);
        self.cutter.reset.next = self.reset.val();
        self.outstanding.reset.next = self.reset.val();

        // Asking. A promise is kept until its last beat has left, so it also holds the tag.
        Sink::<Span>::link(&mut self.span, &mut self.cutter.span);
        self.burst.valid.next = self.cutter.piece.valid.val() && self.outstanding.push.ready.val();
        self.burst.data.next.address = self.cutter.piece.data.val().address;
        self.burst.data.next.more_beats = self.cutter.piece.data.val().more_beats;
        self.burst.data.next.owner = self.cutter.piece.data.val().owner;
        self.burst.data.next.id = bit_cast::<8, READ_TAG_BITS>(self.next_tag.q.val());
        self.cutter.piece.ready.next = self.burst.ready.val() && self.outstanding.push.ready.val();
        self.outstanding.push.valid.next = self.cutter.piece.valid.val() && self.burst.ready.val();
        self.outstanding.push.data.next.ends_span = self.cutter.piece.data.val().last;
        self.outstanding.push.data.next.final_row =
            (bit_cast::<ROW_BITS, READ_TAG_BITS>(self.next_tag.q.val()) << self.row_bits.val())
                | bit_cast::<ROW_BITS, 8>(self.cutter.piece.data.val().more_beats);
        if self.cutter.piece.valid.val()
            && self.burst.ready.val()
            && self.outstanding.push.ready.val()
        {
            self.next_tag.d.next = self.next_tag.q.val() + 1;
        }

        // Landing, a cycle after the reply, once its tag's progress has been read.
        self.reply_id.next = self.reply.val().id;
        self.landed_id.next = self.landed.q.val().id;
        self.landed_tag.next = self.landed_id.val().get_bits::<READ_TAG_BITS>(0);
        self.landing.d.next = self.reply_valid.val();
        if self.reply_valid.val() {
            self.landed.d.next = self.reply.val();
        }
        self.follows.d.next = self.landing.q.val() && (self.reply_id.val() == self.landed_id.val());
        self.landing_row.next =
            bit_cast::<ROW_BITS, READ_TAG_BITS>(self.landed_tag.val()) << self.row_bits.val();
        if self.follows.q.val() {
            self.landing_row.next = self.following_row.q.val();
        } else if self.begun.q.val().get_bit(self.landed_tag.val().index()) {
            self.landing_row.next = self.progress.read_data.val();
        }
        self.following_row.d.next = self.landing_row.val() + 1;
        self.progress.read_clock.next = self.clock.val();
        self.progress.read_address.next = self.reply_id.val().get_bits::<READ_TAG_BITS>(0);
        self.progress.write_clock.next = self.clock.val();
        self.progress.write_enable.next = self.landing.q.val();
        self.progress.write_address.next = self.landed_tag.val();
        self.progress.write_data.next = self.landing_row.val() + 1;
        self.buffer.write_clock.next = self.clock.val();
        self.buffer.write_enable.next = self.landing.q.val();
        self.buffer.write_address.next = self.landing_row.val();
        self.buffer.write_data.next = self.landed.q.val().data;

        // Leaving, a whole burst at a time.
        self.ends_burst.next = self.shown_row.q.val() == self.outstanding.pop.data.val().final_row;
        self.beats.valid.next = self.showing.q.val();
        self.beats.data.next.data = self.buffer.read_data.val();
        self.beats.data.next.last =
            self.ends_burst.val() && self.outstanding.pop.data.val().ends_span;
        self.outstanding.pop.ready.next =
            self.showing.q.val() && self.beats.ready.val() && self.ends_burst.val();
        self.shown_tag.next = self.shown_row.q.val() >> self.row_bits.val();
        self.next_row.next = (self.shown_row.q.val() | self.within_tag.val()) + 1;
        self.next_shown_tag.next = self.next_row.val() >> self.row_bits.val();
        self.showing.d.next = self.whole.q.val().get_bit(self.shown_tag.val().index());
        self.remaining_whole.next = self.whole.q.val();
        if !self.showing.q.val() || !self.beats.ready.val() {
            self.next_row.next = self.shown_row.q.val();
        } else if self.ends_burst.val() {
            self.showing.d.next = self.whole.q.val().get_bit(self.next_shown_tag.val().index());
            self.remaining_whole.next =
                self.whole.q.val().replace_bit(self.shown_tag.val().index(), false);
        } else {
            self.next_row.next = self.shown_row.q.val() + 1;
        }
        self.shown_row.d.next = self.next_row.val();
        self.buffer.read_clock.next = self.clock.val();
        self.buffer.read_address.next = self.next_row.val();

        self.whole.d.next = self.remaining_whole.val();
        self.continues.next = !self.landed.q.val().last;
        if self.landing.q.val() {
            self.begun.d.next =
                self.begun.q.val().replace_bit(self.landed_tag.val().index(), self.continues.val());
            self.whole.d.next = self
                .remaining_whole
                .val()
                .replace_bit(self.landed_tag.val().index(), self.landed.q.val().last);
        }

        if self.reset.val() {
            self.next_tag.d.next = 0.into();
            self.begun.d.next = 0.into();
            self.whole.d.next = 0.into();
            self.landing.d.next = false;
            self.shown_row.d.next = 0.into();
            self.showing.d.next = false;
        }
    }
}
