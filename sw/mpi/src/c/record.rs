//! Recording calls. Whatever the function, it is enough to keep its integers, what it has read
//! through each pointer, and the handles that it has made.

use super::argument::Arg;
use super::constants::STATUS_IGNORE;
use super::entry::has_left;
use super::pointer::{Choice, Counts, Pointer};
use super::replay;
use crate::error::Result;
use crate::face::sentinels::UNWEIGHTED;
use crate::journal::{CallNotes, Journal, or_stop_recording};
use crate::library::Library;
use matchwire_recording::{Argument, Event};
use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// These keep only the requests that they have found complete, so that a loop over a long array
/// stays cheap.
pub const COMPLETING: [&str; 12] = [
    "MPI_Wait",
    "MPI_Waitall",
    "MPI_Waitany",
    "MPI_Waitsome",
    "MPI_Test",
    "MPI_Testall",
    "MPI_Testany",
    "MPI_Testsome",
    "MPI_Request_get_status",
    "MPI_Request_get_status_all",
    "MPI_Request_get_status_any",
    "MPI_Request_get_status_some",
];

/// Spares other runs a look at `USES`.
static IS_RECORDING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Of the innermost call that is being recorded, if it keeps its arguments. It has no
    /// destructor, since a process's last calls may come after those have run.
    static USES: ManuallyDrop<RefCell<Option<Vec<Use>>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
}

/// What a call has done through one pointer.
pub struct Use {
    address: usize,
    read: Vec<u8>,
    written: usize,
}

/// MPICH's handles of the program's own objects are far below any other integer that a call writes.
pub fn is_handle(value: c_int) -> bool {
    value < -(1 << 28)
}

pub fn handles_in(bytes: &[u8]) -> impl Iterator<Item = c_int> {
    bytes.as_chunks().0.iter().map(|&int| c_int::from_ne_bytes(int)).filter(|&int| is_handle(int))
}

/// The call reads so many bytes from this address on. Those that are new to it are asked for, if it
/// is being recorded.
#[inline]
pub fn note_read<'a>(address: usize, count: usize, bytes: impl Fn(Range<usize>) -> Cow<'a, [u8]>) {
    if IS_RECORDING.load(Relaxed) {
        on_use(address, &|own| own.read.extend(&*bytes(own.read.len().min(count)..count)));
    }
}

#[inline]
pub fn note_write(address: usize, bytes: usize) {
    if IS_RECORDING.load(Relaxed) {
        on_use(address, &|own| own.written = own.written.max(bytes));
    }
}

#[cold]
fn on_use(address: usize, change: &dyn Fn(&mut Use)) {
    // A signal handler may ask questions, which are not recorded.
    USES.with(|uses| {
        let Ok(mut uses) = uses.try_borrow_mut() else { return };
        let Some(uses) = &mut *uses else { return };
        match uses.iter_mut().find(|own| own.address == address) {
            Some(own) => change(own),
            None => change(uses.push_mut(Use { address, read: Vec::new(), written: 0 })),
        }
    });
}

fn swap_uses(new: Option<Vec<Use>>) -> Option<Vec<Use>> {
    USES.with(|uses| uses.replace(new))
}

/// An argument of a call that has just run.
pub trait Recorded {
    fn record(&self, uses: &[Use], handles: &mut Vec<c_int>) -> Argument;
}

impl Recorded for Arg<c_int> {
    fn record(&self, _: &[Use], _: &mut Vec<c_int>) -> Argument {
        // Info objects are made without the library, and so are not in a recording.
        let hints = (self.name == "info").then(|| self.hints().ok()).flatten();
        hints.map_or(Argument::Integer(self.value.into()), Argument::Hints)
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Recorded for Arg<$type> {
            fn record(&self, _: &[Use], _: &mut Vec<c_int>) -> Argument {
                Argument::Integer(self.value as _)
            }
        }
    )*};
}

integers!(i64, isize, usize);

impl Recorded for Arg<Choice> {
    fn record(&self, _: &[Use], _: &mut Vec<c_int>) -> Argument {
        Argument::Buffer(self.address() as u64)
    }
}

impl<Function> Recorded for Arg<Option<Function>> {
    fn record(&self, _: &[Use], _: &mut Vec<c_int>) -> Argument {
        if self.value.is_some() { Argument::Function } else { Argument::Null }
    }
}

impl<T: Copy> Recorded for Arg<Pointer<T>> {
    fn record(&self, uses: &[Use], handles: &mut Vec<c_int>) -> Argument {
        match (self.address(), uses.iter().find(|own| own.address == self.address())) {
            (0, _) => Argument::Null,
            (STATUS_IGNORE, _) => Argument::StatusIgnore,
            (address, _) if address == UNWEIGHTED.as_ptr().addr() => Argument::Unweighted,
            (_, None) => Argument::Memory { read: Vec::new(), bytes: 0 },
            (_, Some(Use { read, written, .. })) => {
                let bytes = read.len().max(*written);
                if size_of::<T>() == size_of::<c_int>() {
                    handles.extend(handles_in(&self.bytes_within(0..bytes)));
                }
                Argument::Memory { read: read.clone(), bytes: bytes as u64 }
            }
        }
    }
}

impl Recorded for Arg<Counts> {
    fn record(&self, uses: &[Use], handles: &mut Vec<c_int>) -> Argument {
        match self.value {
            Counts::Usual(ints) => self.with(ints).record(uses, handles),
            Counts::Large(longs) => self.with(longs).record(uses, handles),
        }
    }
}

type Body<'a> = &'a mut dyn FnMut(&mut Library) -> Result;

impl Library {
    /// Runs the body of a function that has these arguments.
    #[inline(always)]
    pub fn journaled<const COUNT: usize>(
        &mut self,
        arguments: [&dyn Recorded; COUNT],
        body: Body,
    ) -> Result {
        match self.journal {
            Journal::Off => body(self),
            Journal::Recording(_) => self.record(&arguments, body),
            Journal::Replaying(_) => replay::check(self, body),
        }
    }

    #[inline(never)]
    fn record(&mut self, arguments: &[&dyn Recorded], body: Body) -> Result {
        /// Those of the call whose callback has made this one. They come back even if it throws.
        struct Outer(Option<Vec<Use>>);
        impl Drop for Outer {
            fn drop(&mut self) {
                swap_uses(self.0.take());
            }
        }
        IS_RECORDING.store(true, Relaxed);
        let (name, platform, threads) = (self.call, self.platform, self.threads);
        let outer_notes = self.journal.swap_notes(CallNotes::default());
        let Journal::Recording(recorder) = &mut self.journal else { return body(self) };
        // A replay must know the function as soon as the call begins.
        let known = recorder.names.iter().position(|&known| known == name);
        recorder.notes.noted.call.function = known.unwrap_or(recorder.names.len()) as u16;
        if known.is_none() {
            recorder.names.push(name);
            or_stop_recording(recorder.writer.add_event(&Event::Name(name.into())));
        }
        let _outer = Outer(swap_uses((!COMPLETING.contains(&name)).then(Vec::new)));
        let outcome = body(self);
        let uses = swap_uses(None);
        self.serve_waiters();
        let may_overlap = self.waiters.may_overlap;
        let Journal::Recording(recorder) = &mut self.journal else { return outcome };
        platform.record(&mut |before| {
            let call = &mut recorder.notes.noted.call;
            call.has_failed = outcome.is_err();
            if let Some(uses) = &uses {
                let arguments = arguments.iter().map(|one| one.record(uses, &mut call.handles));
                call.arguments = arguments.collect();
            }
            let among_threads = may_overlap.then(|| (threads.own(), threads.stamp()));
            or_stop_recording(recorder.write_call(before, among_threads));
            if has_left() {
                or_stop_recording(recorder.finish());
            }
        });
        self.journal.swap_notes(outer_notes);
        outcome
    }
}
