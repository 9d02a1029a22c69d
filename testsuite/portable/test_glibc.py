"""The probe that was built here, in programs that run on another glibc with its own loader."""

import json
import shutil
import sys
import time

import pytest

import harness
from systems import (COROUTINES, PORTABLE, PROGRAMS, UNCHANGED, WAYS, System,
                     assert_coroutine_sampled, assert_late_sender, assert_unchanged, measuring)

RELEASES = ["2.17", "2.28", "2.39"]
TOOLS = PORTABLE / "old-tools"
INTEL = PORTABLE / "impi" / "lib"
#: Sanitizers of that age do not start among the random addresses of new kernels.
PREFIX = ["setarch", "--addr-no-randomize", "env", "I_MPI_FABRICS=shm"]


def sysroot(release):
    return PORTABLE / f"glibc-{release}" / "x86_64-conda-linux-gnu" / "sysroot"


def glibc(release):
    root = sysroot(release)
    return System(str(TOOLS / "bin" / "x86_64-conda-linux-gnu-gcc"), (
        f"--sysroot={root}", f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2",
        f"-Wl,--disable-new-dtags,-rpath,{root}/lib64:{TOOLS}/lib:{INTEL}"),
        (f"-L{INTEL}", "-lmpi"))


def both(way, command, prefix=(), build=harness.BUILD):
    return [harness.run([*PREFIX, *prefix, *first, *command])
            for first in ([], measuring(way, build, harness.fresh_folder()))]


def version_program(release):
    return glibc(release).program("glibc_version.c")


@pytest.fixture
def with_new_probe(tmp_path):
    """This build, with the libraries that were built against glibc 2.39."""
    for part in ("bin", "lib"):
        shutil.copytree(harness.BUILD / part, tmp_path / part)
    shutil.copytree(PORTABLE / "build-new" / "lib", tmp_path / "lib", dirs_exist_ok=True)
    return tmp_path


@pytest.mark.parametrize("release", RELEASES)
def test_program_starts_with_the_probe(release):
    _, searched = both("search", [version_program(release)])
    assert (searched.status, searched.stdout) == (0, f"{release} with the probe\n"), searched.stderr


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", UNCHANGED)
@pytest.mark.parametrize("release", RELEASES)
def test_unchanged(release, name, way):
    command, wanted = UNCHANGED[name]
    assert_unchanged(*both(way, command(glibc(release))), wanted)


@pytest.mark.parametrize("scenario, perf", COROUTINES)
@pytest.mark.parametrize("release", RELEASES)
def test_coroutine(release, scenario, perf):
    prefix = [] if perf else [harness.compile_program(PROGRAMS / "forbid_perf.c", mpi=False)]
    assert_coroutine_sampled(*both("search", glibc(release).coroutine(scenario), prefix), scenario)


def test_constructor_that_waits_for_threads_on_the_oldest_glibc():
    """There the probe finds a caller's library in another way, which must not wait for dlopen."""
    system = glibc("2.17")
    command = system.reloads(system.library("constructor_threads.c"))
    assert_unchanged(*both("search", command), "written by a thread")


@pytest.mark.parametrize("built_on, release", [("here", "2.17"), ("2.39", "2.17"),
                                               ("2.28", "2.28"), ("2.28", "2.39")])
def test_late_sender(built_on, release, request):
    sounder = [harness.SOUNDER]
    if built_on == "2.39":
        sounder = [request.getfixturevalue("with_new_probe") / "bin" / "sounder"]
    elif built_on == "2.28":
        sounder = [PORTABLE / "build-old" / "bin" / "sounder"]
    report = harness.fresh_folder() / "run.json"
    result = harness.run([*sounder, "search", "--json", report, "--", *harness.mpirun(
        2, glibc(release).program("paced.c", mpi=True), "late_send", mpi="impi")])
    result.json = json.loads(report.read_text())
    assert_late_sender(result, "assemble")


def test_old_build_runs_on_its_glibc():
    libraries = sysroot("2.28") / "lib64"
    for program, status in (("bin/sounder", 0), ("lib/sounder/sounder-agent", 2)):
        result = harness.run([libraries / "ld-linux-x86-64.so.2", "--library-path", libraries,
                              PORTABLE / "build-old" / program, "--version"],
                             env={"LD_BIND_NOW": "1"})
        assert result.status == status and (result.stdout + result.stderr).startswith("sounder")


def test_image_in_which_the_agent_cannot_start(tmp_path):
    """The probe would wait a second for an agent that has started and does not answer."""
    if harness.run(["unshare", "--root", "/", "true"]).status != 0:
        pytest.skip("needs the privilege to change the root folder")
    libraries = sysroot("2.17") / "lib64"
    for place in (tmp_path / "lib64", tmp_path / libraries.relative_to("/")):
        shutil.copytree(libraries, place, symlinks=True,
                        ignore=shutil.ignore_patterns("*.a", "gconv", "locale"))
    shutil.copytree(harness.BUILD / "lib", tmp_path / "lib")
    shutil.copy(version_program("2.17"), tmp_path / "program")
    agent = harness.run(["unshare", "--root", tmp_path, "/lib/sounder/sounder-agent"])
    assert agent.status not in (0, 2) and "shared libraries" in agent.stderr
    enter = ("import os; os.chroot('.'); os.execve('/program', ['program'], "
             "{'LD_PRELOAD': '/lib/sounder/libsounder-probe.so', 'SOUNDER_SPOOL': '/'})")
    seconds = []
    for _ in range(5):
        start = time.monotonic()
        result = harness.run([sys.executable, "-S", "-c", enter], cwd=tmp_path)
        seconds.append(time.monotonic() - start)
        assert result == harness.Result(0, "2.17 with the probe\n", "")
    assert min(seconds) < 0.5
