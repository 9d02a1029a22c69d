"""Credentials are not stored, databases are private, and the engine's port stays on loopback."""

import contextlib
import json
import os
import re
import shlex
import sqlite3
import zlib
from pathlib import Path

import pytest

import harness
from checks import eventually, paced
from jobs import searching

SECRET = "swordfish42"
COMMAND = ["sh", "-c", f'API_TOKEN={SECRET} echo "$@"', "sh", f"--password={SECRET}", "--tokens",
           "512"]


def assert_nowhere(folder, *texts):
    files = [file for file in folder.rglob("*") if file.is_file() and file.suffix != ".yaml"]
    contents = [file.read_bytes() for file in files] + [text.encode() for text in texts]
    with contextlib.closing(sqlite3.connect(folder / "sounder.db")) as link:
        contents += [zlib.decompress(row[0]) for row in link.execute("SELECT packed FROM archives")]
    assert not [content for content in contents if SECRET.encode() in content]


@pytest.mark.parametrize("command", ["search", "watch"])
def test_a_run(tmp_path, command):
    result = harness.sounder(command, "--json", "run.json", "--", *COMMAND, cwd=tmp_path,
                             env={"SLURM_JOB_ID": "1", "SLURM_JOB_NAME": f"token={SECRET}"})
    assert result.stdout == f"--password={SECRET} --tokens 512\n"
    assert harness.sounder("report", "--format", "html", "-o", "run.html", cwd=tmp_path).status == 0
    assert json.loads((tmp_path / "run.json").read_text())["run"]["command"] == [
        word.replace(SECRET, "***") for word in COMMAND]
    assert_nowhere(tmp_path, result.stderr)


def test_a_spooled_job(tmp_path):
    harness.sounder("watch", "--spool", ".", "--", *COMMAND, cwd=tmp_path,
                    env={"SLURM_JOB_ID": "1", "SLURM_JOB_NAME": f"token={SECRET}"})
    [file] = eventually(lambda: [file for file in tmp_path.glob("*.spool")
                                 if b"token=***" in file.read_bytes()], "the spool file")
    assert SECRET.encode() not in file.read_bytes() and file.stat().st_mode & 0o777 == 0o600


def test_a_night_that_fails(tmp_path):
    (tmp_path / "campaign.yaml").write_text(json.dumps({"applications": [
        {"name": "a", "command": f"echo denied: token={SECRET}; exit 1"},
        {"name": "b", "command": f": --password {SECRET}; echo no entry for {SECRET}; exit 1"}]}))
    result = harness.sounder("nightly", "campaign.yaml", "--json", "night.json", cwd=tmp_path)
    assert "token=***" in result.stdout and "no entry for ***" in result.stdout
    harness.sounder("report", "--nightly", "--format", "html", "-o", "nights.html", cwd=tmp_path)
    assert_nowhere(tmp_path, result.stdout, result.stderr)


def test_a_tuning(tmp_path):
    (tmp_path / "space.yaml").write_text("parameters:\n- {env: MODE, values: [a, b]}\n")
    script = f'[ "$MODE" != b ] && [ "$1" = --password={SECRET} ] || {{ echo "$1"; exit 1; }}'
    result = harness.sounder("tune", "--space", "space.yaml", "--json", "tuning.json", "--", "sh",
                             "-c", script, "sh", f"--password={SECRET}", cwd=tmp_path)
    with contextlib.closing(sqlite3.connect(tmp_path / "sounder.db")) as link:
        assert {"ok", "failed"} <= {row[0] for row in link.execute("SELECT status FROM trials")}
    assert_nowhere(tmp_path, result.stdout)


@pytest.mark.parametrize("locked", [False, True], ids=["free", "read"])
def test_earlier_finds_a_run_that_was_stored_unmasked(tmp_path, locked):
    (tmp_path / "earlier.asl").write_text(
        'FIGURE before(Run r) IN mine { VALUE: EARLIER(r.core_time); }')
    assert harness.search(COMMAND, cwd=tmp_path).status == 0
    with contextlib.closing(sqlite3.connect(tmp_path / "sounder.db", isolation_level=None)) as link:
        link.execute("UPDATE arguments SET word = replace(word, '***', ?)", [SECRET])
        assert SECRET not in harness.sounder("runs", cwd=tmp_path).stdout
        if locked:
            link.execute("BEGIN").execute("SELECT * FROM runs").fetchall()

        def before(command):
            result = harness.search(command, "--properties", "earlier.asl", cwd=tmp_path)
            assert result.json, result.stderr
            return [one for one in result.json["figures"]
                    if one["name"] == "before" and one["value"] is not None]

        assert before(COMMAND) and not before([*COMMAND[:-1], "256"])


@pytest.mark.parametrize("folder, umask, mode", [
    (0o755, "022", 0o600), (0o775, "002", 0o600), (0o1777, "000", 0o600), (0o2755, "022", 0o600),
    (0o2770, "022", 0o660), (0o2775, "002", 0o660), (0o2770, "077", 0o600)])
def test_who_may_use_a_database(tmp_path, folder, umask, mode):
    tmp_path.chmod(folder)
    harness.search(["true"], cwd=tmp_path, prefix=["sh", "-c", f'umask {umask}; "$@"', "sh"])
    assert (tmp_path / "sounder.db").stat().st_mode & 0o777 == mode


def listening(pid):
    """The addresses, as the kernel writes them."""
    own = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            own.update(re.findall(r"socket:\[(\d+)", os.readlink(link)))
    rows = [line.split() for table in Path(f"/proc/{pid}/net").glob("tcp*")
            for line in table.read_text().splitlines()]
    return {row[1].split(":")[0] for row in rows if row[3] == "0A" and row[9] in own}


@pytest.mark.parametrize("command", [["sh", "-c", "sleep 60; :"], harness.mpirun(2, "sleep", 60)],
                         ids=["script", "mpirun"])
def test_a_job_on_one_node_is_heard_on_loopback_alone(command):
    with searching(command) as job:
        job.named("sleep")
        assert listening(job.process.pid) == {"0100007F"}


def test_a_script_that_hides_its_nodes_is_measured(cluster, tmp_path):
    script = tmp_path / "job.sh"
    script.write_text(shlex.join(cluster.mpirun(2, *paced("late_send", 10))))
    run = cluster.search(["sh", script]).json["run"]
    assert (run["ranks"], run["nodes"], run["blind"]) == (2, 2, False)
