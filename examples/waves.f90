! Waves on a membrane, with MPI and OpenMP. Only the rows near the top are damped, which is costly,
! and the static schedule gives them all to one thread.
!
!     mpif90 -O2 -g -fopenmp waves.f90 -o waves
!     OMP_NUM_THREADS=2 sounder search -- mpirun -np 2 --map-by slot:PE=2 ./waves
module membrane
  use mpi
  implicit none
  integer, parameter :: columns = 400, rows = 200
  double precision :: height(columns, 0:rows + 1) = 0, speed(columns, rows) = 0

contains

  subroutine exchange(rank, ranks)
    integer, intent(in) :: rank, ranks
    integer :: above, below, ierror
    above = modulo(rank - 1, ranks)
    below = modulo(rank + 1, ranks)
    call MPI_Sendrecv(height(:, 1), columns, MPI_DOUBLE_PRECISION, above, 0, &
                      height(:, rows + 1), columns, MPI_DOUBLE_PRECISION, below, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
    call MPI_Sendrecv(height(:, rows), columns, MPI_DOUBLE_PRECISION, below, 1, &
                      height(:, 0), columns, MPI_DOUBLE_PRECISION, above, 1, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
  end subroutine

  subroutine damp(row)
    integer, intent(in) :: row
    integer :: column
    do column = 1, columns
      speed(column, row) = speed(column, row) / (1 + 0.01d0 * abs(speed(column, row))**0.3d0)
    end do
  end subroutine

  subroutine step()
    integer :: row
    !$omp parallel do schedule(runtime)
    do row = 1, rows
      speed(:, row) = speed(:, row) + (height(:, row - 1) + height(:, row + 1)) / 4 &
                      - height(:, row) / 2
      if (row <= rows / 2) call damp(row)
    end do
    !$omp parallel do
    do row = 1, rows
      height(:, row) = height(:, row) + speed(:, row)
    end do
  end subroutine
end module

program waves
  use membrane
  use omp_lib
  implicit none
  character(16) :: schedule
  integer :: rank, ranks, level, turn, row, ierror

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  ! OMP_SCHEDULE=static,1 cures it.
  call get_environment_variable("OMP_SCHEDULE", schedule)
  if (schedule == "") call omp_set_schedule(omp_sched_static, 0)
  do row = 1, rows
    height(:, row) = sin(0.3d0 * row)
  end do
  do turn = 1, 1500
    call exchange(rank, ranks)
    call step()
  end do
  if (rank == 0) print "(a, es12.4)", "Energy on rank 0:", sum(speed**2)
  call MPI_Finalize(ierror)
end program
