! Calls a procedure of a module 1234 times on each rank, and 100 times more in a pause.
module solver
  implicit none
contains
  subroutine step(field)
    double precision, intent(inout) :: field(:)
    field = sqrt(field + 1)
  end subroutine
end module

program focused
  use mpi
  use solver
  implicit none
  double precision :: field(1000) = 0
  integer :: i, ierror
  call MPI_Init(ierror)
  do i = 1, 1334
    if (i == 501) call MPI_Pcontrol(0)
    if (i == 601) call MPI_Pcontrol(1)
    call step(field)
  end do
  call MPI_Finalize(ierror)
  if (field(1) < 1) stop 1
end program
