"""Made-up traces with a known wait, for the tests and the benchmark."""

import functools
from pathlib import Path

import harness

#: Seconds for which rank 0 computes longer than the others in each step.
WAIT = 50e-6


@functools.cache
def generator() -> Path:
    flags = harness.must_run(["pkg-config", "--cflags", "--libs", "otf2"]).split()
    return harness.compile_program(harness.ROOT / "testsuite/bench/make_trace.c",
                                   ("-O2", *flags), mpi=False)


def make_trace(shape: str, ranks: int, steps: int, skew_ns: int = 0) -> Path:
    """Returns the anchor of a new OTF2 archive. make_trace.c describes the shapes."""
    folder = harness.fresh_folder() / "trace"
    harness.must_run([generator(), folder, shape, ranks, steps, skew_ns])
    return folder / "traces.otf2"
