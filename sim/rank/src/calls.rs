//! Times the rank's MPI calls. It allocates nothing, so that the program's buffers stay where they
//! are.

use crate::processor::Processor;
use matchwire_channel::{MOST_CALLS, Setup, Step};
use matchwire_fabric::Time;
use std::sync::{Mutex, PoisonError};

struct Calls {
    /// In the order of their cells.
    names: [&'static str; MOST_CALLS],
    named: usize,
    /// A callback may make calls of its own, which count as part of the outermost.
    depth: usize,
    /// That one's cell, and the clock and the time spent waiting at its start.
    open: (usize, Time, Time),
}

static CALLS: Mutex<Calls> = Mutex::new(Calls {
    names: [""; MOST_CALLS],
    named: 0,
    depth: 0,
    open: (0, Time::ZERO, Time::ZERO),
});

pub fn enter(processor: &Processor, name: &'static str) {
    let calls = &mut *CALLS.lock().unwrap_or_else(PoisonError::into_inner);
    calls.depth += 1;
    if calls.depth > 1 {
        return;
    }
    let known = calls.names[..calls.named].iter().position(|&known| known == name);
    let cell = known.unwrap_or_else(|| {
        calls.names[calls.named] = name;
        processor.channel.calls()[calls.named].set_name(name);
        calls.named += 1;
        calls.named - 1
    });
    calls.open = (cell, processor.channel.clock(), processor.waited());
    if processor.setup.has(Setup::TRACE) {
        processor.remark(Step::Enter { cell: cell as u16 });
    }
}

pub fn leave(processor: &Processor) {
    let calls = &mut *CALLS.lock().unwrap_or_else(PoisonError::into_inner);
    let depth = calls.depth;
    calls.depth = depth.saturating_sub(1);
    if depth != 1 {
        return;
    }
    let (cell, clock, waited) = calls.open;
    let (time, waiting) = (processor.channel.clock() - clock, processor.waited() - waited);
    processor.channel.calls()[cell].add(time, waiting);
    if processor.setup.has(Setup::TRACE) {
        processor.remark(Step::Return);
    }
}
