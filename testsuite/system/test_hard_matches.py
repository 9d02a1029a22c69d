"""Waits that a careless numbering of messages would lose, held to the program's stopwatch."""

import pytest

import harness
from checks import check_waited, program, search_faithfully

pytestmark = pytest.mark.timing


def check_wait(ranks, scenario, name, waiting):
    result = search_faithfully(harness.mpirun(ranks, program("hard_matches.c", "-pthread"),
                                              scenario))
    seconds = check_waited(result)
    finding = harness.findings(result, name)[0]
    assert finding["seconds"] == pytest.approx(seconds, rel=0.1), result.stderr
    assert finding["ranks"] == waiting
    assert finding["cause"]["blocked"]
    return finding


@pytest.mark.long_except("wildcard")
@pytest.mark.parametrize("scenario", [
    "receive_behind_wildcard", "wildcards_in_reverse", "after_cancelled_pool",
    "after_replaced_handles", "a_tag_each", "freed_while_receiving"])
def test_late_sender(scenario):
    assert check_wait(2, scenario, "LateSender", [1])["cause"]["ranks"] == [0]


def test_neighbourhood():
    assert check_wait(4, "neighbours", "WaitAtCollective", [1, 2])["cause"]["ranks"] == [0, 3]
