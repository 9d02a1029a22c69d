"""Every call of MPI 3.1's chapters on messages and collectives, with the arguments it ignores."""

from collections import Counter
from pathlib import Path

import pytest

import harness
from checks import assert_exact_messages, program, run_both, search_faithfully

pytestmark = pytest.mark.parallel

RANKS = 3
#: What each rank gives to each other one in a collective.
BLOCK = 12
CENSUS = ("--properties", Path(__file__).parent / "census.asl", "--threshold", "0")

POINT_TO_POINT = {f"MPI_{name}" for name in """
    Send Bsend Ssend Rsend Isend Ibsend Issend Irsend Send_init Bsend_init Ssend_init Rsend_init
    Recv Irecv Recv_init Sendrecv Sendrecv_replace Start Startall Probe Iprobe Mprobe Improbe Mrecv
    Imrecv Wait Waitall Waitany Waitsome Test Testall Testany Testsome Request_get_status Cancel
    Request_free""".split()}

#: The `bytes` of a call, summed over the ranks, in blocks. In a rooted call of three ranks, the
#: root moves three blocks and the others one each.
BLOCKS = {
    "Barrier": 0, "Bcast": 3, "Reduce": 3, "Allreduce": 3, "Scan": 3, "Exscan": 3,
    "Gather": 5, "Gatherv": 5, "Scatter": 5, "Scatterv": 5,
    "Allgather": 9, "Allgatherv": 9, "Alltoall": 9, "Alltoallv": 9, "Alltoallw": 9,
    "Reduce_scatter": 9, "Reduce_scatter_block": 9,
}
NEIGHBOURHOOD = [f"Neighbor_{name}" for name in
                 ("allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw")]


def both_forms(name):
    return [f"MPI_{name}", f"MPI_I{name.lower()}"]


COLLECTIVES = {form for name in [*BLOCKS, *NEIGHBOURHOOD] for form in both_forms(name)}


def census(result):
    """The calls, bytes sent and bytes of each MPI function, summed over its sites."""
    calls, sent, moved = Counter(), Counter(), Counter()
    for site in harness.findings(result, "SiteCensus"):
        for counter, value in zip((calls, sent, moved), site["advice"].split(), strict=True):
            counter[site["where"]["call"]] += int(value)
    return calls, sent, moved


def assert_collectives_counted(result):
    calls, _, moved = census(result)
    assert COLLECTIVES <= set(calls)
    for name, blocks in BLOCKS.items():
        for form in both_forms(name):
            assert moved[form] == blocks * BLOCK, form
            assert calls[form] == RANKS or form == "MPI_Barrier", form


def collectives(scenario, within):
    return search_faithfully(
        harness.mpirun(RANKS, program("every_collective.c"), scenario, within), *CENSUS)


def test_point_to_point():
    result = search_faithfully(harness.mpirun(RANKS, program("every_message.c")), *CENSUS)
    calls, sent, _ = census(result)
    assert POINT_TO_POINT <= set(calls)
    assert sum(sent.values()) == sum(row["bytes"] for row in result.json["messages"])


@pytest.mark.long_except("valid|garbage_in")
@pytest.mark.parametrize("scenario",
                         ["valid", "null", "garbage", "null_in_place", "garbage_in_place"])
def test_collectives(scenario):
    assert_collectives_counted(collectives(scenario, "world"))


@pytest.mark.long_except("world")
@pytest.mark.parametrize("within", ["world", "groups"])
def test_ignored_arguments_change_no_count(within):
    valid = census(collectives("valid", within))
    assert valid[1]["MPI_Gatherv"] > 0
    assert census(collectives("garbage", within)) == valid


@pytest.mark.long_except("F08$")
@pytest.mark.parametrize("binding", ["-DUSE_MPIF_H", "-DUSE_MPI", "-DUSE_MPI_F08",
                                     "-DUSE_MPI_F08 -DNO_IERROR"])
def test_fortran(binding):
    every_call = program("every_call.F90", *binding.split())
    _, result = run_both(harness.mpirun(RANKS, every_call), *CENSUS)
    assert_exact_messages(result)
    assert_collectives_counted(result)
    assert POINT_TO_POINT <= set(census(result)[0])
    sites = harness.findings(result, "SiteCensus")
    assert {site["where"]["file"] for site in sites} == {"every_call.F90"}
