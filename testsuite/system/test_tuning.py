"""`sounder tune` with a space. The programs are scripts that print their cost."""

import json
import signal
import sqlite3
import time
from pathlib import Path

import pytest

import harness
import tunings
from tunings import outcomes, tune

COST = ("--minimize", "cost")
IN_PLACE = "--in-place"  # for the tests that follow the trials through the files that they write
THREE = "parameters:\n  - name: x\n    values: [4, 2, 8]\n"
ECHO = ["sh", "-c", "echo {x} >> starts; echo cost {x}"]


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def test_the_result_the_summary_and_the_record(tmp_path):
    space = THREE + "  - env: MODE\n    values: [slow, fast]\n  - {env: IDLE, range: [1, 2]}\n"
    script = 'echo >> starts; [ $MODE = fast ] && echo "cost: {x}" || echo "cost: $((3 * {x}))"'
    result = tune(tmp_path, space, ["sh", "-c", script], *COST, IN_PLACE)
    assert result.status == 0, result.stderr
    assert {key: result.json[key] for key in ("format", "runs", "improved", "best")} == {
        "format": 1, "runs": len(lines(tmp_path / "starts")), "improved": True,
        "best": {"x": "2", "MODE": "fast", "IDLE": "1"}}
    assert [result.json["speedup"], *result.json["interval"]] == pytest.approx([6, 6, 6])
    assert [each["mattered"] for each in result.json["parameters"]] == [True, True, False]
    assert result.stderr.index("Expected cost") < result.stderr.index("[1/")
    assert "best so far 2; about" in result.stderr
    recipe = result.stdout.split("From now on, run:")[1]
    assert harness.must_run(["sh", "-c", recipe]) == "cost: 2\n"
    assert harness.sounder("report", "--tuning", cwd=tmp_path).stdout == result.stdout
    stored = harness.sounder("report", "--tuning", 1, "--format", "json", cwd=tmp_path)
    assert json.loads(stored.stdout) == result.json
    assert sqlite3.connect(tmp_path / "sounder.db").execute(
        "SELECT DISTINCT s.value FROM trials t JOIN trial_settings s ON s.trial = t.id "
        "WHERE name = 'x' AND t.value = 24").fetchall() == [("8",)]


def test_a_figure_can_be_maximised(tmp_path):
    result = tune(tmp_path, THREE, ["echo", "1 early\nrate = {x}.0D+01/s"],
                  "--maximize", r"rate = (\S+)")
    assert (result.json["best"], result.json["trials"][0]["value"]) == ({"x": "8"}, 40)


def test_core_seconds_count_the_threads(tmp_path):
    space = "parameters: [{env: OMP_NUM_THREADS, values: [8, 1]}]"
    result = tune(tmp_path, space, ["sleep", 0.05], "--objective", "core-seconds", "--runs", 2)
    assert [round(trial["value"] / trial["seconds"]) for trial in result.json["trials"]] == [8, 1]


def test_failures_are_recorded_and_never_chosen(tmp_path):
    space = ("parameters: [{name: x, values: [plain, good, crash, hang, wrong, mute]}]\n"
             "validate: grep -q right\n")
    script = """case {x} in
        plain) echo right cost 9;; good) echo right cost 5;; wrong) echo cost 1;; mute) echo right;;
        crash) echo right cost 1; kill -SEGV $$;;
        hang) echo right cost 1; trap '' TERM; setsid sleep 99 & echo $! > pid; wait;; esac"""
    result = tune(tmp_path, space, ["sh", "-c", script], *COST, "--timeout", "1s", IN_PLACE)
    assert result.json["best"] == {"x": "good"}
    assert outcomes(result, "x") == {"plain": {"ok"}, "good": {"ok"}, "crash": {"failed"},
                                     "hang": {"timeout"}, "wrong": {"invalid"}, "mute": {"invalid"}}
    assert not Path("/proc", lines(tmp_path / "pid")[0]).exists()


def test_a_hopeless_trial_is_stopped(tmp_path):
    result = tune(tmp_path, "parameters: [{name: x, values: [0.01, 500]}]", ["sleep", "{x}"])
    assert outcomes(result, "x")["500"] == {"hopeless"}
    assert (result.status, result.json["improved"], result.json["speedup"]) == (0, False, 1)


def test_a_failing_baseline_ends_it(tmp_path):
    result = tune(tmp_path, THREE, ["sh", "-c", "echo error in {x} >&2; exit 3"])
    assert (result.status, result.json["runs"], result.json["improved"]) == (1, 1, False)
    assert "exit status 3: error in 4" in result.stderr


def test_ranges_and_constraints(tmp_path):
    space = """parameters:
  - {name: a, range: [1, 8], factor: 2}
  - {name: max, range: [0, 4], step: 2, baseline: 2}
  - {name: kind, values: [p, q]}
constraints:
  - a * max <= 8
  - kind != 'q' || mod(a, 4) == 0
"""
    result = tune(tmp_path, space, ["echo", "cost 1 {a} {max} {kind}"], *COST,
                  "--method", "exhaustive")
    tried = [tuple(trial["setting"].values()) for trial in result.json["trials"]]
    assert tried[0] == ("1", "2", "p")
    assert set(tried) == {(str(a), str(b), kind) for a in (1, 2, 4, 8) for b in (0, 2, 4)
                          for kind in "pq" if a * b <= 8 and (kind == "p" or a % 4 == 0)}


@pytest.mark.parametrize("space, line, words", [
    ("parameters:\n  - name: x\n    valeus: [1]\n", 3, "did you mean 'values'"),
    ("parameters:\n  - name: x\n    values: [1, 2\nbuild: make\n", 4, ""),
    ("parameters:\n  - name: x\n    values: []\n", 2, "no values"),
    ("parameters:\n  - name: x\n    range: [1, 9]\n    step: 0\n", 2, "never gets"),
    ("parameters:\n  - name: x\n    range: [1, 1e12]\n", 2, "10,000"),
    (THREE + "  - name: x\n    values: [1]\n", 4, "already"),
    (THREE + "  - name: unused\n    values: [1]\n", 4, "{unused} is not in the command"),
    (THREE + "constraints:\n  - x < 9\n  - y > 1\n", 6, "unknown parameter 'y'"),
    (THREE + "constraints:\n  - x + 1\n", 5, "true or false"),
    (THREE + "constraints:\n  - x < < 1\n", 5, ""),
    (THREE + "constraints:\n  - x < 3\n", 5, "baseline"),
    ("", 1, "no parameters"),
])
def test_a_mistake_gets_its_line_before_anything_runs(tmp_path, space, line, words):
    result = tune(tmp_path, space, ECHO)
    assert result.status == 2 and result.stderr.startswith(f"space.yaml:{line}:")
    assert words in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["space.yaml"]


def test_a_file_from_windows(tmp_path):
    space = "\ufeff\r\n" + THREE.replace("\n", "\r\n\r\n").replace("values", "Values")
    assert tune(tmp_path, space, ECHO, *COST).json["best"] == {"x": "2"}


@pytest.mark.parametrize("script", [None, "printf '<%s>\\n' {x}", "printf '<%s>\\n' \"{x}\"",
                                    "printf '<%s>\\n' '{x}'", "cat <<END\n<{x}>\nEND"])
def test_a_value_stays_one_word_of_text(tmp_path, script):
    value = "a  b 'c' \"d\" $(touch bad) `touch bad`; * \\ {x}"
    space = {"parameters": [{"name": "x", "values": [value]}, {"env": "V", "values": [value]}],
             "build": "printf '<%s>\\n' {x} \"$V\" > built", "validate": "cat > seen"}
    words = ["sh", "-c", script] if script else ["printf", "<%s>\\n", "{x}"]
    result = tune(tmp_path, json.dumps(space), words, "--runs", 1, IN_PLACE)
    assert lines(tmp_path / "built") + lines(tmp_path / "seen") == [f"<{value}>"] * 3
    assert harness.must_run(["sh", "-c", result.json["recipe"]], tmp_path) == f"<{value}>\n"
    assert lines(tmp_path / "built") == [f"<{value}>"] * 2 and not (tmp_path / "bad").exists()


def test_every_trial_gets_the_input(tmp_path):
    result = tune(tmp_path, THREE, ["sh", "-c", "read n; echo cost $((n * {x}))"], *COST,
                  stdin="10\n")
    assert {trial["value"] for trial in result.json["trials"]} == {20, 40, 80}


# Builds

BUILT = THREE + "  - {name: y, values: [3, 1, 2]}\n"


def test_each_build_is_made_once_in_place(tmp_path):
    space = BUILT + "build: echo {x} >> builds; echo {x} > part\n"
    result = tune(tmp_path, space, ["sh", "-c", "echo cost $(($(cat part) * {y}))"], *COST,
                  IN_PLACE)
    assert sorted(lines(tmp_path / "builds")) == ["2", "4", "8"]
    for trial in result.json["trials"]:
        assert trial["value"] == int(trial["setting"]["x"]) * int(trial["setting"]["y"])
    assert lines(tmp_path / "part") == ["2"]


@pytest.mark.parametrize("reuse", [True, False])
def test_each_build_is_made_once(tmp_path, reuse):
    """The figure has the number of the process that built, and then x."""
    space = BUILT + f"build: echo \"$$\"{{x}} > ../part\nreuse_builds: {str(reuse).lower()}\n"
    (tmp_path / "run").mkdir()
    result = tune(tmp_path / "run", space,
                  ["sh", "-c", "echo cost $(cat ../part) {y}"], *COST, "--method", "exhaustive")
    assert (len({trial["value"] for trial in result.json["trials"]}) == 3) == reuse
    for trial in result.json["trials"]:
        assert trial["value"] % 10 == int(trial["setting"]["x"])
    assert not (tmp_path / "part").exists()


@pytest.mark.parametrize("options", [(), (IN_PLACE,)])
def test_make_is_forced_where_it_would_ignore_the_setting(tmp_path, options):
    (tmp_path / "Makefile").write_text(
        "app: part\n\tcp part app; chmod +x app\n"
        "part:\n\techo 'echo cost $$(($(X) * $$1))' > part\n")
    harness.must_run(["make", "X=100"], tmp_path)
    result = tune(tmp_path, BUILT + "build: make X={x}\n", ["./app", "{y}"], *COST, *options)
    assert result.json["best"] == {"x": "2", "y": "1"}
    for trial in result.json["trials"]:
        assert trial["value"] == int(trial["setting"]["x"]) * int(trial["setting"]["y"])
    assert harness.must_run(["sh", "app", 1], tmp_path) == f"cost {2 if options else 100}\n"
    assert harness.must_run(["sh", "-c", result.json["recipe"]], tmp_path).endswith("cost 2\n")


def test_a_failed_build_starts_nothing(tmp_path):
    result = tune(tmp_path, THREE + "build: test {x} != 2\n", ECHO, *COST, IN_PLACE)
    assert outcomes(result, "x")["2"] == {"unbuilt"} and "2" not in lines(tmp_path / "starts")
    assert result.json["runs"] == len(lines(tmp_path / "starts"))


# Restart files

RESUMING = ["sh", "-c", "n=$(cat state || echo 100); echo $((n / 2 + 1)) > state; echo cost $n {x}"]


@pytest.mark.parametrize("present", [True, False])
def test_a_program_that_resumes_is_stopped(tmp_path, present):
    if present:
        (tmp_path / "state").write_text("100\n")
    result = tune(tmp_path, THREE, RESUMING, *COST, IN_PLACE)
    assert (result.status, result.json["improved"]) == (2, False)
    assert result.json["runs"] == (1 if present else 2)
    assert "state" in result.stderr and "--prepare" in result.stderr


@pytest.mark.parametrize("options", [(), ("--fresh",), (IN_PLACE, "--harmless", "sta*"),
                                     (IN_PLACE, "--prepare", "echo 100 > state")])
def test_a_program_that_resumes_earns_no_gain(tmp_path, options):
    (tmp_path / "state").write_text("100\n")
    result = tune(tmp_path, THREE, RESUMING, *COST, *options)
    assert (result.status, result.json["improved"]) == (0, False)
    if "--harmless" not in options:
        assert {trial["value"] for trial in result.json["trials"]} == {100}
    if IN_PLACE not in options:
        assert lines(tmp_path / "state") == ["100"] and not list(tmp_path.glob(".sounder*"))


def test_a_preparation_that_misses_the_file_is_noticed(tmp_path):
    assert tune(tmp_path, THREE, RESUMING, *COST, "--prepare", "true", IN_PLACE).status == 2


def test_output_that_is_written_and_read_back_is_no_obstacle(tmp_path):
    result = tune(tmp_path, THREE, ["sh", "-c", "echo cost {x} > out; cat out"], *COST, IN_PLACE)
    assert result.json["improved"]


# Limits and interruptions

WIDE = "parameters: [{name: x, range: [30, 1]}]\n"


def test_a_dry_run_runs_nothing(tmp_path):
    result = tune(tmp_path, WIDE + "build: touch built\n", ECHO, "--dry-run", "--runs", 12)
    assert result.status == 0 and "at most 12 runs" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["space.yaml"]


@pytest.mark.parametrize("runs", [1, 2, 7, 15])
def test_runs_is_a_hard_limit(tmp_path, runs):
    result = tune(tmp_path, WIDE, ECHO, *COST, "--runs", runs, IN_PLACE)
    assert result.json["runs"] == len(lines(tmp_path / "starts")) <= runs
    assert result.json["improved"] == (runs > 5)


def test_the_budget_ends_a_run_that_would_pass_it(tmp_path):
    result = tune(tmp_path, WIDE, ["sh", "-c", "trap '' TERM; sleep 500 {x}"], "--budget", "1s")
    assert result.status == 0 and outcomes(result, "x") == {"30": {"interrupted"}}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_resumes(tmp_path, number):
    script = ("echo {x} >> starts; echo cost {x}; "
              "if [ -e stall ] && [ $(wc -l < starts) = 8 ]; then echo $$ > pid; sleep 500; fi")
    arguments = (WIDE, ["sh", "-c", script], *COST, "--runs", 24, "--harmless", "starts", IN_PLACE)
    (tmp_path / "stall").touch()
    with harness.started(tunings.command(tmp_path, *arguments), tmp_path) as process:
        while not lines(tmp_path / "pid"):
            assert process.poll() is None
            time.sleep(0.01)
        assert "already tuning" in tune(tmp_path, *arguments).stderr
        process.send_signal(number)
        first = harness.finish(process)
    assert not Path("/proc", lines(tmp_path / "pid")[0]).exists()
    if number == signal.SIGINT:
        assert first.status == 130
    assert "best so far" in harness.sounder("report", "--tuning", cwd=tmp_path).stdout
    (tmp_path / "stall").unlink()
    result = tune(tmp_path, *arguments)
    explored = [trial["setting"]["x"] for trial in result.json["trials"]
                if (trial["purpose"], trial["status"]) == ("trial", "ok")]
    assert len(explored) == len(set(explored)) and result.json["improved"]
    assert [trial["setting"]["x"] for trial in result.json["trials"]] == lines(tmp_path / "starts")
    assert (result.json["id"], result.json["runs"] <= 24) == (1, True)
    assert tune(tmp_path, *arguments).json["id"] == 2


@pytest.mark.parametrize("in_script", [False, True])
def test_settings_reach_other_nodes(tmp_path, cluster, in_script):
    job = cluster.mpirun(2, "sh", "-c", 'echo "$(hostname) $WIDTH"')
    (tmp_path / "job").write_text('#!/bin/sh\nexec "$LAUNCHER" "$@"\n')
    result = tune(tmp_path, "parameters: [{env: WIDTH, values: [7, 9]}]\nvalidate: cat >> seen\n",
                  ["sh", "job", *job[1:]] if in_script else job, "--runs", 2, "--minimize", " (.)$",
                  IN_PLACE, prefix=cluster.prefix, env={"LAUNCHER": job[0]})
    assert sorted(lines(tmp_path / "seen")) == \
        [f"{node} {width}" for node in cluster.nodes for width in (7, 9)], result.stderr
