! Calls of MPI 4 from Fortran, in a session and with large counts. Two ranks.
program newer_calls
  use mpi_f08
  implicit none
  type(MPI_Session) :: session
  type(MPI_Group) :: group
  type(MPI_Comm) :: comm
  type(MPI_Request) :: request
  integer, asynchronous :: out(6), in(6)
  integer(MPI_COUNT_KIND), parameter :: large = 6, half = 3
  integer :: rank, other, step

  call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, session)
  call MPI_Group_from_session_pset(session, "mpi://WORLD", group)
  call MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, comm)
  call MPI_Comm_rank(comm, rank)
  other = 1 - rank
  out = rank + 1

  call MPI_Allreduce_init(out, in, 6, MPI_INTEGER, MPI_SUM, comm, MPI_INFO_NULL, request)
  do step = 1, 5
    call MPI_Start(request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
  end do
  call MPI_Request_free(request)
  if (any(in /= 3)) error stop "the sum"

  call MPI_Isendrecv(out, 6, MPI_INTEGER, other, 0, in, 6, MPI_INTEGER, other, 0, comm, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  if (any(in /= other + 1)) error stop "the exchange"

  if (rank == 0) then
    call MPI_Send(out, large, MPI_INTEGER, 1, 0, comm) ! @large
    call MPI_Send(out, large, MPI_INTEGER, 1, 1, comm) ! @large
    call MPI_Psend_init(out, 2, half, MPI_INTEGER, 1, 0, comm, MPI_INFO_NULL, request)
  else
    call MPI_Recv(in, large, MPI_INTEGER, 0, 0, comm, MPI_STATUS_IGNORE)
    call MPI_Recv(in, large, MPI_INTEGER, 0, 1, comm, MPI_STATUS_IGNORE)
    call MPI_Precv_init(in, 2, half, MPI_INTEGER, 0, 0, comm, MPI_INFO_NULL, request)
  end if
  call MPI_Start(request)
  if (rank == 0) call MPI_Pready_range(0, 1, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Request_free(request)

  call MPI_Comm_free(comm)
  call MPI_Group_free(group)
  call MPI_Session_finalize(session)
end program
