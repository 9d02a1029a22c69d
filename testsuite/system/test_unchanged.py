"""Programs that a preloaded library easily changes behave as they do alone, however it gets in."""

import re

import pytest

import harness
from checks import PROGRAMS, library, program, without_perf

PROBE = harness.BUILD / "lib" / "sounder" / "libsounder-probe.so"
#: The bytes that a wrapper may add to the program's stack, as docs/architecture.md states.
WRAPPER_FRAMES = 512
WAYS = ["search", "watch", "prolog"]


def measured(way, command, prefix=()):
    """With the default options, so the lab is on."""
    if way == "prolog":
        return harness.run([*prefix, "env", f"LD_PRELOAD={PROBE}",
                            f"SOUNDER_SPOOL={harness.fresh_folder()}", *command])
    return harness.run([*prefix, "env", "-u", "SOUNDER_LAB", harness.SOUNDER, way, "--", *command])


def both(way, command, prefix=()):
    plain, result = harness.run([*prefix, *command]), measured(way, command, prefix)
    assert plain.status == 0, plain.stderr
    assert (result.status, result.stdout) == (0, plain.stdout), result.stderr
    return plain, result


def depths(result):
    return {name: int(size) for name, size in re.findall(r"(?m)^depth (\w+) (\d+)$", result.stderr)}


def kernel(source, factor, *flags, **keywords):
    return harness.compile_program(
        PROGRAMS / source, ("-O2", "-shared", "-fPIC", f"-DFACTOR={factor}", *flags), **keywords)


def reloads(*libraries):
    return [program("reloads.c", mpi=False), *libraries]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("compiler, runtime", [("cc", "libgomp.so.1"), ("clang", "libomp.so.5")])
def test_openmp_library_is_unloaded(way, compiler, runtime):
    kernels = [kernel("reloaded_openmp.c", factor, "-fopenmp", mpi=False, compiler=compiler)
               for factor in (1, 2, 3)]
    plain, _ = both(way, reloads("keep", runtime, *kernels))
    assert plain.stdout.split() == ["100", "200", "300"]


def test_openmp_runtime_is_unloaded_with_its_library():
    kernels = [kernel("reloaded_openmp.c", factor, "-fopenmp", mpi=False) for factor in (1, 2)]
    both("search", ["env", "OMP_NUM_THREADS=1", *reloads(*kernels, *kernels)])


@pytest.mark.parametrize("way", WAYS)
def test_library_with_its_own_mpi_is_unloaded(way):
    kernels = [kernel("reloaded_mpi.c", factor, "-DSERIAL", mpi=False) for factor in (1, 2, 3)]
    plain, _ = both(way, reloads(*kernels))
    assert plain.stdout.split() == ["100", "200", "300"]


@pytest.mark.parametrize("order", [1, -1])
def test_each_library_keeps_its_own_mpi(order):
    if obstacle := harness.mpi_obstacle("mpich"):
        pytest.skip(obstacle)
    first, second = [kernel("reloaded_mpi.c", 1, "-DSERIAL", mpi=False),
                     kernel("reloaded_mpi.c", 2, mpi="mpich")][::order]
    command = ["env", "UCX_TLS=self", *reloads("keep", first, "keep", second)]
    plain, _ = both("search", command)
    assert plain.stdout.split() == ["100", "200"][::order] * 2


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("asker", ["program", "library", "loaded library", "MPI program"])
def test_finds_only_the_functions_that_it_has(way, asker):
    asking = library("optional_libraries.c")
    plain, _ = both(way, {
        "program": lambda: [program("optional_libraries.c", mpi=False)],
        "library": lambda: [program("reloads.c", "-Wl,--no-as-needed", asking, mpi=False)],
        "loaded library": lambda: reloads(asking),
        "MPI program": lambda: [program("optional_libraries.c", "-Wl,--no-as-needed", "-lmpi")],
    }[asker]())
    assert f"MPI_Init {'1 1' if asker == 'MPI program' else '0 0'}\n" in plain.stdout


@pytest.mark.parametrize("way", WAYS)
def test_sanitizer_with_options_of_its_own(way):
    both(way, [program("sanitizer_options.c", "-fsanitize=address", mpi=False)])


@pytest.mark.parametrize("compiler, sanitizer", [("cc", "thread"), ("clang", "address"),
                                                 ("clang", "thread"), ("clang", "memory")])
def test_other_sanitizers(compiler, sanitizer):
    built = harness.compile_program(PROGRAMS / "sanitizer_options.c", [f"-fsanitize={sanitizer}"],
                                    mpi=False, compiler=compiler)
    both("search", [built], prefix=["setarch", "--addr-no-randomize"])


@pytest.mark.parametrize("way", WAYS)
def test_fortran_binding_with_long_integers(way):
    binding = program("long_integers.c", "-DBINDING", "-shared", "-fPIC")
    plain, _ = both(way, harness.mpirun(1, program("long_integers.c", binding)))
    assert plain.stdout == "errors 0 0 0\n"


@pytest.mark.parametrize("scenario, perf", [
    ("main", True), ("thread", True), ("tiny", True), ("ample", True),
    ("main", False), ("tiny", False), ("ample", False)])
def test_signals_leave_a_coroutines_stack_alone(scenario, perf):
    command = [program("coroutine_loop.c", "-Wl,-z,now", mpi=False), scenario]
    plain, result = both("search", command, () if perf else without_perf())
    assert depths(result) == depths(plain) != {}
    if scenario != "tiny":  # so there were signals
        assert re.search(r"DivideBound|ComputeBound" if perf else r"HotSpot.*divide", result.stderr)


@pytest.mark.parametrize("way", WAYS)
def test_wrappers_take_little_of_a_coroutines_stack(way):
    built = program("coroutine_calls.c", "-fopenmp", "-Wl,-z,now")
    plain, result = both(way, harness.mpirun(1, built, env={"LD_BIND_NOW": "1"}))
    added = {name: depths(result)[name] - depth for name, depth in depths(plain).items()}
    assert len(added) == 13 and max(added.values()) <= WRAPPER_FRAMES, added
