//! Times the rank's MPI calls. It allocates nothing, so that the program's buffers stay where they
//! are. Only the processor's holder comes here, so the atomics need no order.

use crate::processor::Processor;
use matchwire_mailbox::{CallCell, MOST_CALLS, Step};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// In the order of their cells.
static NAMES: [OnceLock<&str>; MOST_CALLS] = [const { OnceLock::new() }; _];
/// A callback may make calls of its own, which count as part of the outermost.
static DEPTH: AtomicUsize = AtomicUsize::new(0);
/// That one's cell, and the clock and the time spent waiting at its start.
static CELL: AtomicUsize = AtomicUsize::new(0);
static CLOCK: AtomicU64 = AtomicU64::new(0);
static WAITED: AtomicU64 = AtomicU64::new(0);

pub fn enter(processor: &Processor, name: &'static str) {
    let depth = DEPTH.load(Relaxed);
    DEPTH.store(depth + 1, Relaxed);
    if depth > 0 {
        return;
    }
    if NAMES[CELL.load(Relaxed)].get().is_none_or(|&last| !std::ptr::eq(last, name)) {
        let is_its = |(known, cell): (&OnceLock<_>, &CallCell)| {
            name == *known.get_or_init(|| {
                cell.set_name(name);
                name
            })
        };
        let cell = NAMES.iter().zip(processor.mailbox.calls()).position(is_its);
        CELL.store(cell.expect("there are more cells than functions"), Relaxed);
    }
    CLOCK.store(processor.mailbox.clock().0, Relaxed);
    WAITED.store(processor.waited().0, Relaxed);
    if processor.setup.is_traced {
        processor.log(Step::Enter { cell: CELL.load(Relaxed) as u16 });
    }
}

pub fn leave(processor: &Processor) {
    let depth = DEPTH.load(Relaxed);
    DEPTH.store(depth.saturating_sub(1), Relaxed);
    if depth != 1 {
        return;
    }
    let time = processor.mailbox.clock().0 as i64 - CLOCK.load(Relaxed) as i64;
    let waiting = processor.waited().0 as i64 - WAITED.load(Relaxed) as i64;
    processor.mailbox.calls()[CELL.load(Relaxed)].add(time, waiting);
    if processor.setup.is_traced {
        processor.log(Step::Return);
    }
}
