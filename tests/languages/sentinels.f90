! The variables of mpi_f08 whose addresses stand for something else.
program sentinels
  ! allow(use-all)
  use mpi_f08
  implicit none (type, external)
  integer :: rank, ranks, incoming, outgoing, total, next(1), previous(1), weights(1)
  logical :: weighted
  type(MPI_Comm) :: graph
  type(MPI_Request) :: requests(1)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Dist_graph_create(MPI_COMM_WORLD, 1, [rank], [1], [mod(rank + 1, ranks)], &
                             MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph)
  call MPI_Dist_graph_neighbors_count(graph, incoming, outgoing, weighted)
  call MPI_Dist_graph_neighbors(graph, 1, previous, MPI_UNWEIGHTED, 1, next, MPI_UNWEIGHTED)
  if (weighted .or. next(1) /= mod(rank + 1, ranks)) error stop "unweighted"
  call MPI_Comm_disconnect(graph)

  weights = 5
  call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, previous, MPI_WEIGHTS_EMPTY, 0, next, &
                                      MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, .false., graph)
  call MPI_Dist_graph_neighbors_count(graph, incoming, outgoing, weighted)
  if (.not. weighted .or. incoming /= 0) error stop "empty weights"

  total = 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, graph)
  call MPI_Isend(total, 1, MPI_INTEGER, rank, 0, graph, requests(1))
  call MPI_Recv(weights, 1, MPI_INTEGER, rank, 0, graph, MPI_STATUS_IGNORE)
  call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE)
  if (weights(1) /= ranks) error stop "in place"
  call MPI_Finalize()
  if (rank == 0) print "(a)", "ok"
end program sentinels
