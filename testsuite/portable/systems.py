"""Other systems than this one, and the programs of test_unchanged.py as built for each."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

import harness
from harness import Result, Word

PORTABLE = harness.BUILD / "portable"
PROGRAMS = harness.ROOT / "testsuite" / "system" / "programs"
#: The bytes that a wrapper may add to the program's stack.
WRAPPER_FRAMES = 512
WAYS = ["search", "watch", "prolog"]


@dataclass(frozen=True)
class System:
    compiler: str
    flags: tuple[str, ...]
    #: What links a program to an MPI with MPICH's ABI.
    mpi: tuple[str, ...]

    def program(self, source: str, *flags: Word, mpi: bool = False) -> Path:
        headers = harness.must_run(["pkg-config", "--cflags", "mpich"]).split()
        return harness.compile_program(
            PROGRAMS / source, ["-O2", "-g", *headers, *flags, *self.flags, "-pthread", "-ldl",
                                *(["-Wl,--no-as-needed", *self.mpi] if mpi else [])],
            False, self.compiler)

    def library(self, source: str, *flags: Word, mpi: bool = False) -> Path:
        return self.program(source, "-shared", "-fPIC", *flags, mpi=mpi)

    def reloads(self, *libraries: Word) -> list[Word]:
        return [self.program("reloads.c"), *libraries]

    def kernels(self, source: str, flag: str) -> list[Path]:
        return [self.library(source, flag, f"-DFACTOR={factor}") for factor in (1, 2, 3)]

    def coroutine(self, scenario: str) -> list[Word]:
        return [self.program("coroutine_loop.c", "-Wl,-z,now"), scenario]


#: For each scenario, its command, and what that must print.
UNCHANGED: dict[str, tuple[Callable[[System], Sequence[Word]], str]] = {
    "openmp-library-unloaded": (lambda on: on.reloads(
        "keep", "libgomp.so.1", *on.kernels("reloaded_openmp.c", "-fopenmp")), "100 200 300"),
    "openmp-runtime-unloaded": (lambda on: ["env", "OMP_NUM_THREADS=1", *on.reloads(
        *on.kernels("reloaded_openmp.c", "-fopenmp"))], "100 200 300"),
    "own-mpi-unloaded": (lambda on: on.reloads(*on.kernels("reloaded_mpi.c", "-DSERIAL")),
                         "100 200 300"),
    "two-mpis": (lambda on: on.reloads(
        "keep", on.kernels("reloaded_mpi.c", "-DSERIAL")[0],
        "keep", on.library("reloaded_mpi.c", "-DFACTOR=2", mpi=True)), "100 200 100 200"),
    "program-asks": (lambda on: [on.program("optional_libraries.c")], "MPI_Init 0 0"),
    "library-asks": (lambda on: [on.program(
        "reloads.c", "-Wl,--no-as-needed", on.library("optional_libraries.c"))], "MPI_Init 0 0"),
    "loaded-library-asks": (lambda on: on.reloads(on.library("optional_libraries.c")),
                            "MPI_Init 0 0"),
    "mpi-program-asks": (lambda on: [on.program("optional_libraries.c", mpi=True)], "MPI_Init 1 1"),
    "sanitizer": (lambda on: [on.program("sanitizer_options.c", "-fsanitize=address")],
                  "result 42"),
    "long-integers": (lambda on: [on.program("long_integers.c", on.library(
        "long_integers.c", "-DBINDING", mpi=True), mpi=True)], "errors 0 0 0"),
    "coroutine-calls": (lambda on: ["env", "LD_BIND_NOW=1", on.program(
        "coroutine_calls.c", "-fopenmp", "-Wl,-z,now", mpi=True)], "12040"),
}
#: The scenarios of coroutine_loop.c, and whether perf events are allowed.
COROUTINES = [("main", True), ("thread", True), ("main", False), ("tiny", False), ("ample", False)]


def measuring(way: str, build: Path, spool: Path) -> list[Word]:
    """Goes before a command."""
    if way == "prolog":
        return ["env", f"LD_PRELOAD={build}/lib/sounder/libsounder-probe.so",
                f"SOUNDER_SPOOL={spool}"]
    return [build / "bin" / "sounder", way, "--"]


def added_depths(plain: Result, measured: Result) -> list[int]:
    before, after = (dict(re.findall(r"(?m)^depth (\w+) (\d+)$", result.stderr))
                     for result in (plain, measured))
    assert before.keys() == after.keys()
    return [int(after[name]) - int(before[name]) for name in before]


def assert_unchanged(plain: Result, measured: Result, wanted: str) -> None:
    assert plain.status == 0 and wanted in plain.stdout, plain
    assert (measured.status, measured.stdout) == (0, plain.stdout), f"{plain}\n{measured}"
    assert "cannot be preloaded" not in measured.stderr
    assert max(added_depths(plain, measured), default=0) <= WRAPPER_FRAMES, measured.stderr


def assert_coroutine_sampled(plain: Result, searched: Result, scenario: str) -> None:
    assert_unchanged(plain, searched, "bytes changed")
    assert added_depths(plain, searched) == [0]
    assert scenario == "tiny" or "divide" in searched.stderr, searched.stderr


def assert_late_sender(result: Result, cause: str) -> Any:
    """Rank 1 has waited for that function of rank 0's, as long as the program has printed."""
    assert result.status == 0, result.stderr
    waited = sum(map(float, re.findall(r"(?m)^ *waited +(\S+) *$", result.stdout)))
    harness.check_loss(waited, result)
    found = harness.findings(result, "LateSender")
    assert len(found) == 1, result.stderr
    assert abs(found[0]["seconds"] - waited) <= 0.1 * waited, f"{waited}\n{result.stderr}"
    assert found[0]["ranks"] == [1]
    assert (found[0]["cause"]["function"], found[0]["cause"]["ranks"]) == (cause, [0])
    return found[0]
