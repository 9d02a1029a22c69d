"""Under a real Slurm of two nodes."""

import json
import xml.etree.ElementTree as xml

import pytest

import harness
from checks import eventually, paced, waited, with_json

QUIET = {"SOUNDER_DISABLE": "1"}


def line(*words):
    return " ".join(map(str, words))


def centre(slurm, job):
    """The job, once its last agent has closed its file."""
    def entry():
        found = with_json("centre", "--spool", slurm.spool, "--job", job).json["jobs"]
        return found and found[0]["state"] != "running" and found[0]
    return eventually(entry, f"job {job} in the ranking")


@pytest.mark.long
@pytest.mark.timing
def test_a_search_of_two_steps_takes_over_from_the_watch(slurm, tmp_path):
    (tmp_path / "steps.sh").write_text(f"""srun -n 2 {line(*paced("late_send", 20))} > first
srun -n 2 {line(*paced("last_is_late", 20))} > second""")
    job = slurm.submit(tmp_path,
                       f"#!/bin/bash\n{harness.SOUNDER} search --json %j.json -- sh steps.sh\n",
                       "--nodes=2", "--ntasks=2")
    slurm.drain()
    report = json.loads((tmp_path / f"{job}.json").read_text())
    run = report["run"]
    assert (run["job"], run["steps"], run["ranks"], run["nodes"], run["blind"]) == (job, 2, 2, 2,
                                                                                    False)
    for step, name, output in [(1, "LateSender", "first"), (2, "WaitAtCollective", "second")]:
        lost = waited((tmp_path / output).read_text())
        harness.check_plant(lost > 20 * 0.04 / 2, f"step {step} waited {lost} s")
        finding = next(one for one in report["findings"] if one["property"] == name)
        assert (finding["step"], finding["cause"]["function"]) == (step, "assemble")
        assert finding["seconds"] == pytest.approx(lost, rel=0.1)
    watched = centre(slurm, job)
    assert not watched["judged"] and "measured apart" in watched["note"]


@pytest.mark.timing
def test_the_prolog_shows_an_imbalanced_and_a_serial_job(slurm, tmp_path):
    uneven = slurm.submit(tmp_path, f"#!/bin/bash\nsrun {line(*paced('last_is_late', 25))}\n",
                          "--nodes=2", "--ntasks=2", "--account=physics")
    serial = slurm.submit(tmp_path, "#!/bin/sh\nhead -c 2G /dev/zero | cksum >/dev/null; exit 3\n",
                          "--nodes=2", "--exclusive", "--mem=3G", "--partition=short")
    slurm.drain()
    output = (tmp_path / uneven).read_text()
    assert len(output.splitlines()) == 2 and (tmp_path / serial).read_text() == ""
    harness.check_plant(waited(output) > 25 * 0.04 / 2, output)
    job = centre(slurm, uneven)
    assert (job["problem"], job["account"], job["partition"], job["nodes"], job["state"]) == \
        ("LoadImbalance", "physics", "batch", 2, "complete")
    assert job["wasted_core_hours"] * 3600 == pytest.approx(waited(output), rel=0.15)
    job = centre(slurm, serial)
    assert (job["problem"], job["partition"], job["cpus"]) == ("IdleAllocation", "short", 4)
    assert "#SBATCH --nodes=1 " in job["advice"]
    assert "#SBATCH --mem=" in job["problems"][-1]["advice"]


@pytest.mark.long
def test_a_job_that_hits_its_time_limit(slurm, tmp_path):
    job = slurm.submit(tmp_path, f"#!/bin/bash\nsrun {line(*paced('last_is_late', 100000))}\n",
                       "--nodes=2", "--ntasks=2", "--time=1")
    slurm.drain(limit=150)
    assert "DUE TO TIME LIMIT" in (tmp_path / job).read_text()
    entry = centre(slurm, job)
    assert (entry["state"], entry["problem"]) == ("time limit", "LoadImbalance")
    assert "TimeLimit" in [problem["property"] for problem in entry["problems"]]
    assert entry["wall_seconds"] >= 59


@pytest.mark.long
def test_a_campaign_through_sbatch(slurm, tmp_path):
    (tmp_path / "campaign.yaml").write_text(f"""
slurm: --ntasks=1
repeats: 1
applications:
  - name: spread
    slurm: [--nodes=2, --ntasks=2, --partition=short]
    command: srun {line(*paced("two_phases", 4))}
  - {{name: broken, command: "echo no input >&2; exit 4"}}
  - {{name: refused, command: "true", slurm: --partition=none}}
  - {{name: waiting, command: "true", slurm: --partition=closed}}
""")
    result = slurm.run([harness.SOUNDER, "nightly", "--budget", "6s", "--json", "-", "--junit",
                        "night.xml", "campaign.yaml"], tmp_path, QUIET)
    assert result.status == 1, result.stderr
    spread, broken, refused, waiting = json.loads(result.stdout)["applications"]
    assert (spread["status"], spread["partition"]) == ("learning", "short")
    assert with_json("report", spread["run"], cwd=tmp_path).json["run"]["nodes"] == 2
    assert (broken["status"], broken["reason"]) == ("failed", "exit status 4: no input")
    assert refused["status"] == "failed" and "partition" in refused["reason"]
    assert waiting["status"] == "not run" and "queued" in waiting["reason"]
    assert xml.parse(tmp_path / "night.xml").find("testsuite").attrib == {
        "name": "campaign.yaml", "tests": "4", "failures": "0", "errors": "2", "skipped": "1"}
    slurm.drain(limit=10)
    assert not list(tmp_path.glob(".sounder*"))


@pytest.mark.long
def test_each_partition_has_its_own_history(slurm, tmp_path):
    (tmp_path / "campaign.yaml").write_text("""applications:
      - name: one
        minimize: cost
        command: test $SLURM_JOB_PARTITION = short && echo cost 2 || echo cost $COST""")

    def night(partition, cost=1):
        result = slurm.run([harness.SOUNDER, "nightly", "--sbatch", f"-p {partition}", "--json",
                            "-",
                            "campaign.yaml"], tmp_path, {**QUIET, "COST": str(cost)})
        return json.loads(result.stdout)["applications"][0]["status"]

    assert [night("batch") for _ in range(6)] == 5 * ["learning"] + ["ok"]
    assert (night("short"), night("batch", 2)) == ("learning", "regression")


@pytest.mark.long
def test_a_tuning_through_sbatch(slurm, tmp_path):
    (tmp_path / "space.yaml").write_text("parameters: [{env: NAP, values: [0.6, 0.1]}]")
    result = slurm.run([harness.SOUNDER, "tune", "--space", "space.yaml", "--runs", 16, "--sbatch",
                        "--nodes=2", "--in-place", "--json", "-", "--", "srun", "sh", "-c",
                        "echo $SLURM_JOB_ID >> jobs; sleep $NAP"], tmp_path, QUIET)
    tuning = json.loads(result.stdout)
    assert tuning["improved"] and tuning["best"] == {"NAP": "0.1"}, result.stderr
    assert len(set((tmp_path / "jobs").read_text().split())) == tuning["runs"]
