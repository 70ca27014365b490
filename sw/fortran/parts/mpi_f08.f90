module mpi_f08
  use, intrinsic :: iso_c_binding, only: c_int, c_ptr
  use matchwire_mpi_extras
  implicit none
  private :: c_int, c_ptr
  include 'common.h'
  include 'f08_declarations.h'

  type, bind(C) :: MPI_Status
    integer(c_int) :: count_lo, count_hi_and_cancelled, MPI_SOURCE, MPI_TAG, MPI_ERROR
  end type
  type(MPI_Status), bind(C, name='matchwire_f08_status') :: MPI_STATUS_IGNORE
  type(MPI_Status), bind(C, name='matchwire_f08_statuses') :: MPI_STATUSES_IGNORE(1)

  abstract interface
    subroutine MPI_User_function(invec, inoutvec, len, datatype)
      import
      type(c_ptr), value :: invec, inoutvec
      integer :: len
      type(MPI_Datatype) :: datatype
    end subroutine

    subroutine MPI_Comm_errhandler_function(comm, error_code)
      import
      type(MPI_Comm) :: comm
      integer :: error_code
    end subroutine

    subroutine MPI_File_errhandler_function(file, error_code)
      import
      type(MPI_File) :: file
      integer :: error_code
    end subroutine

    subroutine MPI_Session_errhandler_function(session, error_code)
      import
      type(MPI_Session) :: session
      integer :: error_code
    end subroutine

    subroutine MPI_Win_errhandler_function(win, error_code)
      import
      type(MPI_Win) :: win
      integer :: error_code
    end subroutine
  end interface

  include 'f08_interfaces.h'

contains

  include 'f08_comparisons.h'
end module
