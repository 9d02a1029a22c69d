"""`sounder tune` and `sounder map` on real programs. The tests that need a gain are long ones."""

import json
import shutil

import pytest

import harness
from checks import EXAMPLES
from tunings import outcomes, tune

TUNING = EXAMPLES / "tuning"


def suggested(result):
    return {each["name"]: each["property"] for each in result.json["parameters"]}


def waves():
    binary = harness.compile_program(EXAMPLES / "waves.f90", ("-O2", "-g", "-fopenmp"))
    return harness.mpirun(1, "--bind-to", "none", binary, env={"OMP_NUM_THREADS": "2"})


CASES = {
    "OMP_SCHEDULE": waves,
    "MALLOC_TRIM_THRESHOLD_": lambda: [harness.compile_program(TUNING / "scratch.c", mpi=False)],
    "OMPI_MCA_btl_vader_eager_limit":
        lambda: harness.mpirun(2, harness.compile_program(TUNING / "pipeline.c")),
}


@pytest.mark.long
@pytest.mark.parametrize("variable", CASES)
def test_the_findings_lead_to_a_gain(tmp_path, variable):
    result = tune(tmp_path, None, CASES[variable](), timeout=300)
    print(result.stdout)
    assert variable in suggested(result)
    assert result.json["improved"] and result.json["speedup"] >= 1.3


def test_the_findings_give_the_space(tmp_path):
    (tmp_path / "own.asl").write_text("""
        PROPERTY Always(Step s) {
            CONDITION: TRUE; SEVERITY: 0.5;
            TUNE: WIDTH IN {2, "", 3} AND TWIN AND FIXED = "yes", OMP_NUM_THREADS IN {5};
        }""")
    script = 'echo "sum $OMP_NUM_THREADS"; echo "cost ${WIDTH:-9} $TWIN $FIXED" | tee -a seen >&2'
    result = tune(tmp_path, None, ["sh", "-c", script], "--properties", "own.asl",
                  "--minimize", "cost", "--in-place")
    assert suggested(result) == {"WIDTH": "Always", "OMP_NUM_THREADS": "Always"}, result.stderr
    assert result.json["best"] == {"WIDTH": "2", "TWIN": "2", "FIXED": "yes"}
    assert outcomes(result, "OMP_NUM_THREADS")["5"] == {"invalid"}
    seen = (tmp_path / "seen").read_text().splitlines()
    assert set(seen) == {"cost 9  ", "cost 2 2 yes", "cost 3 3 yes"}
    assert len(seen) == result.json["runs"] and "for Always, finding" in result.stdout


def test_ranks_take_the_place_of_threads(tmp_path):
    (tmp_path / "own.asl").write_text(
        "PROPERTY Always(Step s) { CONDITION: TRUE; SEVERITY: 0.5; TUNE: RANKS IN {2}; }")
    job = harness.mpirun(1, "--oversubscribe", "sh", "-c",
                         "echo cost $((9 / $OMPI_COMM_WORLD_SIZE))")
    result = tune(tmp_path, None, job, "--properties", "own.asl", "--minimize", "cost",
                  "--validate", "true", "--runs", 7)
    assert result.json["best"] == {"RANKS": "2"}, result.stderr
    assert "export OMP_NUM_THREADS=1\n" in result.stdout and " -np 2 " in result.stdout


def test_without_a_suggestion_one_run_is_enough(tmp_path):
    result = tune(tmp_path, None, ["sleep", 0.1])
    assert (result.status, result.json["runs"], result.json["improved"]) == (0, 1, False)
    assert "no finding" in result.stdout


@pytest.mark.long
def test_the_fastest_build_is_wrong_and_rejected(tmp_path):
    shutil.copy(TUNING / "sum.c", tmp_path)
    result = tune(tmp_path, (TUNING / "flags.yaml").read_text(), ["./sum"], "--runs", 16)
    fastest = min(result.json["trials"], key=lambda trial: trial["seconds"])
    assert (fastest["setting"]["math"], fastest["status"]) == ("-ffast-math", "invalid")
    assert harness.must_run(["sh", "-c", result.json["recipe"]], tmp_path) == "1.0307e+08\n"


@pytest.mark.long
@pytest.mark.applications("lmp")
def test_the_slab_is_repaired(tmp_path):
    shutil.copy(EXAMPLES / "lammps" / "in.slab", tmp_path)
    result = tune(tmp_path, (EXAMPLES / "lammps" / "slab.yaml").read_text(),
                  harness.mpirun(2, "lmp", "-in", "in.tuned"), "--runs", 20, timeout=400)
    print(result.stdout)
    assert result.json["improved"] and result.json["speedup"] >= 1.3


# Mapping

FACE = 2 * 5 * 8192


def stencil(folder, *sides):
    ranks = sides[0] * sides[1] * sides[2]
    program = harness.compile_program(TUNING / "stencil.c")
    result = harness.search(harness.mpirun(ranks, program, *sides), "--overhead", 0, cwd=folder)
    assert result.status == 0, result.stderr
    return result.json["messages"]


def mapped(folder, nodes):
    result = harness.sounder("map", "--nodes", nodes, "--json", "-", "--hostfile", "hosts",
                             "--rankfile", "ranks", cwd=folder)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("sides, nodes, each, faces", [
    ((4, 2, 2), "n[08-09]", 8, 4),
    pytest.param((4, 4, 4), "n[1-4,7]:8,a:8,b:8,c:8", 8, 48, marks=pytest.mark.long),
])
def test_shuffled_ranks_get_the_block_layout(tmp_path, sides, nodes, each, faces):
    messages = stencil(tmp_path, *sides)
    mapping = mapped(tmp_path, nodes)
    hosts = (tmp_path / "hosts").read_text().split()
    assert hosts == mapping["nodes"] and {hosts.count(host) for host in hosts} == {each}
    between = sum(pair["bytes"] for pair in messages if hosts[pair["from"]] != hosts[pair["to"]])
    assert mapping["bytes_after"] == between <= 1.15 * faces * FACE < mapping["bytes_before"]
    assert mapping["bytes_before"] == \
        sum(pair["bytes"] for pair in messages if pair["from"] // each != pair["to"] // each)
    for bad, words in [("a:3,b:3", "take 6 ranks"), ("a,a", "twice"), ("n[3-1]", "no range"),
                       ("a:0", "such as node1:4"), ("n[1-999999999]", "at most")]:
        refused = harness.sounder("map", "--nodes", bad, cwd=tmp_path)
        assert refused.status == 2 and words in refused.stderr


def test_mpirun_follows_the_rankfile(tmp_path, cluster):
    if harness.cores() < 2:
        pytest.skip("the rankfile gives each of a node's two ranks a core")
    stencil(tmp_path, 4, 1, 1)
    mapping = mapped(tmp_path, ",".join(f"{node}:2" for node in cluster.nodes))
    assert mapping["bytes_after"] == FACE
    job = cluster.mpirun(4, "sh", "-c", "echo $OMPI_COMM_WORLD_RANK $(hostname)")
    for option in ("--map-by", "--bind-to"):
        del job[job.index(option):job.index(option) + 2]
    placed = harness.must_run([*cluster.prefix, job[0], "--rankfile", "ranks", *job[1:]], tmp_path)
    assert sorted(placed.splitlines()) == [f"{n} {node}" for n, node in enumerate(mapping["nodes"])]
