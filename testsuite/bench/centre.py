"""Measures the engine under many simulated agents, the cost of a watch, and the centre's speed."""

import argparse
import re
import shutil
import statistics
import struct
import time
from pathlib import Path

import harness
import many_agents
import spools

#: The position of that record in agents/wire/records.def.
DONE = 11
ON_TWO_NODES = {"SLURM_JOB_ID": "1", "SLURM_JOB_CPUS_PER_NODE": "2(x2)",
                "SLURM_MEM_PER_NODE": "8000"}


def print_rounds(agents: int) -> None:
    outcome = many_agents.search(agents, sites=200, rounds=8)
    print(f"{agents} simulated agents of {many_agents.RANKS} ranks and 200 sites, "
          "on the engine's cores")
    print(f"A round: median {statistics.median(outcome.rounds):.2f} s, longest "
          f"{max(outcome.rounds):.2f} s; the end {outcome.ending:.1f} s; the engine's peak "
          f"{outcome.peak_mib:.0f} MiB; {outcome.answered} of {outcome.asked} questions answered")


def spooled(*command: harness.Word, env: harness.Variables = None) -> tuple[Path, str]:
    """The spool file of a job, once its agent has closed it, and the job's output."""
    folder = harness.fresh_folder()
    with harness.started([harness.SOUNDER, "watch", "--spool", folder, "--", *command],
                         env=env) as process:
        output = harness.finish(process).stdout
        time.sleep(1)
    return next(folder.iterdir()), output


def spooled_cost(path: Path) -> float:
    """The two costs that end the last record of the type `done`."""
    rest, cost = b"".join(spools.chunks_of(path)), 0.0
    while rest:
        size, kind = struct.unpack_from("<IB", rest)
        cost = sum(struct.unpack("<dd", rest[5 + size - 16:5 + size])) if kind == DONE else cost
        rest = rest[5 + size:]
    return cost


def print_watch_cost(runs: int) -> None:
    if not shutil.which("lmp"):
        print("LAMMPS is not installed (package lammps).")
        return
    command = harness.mpirun(2, "lmp", "-log", "none", "-in",
                             harness.ROOT / "examples/lammps/in.melt")
    shares: dict[str, list[float]] = {"to a spool file": [], "with the engine": []}
    for _ in range(runs):
        path, output = spooled(*command)
        seconds = float(re.findall(r"Loop time of (\S+)", output)[0])
        shares["to a spool file"].append(spooled_cost(path) / (2 * seconds))
        output = harness.must_run([harness.SOUNDER, "watch", "--json", "-", "--", *command])
        overhead = float(re.findall(r'"overhead_seconds": ([^,\s]+)', output)[0])
        seconds = float(re.findall(r"Loop time of (\S+)", output)[0])
        shares["with the engine"].append(overhead / (2 * seconds))
    print(f"A watch of LAMMPS in.melt ({seconds:.1f} s on two ranks): calls and samples times "
          f"their cost, and the CPU time of the agent; {runs} runs")
    for name, values in shares.items():
        print(f"{name:16} median {statistics.median(values):.2%}, most {max(values):.2%}")


def timed(*arguments: harness.Word, folder: Path) -> tuple[float, str]:
    start = time.monotonic()
    result = harness.run([harness.SOUNDER, *arguments], folder, timeout=900)
    assert result.status == 0, result.stderr
    return time.monotonic() - start, result.stdout


def print_centre(jobs: int) -> None:
    program = harness.compile_program(harness.ROOT / "testsuite/system/programs/paced.c")
    sources = [spooled(*harness.mpirun(4, program, "last_is_late"))[0],
               spooled(*harness.mpirun(2, program, "computing"))[0],
               spooled("sh", "-c", "head -c 1G /dev/zero | cksum", env=ON_TWO_NODES)[0]]
    folder = harness.fresh_folder()
    (folder / "spool").mkdir()
    contents = [spools.chunks_of(source) for source in sources]
    for key in range(jobs):
        spools.copy_job(sources[key % 3], contents[key % 3], folder / "spool", key)
    size = statistics.mean(source.stat().st_size for source in sources)
    ingesting, text = timed("centre", "--spool", "spool", folder=folder)
    assert text.startswith(f"{jobs} jobs "), text
    print(f"{jobs} copies of three real jobs of 1 to 4 ranks, {size / 1000:.0f} kB each")
    ranking = timed("centre", folder=folder)[0]
    again = timed("centre", "--spool", "spool", folder=folder)[0]
    print(f"Ingesting and ranking {ingesting:.1f} s; ranking {ranking:.2f} s; "
          f"with another look at the spool {again:.2f} s")
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=1024, help="0 leaves that part out")
    parser.add_argument("--runs", type=int, default=5, help="of LAMMPS; likewise")
    parser.add_argument("--jobs", type=int, default=100_000, help="likewise")
    options = parser.parse_args()
    for measure, size in [(print_rounds, options.agents), (print_watch_cost, options.runs),
                          (print_centre, options.jobs)]:
        if size:
            measure(size)
            print(flush=True)


if __name__ == "__main__":
    main()
