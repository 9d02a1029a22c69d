"""Searches simulated agents, which speak the real protocol to the real engine."""

import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

RANKS = 128


@dataclass
class Outcome:
    report: Any
    rounds: list[float]
    ending: float
    peak_mib: float
    mpi_seconds: float
    asked: int
    answered: int
    busiest_followed: bool
    folder: Path


def search(agents: int, sites: int, rounds: int) -> Outcome:
    layers = [harness.BUILD / "obj" / f"{name}.a" for name in ("wire", "asl", "base")]
    program = harness.compile_program(harness.ROOT / "testsuite/bench/many_agents.c",
                                      ("-O2", *layers), mpi=False)
    folder = harness.fresh_folder()
    result = harness.run(["/usr/bin/time", "-f", "peak %M", harness.SOUNDER, "search", "--quiet",
                          "--json", "run.json", "--", program, agents, RANKS, sites, rounds],
                         folder, timeout=600)
    assert result.status == 0, result.stderr

    def numbers(name: str) -> list[float]:
        return list(map(float, re.findall(rf"(?m)^{name} (\S+)$", result.stdout + result.stderr)))

    return Outcome(json.loads((folder / "run.json").read_text()), numbers("round"),
                   time.time() - numbers("ended")[0], numbers("peak")[0] / 1024, numbers("mpi")[0],
                   int(numbers("asked")[0]), int(numbers("answered")[0]), numbers("busiest")[0] > 0,
                   folder)
