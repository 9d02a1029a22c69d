"""OpenMP and I/O leave the program as it is; where the time goes is told in full."""

import json
import os
import platform
import shutil
import sys

import pytest

import harness
from checks import PROGRAMS, figures, library, program, run_both, without_perf

PLANTED = harness.ROOT / "testsuite" / "cases" / "programs"


def openmp(compiler, *flags):
    return harness.compile_program(PROGRAMS / "openmp.c",
                                   ("-O2", "-g", "-fopenmp", "-latomic", *flags), False, compiler)


def planted(name):
    return harness.compile_program([PLANTED / "stopwatch.c", PLANTED / name],
                                   ("-O2", "-g", "-fopenmp"), mpi=False)


def claimed(folder, name):
    """The seconds that a planted program has lost to a property, by its own stopwatch."""
    claims = [line.split() for line in (folder / "claims.0").read_text().splitlines()]
    return sum(int(claim[2]) for claim in claims if claim[0] == name) / 1e9


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("scenario", ["tasks", "worksharing", "nested"])
def test_openmp_results_are_unchanged(compiler, scenario):
    _, result = run_both([openmp(compiler), scenario])
    unmeasured = {gap["property"] for gap in result.json["not_measured"]}
    assert ("ThreadImbalance" in unmeasured) == (scenario == "nested")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_region_is_named_after_its_function(compiler):
    source = PROGRAMS / "region_after_lambda.cpp"
    binary = harness.compile_program(source, ("-O2", "-g", "-fopenmp"), False, compiler)
    where = harness.findings(harness.search([binary]), "ThreadImbalance")[0]["where"]
    assert (where["function"], [where["line"]]) == ("main", harness.marked_lines(source, "region"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_tail_call_in_a_region_is_the_programs_own(compiler):
    result = harness.search([harness.compile_program(
        PROGRAMS / "region_with_tail_call.c", ("-O2", "-g", "-fopenmp"), False, compiler)])
    cause = harness.findings(result, "ThreadImbalance")[0]["cause"]
    assert (cause["function"], cause["blocked"]) == ("poll_devices", True)
    assert result.json["breakdown"]["sleeping"] == pytest.approx(0.55, abs=0.12)


@pytest.mark.parallel
def test_two_runtimes_in_local_scopes():
    libraries = [openmp(compiler, "-shared", "-fPIC") for compiler in ("gcc", "clang")]
    script = "import ctypes, sys\nfor path in sys.argv[1:]: ctypes.CDLL(path).run_in_library()"
    plain, _ = run_both([sys.executable, "-c", script, *libraries, *libraries])
    assert len(set(plain.stdout.splitlines())) == 2


@pytest.mark.parametrize("flags", [(), ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")])
@pytest.mark.parallel
def test_calls_on_files_are_unchanged_and_counted(flags):
    _, result = run_both([program("file_calls.c", *flags, mpi=False)])
    counts = {name: {figure["where"]["label"]: figure["value"] for figure in figures(result, name)}
              for name in ("file_bytes_written", "file_bytes_read", "file_calls")}
    assert [count["blocks.dat"] for count in counts.values()] == [2000 * 8192, 1000 * 8192, 3003]


@pytest.fixture(scope="module")
def through_library():
    return harness.search(harness.mpirun(2, program("through_library.c")))


def marked(marker):
    return harness.marked_lines(PROGRAMS / "through_library.c", marker)[0]


def test_time_in_a_library_is_the_calling_line(through_library):
    spot = harness.findings(through_library, "HotSpot")[0]
    assert (spot["where"]["function"], spot["where"]["line"]) == ("evaluate", marked("mathematics"))
    assert spot["library"]["object"].startswith("libm.") and spot["library"]["share"] > 0.7


@pytest.mark.long
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernel is x86-64 assembly")
def test_time_in_an_assembly_kernel_is_the_calling_line(tmp_path):
    blas = shutil.copy(library("bare_kernel.c"), tmp_path / "libopenblas.so")
    result = harness.search([program("calls_kernel.c", blas, mpi=False)])
    spots = harness.findings(result, "HotSpot")[:2]
    assert [(spot["where"]["function"], spot["severity"]) for spot in spots] == [
        ("factorise", pytest.approx(0.75, abs=0.15)), ("substitute", pytest.approx(0.25, abs=0.15))]
    assert spots[0]["library"]["object"] == "libopenblas.so"


def stopwatches(result):
    """The seconds of all ranks: at the first barrier, at the second, and computing."""
    return zip(*([float(word) for word in line.split()] for line in result.stdout.splitlines()))


@pytest.mark.timing
def test_a_wait_in_a_wrapper_has_its_callers(through_library):
    often, seldom, _ = map(sum, stopwatches(through_library))
    harness.check_loss(seldom, through_library)
    wait = harness.findings(through_library, "WaitAtBarrier")[0]
    shares = {path["callers"][-1]["line"]: path["share"] for path in wait["call_paths"]}
    assert shares == {marked("often"): pytest.approx(often / (often + seldom), abs=0.2),
                      marked("seldom"): pytest.approx(seldom / (often + seldom), abs=0.2)}
    assert f"main (through_library.c:{marked('often')})" in through_library.stderr


@pytest.mark.timing
def test_the_report_opens_with_efficiencies_and_a_whole_breakdown(through_library):
    efficiency, parts = (through_library.json[name] for name in ("efficiency", "breakdown"))
    *_, computing = stopwatches(through_library)
    balance = sum(computing) / 2 / max(computing)
    harness.check_plant(balance < 0.8, f"the ranks computed for {computing} s")
    assert efficiency["load_balance"] == pytest.approx(balance, abs=0.06)
    assert efficiency["parallel_efficiency"] == pytest.approx(
        efficiency["load_balance"] * efficiency["communication_efficiency"]
        * efficiency["thread_efficiency"])
    assert sum(parts.values()) == pytest.approx(1) and min(parts.values()) >= 0
    opening = through_library.stderr.split("\n\n")[1].split("Core time")
    assert opening[0].startswith("Efficiency")
    assert sum(int(word.rstrip("%,")) for word in opening[1].split() if "%" in word) == 100


@pytest.mark.long_except("loop")
@pytest.mark.parametrize("style", ["loop", "critical"])
@pytest.mark.timing
def test_thread_efficiencies(style, tmp_path):
    result = harness.search([planted("threads.c"), "planted", style], cwd=tmp_path)
    losses = [claimed(tmp_path, name) for name in ("ThreadImbalance", "LockContention")]
    harness.check_loss(sum(losses), result)
    uneven, locked = (lost / result.json["run"]["core_seconds"] for lost in losses)
    efficiency, parts = result.json["efficiency"], result.json["breakdown"]
    assert efficiency["thread_load_balance"] == pytest.approx(1 - uneven, abs=0.06)
    assert efficiency["thread_communication_efficiency"] == pytest.approx(
        1 - (locked + parts["openmp_overhead"]) / efficiency["thread_load_balance"], abs=0.03)
    assert sum(parts.values()) == pytest.approx(1)


def test_a_region_that_outlasts_the_search_is_not_idle():
    result = harness.search([openmp("gcc"), "one_long_region"], "--stop-after", "400ms")
    assert result.json["breakdown"]["idle_threads"] < 0.2
    assert result.json["efficiency"]["thread_efficiency"] > 0.8


@pytest.mark.long_except("threads")
@pytest.mark.parametrize("strategy, found", [("threads", True), ("io", False), ("node", False)])
@pytest.mark.parallel
def test_a_strategy_keeps_to_its_family(strategy, found):
    result = harness.search([planted("threads.c"), "planted", "critical"], "--strategy", strategy)
    assert ("LockContention" in result.json["totals"]) == found
    assert ("SmallIo" in result.json["totals"]) == (strategy == "io")
    assert ("PageFaults" in result.json["totals"]) == (strategy == "node")


FOUND_ANYWHERE = [("threads.c", "loop", "ThreadImbalance", "sweep"),
                  ("files.c", "write", "SmallIo", "write_records"),
                  ("node.c", "faults", "PageFaults", "fill_scratch"),
                  ("node.c", "calls", "TinyFunctionCalls", "blend")]


def assert_top(result, folder, name, function):
    harness.check_loss(claimed(folder, name), result, name)
    top = harness.findings(result, kind="problem")[0]
    assert (top["property"], top["where"]["function"]) == (name, function), result.stderr


@pytest.mark.long_except("threads.c")
@pytest.mark.parametrize("source, style, name, function", FOUND_ANYWHERE)
@pytest.mark.timing
def test_where_perf_is_denied(source, style, name, function, tmp_path):
    result = harness.search([planted(source), "planted", style], cwd=tmp_path,
                            prefix=without_perf())
    assert_top(result, tmp_path, name, function)


@pytest.mark.long_except("threads.c")
@pytest.mark.parametrize("source, style, name, function", FOUND_ANYWHERE)
@pytest.mark.timing
def test_as_an_ordinary_user(source, style, name, function, public_folder):
    if os.geteuid() != 0:
        pytest.skip("all tests are an ordinary user's already")
    binary = shutil.copy(planted(source), public_folder)
    result = harness.run(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                          public_folder / "bin" / "sounder", "search", "--json", "run.json", "--",
                          binary, "planted", style], public_folder,
                         {"XDG_CONFIG_HOME": str(public_folder)})
    result.json = json.loads((public_folder / "run.json").read_text())
    assert_top(result, public_folder, name, function)
