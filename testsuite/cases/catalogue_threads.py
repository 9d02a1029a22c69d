"""The planted cases of the Threads family, each under GCC, gfortran and clang."""

from dataclasses import replace

from planting import Case, Cause, Job, Judge, Planted, alone, built, job

OPENMP = ("-O2", "-g", "-fopenmp")
REFINE = Cause("refine", [0])

STYLES = {
    "loop": Planted("ThreadImbalance", "omp parallel", "sweep", "sweep", [0], REFINE),
    "barrier": Planted("ThreadImbalance", "omp barrier", "two_phases", "barrier", [0], REFINE),
    "critical": Planted("LockContention", "omp critical", "gather", "critical", [0], REFINE),
    "lock": Planted("LockContention", "omp_set_lock", "insert", "lock", [0], REFINE),
    "serial": Planted("SerialSection", None, "renumber", "serial", [0]),
    "regions": Planted("TinyParallelRegions", "omp parallel", "smooth", "regions", [0],
                       judge=Judge.SAVING),
    "chunks": Planted("TinyChunks", "omp for", "integrate", "chunks", [0], judge=Judge.SAVING),
    "tasks": Planted("TinyTasks", "omp task", "spawn", "tasks", [0], judge=Judge.SAVING),
}
IN_RANKS = {
    "funnel": Planted("IdleThreadsInMpi", "MPI_Recv", "receive_halo", "recv", [1]),
    "uneven": Planted("ThreadImbalance", "omp parallel", "sweep", "sweep", [1],
                      Cause("refine", [1])),
}


def under(compiler: str, original: Job) -> Job:
    source = original.source.replace(".c", ".f90") if compiler == "gfortran" else original.source
    return replace(original, source=source, flags=OPENMP, compiler=compiler,
                   launch=("--bind-to", "none"))


CASES = [
    *(Case(f"{compiler}-{style}", [under(compiler, alone("threads.c", style, planted))],
           long=compiler != "gcc" and style != "loop")
      for compiler in ("gcc", "gfortran", "clang") for style, planted in STYLES.items()),
    *(Case(f"{compiler}-hybrid-{style}", [under(compiler, job("hybrid.c", style, IN_RANKS[style]))],
           long=compiler != "gcc")
      for compiler, style in [("gcc", "funnel"), ("gcc", "uneven"), ("gfortran", "funnel"),
                              ("clang", "funnel"), ("clang", "uneven")]),
    Case("mutex", [built(alone("mutex.c", "", Planted(
        "LockContention", "pthread_mutex_lock", "fill_table", "mutex", [0], Cause("rehash", [0]))),
        "-O2", "-g", "-pthread")]),
]
