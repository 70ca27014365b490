//! Accumulates, which must be atomic for each element.
//!
//! A few elements that the card's ALU knows take an atomic operation each. Anything else is
//! *guarded*: the origin takes a lock at the target, gets, combines and puts. The two ways would
//! not exclude each other, so the first rank that guards a type of the ALU's makes every rank of
//! the window guard from then on. Under an exclusive lock a lone thread has nobody to exclude.
//!
//! Neither way writes unless something changes, so the memory may be read-only, and its owner may
//! store there.

use super::lock::{GUARD, add};
use super::transfer::{BYTES_WORTH_A_COMMAND, Direction, Target};
use super::{Window, Word};
use crate::datatype::{Basic, Kind};
use crate::library::Library;
use crate::op::Op;
use crate::request::{Envelope, Status};
use matchwire_driver::{Cookie, Update};
use matchwire_spec::{Atomic, Element, Operation};
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;

/// A card does one atomic operation at a time, so more than this many are quicker guarded.
const MOST_ATOMICS: usize = 8;
/// A guarded accumulate spends at most this many extra commands on passing over a few elements.
const MOST_SKIPS: usize = 64;
/// So many are compared as a whole first.
const ELEMENTS_AT_ONCE: usize = 256;

/// What becomes of the target's elements. Operands lie as in a message.
pub enum Change {
    Nothing,
    Replace(Vec<u8>),
    Combine(Op, Vec<u8>),
    Swap { new: Vec<u8>, expected: Vec<u8> },
}

impl Change {
    /// The card's operation on the element at this offset of the message, if it has one.
    fn in_alu(&self, basic: &Basic, offset: usize) -> Option<Update> {
        let word = |bytes: &[u8]| {
            let element = bytes[offset..][..basic.size()].iter();
            element.rfold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        let bits = if basic.size() == 4 { Element::U32 } else { Element::U64 };
        let (atomic, element, operand, expected) = match self {
            Self::Nothing => return None,
            Self::Replace(new) => (Atomic::Swap, bits, word(new), 0),
            Self::Swap { new, expected } => (Atomic::CompareSwap, bits, word(new), word(expected)),
            Self::Combine(op, operands) => {
                // An atomic cannot name a small element.
                let (atomic, element) = match op.in_alu(basic, 1, false)? {
                    (Operation::Sum, element) => (Atomic::Sum, element),
                    (Operation::Min, element) => (Atomic::Min, element),
                    (Operation::Max, element) => (Atomic::Max, element),
                    (Operation::And, _) => (Atomic::And, bits),
                    (Operation::Or, _) => (Atomic::Or, bits),
                    (Operation::Xor, _) => (Atomic::Xor, bits),
                    _ => return None,
                };
                (atomic, element, word(operands), 0)
            }
        };
        Some(Update { atomic, element, operand, expected })
    }

    /// `None` if the elements stay as they are.
    fn applied_to(self, basic: Basic, old: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Nothing => None,
            Self::Replace(new) => Some(new),
            Self::Swap { new, expected } => (expected == old).then_some(new),
            Self::Combine(op, mut operands) => {
                op.combine(&basic.packed(), &mut operands, old);
                Some(operands)
            }
        }
    }
}

/// The runs of elements that differ. One takes in up to `bridged` bytes of others between them.
fn differences(basic: Basic, old: &[u8], new: &[u8], bridged: usize) -> Vec<Range<usize>> {
    let (mut runs, width) = (Vec::<Range<usize>>::new(), basic.size());
    let (are_same, stretch) = (basic.comparison(), ELEMENTS_AT_ONCE * width);
    let stretches = old.chunks(stretch).zip(new.chunks(stretch)).zip((0..).step_by(stretch));
    for ((old, new), first) in stretches.filter(|((old, new), _)| old != new) {
        let elements = old.chunks_exact(width).zip(new.chunks_exact(width));
        for ((old, new), start) in elements.zip((first..).step_by(width)) {
            match runs.last_mut() {
                _ if are_same(old, new) => {}
                Some(run) if start - run.end <= bridged => run.end = start + width,
                _ => runs.push(start..start + width),
            }
        }
    }
    runs
}

impl Library {
    /// Returns the old elements if they are wanted, and a request for whatever is not over yet.
    pub fn accumulate(
        &mut self,
        window: &Window,
        target: &Target,
        change: Change,
        wants_old: bool,
    ) -> (Vec<u8>, Cookie) {
        let over =
            |mpi: &mut Self| mpi.complete_at_once(Envelope::of_comm(&window.comm), Status::EMPTY);
        let Some(basic) = target.datatype.basic.filter(|_| target.bytes() > 0) else {
            return (Vec::new(), over(self));
        };
        if wants_old {
            self.note_read_of(target);
        }
        let has_rivals = self.has_rivals(window, target);
        if matches!(basic.size(), 4 | 8) && !matches!(basic.kind, Kind::Complex(_) | Kind::Pair(..))
        {
            if let Some(begun) = self.try_atomics(window, target, &change, &basic, wants_old) {
                return begun;
            }
            if has_rivals {
                self.make_all_guard(window);
            }
        }

        if has_rivals {
            self.acquire(window, target.rank, GUARD, true);
        }
        let old = self.fetch(window, target);
        let mut new = self
            .timed(old.len(), |mpi| mpi.compute(|| change.applied_to(basic, &old)))
            .unwrap_or_default();
        let mut runs = differences(basic.packed(), &old, &new, 0);
        if runs.len() > MOST_SKIPS {
            runs = differences(basic.packed(), &old, &new, BYTES_WORTH_A_COMMAND);
        }
        // A replay has no payloads to tell what changes.
        let ends =
            self.journal.decide_all(runs.iter().flat_map(|run| [run.start, run.end]).collect());
        let runs = Vec::from_iter(ends.as_chunks().0.iter().map(|&[start, end]| start..end));
        let request = if runs.is_empty() {
            over(self)
        } else {
            new.resize(old.len(), 0);
            let changed: Vec<_> = runs.iter().map(|run| &new[run.clone()]).collect();
            let changed = changed.concat().into();
            self.transfer(window, Direction::Put, changed, &target.narrowed_to(&runs))
        };
        if has_rivals {
            self.release(window, target.rank, GUARD, true);
        }
        (old, request)
    }

    /// Whether another rank or thread may accumulate there meanwhile.
    fn has_rivals(&self, window: &Window, target: &Target) -> bool {
        self.waiters.may_overlap || !window.epochs.borrow().holds_exclusively(target.rank)
    }

    /// As `accumulate`, unless this is work for the guard.
    fn try_atomics(
        &mut self,
        window: &Window,
        target: &Target,
        change: &Change,
        basic: &Basic,
        wants_old: bool,
    ) -> Option<(Vec<u8>, Cookie)> {
        let has_rivals = self.has_rivals(window, target);
        let width = basic.size();
        // The card reads or writes an aligned element at once, so a get of such is atomic too.
        let only_reads = matches!(change, Change::Nothing);
        if target.pieces.iter().any(|piece| !piece.start.is_multiple_of(width))
            || !only_reads && target.bytes() > MOST_ATOMICS * width
        {
            return None;
        }
        let written = target.pieces.iter().filter(|_| !only_reads);
        let addresses = written.flat_map(|piece| piece.clone().step_by(width));
        let update = |(index, address)| change.in_alu(basic, index * width).zip(Some(address));
        let updates: Vec<_> = addresses.enumerate().map(update).collect::<Option<_>>()?;

        // Either this rank sees the order to guard, or the rank that gave it sees this count.
        let begun = &window.words[Word::Begun as usize];
        begun.fetch_add(1, SeqCst);
        if has_rivals && window.words[Word::MustGuard as usize].load(SeqCst) != 0 {
            begun.fetch_sub(1, SeqCst);
            return None;
        }
        let start = |(update, address)| self.start_atomic(window, target.rank, address, update);
        let mut atomics: Vec<_> = updates.into_iter().map(start).collect();
        let all = self.complete_at_once(Envelope::of_comm(&window.comm), Status::EMPTY);
        let mut old = if only_reads { self.fetch(window, target) } else { Vec::new() };
        if wants_old {
            let words = atomics.drain(..).map(|atomic| self.old_value(atomic).to_le_bytes());
            old.extend(words.flat_map(|word| word.into_iter().take(width)));
        }
        if wants_old || !has_rivals {
            begun.fetch_sub(1, SeqCst);
        } else {
            // The target's card keeps the count, since this host may not call MPI again for long.
            let landed = window.word_at(target.rank, Word::Landed);
            atomics.push(self.start_atomic(window, target.rank, landed, add(1)));
        }
        for atomic in atomics {
            self.include(all, atomic);
            self.abandon(atomic);
        }
        Some((old, self.track(window, target.rank, all)))
    }

    /// Returns once no rank has an atomic operation on its way, or will start one.
    fn make_all_guard(&mut self, window: &Window) {
        if window.all_guard.get() {
            return;
        }
        let ranks = 0..window.comm.size();
        let order =
            |rank| self.start_atomic(window, rank, window.word_at(rank, Word::MustGuard), add(1));
        let orders: Vec<_> = ranks.clone().map(order).collect();
        orders.into_iter().for_each(|order| _ = self.old_value(order));
        let mut total =
            |word| ranks.clone().map(|rank| self.read_word(window, rank, word)).sum::<u64>();
        while total(Word::Landed) != total(Word::Begun) {}
        window.all_guard.set(true);
    }
}
