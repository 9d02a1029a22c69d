"""Programs that do not begin or end as MPI asks get a report of what ran."""

import pytest

import harness
from checks import (assert_exact_messages, assert_hot_spot, assert_no_invented_waits, program,
                    run_both, serial)

TIMED_OUT = 110


def assert_report_of_what_ran(result, status):
    assert_exact_messages(result)
    assert_no_invented_waits(result)
    assert result.json["run"]["exit_status"] == status
    assert any(wait["ranks"] == [1] and wait["where"]["call"] == "MPI_Sendrecv"
               for wait in harness.findings(result, "LateSender")), result.stderr


@pytest.mark.parallel
def test_no_init():
    _, result = run_both(harness.mpirun(2, serial()))
    assert_hot_spot(result)
    assert result.json["messages"] == []


def test_no_finalize():
    _, result = run_both(harness.mpirun(2, program("endings.c"), "no_finalize"), status=1)
    assert_report_of_what_ran(result, 1)


@pytest.mark.long_except("aborts")
@pytest.mark.parametrize("scenario, status", [("aborts", 7), ("crashes", 139), ("killed", 137)])
def test_sudden_end(scenario, status):
    _, result = run_both(harness.mpirun(2, program("endings.c"), scenario), status=status)
    assert_report_of_what_ran(result, status)
    assert result.json["run"]["complete"] is False


def test_time_limit():
    result = harness.search(harness.mpirun(2, program("endings.c"), "hangs", limit=6),
                            "--threshold", "1%")  # the hang makes the wait before it a small share
    assert result.status == TIMED_OUT, result.stderr
    assert_report_of_what_ran(result, TIMED_OUT)
    assert result.json["run"]["complete"] is False
