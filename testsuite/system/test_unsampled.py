"""Threads are sampled where locked memory or descriptors are scarce, or else they are named."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

import harness
from checks import program

#: The kernel's allowance of locked memory is for each user, so this one has no other process.
USER = 61234
SMALLEST_RING_KIB = 20


def search_as_user(folder, limit, *arguments):
    if os.geteuid() != 0:
        pytest.skip("needs root, to become a user who holds no locked memory")
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) not in range(3):
        pytest.skip("needs perf events for users, with a limit on their memory")
    shutil.copy(program("workers.c", "-pthread", mpi=False), folder / "workers")
    result = harness.run(
        ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups", "bash", "-c",
         f'ulimit {limit} && exec "$@"', "-", folder / "bin" / "sounder", "search", "--json",
         "run.json", "--threshold", "0.1%", "--", "./workers", *arguments],
        folder, {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder)})
    assert result.status == 0, result.stderr
    result.json = json.loads((folder / "run.json").read_text())
    return result


def allowance_kib():
    each = int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text())
    return each * os.sysconf("SC_NPROCESSORS_ONLN") + 64


def cpu_time(result):
    return float(result.stdout.split()[1])


def sampled(result):
    return sum(finding["seconds"] for finding in harness.findings(result, "HotSpot"))


def unsampled(result):
    """The note's seconds, and its text."""
    for note in result.json["notes"]:
        if found := re.search(r"could not be sampled, so the functions of ([\d.]+) (m?s)", note):
            return float(found[1]) / (1000 if found[2] == "ms" else 1), note
    return 0, ""


@pytest.mark.parametrize("limit, threads", [("-l 64", 24), ("-n 40", 48)],
                         ids=["memory", "descriptors"])
def test_threads_share_what_there_is(public_folder, limit, threads):
    result = search_as_user(public_folder, limit, threads, 6)
    assert sampled(result) == pytest.approx(cpu_time(result), rel=0.2)
    assert "ulimit" not in result.stderr


def test_threads_without_room_are_named(public_folder):
    threads = 2 * allowance_kib() // SMALLEST_RING_KIB
    if threads > 512:
        pytest.skip("the allowance of this machine is enough for too many threads")
    result = search_as_user(public_folder, "-l 64", threads, 0.1 * threads)
    seconds, note = unsampled(result)
    assert "raise `ulimit -l`" in note and "No problem found" not in result.stderr
    assert threads / 3 <= int(note.split()[0]) <= threads * 2 / 3
    assert seconds > cpu_time(result) / 4
    assert sampled(result) + seconds == pytest.approx(cpu_time(result), rel=0.2)


def test_threads_that_are_too_brief_are_named():
    result = harness.search([program("workers.c", "-pthread", mpi=False), 1, 1, 1000])
    seconds, note = unsampled(result)
    assert "too briefly" in note and seconds == pytest.approx(cpu_time(result), rel=0.25)
