"""Compares the simulated caches with Cachegrind's, and the predicted gains with the real ones."""

import contextlib
import sqlite3
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import harness

KERNELS: dict[str, list[harness.Word]] = {
    "triad": [500], "stencil": [400], "transpose": [150], "gather": [150], "multiply": [2, 512]}
FIXES = {"divides": "no divide", "sum": "no reduction", "pitch": "all data in L1"}
GRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64",
         "--LL=1048576,16,64",
         "--cachegrind-out-file=counts"]


def timed(command: Sequence[harness.Word], folder: Path) -> float:
    start = time.monotonic()
    assert harness.run(command, folder, timeout=600).status == 0
    return time.monotonic() - start


def ask(folder: Path, query: str) -> list[float]:
    with contextlib.closing(sqlite3.connect(folder / "sounder.db")) as db:
        return list(db.execute(query).fetchone())


def ground(folder: Path, function: str) -> tuple[float, float]:
    """A function's data accesses and first-level misses, from Cachegrind's file."""
    events: list[str] = []
    sums: dict[str, int] = {}
    inside = False
    for line in (folder / "counts").read_text().splitlines():
        events = line.split()[1:] if line.startswith("events:") else events
        inside = line == f"fn={function}" if line.startswith("fn=") else inside
        for event, count in zip(events, line.split()[1:] if inside and line[0].isdigit() else []):
            sums[event] = sums.get(event, 0) + int(count)
    return sums["Dr"] + sums["Dw"], sums["D1mr"] + sums["D1mw"]


def print_caches() -> None:
    program = harness.compile_program(harness.ROOT / "testsuite/programs/loops.c",
                                      ["-O2", "-g", "-lm"], False)
    print("First-level misses over Cachegrind's: per access, and scaled to the run; the time added")
    for kernel, arguments in KERNELS.items():
        folder = harness.fresh_folder()
        command: list[harness.Word] = [program, kernel, *arguments]
        plain = timed(command, folder)
        theirs = timed([*GRIND, *command], folder) - plain
        ours = timed([harness.SOUNDER, "search", "--strategy", "cache", "--lab", "2s", "--caches",
                      "32K:8,1M:16", "--", *command], folder) - plain
        accesses, misses = ground(folder, kernel)
        missed, hit = ask(folder, "SELECT sum(cold_misses + capacity_misses + conflict_misses), "
                          f"sum(hits) FROM Access WHERE function = '{kernel}'")
        each = missed / (missed + hit) / (misses / accesses)
        print(f"{kernel:10} {each:.3f} {missed / misses:.2f}  {ours:.2f} s against {theirs:.1f} s")


def print_gains() -> None:
    print("The share of the time that is saved: predicted, and by the fix (median of five pairs)")
    for flags in (["-O2"], ["-O3", "-march=native"]):
        program = harness.compile_program(harness.ROOT / "examples/loops/kernels.c",
                                          [*flags, "-g", "-fopenmp-simd", "-pthread"], False)
        for kernel, variant in FIXES.items():
            folder = harness.fresh_folder()
            harness.search([program, kernel, 0.6], "--lab", "2s", cwd=folder)
            [ratio] = ask(folder, f"SELECT ratio FROM study_variants WHERE name = '{variant}'")
            pairs = [[float(harness.must_run([program, name, 0.05]).split()[0])
                      for name in (kernel, kernel + "_fixed")] for _ in range(5)]
            real = statistics.median(1 - fixed / slow for slow, fixed in pairs)
            print(f"{kernel:8} {flags[0]} {1 - ratio:.2f} {real:.2f}")


if __name__ == "__main__":
    print_gains()
    print_caches()
