"""What a planted case is: which program is run how, and what a search must say about it."""

import enum
import importlib
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Optional

import harness

#: Where there are counters, any program may truly have these, and no stopwatch can time them.
COUNTERS = ("LowIpc", "CacheMisses", "InstructionCacheMisses", "TlbMisses", "BranchMisprediction")


class Judge(enum.Enum):
    """What a finding's seconds are held to."""

    STOPWATCH = "within 10% of what the program's stopwatch saw"
    SAVING = "within a factor of two of the claim less the twin's claim"
    UNTIMED = "they must be null"


@dataclass(frozen=True)
class Cause:
    function: str
    ranks: list[int]
    #: Marks the lines that may be blamed.
    marker: str = "cause"


@dataclass(frozen=True)
class Planted:
    """A finding that must be made."""

    name: str
    #: A regular expression, as MPI is free to block in any call of an epoch.
    call: Optional[str]
    #: None for a finding that has no place.
    function: Optional[str]
    #: Marks the line in the source, and the calls and claims in the stopwatch's record.
    marker: str
    ranks: list[int]
    cause: Optional[Cause] = None
    #: The function and marker of a caller that may stand in for a frame that is gone.
    caller: Optional[tuple[str, str]] = None
    judge: Judge = Judge.STOPWATCH


@dataclass(frozen=True)
class Job:
    """One start of a program."""

    source: str
    style: str
    planted: list[Planted]
    ranks: int = 2
    flags: tuple[str, ...] = ("-O2", "-g")
    #: Without MPI it is started directly, and `ranks` is 1.
    mpi: bool = True
    #: One of harness.MPIS.
    library: str = harness.DEFAULT_MPI
    #: Such as "clang", in place of GCC.
    compiler: Optional[str] = None
    #: Words before the program, on each rank: ("env", "OMP_NUM_THREADS=2") or ("taskset", "1").
    prefix: tuple[str, ...] = ()
    #: Options of the launcher's.
    launch: tuple[str, ...] = ()
    #: How the twin is built and started, if that differs.
    twin: Optional["Job"] = None


@dataclass(frozen=True)
class Case:
    name: str
    #: A script starts them one after another if there are several.
    jobs: list[Job]
    census_only: bool = False
    two_nodes: bool = False
    #: False where the twin would only repeat that of another case.
    has_twin: bool = True
    #: Problems that the program truly has as well, but that its stopwatch cannot time.
    also: tuple[str, ...] = ()
    #: Left out of `make test`, as it only varies a case that is in.
    long: bool = False

    def obstacle(self) -> Optional[str]:
        """Why it cannot be run here, or None."""
        reasons = [harness.mpi_obstacle(job.library) for job in self.jobs if job.mpi]
        reasons += [f"needs {job.compiler}" for job in self.jobs
                    if job.compiler and not shutil.which(job.compiler)]
        reasons += [harness.Cluster.obstacle()] if self.two_nodes else []
        return next(filter(None, reasons), None)

    def untimed_problems(self) -> tuple[str, ...]:
        """Waiting ranks of MPICH do not yield, so they hold others up where cores are short."""
        spinning = any(job.library in harness.LIKE_MPICH and job.ranks > harness.cores()
                       for job in self.jobs)
        planted = {planted.name for job in self.jobs for planted in job.planted}
        return (*self.also, *COUNTERS, *({"Oversubscription"} - planted if spinning else ()))


def job(source: str, style: str, *planted: Planted, ranks: int = 2) -> Job:
    return Job(source, style, list(planted), ranks)


def alone(source: str, style: str, *planted: Planted) -> Job:
    return Job(source, style, list(planted), ranks=1, mpi=False)


def built(original: Job, *flags: str) -> Job:
    return replace(original, flags=flags)


def all_cases() -> dict[str, list[Case]]:
    """The CASES of each catalogue_TOPIC.py, by topic."""
    return {path.stem.removeprefix("catalogue_"): importlib.import_module(path.stem).CASES
            for path in sorted(Path(__file__).parent.glob("catalogue_*.py"))}
