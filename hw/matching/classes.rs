use super::hash::{Key, class_masks};
use super::index::Index;
use super::oldest::Oldest;
use super::{Number, Phase};
use crate::records::{Context, Entry, Raw};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// An `Index` for each class of receive, and what the heads of a job's lists say together. Bit 0 of
/// a class is any source, and bit 1 any tag. The inputs are as `Queues` has them.
///
/// A key's list is all of one queue, since a receive and a message with the same key would have
/// matched. So a list counts only if its head is from the queue searched.
#[derive(LogicBlock, SmartDefault)]
pub struct Classes<const ENTRY_BITS: usize, const POINTER_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub phase: Signal<In, Phase>,
    pub advance: Signal<In, Bit>,
    pub settled: Signal<Out, Bit>,
    /// The entries of the job on offer, of the one that finds, and of the one that chooses.
    pub coming: Signal<In, Raw>,
    pub sought: Signal<In, Raw>,
    pub kept: Signal<In, Entry>,
    /// Whose those three are.
    pub coming_owner: Signal<In, Context>,
    pub sought_owner: Signal<In, Context>,
    pub kept_owner: Signal<In, Context>,
    // Of the job that finds.
    pub finding: Signal<In, Bits<4>>,
    pub same_keys: Signal<In, Bits<4>>,
    // Of the job that chooses.
    pub classes: Signal<In, Bits<4>>,
    pub seeks_message: Signal<In, Bit>,
    pub arriving: Signal<In, Bit>,
    pub weighing: Signal<In, Bit>,
    pub stepping: Signal<In, Bit>,
    pub winner: Signal<In, Bits<4>>,
    pub entering: Signal<In, Bit>,
    pub leaving: Signal<In, Bits<4>>,
    // From `Ages`.
    pub eldest: Signal<In, Bits<ENTRY_BITS>>,
    pub vacant: Signal<In, Bits<ENTRY_BITS>>,
    pub number: Signal<In, Number>,
    pub trusted: Signal<In, Number>,

    /// The classes that have an entry for the job, and the one of them whose entry is oldest.
    pub waiting: Signal<Out, Bits<4>>,
    pub oldest_class: Signal<Out, Bits<4>>,
    /// For a job of one class: the entry that it may take, and whether others follow that.
    pub front: Signal<Out, Bits<ENTRY_BITS>>,
    pub more: Signal<Out, Bit>,
    /// The entry of the `winner`.
    pub chosen: Signal<Out, Bits<ENTRY_BITS>>,
    pub clear: Signal<Out, Bit>,

    indexes: [Index<ENTRY_BITS, POINTER_BITS>; 4],
    oldest: Oldest,
    kept_bits: Signal<Local, Raw>,
    coming_key: Signal<Local, Key>,
    sought_key: Signal<Local, Key>,
    kept_key: Signal<Local, Key>,
    #[default(class_masks())]
    masks: [Constant<Key>; 4],
}

impl<const ENTRY_BITS: usize, const POINTER_BITS: usize> Logic
    for Classes<ENTRY_BITS, POINTER_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        self.kept_bits.next = self.kept.val().to_bits();
        self.coming_key.next = bit_cast::<68, 60>(self.coming.val().get_bits::<60>(0))
            | (bit_cast::<68, 6>(self.coming_owner.val()) << 60);
        self.sought_key.next = bit_cast::<68, 60>(self.sought.val().get_bits::<60>(0))
            | (bit_cast::<68, 6>(self.sought_owner.val()) << 60);
        self.kept_key.next = bit_cast::<68, 60>(self.kept_bits.val().get_bits::<60>(0))
            | (bit_cast::<68, 6>(self.kept_owner.val()) << 60);
        self.settled.next = true;
        for i in 0..4 {
            self.settled.next = self.settled.val() && self.indexes[i].settled.val();
        }

        self.waiting.next = 0.into();
        self.front.next = self.eldest.val();
        self.more.next = false;
        self.chosen.next = self.eldest.val();
        for i in 0..4 {
            if self.classes.val().get_bit(i) {
                self.front.next = self.indexes[i].head.val();
                self.more.next = self.indexes[i].more.val();
                if self.indexes[i].head.val().get_bit(0) == self.seeks_message.val() {
                    self.waiting.next =
                        self.waiting.val().replace_bit(i, self.indexes[i].listed.val());
                }
            }
            if self.winner.val().get_bit(i) {
                self.chosen.next = self.indexes[i].head.val();
            }
            self.oldest.numbers[i].next = self.indexes[i].head_number.val();
        }
        self.oldest.candidates.next = self.waiting.val();
        self.oldest_class.next = self.oldest.winner.val();

        // No spilled receive fits a message if none overlaps some receive that does.
        self.clear.next = false;
        for i in 0..4 {
            if self.waiting.val().get_bit(i)
                && self.arriving.val()
                && self.indexes[i].head_clear.val()
                && (self.indexes[i].head_number.val() >= self.trusted.val())
            {
                self.clear.next = true;
            }
        }

        for i in 0..4 {
            self.indexes[i].clock.next = self.clock.val();
            self.indexes[i].reset.next = self.reset.val();
            self.indexes[i].phase.next = self.phase.val();
            self.indexes[i].advance.next = self.advance.val();
            self.indexes[i].mask.next = self.masks[i].val();
            self.indexes[i].coming.next = self.coming_key.val();
            self.indexes[i].sought.next = self.sought_key.val();
            self.indexes[i].kept.next = self.kept_key.val();
            self.indexes[i].same_key.next = self.same_keys.val().get_bit(i);
            self.indexes[i].find.next = self.finding.val().get_bit(i);
            self.indexes[i].victim.next = self.front.val();
            if self.weighing.val() {
                self.indexes[i].victim.next = self.indexes[i].head.val();
            }
            self.indexes[i].step.next = self.stepping.val() && self.classes.val().get_bit(i);
            self.indexes[i].entering.next = self.entering.val();
            self.indexes[i].append.next = self.entering.val() && self.classes.val().get_bit(i);
            self.indexes[i].remove.next = self.leaving.val().get_bit(i);
            self.indexes[i].entry.next = self.vacant.val();
            self.indexes[i].clear.next = self.kept.val().clear_of_receives;
            self.indexes[i].number.next = self.number.val();
        }
    }
}
