"""The planted cases of the Node family."""

import os
from dataclasses import replace

import harness
from planting import Case, Job, Judge, Planted, alone, built, job

CPUS = sorted(os.sched_getaffinity(0))
ON_ONE_CPU = ("taskset", "--cpu-list", str(CPUS[0]))
#: Crowded threads also wait for each other, and are slow to wake.
ITS_WAITS = ("ThreadImbalance", "TinyParallelRegions")


def wasting(style: str, name: str, function: str, marker: str, judge: Judge = Judge.SAVING) -> Job:
    return alone("node.c", style, Planted(name, None, function, marker, [0], judge=judge))


def unoptimised(compiler: str, *flags: str) -> Job:
    plain = replace(wasting("unoptimised", "UnoptimisedBuild", "diffuse", "stencil"),
                    compiler=compiler)
    return replace(plain, flags=flags, twin=built(plain, "-O2", *flags))


def crowded(style: str, name: str, ranks: int) -> Job:
    planted = Planted(name, None, None, "crowded", list(range(ranks)))
    return built(job("crowded.c", style, planted, ranks=ranks), "-O2", "-g", "-fopenmp")


def on_one_cpu(roomy: Job) -> Job:
    return replace(roomy, prefix=ON_ONE_CPU, twin=roomy)


CASES = [
    Case("page-faults", [wasting("faults", "PageFaults", "fill_scratch", "touch")]),
    Case("allocation-churn", [wasting("churn", "AllocationChurn", "build_lists", "allocate")]),
    Case("tiny-calls", [wasting("calls", "TinyFunctionCalls", "blend", "tiny")]),
    Case("memory-growth", [wasting("leak", "MemoryGrowth", "keep_history", "leak", Judge.UNTIMED)]),
    Case("unoptimised", [unoptimised("gcc", "-g")]),
    # Clang 14 leaves the twin's loop scalar.
    Case("unoptimised-clang", [unoptimised("clang", "-g")], also=("NotVectorised",), long=True),
    Case("unoptimised-no-debug-information", [unoptimised("gcc")], long=True),
    Case("oversubscription", [replace(crowded("ranks", "Oversubscription", 2 * len(CPUS)),
                                      twin=crowded("ranks", "Oversubscription", harness.cores()))]),
    Case("pinned-threads", [on_one_cpu(replace(crowded("threads", "BadPinning", 1),
                                               launch=("--bind-to", "none")))], also=ITS_WAITS),
    Case("pinned-ranks", [on_one_cpu(crowded("pinned", "BadPinning", 2))]),
]
