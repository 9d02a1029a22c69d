"""Debian's builds of real applications: stripped, position-independent and unmodified."""

import re
from pathlib import Path

import pytest

import harness
from applications import HPCC_INPUT, lammps, prepare_hpcc, prepare_water
from checks import (MEMORY_LIMIT_KIB, WAITS, assert_explains_experiments, assert_no_invented_waits,
                    with_json)

RANK_1_WAITS = Path(__file__).parent / "rank_1_waits.asl"


def number_after(pattern, text):
    found = re.search(pattern + r"\s*(\S+)", text, re.MULTILINE)
    assert found, f"no {pattern} in:\n{text}"
    return float(found[1])


def thermodynamics(result):
    rows = re.search(r"^\s*Step .*?\n(.*?)^Loop time", result.stdout, re.MULTILINE | re.DOTALL)
    return rows[1].split()


def assert_sensible(result):
    assert result.status == 0, result.stderr
    assert_no_invented_waits(result)
    run = result.json["run"]
    assert (run["complete"], run["steps"], run["ranks"]) == (True, 1, 2)
    assert {(row["from"], row["to"]) for row in result.json["messages"]} >= {(0, 1), (1, 0)}
    assert harness.findings(result, "HotSpot")
    for finding in result.json["findings"]:
        where = finding["where"]
        assert 0 < finding["severity"] <= 1, finding
        assert not re.search(r"sounder|libmpi\b|libopen-pal|^mca_", where["object"] or ""), finding
        assert not re.match(r"_Z|P?MPI_|ompi_|opal_", where["function"] or ""), finding
        assert finding["advice"] or finding["kind"] == "observation", finding


def search_slab(folder, run="run 500"):
    """With default options."""
    result = harness.search(lammps("in.slab", run), cwd=folder)
    assert_sensible(result)
    return result


def largest_comm(result):
    return number_after(r"^Comm\s*\|[^|]*\|[^|]*\|", result.stdout)


def waits_of_rank_1(folder):
    return with_json("eval", "--properties", RANK_1_WAITS, cwd=folder).json["totals"][
        "WaitsOfRank1"]


@pytest.fixture(scope="module")
def slab_folder():
    return harness.fresh_folder()


@pytest.fixture(scope="module")
def slab(slab_folder):
    result = search_slab(slab_folder)
    least, most = (number_after(rf"^Pair\s*(?:\|[^|]*){{{skipped}}}\|", result.stdout)
                   for skipped in (0, 2))
    harness.check_plant(most > 2 * least, f"the ranks' forces took {least} and {most} s")
    cpu = float(re.search(r"(\S+)% CPU use", result.stdout)[1])
    harness.check_plant(cpu > 75, f"the ranks had their CPUs for only {cpu}% of the time")
    return result


@pytest.mark.applications("lmp")
class TestSlab:
    @pytest.mark.long
    def test_results_are_unchanged(self, slab):
        assert thermodynamics(slab) == thermodynamics(harness.run(lammps("in.slab")))

    @pytest.mark.timing
    def test_a_default_search_names_the_late_rank_and_its_function(self, slab):
        top = harness.findings(slab, kind="problem")[0]
        assert top["property"] in WAITS and top["ranks"] == [1], slab.stderr
        assert "PairLJCut::compute" in top["cause"]["function"] and top["cause"]["ranks"] == [0]
        assert re.search(r"cause +\S*PairLJCut::compute.* on rank 0", " ".join(slab.stderr.split()))

    @pytest.mark.timing
    def test_waits_agree_with_the_timers_of_lammps(self, slab, slab_folder):
        assert waits_of_rank_1(slab_folder) == pytest.approx(largest_comm(slab), rel=0.15)

    @pytest.mark.long
    @pytest.mark.timing
    def test_balancing_removes_the_waits(self, slab, slab_folder, tmp_path):
        before = largest_comm(slab)
        after = largest_comm(search_slab(tmp_path, "balance 1.0 shift z 20 1.0\nrun 500"))
        harness.check_plant(after < before / 2, f"Comm took {before} s, and {after} s balanced")
        assert waits_of_rank_1(tmp_path) < waits_of_rank_1(slab_folder) / 3

    @pytest.mark.timing
    def test_explain_shows_successive_experiments(self, slab, slab_folder):
        top = harness.findings(slab, kind="problem")[0]
        assert_explains_experiments(slab, top, slab_folder)
        assert {"patterns", "causes"} <= {one["purpose"] for one in slab.json["experiments"]}


@pytest.mark.long
@pytest.mark.applications("lmp")
def test_a_minute_of_lammps():
    plain = harness.run(lammps("in.slab", "run 500\ninfo memory"))
    minute = "timer timeout 0:01:00\nrun 100000000\ninfo memory"
    result = harness.search(lammps("in.slab", minute, limit=120), timeout=150)
    assert_sensible(result)
    assert 0 < result.json["run"]["calls_examined"] < result.json["run"]["calls"] / 10
    before, after = (number_after("^Maximum resident set size:", one.stdout)
                     for one in (plain, result))
    assert after - before <= MEMORY_LIMIT_KIB / 1024


@pytest.mark.long
@pytest.mark.applications("gmx", "gmx_mpi")
def test_gromacs(tmp_path):
    prepare_water(tmp_path)

    def mdrun(name):
        return harness.mpirun(2, *"gmx_mpi mdrun -s water.tpr -ntomp 1 -nsteps 400 -reprod".split(),
                              "-deffnm", name)

    harness.must_run(mdrun("plain"), tmp_path)
    assert_sensible(harness.search(mdrun("searched"), cwd=tmp_path))
    assert (tmp_path / "searched.gro").read_text() == (tmp_path / "plain.gro").read_text()


@pytest.mark.long
@pytest.mark.applications("gmx")
def test_gromacs_with_two_threads(tmp_path):
    prepare_water(tmp_path)
    mdrun = "gmx mdrun -s water.tpr -ntmpi 1 -ntomp 2 -nsteps 400 -reprod -deffnm".split()
    harness.must_run([*mdrun, "plain"], tmp_path)
    result = harness.search([*mdrun, "searched"], cwd=tmp_path)
    assert (tmp_path / "searched.gro").read_text() == (tmp_path / "plain.gro").read_text()
    run, parts = result.json["run"], result.json["breakdown"]
    assert (run["complete"], run["ranks"], run["threads"]) == (True, 1, 2)
    assert sum(parts.values()) == pytest.approx(1) and parts["computation"] > 0.5
    assert harness.findings(result, "HotSpot")[0]["where"]["object"].startswith("libgromacs")
    # Its threads make their FFTW plans one after the other, in an ordered block.
    assert {found["property"] for found in harness.findings(result, kind="problem")} <= \
        {"ThreadImbalance", "SerialSection", "LockContention"}, result.stderr


@pytest.mark.long
@pytest.mark.applications("hpcc")
def test_hpcc(tmp_path):
    if not HPCC_INPUT.exists():
        pytest.skip(f"needs {HPCC_INPUT}, which this system leaves out of the package")
    prepare_hpcc(tmp_path)
    assert_sensible(harness.search(harness.mpirun(2, "hpcc"), cwd=tmp_path))
    results = (tmp_path / "hpccoutf.txt").read_text()
    assert number_after("^Success=", results) == 1
    assert "PASSED" in results and "FAILED" not in results
