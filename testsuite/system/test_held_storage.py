"""A job waits neither for a database that another process holds, nor for a spool folder.

Whatever is held stays so until the job has ended, so a job that waited would fail its test.
"""

import contextlib
import json
import os
import signal
import sqlite3

import pytest

import harness
from checks import eventually, library
from jobs import searching, uneven

#: Seconds. Waiting for the database would take 30 and more.
LIMIT = 20
PROBE = harness.BUILD / "lib/sounder/libsounder-probe.so"


@contextlib.contextmanager
def held(database, by):
    if by == "turn":
        link = database.with_name(database.name + "-turns") / "turn"
        link.parent.mkdir(exist_ok=True)
        link.symlink_to("0.1.0")  # of a process on another node
        yield
        link.unlink()
        return
    with contextlib.closing(sqlite3.connect(database, timeout=20, isolation_level=None)) as link:
        link.execute("BEGIN EXCLUSIVE" if by == "writer" else "BEGIN")
        link.execute("SELECT * FROM sqlite_master").fetchall()
        yield


def query(folder, statement):
    with contextlib.closing(sqlite3.connect(folder / "sounder.db", timeout=20)) as link:
        return link.execute(statement).fetchall()


def runs(folder):
    result = harness.sounder("runs", "--json", "-", cwd=folder)
    assert result.status == 0, result.stderr
    return sorted(json.loads(result.stdout)["runs"], key=lambda run: run["id"])


def measure(folder, command, *words, env=None):
    return harness.run([harness.SOUNDER, command, *words], folder, env, timeout=LIMIT)


@pytest.mark.parametrize("command", ["search", "watch"])
@pytest.mark.parametrize("by", ["reader", "writer", "turn"])
def test_held_from_start_to_end(tmp_path, by, command):
    assert measure(tmp_path, command, "true").status == 0
    with held(tmp_path / "sounder.db", by):
        result = measure(tmp_path, command, "--json", "run.json", "sh", "-c", "echo out; exit 3")
    assert (result.status, result.stdout) == (3, "out\n") and "is kept" in result.stderr
    assert json.loads((tmp_path / "run.json").read_text())["run"]["exit_status"] == 3
    assert [(run["exit_status"], run["complete"]) for run in runs(tmp_path)] == [(0, 1), (3, 1)]
    assert query(tmp_path, "SELECT run FROM jobs") == [(1,), (2,)] * (command == "watch")
    assert query(tmp_path, "PRAGMA foreign_key_check") == []
    assert not (tmp_path / "sounder.db-pending").exists()


@pytest.mark.parametrize("refused", [{}, {"REFUSE_LOCKS": "1"}], ids=["ignored", "refused"])
def test_without_working_locks(tmp_path, refused):
    env = {"LD_PRELOAD": str(library("no_locks.c")), **refused}
    with held(tmp_path / "sounder.db", "turn"):
        for status in (1, 2):
            assert measure(tmp_path, "search", "sh", "-c", f"exit {status}", env=env).status
    assert measure(tmp_path, "search", "true", env=env).status == 0
    assert query(tmp_path, "SELECT exit_status FROM runs ORDER BY id") == [(1,), (2,), (0,)]


def test_a_reader_that_comes_in_the_middle_and_stays():
    with searching(uneven()) as job:
        job.await_finding()
        with held(job.folder / "sounder.db", "reader"):
            numbers = set(query(job.folder, "SELECT id, hypothesis FROM findings"))
            result = job.stop()
            assert result.status == 0 and "heavy_work" in result.stderr
            meanwhile = job.report()
        assert meanwhile["run"]["complete"] and job.report() == meanwhile
        assert job.late_sender()
        assert numbers <= set(query(job.folder, "SELECT id, hypothesis FROM findings"))
        assert query(job.folder, "SELECT id, state FROM runs") == [(1, "complete")]
        assert harness.sounder("eval", cwd=job.folder).status in (0, 1)
        job.assert_nothing_left()


def test_a_job_that_is_killed_meanwhile_keeps_its_findings(tmp_path):
    assert measure(tmp_path, "search", "true").status == 0
    database = tmp_path / "sounder.db"
    with held(database, "reader"), searching(uneven(), options=["--db", database]) as job:
        eventually(lambda: "heavy_work" in harness.sounder("report", cwd=tmp_path).stdout,
                   "the finding")
        harness.kill([job.process.pid, *job.processes()])
    assert [run["state"] for run in runs(tmp_path)] == ["complete", "killed"]
    assert query(tmp_path, "SELECT * FROM hypotheses WHERE run = 2 AND status = 'holds'")


def test_a_run_that_is_taken_in_twice_is_there_once(tmp_path):
    assert measure(tmp_path, "search", "true").status == 0
    with held(tmp_path / "sounder.db", "writer"):
        assert measure(tmp_path, "watch", "false").status == 1
    [file] = (tmp_path / "sounder.db-pending").iterdir()
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    file.with_name("again.ended").write_bytes(file.read_bytes())
    file.with_name("0-damaged.ended").write_bytes(file.read_bytes()[:5000])
    assert len(runs(tmp_path)) == 2
    assert query(tmp_path, "SELECT run FROM jobs") == [(2,)]


def test_scaling(tmp_path):
    assert measure(tmp_path, "search", "true").status == 0
    with held(tmp_path / "sounder.db", "writer"):
        result = measure(tmp_path, "search", "--strategy", "scaling", "--sizes", "1,2", "--",
                         "echo", "{size}")
    assert result.status == 0 and "left out" not in result.stderr, result.stderr
    assert [run["command"][-1] for run in runs(tmp_path)] == ["true", "1", "2"]


def test_processes_do_not_wait_for_an_engine_that_is_stopped(tmp_path):
    """A static program stops it before the first probe. Each process might then wait a second."""
    source = tmp_path / "stop.c"
    source.write_text("#include <signal.h>\n#include <unistd.h>\nint main(int n, char **a) "
                      "{ return n < 2 || kill(getppid(), SIGSTOP) || execvp(a[1], a + 1); }")
    stop = harness.compile_program(source, ["-static"], mpi=False)
    script = "for i in $(seq 100); do /bin/true; done; touch done"
    with searching([stop, "sh", "-c", script]) as job:
        eventually((job.folder / "done").exists, "the end of the script")
        os.kill(job.process.pid, signal.SIGCONT)
        assert harness.finish(job.process).status == 0


@pytest.mark.parametrize("by", ["watch", "prolog"])
def test_a_spool_folder_that_hangs(tmp_path, by):
    spool, until = tmp_path / "spool", tmp_path / "until"
    spool.mkdir()
    shim = library("hung_folder.c")
    env = {"HUNG_FOLDER": str(spool), "HUNG_UNTIL": str(until), "SOUNDER_SPOOL": str(spool),
           "SLURM_JOB_ID": "5", "SLURM_STEP_ID": "0",
           "LD_PRELOAD": f"{shim}" if by == "watch" else f"{PROBE}:{shim}"}
    script = "sleep 2.2; for i in $(seq 100); do /bin/true; done; exit 3"
    try:
        result = harness.run([harness.SOUNDER, "watch"] * (by == "watch") + ["sh", "-c", script],
                             env=env, timeout=LIMIT)
        assert (result.status, result.stderr, list(spool.iterdir())) == (3, "", [])
    finally:
        until.touch()

    def jobs():
        harness.sounder("centre", "--spool", spool, cwd=tmp_path)
        return query(tmp_path, "SELECT job FROM jobs")

    assert eventually(jobs, "the job's record") == [("5",)]
