//! Collective communication.

use super::argument::{Arg, request_handle};
use super::pointer::{Choice, Pointer};
use crate::buffer::Buffer;
use crate::collective::Collective;
use crate::communicator::{Comm, Communicator};
use crate::error::Result;
use crate::library::Library;
use std::ffi::c_int;

functions! {
    communicating fn MPI_Barrier(mpi, comm: c_int) {
        barrier(mpi, comm, None)
    }

    communicating fn MPI_Ibarrier(mpi, comm: c_int, request: Pointer<c_int>) {
        barrier(mpi, comm, Some(request))
    }

    communicating fn MPI_Bcast(
        mpi, buffer: Choice, count: c_int, datatype: c_int, root: c_int, comm: c_int,
    ) {
        broadcast(mpi, (buffer, count, datatype), root, comm, None)
    }

    communicating fn MPI_Ibcast(
        mpi, buffer: Choice, count: c_int, datatype: c_int, root: c_int, comm: c_int,
        request: Pointer<c_int>,
    ) {
        broadcast(mpi, (buffer, count, datatype), root, comm, Some(request))
    }

    communicating fn MPI_Reduce(
        mpi, sendbuf: Choice, recvbuf: Choice, count: c_int, datatype: c_int, op: c_int,
        root: c_int, comm: c_int,
    ) {
        reduce(mpi, sendbuf, (recvbuf, count, datatype), op, Some(root), comm, None)
    }

    communicating fn MPI_Ireduce(
        mpi, sendbuf: Choice, recvbuf: Choice, count: c_int, datatype: c_int, op: c_int,
        root: c_int, comm: c_int, request: Pointer<c_int>,
    ) {
        reduce(mpi, sendbuf, (recvbuf, count, datatype), op, Some(root), comm, Some(request))
    }

    communicating fn MPI_Allreduce(
        mpi, sendbuf: Choice, recvbuf: Choice, count: c_int, datatype: c_int, op: c_int,
        comm: c_int,
    ) {
        reduce(mpi, sendbuf, (recvbuf, count, datatype), op, None, comm, None)
    }

    communicating fn MPI_Iallreduce(
        mpi, sendbuf: Choice, recvbuf: Choice, count: c_int, datatype: c_int, op: c_int,
        comm: c_int, request: Pointer<c_int>,
    ) {
        reduce(mpi, sendbuf, (recvbuf, count, datatype), op, None, comm, Some(request))
    }

    communicating fn MPI_Gather(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, recvbuf: Choice, recvcount: c_int,
        recvtype: c_int, root: c_int, comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let root = root.root(&comm)?;
        let own = own_block(root, &comm, sendbuf, sendcount, sendtype)?;
        let blocks = only_at(root, &comm, || recvbuf.blocks(comm.size(), recvcount, recvtype))?;
        mpi.collective(&comm, |all| all.gather(own, &blocks, root))
    }

    communicating fn MPI_Gatherv(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, recvbuf: Choice,
        recvcounts: Pointer<c_int>, displs: Pointer<c_int>, recvtype: c_int, root: c_int,
        comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let root = root.root(&comm)?;
        let own = own_block(root, &comm, sendbuf, sendcount, sendtype)?;
        let blocks = || recvbuf.varying_blocks(comm.size(), recvcounts, displs, recvtype);
        let blocks = only_at(root, &comm, blocks)?;
        mpi.collective(&comm, |all| all.gather(own, &blocks, root))
    }

    communicating fn MPI_Scatter(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, recvbuf: Choice, recvcount: c_int,
        recvtype: c_int, root: c_int, comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let root = root.root(&comm)?;
        let blocks = only_at(root, &comm, || sendbuf.blocks(comm.size(), sendcount, sendtype))?;
        let own = own_block(root, &comm, recvbuf, recvcount, recvtype)?;
        mpi.collective(&comm, |all| all.scatter(&blocks, own, root))
    }

    communicating fn MPI_Scatterv(
        mpi, sendbuf: Choice, sendcounts: Pointer<c_int>, displs: Pointer<c_int>, sendtype: c_int,
        recvbuf: Choice, recvcount: c_int, recvtype: c_int, root: c_int, comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let root = root.root(&comm)?;
        let blocks = || sendbuf.varying_blocks(comm.size(), sendcounts, displs, sendtype);
        let blocks = only_at(root, &comm, blocks)?;
        let own = own_block(root, &comm, recvbuf, recvcount, recvtype)?;
        mpi.collective(&comm, |all| all.scatter(&blocks, own, root))
    }

    communicating fn MPI_Allgather(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, recvbuf: Choice, recvcount: c_int,
        recvtype: c_int, comm: c_int,
    ) {
        allgather(mpi, (sendbuf, sendcount, sendtype), (recvbuf, recvcount, recvtype), comm, None)
    }

    communicating fn MPI_Iallgather(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, recvbuf: Choice, recvcount: c_int,
        recvtype: c_int, comm: c_int, request: Pointer<c_int>,
    ) {
        let (send, receive) = ((sendbuf, sendcount, sendtype), (recvbuf, recvcount, recvtype));
        allgather(mpi, send, receive, comm, Some(request))
    }

    communicating fn MPI_Allgatherv(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, recvbuf: Choice,
        recvcounts: Pointer<c_int>, displs: Pointer<c_int>, recvtype: c_int, comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let own = sendbuf.unless_in_place(|buf| buf.elements(sendcount, sendtype))?;
        let blocks = recvbuf.varying_blocks(comm.size(), recvcounts, displs, recvtype)?;
        mpi.collective(&comm, |all| all.allgather(own, &blocks))
    }

    communicating fn MPI_Alltoall(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, recvbuf: Choice, recvcount: c_int,
        recvtype: c_int, comm: c_int,
    ) {
        alltoall(mpi, (sendbuf, sendcount, sendtype), (recvbuf, recvcount, recvtype), comm, None)
    }

    communicating fn MPI_Ialltoall(
        mpi, sendbuf: Choice, sendcount: c_int, sendtype: c_int, recvbuf: Choice, recvcount: c_int,
        recvtype: c_int, comm: c_int, request: Pointer<c_int>,
    ) {
        let (send, receive) = ((sendbuf, sendcount, sendtype), (recvbuf, recvcount, recvtype));
        alltoall(mpi, send, receive, comm, Some(request))
    }

    communicating fn MPI_Alltoallv(
        mpi, sendbuf: Choice, sendcounts: Pointer<c_int>, sdispls: Pointer<c_int>, sendtype: c_int,
        recvbuf: Choice, recvcounts: Pointer<c_int>, rdispls: Pointer<c_int>, recvtype: c_int,
        comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let outgoing = sendbuf
            .unless_in_place(|buf| buf.varying_blocks(comm.size(), sendcounts, sdispls, sendtype))?;
        let incoming = recvbuf.varying_blocks(comm.size(), recvcounts, rdispls, recvtype)?;
        mpi.collective(&comm, |all| all.alltoall(outgoing.as_deref(), &incoming))
    }
}

/// A buffer, its count and its datatype.
type Elements = (Arg<Choice>, Arg<c_int>, Arg<c_int>);
/// Where a nonblocking call leaves its request; `None` in a blocking one.
type Handle = Option<Arg<Pointer<c_int>>>;

fn barrier(mpi: &mut Library, comm: Arg<c_int>, request: Handle) -> Result {
    let comm = mpi.comm(comm)?;
    run(mpi, &comm, request, |all| all.barrier())
}

fn broadcast(
    mpi: &mut Library,
    (buffer, count, datatype): Elements,
    root: Arg<c_int>,
    comm: Arg<c_int>,
    request: Handle,
) -> Result {
    let comm = mpi.comm(comm)?;
    let (buffer, root) = (buffer.elements(count, datatype)?, root.root(&comm)?);
    run(mpi, &comm, request, |all| all.broadcast(buffer, root))
}

fn reduce(
    mpi: &mut Library,
    sendbuf: Arg<Choice>,
    (recvbuf, count, datatype): Elements,
    op: Arg<c_int>,
    root: Option<Arg<c_int>>,
    comm: Arg<c_int>,
    request: Handle,
) -> Result {
    let comm = mpi.comm(comm)?;
    let op = mpi.op(op, datatype.datatype()?)?;
    let root = root.map(|root| root.root(&comm)).transpose()?;
    let receiver = root.unwrap_or(comm.rank);
    let result = only_at(receiver, &comm, || recvbuf.elements(count, datatype).map(Some))?;
    let result = result.unwrap_or(Buffer::empty());
    let vector = own_block(receiver, &comm, sendbuf, count, datatype)?.unwrap_or(result);
    let mut in_network = false;
    run(mpi, &comm, request, |all| in_network = all.reduce(op, vector, result, root))?;
    mpi.totals.reductions_in_network += u64::from(in_network);
    mpi.totals.reductions_on_host += u64::from(!in_network);
    Ok(())
}

fn allgather(
    mpi: &mut Library,
    (sendbuf, sendcount, sendtype): Elements,
    (recvbuf, recvcount, recvtype): Elements,
    comm: Arg<c_int>,
    request: Handle,
) -> Result {
    let comm = mpi.comm(comm)?;
    let own = sendbuf.unless_in_place(|buf| buf.elements(sendcount, sendtype))?;
    let blocks = recvbuf.blocks(comm.size(), recvcount, recvtype)?;
    run(mpi, &comm, request, |all| all.allgather(own, &blocks))
}

fn alltoall(
    mpi: &mut Library,
    (sendbuf, sendcount, sendtype): Elements,
    (recvbuf, recvcount, recvtype): Elements,
    comm: Arg<c_int>,
    request: Handle,
) -> Result {
    let comm = mpi.comm(comm)?;
    let outgoing = sendbuf.unless_in_place(|buf| buf.blocks(comm.size(), sendcount, sendtype))?;
    let incoming = recvbuf.blocks(comm.size(), recvcount, recvtype)?;
    run(mpi, &comm, request, |all| all.alltoall(outgoing.as_deref(), &incoming))
}

fn run(
    mpi: &mut Library,
    comm: &Comm,
    request: Handle,
    plan: impl FnOnce(&mut Collective),
) -> Result {
    let Some(request) = request else { return mpi.collective(comm, plan) };
    request.require()?;
    request.set(request_handle(mpi.start_collective(comm, true, plan)))
}

/// Decodes arguments that mean nothing, and so may be anything, on the other ranks.
fn only_at<T: Default>(
    root: usize,
    comm: &Communicator,
    decode: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if comm.rank == root { decode() } else { Ok(T::default()) }
}

/// A rank's own share, which the root alone may leave in place.
fn own_block(
    root: usize,
    comm: &Communicator,
    buf: Arg<Choice>,
    count: Arg<c_int>,
    datatype: Arg<c_int>,
) -> Result<Option<Buffer<'static>>> {
    let decode = |buf: Arg<Choice>| buf.elements(count, datatype);
    if comm.rank == root { buf.unless_in_place(decode) } else { decode(buf).map(Some) }
}
