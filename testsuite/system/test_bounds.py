"""--start-after, --stop-after and MPI_Pcontrol leave parts of a run out of the search."""

import time
from pathlib import Path

import pytest

import harness
from checks import program

CENSUS = Path(__file__).parent / "census.asl"


def search_phases(lengths, *options, control=False):
    binary = program("phases.c")
    ends = [time.monotonic() + sum(lengths[:count]) for count in (1, 2, 3)]
    result = harness.search(harness.mpirun(2, binary, *ends, *["control"] * control), *options)
    print(result.stderr)
    assert result.status == 0
    return result


def assert_only_the_middle(result):
    harness.check_loss(float(result.stdout.split()[1]), result)
    top = harness.findings(result, kind="problem")[0]
    assert (top["property"], top["cause"]["function"]) == ("WaitAtBarrier", "inside")
    assert top["severity"] > 0.35
    assert "outside" not in {finding["where"]["function"] for finding in result.json["findings"]}
    assert result.json["totals"]["LateSender"] == 0
    assert result.json["run"]["complete"]
    assert any("left out the rest" in note for note in result.json["notes"])


@pytest.mark.timing
def test_options_bound_the_search():
    result = search_phases([0.5, 1.4, 0.2], "--start-after", "0.6s", "--stop-after", "1.3s")
    assert_only_the_middle(result)
    assert result.json["run"]["core_seconds"] == pytest.approx(2 * 0.7, abs=0.3)


@pytest.mark.timing
def test_pcontrol_bounds_the_search():
    result = search_phases([0.6, 0.8, 0.3], control=True)
    assert_only_the_middle(result)
    barrier = harness.findings(result, "MpiTime")[0]
    assert barrier["where"]["call"] == "MPI_Barrier"
    assert barrier["seconds"] == pytest.approx(float(result.stdout.split()[1]), rel=0.1)


@pytest.mark.timing
def test_calls_between_two_pauses_are_counted_exactly():
    result = search_phases([0.4, 0.3, 0.1], "--properties", CENSUS, control=True)
    harness.check_plant(int(result.stdout.split()[0]) > 0, "the start outlasted the middle phase")
    calls = {finding["where"]["call"]: int(finding["advice"].split()[0])
             for finding in harness.findings(result, "SiteCensus")}
    assert calls["MPI_Barrier"] == 2 * int(result.stdout.split()[0])
    assert "MPI_Recv" not in calls


def test_a_run_that_ends_before_the_start_is_not_called_healthy():
    result = search_phases([0.1, 0.1, 0.1], "--start-after", "10m")
    assert "Nothing was measured" in result.stderr
    assert "no problem" not in result.stderr.lower()
    assert result.json["findings"] == []
    assert "LateSender" in {gap["property"] for gap in result.json["not_measured"]}


def test_a_stop_before_the_start_is_refused():
    result = harness.search(["true"], "--start-after", "10m", "--stop-after", "5m")
    assert result.status == 125
    assert "--stop-after must be later than --start-after" in result.stderr
