"""One case for each kind of wrapper under the other MPIs. `make test-mpis` runs all cases there."""

from dataclasses import replace

import catalogue_io
import catalogue_mpi
import catalogue_windows
from planting import Case, built

JOBS = {
    "message": catalogue_mpi.WAITALL,
    "fortran": built(catalogue_mpi.FORTRAN, "-O2", "-g", "-DUSE_MPI_F08"),
    "window": catalogue_windows.CASES[1].jobs[0],
    "file": catalogue_io.CASES[-1].jobs[0],
}

CASES = [Case(f"{library}-{name}", [replace(job, library=library)], has_twin=False,
              long=name != "message")
         for library in ("mpich", "openmpi5") for name, job in JOBS.items()]
