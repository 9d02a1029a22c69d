"""Requests, handles, threads and floods: exact counts, no invented waits, bounded memory."""

import pytest

import harness
from checks import library, program, search_faithfully


def requests(ranks, scenario):
    return search_faithfully(harness.mpirun(ranks, program("requests.c"), scenario))


@pytest.mark.long_except("wildcards|probes|persistent|cancelled|inter|reused")
@pytest.mark.parametrize("scenario", [
    "wildcards", "matched_probes", "persistent", "cancelled", "freed", "many_pending",
    "intercommunicators", "reused_handles", "failing_calls", "callbacks", "callback_in_finalize"])
@pytest.mark.parallel
def test_requests(scenario):
    run = requests(3, scenario).json["run"]
    assert run["calls_unmatched"] <= run["calls_examined"] <= run["calls"]


@pytest.mark.long_except("_flood")
@pytest.mark.parametrize("scenario",
                         ["growing_tags", "many_communicators", "clock_flood", "polling_flood"])
def test_floods(scenario):
    requests(2, scenario)


@pytest.mark.long_except("concurrent|short_lived|older")
@pytest.mark.parametrize("scenario",
                         ["concurrent", "short_lived", "crowd", "handed_over", "older_than_probe"])
def test_threads(scenario):
    threads = program("threads.c", library("early_thread.c"), "-pthread")
    sharing = harness.SHARING_CORES if harness.cores() >= 2 else []
    search_faithfully(harness.mpirun(2, *sharing, threads, scenario))
