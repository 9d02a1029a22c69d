! Flushes after every short record. The calls on the file are made by the Fortran runtime.
module output
  use stopwatch
  implicit none

contains

  subroutine log_records(unit, flushing)
    integer, intent(in) :: unit
    logical, intent(in) :: flushing
    double precision :: start
    integer :: i
    start = watch_now()
    do i = 1, int(16000 * watch_strength())
      write (unit) i
      if (flushing) flush (unit) ! @flush
    end do
    call watch_claim("SmallIo" // c_null_char, "flush" // c_null_char, watch_now() - start)
  end subroutine
end module

program files
  use output
  implicit none
  character(16) :: mode
  double precision :: until
  double precision, volatile :: x = 0
  integer :: unit, step, i
  call get_command_argument(1, mode)
  call watch_open(0)
  open (newunit=unit, file="log", access="stream")
  do step = 1, 50
    until = watch_now() + 0.008d0
    do while (watch_now() < until)
      do i = 1, 1000
        x = x * 0.999d0 + 1
      end do
    end do
    call log_records(unit, mode == "planted")
  end do
  print "(a)", "done"
end program
