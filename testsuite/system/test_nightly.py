"""Campaigns, comparisons and scaling, with real runs."""

import json
import shlex
import shutil
import xml.etree.ElementTree as xml

import pytest

import harness
from checks import PROGRAMS, figures, paced, with_json


def night(folder, *options, env=None):
    result = harness.sounder("nightly", "--json", "night.json", *options, "apps/campaign.yaml",
                             cwd=folder, env=env)
    result.json = json.loads((folder / "night.json").read_text()) if result.status < 2 else None
    return result


def campaign(folder, text):
    (folder / "apps").mkdir(exist_ok=True)
    (folder / "apps/campaign.yaml").write_bytes(text.encode())


def statuses(result):
    return [entry["status"] for entry in result.json["applications"]]


def test_a_slowdown_in_one_function_is_named_until_it_is_accepted(tmp_path):
    launcher = shlex.join(harness.mpirun(2))
    campaign(tmp_path, f"""applications:
      - name: melt
        repeats: 1
        command: {launcher} ./paced two_phases 8 $FACTOR""")
    shutil.copy(paced()[0], tmp_path / "apps")
    quiet = [night(tmp_path, env={"FACTOR": "1"}) for _ in range(5)]
    assert [(one.status, *statuses(one)) for one in quiet] == 5 * [(0, "learning")]
    shutil.copy(harness.compile_program(PROGRAMS / "paced.c", ("-O1", "-g")), tmp_path / "apps")
    slow = night(tmp_path, "--junit", "night.xml", env={"FACTOR": "3"})
    [regression] = slow.json["regressions"]
    assert (slow.status, slow.json["failures"]) == (1, [])
    assert (regression["application"], regression["function"]) == ("melt", "solve")
    assert regression["slowdown"] == pytest.approx(1 + 8 * 0.04 / regression["baseline"], rel=0.15)
    assert regression["runs"] >= 3 and [line[:13]
                                        for line in regression["changes"]] == ["binary paced:"]
    assert "solve" in xml.parse(tmp_path / "night.xml").find(".//failure").text
    assert "solve (paced.c:" in slow.stdout and "--accept melt" in slow.stdout

    before, after = regression["cause"].rstrip(")").split()[-2:]
    compared = harness.sounder("compare", before, after, "--json", "-", cwd=tmp_path)
    assert compared.status == 1
    assert [(one["property"], one["where"]["function"])
            for one in json.loads(compared.stdout)["findings"]] == [("Regression", "solve")]
    assert with_json("compare", after, before, cwd=tmp_path).json["findings"] == []

    assert night(tmp_path, "--accept", "melt").status == 0
    assert statuses(night(tmp_path, env={"FACTOR": "3"})) == ["ok"]


def test_a_suspect_that_does_not_repeat_raises_no_alarm(tmp_path):
    campaign(tmp_path, """applications:
      - name: rate
        repeats: 1
        maximize: 'steps/s: (\\S+)'
        command: echo steps/s":" $(head -n 1 rates); sed -i 1d rates""")
    rates = "100 101 99 100 102 60 100 101 70 71 70"
    (tmp_path / "apps/rates").write_text(rates.replace(" ", "\n"))
    nights = [night(tmp_path).json["applications"][0] for _ in range(7)]
    assert [(one["status"], one["runs"]) for one in nights[5:]] == [("ok", 3), ("regression", 3)]
    assert nights[6]["slowdown"] == pytest.approx(100.5 / 70.3, rel=0.01)


def test_failures_do_not_stop_the_rest(tmp_path):
    campaign(tmp_path, """\ufeffTime_Limit: 30s\r
prepare: echo prepared >> log\r
\r
applications:\r
  - {name: unbuilt, build: "echo 'error: no compiler'; false", command: touch ran}\r
  - {name: hanging, command: sleep 100, time_limit: 0.5s, prepare: }\r
  - {name: wrong, command: echo 41, validate: grep 42}\r
  - {name: mute, command: "true", minimize: seconds, prepare: }\r
  - {name: unloaded, command: "true", modules: [absent]}\r
  - name: <good & "well">\r
    modules: solver/1.0\r
    build: [echo built >> log, "true"]\r
    command: echo $LOADED >> log\r
    repeats: 2\r
""")
    module = '() { [ "$2" != absent ] && export LOADED=$2; }'
    result = night(tmp_path, "--junit", "night.xml", env={"BASH_FUNC_module%%": module})
    assert result.status == 1 and statuses(result) == 5 * ["failed"] + ["learning"]
    assert [one["reason"] for one in result.json["failures"]] == [
        "build: exit status 1: error: no compiler", "no end within its time limit of 500 ms",
        "validate: exit status 1", "its output does not have the figure", "modules: exit status 1"]
    assert (tmp_path / "apps/log").read_text().split() == \
        ["prepared", "built", *2 * ["prepared", "solver/1.0"]]
    assert xml.parse(tmp_path / "night.xml").findall(".//testcase")[-1].get("name") == \
        '<good & "well">'
    assert not (tmp_path / "apps/ran").exists()


def test_what_the_budget_leaves_out_is_not_run(tmp_path):
    campaign(tmp_path,
             "applications: [{name: a, command: sleep 100}, {name: b, command: touch ran}]")
    result = night(tmp_path, "--budget", "0.3s")
    assert (result.status, statuses(result)) == (0, ["not run", "not run"])


@pytest.mark.parametrize("text, message", [
    ("", "1:1: the campaign has no applications"),
    ("applications:\n  - name: a", "2:5: this application has no command"),
    ("applications:\n  - {name: a, comand: x}",
     "2:15: unknown key 'comand'; did you mean 'command'"),
    ("applications:\n  - {name: a, command: x}\n  - {name: a, command: y}", "3:5: an earlier"),
    ("repeats: 0", "1:10: "), ("time_limit: soon", "1:13: "), ("minimize: '('", "1:11: "),
    ("slurm: {nodes: 2}", "1:8: expected the options as sbatch takes them")])
def test_a_mistake_in_a_campaign_gets_its_line(tmp_path, text, message):
    campaign(tmp_path, text)
    result = night(tmp_path)
    assert result.status == 2 and result.stderr.startswith(f"apps/campaign.yaml:{message}")
    assert not (tmp_path / "sounder.db").exists()


def test_the_shipped_campaign_can_be_read(tmp_path):
    result = harness.sounder("nightly", "--accept", "melt",
                             harness.ROOT / "examples/centre/campaign.yaml")
    assert "melt has no night" in result.stderr


@pytest.mark.long
def test_scaling_names_the_part_that_will_dominate(tmp_path):
    result = harness.search(harness.mpirun(4, *paced("with_serial_part", 12)),
                            "--strategy", "scaling", "--launches", 3, cwd=tmp_path)
    assert [run["ranks"] for run in with_json("runs", cwd=tmp_path).json["runs"]] == [1, 2, 4]
    assert result.json["run"]["launches"] == 3 and len(result.stdout.splitlines()) == 4
    [finding] = harness.findings(result, "PoorScaling")
    assert finding["where"]["function"] == "assemble"
    assert finding["seconds"] == pytest.approx(4 * 12 * 0.015, rel=0.25)
    dominant = max(figures(result, "forecast_share"), key=lambda figure: figure["value"])
    assert dominant["where"]["function"] == "assemble" and dominant["value"] > 0.6
    for runs in [(1, 3), (3, 1)]:
        assert with_json("compare", *runs,
                         cwd=tmp_path).json["findings"][0]["where"]["function"] == "assemble"


def test_scaling_starts_the_command_again_only_if_that_is_allowed(tmp_path):
    result = harness.search(["sh", "-c", "echo x >> starts"], "--strategy", "scaling", cwd=tmp_path)
    assert (tmp_path / "starts").read_text() == "x\n"
    assert "--launches" in {one["property"]: one["reason"]
                            for one in result.json["not_measured"]}["PoorScaling"]
    harness.search(["sh", "-c", "echo {size} >> sizes"], "--strategy", "scaling", "--sizes", "8,2",
                   cwd=tmp_path)
    assert (tmp_path / "sizes").read_text() == "2\n8\n"
