"""The commands and options, as users and scripts rely on them."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

import harness
from checks import (EXAMPLES, PROGRAMS, assert_exact_messages, assert_explains_experiments,
                    check_waited, program, says_all_is_well, serial)
from jobs import uneven

COMMANDS = ["search", "report", "explain", "runs", "check", "properties", "doctor"]
SCREEN_LINES, SCREEN_COLUMNS = 30, 100

SLOW_PROPERTY = """PROPERTY Slow(MpiSite s) {{
  CONDITION:  s.time > 1 s;
  CONFIDENCE: 1;
  SEVERITY:   {severity};
}}
"""


@pytest.fixture(scope="module")
def folder():
    return harness.fresh_folder()


@pytest.fixture(scope="module")
def stored(folder):
    """The search of `uneven` as run 1 of the folder's database; run 2 is of `true`."""
    result = harness.search(uneven(2), cwd=folder)
    assert result.status == 0, result.stderr
    check_waited(result)
    assert harness.search(["true"], cwd=folder).status == 0
    return result


def output(*arguments, cwd=None):
    result = harness.sounder(*arguments, cwd=cwd)
    assert result.status == 0, result.stderr
    return result.stdout


def measured(result):
    return {name for experiment in result.json["experiments"] for name in experiment["measured"]}


def test_help_lists_the_commands():
    assert set(COMMANDS) <= set(output("--help").split())
    assert re.search(r"\d+\.\d+", output("--version"))


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, tmp_path):
    assert f"sounder {command}" in output(command, "--help", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", [
    ["frobnicate"], ["report", "--frobnicate"], ["report", "--format", "papyrus"], ["report", "99"],
    ["explain", "99999"], ["explain", "seven"], ["check", "missing.asl"],
    ["runs", "--db", "missing.db"]], ids=" ".join)
def test_unusable_input(stored, folder, arguments):
    result = harness.sounder(*arguments, cwd=folder)
    assert (result.status, result.stdout) == (2, "")
    assert arguments[-1] in result.stderr
    assert not (folder / "missing.db").exists()


def test_runs(stored, folder):
    assert re.search(r"^\s*1\s.*mpirun", output("runs", cwd=folder), re.MULTILINE)
    assert re.search(r"^\s*2\s.*true", output("runs", cwd=folder), re.MULTILINE)


def test_json_has_the_promised_fields(stored):
    report = stored.json
    assert report["format"] == 1
    promised = {"id": 1, "command": uneven(2), "exit_status": 0, "complete": True, "launches": 1,
                "steps": 1, "ranks": 2, "threads": 1, "nodes": 1, "events": None}
    assert {name: report["run"][name] for name in promised} == promised
    assert 4 <= report["run"]["core_seconds"] <= 2 * report["run"]["wall_seconds"]
    assert report["experiments"][0]["purpose"] == "census"
    experiments = {experiment["id"] for experiment in report["experiments"]}
    for finding in report["findings"]:
        assert {"id", "parent", "step", "property", "kind", "severity", "seconds", "confidence",
                "where", "ranks", "cause", "advice", "experiments"} <= set(finding)
        assert {"call", "function", "file", "line", "object"} <= set(finding["where"])
        assert set(finding["experiments"]) <= experiments
        assert finding["severity"] == pytest.approx(
            finding["seconds"] / report["run"]["core_seconds"], rel=0.02)
    assert all(row["property"] and row["reason"] for row in report["not_measured"])


def test_problems_come_first_and_worst_on_top(stored):
    problems = harness.findings(stored, kind="problem")
    assert problems and stored.json["findings"][:len(problems)] == problems
    assert problems == sorted(problems, key=lambda problem: -problem["severity"])


def test_report_repeats_the_search(stored, folder):
    assert json.loads(output("report", 1, "--format", "json", cwd=folder)) == stored.json
    assert output("report", 1, cwd=folder).strip() in stored.stderr


def test_report_takes_the_latest_run_and_writes_a_file(stored, folder, tmp_path):
    arguments = ["report", "--format", "json", "-o", "out.json"]
    result = harness.sounder(*arguments, cwd=tmp_path,
                             env={"SOUNDER_DB": str(folder / "sounder.db")})
    assert (result.status, result.stdout) == (0, ""), result.stderr
    assert json.loads((tmp_path / "out.json").read_text())["run"]["command"] == ["true"]


def test_database_is_sound(stored, folder):
    with closing(sqlite3.connect(folder / "sounder.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


@pytest.mark.timing
def test_text_fits_a_screen_and_merges_places(stored, folder):
    text = output("report", 1, cwd=folder)
    assert len(harness.findings(stored, "LateSender")) == 8
    assert len(text.splitlines()) <= SCREEN_LINES, text
    assert max(map(len, text.splitlines())) <= SCREEN_COLUMNS, text
    assert len(re.findall(r"^\s*cause\s.*heavy_work", text, re.MULTILINE)) == 1, text
    assert not says_all_is_well(text)
    assert not re.search(r"\s-g\b", text)


def test_computing_without_a_problem_is_not_called_sound():
    result = harness.search([serial()])
    assert harness.findings(result, kind="problem") == []
    assert "of the core time is not explained" in result.stderr
    assert not says_all_is_well(result.stderr)


@pytest.mark.timing
def test_without_debug_information():
    result = harness.search(harness.mpirun(2, program("uneven.c", "-g0"), 2))
    check_waited(result)
    wait = harness.findings(result, "LateSender")[0]
    assert (wait["where"]["function"], wait["where"]["line"]) == ("main", None)
    assert wait["cause"]["function"] == "heavy_work"
    assert re.search(r"\W-g\b", result.stderr), result.stderr


@pytest.mark.timing
def test_explain(stored, folder):
    wait = harness.findings(stored, "LateSender")[0]
    text = " ".join(output("explain", wait["id"], cwd=folder).split())
    assert all(word in text for word in ("MpiTime", "LateSender", "late_sender", "heavy_work"))
    assert_explains_experiments(stored, wait, folder)


def test_threshold():
    result = harness.search(uneven(1), "--threshold", "90%")
    assert harness.findings(result, kind="problem") == []
    assert result.json["totals"]["LateSender"] > 0


def test_no_overhead_leaves_the_census_alone():
    result = harness.search(uneven(1), "--overhead", "0")
    assert_exact_messages(result)
    assert [experiment["purpose"] for experiment in result.json["experiments"]] == ["census"]
    assert result.json["run"]["calls_examined"] == 0
    assert "LateSender" in {row["property"] for row in result.json["not_measured"]}
    assert harness.findings(result, "LoadImbalance")


def test_strategy_mpi_has_no_hot_spots(stored):
    result = harness.search(uneven(1), "--strategy", "mpi")
    assert harness.findings(stored, "HotSpot") and not harness.findings(result, "HotSpot")
    assert harness.findings(result, "LateSender")


def test_check_accepts_the_examples():
    examples = sorted((EXAMPLES / "properties").glob("*.asl"))
    assert examples
    output("check", *examples)


@pytest.mark.parametrize("severity, status, start", [
    ("s.time / run.core_time", 0, ""), ("s.time", 1, "slow.asl:4:15:"),
    ("s.tiem / run.core_time", 1, "slow.asl:4:"), ("1 +", 1, "slow.asl:4:18:")])
def test_check(tmp_path, severity, status, start):
    (tmp_path / "slow.asl").write_text(SLOW_PROPERTY.format(severity=severity))
    result = harness.sounder("check", "slow.asl", cwd=tmp_path)
    assert result.status == status
    assert result.stderr.startswith(start) and ("^" in result.stderr) == bool(status)


def test_properties():
    added = EXAMPLES / "properties" / "slow_delivery.asl"
    catalogue = output("properties").split()
    assert {"MpiTime", "LateSender", "WaitAtBarrier", "HotSpot"} <= set(catalogue)
    assert "SlowDelivery" not in catalogue
    assert "SlowDelivery" in output("properties", "--properties", added).split()


def test_doctor():
    assert "Open MPI" in output("doctor")


@pytest.mark.long
def test_added_properties_change_what_is_measured():
    command = harness.mpirun(2, program("transfers.c"))
    before = harness.search(command)
    after = harness.search(command,
                           "--properties", EXAMPLES / "properties" / "slow_delivery.asl",
                           "--properties", EXAMPLES / "properties" / "chatty_exchange.asl")
    assert "MpiSite.slow_delivery" in measured(after) - measured(before)
    assert "SlowDelivery" not in before.json["totals"]
    [delivery] = harness.findings(after, "SlowDelivery")
    assert [delivery["where"]["line"]] == harness.marked_lines(PROGRAMS / "transfers.c", "delivery")
    assert re.fullmatch(r"\d+ tiny exchanges: pack them\.",
                        harness.findings(after, "ChattyExchange")[0]["advice"])
