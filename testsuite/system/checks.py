"""What the system tests share: their programs, and the comparison of a search with a plain run."""

import contextlib
import functools
import json
import re
import time
from pathlib import Path
from typing import Any, Callable, Optional, Sequence, TypeVar

import harness
from harness import Result, Variables, Word

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = harness.ROOT / "examples"

#: How much a search may add to a rank's peak memory.
MEMORY_LIMIT_KIB = 32 * 1024
WAITS = ("LateSender", "LateReceiver", "WaitAtBarrier", "WaitAtCollective", "WaitAtFinalize",
         "LateRoot", "EarlyReduce", "EarlyScan")

T = TypeVar("T")


def program(name: str, *flags: Word, mpi: bool = True) -> Path:
    return harness.compile_program(PROGRAMS / name, ("-O2", "-g", *flags), mpi)


def library(name: str, mpi: bool = False) -> Path:
    return program(name, "-shared", "-fPIC", mpi=mpi)


def serial() -> Path:
    return program("serial.c", mpi=False)


@functools.cache
def without_perf() -> list[Word]:
    """Put before a command, forbids perf_event_open to all that it starts."""
    return [program("forbid_perf.c", mpi=False)]


def eventually(condition: Callable[[], Optional[T]], what: str, limit: float = 30) -> T:
    """Polls until the condition returns something true, and returns that."""
    deadline = time.monotonic() + limit
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{what}: not within {limit} s"
        time.sleep(0.05)
    return value


def with_json(*arguments: Word, cwd: Optional[Path] = None) -> Result:
    """Runs a command of Sounder's that takes --json. It must succeed."""
    report = harness.fresh_folder() / "run.json"
    result = harness.sounder(*arguments, "--json", report, cwd=cwd)
    assert result.status == 0, result.stderr
    result.json = json.loads(report.read_text())
    return result


def report_of(result: Result) -> Any:
    assert result.json is not None, f"the search wrote no JSON:\n{result.stderr}"
    return result.json


def figures(result: Result, name: str) -> list[Any]:
    return [figure for figure in report_of(result)["figures"] if figure["name"] == name]


def tally(output: str) -> dict[tuple[int, int], tuple[int, int]]:
    """A program's own count and bytes for each sender and receiver, summed over its steps."""
    sums: dict[tuple[int, int], tuple[int, int]] = {}
    for row in re.findall(r"^sent (\d+) (\d+) (\d+) (\d+)$", output, re.MULTILINE):
        sender, receiver, count, size = map(int, row)
        before = sums.get((sender, receiver), (0, 0))
        sums[sender, receiver] = (before[0] + count, before[1] + size)
    return sums


def peak_kib(result: Result) -> int:
    peaks = re.findall(r"^peak (\d+)$", result.stderr, re.MULTILINE)
    assert peaks, f"the program did not print its memory:\n{result.stderr}"
    return max(map(int, peaks))


def says_all_is_well(text: str) -> bool:
    return "No problem found" in text


def assert_exact_messages(result: Result) -> None:
    rows = report_of(result)["messages"]
    counted = {(row["from"], row["to"]): (row["count"], row["bytes"]) for row in rows}
    assert len(counted) == len(rows), f"a pair of ranks has several rows: {rows}"
    assert counted == tally(result.stdout), f"counted {counted}, sent {tally(result.stdout)}"


def assert_no_invented_waits(result: Result) -> None:
    """The waits do not overlap, so together they fit in the time in MPI, and that in the run."""
    totals, run = report_of(result)["totals"], result.json["run"]
    waits = [totals.get(name) or 0 for name in WAITS]
    assert min(waits) >= 0, f"a negative wait: {totals}"
    assert sum(waits) <= 1.01 * totals["MpiTime"] + 1e-4, f"more waiting than MPI: {totals}"
    assert totals["MpiTime"] <= 1.01 * run["core_seconds"], f"{totals} in {run}"


def assert_memory_bounded(plain: Result, searched: Result) -> None:
    growth = peak_kib(searched) - peak_kib(plain)
    assert growth <= MEMORY_LIMIT_KIB, f"a rank's memory grew by {growth} KiB"


def assert_hot_spot(result: Result) -> None:
    """The hot spots of serial.c."""
    functions = [spot["where"]["function"] for spot in harness.findings(result, "HotSpot")]
    assert functions[:2] == ["heavy_work", "light_work"], f"{functions}\n{result.stderr}"


def assert_explains_experiments(result: Result, finding: Any, folder: Path) -> None:
    """`explain` lists each kind of experiment behind a finding, with why it was planned."""
    text = " ".join(harness.must_run([harness.SOUNDER, "explain", finding["id"]], folder).split())
    used = [one for one in result.json["experiments"] if one["id"] in finding["experiments"]]
    assert {one["launch"] for one in used} == {1}, used
    explained = {one["purpose"] for one in result.json["experiments"]
                 if one["reason"] and one["reason"] in text}
    assert explained >= {one["purpose"] for one in used} > {"census"}, f"{used}\n{text}"


def run_both(command: Sequence[Word], *options: Word, status: int = 0, env: Variables = None,
             prefix: Sequence[Word] = ()) -> tuple[Result, Result]:
    """Runs a command plainly and searched. Both must end with `status` and print the same."""
    plain = harness.run([*prefix, *command], env=env)
    assert plain.status == status, f"the plain run ended with {plain.status}:\n{plain.stderr}"
    searched = harness.search(command, *options, env=env, prefix=prefix)
    assert searched.status == status, f"the search ended with {searched.status}:\n{searched.stderr}"
    assert searched.stdout == plain.stdout, f"printed {searched.stdout!r}, not {plain.stdout!r}"
    return plain, searched


def search_faithfully(command: Sequence[Word], *options: Word, env: Variables = None,
                      prefix: Sequence[Word] = ()) -> Result:
    """Searches a program that uses tally.h, and checks all that must hold for any such program."""
    plain, searched = run_both(command, *options, env=env, prefix=prefix)
    assert_exact_messages(searched)
    assert_no_invented_waits(searched)
    assert_memory_bounded(plain, searched)
    assert searched.json["run"]["complete"], f"not complete:\n{searched.stderr}"
    return searched


def processes_with(variable: str, value: str) -> dict[int, str]:
    """The names, by id, of the living processes that have this in their environment."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{variable}={value}".encode() in (process / "environ").read_bytes().split(b"\0"):
                found[int(process.name)] = (process / "comm").read_text().strip()
    return found


def paced(*arguments: Word) -> list[Word]:
    return [program("paced.c"), *arguments]


def check_waited(result: Result, output: Optional[str] = None) -> float:
    """What a searched program says that it has waited, which must be enough to be reported."""
    seconds = waited(result.stdout + result.stderr if output is None else output)
    harness.check_loss(seconds, result)
    return seconds


def waited(output: str) -> float:
    """What the ranks of a program such as `paced` have lost by their own stopwatches."""
    return sum(map(float, re.findall(r"(?m)^waited (\S+)$", output)))
