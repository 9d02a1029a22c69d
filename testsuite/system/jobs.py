"""A search that a test watches and disturbs while it runs."""

import contextlib
import json
import os
import subprocess
from pathlib import Path
from typing import Any, Iterator, Sequence

import harness
from checks import eventually, processes_with, program
from harness import Result, Word

#: Marks a job's processes. The agent is no descendant of the search, but inherits its environment.
MARK = "SYSTEM_TEST_JOB"
OPEN_MPI_FILES = ("vader_segment.", "open_mpi.")


def shared_memory() -> set[str]:
    return {name for name in os.listdir("/dev/shm") if not name.startswith(OPEN_MPI_FILES)}


def uneven(seconds: float = 45) -> list[str]:
    """A job with a late sender that lasts until Job.stop, or for this long."""
    return harness.mpirun(2, program("uneven.c"), seconds, limit=int(seconds) + 30)


class Job:
    def __init__(self, folder: Path, process: "subprocess.Popen[str]", before: set[str]) -> None:
        self.folder = folder
        self.process = process
        self.shared_before = before

    def processes(self) -> dict[int, str]:
        return processes_with(MARK, str(self.folder))

    def named(self, name: str) -> list[int]:
        """Waits for the job's processes of this name."""
        return eventually(lambda: [pid for pid, own in self.processes().items() if own == name],
                          f"a process named {name}")

    def report(self) -> Any:
        """What `sounder report` makes of the database now, or None."""
        result = harness.sounder("report", "--format", "json", cwd=self.folder)
        return json.loads(result.stdout) if result.status == 0 else None

    def late_sender(self) -> Any:
        """The stored finding of `uneven`, once it has its cause; else None."""
        for finding in (self.report() or {"findings": []})["findings"]:
            cause = finding["cause"] or {}
            if finding["property"] == "LateSender" and cause.get("function") == "heavy_work":
                return finding
        return None

    def await_finding(self) -> Any:
        return eventually(self.late_sender, "the late sender and its cause in the database")

    def stop(self) -> Result:
        """Asks the program to end, and waits for that."""
        (self.folder / "stop").touch()
        return harness.finish(self.process, timeout=30)

    def assert_nothing_left(self) -> None:
        with contextlib.suppress(AssertionError):
            eventually(lambda: not self.processes(), "the end of the job's processes")
        assert not self.processes(), f"left running: {self.processes()}"
        left = shared_memory() - self.shared_before
        assert not left, f"left in /dev/shm: {left}"


@contextlib.contextmanager
def searching(command: Sequence[Word], prefix: Sequence[Word] = (),
              options: Sequence[Word] = ()) -> Iterator[Job]:
    """Starts a search as the leader of a process group, and kills what is left on leaving."""
    folder = harness.fresh_folder()
    # A killed Open MPI leaves its own files behind; these settings put them in our folder.
    env = {MARK: str(folder), "OMPI_MCA_btl_vader_backing_directory": str(folder),
           "OMPI_MCA_orte_tmpdir_base": str(folder)}
    before = shared_memory()
    with harness.started([*prefix, harness.SOUNDER, "search", *options, "--", *command], folder,
                         env) as process:
        job = Job(folder, process, before)
        try:
            yield job
        finally:
            harness.kill(list(job.processes()))
