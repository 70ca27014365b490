//! The rest of MPICH's functions. Each exists, so that a program which names it loads, and fails by
//! name if it is called.

use super::argument::Arg;
use super::constants::{COMM_NULL, REQUEST_NULL};
use super::entry;
use super::pointer::Pointer;
use crate::error::{Class, Error};
use crate::handler::Reaction;
use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A rank that is refused so often, and communicates nothing meanwhile, polls or retries for ever.
const MOST_REFUSALS: u64 = 1000;

fn refusal() -> Error {
    Class::Unsupported.error("this call is not supported; docs/functions.md lists those that are")
}

/// Raises the error on `MPI_COMM_WORLD`.
#[inline(never)]
pub fn refuse(call: &'static str) -> c_int {
    static REQUESTS: AtomicU64 = AtomicU64::new(0);
    static REFUSALS: AtomicU64 = AtomicU64::new(0);
    if !entry::is_running() {
        return refuse_fatally(call);
    }
    entry::local(call, &mut |mpi| {
        if REQUESTS.swap(mpi.requests.started, Relaxed) != mpi.requests.started {
            REFUSALS.store(0, Relaxed);
        }
        let is_stuck = REFUSALS.fetch_add(1, Relaxed) == MOST_REFUSALS;
        if is_stuck || matches!(mpi.reaction(), Reaction::Abort) {
            refuse_fatally(call);
        }
        // A program that never looks at the code would take the call for done.
        eprintln!("matchwire: {}", refusal().account(call));
        Err(refusal())
    })
}

/// For a function whose caller would not take its result for an error code, or that a supported
/// call on another rank would wait for.
#[inline(never)]
fn refuse_fatally(call: &'static str) -> c_int {
    entry::fail(call, &refusal())
}

macro_rules! unsupported {
    ($($chapter:literal, $how:tt: $($name:ident)*;)*) => {
        pub const CALLS: &[(&str, &[&str])] = &[$(($chapter, &[$(stringify!($name)),*])),*];
        $($(missing! { $name $how })*)*
    };
}

// In C's calling convention the caller clears up the arguments, so only those that are used, and
// those before them, need be declared.
macro_rules! missing {
    ($name:ident $refuse:ident) => {
        export! { fn $name() -> c_int { $refuse(stringify!($name)) } }
    };
    // The handle after so many other arguments becomes null, so that nothing waits on it.
    ($name:ident ($($before:ident)* => $null:ident: $type:ty)) => {
        export! {
            fn $name($($before: usize,)* value: Pointer<$type>) -> c_int {
                _ = ($($before,)* Arg { name: "", value }.offer($null));
                refuse(stringify!($name))
            }
        }
    };
}

/// What MPICH's language bindings and tools call. These have no profiling names.
macro_rules! internal {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> c_int {
            refuse_fatally(stringify!($name))
        }
    )*};
}

unsupported! {
    "Dynamic processes", refuse:
    MPI_Close_port MPI_Lookup_name MPI_Open_port MPI_Publish_name MPI_Unpublish_name;
    "Dynamic processes", (port_name info root comm => COMM_NULL: c_int):
    MPI_Comm_accept MPI_Comm_connect;
    "Dynamic processes", (fd => COMM_NULL: c_int):
    MPI_Comm_join;
    "Dynamic processes", (command argv maxprocs info root comm => COMM_NULL: c_int):
    MPI_Comm_spawn;
    "Dynamic processes", (count commands argv maxprocs infos root comm => COMM_NULL: c_int):
    MPI_Comm_spawn_multiple;

    "MPICH's extensions", refuse_fatally:
    MPIX_Allreduce_enqueue MPIX_Allreduce_enqueue_c MPIX_Async_get_state MPIX_Irecv_enqueue
    MPIX_Irecv_enqueue_c MPIX_Isend_enqueue MPIX_Isend_enqueue_c
    MPIX_Recv_enqueue MPIX_Recv_enqueue_c
    MPIX_Request_is_complete MPIX_Send_enqueue MPIX_Send_enqueue_c MPIX_Stream_irecv
    MPIX_Stream_irecv_c MPIX_Stream_isend MPIX_Stream_isend_c MPIX_Stream_recv MPIX_Stream_recv_c
    MPIX_Stream_send MPIX_Stream_send_c MPIX_Wait_enqueue MPIX_Waitall_enqueue;
    "MPICH's extensions", refuse:
    MPIX_Async_spawn MPIX_Async_start MPIX_Comm_agree MPIX_Comm_failure_ack
    MPIX_Comm_failure_get_acked MPIX_Comm_get_failed MPIX_Comm_get_stream MPIX_Comm_revoke
    MPIX_Comm_test_threadcomm MPIX_GPU_query_support
    MPIX_Grequest_class_create MPIX_Info_set_hex
    MPIX_Start_progress_thread MPIX_Stop_progress_thread MPIX_Stream_comm_create
    MPIX_Stream_comm_create_multiplex MPIX_Stream_create MPIX_Stream_free MPIX_Stream_progress
    MPIX_Threadcomm_finish MPIX_Threadcomm_free MPIX_Threadcomm_init MPIX_Threadcomm_start
    MPIX_Type_iov MPIX_Type_iov_len;
    "Open MPI's extensions", refuse:
    MPI_Session_set_info MPIX_Comm_ack_failed MPIX_Comm_iagree MPIX_Comm_is_revoked;
    "MPICH's extensions", (comm => COMM_NULL: c_int):
    MPIX_Comm_shrink;
    "MPICH's extensions", (class state => REQUEST_NULL: c_int):
    MPIX_Grequest_class_allocate;
    "MPICH's extensions", (query free cancel poll wait state => REQUEST_NULL: c_int):
    MPIX_Grequest_start;
}

internal! {
    MPIR_Err_create_code MPIR_Err_return_comm MPIR_Err_return_comm_create_from_group
    MPIR_Err_return_group MPIR_Err_return_session MPIR_Err_return_session_init MPIR_Err_return_win
    QMPI_Get_calling_address QMPI_Get_function QMPI_Get_tool_storage QMPI_Register_function
    QMPI_Register_tool_name QMPI_Register_tool_storage
}
