"""Searches each case of the catalogues, and its twin, and holds the report to their stopwatches."""

import re
from pathlib import Path

import pytest

import harness
from planting import Judge, all_cases
from trial import FACTOR, TOLERANCE, is_place, needs_twin, search

#: A rank is named from 20% of the worst one's loss, so the stopwatch must have seen nearly that.
NAMED_RANK = 0.15
OBSERVATIONS = {"HotSpot", "IoTime"}
ALL_CLEAR = re.compile(r"nothing (is )?wrong|no problems?\b", re.IGNORECASE)
CASES = all_cases()


def cases(wanted):
    return [pytest.param(case, id=f"{topic}-{case.name}", marks=[pytest.mark.long] * case.long)
            for topic, listed in CASES.items() for case in listed if wanted(case)]


def try_case(case, mode, request):
    if obstacle := case.obstacle():
        pytest.skip(obstacle)
    trial = search(case, mode, request.getfixturevalue("cluster") if case.two_nodes else None)
    print(trial.result.stderr)
    return trial


def check_undisturbed(trial, planted):
    """Where other processes have taken the program's CPUs, that is no false alarm."""
    if "Oversubscription" in trial.false_alarms(planted):
        queued, whole = trial.lost("Queued"), trial.result.json["run"]["core_seconds"]
        harness.check_plant(queued < harness.REPORTED_SHARE / 2 * whole,
                            f"the program waited {queued:.3g} s of {whole:.3g} s for a CPU")


def check_plants(trial):
    check_undisturbed(trial, planted=True)
    for _, _, planted in trial.each_planted():
        if planted.judge is not Judge.UNTIMED:
            harness.check_loss(trial.lost(planted.name), trial.result, planted.name)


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


def check_seconds(found, lost, judge):
    if judge is Judge.UNTIMED:
        assert found is None
    elif judge is Judge.SAVING:
        assert lost / FACTOR <= found <= lost * FACTOR
    else:
        assert found == pytest.approx(lost, rel=TOLERANCE)


def check_finding(trial, step, job, planted):
    lost, watch = trial.lost(planted.name, step, planted.marker), trial.watches[step - 1]
    print(f"stopwatch: {planted.name} {lost}", dict(watch.by_rank(planted.name, planted.marker)))
    matches = trial.findings_at(step, planted)
    assert len(matches) == 1, \
        f"wanted one {planted} in {harness.findings(trial.result, planted.name)}"
    finding = matches[0]
    assert finding["kind"] == ("observation" if planted.name in OBSERVATIONS else "problem")
    if planted.function:
        assert finding["where"]["object"].endswith(Path(job.source).stem)
    check_seconds(finding["seconds"], lost, planted.judge)
    if planted.judge is not Judge.UNTIMED:
        assert finding["severity"] == pytest.approx(
            finding["seconds"] / trial.result.json["run"]["core_seconds"], rel=0.02)
    noisy = check_ranks(finding, planted, watch)
    if planted.cause:
        check_cause(finding["cause"], job, planted, noisy)


def check_top_problem(trial, planted):
    """The report leads with what was planted, or with something that really cost as much: the
    property that it refines, one that refines it, or noise."""
    top = harness.findings(trial.result, kind="problem")[0]["property"]
    least = min(trial.lost(name) for name in planted)
    assert (top in planted or top in trial.case.untimed_problems()
            or trial.lost(top) >= least * (1 - TOLERANCE)), f"{top} is on top"


def check_nothing_invented(trial, planted):
    """No problem is larger than the stopwatch saw, and the text agrees that there are some."""
    assert trial.false_alarms(planted) == []
    assert trial.case.census_only or not harness.findings(trial.result, "LoadImbalance"), \
        "the waits replace LoadImbalance"
    problems = harness.findings(trial.result, kind="problem")
    verdict = trial.result.json["verdict"]
    assert (verdict["kind"] == "problems") == bool(problems)
    assert bool(ALL_CLEAR.search(trial.result.stderr)) == (verdict["kind"] == "sound")


def check_twin(twin):
    check_undisturbed(twin, planted=False)
    check_nothing_invented(twin, planted=False)
    for step, _, planted in twin.each_planted():
        for finding in twin.findings_at(step, planted):
            assert finding["seconds"] <= twin.allowance(
                planted.name, twin.lost(planted.name, step, planted.marker))


@pytest.mark.parametrize("case", cases(lambda case: True))
@pytest.mark.timing
def test_planted(case, request):
    trial = try_case(case, "planted", request)
    if needs_twin(case):
        trial.twin = try_case(case, "twin", request)
        check_twin(trial.twin)
    check_plants(trial)
    names = set()
    for step, job, planted in trial.each_planted():
        check_finding(trial, step, job, planted)
        names.add(planted.name)
        if "-g" not in job.flags:
            assert re.search(r"(?<![\w-])-g\b", trial.result.stderr), "it must say how to get lines"
    for name in names:
        check_seconds(trial.result.json["totals"][name], trial.lost(name), trial.judge_of(name))
    if names - OBSERVATIONS:
        check_top_problem(trial, names - OBSERVATIONS)
    check_nothing_invented(trial, planted=True)


@pytest.mark.long_except("late-sender|barrier|hotter|sleeps|gcc-loop|mutex|io-sync|pinned-ranks")
@pytest.mark.parametrize("case", cases(lambda case: case.has_twin and not needs_twin(case)))
@pytest.mark.timing
def test_twin(case, request):
    check_twin(try_case(case, "twin", request))


def test_every_property_is_planted():
    """The counters' are tested on made-up evidence, and those that need several runs, several
    nodes, a job or the lab in testsuite/system."""
    library = "".join(path.read_text() for path in (harness.ROOT / "asl" / "library").glob("*.asl")
                      if path.stem not in ("counters", "history", "scaling", "nodes", "jobs",
                                           "loops"))
    problems = set(re.findall(r"^PROPERTY (\w+)", library, re.MULTILINE))
    planted = {planted.name for listed in CASES.values() for case in listed if case.has_twin
               for job in case.jobs for planted in job.planted}
    assert problems and problems <= planted
