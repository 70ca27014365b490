//! Partitioned point-to-point communication.

use super::argument::{Arg, one_message, outgoing};
use super::constants::REQUEST_NULL;
use super::pointer::{Choice, Pointer};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::partitioned::Partitioned;
use crate::request::{Persistent, Role};
use std::ffi::c_int;
use std::rc::Rc;

/// The function that makes each end, then all others.
macro_rules! with_ends {
    ($($init:ident: $role:ident, $peer:ident;)* + $($rest:tt)*) => {
        functions! {
            $(offloaded fn $init(
                mpi, buf: Choice, partitions: c_int, count: isize, datatype: c_int, $peer: c_int,
                tag: c_int, comm: c_int, info: c_int, request: Pointer<c_int>,
            ) {
                // Not even a receive may have wildcards.
                let envelope = outgoing(mpi.comm(comm)?, $peer, tag)?;
                let (partitions, count) = (partitions.size()?, count.count()?);
                let total = partitions.saturating_mul(count);
                let elements = buf.elements_at(0, total, mpi.committed(datatype, total)?)?;
                let elements = one_message(elements, "partitions * count")?;
                info.hints().and(request.require())?;
                let own = mpi.init_partitioned(Role::$role, elements, partitions, envelope)?;
                request.set(handle_for(mpi, own))
            })*
            $($rest)*
        }
    };
}

with_ends! {
    MPI_Psend_init: Send, dest;
    MPI_Precv_init: Receive, source;
    +

    offloaded fn MPI_Pready(mpi, partition: c_int, request: c_int) {
        mark_ready(mpi, request, || Ok([partition]))
    }

    offloaded fn MPI_Pready_range(mpi, partition_low: c_int, partition_high: c_int, request: c_int) {
        mark_ready(mpi, request, || match partition_low.value..=partition_high.value {
            range if range.is_empty() => Err(partition_low.refuse(Class::Arg, "is above partition_high")),
            range => Ok(range.map(|value| Arg { name: "partition", value })),
        })
    }

    offloaded fn MPI_Pready_list(mpi, length: c_int, array_of_partitions: Pointer<c_int>, request: c_int) {
        mark_ready(mpi, request, || array_of_partitions.each(length.size()?, Ok))
    }

    communicating fn MPI_Parrived(mpi, request: c_int, partition: c_int, flag: Pointer<c_int>) {
        if request.value == REQUEST_NULL {
            return flag.set(1);
        }
        let (own, is_active) = partitioned(mpi, request, Role::Receive)?;
        let partition = partition.below(own.partitions, Class::Arg)?;
        flag.set((!is_active || mpi.has_arrived(&own, partition)).into())
    }
}

fn handle_for(mpi: &mut Library, own: Rc<Partitioned>) -> c_int {
    let partitioned = Some(own.clone());
    let start = Box::new(move |mpi: &mut Library| Ok(mpi.start_partitioned(&own)));
    mpi.persistent.insert(|_| Persistent {
        start,
        active: None.into(),
        own_comm: None,
        partitioned,
    })
}

/// With whether it is active. From here on, its communicator's handler deals with the call's errors.
fn partitioned(
    mpi: &mut Library,
    handle: Arg<c_int>,
    role: Role,
) -> Result<(Rc<Partitioned>, bool)> {
    let request = mpi.persistent.get(handle.value);
    let is_active = request.as_ref().is_some_and(|request| request.active.get().is_some());
    let own = request.and_then(|request| request.partitioned.clone());
    mpi.blamed = own.as_ref().map(|own| own.envelope().comm.object.clone());
    let kind = if role == Role::Send { "a partitioned send" } else { "a partitioned receive" };
    let own = own.filter(|own| own.is_send() == (role == Role::Send));
    Ok((handle.found(own, Class::Request, kind)?, is_active))
}

fn mark_ready<Partitions: IntoIterator<Item = Arg<c_int>>>(
    mpi: &mut Library,
    request: Arg<c_int>,
    partitions: impl FnOnce() -> Result<Partitions>,
) -> Result {
    let (own, true) = partitioned(mpi, request, Role::Send)? else {
        return Err(request.refuse_handle(Class::Request, "is not active; call MPI_Start first"));
    };
    let partitions = partitions()?.into_iter().map(|at| at.below(own.partitions, Class::Arg));
    let partitions = partitions.collect::<Result<Vec<_>>>()?;
    mpi.batch(|mpi| partitions.into_iter().try_for_each(|at| mpi.mark_ready(&own, at)))
}
