! Two threads of each rank wait for each other's messages, and the ranks share a file.
program files_and_threads
  ! allow(use-all)
  use mpi_f08
  use omp_lib, only: omp_get_thread_num
  implicit none (type, external)
  type(MPI_File) :: file
  type(MPI_Status) :: status
  integer :: provided, rank, ranks, values(2), thread, last(2), count, code, class
  integer(MPI_OFFSET_KIND) :: place

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (provided /= MPI_THREAD_MULTIPLE) error stop "no threads"

  values = [10 * rank, -1]
  !$omp parallel num_threads(2) private(thread)
  thread = omp_get_thread_num()
  if (thread == 0) then
    call MPI_Ssend(values(1), 1, MPI_INTEGER, modulo(rank + 1, ranks), 0, MPI_COMM_WORLD)
  else
    call MPI_Recv(values(2), 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end if
  !$omp end parallel

  call MPI_File_open(MPI_COMM_WORLD, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, file, code)
  call MPI_Error_class(code, class)
  if (class /= MPI_ERR_NO_SUCH_FILE) error stop "a missing file"

  call MPI_File_open(MPI_COMM_WORLD, "values", &
    MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
  place = 0
  call MPI_File_set_view(file, place, MPI_INTEGER, MPI_INTEGER, "native", MPI_INFO_NULL)
  call MPI_File_write_ordered(file, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
  call MPI_File_sync(file)
  call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_File_sync(file)
  place = 2 * (ranks - 1)
  call MPI_File_read_at_all(file, place, last, 2, MPI_INTEGER, status)
  call MPI_Get_count(status, MPI_INTEGER, count)
  if (count /= 2 .or. any(last /= 10 * [ranks - 1, ranks - 2])) error stop "the file's values"
  call MPI_File_close(file)
  if (file /= MPI_FILE_NULL) error stop "a closed file"

  call MPI_Finalize()
  if (rank == 0) print "(a)", "ok"
end program files_and_threads
