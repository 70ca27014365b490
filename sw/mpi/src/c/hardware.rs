//! The hardware that ranks can ask about and be split by: nodes, and a core for each rank.

use super::argument::Arg;
use super::constants::UNDEFINED;
use super::info::info_handle;
use super::pointer::Pointer;
use super::sessions::process_set;
use crate::communicator::Comm;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::object::{Hints, hint};
use std::ffi::c_int;

/// The values of `MPI_COMM_TYPE_`.
const SHARED: c_int = 1;
const HW_GUIDED: c_int = 2;
const HW_UNGUIDED: c_int = 3;
const RESOURCE_GUIDED: c_int = 4;

const RESOURCE_KEY: &str = "mpi_hw_resource_type";
const NODE: &str = "matchwire://node";
const CORE: &str = "matchwire://core";

functions! {
    // A rank is bound to one of each.
    local fn MPI_Get_hw_resource_info(_, hw_info: Pointer<c_int>) {
        hw_info.set(info_handle([NODE, CORE].map(|kind| (kind.into(), "true".into())).into()))
    }
}

/// What `MPI_Comm_split` would have to be given for `MPI_Comm_split_type`.
pub fn colour_of_split(
    mpi: &Library,
    comm: &Comm,
    split_type: Arg<c_int>,
    info: Arg<c_int>,
) -> Result<c_int> {
    let (hints, placement) = (info.hints()?, mpi.job.placement);
    let of_resource = |kind: &[u8]| match str::from_utf8(kind) {
        Ok(NODE | "mpi_shared_memory") => Some(mpi.job.node().0.into()),
        Ok(CORE) => Some(mpi.job.rank.0.into()),
        _ => None,
    };
    let guided = || hint(&hints, RESOURCE_KEY).and_then(of_resource);
    let by_set = || Some(process_set(mpi, hint(&hints, "mpi_pset_name")?)?.members[0].0.into());
    let colour = match split_type.value {
        SHARED => of_resource(NODE.as_bytes()),
        HW_GUIDED => guided(),
        // The largest kind of which the members have more than one.
        HW_UNGUIDED if comm.members.len() > 1 => {
            let is_near = |&rank| placement.node_of(rank) == mpi.job.node();
            let kind = if comm.members.iter().all(is_near) { CORE } else { NODE };
            info.offer_hint(RESOURCE_KEY, kind);
            of_resource(kind.as_bytes())
        }
        _ if folder(split_type, &hints).is_some() => Some(0),
        RESOURCE_GUIDED => guided().or_else(by_set),
        // The rest are other libraries' own.
        HW_UNGUIDED.. | UNDEFINED => None,
        _ => return Err(split_type.refuse(Class::Arg, "is not a type of split")),
    };
    Ok(colour.unwrap_or(UNDEFINED))
}

/// What `MPIX_COMM_TYPE_NEIGHBORHOOD` asks about. Its value differs between MPICH's versions.
fn folder(split_type: Arg<c_int>, hints: &Hints) -> Option<&[u8]> {
    hint(hints, "nbhd_common_dirname").filter(|_| split_type.value >= RESOURCE_GUIDED)
}

/// All ranks see the same files, so they share a folder unless they have named different ones.
pub fn unless_folders_differ(
    mpi: &mut Library,
    part: Option<Comm>,
    split_type: Arg<c_int>,
    info: Arg<c_int>,
) -> Result<Option<Comm>> {
    let hints = info.hints()?;
    let (Some(comm), Some(name)) = (&part, folder(split_type, &hints)) else { return Ok(part) };
    let names = mpi.share(comm, &Vec::from_iter(name.iter().map(|&byte| byte.into())))?;
    if names.iter().all(|name| *name == names[0]) {
        return Ok(part);
    }
    mpi.free_comm(comm);
    Ok(None)
}
