"""The live view, and the formats for editors."""

import contextlib
import json
import re
import shlex
import shutil
import urllib.parse

import pytest

import harness
import jobs
from checks import PROGRAMS, check_waited, eventually, program

needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")

#: Writes numbered lines, each in two pieces, until the file `stop` is there. It answers the file
#: `hush` with `hushed`, and is silent until that is gone.
CHATTER = """i=0; while [ ! -e stop ]; do
    [ -e hush ] && mv hush hushed
    [ -e hushed ] && sleep 0.02 && continue
    i=$((i + 1)); printf "line $i "; sleep 0.02; echo whole
done & "$@" > /dev/null 2>&1; wait"""


@contextlib.contextmanager
def terminal(folder, *options, env=None):
    """Searches a talkative job under tmux, and yields what sends tmux a command."""
    def tmux(*words):
        return harness.must_run(["tmux", "-S", folder / "tmux", *words], folder)

    search = shlex.join(harness.words([harness.SOUNDER, "search", *options, "--", "sh", "-c",
                                       CHATTER, "sh", *jobs.uneven()]))
    (folder / "job").write_text(f"{search}; echo the end; exec sleep 60")
    with harness.started(["tmux", "-S", folder / "tmux", "-f", "/dev/null", "-D"], folder, env):
        eventually((folder / "tmux").exists, "the server of tmux")
        tmux("new-session", "-d", "-x", 120, "-y", 30, "-c", folder, "sh job")
        yield tmux


def finish(folder, tmux):
    """Ends the job. The terminal must have kept all its output and nothing of the panel."""
    (folder / "stop").touch()
    eventually(lambda: "the end" in tmux("capture-pane", "-p"), "the end of the search")
    text = tmux("capture-pane", "-p", "-J", "-S", "-")
    lines = [line.rstrip() for line in text.splitlines() if re.match(r"line |\s*whole", line)]
    assert len(lines) > 30 and lines == [f"line {i + 1} whole" for i in range(len(lines))]
    assert "experiment:" not in text and "LateSender" in text
    assert tmux("display", "-p", "#{scroll_region_lower}") == tmux("display", "-p",
                                                                   "#{e|-:#{pane_height},1}")


@needs_tmux
def test_the_live_view_shows_the_search_as_it_goes(tmp_path):
    with terminal(tmp_path, "--events", "task-clock") as tmux:
        def count():
            screen = tmux("capture-pane", "-p")
            found = re.search(r"experiment: (?s:.*)% LateSender +MPI_(?s:.*)task-clock +time +line"
                              r"\n *(\d+) +[\d.]+ s +heavy_work \(uneven.c:\d+\)", screen)
            return found and int(found[1])

        first = eventually(count, "a finding and a line's count")
        eventually(lambda: (count() or 0) > first, "a larger count")
        assert "\x1b[33m" in tmux("capture-pane", "-p", "-e")
        finish(tmp_path, tmux)


@needs_tmux
def test_no_colour_and_a_new_size(tmp_path):
    with terminal(tmp_path, env={"NO_COLOR": "1"}) as tmux:
        eventually(lambda: "LateSender" in tmux("capture-pane", "-p"), "a finding")
        assert "\x1b" not in tmux("capture-pane", "-p", "-e")
        (tmp_path / "hush").touch()
        eventually((tmp_path / "hushed").exists, "silence for the moment of the change")
        tmux("resize-window", "-x", 130, "-y", 40)
        eventually(lambda: tmux("display", "-p", "#{scroll_region_lower}") == "30\n"
                   and "experiment:" in tmux("capture-pane", "-p").splitlines()[31],
                   "the panel at the new foot")
        (tmp_path / "hushed").unlink()
        eventually(lambda: "line 40 whole" in tmux("capture-pane", "-p", "-S", "-"), "more output")
        finish(tmp_path, tmux)


@pytest.fixture(scope="module")
def searched():
    folder = harness.fresh_folder()
    result = harness.search(jobs.uneven(1.5), cwd=folder, env={"TERM": "xterm"})
    check_waited(result)
    assert "\x1b" not in result.stderr, "a log has no escape codes"
    (folder / "my sources").mkdir()
    shutil.copy(PROGRAMS / "uneven.c", folder / "my sources")
    return folder, harness.findings(result, "LateSender")[0]


def report(folder, form):
    return harness.must_run([harness.SOUNDER, "report", "--format", form, "--source-map",
                             f"{str(PROGRAMS)[:-1]}=/elsewhere", "--source-map",
                             f"{PROGRAMS}={folder}/my sources"], folder)


@pytest.mark.skipif(not shutil.which("vim"), reason="needs Vim")
@pytest.mark.timing
def test_vim_jumps_to_a_finding_and_its_cause(searched):
    folder, finding = searched
    lines = report(folder, "gcc").splitlines(True)
    (folder / "findings").write_text("".join(line for line in lines if "LateSender" in line))
    note = "call writefile([expand('%:p') . ':' . line('.')], 'places', 'a')"
    harness.run(["vim", "-es", "-u", "NONE", "-i", "NONE", "-N", "-q", "findings", "-c", note, "-c",
                 "cnext", "-c", note, "-c", "qall!"], folder)
    assert (folder / "places").read_text().splitlines() == [
        f"{folder}/my sources/uneven.c:{finding[part]['line']}" for part in ("where", "cause")]


@pytest.mark.timing
def test_sarif(searched):
    folder, finding = searched
    log = json.loads(report(folder, "sarif"))
    [run] = log["runs"]
    result = next(one for one in run["results"] if one["ruleId"] == "LateSender")
    assert (log["version"], result["level"]) == ("2.1.0", "warning")
    assert {one["ruleId"] for one in run["results"]} == \
        {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    uri = "file://" + urllib.parse.quote(f"{folder}/my sources/uneven.c")
    for [location], part in ((result["locations"], "where"), (result["relatedLocations"], "cause")):
        assert location["physicalLocation"] == {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": finding[part]["line"]}}


@pytest.mark.parametrize("value", ["old", "=new", "old="])
def test_a_source_map_needs_both_sides(value):
    result = harness.sounder("report", "--source-map", value)
    assert result.status == 2 and "OLD=NEW" in result.stderr


def test_a_run_that_was_not_measured_does_not_look_clean(tmp_path):
    harness.search([program("serial.c", "-static", mpi=False)], cwd=tmp_path)
    assert re.fullmatch(r"sounder: warning: Nothing was measured.*static.*\n",
                        report(tmp_path, "gcc"))
    [invocation] = json.loads(report(tmp_path, "sarif"))["runs"][0]["invocations"]
    assert invocation["executionSuccessful"] is False
    assert "static" in invocation["toolExecutionNotifications"][0]["message"]["text"]
