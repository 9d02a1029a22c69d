"""A search agrees with other tools' data on the same program, and drives those tools."""

import shutil
from pathlib import Path

import pytest

import harness
from checks import assert_hot_spot, program, serial, with_json

PATTERN = Path(__file__).parent / "late_report.asl"


def late_report(*before):
    return harness.mpirun(2, *before, program("late_report.c"), mpi="openmpi")


def top(result):
    finding = harness.findings(result, kind="problem")[0]
    return finding["property"], finding["where"]["call"], finding["ranks"]


def assert_judges_the_wait(result, stopwatch, name):
    assert result.json["totals"][name] == pytest.approx(float(stopwatch), rel=0.2)


@pytest.fixture
def perf():
    if not shutil.which("perf") or harness.run(["perf", "record", "-e", "cpu-clock",
                                                "-N", "-o", "perf.data", "true"]).status != 0:
        pytest.skip("needs perf (package linux-perf) and the permission to use it")


@pytest.mark.timing
def test_live_exported_and_traced_by_eztrace(tmp_path):
    live = harness.search(late_report(), "--otf2", tmp_path / "exported", cwd=tmp_path)
    harness.check_loss(float(live.stdout), live)
    anchor = tmp_path / "exported/traces.otf2"
    harness.must_run(["otf2-print", "--silent", "-Werror", anchor])
    exported = with_json("analyze", anchor)
    stopwatch = harness.must_run(late_report("eztrace", "-t", "openmpi"), tmp_path)
    traced = with_json("analyze", tmp_path / "late_report_trace")
    assert top(live) == top(exported) == top(traced) == ("LateSender", "MPI_Recv", [0])
    assert harness.findings(exported, "LateSender")[0]["cause"]["function"] == "prepare_report"
    assert_judges_the_wait(exported, live.stdout, "LateSender")
    assert_judges_the_wait(traced, stopwatch.split()[-1], "LateSender")

    assert "prepare_report" in harness.must_run([harness.SOUNDER, "report", "--statistics"],
                                                tmp_path)
    stored = with_json("eval", "--properties", PATTERN, cwd=tmp_path)
    assert_judges_the_wait(stored, live.stdout, "LateReport")


@pytest.mark.timing
def test_a_users_pattern_live_and_on_a_trace(tmp_path):
    live = harness.search(late_report(), "--properties", PATTERN, "--otf2", tmp_path / "exported")
    harness.check_loss(float(live.stdout), live)
    traced = with_json("analyze", "--properties", PATTERN, tmp_path / "exported")
    for result in (live, traced):
        assert harness.findings(result, "LateReport")[0]["where"]["call"] == "MPI_Recv"
        assert_judges_the_wait(result, live.stdout, "LateReport")


@pytest.mark.long_except("options0")
@pytest.mark.parametrize("options", [[], ["-g"], ["--call-graph", "dwarf,2048"]])
@pytest.mark.parallel
def test_perf_data_gives_the_hot_spots_of_a_search(perf, options, tmp_path):
    harness.must_run(["perf", "record", "--no-buildid-cache", "-e", "cpu-clock", "-F", 300,
                      *options, "-o", "perf.data", serial()], tmp_path)
    assert_hot_spot(with_json("analyze", tmp_path / "perf.data"))


def property_on(attribute, folder):
    kind, _, name = attribute.partition(".")
    (folder / "tool.asl").write_text(f"""PROPERTY SeenByTool({kind} x) {{
        CONDITION: x.{name} > 0 s; CONFIDENCE: 1; SEVERITY: x.{name} / run.core_time; }}""")
    return ["--properties", folder / "tool.asl"]


def purposes(result):
    return [(one["launch"], one["purpose"]) for one in result.json["experiments"]]


@pytest.mark.long
@pytest.mark.parallel
def test_the_adapter_for_perf(perf, tmp_path):
    result = harness.search([serial()], *property_on("Function.perf_time", tmp_path),
                            "--launches", 2)
    assert (2, "tool") in purposes(result), result.stderr
    assert harness.findings(result, "SeenByTool")[0]["where"]["function"] == "heavy_work"
    assert result.stdout == "done\n"


@pytest.mark.long
def test_the_adapter_for_eztrace(tmp_path):
    result = harness.search(late_report(), *property_on("Process.eztrace_waiting", tmp_path),
                            "--launches", 2)
    assert (2, "tool") in purposes(result), result.stderr
    assert harness.findings(result, "SeenByTool")[0]["ranks"] == [0]


def own_tool(folder, script):
    """The options for an adapter, saved as an editor on Windows would, and a property over it."""
    (folder / "tool.sh").write_text(script)
    (folder / "tool.yaml").write_text(f"""name: own
command: sh {folder}/tool.sh {{command}}
attributes:
  - name: Function.stalled
    type: TIME
    unit: ms
    match: '^stalled (?<value>\\d+) in (?<function>\\w+)'
""", encoding="utf-8-sig", newline="\r\n")
    return ["--adapter", folder / "tool.yaml", *property_on("Function.stalled", folder)]


@pytest.mark.parallel
def test_a_users_tool_runs_only_in_a_launch_that_is_allowed(tmp_path):
    options = own_tool(tmp_path, '"$@" && echo stalled 150 in light_work && touch ran')
    once = harness.search([serial()], *options, cwd=tmp_path)
    assert "--launches 2" in " ".join(once.stderr.split()) and not (tmp_path / "ran").exists()
    twice = harness.search([serial()], *options, "--launches", 2, cwd=tmp_path)
    finding, = harness.findings(twice, "SeenByTool")
    assert (finding["where"]["function"], finding["seconds"]) == ("light_work", pytest.approx(0.15))


@pytest.mark.parallel
def test_a_tool_that_fails_costs_only_its_attributes(tmp_path):
    result = harness.search([serial()], *own_tool(tmp_path, "exit 3"), "--launches", 2)
    assert result.status == 0 and not harness.findings(result, "SeenByTool")
    assert "the launch under own failed" in " ".join(result.stderr.split())
    assert_hot_spot(result)


@pytest.mark.parametrize("right, wrong, message", [
    ("command:", "comand:", "did you mean"), ("type: TIME", "type: CLOCK", "CLOCK"),
    ("(?<value>", "((?<value>", "missing closing parenthesis"),
    ("Function.stalled", "Funtion.stalled", "Funtion"), ("{command}", "{commnd}", "commnd")])
@pytest.mark.parallel
def test_a_mistake_in_an_adapter_is_named_before_the_launch(right, wrong, message, tmp_path):
    options = own_tool(tmp_path, "")
    file = tmp_path / "tool.yaml"
    file.write_text(file.read_text().replace(right, wrong))
    result = harness.search([serial()], *options)
    assert result.status != 0 and not result.stdout
    assert "tool.yaml:" in result.stderr and message in result.stderr, result.stderr
