"""Measures what Sounder costs a program: for each call, and in memory."""

import argparse
import os
import platform
import re
import shutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import harness

#: Each operation's heading, and the calls that a rank makes in it.
OPERATIONS = {"round_trip": ("Round trip", 2), "allreduce": ("Allreduce", 1),
              "iprobe": ("Iprobe", 1)}
SEARCH = (str(harness.SOUNDER), "search")


@dataclass
class Tool:
    name: str
    before_launcher: Sequence[str] = ()
    before_program: Sequence[str] = ()
    #: Pairs of blocks for each operation. A tracer gets few, because it stores every call.
    most_pairs: int = 100_000


NO_TOOL = Tool("No tool (noise)")
SOUNDER = [Tool("Census alone", [*SEARCH, "--overhead", "0", "--"]),
           Tool("Default search", [*SEARCH, "--"])]
EZTRACE = Tool("EZTrace", before_program=["eztrace", "-t", "openmpi"], most_pairs=200)


def run_under(tool: Tool, *program: harness.Word) -> str:
    """Runs two ranks in a folder that is removed afterwards, and returns their output."""
    folder = harness.fresh_folder()
    launcher = harness.mpirun(2, *tool.before_program, *program)
    result = harness.run([*tool.before_launcher, *launcher], folder)
    shutil.rmtree(folder)
    if result.status != 0:
        sys.exit(f"{tool.name}: exit status {result.status}\n{result.stderr}")
    return result.stdout


def call_costs(tools: Sequence[Tool], rounds: int, seconds: float) -> list[dict[str, float]]:
    """For each tool, the medians over interleaved rounds of what call_cost prints."""
    program = harness.compile_program(Path(__file__).parent / "call_cost.c")
    outputs = [[run_under(tool, program, seconds, tool.most_pairs) for tool in tools]
               for _ in range(rounds)]
    return [{name: statistics.median(map(float, re.findall(rf"(?m)^{name} (\S+)$", "".join(own))))
             for name in [*OPERATIONS, "peak_kib"]} for own in zip(*outputs)]


def print_call_costs(rounds: int, seconds: float) -> None:
    tools = [NO_TOOL, *SOUNDER, *([EZTRACE] if shutil.which("eztrace") else [])]
    costs = call_costs(tools, rounds, seconds)
    print(f"Nanoseconds added, two ranks, 8 bytes; median of {rounds} runs")
    headings = [heading for heading, _ in OPERATIONS.values()]
    print(f"{'':16}", *(f"{heading:>11}" for heading in [*headings, "Worst call", "Peak MiB"]))
    for tool, cost in zip(tools, costs):
        worst = max(cost[name] / calls for name, (_, calls) in OPERATIONS.items())
        growth = (cost["peak_kib"] - costs[0]["peak_kib"]) / 1024
        print(f"{tool.name:16}", *(f"{round(cost[name]):11}" for name in OPERATIONS),
              f"{round(worst):11}", f"{growth:+11.1f}")
    print("A round trip is two calls on each rank. Peak MiB is the growth of a rank's memory.")
    if EZTRACE not in tools:
        print("EZTrace is not installed (package eztrace).")


def print_hook_costs(rounds: int, seconds: float) -> None:
    program = harness.compile_program(Path(__file__).parent / "hook_cost.c",
                                      ("-O2", "-g", "-fopenmp"), mpi=False)
    print(f"Nanoseconds added, two threads under GCC's runtime, 8 bytes; median of {rounds} runs")
    print(f"{'':16}{'Region':>12}{'write':>12}")
    for tool in [NO_TOOL, *SOUNDER]:
        output = "".join(harness.must_run([*tool.before_launcher, program, seconds])
                         for _ in range(rounds))
        costs = [statistics.median(map(float, re.findall(rf"(?m)^{name} (\S+)$", output)))
                 for name in ("region", "write")]
        print(f"{tool.name:16}", *(f"{round(cost):11}" for cost in costs))


def hardware() -> str:
    model = re.search(r"(?m)^model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    mpi = harness.must_run(["mpirun", "--version"]).splitlines()[0]
    return (f"{model[1] if model else platform.machine()}, {harness.cores()} cores, "
            f"Linux {platform.release()}, {mpi}; load {os.getloadavg()[0]:.1f} at the start")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="runs of each tool")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each operation in a run")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("it takes at least one round")
    print(hardware(), end="\n\n", flush=True)
    print_call_costs(options.rounds, options.seconds)
    print(flush=True)
    print_hook_costs(options.rounds, options.seconds)


if __name__ == "__main__":
    main()
