//! What simulating adds to a stretch of computing, in nanoseconds.
//!
//! A rank that has just been woken has cold caches, which a real one that polled has not.

/// The first stretches after waking are taken as empty up to these lengths.
const COLD: [i64; 3] = [500, 250, 250];
/// Now and then an empty first stretch takes far longer. Each usual one allows for this much of
/// that, so a loop of nothing but calls stays free, and no program loses more than this for a wait.
const ALLOWANCE: i64 = 200;
const MOST_ALLOWED: i64 = 100_000;

#[derive(Default)]
pub struct Noise {
    /// What the stopwatch shows for a warm stretch with nothing in it.
    pub overhead: i64,
    /// What is left of `COLD`.
    cold: &'static [i64],
    allowed: i64,
}

impl Noise {
    pub fn note_waking(&mut self) {
        self.cold = &COLD;
    }

    /// The part of a stretch that is the program's own.
    pub fn take_from(&mut self, length: i64) -> i64 {
        let is_first = self.cold.len() == COLD.len();
        if self.cold.split_off_first().is_some_and(|&empty| length < empty) {
            self.allowed = MOST_ALLOWED.min(self.allowed + if is_first { ALLOWANCE } else { 0 });
            0
        } else if is_first && length <= self.allowed {
            self.allowed -= length;
            0
        } else {
            (length - self.overhead).max(0)
        }
    }
}
