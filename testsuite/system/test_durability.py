"""The database after kills at random moments, and on a disk that fills up."""

import contextlib
import os
import random
import sqlite3
import time

import pytest

import harness
from checks import program, tally
from jobs import searching, uneven


def query(database, statement):
    with contextlib.closing(sqlite3.connect(database, timeout=20)) as connection:
        return connection.execute(statement).fetchall()


def finished_experiments(database):
    return set(query(database, "SELECT run, id FROM experiments WHERE seconds IS NOT NULL"))


def assert_sound(database):
    assert query(database, "PRAGMA integrity_check") == [("ok",)]
    assert query(database, "PRAGMA foreign_key_check") == []


def await_writing(database):
    """Most moments fall between two transactions, so every other kill aims at one."""
    files = [database.with_name(database.name + ending) for ending in ("-journal", "-wal")]

    def state():
        with contextlib.suppress(FileNotFoundError):
            return [file.stat().st_mtime_ns for file in files if file.exists()]

    before, deadline = state(), time.monotonic() + 1
    while state() == before and time.monotonic() < deadline:
        pass


@pytest.mark.parametrize("kills", [4, pytest.param(100, marks=pytest.mark.long)])
def test_kills_at_random_moments(tmp_path, kills):
    database, moments, seen = tmp_path / "runs.db", random.Random(kills), set()
    assert harness.search(uneven(0.2), "--db", database).status == 0
    for kill in range(kills):
        with searching(uneven(0.6), options=["--db", database]) as job:
            time.sleep(moments.uniform(0, 1.2))
            seen |= finished_experiments(database)
            if kill % 2:
                await_writing(database)
            harness.kill([job.process.pid])
        report = harness.sounder("report", "--db", database)
        assert report.status == 0, report.stderr
        assert_sound(database)
        assert seen <= finished_experiments(database)
    assert len({run for run, _ in seen}) > kills // 3
    assert harness.findings(harness.search(uneven(0.5), "--db", database), "LateSender")


@pytest.fixture
def small_disk(tmp_path):
    """A file system in a namespace of its own: the prefix that enters that, and its path here."""
    script = 'mount -t tmpfs -o size=4m none "$0" && echo mounted && read -r _'
    with harness.started(["unshare", "--mount", "sh", "-c", script, tmp_path]) as holder:
        if not holder.stdout.readline():
            pytest.skip("a full disk needs the privilege to mount one")
        yield (["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"],
               tmp_path / f"/proc/{holder.pid}/root{tmp_path}")


@pytest.mark.parametrize("spare_kib", [0, *(pytest.param(kib, marks=[pytest.mark.long] * (kib > 64))
                                            for kib in (64, 96, 128, 256))])
@pytest.mark.parallel
def test_a_full_disk(tmp_path, small_disk, spare_kib):
    prefix, disk = small_disk

    def search(command):
        return harness.search(command, "--db", tmp_path / "runs.db", prefix=prefix)

    def copy():
        folder = harness.fresh_folder()
        for file in disk.glob("runs.db*"):
            (folder / file.name).write_bytes(file.read_bytes())
        return folder / "runs.db"

    ring = harness.mpirun(2, program("ring.c"))
    assert search(ring).status == 0
    stored, free = finished_experiments(copy()), os.statvfs(disk)
    (disk / "ballast").write_bytes(bytes(free.f_bavail * free.f_frsize - 1024 * spare_kib))
    result = search(uneven(1))
    # It is refused before the program starts, or else the program is not disturbed.
    assert (result.status, bool(tally(result.stdout))) in ((125, False), (0, True)), result.stderr
    assert "full" in result.stderr or "space" in result.stderr or spare_kib > 64, result.stderr
    (disk / "ballast").unlink()
    assert_sound(copy())
    assert stored <= finished_experiments(copy())
    assert search(ring).status == 0
