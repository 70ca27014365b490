//! The tool interface. Its performance variables are the queues' statistics; it has no others.

use super::argument::Arg;
use super::constants::{THREAD_MULTIPLE, THREAD_SINGLE};
use super::entry::with_library;
use super::pointer::{Choice, Pointer};
use crate::error::{Class, Result, or_abort};
use crate::face::sentinels::ALL_HANDLES;
use matchwire_spec::Register;
use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};

const LEVEL: c_int = 241;
const HIGH_WATERMARK: c_int = 244;
const COUNTER: c_int = 246;
const VERBOSITY_USER_BASIC: c_int = 221;
const BIND_NO_OBJECT: c_int = 9700;
const UNSIGNED_LONG_LONG: c_int = 0x4c00_0819;

const CATEGORY: &str = "card";
const VARIABLES: [(Register, c_int, &str, &str); 11] = [
    (Register::PostedLength, LEVEL, "posted_length", "Receives that wait for a message"),
    (Register::PostedPeak, HIGH_WATERMARK, "posted_peak", "The most receives that have waited"),
    (Register::PostedHeldPeak, HIGH_WATERMARK, "posted_held_peak", "The most receives on the card"),
    (Register::UnexpectedLength, LEVEL, "unexpected_length", "Messages that wait for a receive"),
    (
        Register::UnexpectedPeak,
        HIGH_WATERMARK,
        "unexpected_peak",
        "The most messages that have waited",
    ),
    (
        Register::UnexpectedHeldPeak,
        HIGH_WATERMARK,
        "unexpected_held_peak",
        "The most messages on the card",
    ),
    (Register::Receives, COUNTER, "receives", "Receives"),
    (Register::ExpectedShort, COUNTER, "expected_short", "Short messages that found a receive"),
    (Register::ExpectedLong, COUNTER, "expected_long", "Long messages that found a receive"),
    (Register::UnexpectedShort, COUNTER, "unexpected_short", "Short messages that came first"),
    (Register::UnexpectedLong, COUNTER, "unexpected_long", "Long messages that came first"),
];

/// A variable as one handle sees it: a counter starts from 0 when the handle is made.
#[derive(Clone, Copy)]
struct View {
    register: Register,
    start: u64,
}

/// A session's handle is its place plus 1, and so is a view's within its session.
struct Tools {
    users: usize,
    sessions: Vec<Option<Vec<Option<View>>>>,
}

fn state() -> MutexGuard<'static, Tools> {
    static TOOLS: Mutex<Tools> = Mutex::new(Tools { users: 0, sessions: Vec::new() });
    TOOLS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tools() -> Result<MutexGuard<'static, Tools>> {
    let tools = Some(state()).filter(|tools| tools.users > 0);
    tools.ok_or_else(|| Class::ToolsNotInitialized.error("call MPI_T_init_thread first"))
}

fn in_session<T>(session: Arg<usize>, body: impl FnOnce(&mut Vec<Option<View>>) -> T) -> Result<T> {
    let mut tools = tools()?;
    let views = tools.sessions.get_mut(session.value.wrapping_sub(1)).and_then(Option::as_mut);
    views.map(body).ok_or_else(|| session.refuse(Class::ToolsSession, "is not a session"))
}

fn view(session: Arg<usize>, handle: Arg<usize>) -> Result<View> {
    let view = in_session(session, |views| *views.get(handle.value.wrapping_sub(1))?)?;
    view.ok_or_else(|| handle.refuse(Class::ToolsHandle, "is not a handle of this session"))
}

fn read(register: Register) -> Result<u64> {
    with_library(|mpi| or_abort(mpi.endpoint.statistic(register)))
        .map_err(|error| Class::ToolsInvalid.error(error.message))
}

/// Every variable always runs and is read-only. Asking all to change that is no error.
fn refuse_change(session: Arg<usize>, handle: Arg<usize>, class: Class) -> Result {
    if handle.value == ALL_HANDLES.as_ptr().addr() {
        return in_session(session, |_| ());
    }
    view(session, handle).and(Err(class.error(class.meaning())))
}

/// Checks an index into a list of this length.
fn index(index: Arg<c_int>, length: usize) -> Result<usize> {
    tools().and_then(|_| index.below(length, Class::ToolsIndex))
}

fn count(count: Arg<Pointer<c_int>>, value: usize) -> Result {
    tools().and_then(|_| count.set(value as c_int))
}

fn find(name: Arg<Pointer<u8>>, names: &[&str], index: Arg<Pointer<c_int>>) -> Result {
    let name = tools().and_then(|_| name.text())?;
    let place = names.iter().position(|known| known.as_bytes() == name);
    index.set(place.ok_or_else(|| Class::ToolsName.error("there is no such name"))? as c_int)
}

fn describe(text: &str, into: Arg<Pointer<u8>>, length: Arg<Pointer<c_int>>) -> Result {
    if length.address() == 0 { Ok(()) } else { into.set_sized_text(text, length) }
}

fn no_such_handle() -> Result {
    tools().and(Err(
        Class::ToolsHandle.error("there are no control variables, enumerations or events")
    ))
}

functions! {
    tool fn MPI_T_init_thread(_, required: c_int, provided: Pointer<c_int>) {
        state().users += 1;
        provided.set(required.value.clamp(THREAD_SINGLE, THREAD_MULTIPLE))
    }

    tool fn MPI_T_finalize(_) {
        tools().map(|mut tools| tools.users -= 1)
    }

    tool fn MPI_T_pvar_get_num(_, num_pvar: Pointer<c_int>) {
        count(num_pvar, VARIABLES.len())
    }

    tool fn MPI_T_pvar_get_index(_, name: Pointer<u8>, var_class: c_int, pvar_index: Pointer<c_int>) {
        let names = VARIABLES.map(|(_, class, name, _)| if class == var_class.value { name } else { "\0" });
        find(name, &names, pvar_index)
    }

    tool fn MPI_T_pvar_get_info(
        _, pvar_index: c_int, name: Pointer<u8>, name_len: Pointer<c_int>,
        verbosity: Pointer<c_int>, var_class: Pointer<c_int>, datatype: Pointer<c_int>,
        enumtype: Pointer<usize>, desc: Pointer<u8>, desc_len: Pointer<c_int>, bind: Pointer<c_int>,
        readonly: Pointer<c_int>, continuous: Pointer<c_int>, atomic: Pointer<c_int>,
    ) {
        let (_, class, known_as, meaning) = VARIABLES[index(pvar_index, VARIABLES.len())?];
        describe(known_as, name, name_len)?;
        describe(meaning, desc, desc_len)?;
        enumtype.offer(0)?;
        let outputs = [verbosity, var_class, datatype, bind, readonly, continuous, atomic];
        let values = [VERBOSITY_USER_BASIC, class, UNSIGNED_LONG_LONG, BIND_NO_OBJECT, 1, 1, 0];
        outputs.into_iter().zip(values).try_for_each(|(output, value)| output.offer(value))
    }

    tool fn MPI_T_pvar_session_create(_, session: Pointer<usize>) {
        let mut tools = tools()?;
        tools.sessions.push(Some(Vec::new()));
        session.set(tools.sessions.len())
    }

    tool fn MPI_T_pvar_session_free(_, session: Pointer<usize>) {
        in_session(session.pointee()?, |_| ())?;
        tools()?.sessions[session.get()? - 1] = None;
        session.set(0)
    }

    tool fn MPI_T_pvar_handle_alloc(
        _, session: usize, pvar_index: c_int, _obj_handle: Choice, handle: Pointer<usize>,
        count: Pointer<c_int>,
    ) {
        let (register, class, ..) = VARIABLES[index(pvar_index, VARIABLES.len())?];
        // Before `MPI_Init` nothing has been counted.
        let start = if class == COUNTER { read(register).unwrap_or(0) } else { 0 };
        count.set(1)?;
        handle.set(in_session(session, |views| {
            views.push(Some(View { register, start }));
            views.len()
        })?)
    }

    tool fn MPI_T_pvar_handle_free(_, session: usize, handle: Pointer<usize>) {
        let freed = handle.pointee()?;
        view(session, freed)?;
        in_session(session, |views| views[freed.value - 1] = None)?;
        handle.set(0)
    }

    tool fn MPI_T_pvar_read(_, session: usize, handle: usize, buf: Pointer<u64>) {
        let View { register, start } = view(session, handle)?;
        buf.set(read(register)? - start)
    }

    tool fn MPI_T_pvar_start(_, session: usize, handle: usize) {
        refuse_change(session, handle, Class::ToolsNoStartStop)
    }

    tool fn MPI_T_pvar_stop(_, session: usize, handle: usize) {
        refuse_change(session, handle, Class::ToolsNoStartStop)
    }

    tool fn MPI_T_pvar_reset(_, session: usize, handle: usize) {
        refuse_change(session, handle, Class::ToolsNoWrite)
    }

    tool fn MPI_T_pvar_write(_, session: usize, handle: usize, _buf: Choice) {
        view(session, handle).and(refuse_change(session, handle, Class::ToolsNoWrite))
    }

    tool fn MPI_T_pvar_readreset(_, session: usize, handle: usize, _buf: Choice) {
        view(session, handle).and(refuse_change(session, handle, Class::ToolsNoWrite))
    }

    tool fn MPI_T_category_get_num(_, num_cat: Pointer<c_int>) {
        count(num_cat, 1)
    }

    tool fn MPI_T_category_changed(_, update_number: Pointer<c_int>) {
        count(update_number, 0)
    }

    tool fn MPI_T_category_get_index(_, name: Pointer<u8>, cat_index: Pointer<c_int>) {
        find(name, &[CATEGORY], cat_index)
    }

    tool fn MPI_T_category_get_info(
        _, cat_index: c_int, name: Pointer<u8>, name_len: Pointer<c_int>, desc: Pointer<u8>,
        desc_len: Pointer<c_int>, num_cvars: Pointer<c_int>, num_pvars: Pointer<c_int>,
        num_categories: Pointer<c_int>,
    ) {
        index(cat_index, 1)?;
        describe(CATEGORY, name, name_len)?;
        describe("The counters of this rank's card", desc, desc_len)?;
        num_cvars.offer(0).and(num_categories.offer(0)).and(num_pvars.offer(VARIABLES.len() as c_int))
    }

    tool fn MPI_T_category_get_pvars(_, cat_index: c_int, len: c_int, indices: Pointer<c_int>) {
        index(cat_index, 1)?;
        indices.set_all(0..len.value.min(VARIABLES.len() as c_int))
    }

    tool fn MPI_T_category_get_num_events(_, cat_index: c_int, num_events: Pointer<c_int>) {
        index(cat_index, 1).and_then(|_| num_events.set(0))
    }

    // With nothing to list or describe, these need none of their later arguments.
    tool fn MPI_T_category_get_cvars(_, cat_index: c_int) { index(cat_index, 1).map(drop) }
    tool fn MPI_T_category_get_categories(_, cat_index: c_int) { index(cat_index, 1).map(drop) }
    tool fn MPI_T_cvar_get_num(_, num_cvar: Pointer<c_int>) { count(num_cvar, 0) }
    tool fn MPI_T_cvar_get_index(_, name: Pointer<u8>, index: Pointer<c_int>) { find(name, &[], index) }
    tool fn MPI_T_cvar_get_info(_, cvar_index: c_int) { index(cvar_index, 0).map(drop) }
    tool fn MPI_T_cvar_handle_alloc(_, cvar_index: c_int) { index(cvar_index, 0).map(drop) }
    tool fn MPI_T_cvar_handle_free(_) { no_such_handle() }
    tool fn MPI_T_cvar_read(_) { no_such_handle() }
    tool fn MPI_T_cvar_write(_) { no_such_handle() }
    tool fn MPI_T_enum_get_info(_) { no_such_handle() }
    tool fn MPI_T_enum_get_item(_) { no_such_handle() }
    tool fn MPI_T_category_get_events(_, cat_index: c_int) { index(cat_index, 1).map(drop) }
    tool fn MPI_T_event_get_num(_, num_events: Pointer<c_int>) { count(num_events, 0) }
    tool fn MPI_T_event_get_index(_, name: Pointer<u8>, index: Pointer<c_int>) { find(name, &[], index) }
    tool fn MPI_T_event_get_info(_, event_index: c_int) { index(event_index, 0).map(drop) }
    tool fn MPI_T_event_handle_alloc(_, event_index: c_int) { index(event_index, 0).map(drop) }
    tool fn MPI_T_event_callback_get_info(_) { no_such_handle() }
    tool fn MPI_T_event_callback_set_info(_) { no_such_handle() }
    tool fn MPI_T_event_copy(_) { no_such_handle() }
    tool fn MPI_T_event_get_source(_) { no_such_handle() }
    tool fn MPI_T_event_get_timestamp(_) { no_such_handle() }
    tool fn MPI_T_event_handle_free(_) { no_such_handle() }
    tool fn MPI_T_event_handle_get_info(_) { no_such_handle() }
    tool fn MPI_T_event_handle_set_info(_) { no_such_handle() }
    tool fn MPI_T_event_read(_) { no_such_handle() }
    tool fn MPI_T_event_register_callback(_) { no_such_handle() }
    tool fn MPI_T_event_set_dropped_handler(_) { no_such_handle() }
    tool fn MPI_T_source_get_num(_, num_sources: Pointer<c_int>) { count(num_sources, 0) }
    tool fn MPI_T_source_get_info(_, source_index: c_int) { index(source_index, 0).map(drop) }
    tool fn MPI_T_source_get_timestamp(_, source_index: c_int) { index(source_index, 0).map(drop) }
}
