"""What a rank does as a process, and what else is in and around it."""

import ctypes.util

import pytest

import harness
from checks import PROGRAMS, library, program, search_faithfully, without_perf

#: These depend on how samples are taken, so they run with both the perf timer and the fallback.
SAMPLED = ["forks", "exec_before_init", "closes_descriptors", "loads_and_unloads", "own_timers",
           "resets_signals", "keeps_errno", "sleeps"]


def process(scenario, prefix=()):
    command = harness.mpirun(2, program("process.c"), scenario, library("plugin.c"))
    run = search_faithfully(command, prefix=prefix).json["run"]
    assert (run["steps"], run["ranks"]) == (1, 2)


@pytest.mark.long_except("forks|loads|timers|errno|shells")
@pytest.mark.parametrize("scenario",
                         [*SAMPLED, "shells", "exec_after_finalize", "waits_for_all_children"])
def test_process(scenario):
    process(scenario)


@pytest.mark.long_except("forks|own_timers|errno")
@pytest.mark.parametrize("scenario", SAMPLED)
def test_process_without_perf(scenario):
    process(scenario, without_perf())


@pytest.mark.long_except("exec")
@pytest.mark.parametrize("script", ['exec "$@"', 'true | cat; "$@"; exit $?', '"$@" & wait'])
def test_script_around_each_rank(script):
    result = search_faithfully(harness.mpirun(2, "sh", "-c", script, "sh", program("ring.c")))
    assert (result.json["run"]["steps"], result.json["run"]["ranks"]) == (1, 2)


def test_script_around_the_launcher():
    script = 'echo before; "$@"; cd /; "$@"; wait; echo after'
    result = search_faithfully(["sh", "-c", script, "sh", *harness.mpirun(2, program("ring.c"))])
    assert result.json["run"]["steps"] == 2


def test_mpi_without_a_launcher():
    search_faithfully([program("ring.c")], env={
        "OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"})


def test_mpi_loaded_into_a_local_scope():
    loader = program("load_program.c", mpi=False)
    search_faithfully(harness.mpirun(2, loader, library("ring.c", mpi=True)))


def test_sites_in_a_shared_object_have_their_line_on_every_rank():
    command = harness.mpirun(3, program("load_program.c", mpi=False), library("ring.c", mpi=True))
    result = harness.search(command, "--properties", PROGRAMS.parent / "census.asl")
    [site] = [found for found in harness.findings(result, "SiteCensus")
              if found["where"]["call"] == "MPI_Sendrecv"]
    assert [site["where"]["line"]] == harness.marked_lines(PROGRAMS / "tally.h", "round")
    assert int(site["advice"].split()[0]) == sum(row["count"] for row in result.json["messages"])


def test_another_allocator():
    if not (jemalloc := ctypes.util.find_library("jemalloc")):
        pytest.skip("needs jemalloc (package libjemalloc2)")
    search_faithfully(harness.mpirun(2, program("process.c"), "forks"),
                      env={"LD_PRELOAD": jemalloc})


def test_program_built_with_a_sanitizer():
    search_faithfully(harness.mpirun(2, program("ring.c", "-fsanitize=address")),
                      env={"ASAN_OPTIONS": "detect_leaks=0"})  # Open MPI's own


@pytest.mark.parametrize("given_by", ["environment", "launcher"])
def test_another_mpi_tool(given_by):
    tool = str(library("other_tool.c", mpi=True))
    env = {"LD_PRELOAD": tool} if given_by == "environment" else None
    export = ["-x", f"LD_PRELOAD={tool}"] if given_by == "launcher" else []
    result = search_faithfully(harness.mpirun(2, *export, program("ring.c")), env=env)
    assert "the other tool saw 200 calls" in result.stdout
