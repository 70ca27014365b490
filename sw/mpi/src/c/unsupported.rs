//! The rest of MPICH's functions. Each exists, so that a program which names it loads, and fails by
//! name if it is called.

use super::entry;
use crate::error::{Class, Error};
use std::ffi::c_int;

fn refusal() -> Error {
    Class::Unsupported.error("this call is not supported; docs/functions.md lists those that are")
}

/// Raises the error on `MPI_COMM_WORLD`.
#[inline(never)]
fn refuse(call: &'static str) -> c_int {
    entry::anytime(call, &mut |_| Err(refusal()))
}

/// For a function whose caller would not take its result for an error code.
#[inline(never)]
fn refuse_fatally(call: &'static str) -> c_int {
    entry::fail(call, &refusal())
}

// In C's calling convention the caller clears up the arguments, so one signature serves for all.
macro_rules! unsupported {
    ($($chapter:literal, $refuse:ident: $($name:ident)*;)*) => {
        pub const CALLS: &[(&str, &[&str])] = &[$(($chapter, &[$(stringify!($name)),*])),*];
        $($(export! { fn $name() -> c_int { $refuse(stringify!($name)) } })*)*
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
    "Point-to-point", refuse:
    MPI_Buffer_flush MPI_Buffer_iflush MPI_Comm_attach_buffer MPI_Comm_attach_buffer_c
    MPI_Comm_detach_buffer MPI_Comm_detach_buffer_c MPI_Comm_flush_buffer MPI_Comm_iflush_buffer
    MPI_Parrived MPI_Pready MPI_Pready_list MPI_Pready_range MPI_Precv_init MPI_Psend_init
    MPI_Request_get_status_all MPI_Request_get_status_any MPI_Request_get_status_some;

    "Environment", refuse:
    MPI_Abi_get_fortran_booleans MPI_Abi_get_fortran_info MPI_Abi_get_info
    MPI_Abi_set_fortran_booleans MPI_Abi_set_fortran_info MPI_Get_hw_resource_info;

    "Tools", refuse:
    MPI_T_category_get_events MPI_T_category_get_num_events MPI_T_event_callback_get_info
    MPI_T_event_callback_set_info MPI_T_event_copy MPI_T_event_get_index MPI_T_event_get_info
    MPI_T_event_get_num MPI_T_event_get_source MPI_T_event_get_timestamp MPI_T_event_handle_alloc
    MPI_T_event_handle_free MPI_T_event_handle_get_info MPI_T_event_handle_set_info MPI_T_event_read
    MPI_T_event_register_callback MPI_T_event_set_dropped_handler MPI_T_source_get_info
    MPI_T_source_get_num MPI_T_source_get_timestamp;

    "Dynamic processes and sessions", refuse:
    MPI_Close_port MPI_Comm_accept MPI_Comm_connect MPI_Comm_disconnect
    MPI_Comm_join MPI_Comm_spawn MPI_Comm_spawn_multiple MPI_Group_from_session_pset
    MPI_Lookup_name MPI_Open_port MPI_Publish_name
    MPI_Session_attach_buffer MPI_Session_attach_buffer_c MPI_Session_call_errhandler
    MPI_Session_create_errhandler MPI_Session_detach_buffer MPI_Session_detach_buffer_c
    MPI_Session_finalize MPI_Session_flush_buffer MPI_Session_get_errhandler MPI_Session_get_info
    MPI_Session_get_nth_pset MPI_Session_get_num_psets MPI_Session_get_pset_info
    MPI_Session_iflush_buffer MPI_Session_init MPI_Session_set_errhandler MPI_Unpublish_name;

    "Files", refuse:
    MPI_File_call_errhandler MPI_File_close MPI_File_create_errhandler MPI_File_delete
    MPI_File_get_amode MPI_File_get_atomicity MPI_File_get_byte_offset MPI_File_get_errhandler
    MPI_File_get_group MPI_File_get_info MPI_File_get_position MPI_File_get_position_shared
    MPI_File_get_size MPI_File_get_type_extent MPI_File_get_type_extent_c MPI_File_get_view
    MPI_File_iread MPI_File_iread_all MPI_File_iread_all_c MPI_File_iread_at MPI_File_iread_at_all
    MPI_File_iread_at_all_c MPI_File_iread_at_c MPI_File_iread_c MPI_File_iread_shared
    MPI_File_iread_shared_c MPI_File_iwrite MPI_File_iwrite_all MPI_File_iwrite_all_c
    MPI_File_iwrite_at MPI_File_iwrite_at_all MPI_File_iwrite_at_all_c MPI_File_iwrite_at_c
    MPI_File_iwrite_c MPI_File_iwrite_shared MPI_File_iwrite_shared_c MPI_File_open
    MPI_File_preallocate MPI_File_read MPI_File_read_all MPI_File_read_all_begin
    MPI_File_read_all_begin_c MPI_File_read_all_c MPI_File_read_all_end MPI_File_read_at
    MPI_File_read_at_all MPI_File_read_at_all_begin MPI_File_read_at_all_begin_c
    MPI_File_read_at_all_c MPI_File_read_at_all_end MPI_File_read_at_c MPI_File_read_c
    MPI_File_read_ordered MPI_File_read_ordered_begin MPI_File_read_ordered_begin_c
    MPI_File_read_ordered_c MPI_File_read_ordered_end MPI_File_read_shared MPI_File_read_shared_c
    MPI_File_seek MPI_File_seek_shared MPI_File_set_atomicity MPI_File_set_errhandler
    MPI_File_set_info MPI_File_set_size MPI_File_set_view MPI_File_sync MPI_File_write
    MPI_File_write_all MPI_File_write_all_begin MPI_File_write_all_begin_c MPI_File_write_all_c
    MPI_File_write_all_end MPI_File_write_at MPI_File_write_at_all MPI_File_write_at_all_begin
    MPI_File_write_at_all_begin_c MPI_File_write_at_all_c MPI_File_write_at_all_end
    MPI_File_write_at_c MPI_File_write_c MPI_File_write_ordered MPI_File_write_ordered_begin
    MPI_File_write_ordered_begin_c MPI_File_write_ordered_c MPI_File_write_ordered_end
    MPI_File_write_shared MPI_File_write_shared_c MPI_Register_datarep MPI_Register_datarep_c;

    "MPICH's extensions", refuse:
    MPIX_Allreduce_enqueue MPIX_Allreduce_enqueue_c MPIX_Async_spawn MPIX_Async_start
    MPIX_Comm_agree MPIX_Comm_failure_ack MPIX_Comm_failure_get_acked MPIX_Comm_get_failed
    MPIX_Comm_get_stream MPIX_Comm_revoke MPIX_Comm_shrink MPIX_Comm_test_threadcomm
    MPIX_File_create_errhandler_x MPIX_GPU_query_support MPIX_Grequest_class_allocate
    MPIX_Grequest_class_create MPIX_Grequest_start MPIX_Info_set_hex MPIX_Irecv_enqueue
    MPIX_Irecv_enqueue_c MPIX_Isend_enqueue MPIX_Isend_enqueue_c MPIX_Recv_enqueue
    MPIX_Recv_enqueue_c MPIX_Request_is_complete MPIX_Send_enqueue MPIX_Send_enqueue_c
    MPIX_Session_create_errhandler_x MPIX_Start_progress_thread MPIX_Stop_progress_thread
    MPIX_Stream_comm_create MPIX_Stream_comm_create_multiplex MPIX_Stream_create MPIX_Stream_free
    MPIX_Stream_irecv MPIX_Stream_irecv_c MPIX_Stream_isend MPIX_Stream_isend_c MPIX_Stream_progress
    MPIX_Stream_recv MPIX_Stream_recv_c MPIX_Stream_send MPIX_Stream_send_c MPIX_Threadcomm_finish
    MPIX_Threadcomm_free MPIX_Threadcomm_init MPIX_Threadcomm_start MPIX_Type_iov MPIX_Type_iov_len
    MPIX_Wait_enqueue MPIX_Waitall_enqueue;

    "MPICH's extensions", refuse_fatally:
    MPIX_Async_get_state MPIX_Query_cuda_support MPIX_Query_hip_support MPIX_Query_ze_support;
}

internal! {
    MPIR_Err_create_code MPIR_Err_return_comm MPIR_Err_return_comm_create_from_group
    MPIR_Err_return_group MPIR_Err_return_session MPIR_Err_return_session_init MPIR_Err_return_win
    QMPI_Get_calling_address QMPI_Get_function QMPI_Get_tool_storage QMPI_Register_function
    QMPI_Register_tool_name QMPI_Register_tool_storage
}
