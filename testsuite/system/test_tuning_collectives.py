"""A suggested algorithm is the one that Open MPI 5 uses between nodes."""

import pytest

import harness
from checks import PROGRAMS

ALGORITHM = "OMPI_MCA_coll_tuned_bcast_algorithm"


def test_a_linear_broadcast_passes_by_the_first_rank_of_a_node(cluster, monkeypatch):
    if obstacle := harness.mpi_obstacle("openmpi5"):
        pytest.skip(obstacle)
    monkeypatch.setattr(harness, "DEFAULT_MPI", "openmpi5")
    program = harness.compile_program(PROGRAMS / "broadcast_path.c", mpi="openmpi5")

    def share_held(setting):
        """How often rank 3 had to wait for rank 1, the first on its node."""
        result = cluster.search(cluster.mpirun(4, program, env=setting))
        assert result.status == 0, result.stderr
        return float(result.stdout.split()[-1]), result

    held, result = share_held({ALGORITHM: "1", "OMPI_MCA_coll_tuned_use_dynamic_rules": "1"})
    assert held > 0.5, "the component han did not take the broadcast"
    suggested = next(one for finding in harness.findings(result, "MpiTime")
                     for one in finding["tune"] if one["env"] == ALGORITHM)
    assert "1" in suggested["values"]
    assert share_held({ALGORITHM: "1", **suggested["with"]})[0] < 0.5
