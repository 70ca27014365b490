//! How a rank's threads share its MPI library. One at a time has the *turn*, and may use it.

use matchwire_recording::Pause;
use std::time::Duration;

/// Threads count from 0, in the order in which they were started.
pub type ThreadNumber = u32;

/// For how long a thread that has the turn may wait for the card.
#[derive(Clone, Copy)]
pub enum Leeway {
    /// Another thread wants the turn.
    None,
    /// Another might call MPI after so long.
    Within(Duration),
    /// The others wait too, for the card or for one another.
    Unlimited,
}

/// The rank's clocks and totals at one moment of a recording.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub clock_ps: u64,
    /// When this thread's call began.
    pub began_ps: u64,
    /// All the program's computing so far, and the time that its work has taken outside calls.
    pub computing_ns: u64,
    pub working_ps: u64,
    /// This thread's pauses that have run to their ends.
    pub slept_ps: u64,
}

/// Runs a replay's thread until it stands by. Says whether it has ended instead.
pub type Resume = Box<dyn FnMut() -> bool>;

/// The defaults are for a replay, whose threads change places only where they stand by.
pub trait Threads: Sync {
    fn own(&self) -> ThreadNumber;

    fn are_several(&self) -> bool {
        false
    }

    /// Takes the turn if nobody has it.
    fn try_take_turn(&self) -> bool {
        true
    }

    /// Waits for it, behind those who have asked before.
    fn take_turn(&self) {}

    /// Gives it to a thread that stands by, or else to whoever is next.
    fn pass_turn(&self, _to: Option<ThreadNumber>) {}

    /// The same in the middle of a call. It returns with the turn, once that has been passed to this
    /// thread or has lain unused for a moment.
    fn stand_by(&self, successor: Option<ThreadNumber>);

    /// Runs one of the program's functions without the turn.
    fn step_out(&self, _successor: Option<ThreadNumber>, function: &mut dyn FnMut()) {
        function();
    }

    /// Returns once the other threads have got far enough to tell. It `is_new` unless this thread
    /// has only waited for the card since it last asked.
    fn leeway(&self, _is_new: bool) -> Leeway {
        Leeway::Unlimited
    }

    fn stamp(&self) -> Stamp;

    /// What a recorded pause comes to. This and the next are for a replay alone.
    fn picoseconds_of(&self, pause: Pause) -> u64 {
        pause.idle_ps
    }

    fn start(&self, _number: ThreadNumber, _work: Box<dyn FnOnce()>) -> Option<Resume> {
        None
    }
}
