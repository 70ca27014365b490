! The calls that only the modules have.
module matchwire_mpi_extras
  implicit none

  interface
    subroutine MPI_F_sync_reg(buf)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
      type(*) :: buf(*)
    end subroutine
  end interface

contains

  subroutine MPI_Sizeof(x, size, ierror)
    class(*), intent(in) :: x(..)
    integer, intent(out) :: size
    integer, optional, intent(out) :: ierror
    size = storage_size(x) / 8
    if (present(ierror)) ierror = 0
  end subroutine
end module

module mpi
  use matchwire_mpi_extras
  implicit none
  include 'mpif.h'
  include 'mpi_interfaces.h'
end module
