//! What simulating adds to a stretch of computing, in nanoseconds.
//!
//! A rank that has just been woken has cold caches, which a real one that polled has not.

/// The first stretches after waking are taken as empty up to these lengths.
const COLD: [i64; 3] = [500, 250, 250];
/// The colder the caches, the longer the library has taken since it woke. Those lengths are for
/// this much, and grow with it up to a limit.
const USUAL_SINCE_WAKING: i64 = 1500;
const COLDEST: i64 = 8;
/// Now and then an empty stretch takes far longer. Each waking that has a usual one allows for this
/// much of that, so a loop of nothing but calls stays free, and no program loses more for a wait.
const ALLOWANCE: i64 = 200;
const MOST_ALLOWED: i64 = 200_000;

#[derive(Default)]
pub struct Noise {
    /// What the stopwatch shows for a warm stretch with nothing in it.
    pub overhead: i64,
    /// What is left of `COLD`.
    cold: &'static [i64],
    woken_at: i64,
    /// Of the first stretch, from waking to its start.
    since_waking: i64,
    allowed: i64,
    /// The program may be timing what follows, so no long stretch is excused.
    is_timed: bool,
}

impl Noise {
    pub fn note_waking(&mut self, now: i64) {
        (self.cold, self.woken_at, self.is_timed) = (&COLD, now, false);
    }

    pub fn note_clock_read(&mut self) {
        self.is_timed = true;
    }

    /// The part of a stretch that is the program's own. `start` is by the wall clock.
    pub fn take_from(&mut self, start: i64, length: i64) -> i64 {
        let is_first = self.cold.len() == COLD.len();
        if is_first {
            self.since_waking =
                (start - self.woken_at).clamp(USUAL_SINCE_WAKING, COLDEST * USUAL_SINCE_WAKING);
        }
        match self.cold.split_off_first() {
            Some(&empty) if length < empty * self.since_waking / USUAL_SINCE_WAKING => {
                self.allowed = MOST_ALLOWED.min(self.allowed + i64::from(is_first) * ALLOWANCE);
                0
            }
            Some(_) if !self.is_timed && length <= self.allowed => {
                self.allowed -= length;
                0
            }
            _ => (length - self.overhead).max(0),
        }
    }
}
