"""Searches each case of the catalogue, and its twin, and holds the report to their stopwatches."""

import re
import shlex
from pathlib import Path

import pytest

import harness
from catalogue import CASES
from stopwatch import Stopwatch

PROGRAMS = Path(__file__).parent / "programs"

#: How far a figure may be from the stopwatch's.
TOLERANCE = 0.10
#: What a figure that noise made may exceed that by, as a share of the core time.
NOISE_MARGIN = 0.01
#: A rank is named from 20% of the worst one's loss, so the stopwatch must have seen nearly that.
NAMED_RANK = 0.15
OBSERVATIONS = {"HotSpot"}
ALL_CLEAR = re.compile(r"nothing (is )?wrong|no problems?\b", re.IGNORECASE)


def build(job):
    module = [PROGRAMS / "stopwatch.f90"] if job.source.endswith("90") else []
    return harness.compile_program([PROGRAMS / "stopwatch.c", *module, PROGRAMS / job.source],
                                   job.flags)


def command_of(case, mode, folder, cluster):
    """The command that runs the case's jobs, each in the folder with its step's number."""
    commands = []
    for step, job in enumerate(case.jobs, 1):
        (folder / str(step)).mkdir()
        program = ["--wdir", folder / str(step), build(job), mode, *job.style.split()]
        # The nodes' monotonic clocks differ, so the stopwatch is right only if this -x arrives.
        commands.append(cluster.mpirun(job.ranks, "-x", "STOPWATCH_REALTIME=1", *program)
                        if cluster else harness.mpirun(job.ranks, *program))
    if len(commands) == 1:
        return commands[0]
    script = folder / "job.sh"
    script.write_text("\n".join(["#!/bin/sh", "set -e", *map(shlex.join, commands), ""]))
    script.chmod(0o755)
    return [script]


def read_stopwatches(case, folder):
    return [Stopwatch(folder / str(step), job.ranks) for step, job in enumerate(case.jobs, 1)]


def search(case, mode, request, folder):
    """Searches a case, checks that it ran as it would alone, and reads its stopwatches."""
    cluster = request.getfixturevalue("cluster") if case.two_nodes else None
    options = ["--overhead", "0"] if case.census_only else []
    result = (cluster or harness).search(command_of(case, mode, folder, cluster), *options,
                                         cwd=folder)
    print(result.stderr)
    assert (result.status, result.stdout) == (0, "done\n" * len(case.jobs))
    run = result.json["run"]
    assert (run["complete"], run["steps"]) == (True, len(case.jobs))
    assert run["nodes"] == (2 if case.two_nodes else 1)
    if len(case.jobs) == 1:
        assert run["ranks"] == case.jobs[0].ranks
    return result, read_stopwatches(case, folder)


def seen(watches, name):
    return sum(watch.seconds(name) for watch in watches)


def allowance(seconds, result):
    return seconds * (1 + TOLERANCE) + NOISE_MARGIN * result.json["run"]["core_seconds"]


def is_place(place, job, function, marker):
    """Whether a place is the marked one, in as much detail as the build can give."""
    if "-s" in job.flags:
        return (place["function"], place["file"], place["line"]) == (None, None, None)
    # A C++ name may have its parameters, and a Fortran name its module.
    if not re.fullmatch(rf"(\w+::)?{function}(\(.*\))?", place["function"] or ""):
        return False
    if "-g" not in job.flags:
        return place["line"] is None
    return (Path(place["file"] or "").name == job.source
            and place["line"] in harness.marked_lines(PROGRAMS / job.source, marker))


def findings_at(result, step, job, planted):
    places = [(planted.function, planted.marker), *filter(None, [planted.caller])]
    return [finding for finding in harness.findings(result, planted.name)
            if finding["step"] == step and finding["where"].get("call") == planted.call
            and any(is_place(finding["where"], job, *place) for place in places)]


def check_ranks(finding, planted, watch):
    """The planted ranks must be named. Returns those that noise has made wait as well."""
    lost = watch.by_rank(planted.name, planted.marker)
    noisy = {rank for rank, seconds in lost.items()
             if seconds >= NAMED_RANK * max(lost.values())} - set(planted.ranks)
    assert sorted(set(finding["ranks"]) - noisy) == planted.ranks
    return noisy


def check_cause(cause, job, planted, noisy):
    assert cause is not None, f"{planted.name} has no cause"
    assert is_place(cause, job, planted.cause.function, planted.cause.marker), cause
    if noisy:
        assert set(cause["ranks"]) >= set(planted.cause.ranks)
    else:
        assert cause["ranks"] == planted.cause.ranks


def check_finding(result, step, job, planted, watch):
    seconds = watch.seconds(planted.name, planted.marker)
    print(f"stopwatch: {planted.name}", dict(watch.by_rank(planted.name, planted.marker)))
    matches = findings_at(result, step, job, planted)
    assert len(matches) == 1, f"wanted one {planted} in {harness.findings(result, planted.name)}"
    finding = matches[0]
    assert finding["kind"] == ("observation" if planted.name in OBSERVATIONS else "problem")
    assert finding["where"]["object"].endswith(Path(job.source).stem)
    assert finding["seconds"] == pytest.approx(seconds, rel=TOLERANCE)
    assert finding["severity"] == pytest.approx(
        finding["seconds"] / result.json["run"]["core_seconds"], rel=0.02)
    noisy = check_ranks(finding, planted, watch)
    if planted.cause:
        check_cause(finding["cause"], job, planted, noisy)


def check_top_problem(result, watches, planted):
    """The report leads with what was planted, or with something that really cost as much: the
    property that it refines, one that refines it, or noise."""
    top = harness.findings(result, kind="problem")[0]["property"]
    least = min(seen(watches, name) for name in planted)
    assert top in planted or seen(watches, top) >= least * (1 - TOLERANCE), f"{top} is on top"


def check_nothing_invented(case, result, watches):
    """No problem is larger than the stopwatch saw, and the text agrees that there are some."""
    problems = harness.findings(result, kind="problem")
    for name in {finding["property"] for finding in problems}:
        assert (name == "LoadImbalance") <= case.census_only, "the waits replace LoadImbalance"
        listed = sum(finding["seconds"] for finding in harness.findings(result, name))
        reported = max(listed, result.json["totals"][name])
        assert reported <= allowance(seen(watches, name), result), f"{name} is exaggerated"
    assert bool(ALL_CLEAR.search(result.stderr)) == (not problems)


def each_planted(case, watches):
    for step, (job, watch) in enumerate(zip(case.jobs, watches), 1):
        for planted in job.planted:
            yield step, job, planted, watch


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_planted(case, request, tmp_path):
    result, watches = search(case, "planted", request, tmp_path)
    names = set()
    for step, job, planted, watch in each_planted(case, watches):
        check_finding(result, step, job, planted, watch)
        names.add(planted.name)
        if "-g" not in job.flags:
            assert re.search(r"(?<![\w-])-g\b", result.stderr), "it must say how to get lines"
    for name in names:
        assert result.json["totals"][name] == pytest.approx(seen(watches, name), rel=TOLERANCE)
    if names - OBSERVATIONS:
        check_top_problem(result, watches, names - OBSERVATIONS)
    check_nothing_invented(case, result, watches)


@pytest.mark.parametrize("case", [case for case in CASES if case.has_twin],
                         ids=lambda case: case.name)
def test_twin(case, request, tmp_path):
    result, watches = search(case, "twin", request, tmp_path)
    check_nothing_invented(case, result, watches)
    for step, job, planted, watch in each_planted(case, watches):
        for finding in findings_at(result, step, job, planted):
            assert finding["seconds"] <= allowance(watch.seconds(planted.name, planted.marker),
                                                   result)


def test_every_mpi_property_is_planted():
    library = (harness.ROOT / "asl" / "library" / "mpi.asl").read_text()
    problems = set(re.findall(r"^PROPERTY (\w+)", library, re.MULTILINE))
    planted = {planted.name for case in CASES if case.has_twin
               for job in case.jobs for planted in job.planted}
    assert problems and problems <= planted
