"""Time that no problem covers is called unexplained, in every format, and never sound."""

import json
import re

import pytest

import harness
from checks import PROGRAMS, program, says_all_is_well


@pytest.fixture(scope="module")
def sleeper():
    folder = harness.fresh_folder()
    return folder, harness.search([program("unexplained.c", mpi=False), "sleep"], cwd=folder)


def report(folder, form):
    result = harness.sounder("report", "--format", form, cwd=folder)
    assert result.status == 0, result.stderr
    assert not says_all_is_well(result.stdout)
    return result.stdout


def test_sleep_is_unexplained_with_its_place(sleeper):
    _, result = sleeper
    verdict = result.json["verdict"]
    assert verdict["kind"] == "unexplained" and verdict["unexplained"] > 0.95
    first = verdict["places"][0]
    assert (first["what"], first["where"]["function"]) == ("asleep or blocked", "main")
    assert [first["where"]["line"]] == harness.marked_lines(PROGRAMS / "unexplained.c", "sleep")
    text = " ".join(result.stderr.split())
    assert text.index("of the core time is not explained") < text.index(first["advice"])
    assert not says_all_is_well(text)


def test_every_format_says_so(sleeper):
    folder, _ = sleeper
    assert "of the core time is not explained.</h1>" in report(folder, "html")
    messages = report(folder, "gcc")
    assert re.search(r"unexplained\.c:\d+:1: note: NotExplained", messages)
    assert "warning: 100% of the core time is not explained" in messages
    [run] = json.loads(report(folder, "sarif"))["runs"]
    assert "NotExplained" in {found["ruleId"] for found in run["results"]}
    assert "unexplained 100%" in harness.sounder("runs", cwd=folder).stdout


def test_the_centre_says_so(tmp_path):
    harness.sounder("watch", "--", program("unexplained.c", mpi=False), "sleep", cwd=tmp_path)
    text = harness.sounder("centre", "--json", "centre.json", cwd=tmp_path).stdout
    [job] = json.loads((tmp_path / "centre.json").read_text())["jobs"]
    assert job["verdict"]["kind"] == "unexplained"
    assert "Not explained: 100%, above all asleep or blocked, at main" in " ".join(text.split())


def test_a_tuning_without_suggestions_says_so(tmp_path):
    result = harness.sounder("tune", "--in-place", "--", program("unexplained.c", mpi=False),
                             "sleep", cwd=tmp_path)
    assert "of the core time unexplained" in " ".join((result.stdout + result.stderr).split())


@pytest.mark.timing
def test_a_walk_along_a_list_is_not_compute_bound():
    result = harness.search([program("unexplained.c", mpi=False), "walk"], "--lab", "2s")
    assert result.json["verdict"]["kind"] != "sound"
    studied = {found["property"] for found in harness.findings(result)
               if found["where"]["function"] == "walk"} - {"HotSpot"}
    assert studied and "ComputeBound" not in studied, result.stderr
