//! Making a rank's recorded calls again, through the same functions.

mod threads;

use super::argument::Arg;
use super::constants::{INFO_NULL, STATUS_IGNORE};
use super::info::{free_info, info_handle};
use super::parameter::Form;
use super::pointer::{Choice, Counts, Pointer};
use super::record::{COMPLETING, handles_in, is_handle};
use super::requests::{List, active};
use super::{entry, listing};
use crate::callback::Access;
use crate::error::{Result, STATUS_MPI_ERROR, abort};
use crate::face::sentinels::UNWEIGHTED;
use crate::journal::{Journal, or_stop_replay};
use crate::library::Library;
use crate::payloads;
use matchwire_recording::{Argument, Event, Pause, RankReader, ThreadCall};
use matchwire_runtime::Kept;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::ptr::NonNull;
use std::rc::Rc;
use threads::Dispatcher;

/// A loop that only polls takes less than this between its calls, but for a lone slow turn.
const USUAL_SPIN_NS: u64 = 100;
/// No such turn takes this long.
const LONGEST_SPIN_NS: u64 = 2000;

/// Calls a function with recorded arguments. `None` if they are not of its kinds.
pub type Replayer = fn(&mut Arguments) -> Option<c_int>;

#[derive(Clone, Copy)]
enum Function {
    Whole(Replayer, Form),
    Completing(&'static str),
    /// It changes nothing, and only earlier versions recorded it.
    Question,
}

/// Plays one rank from `MPI_Init` to `MPI_Finalize`. Several may take turns on one thread, if the
/// platform changes between them only where a rank waits.
///
/// # Safety
/// The recording must be of this library's writing, and `payloads::leave_out` must have been called.
pub unsafe fn replay(reader: RankReader) {
    // It stays, since the card may still write to its memory.
    let library = Box::leak(Box::new(Library::start("MPI_Init")));
    library.journal = Journal::replaying(reader);
    let (platform, mut library) = (library.platform, NonNull::from(library));
    let (mut functions, mut arguments) = (Vec::new(), Arguments::default());
    let mut dispatcher = Dispatcher::new(library, arguments.handles.clone());
    let mut last_ns = 0;
    loop {
        // SAFETY: each use of the library ends before the next call borrows it.
        let Journal::Replaying(player) = &mut unsafe { library.as_mut() }.journal else { return };
        let event = or_stop_replay(player.reader.next_event());
        let is_threaded = !matches!(event, Some(Event::Call(_)));
        let (noted, overlap) = match event {
            None => return,
            Some(Event::Name(name)) => {
                functions.push(or_stop_replay(find(&name)));
                continue;
            }
            Some(Event::Return(number)) => {
                dispatcher.await_return(number);
                continue;
            }
            Some(Event::Call(call)) => (ThreadCall { call, ..ThreadCall::default() }, None),
            Some(Event::Threaded(noted)) => (noted, None),
            Some(Event::Begin(number)) => match or_stop_replay(player.reader.overlapping(number)) {
                Some(noted) => (noted, Some(number)),
                // A callback has thrown, or the thread was still waiting at the end.
                None => continue,
            },
        };
        let call = &noted.call;
        let function = or_misfit(functions.get(usize::from(call.function)).copied());
        let computing_ns = call.before.computing_ns;
        let is_steady =
            computing_ns.min(std::mem::replace(&mut last_ns, computing_ns)) >= USUAL_SPIN_NS;
        // The program would have stopped polling by now, but may have had work to do anyway.
        if call.is_fruitless && player.poll_is_late && overlap.is_none() {
            let pause = Pause { computing_ns, idle_ps: 0 };
            match is_threaded {
                _ if !is_steady && computing_ns < LONGEST_SPIN_NS => {}
                true => dispatcher.pause(pause),
                false => platform.replay(pause),
            }
            continue;
        }
        if is_threaded {
            dispatcher.begin(function, noted, overlap);
        } else {
            platform.replay(call.before);
            arguments.make(library, function, noted);
            arguments.handles.borrow_mut().extend(arguments.made.drain(..));
        }
    }
}

fn or_misfit<T>(made: Option<T>) -> T {
    or_stop_replay(
        made.ok_or_else(|| "a recorded call does not fit this library; record it again".into()),
    )
}

fn find(name: &str) -> std::result::Result<Function, String> {
    if let Some(name) = COMPLETING.into_iter().find(|&known| known == name) {
        return Ok(Function::Completing(name));
    }
    let named = |name: &str, form| {
        let replayer = listing::calls().find(|call| call.name == name)?.replayer;
        Some(replayer.map_or(Function::Question, |replayer| Function::Whole(replayer, form)))
    };
    let function =
        named(name, Form::Usual).or_else(|| named(name.strip_suffix("_c")?, Form::Large));
    function.ok_or_else(|| format!("the recording calls {name}, which needs a newer matchwire"))
}

/// Runs a body. No error goes to a handler: the recording has whatever the program did about it.
pub fn check(mpi: &mut Library, body: &mut dyn FnMut(&mut Library) -> Result) -> Result {
    let Journal::Replaying(player) = &mut mpi.journal else { return body(mpi) };
    let may_fail = player.notes.may_fail;
    // A poll that is still late says so again.
    player.poll_is_late &= !mpi.is_communicating;
    match body(mpi) {
        // A question about an attribute may fail, since no callback has copied that.
        Err(error) if !may_fail && mpi.is_communicating => {
            let account = error.account(mpi.call);
            let cure = "It did not fail when it was recorded, so run the program itself under these settings";
            abort(STATUS_MPI_ERROR, &format!("{account}. {cure}"))
        }
        _ => Ok(()),
    }
}

/// Waits for the requests that the recorded call found complete, and for no others.
fn complete(mpi: &mut Library, mut handles: Vec<c_int>, is_fruitless: bool) -> Result {
    let name = mpi.call;
    let array = Arg { name: "requests", value: Pointer::to(handles.as_mut_ptr().cast()) };
    let cookies = array.each(handles.len(), |handle| active(mpi, handle))?;
    let cookies = Vec::from_iter(cookies.into_iter().flatten());
    match name {
        "MPI_Wait" | "MPI_Waitall" => {}
        "MPI_Waitany" | "MPI_Waitsome" => mpi.keep(Kept::Choice),
        _ => mpi.keep(Kept::Poll),
    }
    if is_fruitless {
        mpi.take_completions();
        let ended = cookies.iter().filter(|&&cookie| !mpi.requests.is_pending(cookie)).count();
        let has_come = ended > 0 && (ended == cookies.len() || !name.ends_with("all"));
        mpi.journal.note_fruitless(has_come);
        return Ok(());
    }
    mpi.wait_all(&cookies);
    // Other threads may have used the handles until then.
    mpi.await_recorded_return();
    if name.ends_with("some") && !cookies.is_empty() {
        mpi.take_completions();
    }
    if !name.starts_with("MPI_Request_get_status") {
        let list = List::new(array, handles.len());
        (0..handles.len()).try_for_each(|place| list.retire(mpi, place).map(drop))?;
    }
    Ok(())
}

/// Those of the call that is being made again.
#[derive(Default)]
pub struct Arguments {
    pub form: Form,
    recorded: std::vec::IntoIter<Argument>,
    /// What its pointers point to, and how many bytes of each may hold handles.
    memories: Vec<(Vec<u64>, usize)>,
    infos: Vec<c_int>,
    handles: OwnHandles,
    /// What those are to learn once the call has returned.
    made: Vec<(c_int, c_int)>,
}

/// For each handle of the recorded run, that of this one. Timing decides which are free.
type OwnHandles = Rc<RefCell<BTreeMap<c_int, c_int>>>;

impl Arguments {
    /// Nothing else may use the library until the call has returned, or stands by.
    fn make(&mut self, mut library: NonNull<Library>, function: Function, noted: ThreadCall) {
        let ThreadCall { mut call, messages, .. } = noted;
        // SAFETY: this use ends before the call borrows it.
        let Journal::Replaying(player) = &mut unsafe { library.as_mut() }.journal else { return };
        let (messages, may_fail) = (messages.into_iter(), call.has_failed);
        (player.notes.messages, player.notes.may_fail) = (messages, may_fail);
        if call.work_bytes > 0 {
            player.work_ns_per_byte = call.work_ns as f64 / call.work_bytes as f64;
        }
        let _lent = Access::Lent(library).assume();
        match function {
            Function::Question => {}
            Function::Completing(name) => {
                let own = |&handle: &i64| self.own_handle(handle as c_int);
                let mut body = |mpi: &mut Library| {
                    complete(mpi, call.decisions.iter().map(own).collect(), call.is_fruitless)
                };
                entry::communicating(name, &mut |mpi| check(mpi, &mut body));
            }
            Function::Whole(replayer, form) => {
                player.notes.decisions = std::mem::take(&mut call.decisions).into_iter();
                (self.form, self.recorded) = (form, call.arguments.into_iter());
                or_misfit(replayer(self));
                self.infos.drain(..).for_each(free_info);
                let mut handles = call.handles.into_iter();
                for (words, bytes) in self.memories.drain(..).filter(|(_, bytes)| *bytes > 0) {
                    let left = Vec::from_iter(words.into_iter().flat_map(u64::to_ne_bytes));
                    let pairs = handles_in(&left[..bytes]).zip(&mut handles);
                    self.made.extend(pairs.map(|(own, recorded)| (recorded, own)));
                }
            }
        }
    }

    pub fn next<T: Replayed>(&mut self) -> Option<T> {
        let argument = self.recorded.next()?;
        T::replayed(argument, self)
    }

    fn own_handle(&self, value: c_int) -> c_int {
        is_handle(value)
            .then(|| self.handles.borrow().get(&value).copied())
            .flatten()
            .unwrap_or(value)
    }
}

/// A type of parameter.
pub trait Replayed: Sized {
    fn replayed(argument: Argument, all: &mut Arguments) -> Option<Self>;
}

impl Replayed for c_int {
    fn replayed(argument: Argument, all: &mut Arguments) -> Option<Self> {
        match argument {
            Argument::Integer(value) => Some(all.own_handle(value as Self)),
            Argument::Hints(hints) if hints.is_empty() => Some(INFO_NULL),
            Argument::Hints(hints) => Some(*all.infos.push_mut(info_handle(hints))),
            _ => None,
        }
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Replayed for $type {
            fn replayed(argument: Argument, _: &mut Arguments) -> Option<Self> {
                let Argument::Integer(value) = argument else { return None };
                Some(value as _)
            }
        }
    )*};
}

integers!(i64, isize, usize);

impl Replayed for Choice {
    fn replayed(argument: Argument, _: &mut Arguments) -> Option<Self> {
        let Argument::Buffer(address) = argument else { return None };
        (!payloads::is_real(address as usize)).then(|| Self::at(address as usize))
    }
}

impl<Callback: Copy> Replayed for Option<Callback> {
    fn replayed(argument: Argument, _: &mut Arguments) -> Option<Self> {
        extern "C" fn succeed() -> c_int {
            0
        }
        let function: extern "C" fn() -> c_int = succeed;
        const { assert!(size_of::<Callback>() == size_of::<usize>()) };
        // SAFETY: every optional parameter is a C function, and C's callers remove the arguments.
        let callback = unsafe { std::mem::transmute_copy(&function) };
        Some(matches!(argument, Argument::Function).then_some(callback))
    }
}

impl<T> Replayed for Pointer<T> {
    fn replayed(argument: Argument, all: &mut Arguments) -> Option<Self> {
        Some(Self::to(match argument {
            Argument::Null => std::ptr::null_mut(),
            Argument::StatusIgnore => std::ptr::without_provenance_mut(STATUS_IGNORE),
            Argument::Unweighted => UNWEIGHTED.as_ptr().cast(),
            Argument::Memory { mut read, bytes } => {
                let is_of_ints = size_of::<T>() == size_of::<c_int>();
                for int in read.as_chunks_mut().0.iter_mut().filter(|_| is_of_ints) {
                    *int = all.own_handle(c_int::from_ne_bytes(*int)).to_ne_bytes();
                }
                // A question may have a longer answer than it had, such as an attribute or a name.
                let spare = if size_of::<T>() == 1 { SPARE_TEXT_BYTES } else { SPARE_BYTES };
                read.resize((bytes as usize + spare).next_multiple_of(8), 0);
                let words = read.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word));
                let memory = (words.collect(), if is_of_ints { bytes as usize } else { 0 });
                all.memories.push_mut(memory).0.as_mut_ptr().cast()
            }
            _ => return None,
        }))
    }
}

/// A status, or any one integer.
const SPARE_BYTES: usize = 24;
/// The longest name. The recorded program's ABI may have cut it shorter.
const SPARE_TEXT_BYTES: usize = 256;

impl Replayed for Counts {
    fn replayed(argument: Argument, all: &mut Arguments) -> Option<Self> {
        match all.form {
            Form::Usual => Pointer::replayed(argument, all).map(Self::Usual),
            Form::Large => Pointer::replayed(argument, all).map(Self::Large),
        }
    }
}
