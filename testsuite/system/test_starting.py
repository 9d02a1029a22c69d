"""How a search starts its command, and when it refuses to."""

import json
import os
import pwd
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

import harness
from checks import assert_exact_messages, assert_hot_spot, check_waited, program, run_both, serial

pytestmark = pytest.mark.parallel


def assert_one_line(result, status, naming):
    assert result.status == status, result.stderr
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1 and naming in result.stderr, result.stderr


def test_serial_program_gets_its_hot_spots():
    _, result = run_both([serial(), 42], status=42)
    assert_hot_spot(result)
    hottest = harness.findings(result, "HotSpot")[0]
    assert (hottest["kind"], hottest["where"]["file"]) == ("observation", "serial.c")
    assert (result.json["run"]["exit_status"], result.json["run"]["complete"]) == (42, True)


@pytest.mark.parametrize("command", [["cat"], harness.mpirun(1, "cat")], ids=["alone", "mpirun"])
def test_standard_input_reaches_the_program(command):
    text = "".join(f"line {number}\n" for number in range(1000))
    result = harness.search(command, stdin=text)
    assert (result.status, result.stdout) == (0, text), result.stderr


def test_arguments_arrive_as_typed():
    _, result = run_both(["printf", "[%s]", "two words", "", "--json", "$HOME", "é'\"", "--"])
    assert result.json["run"]["command"][2:] == ["two words", "", "--json", "$HOME", "é'\"", "--"]


def test_signal_mask_and_ignored_signals_are_inherited():
    run_both(["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"],
             prefix=["env", "--ignore-signal=USR1,HUP", "--block-signal=USR2"])


def test_program_ended_by_a_signal():
    result = harness.search(["sh", "-c", "kill -TERM $$"])
    assert result.status in (128 + signal.SIGTERM, -signal.SIGTERM)
    assert result.json["run"]["exit_status"] == 128 + signal.SIGTERM
    assert result.json["run"]["complete"] is False


@pytest.mark.parametrize("command, status",
                         [("no-such-command", 127), ("./missing", 127), ("./text", 126)])
def test_command_cannot_run(tmp_path, command, status):
    (tmp_path / "text").write_text("echo ran\n")
    assert_one_line(harness.search([command], cwd=tmp_path), status, command)


@pytest.mark.parametrize("database", ["missing/run.db", "folder", "text", "text/run.db"])
def test_database_cannot_be_written(tmp_path, database):
    text = "These are somebody's notes, not a database.\n" * 100
    (tmp_path / "folder").mkdir()
    (tmp_path / "text").write_text(text)
    assert_one_line(harness.search(["echo", "ran"], "--db", database, cwd=tmp_path), 125, database)
    assert (tmp_path / "text").read_text() == text


@pytest.mark.parametrize("option, value", [
    ("--strategy", "guess"), ("--threshold", "plenty"), ("--overhead", "-3%"),
    ("--properties", "missing.asl")])
def test_bad_option(option, value):
    assert_one_line(harness.search(["echo", "ran"], option, value), 125, value)


def test_bad_properties(tmp_path):
    (tmp_path / "bad.asl").write_text("// A comment.\nPROPERTY 7\n")
    result = harness.search(["echo", "ran"], "--properties", "bad.asl", cwd=tmp_path)
    assert (result.status, result.stdout) == (125, "")
    assert result.stderr.startswith("bad.asl:2:10:")


@pytest.fixture
def as_nobody():
    """A folder of nobody's with a copy of Sounder, and a function that runs the copy there."""
    if os.geteuid() != 0:
        pytest.skip("all tests already run as an ordinary user")
    nobody = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for part in ("bin", "lib"):
            shutil.copytree(harness.BUILD / part, home / part)
        os.chown(home, nobody.pw_uid, nobody.pw_gid)
        user = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
        env = {"HOME": name, "TMPDIR": name, "XDG_CONFIG_HOME": name}
        yield home, lambda *words: harness.run([*user, home / "bin/sounder", *words], home, env)


@pytest.mark.timing
def test_ordinary_user_can_search(as_nobody):
    home, sounder = as_nobody
    uneven = shutil.copy(program("uneven.c"), home)
    result = sounder("search", "--json", "run.json", "--", *harness.mpirun(2, uneven, 2))
    assert result.status == 0, result.stderr
    result.json = json.loads((home / "run.json").read_text())
    check_waited(result)
    assert_exact_messages(result)
    assert harness.findings(result, "LateSender")[0]["cause"]["function"] == "heavy_work"


def test_database_of_another_user(as_nobody):
    home, sounder = as_nobody
    assert harness.search(["true"], cwd=home).status == 0
    (home / "sounder.db").chmod(0o644)
    assert_one_line(sounder("search", "--", "echo", "ran"), 125, "sounder.db")
