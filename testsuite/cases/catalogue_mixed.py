"""Programs with three problems at once, in several orders of size."""

from planting import Case, Cause, Planted, alone, built, job

HALO = Planted("LateSender", "MPI_Recv", "pass_halo", "halo", [1], Cause("pack_halo", [0], "pack"))
BARRIER = Planted("WaitAtBarrier", "MPI_Barrier", "synchronise", "barrier", [0],
                  Cause("sort_cells", [1], "sort"))
FENCE = Planted("WaitAtFence", "MPI_Win_fence", "close_epoch", "fence", [1],
                Cause("fill_window", [0], "fill"))
SYNC = Planted("FrequentSync", "fdatasync", "write_journal", "sync", [0, 1])
THREADS = [
    Planted("ThreadImbalance", "omp parallel", "sweep", "sweep", [0],
            Cause("refine", [0], "refine")),
    Planted("LockContention", "omp critical", "gather", "critical", [0],
            Cause("merge", [0], "merge")),
    Planted("SerialSection", None, "renumber", "serial", [0]),
]
SIZES = ("234", "423", "342")

CASES = [
    *(Case(f"ranks-{sizes}", [job("mixed_ranks.c", sizes, HALO, BARRIER, FENCE)], has_twin=False,
           long=sizes != SIZES[0]) for sizes in SIZES),
    Case("files", [job("mixed_ranks.c", "324 files", HALO, BARRIER, SYNC)], has_twin=False,
         long=True),
    *(Case(f"threads-{sizes}",
           [built(alone("mixed_threads.c", sizes, *THREADS), "-O2", "-g", "-fopenmp")],
           has_twin=False, long=sizes != SIZES[0]) for sizes in SIZES),
]
