//! Groups, contexts, communicators and caching.

use super::argument::{Arg, comm_handle};
use super::constants::*;
use super::pointer::Pointer;
use crate::communicator::{SELF_ID, WORLD_ID};
use crate::error::Class;
use matchwire_spec::MAX_TAG;
use std::ffi::c_int;

functions! {
    local fn MPI_Comm_rank(mpi, comm: c_int, rank: Pointer<c_int>) {
        rank.set(mpi.comm(comm)?.rank as c_int)
    }

    local fn MPI_Comm_size(mpi, comm: c_int, size: Pointer<c_int>) {
        size.set(mpi.comm(comm)?.size() as c_int)
    }

    local fn MPI_Comm_compare(mpi, comm1: c_int, comm2: c_int, result: Pointer<c_int>) {
        let (second, first) = (mpi.comm(comm2)?, mpi.comm(comm1)?);
        result.set(if first.id == second.id {
            IDENT
        } else if first.nodes == second.nodes {
            CONGRUENT
        } else if first.members() == second.members() {
            SIMILAR
        } else {
            UNEQUAL
        })
    }

    communicating fn MPI_Comm_dup(mpi, comm: c_int, newcomm: Pointer<c_int>) {
        let comm = mpi.comm(comm)?;
        newcomm.set(COMM_NULL)?;
        mpi.split(&comm, 0, 0)?.map_or(Ok(()), |made| newcomm.set(comm_handle(&made)))
    }

    communicating fn MPI_Comm_split(
        mpi, comm: c_int, color: c_int, key: c_int, newcomm: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        if color.value < 0 && color.value != UNDEFINED {
            return Err(color.refuse(Class::Arg, "is negative, and is not MPI_UNDEFINED"));
        }
        newcomm.set(COMM_NULL)?;
        let made = mpi.split(&comm, color.value, key.value)?;
        made.map_or(Ok(()), |made| newcomm.set(comm_handle(&made)))
    }

    communicating fn MPI_Comm_free(mpi, comm: Pointer<c_int>) {
        let freed = mpi.comm(Arg { name: comm.name, value: comm.get()? })?;
        if matches!(freed.id, WORLD_ID | SELF_ID) {
            return Err(Class::Comm.error(format!("comm={freed} cannot be freed")));
        }
        mpi.free_comm(&freed);
        comm.set(COMM_NULL)
    }

    local fn MPI_Comm_get_attr(
        mpi, comm: c_int, comm_keyval: c_int, attribute_val: Pointer<&'static c_int>,
        flag: Pointer<c_int>,
    ) {
        mpi.comm(comm)?;
        let value = match comm_keyval.value {
            TAG_UB => &(MAX_TAG as c_int),
            HOST => &PROC_NULL,
            IO => &ANY_SOURCE,
            WTIME_IS_GLOBAL => &1,
            LASTUSEDCODE => &LAST_ERROR_CODE,
            APPNUM => &0,
            UNIVERSE_SIZE => return flag.set(0),
            _ => return Err(comm_keyval.refuse_handle(Class::Keyval, "is not a predefined key")),
        };
        attribute_val.set(value)?;
        flag.set(1)
    }
}
