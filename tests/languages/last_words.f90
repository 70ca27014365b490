! Prints, and then ends the job in the way that its argument names.
program last_words
  use mpi_f08, only: MPI_Abort, MPI_Barrier, MPI_Comm_rank, MPI_COMM_WORLD, MPI_Finalize, MPI_Init
  implicit none (type, external)
  integer :: rank
  character(len=8) :: ending

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call get_command_argument(1, ending)
  write(*, "(a)", advance="no") "said by "
  call MPI_Barrier(MPI_COMM_WORLD)
  print "(i0)", rank
  call MPI_Barrier(MPI_COMM_WORLD)
  if (rank == 0 .and. ending == "abort") call MPI_Abort(MPI_COMM_WORLD, 9)
  if (rank == 1) call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_Finalize()
end program last_words
