//! What runs a rank: a process, or for a replay a coroutine of the simulator's own.

use matchwire_mailbox::{Mailbox, Setup};
use matchwire_system::Failure;
use std::fs::File;
use std::ops::Range;
use std::process::Child;
use std::rc::Rc;

pub(crate) enum Runner {
    Process { child: Child, wakeup_file: Rc<File> },
    InProcess(InProcess),
}

pub struct InProcess {
    /// Runs the rank's turn. Says whether it has any more to do.
    pub resume: Box<dyn FnMut() -> bool>,
    /// The addresses that are memory, for good. DMA reads zeros from any other, and writes nothing.
    pub memory: Range<usize>,
}

/// Ranks that need no process.
pub trait InProcessRanks {
    fn start(&self, setup: Setup) -> Result<(InProcess, Mailbox), Failure>;
}
