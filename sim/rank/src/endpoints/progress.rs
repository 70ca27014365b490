//! The endpoint library's time and memory, and how it and MPI keep each other going.

use super::on_bus;
use crate::processor::Processor;
use matchwire_driver::{Address, Bus};
use matchwire_processor::progress_hooks::{self, ProgressHook};
use matchwire_runtime::abi::{Progress, Serve, Watches};
use std::ffi::{c_int, c_void};

const COMM_SELF: c_int = 0x4400_0001;

type Delete = extern "C" fn(comm: c_int, key: c_int, value: usize, state: usize) -> c_int;

// SAFETY: this library defines them, as `mpi.h` declares them.
unsafe extern "C" {
    safe fn PMPI_Comm_create_keyval(
        copy: *const c_void,
        delete: Delete,
        key: &mut c_int,
        state: usize,
    ) -> c_int;
    safe fn PMPI_Comm_set_attr(comm: c_int, key: c_int, value: usize) -> c_int;
}

#[unsafe(export_name = "matchwire_progress_1")]
static PROGRESS: Progress =
    Progress { is_in_job, enter, leave, is_inside, release, serve_mpi, register };

extern "C" fn is_in_job() -> bool {
    Processor::in_job().is_some()
}

extern "C" fn enter() {
    Processor::in_job().into_iter().for_each(|processor| std::mem::forget(processor.hold()));
}

extern "C" fn leave() {
    Processor::in_job().into_iter().for_each(Processor::let_go);
}

extern "C" fn is_inside() -> bool {
    Processor::in_job().is_some_and(Processor::is_held)
}

extern "C" fn release(start: u64, bytes: usize) {
    if is_in_job() {
        on_bus(|bus| bus.release(Address(start), bytes));
    }
}

extern "C" fn serve_mpi(watches: &mut Watches) {
    if is_in_job() {
        watches.extend(matchwire_mpi::progress_aside());
    }
}

extern "C" fn register(serve: Serve, settle: extern "C" fn()) {
    extern "C" fn settle_all(_: c_int, _: c_int, _: usize, _: usize) -> c_int {
        progress_hooks::all().iter().for_each(|hook| (hook.settle)());
        0
    }
    if progress_hooks::add(ProgressHook { serve, settle }) {
        // `MPI_Finalize` deletes this communicator's attributes before it does anything else.
        let mut key = 0;
        PMPI_Comm_create_keyval(std::ptr::null(), settle_all, &mut key, 0);
        PMPI_Comm_set_attr(COMM_SELF, key, 0);
    }
}
