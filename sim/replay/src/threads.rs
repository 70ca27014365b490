//! A rank's threads, as coroutines within its own.

use crate::memory::{STACK_BYTES, guard};
use crate::rank::{OwnStack, Replayed, running};
use corosensei::{Coroutine, Yielder};
use matchwire_processor::Home;
use matchwire_recording::Pause;
use matchwire_runtime::{Resume, Stamp, ThreadNumber, Threads};
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub struct RankThreads {
    /// The one that runs.
    number: Cell<ThreadNumber>,
    yielder: Cell<*const Yielder<(), ()>>,
    spare_stacks: RefCell<Vec<OwnStack>>,
}

impl Threads for Replayed {
    fn own(&self) -> ThreadNumber {
        running().threads.number.get()
    }

    /// The recording says who is next.
    fn stand_by(&self, _: Option<ThreadNumber>) {
        let rank = running();
        let (call, yielder) = (rank.core.suspend_call(), rank.threads.yielder.get());
        // SAFETY: it lies on the stack of the thread that is running.
        unsafe { &*yielder }.suspend(());
        rank.threads.yielder.set(yielder);
        rank.core.resume_call(&call);
    }

    fn stamp(&self) -> Stamp {
        Stamp { clock_ps: running().core.mailbox.clock().0, ..Stamp::default() }
    }

    fn picoseconds_of(&self, pause: Pause) -> u64 {
        running().core.scaled(pause.computing_ns).0 + pause.idle_ps
    }

    fn start(&self, number: ThreadNumber, work: Box<dyn FnOnce()>) -> Option<Resume> {
        let threads = &running().threads;
        let stack = threads.spare_stacks.borrow_mut().pop().or_else(|| {
            let start = self.map(STACK_BYTES)?.expose_provenance();
            guard(start);
            Some(OwnStack(start..start + STACK_BYTES))
        })?;
        let mut coroutine =
            Some(Coroutine::with_stack(stack, move |yielder: &Yielder<_, _>, ()| {
                threads.yielder.set(yielder);
                work();
            }));
        Some(Box::new(move || {
            threads.number.set(number);
            let ended = coroutine.take_if(|thread| thread.resume(()).as_return().is_some());
            threads.spare_stacks.borrow_mut().extend(ended.map(Coroutine::into_stack));
            coroutine.is_none()
        }))
    }
}
