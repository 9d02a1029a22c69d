"""Measures the speed and the memory of `sounder analyze`, beside `otf2-print --silent`."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time

import harness
from traces import make_trace

RANKS = 16
TRACES = [("halo", 2_700), ("halo", 27_000), ("ring", 5_500), ("ring", 55_000)]
ROUNDS = 3


def measure(*command: harness.Word) -> tuple[float, float]:
    """The command's seconds and its peak memory in MiB."""
    start = time.monotonic()
    with subprocess.Popen(harness.words(command), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.monotonic() - start, usage.ru_maxrss / 1024


def main() -> None:
    print(f"Made-up traces of {RANKS} ranks; median of {ROUNDS} interleaved runs")
    print(f"{'':6}{'Events':>12}{'analyze s':>11}{'M events/s':>12}{'Peak MiB':>10}"
          f"{'otf2-print s':>14}{'Ratio':>7}")
    for shape, steps in TRACES:
        anchor = make_trace(shape, RANKS, steps)
        report = anchor.parent / "run.json"
        runs = [(*measure(harness.SOUNDER, "analyze", "--db", anchor.parent / f"{number}.db",
                          "--json", report, anchor),
                 measure("otf2-print", "--silent", anchor)[0]) for number in range(ROUNDS)]
        seconds, memory, peer = (statistics.median(run[i] for run in runs) for i in range(3))
        events = json.loads(report.read_text())["run"]["events"]
        print(f"{shape:6}{events:12,}{seconds:11.2f}{events / seconds / 1e6:12.1f}{memory:10.0f}"
              f"{peer:14.2f}{seconds / peer:7.1f}", flush=True)
        shutil.rmtree(anchor.parent)


if __name__ == "__main__":
    main()
