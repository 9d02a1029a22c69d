"""Exact counts of what --focus names."""

import platform

import pytest

import harness
from checks import PROGRAMS, figures, program

SOURCE = PROGRAMS / "focused.cpp"
CALLS = 30000
FUNCTIONS = {"physics::check": CALLS, "relay": CALLS, "physics::guarded(int)": CALLS,
             "twice": 2 * CALLS, "same": 2 * CALLS, "count_down": CALLS}
BUILDS = {"O2": ("g++", "-O2"), "O0": ("g++", "-O0"), "no-pie": ("g++", "-O2", "-no-pie"),
          "cf-protection": ("g++", "-O3", "-fcf-protection"), "clang": ("clang++", "-O2")}

pytestmark = [pytest.mark.parallel,
              pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs x86-64")]


def build(compiler="g++", *flags):
    return harness.compile_program(SOURCE, ("-g", "-pthread", *flags), False, compiler)


def focus(command, *names):
    return harness.search(command, *(word for name in names for word in ("--focus", name)))


def entries(result, word):
    return sum(figure["value"] for figure in figures(result, "focus_entries")
               if word in figure["where"]["function"])


def loop(marker):
    return f"focused.cpp:{harness.marked_lines(SOURCE, marker)[0]}"


@pytest.mark.long_except("O2")
@pytest.mark.parametrize("name", BUILDS)
def test_calls_are_counted_exactly_while_exceptions_pass(name):
    binary = build(*BUILDS[name])
    result = focus([binary], *FUNCTIONS)
    assert (result.status, result.stdout) == (0, harness.must_run([binary])), result.stderr
    assert f"caught {CALLS // 3}, destroyed {CALLS}" in result.stdout
    counts = {given: entries(result, given.removesuffix("(int)")) for given in FUNCTIONS}
    assert counts == FUNCTIONS, result.stderr
    assert f"entries {2 * CALLS}" in result.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("marker, count", [("outer", 7), ("inner", 700)])
def test_a_loop_counts_how_often_it_is_begun(level, marker, count):
    binary = build("g++", level)
    result = focus([binary], loop(marker))
    assert result.stdout == harness.must_run([binary])
    assert entries(result, "add_rows") == count, result.stderr


def test_fortran_names_ranks_and_pauses():
    result = focus(harness.mpirun(2, program("focused.f90", "-fno-inline")), "Solver::STEP")
    assert [(figure["where"]["function"], figure["value"])
            for figure in figures(result, "focus_entries")] == [("solver::step", 2 * 1234)]


@pytest.mark.parametrize("name", ["no_such_function", "focused.cpp:1"])
def test_what_is_not_found_is_said(name):
    result = focus([build("g++", "-O2")], name)
    assert result.status == 0 and figures(result, "focus_entries") == []
    assert any(name in note for note in result.json["notes"])
