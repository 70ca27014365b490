//! Environmental management: start and end, threads and memory.

use super::argument::Arg;
use super::communicators::rank_and_size;
use super::constants::*;
use super::entry;
use super::pointer::{Choice, Pointer, allocate, free};
use crate::communicator::{WORLD_ID, handle_of};
use crate::error::{Class, Result, abort, format_in};
use std::ffi::c_int;
use std::sync::OnceLock;
use std::thread::{self, ThreadId};

/// The level of thread support that was granted, and the thread that asked.
static THREADING: OnceLock<(c_int, ThreadId)> = OnceLock::new();

fn initialize(call: &'static str, level: c_int) -> Result {
    THREADING.get_or_init(|| (level, thread::current().id()));
    entry::initialize(call, level == THREAD_MULTIPLE)
}

functions! {
    anytime fn MPI_Init(call, _argc: Choice, _argv: Choice) {
        initialize(call, THREAD_SINGLE)
    }

    anytime fn MPI_Init_thread(
        call, _argc: Choice, _argv: Choice, required: c_int, provided: Pointer<c_int>,
    ) {
        if !(THREAD_SINGLE..=THREAD_MULTIPLE).contains(&required.value) {
            return Err(required.refuse(Class::Arg, "is not a level of thread support"));
        }
        provided.set(required.value)?;
        initialize(call, required.value)
    }

    anytime fn MPI_Query_thread(_, provided: Pointer<c_int>) {
        provided.set(THREADING.get().map_or(THREAD_SINGLE, |&(level, _)| level))
    }

    anytime fn MPI_Is_thread_main(_, flag: Pointer<c_int>) {
        flag.set(THREADING.get().is_some_and(|&(_, main)| main == thread::current().id()).into())
    }

    communicating fn MPI_Finalize(mpi) {
        entry::finalize(mpi)
    }

    anytime fn MPI_Initialized(_, flag: Pointer<c_int>) {
        flag.set(entry::is_initialized().into())
    }

    anytime fn MPI_Finalized(_, flag: Pointer<c_int>) {
        flag.set(entry::is_finalized().into())
    }

    anytime fn MPI_Abort(_, _comm: c_int, errorcode: c_int) {
        let code = errorcode.value;
        abort(code, format_in(&mut [0; 64], format_args!("called MPI_Abort with code {code}")))
    }

    query fn MPI_Get_processor_name(mpi, name: Pointer<u8>, resultlen: Pointer<c_int>) {
        // It fails outside MPI's lifetime.
        rank_and_size(mpi, Arg { name: "comm", value: handle_of(WORLD_ID) })?;
        let node = crate::library::published_node();
        let mut room = [0; MAX_PROCESSOR_NAME];
        let text = format_in(&mut room, format_args!("node{node}"));
        resultlen.set(name.set_text(text, MAX_PROCESSOR_NAME)?)
    }

    anytime fn MPI_Alloc_mem(_, size: isize, info: c_int, baseptr: Pointer<usize>) {
        info.hints()?;
        baseptr.require()?;
        baseptr.set(allocate(size, Class::Arg)?)
    }

    anytime fn MPI_Free_mem(_, base: Choice) {
        // SAFETY: the standard allows only what `MPI_Alloc_mem` returned.
        unsafe { free(base.address()) };
        Ok(())
    }

    // The standard has the library itself do nothing here: the call is for profilers.
    anytime fn MPI_Pcontrol(_, _level: c_int) {
        Ok(())
    }
}
