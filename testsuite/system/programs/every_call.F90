! Every point-to-point and collective function of MPI 3.1, with Fortran's own sentinels.
! Define one of USE_MPIF_H, USE_MPI and USE_MPI_F08; with the last, NO_IERROR leaves ierror out.
! Buffers are given by their first element, since with mpif.h they must be scalars like MPI_BOTTOM.

#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name) type(MPI_Status) :: name(2)
#define SOURCE_OF(status) status%MPI_SOURCE
#else
#define HANDLE(kind) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name) integer :: name(MPI_STATUS_SIZE, 2)
#define SOURCE_OF(status) status(MPI_SOURCE)
#endif

#ifdef NO_IERROR
#define IERROR
#else
#define IERROR , ierror
#endif

#define OUTGOING out(1), length, ints, to, tag, world
#define INCOMING in(1), room, ints, from, tag, world

program every_call
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#ifdef USE_MPIF_H
  include 'mpif.h'
#endif
  integer, parameter :: room = 64, tag = 7, root = 1, n = 3, most_ranks = 4, junk = 123456789
  integer, volatile :: out(room), in(room)
  integer :: ierror = MPI_SUCCESS, rank, ranks, to, from, length, i
  integer :: messages = 0, bytes = 0, checksum = 0, junks(most_ranks) = junk
  integer :: counts(most_ranks), offsets(most_ranks), starts(most_ranks), buffer(4096)
  HANDLE(MPI_Datatype) :: types(most_ranks), no_types(most_ranks)
  HANDLE(MPI_Request) :: request, receive, pair(2)
  HANDLE(MPI_Comm) :: world = MPI_COMM_WORLD
  HANDLE(MPI_Datatype) :: ints = MPI_INTEGER, no_type = MPI_DATATYPE_NULL

  call MPI_Init(ierror)
  call MPI_Comm_rank(world, rank IERROR)
  call MPI_Comm_size(world, ranks IERROR)
  call MPI_Buffer_attach(buffer, 4 * size(buffer) IERROR)
  call talk(MPI_PROC_NULL, MPI_PROC_NULL)
  call talk(mod(rank + 1, ranks), mod(rank + ranks - 1, ranks))

  counts = n
  offsets = [(n * i, i = 0, most_ranks - 1)]
  starts = 4 * offsets
  types = ints
  no_types = no_type
  call fold()
  if (rank == root) then
    call rooted_on_root()
  else
    call rooted_elsewhere()
  end if
  call among_all()
  call among_neighbours()
  call print_tally()
  call MPI_Finalize(ierror)

contains

  subroutine check(holds)
    logical, intent(in) :: holds
    if (.not. holds .or. ierror /= MPI_SUCCESS) error stop 99
  end subroutine

  subroutine print_tally()
    integer :: all(4, most_ranks), r
    call PMPI_Gather([to, messages, bytes, checksum], 4, ints, all, 4, ints, 0, world, ierror)
    if (rank /= 0) return
    print '((a, 4(1x, i0)))', ('sent', r - 1, all(1:3, r), r = 1, ranks)
    print '(a, *(1x, i0))', 'checksums', all(4, 1:ranks)
  end subroutine

  ! Point to point. Every message has a length of its own.

  subroutine talk(destination, source)
    integer, intent(in) :: destination, source
    to = destination
    from = source
    length = 0
    out = rank
    call send_modes()
    call receive_ways()
    call completions()
    call oddities()
  end subroutine

  subroutine count_message()
    length = length + 1
    in = -1
    if (to == MPI_PROC_NULL) return
    messages = messages + 1
    bytes = bytes + 4 * length
  end subroutine

  subroutine arrived()
    call check(from == MPI_PROC_NULL .or. in(length) == from)
  end subroutine

  subroutine finish_request()
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
  end subroutine

  subroutine send_modes()
    integer :: mode
    do mode = 1, 12
      call count_message()
      call MPI_Irecv(INCOMING, receive IERROR)
      call MPI_Barrier(world IERROR)
      if (mode == 1) call MPI_Send(OUTGOING IERROR)
      if (mode == 2) call MPI_Bsend(OUTGOING IERROR)
      if (mode == 3) call MPI_Ssend(OUTGOING IERROR)
      if (mode == 4) call MPI_Rsend(OUTGOING IERROR)
      if (mode == 5) call MPI_Isend(OUTGOING, request IERROR)
      if (mode == 6) call MPI_Ibsend(OUTGOING, request IERROR)
      if (mode == 7) call MPI_Issend(OUTGOING, request IERROR)
      if (mode == 8) call MPI_Irsend(OUTGOING, request IERROR)
      if (mode == 9) call MPI_Send_init(OUTGOING, request IERROR)
      if (mode == 10) call MPI_Bsend_init(OUTGOING, request IERROR)
      if (mode == 11) call MPI_Ssend_init(OUTGOING, request IERROR)
      if (mode == 12) call MPI_Rsend_init(OUTGOING, request IERROR)
      if (mode > 8) call MPI_Start(request IERROR)
      if (mode > 4) call finish_request()
      if (mode > 8) call MPI_Request_free(request IERROR)
      call MPI_Wait(receive, MPI_STATUS_IGNORE IERROR)
      call arrived()
    end do
  end subroutine

  subroutine receive_ways()
    HANDLE(MPI_Message) :: message
    STATUS(status)
    logical :: found
    integer :: way
    do way = 1, 5
      call count_message()
      call MPI_Isend(OUTGOING, request IERROR)
      found = .false.
      select case (way)
      case (1)
        call MPI_Probe(from, tag, world, MPI_STATUS_IGNORE IERROR)
        call MPI_Recv(INCOMING, status IERROR)
        call check(SOURCE_OF(status) == from)
      case (2)
        do while (.not. found)
          call MPI_Iprobe(from, MPI_ANY_TAG, world, found, MPI_STATUS_IGNORE IERROR)
        end do
        call MPI_Recv(INCOMING, MPI_STATUS_IGNORE IERROR)
      case (3)
        call MPI_Mprobe(from, tag, world, message, MPI_STATUS_IGNORE IERROR)
        call MPI_Mrecv(in, room, ints, message, MPI_STATUS_IGNORE IERROR)
      case (4)
        do while (.not. found)
          call MPI_Improbe(from, tag, world, found, message, status IERROR)
        end do
        call MPI_Imrecv(in, room, ints, message, receive IERROR)
        call MPI_Wait(receive, status IERROR)
      case (5)
        call MPI_Recv_init(INCOMING, pair(1) IERROR)
        call MPI_Startall(1, pair IERROR)
        call MPI_Waitall(1, pair, MPI_STATUSES_IGNORE IERROR)
        call MPI_Request_free(pair(1) IERROR)
      end select
      call finish_request()
      call arrived()
    end do
  end subroutine

  subroutine completions()
    STATUS(status)
    STATUSES(statuses)
    integer :: way
    do way = 1, 8
      call complete_pair(way, status, statuses)
      call complete_pair(way, MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE)
    end do
  end subroutine

  subroutine complete_pair(way, status, statuses)
    integer, intent(in) :: way
    STATUS(status)
#ifdef USE_MPI_F08
    type(MPI_Status) :: statuses(*)
#else
    integer :: statuses(MPI_STATUS_SIZE, *)
#endif
    STATUS(peeked)
    integer :: which, done, indices(2)
    logical :: flag
    call count_message()
    call MPI_Irecv(INCOMING, pair(2) IERROR)
    call MPI_Isend(OUTGOING, pair(1) IERROR)
    do while (pair(1) /= MPI_REQUEST_NULL .or. pair(2) /= MPI_REQUEST_NULL)
      which = merge(2, 1, pair(1) == MPI_REQUEST_NULL)
      if (way == 1) call MPI_Waitall(2, pair, statuses IERROR)
      if (way == 2) call MPI_Waitany(2, pair, which, status IERROR)
      if (way == 3) call MPI_Waitsome(2, pair, done, indices, statuses IERROR)
      if (way == 4) call MPI_Test(pair(which), flag, status IERROR)
      if (way == 5) call MPI_Testall(2, pair, flag, statuses IERROR)
      if (way == 6) call MPI_Testany(2, pair, which, flag, status IERROR)
      if (way == 7) call MPI_Testsome(2, pair, done, indices, statuses IERROR)
      if (way == 8) call MPI_Request_get_status(pair(which), flag, peeked IERROR)
      if (way == 8) call MPI_Wait(pair(which), status IERROR)
    end do
    call arrived()
  end subroutine

  subroutine oddities()
    integer(MPI_ADDRESS_KIND) :: address(1)
    HANDLE(MPI_Datatype) :: absolute
    STATUS(status)
    logical :: cancelled
    call count_message()
    call MPI_Get_address(out, address(1) IERROR)
    call MPI_Type_create_hindexed(1, [length], address, ints, absolute IERROR)
    call MPI_Type_commit(absolute IERROR)
    call MPI_Sendrecv(MPI_BOTTOM, 1, absolute, to, tag, INCOMING, MPI_STATUS_IGNORE IERROR)
    call MPI_Type_free(absolute IERROR)
    call arrived()

    call count_message()
    in = rank
    call MPI_Sendrecv_replace(in, length, ints, to, tag, from, tag, world, status IERROR)
    call arrived()

    call MPI_Irecv(in(1), room, ints, MPI_ANY_SOURCE, tag + 1, world, request IERROR)
    call MPI_Cancel(request IERROR)
    call MPI_Wait(request, status IERROR)
    call MPI_Test_cancelled(status, cancelled IERROR)
    call check(cancelled)
  end subroutine

  ! Collectives

  ! Adds a call's result to the checksum, and fills the buffers for the next.
  subroutine fold()
    integer :: k
    call check(ierror == MPI_SUCCESS)
    call finish_request()
    do k = 1, room
      checksum = modulo(checksum * 31 + in(k), 1000003)
      in(k) = 100 * rank + k
    end do
    out = in
  end subroutine

#define BLOCKING(name) call name(ARGUMENTS IERROR); call fold()
#define IMMEDIATE(name) call name(ARGUMENTS, request IERROR); call fold()

  subroutine rooted_on_root()
#define ARGUMENTS MPI_IN_PLACE, junk, no_type, in(1), n, ints, root, world
    BLOCKING(MPI_Gather)
    IMMEDIATE(MPI_Igather)
#undef ARGUMENTS
#define ARGUMENTS MPI_IN_PLACE, junk, no_type, in(1), counts, offsets, ints, root, world
    BLOCKING(MPI_Gatherv)
    IMMEDIATE(MPI_Igatherv)
#undef ARGUMENTS
#define ARGUMENTS out(1), n, ints, MPI_IN_PLACE, junk, no_type, root, world
    BLOCKING(MPI_Scatter)
    IMMEDIATE(MPI_Iscatter)
#undef ARGUMENTS
#define ARGUMENTS out(1), counts, offsets, ints, MPI_IN_PLACE, junk, no_type, root, world
    BLOCKING(MPI_Scatterv)
    IMMEDIATE(MPI_Iscatterv)
#undef ARGUMENTS
#define ARGUMENTS MPI_IN_PLACE, in(1), n, ints, MPI_SUM, root, world
    BLOCKING(MPI_Reduce)
    IMMEDIATE(MPI_Ireduce)
#undef ARGUMENTS
  end subroutine

  subroutine rooted_elsewhere()
#define ARGUMENTS out(1), n, ints, MPI_BOTTOM, junk, no_type, root, world
    BLOCKING(MPI_Gather)
    IMMEDIATE(MPI_Igather)
#undef ARGUMENTS
#define ARGUMENTS out(1), n, ints, MPI_BOTTOM, junks, junks, no_type, root, world
    BLOCKING(MPI_Gatherv)
    IMMEDIATE(MPI_Igatherv)
#undef ARGUMENTS
#define ARGUMENTS MPI_BOTTOM, junk, no_type, in(1), n, ints, root, world
    BLOCKING(MPI_Scatter)
    IMMEDIATE(MPI_Iscatter)
#undef ARGUMENTS
#define ARGUMENTS MPI_BOTTOM, junks, junks, no_type, in(1), n, ints, root, world
    BLOCKING(MPI_Scatterv)
    IMMEDIATE(MPI_Iscatterv)
#undef ARGUMENTS
#define ARGUMENTS out(1), MPI_BOTTOM, n, ints, MPI_SUM, root, world
    BLOCKING(MPI_Reduce)
    IMMEDIATE(MPI_Ireduce)
#undef ARGUMENTS
  end subroutine

  subroutine among_all()
#define ARGUMENTS world
    BLOCKING(MPI_Barrier)
    IMMEDIATE(MPI_Ibarrier)
#undef ARGUMENTS
#define ARGUMENTS in(1), n, ints, root, world
    BLOCKING(MPI_Bcast)
    IMMEDIATE(MPI_Ibcast)
#undef ARGUMENTS
#define ARGUMENTS MPI_IN_PLACE, junk, no_type, in(1), n, ints, world
    BLOCKING(MPI_Allgather)
    IMMEDIATE(MPI_Iallgather)
    BLOCKING(MPI_Alltoall)
    IMMEDIATE(MPI_Ialltoall)
#undef ARGUMENTS
#define ARGUMENTS MPI_IN_PLACE, junk, no_type, in(1), counts, offsets, ints, world
    BLOCKING(MPI_Allgatherv)
    IMMEDIATE(MPI_Iallgatherv)
#undef ARGUMENTS
#define ARGUMENTS MPI_IN_PLACE, junks, junks, no_type, in(1), counts, offsets, ints, world
    BLOCKING(MPI_Alltoallv)
    IMMEDIATE(MPI_Ialltoallv)
#undef ARGUMENTS
#define ARGUMENTS MPI_IN_PLACE, junks, junks, no_types, in(1), counts, starts, types, world
    BLOCKING(MPI_Alltoallw)
    IMMEDIATE(MPI_Ialltoallw)
#undef ARGUMENTS
#define ARGUMENTS MPI_IN_PLACE, in(1), counts, ints, MPI_SUM, world
    BLOCKING(MPI_Reduce_scatter)
    IMMEDIATE(MPI_Ireduce_scatter)
#undef ARGUMENTS
#define ARGUMENTS MPI_IN_PLACE, in(1), n, ints, MPI_SUM, world
    BLOCKING(MPI_Allreduce)
    IMMEDIATE(MPI_Iallreduce)
    BLOCKING(MPI_Reduce_scatter_block)
    IMMEDIATE(MPI_Ireduce_scatter_block)
    BLOCKING(MPI_Scan)
    IMMEDIATE(MPI_Iscan)
    BLOCKING(MPI_Exscan)
    IMMEDIATE(MPI_Iexscan)
#undef ARGUMENTS
  end subroutine

  subroutine among_neighbours()
    integer(MPI_ADDRESS_KIND) :: places(most_ranks)
    HANDLE(MPI_Comm) :: line
    places = starts
    call MPI_Cart_create(world, 1, [ranks], [.false.], .false., line IERROR)
#define ARGUMENTS out(1), n, ints, in(1), n, ints, line
    BLOCKING(MPI_Neighbor_allgather)
    IMMEDIATE(MPI_Ineighbor_allgather)
    BLOCKING(MPI_Neighbor_alltoall)
    IMMEDIATE(MPI_Ineighbor_alltoall)
#undef ARGUMENTS
#define ARGUMENTS out(1), n, ints, in(1), counts, offsets, ints, line
    BLOCKING(MPI_Neighbor_allgatherv)
    IMMEDIATE(MPI_Ineighbor_allgatherv)
#undef ARGUMENTS
#define ARGUMENTS out(1), counts, offsets, ints, in(1), counts, offsets, ints, line
    BLOCKING(MPI_Neighbor_alltoallv)
    IMMEDIATE(MPI_Ineighbor_alltoallv)
#undef ARGUMENTS
#define ARGUMENTS out(1), counts, places, types, in(1), counts, places, types, line
    BLOCKING(MPI_Neighbor_alltoallw)
    IMMEDIATE(MPI_Ineighbor_alltoallw)
#undef ARGUMENTS
    call MPI_Comm_free(line IERROR)
  end subroutine
end program
