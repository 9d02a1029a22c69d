"""Loop experiments, and the simulated caches."""

import contextlib
import re
import sqlite3
import struct
import time
import warnings

import pytest

import harness
from checks import without_perf

pytestmark = pytest.mark.skipif(
    not (harness.BUILD / "lib/sounder/sounder-lab").exists(), reason="the lab needs x86-64")
long = pytest.mark.long

EXAMPLES = harness.ROOT / "examples/loops/kernels.c"
VARIED = harness.ROOT / "testsuite/programs/loops.c"
PLAIN, NATIVE = ("-O2",), ("-O3", "-march=native")
BRANCHING = ("-O2", "-fno-tree-vectorize", "-fno-if-conversion")
PLANTED = {"stream": "MemoryBound", "divides": "DivideBound", "sum": "DependencyBound",
           "columns": "StridedAccess", "pitch": "ConflictMisses", "sweeps": "CapacityMisses",
           "branches": "BranchMisprediction", "scalars": "NotVectorised", "sharing": "FalseSharing"}
#: The CPU time of a kernel of VARIED, and the least in which the lab is sure to find it.
A_WHILE, LONG_ENOUGH = "0.6s", 0.2
VERDICTS = {*PLANTED.values(), "ComputeBound"}


def example(flags=PLAIN, compiler=None):
    return harness.compile_program(EXAMPLES, [*flags, "-g", "-fopenmp-simd", "-pthread"], False,
                                   compiler)


def varied(*flags, mpi=False, compiler=None):
    return harness.compile_program(VARIED, [*(flags or PLAIN), "-g", "-lm"], mpi, compiler)


def study(command, *options, cwd=None, env=None, prefix=()):
    result = harness.search(command, "--strategy", "loops", *options, cwd=cwd, env=env,
                            prefix=prefix)
    assert result.status == 0, result.stderr
    for seconds in re.findall(r"(?m)^computed (\S+)$", result.stderr):
        harness.check_plant(float(seconds) >= LONG_ENOUGH, f"the kernel ran for {seconds} s")
    return result


def was_noisy(result):
    return any("timings of the same code" in (one["advice"] or "")
               for one in harness.findings(result))


def seconds_each(output):
    return float(output.split()[0])


def rows(folder, query):
    with contextlib.closing(sqlite3.connect(folder / "sounder.db")) as db:
        return db.execute(query.replace("LATEST", "run = (SELECT max(id) FROM runs)")).fetchall()


def words(result):
    return " ".join(result.stderr.split())


def cases():
    for flags in (PLAIN, NATIVE):
        for kernel in PLANTED:
            # At -O3 the compilers check for overlap at run time, and vectorise.
            used = (*flags, "-fno-tree-vectorize") if (kernel, flags) == ("scalars",
                                                                          NATIVE) else flags
            quick = flags == NATIVE and kernel in ("divides", "sum", "pitch")
            yield pytest.param(kernel, used, marks=() if quick else long, id=kernel + flags[0])


@pytest.mark.parametrize("kernel, flags", cases())
@pytest.mark.timing
def test_planted(kernel, flags):
    if kernel == "sharing" and harness.cores() < 2:
        pytest.skip("false sharing needs two cores")
    result = study([example(flags), kernel, 0.6])
    slow, fixed = map(seconds_each, (result.stdout,
                                     harness.must_run([example(flags), kernel + "_fixed", 0.3])))
    harness.check_plant(slow > 1.1 * fixed, f"{kernel} took {slow} s, and {fixed} s when fixed")
    lines = [one["where"]["line"] for one in harness.findings(result, PLANTED[kernel])]
    assert lines == harness.marked_lines(EXAMPLES, PLANTED[kernel]), result.stderr


@long
@pytest.mark.parametrize("flags", [PLAIN, NATIVE])
@pytest.mark.parametrize("kernel", PLANTED)
@pytest.mark.timing
def test_twin(kernel, flags, tmp_path):
    result = study([example(flags), kernel + "_fixed", 0.6], cwd=tmp_path)
    assert rows(tmp_path, "SELECT name FROM studies WHERE LATEST"), result.stderr
    # The first pass over each block still comes from memory.
    allowed = 0.5 if kernel in ("stream", "sweeps") else 0
    assert sum(one["severity"]
               for one in harness.findings(result, PLANTED[kernel])) <= allowed, result.stderr


@long
def test_clang_and_gfortran(tmp_path):
    assert harness.findings(study([example(NATIVE, "clang"), "divides", 0.6]), "DivideBound")
    (source := tmp_path / "sum.f90").write_text(
        "real(8) :: a(1000), s\ncall random_number(a)\ns = 0\ndo k = 1, 500000\ndo i = 1, 1000\n"
        "s = s + a(i)\nend do\nend do\nprint *, s\nend\n")
    [found] = harness.findings(study([harness.compile_program(source, mpi=False)]),
                               "DependencyBound")
    assert found["where"]["line"] == 6


@long
@pytest.mark.parametrize("compiler, flags, reason", [
    (None, ["-fopt-info-vec-missed"], "missed: (?!couldn't)(.*)"),
    ("clang", ["-Rpass-analysis=loop-vectorize"], "remark: (loop not vectorized: [^[]*) ")])
def test_the_compiler_is_quoted(compiler, flags, reason, tmp_path):
    (source := tmp_path / "alias.c").write_text(
        "double x[2000]; long gap = 1000;\n"
        "__attribute__((noinline)) void f(double *to, double *from, long *count) {\n"
        "  for (long i = 0; i < *count; i++) ((long *)to)[i] = 3 * ((long *)from)[i] + 1;\n"
        "}\n"
        "int main(void) { for (int i = 0; i < 700000; i++) f(x, x + gap, &gap); }\n")
    built = harness.run([compiler or "gcc", "-O3", "-g", "-fno-unroll-loops", *flags, source, "-o",
                         "alias"], tmp_path)
    (tmp_path / "report").write_text("\ufeff" + built.stderr.replace("\n", "\r\n"))
    result = study(["./alias"], "--remarks", "report", cwd=tmp_path)
    [found] = harness.findings(result, "NotVectorised")
    assert re.search("alias.c:3:.*" + reason, built.stderr)[1] in found["advice"]
    assert "-O3" in str(found["tune"])


@pytest.mark.parametrize("flags, env, found", [
    (BRANCHING, {}, True), pytest.param(BRANCHING, {"SORTED": "1"}, False, marks=long),
    pytest.param(NATIVE, {}, False, marks=long)])
@pytest.mark.timing
def test_values_over_128(flags, env, found, tmp_path):
    result = study([varied(*flags), "over_128", A_WHILE], cwd=tmp_path, env=env)
    assert rows(tmp_path, "SELECT name FROM studies"), result.stderr
    assert [one["where"]["line"] for one in harness.findings(result, "BranchMisprediction")] == \
        (harness.marked_lines(VARIED, "if") if found else [])


@pytest.mark.parametrize("side, kind",
                         [pytest.param(500, "capacity", marks=long), (512, "conflict")])
@pytest.mark.timing
def test_matrix_multiplication(side, kind, tmp_path):
    result = study([varied(), "multiply", "0.8s", side], "--strategy", "cache",
                   "--caches", "48k:12, 2MiB:16", cwd=tmp_path)
    [(line, variable, share)] = rows(tmp_path, f"""
        SELECT line, variable, {kind} / (cold + capacity + conflict) FROM study_accesses
        WHERE LATEST AND level = 1 ORDER BY cold + capacity + conflict DESC LIMIT 1""")
    assert [line] == harness.marked_lines(VARIED, "multiply") and share > 0.8
    assert variable == f"the block from loops.c:{harness.marked_lines(VARIED, 'b')[0]}"
    assert "scaled from a burst" in words(result)
    text = harness.must_run([harness.SOUNDER, "explain",
                             harness.findings(result, "HotSpot")[0]["id"]], tmp_path)
    assert all(part in text
               for part in ("all data in L1", "sum += a[i * n + k]", "mulsd", "48K:12,2048K:16"))
    harness.must_run([harness.SOUNDER, "report", "--format", "png", "-o", "a.png"], tmp_path)
    assert struct.unpack(">x3s12xII", (tmp_path / "a.png").read_bytes()[:24]) == (b"PNG", 1024, 640)


@long
@pytest.mark.parametrize("flags", [PLAIN, NATIVE])
@pytest.mark.timing
def test_varied_kernels_get_a_verdict_or_a_reason(flags):
    without = {}
    for kernel in ("triad", "stencil", "transpose", "gather", "chase", "histogram", "roots",
                   "remainders", "bubble", "sines"):
        result = study([varied(*flags), kernel, A_WHILE])
        if was_noisy(result):
            warnings.warn(f"{kernel} is searched a second time, as its report advises")
            result = study([varied(*flags), kernel, A_WHILE])
        if not any(one["property"] in VERDICTS for one in harness.findings(result)):
            without[kernel] = words(result)
    print("Without a verdict:", *without.values(), sep="\n")
    assert len(without) <= 2 and "free of calls" in without["sines"]
    assert all(re.search("free of calls|nconclusive", text) for text in without.values())


@long
@pytest.mark.parametrize("kernel, env, wrong", [
    ("histogram", {}, "NotVectorised"), ("over_128", {"SORTED": "1"}, "MemoryBound")])
@pytest.mark.timing
def test_tempting_verdicts_are_not_given(kernel, env, wrong, tmp_path):
    result = study([varied(*BRANCHING), kernel, A_WHILE], env=env, cwd=tmp_path)
    assert rows(tmp_path, "SELECT name FROM studies") and not harness.findings(result, wrong)


@pytest.mark.long
def test_a_chain_through_a_vector(tmp_path):
    (source := tmp_path / "chain.cpp").write_text(
        "#include <vector>\n"
        "__attribute__((noipa)) void f(double *a, int k) {\n"
        "  for (int i = 0; i < 2000; i++) a[i + k] = a[i] * 0.5 + 1; }\n"
        "int main(int k, char **) { std::vector<double> unused(3000 * k, 1); f(unused.data(), k);\n"
        "  std::vector<double> a(3000 * k, 1);\n"
        "  for (int i = 0; i < 70000; i++) f(a.data(), k); }\n")
    result = study([harness.compile_program(source, mpi=False)], cwd=tmp_path)
    assert [one["property"] for one in harness.findings(result, kind="problem")] == \
        ["DependencyBound"]
    assert rows(tmp_path, "SELECT DISTINCT variable FROM study_accesses") == \
        [("the block from chain.cpp:5",)]


@long
def test_lammps():
    result = study(harness.mpirun(2, "lmp", "-log", "none", "-in",
                                  harness.ROOT / "examples/lammps/in.melt"), "--strategy", "auto")
    assert any(one["property"] in VERDICTS and "PairLJCut::compute" in one["where"]["function"]
               for one in harness.findings(result)), result.stderr


@pytest.mark.parametrize("way", ["mpi", pytest.param("file", marks=long),
                                 pytest.param("threads", marks=long)])
def test_results_stay_the_same(way, tmp_path):
    env = {"MAPPED": "mapped"} if way == "file" else {"OMP_NUM_THREADS": "2"}
    command = harness.mpirun(2, varied("-O2", "-DWITH_MPI", mpi=True), "triad",
                             300) if way == "mpi" else [
        varied("-O2", *["-fopenmp"][:way == "threads"]), "triad", 600]
    plain = harness.must_run(command, tmp_path, env)
    assert study(command, cwd=tmp_path, env=env).stdout == plain
    assert rows(tmp_path, "SELECT name FROM studies WHERE LATEST")


@pytest.mark.long_except("Collective")
@pytest.mark.parametrize("ranks, wait", [(2, "WaitAtCollective"), (1, "ThreadImbalance")])
@pytest.mark.timing
def test_the_hold_is_nobodys_wait(ranks, wait, tmp_path):
    program = harness.compile_program(harness.ROOT / "testsuite/system/programs/held_loop.c",
                                      ["-O2", "-g", "-fopenmp"])
    result = study(harness.mpirun(ranks, "--bind-to", "none", program), "--strategy", "auto",
                   cwd=tmp_path)
    assert rows(tmp_path, "SELECT name FROM studies WHERE LATEST"), result.stderr
    harness.check_loss(float(result.stdout.split()[0]), result)
    reported = max(one["seconds"] for one in harness.findings(result, wait))
    # The program's stopwatch includes the hold, which uses all of its 8 ms here.
    assert 0.006 < float(result.stdout.split()[0]) - reported < 0.06


@pytest.mark.timing
def test_a_variant_that_faults_costs_only_itself(tmp_path):
    result = study([varied(), "guarded", A_WHILE], cwd=tmp_path)
    assert rows(tmp_path,
                "SELECT name, failure FROM study_variants WHERE LATEST AND ratio IS NULL") == \
        [("all data in L1", "the accesses that miss also steer the loop"),
         ("predictable branch", "it faulted")]
    assert "inconclusive" in harness.findings(result, "InconclusiveLoop")[0]["advice"]
    assert not harness.findings(result, "ComputeBound")


@long
def test_the_experiments_keep_to_their_time():
    start = time.monotonic()
    result = harness.search([example(), "stream", 0.6], "--lab", "0.2s")
    assert time.monotonic() - start - result.json["run"]["wall_seconds"] < 0.2 + 0.5


@pytest.mark.parametrize("trouble, reason", [
    ("signal", "handles SIGURG itself"), pytest.param("perf", "perf events are needed", marks=long),
    pytest.param("rdma", "OMPI_MCA_btl=self,vader", marks=long)])
@pytest.mark.timing
def test_the_report_says_why_not(trouble, reason, tmp_path):
    command = [varied(), "remainders", A_WHILE]
    if trouble == "rdma":  # simulated, by a file with a device's name
        (device := tmp_path / "dev/infiniband/uverbs0").parent.mkdir(parents=True)
        command = ["sh", "-c", f'exec "$@" 5>{device}', "sh", *command]
    result = study(command, env={"OWN_SIGNAL": "1"} if trouble == "signal" else {},
                   prefix=without_perf() if trouble == "perf" else ())
    assert reason in words(result) and not harness.findings(result, "DivideBound")


@pytest.mark.parametrize("option, value, message", [
    ("--caches", "32K", "such as 32K:8"), ("--caches", "33K:7", "no multiple"),
    ("--remarks", "missing", "cannot read missing"), ("--remarks", harness.ROOT / "README.md",
                                                      "no compiler's report")])
def test_bad_options(option, value, message):
    result = harness.search(["true"], option, value)
    assert result.status == 125 and message in words(result)


def test_the_lab_is_no_part_of_a_killed_programs_life():
    """It is still dying for a moment after the command has ended."""
    result = harness.search(["timeout", "-s", "KILL", 1.2, varied(), "triad", 100000],
                            "--lab", "1s")
    assert result.json["run"]["core_seconds"] <= 1.15 * result.json["run"]["wall_seconds"]
