"""Measures how Sounder's time and memory grow with call sites, run time and stored runs."""

import json
import re
import time
from typing import Callable

import harness

SITES = """#include <mpi.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, more = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (double end = MPI_Wtime() + atof(argv[1]); more;) {
        %s
        more = MPI_Wtime() < end;
        MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}"""
SITE = "for (volatile int i = 0; i < 30000 * rank; i++) {} MPI_Barrier(MPI_COMM_WORLD);\n"


def job(sites: int, seconds: float) -> list[str]:
    source = harness.fresh_folder() / "sites.c"
    source.write_text(SITES % (SITE * sites))
    return harness.mpirun(2, harness.compile_program(source, ["-g"]), seconds)


def cost_of(command: list[str], *options: harness.Word) -> tuple[float, float]:
    """The search's own account plus its time after the program's end, and the engine's peak MiB."""
    report = harness.fresh_folder() / "run.json"
    start, peak = time.monotonic(), 0
    with harness.started([harness.SOUNDER, "search", "--quiet", "--json", report, *options, "--",
                          *command]) as search:
        while search.poll() is None:
            with open(f"/proc/{search.pid}/status") as status:
                peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status.read()))])
            time.sleep(0.01)
    seconds, run = time.monotonic() - start, json.loads(report.read_text())["run"]
    return run["overhead_seconds"] + seconds - run["wall_seconds"], peak / 1024


def after_runs(count: int) -> tuple[float, float]:
    database, command = harness.fresh_folder() / "runs.db", job(20, 0)
    for _ in range(count):
        harness.search(command, "--db", database)
    return cost_of(job(20, 1), "--db", database)


def main() -> None:
    measures: list[tuple[str, int, Callable[[int], tuple[float, float]]]] = [
        ("call sites", 500, lambda sites: cost_of(job(sites, 4))),
        ("seconds", 4, lambda seconds: cost_of(job(20, seconds))),
        ("stored runs", 10, after_runs)]
    print(f"{'':20}{'Cost s':>8}{'Peak MiB':>10}")
    for name, size, measure in measures:
        for count in (size, 10 * size):
            seconds, memory = measure(count)
            print(f"{count:7} {name:12}{seconds:8.2f}{memory:10.0f}", flush=True)


if __name__ == "__main__":
    main()
