! The style "funnel" of hybrid.c.
program hybrid
  use mpi
  use stopwatch
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  character(16) :: mode
  integer :: rank, level, step, ierror
  double precision :: halo = 0, busy

  call get_command_argument(1, mode)
  busy = 0.0173d0 - merge(0.0143d0 * watch_strength(), 0d0, mode == "planted")
  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call watch_open(rank)
  do step = 1, 50
    if (rank == 0) then
      call usleep(17300)
      call watch_enter()
      call MPI_Send(halo, 1, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, ierror)
      call watch_leave("send" // c_null_char, 1)
    else
      call sweep()
      call receive_halo()
    end if
  end do
  call watch_enter()
  call MPI_Finalize(ierror)
  call watch_leave("finalize" // c_null_char, 0)
  if (rank == 0) print "(a)", "done"

contains

  subroutine sweep()
    double precision :: until
    double precision, volatile :: x
    integer :: i
    until = watch_now() + busy
    !$omp parallel num_threads(2) private(x)
    x = 0
    do while (watch_now() < until)
      do i = 1, 1000
        x = x * 0.999d0 + 1
      end do
    end do
    !$omp end parallel
  end subroutine

  subroutine receive_halo()
    double precision :: start
    integer :: status(MPI_STATUS_SIZE)
    start = watch_now()
    call watch_enter()
    call MPI_Recv(halo, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, status, ierror) ! @recv
    call watch_leave("recv @recv" // c_null_char, 0)
    call watch_claim("IdleThreadsInMpi" // c_null_char, "recv" // c_null_char, watch_now() - start)
  end subroutine
end program
