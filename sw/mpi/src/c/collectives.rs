//! Collective communication.

use super::argument::Arg;
use super::pointer::{Choice, Pointer};
use crate::buffer::Buffer;
use crate::communicator::Communicator;
use crate::error::Result;
use std::ffi::c_int;

functions! {
    communicating fn MPI_Barrier(mpi, comm: c_int) {
        let comm = mpi.comm(comm)?;
        mpi.collective(&comm, |all| all.barrier())
    }

    communicating fn MPI_Bcast(
        mpi, buffer: Choice, count: c_int, datatype: c_int, root: c_int, comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let (buffer, root) = (buffer.elements(count, datatype)?, root.root(&comm)?);
        mpi.collective(&comm, |all| all.broadcast(buffer, root))
    }

    communicating fn MPI_Reduce(
        mpi, sendbuf: Choice, recvbuf: Choice, count: c_int, datatype: c_int, op: c_int,
        root: c_int, comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let (op, root) = (op.op(datatype.datatype()?)?, root.root(&comm)?);
        let result = only_at(root, &comm, || recvbuf.elements(count, datatype).map(Some))?;
        let result = result.unwrap_or(Buffer::empty());
        let vector = own_block(root, &comm, sendbuf, count, datatype)?.unwrap_or(result);
        mpi.collective(&comm, |all| all.reduce(op, vector, result, Some(root)))
    }

    communicating fn MPI_Allreduce(
        mpi, sendbuf: Choice, recvbuf: Choice, count: c_int, datatype: c_int, op: c_int,
        comm: c_int,
    ) {
        let comm = mpi.comm(comm)?;
        let (op, result) = (op.op(datatype.datatype()?)?, recvbuf.elements(count, datatype)?);
        let vector = sendbuf.unless_in_place(|buf| buf.elements(count, datatype))?;
        mpi.collective(&comm, |all| all.reduce(op, vector.unwrap_or(result), result, None))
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
        let comm = mpi.comm(comm)?;
        let own = sendbuf.unless_in_place(|buf| buf.elements(sendcount, sendtype))?;
        let blocks = recvbuf.blocks(comm.size(), recvcount, recvtype)?;
        mpi.collective(&comm, |all| all.allgather(own, &blocks))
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
        let comm = mpi.comm(comm)?;
        let outgoing = sendbuf.unless_in_place(|buf| buf.blocks(comm.size(), sendcount, sendtype))?;
        let incoming = recvbuf.blocks(comm.size(), recvcount, recvtype)?;
        mpi.collective(&comm, |all| all.alltoall(outgoing.as_deref(), &incoming))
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
