//! Process topologies. Ranks are never reordered.

use super::argument::Arg;
use super::constants::{PROC_NULL, UNDEFINED};
use super::pointer::Pointer;
use crate::communicator::{Comm, Communicator};
use crate::error::{Class, Error, Result};
use crate::face::sentinels::UNWEIGHTED;
use crate::library::Library;
use crate::topology::{Axis, Edge, Grid, Topology, balanced_factors};
use std::ffi::c_int;

type Ints = Arg<Pointer<c_int>>;

functions! {
    local fn MPI_Topo_test(mpi, comm: c_int, status: Pointer<c_int>) {
        status.set(match mpi.comm(comm)?.topology.get() {
            Some(Topology::Graph(_)) => 1,
            Some(Topology::Grid(_)) => 2,
            Some(Topology::Distributed { .. }) => 3,
            None => UNDEFINED,
        })
    }

    local fn MPI_Dims_create(_, nnodes: c_int, ndims: c_int, dims: Pointer<c_int>) {
        let given = dims.each(ndims.natural(Class::Dims)?, |length| length.natural(Class::Dims))?;
        let fixed = given.iter().map(|&length| length.max(1)).fold(1, usize::saturating_mul);
        let nodes = Some(nnodes.size()?).filter(|&nodes| nodes > 0 && nodes.is_multiple_of(fixed));
        let open = given.iter().filter(|&&length| length == 0).count();
        let factors = nodes.and_then(|nodes| balanced_factors(nodes / fixed, open));
        let mut factors = factors.ok_or_else(|| nnodes.refuse(Class::Dims, "does not fit dims"))?.into_iter();
        let chosen = given.iter().filter_map(|&length| if length > 0 { Some(length) } else { factors.next() });
        set_ints(dims, chosen)
    }

    communicating fn MPI_Cart_create(
        mpi, comm_old: c_int, ndims: c_int, dims: Pointer<c_int>, periods: Pointer<c_int>,
        _reorder: c_int, comm_cart: Pointer<c_int>,
    ) {
        let comm = mpi.intracomm(comm_old)?;
        let grid = new_grid(&comm, ndims, dims, periods)?;
        let colour = (comm.rank() < grid.size()).then_some(0);
        arrange(mpi, &comm, colour, Topology::Grid(grid), comm_cart)
    }

    local fn MPI_Cart_map(
        mpi, comm: c_int, ndims: c_int, dims: Pointer<c_int>, periods: Pointer<c_int>,
        newrank: Pointer<c_int>,
    ) {
        let comm = mpi.intracomm(comm)?;
        newrank.set(rank_among(&comm, new_grid(&comm, ndims, dims, periods)?.size()))
    }

    communicating fn MPI_Cart_sub(mpi, comm: c_int, remain_dims: Pointer<c_int>, newcomm: Pointer<c_int>) {
        let comm = mpi.comm(comm)?;
        let grid = grid(&comm)?;
        let kept = remain_dims.each(grid.0.len(), |kept| Ok(kept.is_true()))?;
        let (slice, index) = grid.slice(&kept, comm.rank());
        // As in MPICH, only rank 0 gets a grid of no dimensions.
        let colour = (index == 0 || !slice.0.is_empty()).then_some(index);
        arrange(mpi, &comm, colour, Topology::Grid(slice), newcomm)
    }

    local fn MPI_Cartdim_get(mpi, comm: c_int, ndims: Pointer<c_int>) {
        ndims.set(grid(&*mpi.comm(comm)?)?.0.len() as c_int)
    }

    local fn MPI_Cart_get(
        mpi, comm: c_int, maxdims: c_int, dims: Pointer<c_int>, periods: Pointer<c_int>,
        coords: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        let grid = grid(&comm)?;
        set_coordinates(grid, comm.rank(), maxdims, coords)?;
        set_ints(dims, grid.0.iter().map(|axis| axis.length))?;
        periods.set_all(grid.0.iter().map(|axis| axis.is_periodic.into()))
    }

    local fn MPI_Cart_coords(mpi, comm: c_int, rank: c_int, maxdims: c_int, coords: Pointer<c_int>) {
        let comm = mpi.comm(comm)?;
        set_coordinates(grid(&comm)?, rank.rank(&comm, Class::Rank)?, maxdims, coords)
    }

    local fn MPI_Cart_rank(mpi, comm: c_int, coords: Pointer<c_int>, rank: Pointer<c_int>) {
        let comm = mpi.comm(comm)?;
        let grid = grid(&comm)?;
        let at = coords.each(grid.0.len(), |coordinate| Ok(coordinate.value.into()))?;
        let outside = || Class::Arg.error(format!("coords={at:?} lie outside the grid"));
        rank.set(grid.rank(&at).ok_or_else(outside)? as c_int)
    }

    local fn MPI_Cart_shift(
        mpi, comm: c_int, direction: c_int, disp: c_int, rank_source: Pointer<c_int>,
        rank_dest: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        let grid = grid(&comm)?;
        let axis = direction.below(grid.0.len(), Class::Arg)?;
        let rank = |sign: i64| grid.shifted(comm.rank(), axis, sign * i64::from(disp.value));
        rank_source.set(rank(-1).map_or(PROC_NULL, |rank| rank as c_int))?;
        rank_dest.set(rank(1).map_or(PROC_NULL, |rank| rank as c_int))
    }

    communicating fn MPI_Graph_create(
        mpi, comm_old: c_int, nnodes: c_int, index: Pointer<c_int>, edges: Pointer<c_int>,
        _reorder: c_int, comm_graph: Pointer<c_int>,
    ) {
        let comm = mpi.intracomm(comm_old)?;
        let graph = new_graph(&comm, nnodes, index, edges)?;
        let colour = (comm.rank() < graph.len()).then_some(0);
        arrange(mpi, &comm, colour, Topology::Graph(graph), comm_graph)
    }

    local fn MPI_Graph_map(
        mpi, comm: c_int, nnodes: c_int, index: Pointer<c_int>, edges: Pointer<c_int>,
        newrank: Pointer<c_int>,
    ) {
        let comm = mpi.intracomm(comm)?;
        newrank.set(rank_among(&comm, new_graph(&comm, nnodes, index, edges)?.len()))
    }

    local fn MPI_Graphdims_get(mpi, comm: c_int, nnodes: Pointer<c_int>, nedges: Pointer<c_int>) {
        let comm = mpi.comm(comm)?;
        nedges.set(graph(&comm)?.concat().len() as c_int)?;
        nnodes.set(comm.size() as c_int)
    }

    local fn MPI_Graph_get(
        mpi, comm: c_int, maxindex: c_int, maxedges: c_int, index: Pointer<c_int>,
        edges: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        let graph = graph(&comm)?;
        let ends = graph.iter().scan(0, |end, neighbours| {
            *end += neighbours.len();
            Some(*end)
        });
        set_ints(index, ends.take(maxindex.size()?))?;
        set_ints(edges, graph.concat().into_iter().take(maxedges.size()?))
    }

    local fn MPI_Graph_neighbors_count(mpi, comm: c_int, rank: c_int, nneighbors: Pointer<c_int>) {
        let comm = mpi.comm(comm)?;
        nneighbors.set(graph(&comm)?[rank.rank(&comm, Class::Rank)?].len() as c_int)
    }

    local fn MPI_Graph_neighbors(
        mpi, comm: c_int, rank: c_int, maxneighbors: c_int, neighbors: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        let all = &graph(&comm)?[rank.rank(&comm, Class::Rank)?];
        set_ints(neighbors, all.iter().copied().take(maxneighbors.size()?))
    }

    communicating fn MPI_Dist_graph_create_adjacent(
        mpi, comm_old: c_int, indegree: c_int, sources: Pointer<c_int>,
        sourceweights: Pointer<c_int>, outdegree: c_int, destinations: Pointer<c_int>,
        destweights: Pointer<c_int>, info: c_int, _reorder: c_int, comm_dist_graph: Pointer<c_int>,
    ) {
        let comm = mpi.intracomm(comm_old)?;
        info.hints()?;
        let topology = Topology::Distributed {
            incoming: edges(&comm, indegree.size()?, sources, sourceweights)?,
            outgoing: edges(&comm, outdegree.size()?, destinations, destweights)?,
            is_weighted: is_weighted(sourceweights),
        };
        arrange(mpi, &comm, Some(0), topology, comm_dist_graph)
    }

    communicating fn MPI_Dist_graph_create(
        mpi, comm_old: c_int, n: c_int, sources: Pointer<c_int>, degrees: Pointer<c_int>,
        destinations: Pointer<c_int>, weights: Pointer<c_int>, info: c_int, _reorder: c_int,
        comm_dist_graph: Pointer<c_int>,
    ) {
        let comm = mpi.intracomm(comm_old)?;
        info.hints()?;
        let sources = sources.each(n.size()?, |source| source.rank(&comm, Class::Rank))?;
        let degrees = degrees.each(sources.len(), Arg::size)?;
        let ends = edges(&comm, degrees.iter().sum(), destinations, weights)?;
        let starts = sources.into_iter().zip(degrees).flat_map(|(source, n)| vec![source; n]);
        let own = starts.zip(ends).flat_map(|(from, (to, weight))| [from as i64, to as i64, weight.into()]);
        let all = mpi.share(&comm, &own.collect::<Vec<_>>())?.concat();
        let seen_from = |end: usize| {
            let edges = all.chunks(3).filter(|edge| edge[end] == comm.rank() as i64);
            edges.map(|edge| (edge[1 - end] as usize, edge[2] as c_int)).collect()
        };
        let (incoming, outgoing, is_weighted) = (seen_from(1), seen_from(0), is_weighted(weights));
        let topology = Topology::Distributed { incoming, outgoing, is_weighted };
        arrange(mpi, &comm, Some(0), topology, comm_dist_graph)
    }

    local fn MPI_Dist_graph_neighbors_count(
        mpi, comm: c_int, indegree: Pointer<c_int>, outdegree: Pointer<c_int>,
        weighted: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        let ([incoming, outgoing], is_weighted) = distributed(&comm)?;
        indegree.set(incoming.len() as c_int)?;
        outdegree.set(outgoing.len() as c_int)?;
        weighted.set(is_weighted.into())
    }

    local fn MPI_Dist_graph_neighbors(
        mpi, comm: c_int, maxindegree: c_int, sources: Pointer<c_int>,
        sourceweights: Pointer<c_int>, maxoutdegree: c_int, destinations: Pointer<c_int>,
        destweights: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        let (sides, has_weights) = distributed(&comm)?;
        let outputs = [(maxindegree, sources, sourceweights), (maxoutdegree, destinations, destweights)];
        for (edges, (most, ranks, weights)) in sides.into_iter().zip(outputs) {
            let edges = edges.iter().take(most.size()?);
            set_ints(ranks, edges.clone().map(|edge| edge.0))?;
            if has_weights && is_weighted(weights) {
                weights.set_all(edges.map(|edge| edge.1))?;
            }
        }
        Ok(())
    }
}

pub fn of(comm: &Communicator) -> Result<&Topology> {
    comm.topology.get().ok_or_else(|| lacks(comm, "a"))
}

fn lacks(comm: &Communicator, kind: &str) -> Error {
    Class::Topology.error(format!("comm={comm} does not have {kind} topology"))
}

fn grid(comm: &Communicator) -> Result<&Grid> {
    let Topology::Grid(grid) = of(comm)? else { return Err(lacks(comm, "a Cartesian")) };
    Ok(grid)
}

fn graph(comm: &Communicator) -> Result<&[Vec<usize>]> {
    let Topology::Graph(graph) = of(comm)? else { return Err(lacks(comm, "a graph")) };
    Ok(graph)
}

fn distributed(comm: &Communicator) -> Result<([&[Edge]; 2], bool)> {
    match of(comm)? {
        Topology::Distributed { incoming, outgoing, is_weighted } => {
            Ok(([incoming, outgoing], *is_weighted))
        }
        _ => Err(lacks(comm, "a distributed graph")),
    }
}

/// Makes a communicator of the ranks of each colour.
fn arrange(
    mpi: &mut Library,
    parent: &Comm,
    colour: Option<usize>,
    topology: Topology,
    newcomm: Ints,
) -> Result {
    newcomm.make(|| {
        let comm = mpi.split(parent, colour.map_or(UNDEFINED, |colour| colour as c_int), 0)?;
        Ok(comm.inspect(|comm| drop(comm.topology.set(topology))))
    })
}

fn rank_among(comm: &Communicator, nodes: usize) -> c_int {
    if comm.rank() < nodes { comm.rank() as c_int } else { UNDEFINED }
}

fn new_grid(comm: &Communicator, ndims: Arg<c_int>, dims: Ints, periods: Ints) -> Result<Grid> {
    let lengths = dims.each(ndims.natural(Class::Dims)?, |length| length.natural(Class::Dims))?;
    let axes = lengths.iter().zip(periods.array(lengths.len())?);
    let grid =
        Grid(axes.map(|(&length, wraps)| Axis { length, is_periodic: wraps != 0 }).collect());
    if !(1..=comm.size()).contains(&grid.size()) {
        return Err(
            Class::Dims.error(format!("dims={lengths:?} must hold 1 to {} ranks", comm.size()))
        );
    }
    Ok(grid)
}

fn new_graph(
    comm: &Communicator,
    nnodes: Arg<c_int>,
    index: Ints,
    edges: Ints,
) -> Result<Vec<Vec<usize>>> {
    let nodes = nnodes.below(comm.size() + 1, Class::Arg)?;
    let ends = [vec![0], index.each(nodes, Arg::size)?].concat();
    if !ends.is_sorted() {
        return Err(Class::Arg.error("index must not decrease"));
    }
    let edges = edges.each(ends[nodes], |edge| edge.below(nodes, Class::Arg))?;
    Ok(ends.windows(2).map(|pair| edges[pair[0]..pair[1]].into()).collect())
}

fn is_weighted(weights: Ints) -> bool {
    weights.address() != UNWEIGHTED.as_ptr().addr()
}

fn edges(comm: &Communicator, count: usize, ranks: Ints, weights: Ints) -> Result<Vec<Edge>> {
    let weights = if is_weighted(weights) { weights.array(count)? } else { vec![1; count] };
    if let Some(weight) = weights.iter().find(|&&weight| weight < 0) {
        return Err(Class::Arg.error(format!("a weight is {weight}, but none may be negative")));
    }
    Ok(ranks.each(count, |rank| rank.rank(comm, Class::Rank))?.into_iter().zip(weights).collect())
}

fn set_coordinates(grid: &Grid, rank: usize, maxdims: Arg<c_int>, coords: Ints) -> Result {
    if maxdims.size()? < grid.0.len() {
        return Err(
            maxdims.refuse(Class::Arg, format_args!("is less than the grid's {}", grid.0.len()))
        );
    }
    coords.set_all(grid.coordinates(rank).into_iter().map(|coordinate| coordinate as c_int))
}

fn set_ints(array: Ints, values: impl Iterator<Item = usize>) -> Result {
    array.set_all(values.map(|value| value as c_int))
}
