! Rank 0 is late in turn with a message and for a sum, in the binding that -DUSE_MPI or
! -DUSE_MPI_F08 chooses. Without either it is mpif.h.
module ocean
  use stopwatch
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if !defined(USE_MPI_F08) && !defined(USE_MPI)
  include 'mpif.h'
#endif
  integer :: rank, ierror
  double precision :: depth(8) = 0

contains

  subroutine advect(seconds)
    double precision, intent(in) :: seconds
    double precision :: until
    integer :: i
    until = watch_now() + seconds
    do while (watch_now() < until)
      do i = 1, 2000
        depth(2) = depth(2) * 0.998d0 + 2
      end do
    end do
  end subroutine

  subroutine melt_ice(seconds)
    double precision, intent(in) :: seconds
    double precision :: until
    integer :: i
    until = watch_now() + seconds
    do while (watch_now() < until)
      do i = 1, 2000 ! @cause
        depth(1) = depth(1) * 0.999d0 + 1 ! @cause
      end do
    end do
  end subroutine

  subroutine pass_halo()
#if defined(USE_MPI_F08)
    type(MPI_Request) :: request
#else
    integer :: request
#endif
    call watch_enter()
    if (rank == 0) then
      call MPI_Send(depth, 8, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, ierror)
      call watch_leave('send' // c_null_char, 1)
    else
      call MPI_Irecv(depth, 8, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, request, ierror)
      call watch_leave('recv start' // c_null_char, 0)
      call watch_enter()
      call MPI_Wait(request, MPI_STATUS_IGNORE, ierror) ! @halo
      call watch_leave('recv done @halo' // c_null_char, 0)
    end if
  end subroutine

  subroutine sum_depth()
    call watch_enter()
    call MPI_Allreduce(MPI_IN_PLACE, depth, 8, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD, ierror) ! @sum
    call watch_leave('all @sum' // c_null_char, 0)
  end subroutine
end module

program bindings
  use ocean
  implicit none
  character(len=16) :: mode
  integer :: step
  double precision :: extra

  call get_command_argument(1, mode)
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call watch_open(rank)
  extra = 0.0143d0 * watch_strength()
  do step = 1, 60
    call advect(0.0173d0 - extra)
    if (rank == 0 .or. mode == 'twin') call melt_ice(extra)
    if (mod(step, 2) == 0) then
      call pass_halo()
    else
      call sum_depth()
    end if
  end do
  call watch_enter()
  call MPI_Finalize(ierror)
  call watch_leave('finalize' // c_null_char, 0)
  if (rank == 0) print '(a)', 'done'
end program
