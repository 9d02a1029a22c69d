! Two threads with the problem that the style names, as in threads.c.
module solver
  use omp_lib
  use stopwatch
  implicit none
  logical :: planted
  double precision :: strength, extra, usual, ends(0:1), kept = 0
  !$omp threadprivate(kept)

contains

  subroutine arrive()
    ends(omp_get_thread_num()) = watch_now()
  end subroutine

  subroutine claim(property, marker, seconds)
    character(*), intent(in) :: property, marker
    double precision, intent(in) :: seconds
    call watch_claim(property // c_null_char, marker // c_null_char, seconds)
  end subroutine

  subroutine relax(seconds)
    double precision, intent(in) :: seconds
    double precision :: until
    integer :: i
    until = watch_now() + seconds
    do while (watch_now() < until)
      do i = 1, 1000
        kept = kept * 0.998d0 + 2
      end do
    end do
  end subroutine

  subroutine refine()
    double precision :: until
    integer :: i
    until = watch_now() + extra
    do while (watch_now() < until)
      do i = 1, 1000 ! @cause
        kept = kept * 0.999d0 + 1 ! @cause
      end do
    end do
  end subroutine

  subroutine work_evenly(seconds)
    double precision, intent(in) :: seconds
    !$omp parallel num_threads(2)
    call relax(seconds)
    call arrive()
    !$omp end parallel
    call claim("ThreadImbalance", "even", abs(ends(0) - ends(1)))
  end subroutine

  subroutine sweep()
    integer :: block
    !$omp parallel do schedule(static) num_threads(2) ! @sweep
    do block = 0, 1
      call relax(usual)
      if (block == 1 .or. .not. planted) call refine()
      call arrive()
    end do
    call claim("ThreadImbalance", "sweep", abs(ends(0) - ends(1)))
  end subroutine

  subroutine two_phases()
    double precision :: arrivals(0:1)
    !$omp parallel num_threads(2)
    if (omp_get_thread_num() == 0 .or. .not. planted) call refine()
    arrivals(omp_get_thread_num()) = watch_now()
    !$omp barrier ! @barrier
    call relax(usual)
    call arrive()
    !$omp end parallel
    call claim("ThreadImbalance", "barrier", abs(arrivals(0) - arrivals(1)))
    call claim("ThreadImbalance", "even", abs(ends(0) - ends(1)))
  end subroutine

  subroutine gather()
    integer :: entered
    logical :: first
    double precision :: start
    entered = 0
    !$omp parallel num_threads(2) private(first, start)
    start = watch_now()
    !$omp critical ! @critical
    call claim("LockContention", "critical", watch_now() - start)
    first = entered == 0
    entered = entered + 1
    if (planted) call refine()
    !$omp end critical
    call relax(usual / 2 + merge(extra, 0d0, first .or. .not. planted))
    call arrive()
    !$omp end parallel
    call claim("ThreadImbalance", "even", abs(ends(0) - ends(1)))
  end subroutine

  subroutine insert()
    integer :: entered
    integer(omp_lock_kind) :: lock
    logical :: first
    double precision :: start
    entered = 0
    call omp_init_lock(lock)
    !$omp parallel num_threads(2) private(first, start)
    start = watch_now()
    call omp_set_lock(lock) ! @lock
    call claim("LockContention", "lock", watch_now() - start)
    first = entered == 0
    entered = entered + 1
    if (planted) call refine()
    call omp_unset_lock(lock)
    call relax(usual / 2 + merge(extra, 0d0, first .or. .not. planted))
    call arrive()
    !$omp end parallel
    call claim("ThreadImbalance", "even", abs(ends(0) - ends(1)))
    call omp_destroy_lock(lock)
  end subroutine

  subroutine renumber()
    double precision :: start
    integer :: i
    start = watch_now()
    do while (watch_now() < start + extra)
      do i = 1, 1000 ! @serial
        kept = kept * 0.997d0 + 3 ! @serial
      end do
    end do
    call claim("SerialSection", "serial", watch_now() - start)
  end subroutine

  elemental double precision function smoothed(x)
    double precision, intent(in) :: x
    integer :: i
    smoothed = x
    do i = 1, 8
      smoothed = smoothed * 0.999d0 + 1
    end do
  end function

  subroutine smooth()
    double precision, save :: cells(64, 0:1) = 0
    double precision :: start
    integer :: sweeps, regions, region, turn
    sweeps = int(8000 * strength)
    regions = merge(sweeps, 1, planted)
    start = watch_now()
    do region = 1, regions
      !$omp parallel num_threads(2) ! @regions
      do turn = 1, sweeps / regions
        associate (own => cells(:32, omp_get_thread_num()))
          own = smoothed(own)
        end associate
      end do
      if (.not. planted) call arrive()
      !$omp end parallel
    end do
    if (.not. planted) call claim("ThreadImbalance", "regions", abs(ends(0) - ends(1)))
    call claim("TinyParallelRegions", "regions", 2 * (watch_now() - start))
  end subroutine

  subroutine integrate()
    double precision :: start, total
    integer :: i, chunk
    chunk = merge(1, 1000, planted)
    total = 0
    start = watch_now()
    !$omp parallel reduction(+:total) num_threads(2)
    !$omp do schedule(dynamic, chunk) ! @chunks
    do i = 1, int(150000 * strength)
      total = total + smoothed(dble(i)) ! @chunks
    end do
    !$omp end do nowait
    call arrive()
    !$omp end parallel
    call claim("ThreadImbalance", "chunks", abs(ends(0) - ends(1)))
    kept = total
    call claim("TinyChunks", "chunks", 2 * (watch_now() - start))
  end subroutine

  ! In the twin, the threads wait for each other's tasks.
  subroutine spawn()
    double precision :: start, begun
    double precision, save :: busy(0:1)
    integer :: first, i, batch
    batch = merge(1, 500, planted)
    busy = 0
    start = watch_now()
    !$omp parallel num_threads(2)
    !$omp single
    do first = 1, int(20000 * strength), batch
      !$omp task private(begun) ! @tasks
      begun = 0
      if (.not. planted) begun = watch_now()
      do i = 1, batch
        kept = smoothed(kept)
      end do
      if (.not. planted) busy(omp_get_thread_num()) = busy(omp_get_thread_num()) + watch_now() - begun
      !$omp end task
    end do
    !$omp end single
    !$omp end parallel
    if (.not. planted) call claim("ThreadImbalance", "tasks", 2 * (watch_now() - start) - sum(busy))
    call claim("TinyTasks", "tasks", 2 * (watch_now() - start))
  end subroutine
end module

program threads
  use solver
  implicit none
  character(16) :: mode, style
  integer :: step
  call get_command_argument(1, mode)
  call get_command_argument(2, style)
  planted = mode == "planted"
  strength = watch_strength()
  extra = 0.0143d0 * strength
  usual = 0.0173d0 - extra
  call watch_open(0)
  do step = 1, 50
    select case (style)
    case ("loop")
      call sweep()
    case ("barrier")
      call two_phases()
    case ("critical")
      call gather()
    case ("lock")
      call insert()
    case ("serial")
      call work_evenly(merge(usual, usual + extra / 2, planted))
      if (planted) call renumber()
    case default
      if (style == "regions") call smooth()
      if (style == "chunks") call integrate()
      if (style == "tasks") call spawn()
      call work_evenly(merge(usual, 0.01d0, planted))
    end select
  end do
  print "(a)", "done"
end program
