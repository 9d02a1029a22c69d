"""The examples get the reports that their comments promise."""

import pytest

import harness
from checks import EXAMPLES

PYTHON = "/usr/bin/python3"


def line_with(name, text):
    return [text in line for line in (EXAMPLES / name).read_text().splitlines()].index(True) + 1


@pytest.mark.long
def test_hybrid_fortran():
    binary = harness.compile_program(EXAMPLES / "waves.f90", ("-O2", "-g", "-fopenmp"))
    command = harness.mpirun(max(harness.cores() // 2, 1), "--bind-to", "none", binary)
    result = harness.search(command, env={"OMP_NUM_THREADS": "2"})
    top = harness.findings(result, kind="problem")[0]
    assert (top["property"], top["where"]["function"], top["where"]["line"]) == \
        ("ThreadImbalance", "membrane::step", line_with("waves.f90", "schedule(runtime)"))
    assert top["cause"]["function"] == "membrane::damp"
    cured = harness.search(command, env={"OMP_NUM_THREADS": "2", "OMP_SCHEDULE": "static,1"})
    assert cured.stdout == result.stdout
    assert cured.json["totals"]["ThreadImbalance"] < result.json["totals"]["ThreadImbalance"] / 2


@pytest.mark.long
def test_mpi4py():
    if harness.run([PYTHON, "-c", "import mpi4py"]).status != 0:
        pytest.skip("needs mpi4py (package python3-mpi4py)")
    command = harness.mpirun(2, PYTHON, EXAMPLES / "primes.py", mpi="openmpi")
    result = harness.search(command)
    assert result.stdout == harness.must_run(command)
    top = harness.findings(result, kind="problem")[0]
    assert top["ranks"] == [0] and top["severity"] > 0.2, result.stderr
    assert [top["where"][key] for key in ("function", "file", "line")] == \
        ["count_primes", "primes.py", line_with("primes.py", "allreduce")]
