"""Sounder, built for aarch64, on an emulated machine."""

from pathlib import Path

import pytest

import harness
from guest import PREFIX, ROOT, booted
from systems import (COROUTINES, UNCHANGED, WAYS, System, assert_coroutine_sampled,
                     assert_late_sender, assert_unchanged, measuring)

ARM = System("aarch64-linux-gnu-gcc", (f"--sysroot={ROOT}",), ("-l:libmpich.so.12",))
MPIEXEC = ["mpiexec.hydra", *harness.ON_ONE_NODE["mpich"], "-bind-to", "core", "-np", 2]
ALONE = ["env", "UCX_TLS=self"]


@pytest.fixture(scope="module")
def guest():
    for command, _ in UNCHANGED.values():
        command(ARM)
    ARM.coroutine("main")
    ARM.program("paced.c", mpi=True)
    ARM.program("serial.c")
    without_perf()
    with booted() as machine:
        assert machine.run(["uname", "-m"]).stdout == "aarch64\n"
        yield machine


def without_perf():
    return [ARM.program("forbid_perf.c")]


def both(guest, way, command, prefix=()):
    return [guest.run([*ALONE, *prefix, *first, *command])
            for first in ([], measuring(way, PREFIX, Path(".")))]


def test_late_sender(guest):
    result = guest.search([*MPIEXEC, ARM.program("paced.c", mpi=True), "late_send", 40])
    print(result.stderr)
    finding = assert_late_sender(result, "assemble")
    assert finding["where"]["function"] == "late_send"


@pytest.mark.parametrize("perf", [True, False])
def test_wait_for_a_rank_that_computes(guest, perf):
    result = guest.search([*MPIEXEC, ARM.program("paced.c", mpi=True), "computing", 30, 5],
                          [] if perf else without_perf())
    print(result.stderr)
    cause = harness.findings(result, "WaitAtCollective")[0]["cause"]
    assert (cause["function"], cause["ranks"]) == ("forces", [1])


@pytest.mark.parametrize("perf", [True, False])
def test_hot_spots(guest, perf):
    result = guest.search([ARM.program("serial.c")], [] if perf else without_perf())
    print(result.stderr)
    functions = [spot["where"]["function"] for spot in harness.findings(result, "HotSpot")]
    assert functions[:2] == ["heavy_work", "light_work"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", UNCHANGED)
def test_unchanged(guest, name, way):
    command, wanted = UNCHANGED[name]
    assert_unchanged(*both(guest, way, command(ARM)), wanted)


@pytest.mark.parametrize("scenario, perf", COROUTINES)
def test_coroutine(guest, scenario, perf):
    prefix = [] if perf else without_perf()
    assert_coroutine_sampled(*both(guest, "search", ARM.coroutine(scenario), prefix), scenario)
