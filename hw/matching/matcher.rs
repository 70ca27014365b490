use super::hash::Key;
use super::index::Index;
use super::pool::Pool;
use super::sequence::Sequence;
use super::{Answer, Request};
use crate::cells::{Sink, Source, bundle};
use crate::records::{Address, Cookie, Length, MatchTrace};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    struct PostedEntry<const S: usize> {
        address: Address,
        length: Length,
        cookie: Cookie,
        number: Bits<S>,
    }

    struct UnexpectedEntry {
        source: Bits<16>,
        tag: Bits<28>,
        address: Address,
        length: Length,
        cookie: Cookie,
        offer: bool,
        origin: Bits<16>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Idle,
    /// Starts the indexes looking.
    Find,
    /// Waits for them.
    Probe,
    /// Reads a candidate's entry.
    Read,
    /// Compares its age with the best so far.
    Weigh,
    /// Keeps it if it is the first or the older.
    Choose,
    Reply,
    /// Looks up a claimed message under all four of its keys.
    Refind,
    /// Takes the matched entry out of the indexes.
    Remove,
    /// Puts the request in its queue.
    Enqueue,
}

/// The posted and unexpected queues, of 2^`E` entries each.
///
/// `I` is `E + 1`: an index numbers the entries of both queues together, as the slot times two,
/// plus one if unexpected. `S` is the width of a sequence number.
#[derive(LogicBlock, Default)]
pub struct Matcher<const E: usize, const I: usize, const S: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Usable entries per queue, at most 2^`E`.
    pub limit: Signal<In, Bits<16>>,
    pub request: Sink<Request>,
    pub answer: Source<Answer>,
    pub trace_valid: Signal<Out, Bit>,
    pub trace: Signal<Out, MatchTrace>,
    pub posted_length: Signal<Out, Bits<16>>,
    pub posted_peak: Signal<Out, Bits<16>>,
    pub unexpected_length: Signal<Out, Bits<16>>,
    pub unexpected_peak: Signal<Out, Bits<16>>,
    /// Low only while it waits for a request or for its answer to be taken.
    pub working: Signal<Out, Bit>,

    /// One per class of receive: bit 0 of the class is any source, and bit 1 any tag.
    indexes: [Index<I>; 4],
    posted: RAM<PostedEntry<S>, E>,
    unexpected: RAM<UnexpectedEntry, E>,
    posted_pool: Pool<E>,
    unexpected_pool: Pool<E>,
    numbers: Sequence<S>,

    stage: DFF<Stage>,
    pair: DFF<Answer>,
    key_context: DFF<Bits<16>>,
    any_source: DFF<Bit>,
    any_tag: DFF<Bit>,
    /// The indexes that the next command goes to.
    classes: DFF<Bits<4>>,
    /// Classes with a candidate not yet weighed; the lowest is being read.
    contenders: DFF<Bits<4>>,
    candidate: DFF<Bits<I>>,
    /// The best candidate so far, or on a miss the entry to fill.
    chosen: DFF<Bits<I>>,
    chosen_number: DFF<Bits<S>>,
    cycles: DFF<Bits<16>>,

    all_settled: Signal<Local, Bit>,
    waiting: Signal<Local, Bits<4>>,
    later_contenders: Signal<Local, Bits<4>>,
    to_read: Signal<Local, Bits<4>>,
    tag_part: Signal<Local, Key>,
    source_part: Signal<Local, Key>,
    context_part: Signal<Local, Key>,
    refused: Signal<Local, Bit>,
    enqueueing: Signal<Local, Bit>,
    removing: Signal<Local, Bit>,
    slot: Signal<Local, Bits<E>>,
}

impl<const E: usize, const I: usize, const S: usize> Logic for Matcher<E, I, S> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, pair, key_context, any_source, any_tag, classes, contenders);
        dff_setup!(self, clock, candidate, chosen, chosen_number, cycles);
        clock!(self, clock, posted_pool, unexpected_pool, numbers);
        self.posted_pool.reset.next = self.reset.val();
        self.unexpected_pool.reset.next = self.reset.val();
        self.numbers.reset.next = self.reset.val();

        // A key's list is all of one queue, since a receive and a message with the same key would
        // have matched. So a list counts only if its head is from the other queue.
        self.all_settled.next = true;
        self.waiting.next = 0.into();
        for i in 0..4 {
            self.all_settled.next = self.all_settled.val() && self.indexes[i].settled.val();
            if self.indexes[i].head.val().get_bit(0) == self.pair.q.val().posting {
                self.waiting.next = self.waiting.val().replace_bit(i, self.indexes[i].found.val());
            }
        }
        self.waiting.next = self.waiting.val() & self.classes.q.val();
        self.enqueueing.next = self.stage.q.val() == Stage::Enqueue;
        self.removing.next = (self.stage.q.val() == Stage::Remove) && self.all_settled.val();
        self.refused.next = self.pair.q.val().full || self.pair.q.val().exhausted;
        self.slot.next = self.chosen.q.val().get_bits::<E>(1);

        self.tag_part.next = bit_cast::<60, 28>(self.pair.q.val().tag);
        self.source_part.next = bit_cast::<60, 16>(self.pair.q.val().source) << 28;
        self.context_part.next = bit_cast::<60, 16>(self.key_context.q.val()) << 44;
        self.indexes[0].key.next =
            self.context_part.val() | self.source_part.val() | self.tag_part.val();
        self.indexes[1].key.next = self.context_part.val() | self.tag_part.val();
        self.indexes[2].key.next = self.context_part.val() | self.source_part.val();
        self.indexes[3].key.next = self.context_part.val();
        for i in 0..4 {
            self.indexes[i].clock.next = self.clock.val();
            self.indexes[i].reset.next = self.reset.val();
            self.indexes[i].entry.next = self.chosen.q.val();
            self.indexes[i].find.next = self.classes.q.val().get_bit(i)
                && ((self.stage.q.val() == Stage::Find) || (self.stage.q.val() == Stage::Refind));
            self.indexes[i].append.next = self.classes.q.val().get_bit(i) && self.enqueueing.val();
            self.indexes[i].remove.next = self.classes.q.val().get_bit(i) && self.removing.val();
        }

        self.posted.read_clock.next = self.clock.val();
        self.posted.read_address.next = self.candidate.q.val().get_bits::<E>(1);
        self.posted.write_clock.next = self.clock.val();
        self.posted.write_enable.next = self.enqueueing.val() && self.pair.q.val().posting;
        self.posted.write_address.next = self.slot.val();
        self.posted.write_data.next.address = self.pair.q.val().receive_address;
        self.posted.write_data.next.length = self.pair.q.val().receive_length;
        self.posted.write_data.next.cookie = self.pair.q.val().receive_cookie;
        self.posted.write_data.next.number = self.numbers.number.val();
        self.posted_pool.limit.next = self.limit.val();
        self.posted_pool.take.next = self.enqueueing.val() && self.pair.q.val().posting;
        self.posted_pool.release_slot.next = self.removing.val() && !self.pair.q.val().posting;
        self.posted_pool.released.next = self.slot.val();
        self.numbers.take.next = self.enqueueing.val() && self.pair.q.val().posting;
        self.numbers.retire.next = self.removing.val() && !self.pair.q.val().posting;
        self.numbers.chosen.next = self.chosen_number.q.val();
        self.numbers.rival.next = self.posted.read_data.val().number;
        self.numbers.posted.next = self.posted_pool.length.val();

        self.unexpected.read_clock.next = self.clock.val();
        self.unexpected.read_address.next = self.candidate.q.val().get_bits::<E>(1);
        self.unexpected.write_clock.next = self.clock.val();
        self.unexpected.write_enable.next = self.enqueueing.val() && !self.pair.q.val().posting;
        self.unexpected.write_address.next = self.slot.val();
        self.unexpected.write_data.next.source = self.pair.q.val().source;
        self.unexpected.write_data.next.tag = self.pair.q.val().tag;
        self.unexpected.write_data.next.address = self.pair.q.val().message_address;
        self.unexpected.write_data.next.length = self.pair.q.val().message_length;
        self.unexpected.write_data.next.cookie = self.pair.q.val().message_cookie;
        self.unexpected.write_data.next.offer = self.pair.q.val().offer;
        self.unexpected.write_data.next.origin = self.pair.q.val().origin;
        self.unexpected_pool.limit.next = self.limit.val();
        self.unexpected_pool.take.next = self.enqueueing.val() && !self.pair.q.val().posting;
        self.unexpected_pool.release_slot.next = self.removing.val() && self.pair.q.val().posting;
        self.unexpected_pool.released.next = self.slot.val();

        self.request.ready.next = (self.stage.q.val() == Stage::Idle) && self.all_settled.val();
        self.answer.valid.next = self.stage.q.val() == Stage::Reply;
        self.answer.data.next = self.pair.q.val();
        self.working.next = !self.all_settled.val()
            || ((self.stage.q.val() != Stage::Idle) && (self.stage.q.val() != Stage::Reply));
        self.posted_length.next = self.posted_pool.length.val();
        self.posted_peak.next = self.posted_pool.peak.val();
        self.unexpected_length.next = self.unexpected_pool.length.val();
        self.unexpected_peak.next = self.unexpected_pool.peak.val();
        self.trace_valid.next = self.enqueueing.val() || self.removing.val();
        self.trace.next.posting = self.pair.q.val().posting;
        self.trace.next.hit = self.pair.q.val().hit;
        self.trace.next.any_source = self.any_source.q.val();
        self.trace.next.any_tag = self.any_tag.q.val();
        self.trace.next.offer = self.pair.q.val().offer;
        self.trace.next.slot = bit_cast::<16, E>(self.slot.val());
        self.trace.next.length = self.pair.q.val().message_length;
        self.trace.next.cycles = self.cycles.q.val();

        self.later_contenders.next = self.contenders.q.val() & (self.contenders.q.val() - 1);
        self.to_read.next = 0.into();
        match self.stage.q.val() {
            Stage::Idle => {
                if self.request.valid.val() && self.all_settled.val() {
                    self.stage.d.next = Stage::Find;
                }
                // Loaded even if it cannot start yet, to keep `all_settled` off these enables.
                if self.request.valid.val() {
                    self.cycles.d.next = 2.into();
                    self.key_context.d.next = self.request.data.val().context;
                    self.any_source.d.next = self.request.data.val().any_source;
                    self.any_tag.d.next = self.request.data.val().any_tag;
                    self.pair.d.next = 0.into();
                    self.pair.d.next.posting = self.request.data.val().posting;
                    self.pair.d.next.source = self.request.data.val().source;
                    self.pair.d.next.tag = self.request.data.val().tag;
                    // Both halves start as the request, and a hit replaces the other one.
                    self.pair.d.next.message_address = self.request.data.val().address;
                    self.pair.d.next.message_length = self.request.data.val().length;
                    self.pair.d.next.message_cookie = self.request.data.val().cookie;
                    self.pair.d.next.offer = self.request.data.val().offer;
                    self.pair.d.next.origin = self.request.data.val().origin;
                    self.pair.d.next.receive_address = self.request.data.val().address;
                    self.pair.d.next.receive_length = self.request.data.val().length;
                    self.pair.d.next.receive_cookie = self.request.data.val().cookie;
                    if !self.request.data.val().posting {
                        self.classes.d.next = 0b1111.into();
                    } else if self.request.data.val().any_source && self.request.data.val().any_tag
                    {
                        self.classes.d.next = 0b1000.into();
                    } else if self.request.data.val().any_tag {
                        self.classes.d.next = 0b0100.into();
                    } else if self.request.data.val().any_source {
                        self.classes.d.next = 0b0010.into();
                    } else {
                        self.classes.d.next = 0b0001.into();
                    }
                }
            }
            Stage::Find => self.stage.d.next = Stage::Probe,
            Stage::Probe => {
                self.cycles.d.next = self.cycles.q.val() + 1;
                self.to_read.next = self.waiting.val();
                self.contenders.d.next = self.waiting.val();
                if self.pair.q.val().posting {
                    self.chosen.d.next = bit_cast::<I, E>(self.posted_pool.vacant.val()) << 1;
                } else {
                    self.chosen.d.next =
                        (bit_cast::<I, E>(self.unexpected_pool.vacant.val()) << 1) | 1;
                }
                if self.all_settled.val() {
                    if self.waiting.val().any() {
                        self.stage.d.next = Stage::Read;
                    } else {
                        self.stage.d.next = Stage::Reply;
                        if self.pair.q.val().posting {
                            self.pair.d.next.full = self.posted_pool.full.val();
                            self.pair.d.next.exhausted = self.numbers.exhausted.val();
                        } else {
                            self.pair.d.next.full = self.unexpected_pool.full.val();
                        }
                    }
                }
            }
            Stage::Read => {
                self.cycles.d.next = self.cycles.q.val() + 1;
                self.stage.d.next = Stage::Choose;
                if self.pair.q.val().hit {
                    self.stage.d.next = Stage::Weigh;
                }
            }
            Stage::Weigh => {
                self.cycles.d.next = self.cycles.q.val() + 1;
                self.stage.d.next = Stage::Choose;
            }
            Stage::Choose => {
                self.cycles.d.next = self.cycles.q.val() + 1;
                self.pair.d.next.hit = true;
                if self.pair.q.val().posting {
                    self.chosen.d.next = self.candidate.q.val();
                    self.pair.d.next.source = self.unexpected.read_data.val().source;
                    self.pair.d.next.tag = self.unexpected.read_data.val().tag;
                    self.pair.d.next.message_address = self.unexpected.read_data.val().address;
                    self.pair.d.next.message_length = self.unexpected.read_data.val().length;
                    self.pair.d.next.message_cookie = self.unexpected.read_data.val().cookie;
                    self.pair.d.next.offer = self.unexpected.read_data.val().offer;
                    self.pair.d.next.origin = self.unexpected.read_data.val().origin;
                    self.classes.d.next = 0b1111.into();
                } else if !self.pair.q.val().hit || self.numbers.rival_is_older.val() {
                    self.chosen.d.next = self.candidate.q.val();
                    self.chosen_number.d.next = self.posted.read_data.val().number;
                    self.pair.d.next.receive_address = self.posted.read_data.val().address;
                    self.pair.d.next.receive_length = self.posted.read_data.val().length;
                    self.pair.d.next.receive_cookie = self.posted.read_data.val().cookie;
                    self.classes.d.next = self.contenders.q.val() ^ self.later_contenders.val();
                }
                self.to_read.next = self.later_contenders.val();
                self.contenders.d.next = self.later_contenders.val();
                self.stage.d.next = Stage::Reply;
                if self.later_contenders.val().any() {
                    self.stage.d.next = Stage::Read;
                }
            }
            Stage::Reply => {
                if self.answer.ready.val() {
                    if self.refused.val() {
                        self.stage.d.next = Stage::Idle;
                    } else if !self.pair.q.val().hit {
                        self.stage.d.next = Stage::Enqueue;
                    } else if self.pair.q.val().posting {
                        self.stage.d.next = Stage::Refind;
                    } else {
                        self.stage.d.next = Stage::Remove;
                    }
                }
            }
            Stage::Refind => self.stage.d.next = Stage::Remove,
            Stage::Remove => {
                if self.all_settled.val() {
                    self.stage.d.next = Stage::Idle;
                }
            }
            _ => self.stage.d.next = Stage::Idle,
        }

        // Counting down, so that the lowest class wins.
        for i in 0..4 {
            if self.to_read.val().get_bit(3 - i) {
                self.candidate.d.next = self.indexes[3 - i].head.val();
            }
        }

        if self.reset.val() {
            self.stage.d.next = Stage::Idle;
        }
    }
}
