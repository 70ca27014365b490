! Uses all three of MPI's Fortran bindings. Each failed check stops with a code of its own.

module with_integers
  use, intrinsic :: iso_fortran_env, only: real64
  ! allow(use-all)
  use mpi
  ! MPICH's module declares few of its procedures.
  ! allow(implicit-external-procedures)
  implicit none (type)
  private
  public :: with_module

contains

  subroutine with_module(rank, ranks)
    integer, intent(in) :: rank, ranks
    integer :: ierror, requests(2), index, row, length, ring, left, right, bytes
    integer(MPI_ADDRESS_KIND) :: bound
    real(real64), volatile :: grid(3, 4)
    character(len=MPI_MAX_OBJECT_NAME) :: name
    logical :: found

    call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.true.], .false., ring, ierror)
    call MPI_Cart_shift(ring, 0, 1, left, right, ierror)
    call MPI_Type_vector(4, 1, 3, MPI_DOUBLE_PRECISION, row, ierror)
    call MPI_Type_commit(row, ierror)
    grid = rank
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(grid(1, 1), 1, row, left, 0, ring, requests(2), ierror)
    call MPI_Send(grid(3, 1), 1, row, right, 0, ring, ierror)
    call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, ierror)
    if (index /= 2 .or. any(nint(grid(1, :)) /= left) .or. any(nint(grid(2, :)) /= rank)) stop 21

    call MPI_Comm_set_name(ring, "a ring  ", ierror)
    call MPI_Comm_get_name(ring, name, length, ierror)
    if (name /= "a ring" .or. length /= 6) stop 22
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, bound, found, ierror)
    call MPI_Sizeof(grid(1, 1), bytes, ierror)
    if (.not. found .or. bound < 32767 .or. bound > huge(0) .or. bytes /= 8) stop 23
    call MPI_Type_free(row, ierror)
    call MPI_Comm_free(ring, ierror)
  end subroutine with_module
end module with_integers

module with_types
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
  ! allow(use-all)
  use mpi_f08
  implicit none (type, external)
  private
  public :: with_f08

contains

  subroutine larger(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    ! allow(missing-intent)
    integer :: len
    ! allow(missing-intent)
    type(MPI_Datatype) :: datatype
    integer, pointer :: left(:), right(:)
    call c_f_pointer(invec, left, [len])
    call c_f_pointer(inoutvec, right, [len])
    if (datatype /= MPI_INTEGER) stop 31
    right = max(left, right)
  end subroutine larger

  subroutine with_f08(rank, ranks)
    integer, intent(in) :: rank, ranks
    type(MPI_Op) :: op
    type(MPI_Status) :: status
    type(MPI_Win) :: win
    type(c_ptr) :: memory
    integer, pointer :: counter
    integer :: values(2), ierror

    call MPI_Op_create(larger, .true., op)
    values = [rank, -rank]
    call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INTEGER, op, comm=MPI_COMM_WORLD)
    if (any(values /= [ranks - 1, 0])) stop 32
    call MPI_Op_free(op)
    call MPI_Sendrecv_replace(values, 2, MPI_INTEGER, rank, 6, rank, 6, MPI_COMM_WORLD, status)
    if (status%MPI_TAG /= 6 .or. .not. op == MPI_OP_NULL) stop 33

    call MPI_Win_allocate(4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, memory, win)
    call c_f_pointer(memory, counter)
    counter = 0
    call MPI_Win_fence(0, win)
    call MPI_Accumulate(values, 1, MPI_INTEGER, 0, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    call MPI_F_sync_reg(counter)
    if (rank == 0 .and. counter /= ranks * (ranks - 1)) stop 34
    call MPI_Win_free(win)

    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call PMPI_Recv(values, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
    if (ierror == MPI_SUCCESS) stop 35
  end subroutine with_f08
end module with_types

program bindings
  use mpi_f08, only: MPI_COMM_WORLD, MPI_Comm_rank, MPI_Comm_size, MPI_Finalize, MPI_Init
  use with_integers, only: with_module
  use with_types, only: with_f08
  implicit none (type, external)
  ! allow(external-procedure)
  external :: with_header
  integer :: rank, ranks

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call with_header(rank, ranks)
  call with_module(rank, ranks)
  call with_f08(rank, ranks)
  call MPI_Finalize()
  if (rank == 0) print "(a)", "ok"
end program bindings
