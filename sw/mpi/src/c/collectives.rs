//! Collective communication, neighbourhood collectives included.

use super::argument::Arg;
use super::blocks::{Blocks, Root};
use super::parameter::Count;
use super::pointer::{Choice, Counts, Pointer};
use crate::collective::Collective;
use crate::communicator::Comm;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::topology::Neighbours;
use std::ffi::c_int;

/// A collective's checked arguments, which it can be planned from any number of times.
type Plan = Box<dyn Fn(&mut Collective)>;

fn plan(plan: impl Fn(&mut Collective) + 'static) -> Result<Plan> {
    Ok(Box::new(plan))
}

/// The blocking, nonblocking and persistent form of each. The two words say who does the first
/// two, and the body turns the arguments before the communicator into a plan.
macro_rules! collectives {
    ($(
        $entry:ident, $later:ident fn $blocking:ident, $immediate:ident $([$large:ident])?
        ($mpi:pat_param, $comm:pat_param $(, $arg:ident: $type:ty)* $(,)?) $body:block
    )*) => {
        $(
            #[allow(non_snake_case, clippy::too_many_arguments, reason = "as in the standard")]
            fn $blocking($mpi: &Library, $comm: &Comm, $($arg: Arg<$type>),*) -> Result<Plan> $body
        )*
        functions! {$(
            $entry fn $blocking$([$large])?(mpi, $($arg: $type,)* comm: c_int) {
                let comm = mpi.comm(comm)?;
                mpi.collective(&comm, $blocking(mpi, &comm, $($arg),*)?)
            }

            $later fn $immediate$([$large])?(mpi, $($arg: $type,)* comm: c_int, request: Pointer<c_int>) {
                let comm = mpi.comm(comm)?;
                let plan = $blocking(mpi, &comm, $($arg),*)?;
                mpi.hand_out(request, |mpi| Ok(mpi.start_collective(&comm, true, plan)))
            }

            $later fn (concat!(stringify!($blocking), "_init"))$([$large])?(
                mpi, $($arg: $type,)* comm: c_int, info: c_int, request: Pointer<c_int>,
            ) {
                let comm = mpi.comm(comm)?;
                let plan = $blocking(mpi, &comm, $($arg),*)?;
                info.hints()?;
                persist(mpi, &comm, plan, request)
            }
        )*}
    };
}

fn persist(mpi: &mut Library, parent: &Comm, plan: Plan, request: Arg<Pointer<c_int>>) -> Result {
    request.require()?;
    let comm = mpi.twin(parent)?;
    let own = Some(comm.clone());
    let start = move |mpi: &mut Library| Ok(mpi.start_collective(&comm, true, &plan));
    mpi.hand_out_persistent(request, own, Box::new(start))
}

collectives! {
    offloaded, offloaded fn MPI_Barrier, MPI_Ibarrier(_, _) {
        plan(|all| all.barrier())
    }

    offloaded, offloaded fn MPI_Bcast, MPI_Ibcast[_c](
        mpi, comm, buffer: Choice, count: Count, datatype: c_int, root: c_int,
    ) {
        let Some(root) = Root::decode(comm, root)? else { return plan(|_| {}) };
        let elements = mpi.message(buffer, count, datatype)?;
        plan(move |all| all.broadcast(&elements, root.place))
    }

    offloaded, offloaded fn MPI_Reduce, MPI_Ireduce[_c](
        mpi, comm, sendbuf: Choice, recvbuf: Choice, count: Count, datatype: c_int, op: c_int,
        root: c_int,
    ) {
        let Some(root) = Root::decode(comm, root)? else { return plan(|_| {}) };
        let reducer = mpi.reducer(op, datatype)?;
        let result = root.alone(|| mpi.message(recvbuf, count, datatype).map(Some))?;
        let vector = root.own_block(mpi, sendbuf, count, datatype)?;
        plan(move |all| all.reduce(&reducer, vector.as_ref(), result.as_ref(), Some(root.place)))
    }

    offloaded, offloaded fn MPI_Allreduce, MPI_Iallreduce[_c](
        mpi, comm, sendbuf: Choice, recvbuf: Choice, count: Count, datatype: c_int, op: c_int,
    ) {
        let (reducer, result) = (mpi.reducer(op, datatype)?, mpi.message(recvbuf, count, datatype)?);
        let vector = unless_in_place(comm, sendbuf, || mpi.message(sendbuf, count, datatype))?;
        plan(move |all| all.reduce(&reducer, vector.as_ref(), Some(&result), None))
    }

    offloaded, offloaded fn MPI_Reduce_scatter, MPI_Ireduce_scatter[_c](
        mpi, comm, sendbuf: Choice, recvbuf: Choice, recvcounts: Counts, datatype: c_int, op: c_int,
    ) {
        let counts = recvcounts.with(recvcounts.counts(comm.size())?);
        reduce_scatter(mpi, comm, [sendbuf, recvbuf], counts, datatype, op)
    }

    offloaded, offloaded fn MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block[_c](
        mpi, comm, sendbuf: Choice, recvbuf: Choice, recvcount: Count, datatype: c_int, op: c_int,
    ) {
        let counts = recvcount.with(vec![recvcount.count()?; comm.size()]);
        reduce_scatter(mpi, comm, [sendbuf, recvbuf], counts, datatype, op)
    }

    communicating, communicating fn MPI_Scan, MPI_Iscan[_c](
        mpi, comm, sendbuf: Choice, recvbuf: Choice, count: Count, datatype: c_int, op: c_int,
    ) {
        scan(mpi, comm, [sendbuf, recvbuf], count, [datatype, op], false)
    }

    communicating, communicating fn MPI_Exscan, MPI_Iexscan[_c](
        mpi, comm, sendbuf: Choice, recvbuf: Choice, count: Count, datatype: c_int, op: c_int,
    ) {
        scan(mpi, comm, [sendbuf, recvbuf], count, [datatype, op], true)
    }

    communicating, offloaded fn MPI_Gather, MPI_Igather[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcount: Count, recvtype: c_int, root: c_int,
    ) {
        gather(mpi, comm, (sendbuf, sendcount, sendtype), Blocks::Even(recvbuf, recvcount, recvtype), root)
    }

    communicating, offloaded fn MPI_Gatherv, MPI_Igatherv[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcounts: Counts, displs: Counts, recvtype: c_int, root: c_int,
    ) {
        let blocks = Blocks::Varying(recvbuf, recvcounts, displs, recvtype);
        gather(mpi, comm, (sendbuf, sendcount, sendtype), blocks, root)
    }

    communicating, offloaded fn MPI_Scatter, MPI_Iscatter[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcount: Count, recvtype: c_int, root: c_int,
    ) {
        let blocks = Blocks::Even(sendbuf, sendcount, sendtype);
        scatter(mpi, comm, blocks, (recvbuf, recvcount, recvtype), root)
    }

    communicating, offloaded fn MPI_Scatterv, MPI_Iscatterv[_c](
        mpi, comm, sendbuf: Choice, sendcounts: Counts, displs: Counts, sendtype: c_int,
        recvbuf: Choice, recvcount: Count, recvtype: c_int, root: c_int,
    ) {
        let blocks = Blocks::Varying(sendbuf, sendcounts, displs, sendtype);
        scatter(mpi, comm, blocks, (recvbuf, recvcount, recvtype), root)
    }

    offloaded, offloaded fn MPI_Allgather, MPI_Iallgather[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcount: Count, recvtype: c_int,
    ) {
        let blocks = Blocks::Even(recvbuf, recvcount, recvtype);
        allgather(mpi, comm, (sendbuf, sendcount, sendtype), blocks)
    }

    offloaded, offloaded fn MPI_Allgatherv, MPI_Iallgatherv[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcounts: Counts, displs: Counts, recvtype: c_int,
    ) {
        let blocks = Blocks::Varying(recvbuf, recvcounts, displs, recvtype);
        allgather(mpi, comm, (sendbuf, sendcount, sendtype), blocks)
    }

    communicating, offloaded fn MPI_Alltoall, MPI_Ialltoall[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcount: Count, recvtype: c_int,
    ) {
        let outgoing = Blocks::Even(sendbuf, sendcount, sendtype);
        alltoall(mpi, comm, outgoing, Blocks::Even(recvbuf, recvcount, recvtype))
    }

    communicating, offloaded fn MPI_Alltoallv, MPI_Ialltoallv[_c](
        mpi, comm, sendbuf: Choice, sendcounts: Counts, sdispls: Counts, sendtype: c_int,
        recvbuf: Choice, recvcounts: Counts, rdispls: Counts, recvtype: c_int,
    ) {
        let outgoing = Blocks::Varying(sendbuf, sendcounts, sdispls, sendtype);
        alltoall(mpi, comm, outgoing, Blocks::Varying(recvbuf, recvcounts, rdispls, recvtype))
    }

    communicating, offloaded fn MPI_Alltoallw, MPI_Ialltoallw[_c](
        mpi, comm, sendbuf: Choice, sendcounts: Counts, sdispls: Counts, sendtypes: Pointer<c_int>,
        recvbuf: Choice, recvcounts: Counts, rdispls: Counts, recvtypes: Pointer<c_int>,
    ) {
        let outgoing = Blocks::Typed(sendbuf, sendcounts, sdispls, sendtypes);
        alltoall(mpi, comm, outgoing, Blocks::Typed(recvbuf, recvcounts, rdispls, recvtypes))
    }

    communicating, offloaded fn MPI_Neighbor_allgather, MPI_Ineighbor_allgather[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcount: Count, recvtype: c_int,
    ) {
        let outgoing = Blocks::One(sendbuf, sendcount, sendtype);
        with_neighbours(mpi, comm, outgoing, Blocks::Even(recvbuf, recvcount, recvtype))
    }

    communicating, offloaded fn MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcounts: Counts, displs: Counts, recvtype: c_int,
    ) {
        let outgoing = Blocks::One(sendbuf, sendcount, sendtype);
        with_neighbours(mpi, comm, outgoing, Blocks::Varying(recvbuf, recvcounts, displs, recvtype))
    }

    communicating, offloaded fn MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall[_c](
        mpi, comm, sendbuf: Choice, sendcount: Count, sendtype: c_int, recvbuf: Choice,
        recvcount: Count, recvtype: c_int,
    ) {
        let outgoing = Blocks::Even(sendbuf, sendcount, sendtype);
        with_neighbours(mpi, comm, outgoing, Blocks::Even(recvbuf, recvcount, recvtype))
    }

    communicating, offloaded fn MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv[_c](
        mpi, comm, sendbuf: Choice, sendcounts: Counts, sdispls: Counts, sendtype: c_int,
        recvbuf: Choice, recvcounts: Counts, rdispls: Counts, recvtype: c_int,
    ) {
        let outgoing = Blocks::Varying(sendbuf, sendcounts, sdispls, sendtype);
        with_neighbours(mpi, comm, outgoing, Blocks::Varying(recvbuf, recvcounts, rdispls, recvtype))
    }

    communicating, offloaded fn MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw[_c](
        mpi, comm, sendbuf: Choice, sendcounts: Counts, sdispls: Pointer<i64>,
        sendtypes: Pointer<c_int>, recvbuf: Choice, recvcounts: Counts, rdispls: Pointer<i64>,
        recvtypes: Pointer<c_int>,
    ) {
        let [sdispls, rdispls] = [sdispls, rdispls].map(|displs| displs.with(Counts::Large(displs.value)));
        let outgoing = Blocks::Typed(sendbuf, sendcounts, sdispls, sendtypes);
        with_neighbours(mpi, comm, outgoing, Blocks::Typed(recvbuf, recvcounts, rdispls, recvtypes))
    }
}

/// A buffer, its count and its datatype.
type Block = (Arg<Choice>, Arg<Count>, Arg<c_int>);

fn gather(
    mpi: &Library,
    comm: &Comm,
    (buf, count, datatype): Block,
    blocks: Blocks,
    root: Arg<c_int>,
) -> Result<Plan> {
    let Some(root) = Root::decode(comm, root)? else { return plan(|_| {}) };
    let own = root.own_block(mpi, buf, count, datatype)?;
    let blocks = root.alone(|| blocks.decode(mpi, comm.remote.len()))?;
    plan(move |all| all.gather(own.as_ref(), &blocks, root.place))
}

fn scatter(
    mpi: &Library,
    comm: &Comm,
    blocks: Blocks,
    (buf, count, datatype): Block,
    root: Arg<c_int>,
) -> Result<Plan> {
    let Some(root) = Root::decode(comm, root)? else { return plan(|_| {}) };
    let blocks = root.alone(|| blocks.decode(mpi, comm.remote.len()))?;
    let own = root.own_block(mpi, buf, count, datatype)?;
    plan(move |all| all.scatter(&blocks, own.as_ref(), root.place))
}

fn allgather(
    mpi: &Library,
    comm: &Comm,
    (buf, count, datatype): Block,
    blocks: Blocks,
) -> Result<Plan> {
    let own = unless_in_place(comm, buf, || mpi.message(buf, count, datatype))?;
    let blocks = blocks.decode(mpi, comm.remote.len())?;
    plan(move |all| all.allgather(own.as_ref(), &blocks))
}

fn alltoall(mpi: &Library, comm: &Comm, outgoing: Blocks, incoming: Blocks) -> Result<Plan> {
    let ranks = comm.remote.len();
    let outgoing = unless_in_place(comm, outgoing.buffer(), || outgoing.decode(mpi, ranks))?;
    let incoming = incoming.decode(mpi, ranks)?;
    plan(move |all| all.alltoall(outgoing.as_deref(), &incoming))
}

fn with_neighbours(mpi: &Library, comm: &Comm, outgoing: Blocks, incoming: Blocks) -> Result<Plan> {
    let neighbours = super::topologies::of(comm)?.neighbours(comm.rank());
    let [Neighbours { blocks: sources, .. }, Neighbours { blocks: destinations, .. }] = neighbours;
    let (outgoing, incoming) =
        (outgoing.decode(mpi, destinations)?, incoming.decode(mpi, sources)?);
    plan(move |all| all.with_neighbours(&neighbours, &outgoing, &incoming))
}

fn reduce_scatter(
    mpi: &Library,
    comm: &Comm,
    [sendbuf, recvbuf]: [Arg<Choice>; 2],
    counts: Arg<Vec<usize>>,
    datatype: Arg<c_int>,
    op: Arg<c_int>,
) -> Result<Plan> {
    let (reducer, Arg { name, value: counts }) = (mpi.reducer(op, datatype)?, counts);
    let elements =
        |buf, count: usize| mpi.message(buf, Arg { name, value: count as Count }, datatype);
    let total = counts.iter().copied().fold(0, usize::saturating_add);
    let vector = match unless_in_place(comm, sendbuf, || elements(sendbuf, total))? {
        Some(vector) => vector,
        None => elements(recvbuf, total)?,
    };
    let result = elements(recvbuf, counts[comm.rank()])?;
    plan(move |all| all.reduce_scatter(&reducer, &vector, &result, &counts))
}

fn scan(
    mpi: &Library,
    comm: &Comm,
    [sendbuf, recvbuf]: [Arg<Choice>; 2],
    count: Arg<Count>,
    [datatype, op]: [Arg<c_int>; 2],
    exclusive: bool,
) -> Result<Plan> {
    if comm.is_inter() {
        return Err(Class::Comm.error("comm is an intercommunicator, which has no prefixes"));
    }
    let reducer = mpi.reducer(op, datatype)?;
    let vector = sendbuf.unless_in_place(|| mpi.message(sendbuf, count, datatype))?;
    let result = match &vector {
        Some(vector) if exclusive && comm.rank() == 0 => vector.part(0..0),
        _ => mpi.message(recvbuf, count, datatype)?,
    };
    plan(move |all| all.scan(&reducer, vector.as_ref(), &result, exclusive))
}

/// An intercommunicator has no `MPI_IN_PLACE`.
fn unless_in_place<T>(
    comm: &Comm,
    buf: Arg<Choice>,
    decode: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    if comm.is_inter() { decode().map(Some) } else { buf.unless_in_place(decode) }
}
