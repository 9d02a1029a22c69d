"""The calls of MPI 4, other tools' PMPI layers, calls without a wrapper, and OpenMP's helpers."""

import fnmatch
import json
import re
import shutil
from pathlib import Path

import pytest

import harness
from checks import PROGRAMS, check_waited, figures, says_all_is_well

HERE = Path(__file__).parent
CENSUS = ("--properties", HERE / "census.asl", "--threshold", "0")
FLAGS = ("-O2", "-g")
PROBE = harness.BUILD / "lib" / "sounder" / "libsounder-probe.so"


def need(mpi):
    if obstacle := harness.mpi_obstacle(mpi):
        pytest.skip(obstacle)


def search(mpi, command, *options):
    result = harness.search(harness.mpirun(2, *command, mpi=mpi), *options,
                            prefix=harness.confinement(mpi))
    assert result.status == 0, result.stderr
    return result


def assert_wait(result, name, source, marker):
    """The largest finding of that property is the planted wait, at its first marked line."""
    seconds = check_waited(result)
    found = harness.findings(result, name)
    assert found, result.stderr
    assert found[0]["where"]["file"] == source.name
    assert found[0]["where"]["line"] == harness.marked_lines(source, marker)[0]
    assert found[0]["seconds"] == pytest.approx(seconds, rel=0.1), result.stderr
    assert found[0]["cause"]["function"] == "extra_work", result.stderr


def messages(result):
    return {(row["from"], row["to"]): (row["count"], row["bytes"])
            for row in result.json["messages"]}


def sites(result):
    """The calls and bytes sent, by function, file and line."""
    return {(site["where"]["call"], site["where"]["file"], site["where"]["line"]):
            tuple(map(int, site["advice"].split()[:2]))
            for site in harness.findings(result, "SiteCensus")}


# The table


def declared_functions(compiler):
    header = harness.must_run([*compiler, "-E", "-P", "-include", "mpi.h", "-xc", "/dev/null"],
                              env={"OMPI_CC": "cc"})
    return set(re.findall(r"\bMPI_([A-Z]\w*)\s*\((?!\s*\*)", header)) - set(
        re.findall(r"typedef[^;(]*\bMPI_(\w+)\s*;", header))


def unaccounted(functions):
    """Those that are neither wrapped nor listed as unable to wait, or both."""
    symbols = harness.must_run(["nm", "-D", "--defined-only", PROBE])
    wrapped = set(re.findall(r" MPI_(\w+)", symbols))
    local = re.sub(r"#.*", "", (HERE / "local_calls.txt").read_text()).split()
    return sorted(name for name in functions if (name in wrapped) == any(
        fnmatch.fnmatchcase(name.removesuffix("_c"), pattern) for pattern in local))


@pytest.mark.parallel
@pytest.mark.parametrize("mpi", harness.MPIS)
def test_every_function_is_wrapped_or_cannot_wait(mpi):
    need(mpi)
    functions = declared_functions([harness.MPIS[mpi].format("mpicc")])
    assert len(functions) > 400 and {"Send", "File_open", "Wtime"} <= functions
    assert unaccounted({*functions, "Invented"}) == ["Invented"]


# MPI 4

ONE_WAY = {(0, 1): (25, 25 * 48)}
NEWER = {"session": ("LateSender", ONE_WAY),
         "outlasting": ("LateSender", ONE_WAY),
         "persistent": ("WaitAtCollective", {}),
         "partitioned": ("LateSender", ONE_WAY),
         "polled": ("BusyPolling", ONE_WAY),
         "exchange": ("LateSender", {(0, 1): (50, 25 * 48), (1, 0): (50, 25 * 48)})}


@pytest.mark.timing
@pytest.mark.long_except("mpich")
@pytest.mark.parametrize("mpi", ["mpich", "openmpi5"])
@pytest.mark.parametrize("scenario", NEWER)
def test_wait_in_a_newer_call(scenario, mpi):
    need(mpi)
    source = PROGRAMS / "newer_calls.c"
    result = search(mpi, [harness.compile_program(source, FLAGS, mpi), scenario])
    name, sent = NEWER[scenario]
    assert messages(result) == sent
    assert result.json["run"]["complete"], result.stderr
    assert_wait(result, name, source, scenario)


@pytest.mark.parallel
def test_newer_calls_from_fortran():
    need("mpich")
    source = PROGRAMS / "newer_calls.f90"
    result = search("mpich", [harness.compile_program(source, FLAGS, "mpich")], *CENSUS)
    assert messages(result) == {(0, 1): (4, 4 * 24), (1, 0): (1, 24)}
    found = sites(result)
    assert {file for _, file, _ in found} == {source.name}
    assert {call for call, _, _ in found} >= {
        "MPI_Session_init", "MPI_Comm_create_from_group", "MPI_Allreduce_init", "MPI_Isendrecv",
        "MPI_Psend_init", "MPI_Precv_init", "MPI_Pready_range", "MPI_Session_finalize"}
    assert (10, 10 * 24) in [counts for site, counts in found.items() if site[0] == "MPI_Start"]
    for line in harness.marked_lines(source, "large"):
        assert found["MPI_Send", source.name, line] == (1, 24)


# Layers

LAYERED, LAYER = PROGRAMS / "layered.c", PROGRAMS / "layer.c"


def layered(how, mpi):
    if how in ("linked", "unoptimised"):
        flags = FLAGS if how == "linked" else ("-O0", "-g", "-no-pie", "-fno-plt")
        return [harness.compile_program([LAYER, LAYERED], flags, mpi)]
    shared = harness.compile_program(LAYER, (*FLAGS, "-shared", "-fPIC"), mpi)
    if how == "shared":
        return [harness.compile_program(LAYERED, (*FLAGS, shared), mpi)]
    preload = f"{shared}:$LD_PRELOAD" if how == "before" else f"$LD_PRELOAD:{shared}"
    return ["sh", "-c", f'LD_PRELOAD={preload} exec "$0"',
            harness.compile_program(LAYERED, FLAGS, mpi)]


@pytest.mark.parallel
@pytest.mark.long_except("openmpi|linked")
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
@pytest.mark.parametrize("how", ["linked", "unoptimised", "shared", "before", "after"])
def test_calls_through_a_layer_count_once_at_the_users_line(how, mpi):
    need(mpi)
    result = search(mpi, layered(how, mpi), *CENSUS)
    assert result.stdout == "the layer saw 40 20 20\n"
    calls = {"MPI_Init": 2, "MPI_Barrier": 40, "MPI_Bcast": 40, "MPI_Allreduce": 40,
             "MPI_Finalize": 2}
    assert {site: counts[0] for site, counts in sites(result).items()} == {
        (call, LAYERED.name, line): count
        for call, count in calls.items() for line in harness.marked_lines(LAYERED, call)}


@pytest.mark.timing
def test_wait_behind_a_layer():
    result = search(harness.DEFAULT_MPI, layered("linked", harness.DEFAULT_MPI))
    assert_wait(result, "WaitAtBarrier", LAYERED, "MPI_Barrier")


# Calls without a wrapper


@pytest.mark.timing
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_unwrapped_routine_is_named(mpi):
    need(mpi)
    result = search(mpi, [harness.compile_program(LAYERED, (*FLAGS, "-DUNSEEN"), mpi)])
    check_waited(result)
    line, = harness.marked_lines(LAYERED, "unseen")
    said = " ".join(result.stderr.split())
    assert f"were not measured: MPI_Barrier from main (layered.c:{line})" in said
    assert not says_all_is_well(said)
    assert figures(result, "parallel_efficiency")[0]["value"] < 0.8


# OpenMP's hidden helpers


@pytest.mark.timing
def test_hidden_helpers_are_not_the_programs_team():
    if not shutil.which("clang"):
        pytest.skip("needs clang")
    source = PROGRAMS / "target_task.c"
    result = harness.search([harness.compile_program(source, (*FLAGS, "-fopenmp"), False, "clang")],
                            env={"OMP_NUM_THREADS": "2", "KMP_TEAMS_THREAD_LIMIT": "2"})
    assert_wait(result, "ThreadImbalance", source, "uneven")
    assert harness.findings(result, "ThreadImbalance")[0]["where"]["function"] == "main"
    assert "1 rank, 2 threads" in result.stderr
    assert "libsounder" not in result.stderr + json.dumps(result.json["findings"])
