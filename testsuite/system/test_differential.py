"""Programs of others do the same under Sounder's defaults as alone: output, files and status.

No test here may run a second time, as a difference that comes now and then is still one.
"""

import contextlib
import functools
import json
import os
import re
import shutil
import sqlite3

import pytest

import harness
from checks import eventually, processes_with
from foreign_programs import MPI_APPLICATIONS, SERIAL_AND_THREADED

PROBE = harness.BUILD / "lib/sounder/libsounder-probe.so"
HAS_LAB = (harness.BUILD / "lib/sounder/sounder-lab").exists()
IN_MAKE_TEST = ("dash", "python", "make")
#: The lab gives a loop up if it cannot hold it at once, which a busy machine may prevent.
SEARCHES_FOR_A_STUDY = 4


@functools.cache
def is_installed(package):
    return shutil.which("dpkg-query") and harness.run(
        ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]).stdout == "installed"


class Runs:
    """Runs one piece of work several times, always at the same path and from the same files."""

    def __init__(self, work, root):
        self.work = work
        self.inputs, self.folder, self.home = (root / name for name in ("inputs", "work", "home"))
        self.inputs.mkdir()
        for name, text in work.files.items():
            (self.inputs / name).write_text(text)
        if work.prepare:
            work.prepare(self.inputs)

    def run(self, *prefix):
        for folder in (self.folder, self.home):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.inputs, self.folder)
        self.home.mkdir()
        result = harness.run([*prefix, *self.work.command], self.folder,
                             {"HOME": str(self.home), "MAKEFLAGS": "", "MAKELEVEL": ""})
        return {"status": result.status, "standard output": result.stdout.encode(),
                "standard error": result.stderr.encode(), **self.files()}

    def files(self):
        found = {}
        for path in self.folder.rglob("*"):
            name = path.relative_to(self.folder)
            if not name.parts[0].startswith("sounder.db"):
                found[f"the mode of {name}"] = path.lstat().st_mode
                if path.is_file():
                    found[f"the file {name}"] = path.read_bytes()
        return found

    def under(self, command):
        """Runs it under a command of Sounder's, whose report is taken off the standard error."""
        outcome = self.run(harness.SOUNDER, command, "--")
        report = harness.must_run([harness.SOUNDER, "report"], self.folder).encode()
        own, found, rest = outcome["standard error"].partition(b"\n" + report)
        assert found and not rest, outcome["standard error"].decode()
        run = json.loads(harness.must_run([harness.SOUNDER, "report", "--format", "json"],
                                          self.folder))["run"]
        assert run["core_seconds"] > 0, f"nothing was measured:\n{report.decode()}"
        return {**outcome, "standard error": own}

    def under_the_prolog(self):
        spool = harness.fresh_folder()
        outcome = self.run("env", f"LD_PRELOAD={PROBE}", f"SOUNDER_SPOOL={spool}")
        eventually(lambda: not processes_with("SOUNDER_SPOOL", str(spool)), "the agent's end")
        assert os.listdir(spool), "nothing was measured"
        return outcome

    def was_studied(self):
        with contextlib.closing(sqlite3.connect(self.folder / "sounder.db")) as database:
            return bool(database.execute("SELECT 1 FROM studies").fetchall())


def differences(alone, measured, timings):
    """For each part of two outcomes that differs, the first line in which it does."""
    def lines(part):
        if not isinstance(part, bytes):
            return [part]
        for pattern in timings:
            part = re.sub(pattern.encode(), b"", part, flags=re.MULTILINE)
        return [*part.splitlines(keepends=True), "the end"]

    return {name: next(f"{a!r:.200} became {b!r:.200}" for a, b in zip(before, after) if a != b)
            for name in sorted({*alone, *measured}) if alone.get(name) != measured.get(name)
            and (before := lines(alone.get(name))) != (after := lines(measured.get(name)))}


def check(work, root):
    if missing := [package for package in work.packages.split() if not is_installed(package)]:
        pytest.skip(f"needs Debian's {' and '.join(missing)}")
    runs = Runs(work, root)
    alone = runs.run()
    assert alone["status"] == work.status, alone["standard error"].decode()

    def compare(way, measured):
        found = differences(alone, measured, work.timings)
        assert not found, "\n".join([f"under {way}:", *map(": ".join, found.items())])

    compare("a watch", runs.under("watch"))
    compare("the prolog", runs.under_the_prolog())
    for _ in range(SEARCHES_FOR_A_STUDY):
        compare("a search", runs.under("search"))
        if not (work.studied and HAS_LAB) or runs.was_studied():
            return
    pytest.fail("the lab has studied no loop, so its harmlessness was not tested")


@pytest.mark.parallel
@pytest.mark.long_except(f"^({'|'.join(IN_MAKE_TEST)})$")
@pytest.mark.parametrize("name", SERIAL_AND_THREADED)
def test_program(name, tmp_path):
    check(SERIAL_AND_THREADED[name], tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("name", MPI_APPLICATIONS)
def test_mpi_application(name, tmp_path):
    check(MPI_APPLICATIONS[name], tmp_path)


def test_a_difference_is_seen_beside_a_timing():
    alone = {"status": 0, "standard output": b"took 1.5 s\nsum 7\n", "the file a": b""}
    slower = {**alone, "standard output": b"took 2.5 s\nsum 7\n"}
    wrong = {"status": 1, "standard output": b"took 2.5 s\nsum 8\n", "the file b": b""}
    assert not differences(alone, slower, [r"took \S+"])
    assert set(differences(alone, wrong, [r"took \S+"])) == {*alone, *wrong}
