"""Searches a case, and sets what was found beside what its stopwatches saw."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Optional

import harness
from planting import Case, Job, Judge, Planted
from stopwatch import Stopwatch

PROGRAMS = Path(__file__).parent / "programs"

#: How far a figure may be from the stopwatch's, and an estimate from the twin's saving.
TOLERANCE = 0.10
FACTOR = 2
#: What a figure that noise made may exceed that by, as a share of the core time.
NOISE_MARGIN = 0.01


def build(job: Job) -> Path:
    module = [PROGRAMS / "stopwatch.f90"] if job.source.endswith("90") else []
    return harness.compile_program([PROGRAMS / "stopwatch.c", *module, PROGRAMS / job.source],
                                   job.flags, job.mpi and job.library, job.compiler)


def start(job: Job, mode: str, folder: Path, cluster: Optional[harness.Cluster]) -> list[str]:
    program = harness.words([*job.prefix, build(job), mode, *job.style.split()])
    if not job.mpi:
        return ["env", "-C", str(folder), *program]
    if not cluster:
        return harness.mpirun(job.ranks, *job.launch, *program, wdir=folder, mpi=job.library)
    # The nodes' monotonic clocks differ, so the stopwatch is right only if this variable arrives.
    return cluster.mpirun(job.ranks, *job.launch, *program, wdir=folder,
                          env={"STOPWATCH_REALTIME": "1"})


def command_of(jobs: list[Job], mode: str, folder: Path,
               cluster: Optional[harness.Cluster]) -> list[str]:
    """The command that runs the jobs, each in the folder with its step's number."""
    commands = []
    for step, job in enumerate(jobs, 1):
        (folder / str(step)).mkdir()
        commands.append(start(job, mode, folder / str(step), cluster))
    if len(commands) == 1:
        return commands[0]
    script = folder / "job.sh"
    script.write_text("\n".join(["#!/bin/sh", "set -e", *map(shlex.join, commands), ""]))
    script.chmod(0o755)
    return [str(script)]


def is_place(place: Any, job: Job, function: Optional[str], marker: str) -> bool:
    """Whether a place is the marked one, in as much detail as the build can give."""
    if "-s" in job.flags or function is None:
        return [(place or {}).get(key) for key in ("function", "file", "line")] == [None] * 3
    # A C++ name may have its parameters, and a Fortran name its module.
    if not re.fullmatch(rf"(\w+::)?{function}(\(.*\))?", place["function"] or ""):
        return False
    if "-g" not in job.flags:
        return place["line"] is None
    return (Path(place["file"] or "").name == job.source
            and place["line"] in harness.marked_lines(PROGRAMS / job.source, marker))


@dataclass
class Trial:
    """One search of a case or of its twin."""

    case: Case
    jobs: list[Job]
    result: harness.Result
    watches: list[Stopwatch]
    #: Of a planted case that is judged by what its twin saves.
    twin: Optional["Trial"] = None

    def each_planted(self) -> Iterator[tuple[int, Job, Planted]]:
        for step, (job, original) in enumerate(zip(self.jobs, self.case.jobs), 1):
            for planted in original.planted:
                yield step, job, planted

    def findings_at(self, step: int, planted: Planted) -> list[Any]:
        places = [(planted.function, planted.marker), *filter(None, [planted.caller])]
        return [finding for finding in harness.findings(self.result, planted.name)
                if finding["step"] == step
                and re.fullmatch(planted.call or "", finding["where"]["call"] or "")
                and any(is_place(finding["where"], self.jobs[step - 1], *at) for at in places)]

    def judge_of(self, name: str) -> Judge:
        return next((planted.judge for _, _, planted in self.each_planted()
                     if planted.name == name), Judge.STOPWATCH)

    def lost(self, name: str, step: Optional[int] = None, marker: Optional[str] = None) -> float:
        """What a property has cost. A twin has nothing to save."""
        seconds = sum(watch.seconds(name, marker) for number, watch in enumerate(self.watches, 1)
                      if step in (None, number))
        if self.judge_of(name) is not Judge.SAVING:
            return seconds
        if not self.twin:
            return 0
        return seconds - sum(watch.seconds(name, marker)
                             for number, watch in enumerate(self.twin.watches, 1)
                             if step in (None, number))

    def allowance(self, name: str, seconds: float) -> float:
        factor = FACTOR if self.judge_of(name) is Judge.SAVING else 1 + TOLERANCE
        return seconds * factor + NOISE_MARGIN * float(self.result.json["run"]["core_seconds"])

    def false_alarms(self, planted: bool) -> list[str]:
        """The problems that are reported as larger than the stopwatch saw them."""
        alarms = []
        for name in {found["property"] for found in harness.findings(self.result, kind="problem")}:
            total = self.result.json["totals"].get(name)
            if name in self.case.untimed_problems():
                continue
            if total is None:
                true = planted and self.judge_of(name) is Judge.UNTIMED
            else:
                listed = sum(found["seconds"] for found in harness.findings(self.result, name))
                true = max(listed, total) <= self.allowance(name, self.lost(name))
            if not true:
                alarms.append(name)
        return sorted(alarms)


def needs_twin(case: Case) -> bool:
    return any(planted.judge is Judge.SAVING for job in case.jobs for planted in job.planted)


def search(case: Case, mode: str, cluster: Optional[harness.Cluster] = None,
           strength: float = 1) -> Trial:
    """Searches a case, checks that it ran as it would alone, and reads its stopwatches."""
    folder = harness.fresh_folder()
    jobs = [job.twin or job if mode == "twin" else job for job in case.jobs]
    options = ["--overhead", "0"] if case.census_only else []
    prefix = cluster.prefix if cluster else harness.confinement(jobs[0].library)
    result = harness.search(command_of(jobs, mode, folder, cluster), *options, cwd=folder,
                            env={"PLANTED_STRENGTH": str(strength)}, prefix=prefix)
    assert (result.status, result.stdout) == (0, "done\n" * len(jobs)), result.stderr
    run = result.json["run"]
    assert (run["complete"], run["steps"]) == (True, len(jobs)), result.stderr
    assert run["nodes"] == (2 if case.two_nodes else 1)
    assert len(jobs) > 1 or run["ranks"] == jobs[0].ranks
    return Trial(case, jobs, result,
                 [Stopwatch(folder / str(step), job.ranks) for step, job in enumerate(jobs, 1)])
