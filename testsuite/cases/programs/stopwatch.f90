! stopwatch.h for Fortran. The words of a call end in c_null_char.
module stopwatch
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int, c_null_char
  implicit none

  interface
    subroutine watch_open(rank) bind(c)
      import :: c_int
      integer(c_int), value :: rank
    end subroutine

    subroutine watch_enter() bind(c)
    end subroutine

    subroutine watch_leave(words, peer) bind(c)
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: words(*)
      integer(c_int), value :: peer
    end subroutine

    subroutine watch_claim(property, marker, seconds) bind(c)
      import :: c_char, c_double
      character(kind=c_char), intent(in) :: property(*), marker(*)
      real(c_double), value :: seconds
    end subroutine

    real(c_double) function watch_strength() bind(c)
      import :: c_double
    end function

    real(c_double) function watch_now() bind(c)
      import :: c_double
    end function
  end interface
end module
