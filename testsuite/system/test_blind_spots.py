"""Where Sounder cannot measure, the program runs, and the report says what was missed and why."""

import os
import pwd
import re
import shutil

import pytest

import harness
from checks import (assert_hot_spot, library, program, report_of, run_both, says_all_is_well,
                    serial, without_perf)

pytestmark = pytest.mark.parallel

DROPPERS = {
    "no preload": ["env", "-u", "LD_PRELOAD"],
    "no contact": ["env", "-u", "OMPI_SOUNDER_CONTACT"],
}


def assert_admits(result, cause):
    notes = [note for note in report_of(result)["notes"] if re.search(cause, note, re.IGNORECASE)]
    assert notes, result.json["notes"]
    assert " ".join(notes[0].split()[:8]) in " ".join(result.stderr.split())
    assert not says_all_is_well(result.stderr)


def test_static_binary():
    _, result = run_both([program("serial.c", "-static", mpi=False), 3], status=3)
    assert_admits(result, "static")


def test_setuid_binary(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    binary = shutil.copy(serial(), tmp_path)
    os.chown(binary, pwd.getpwnam("nobody").pw_uid, -1)
    os.chmod(binary, 0o4755)
    plain, result = run_both([binary])
    if "another user" not in plain.stdout:
        pytest.skip("the set-user-ID bit has no effect here")
    assert_admits(result, "set-?(uid|user)")


def test_unknown_mpi():
    _, result = run_both([program("strange_program.c", library("strange_mpi.c"), mpi=False)])
    assert result.stdout == "rank 0 has 12.5\n"
    assert_admits(result, "MPI")


def test_perf_forbidden():
    _, result = run_both([serial()], prefix=without_perf())
    assert_hot_spot(result)


def test_launcher_clears_the_environment():
    launcher = harness.mpirun(2, program("ring.c"))
    _, result = run_both(["env", "-i", f"PATH={os.environ['PATH']}", *launcher])
    assert_admits(result, "probe|LD_PRELOAD")


@pytest.mark.parametrize("dropper", DROPPERS)
def test_all_ranks_lose_the_probe(dropper):
    _, result = run_both(harness.mpirun(2, *DROPPERS[dropper], program("ring.c")))
    assert_admits(result, "probe|LD_PRELOAD")


@pytest.mark.parametrize("lost", [0, 1])
def test_one_rank_loses_the_probe(lost):
    script = f'[ "$OMPI_COMM_WORLD_RANK" = {lost} ] && unset LD_PRELOAD; exec "$0"'
    _, result = run_both(harness.mpirun(2, "sh", "-c", script, program("ring.c")))
    assert_admits(result, "rank")
    assert result.json["messages"] == [{"from": 1 - lost, "to": lost, "count": 200, "bytes": 800}]


def test_started_inside_the_launcher():
    ring = program("ring.c")
    plain = harness.run(harness.mpirun(2, ring))
    inside = harness.run(harness.mpirun(2, harness.SOUNDER, "search", "--", ring))
    assert (inside.status, inside.stdout) == (0, plain.stdout), inside.stderr
    said = [line for line in inside.stderr.splitlines() if not line.startswith("peak ")]
    assert len(said) == 1 and "sounder search" in said[0], inside.stderr
    assert not says_all_is_well(inside.stderr)


@pytest.mark.long_except("exec")
@pytest.mark.parametrize("script", ['"$0"; exit', 'exec "$0"'])
def test_a_slow_start_is_no_blind_spot(script):
    slow = program("serial.c", "-Wl,--no-as-needed", library("slow_start.c"), mpi=False)
    _, result = run_both(["sh", "-c", script, slow], "--lab", 0)  # else the lab notes a loop
    assert (result.json["run"]["blind"], result.json["notes"]) == (False, [])
