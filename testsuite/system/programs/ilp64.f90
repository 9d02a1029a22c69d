! Rank 0 sends late. It is built with -fdefault-integer-8, for Intel's libmpi_ilp64.
program ilp64
  implicit none
  include 'mpif.h'
  integer :: ierror, rank, step, number, status(MPI_STATUS_SIZE)
  double precision :: waited = 0, start

  ierror = -1
  call MPI_Init(ierror)
  if (ierror /= 0) error stop 'MPI_Init'
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  do step = 1, 40
    ierror = -1
    number = -1
    if (rank == 0) then
      call prepare(0.03d0)
      number = huge(number) - step
      call MPI_Send(number, 1, MPI_INTEGER, 1, step, MPI_COMM_WORLD, ierror)
    else
      start = MPI_Wtime()
      call MPI_Recv(number, 1, MPI_INTEGER, 0, step, MPI_COMM_WORLD, status, ierror) ! @wait
      waited = waited + MPI_Wtime() - start
      if (status(MPI_TAG) /= step) error stop 'the status'
    end if
    if (ierror /= 0 .or. number /= huge(number) - step) error stop 'the message'
  end do
  print '(a, f10.6)', 'waited ', waited
  call MPI_Finalize(ierror)
end program

subroutine prepare(seconds)
  implicit none
  double precision, intent(in) :: seconds
  double precision :: start, now
  double precision, volatile :: total
  integer :: i
  total = 0
  call cpu_time(start)
  now = start
  do while (now - start < seconds)
    do i = 1, 50000
      total = total + 1
    end do
    call cpu_time(now)
  end do
end subroutine
