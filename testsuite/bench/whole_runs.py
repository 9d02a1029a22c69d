"""Measures what a search without loop experiments costs real applications, in two ways: by its own
account, and by the stopwatch in interleaved pairs."""

import argparse
import math
import shutil
import statistics
import time
from pathlib import Path
from typing import Callable, Iterator

import applications
import harness


def commands(folder: Path, scale: int) -> Iterator[tuple[str, list[str]]]:
    if shutil.which("lmp"):
        yield "LAMMPS", applications.lammps("in.melt", f"run {220 * scale}")
        yield "500 atoms", applications.lammps("in.melt", f"run {11000 * scale}", cells=5)
    if shutil.which("gmx_mpi"):
        applications.prepare_water(folder)
        yield "GROMACS", harness.mpirun(
            2, *f"gmx_mpi mdrun -s water.tpr -ntomp 1 -nsteps {450 * scale} -nobackup".split())
    if applications.HPCC_INPUT.exists():
        applications.prepare_hpcc(folder, round(1500 * scale ** 0.4))
        yield "hpcc", harness.mpirun(2, "hpcc")


def timed(start: Callable[[], harness.Result]) -> tuple[float, harness.Result]:
    before = time.monotonic()
    result = start()
    assert result.status == 0, result.stderr
    return time.monotonic() - before, result


def median_interval(values: list[float]) -> tuple[float, float]:
    """Holds the true median with a confidence of 95%, by the sign test, from six values on."""
    ordered, count = sorted(values), len(values)
    outside = 0
    while sum(math.comb(count, k) for k in range(outside + 2)) <= 0.025 * 2 ** count:
        outside += 1
    return ordered[outside], ordered[-1 - outside]


def print_row(name: str, command: list[str], folder: Path, pairs: int) -> None:
    plain, ratios, added, shares, around = [], [], [], [], []
    starts = {"plain": lambda: harness.run(command, folder),
              "search": lambda: harness.search(command, "--lab", "0", cwd=folder)}
    for pair in range(pairs):
        runs = {kind: timed(starts[kind]) for kind in sorted(starts, reverse=pair % 2 == 1)}
        whole, run = runs["search"][0], runs["search"][1].json["run"]
        plain.append(runs["plain"][0])
        ratios.append(run["wall_seconds"] / plain[-1])
        added.append(whole - plain[-1])
        shares.append(run["overhead_seconds"] / run["core_seconds"])
        around.append(whole - run["wall_seconds"])
    low, high = median_interval(ratios)
    median = statistics.median
    print(f"{name:10}{median(plain):8.2f}{median(shares):9.2%}{median(ratios):8.3f}"
          f"{low:8.3f} to {high:.3f}{median(around):18.3f}{median(added):9.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=30)
    options = parser.parse_args()
    print(f"Two ranks, medians of {options.pairs} pairs; applications that are not installed are "
          "left out")
    print(f"{'':10}{'Plain s':>8}{'Account':>9}{'Ratio':>8}{'95% interval':>17}"
          f"{'Before, after s':>18}{'Added s':>9}")
    folder = harness.fresh_folder()
    idle = harness.mpirun(2, harness.compile_program(Path(__file__).parent / "idle.c"))
    print_row("no work", idle, folder, options.pairs)
    for name, command in commands(folder, 1):
        print_row(name, command, folder, options.pairs)
    print("One longer run of each")
    for name, command in commands(folder, 6):
        run = harness.search(command, "--lab", "0", cwd=folder).json["run"]
        print(f"{name:10}{run['wall_seconds']:8.2f}"
              f"{run['overhead_seconds'] / run['core_seconds']:9.2%}", flush=True)


if __name__ == "__main__":
    main()
