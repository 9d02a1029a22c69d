"""What only Intel's MPI has. The planted cases run on it from testsuite/portable/targets.mk."""

import harness
from systems import PROGRAMS, assert_late_sender


def test_fortran_with_long_integers():
    program = harness.compile_program(
        PROGRAMS / "ilp64.f90",
        ["-O1", "-g", "-fdefault-integer-8", "-Wl,--no-as-needed", "-lmpi_ilp64"], "impi")
    result = harness.search(harness.mpirun(2, program, mpi="impi"))
    assert_late_sender(result, "prepare")
    assert f"ilp64.f90:{harness.marked_lines(PROGRAMS / 'ilp64.f90', 'wait')[0]}" in result.stderr
