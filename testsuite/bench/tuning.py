"""How near to the best setting each method gets with a tenth of a space.

`sounder tune` runs a stand-in that looks the setting up in a table and adds seeded noise of 5%.
Three tables are made up; those in spaces/ were recorded from real programs by record_space.py.
Optuna takes part if the Python that runs this, or $OPTUNA_PYTHON, has it.
"""

import csv
import itertools
import json
import math
import os
import random
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

import harness

HERE = Path(__file__).parent
SEEDS = range(1, int(os.environ.get("SEEDS", "20")) + 1)
NOISE = 0.05

#: For each setting its true cost, or None if it fails. The first is the baseline.
Table = dict[tuple[str, ...], Optional[float]]

LOOK_UP = """BEGIN { getline n < "count"; close("count"); print n + 1 > "count"
                     for (i = 0; i <= n + 0; i++) getline noise < "noise" }
             $1 == key && NF > 1 { print "cost", $2 * noise; found = 1 } END { exit !found }"""


def tabulate(cost: Callable[..., Optional[float]], *axes: Sequence[Any]) -> Table:
    return {tuple(map(str, setting)): cost(*setting) for setting in itertools.product(*axes)}


def valley(x: int, y: int, z: int) -> float:
    """Narrow and slanted: no parameter can be tuned alone."""
    return 1 + 0.05 * (x - y - 1) ** 2 + 0.012 * (x + y - 9) ** 2 + 0.03 * (z - 0.5 * x - 2) ** 2


def plateaus(limit: int, algorithm: str, binding: str, idle: int) -> float:
    """Steps and categories. The best algorithm depends on the limit, and `idle` does nothing."""
    large = limit >= 64
    speeds = {"a": 1.3, "b": 1.0 if large else 1.5, "c": 1.2, "d": 1.12, "e": 1.45}
    return (1 if large else 1.25) * (1.1 if limit > 128 else 1) * speeds[algorithm] * \
        {"none": 1.2, "core": 1, "socket": 1.08}[binding] + 0 * idle


def corners(threads: int, block: int, layout: str) -> Optional[float]:
    """The best setting lies beside those that run out of memory."""
    if threads * block > 1024 or (layout == "packed" and block < 8):
        return None
    return (0.25 + 1 / threads + 0.004 * threads) * (1 + 6 / block) * \
        {"rows": 1.25, "columns": 1.5, "tiles": 1.1, "packed": 1, "mixed": 1.35}[layout]


def recorded(name: str) -> Table:
    with open(HERE / "spaces" / f"{name}.csv", newline="") as file:
        rows = list(csv.reader(file))[1:]
    return {tuple(row[:-1]): float(row[-1]) if row[-1] else None for row in rows}


def spaces() -> dict[str, Table]:
    return {
        "valley": tabulate(valley, range(8), range(8), range(8)),
        "plateaus": tabulate(plateaus, [2 ** n for n in range(2, 10)], "abcde",
                             ["none", "core", "socket"], range(4)),
        "corners": tabulate(corners, [1, 2, 4, 6, 8, 12, 16, 24, 32],
                            [8, 2, 4, 16, 32, 64, 128, 256],
                            ["rows", "columns", "tiles", "packed", "mixed"]),
        "tiles (recorded)": recorded("tiles"),
        "LAMMPS (recorded)": recorded("lammps"),
    }


def axes_of(table: Table) -> list[list[str]]:
    return [list(dict.fromkeys(column)) for column in zip(*table)]


def noises(seed: int) -> list[float]:
    generator = random.Random(seed)
    return [math.exp(generator.gauss(0, NOISE)) for _ in range(200)]


def with_sounder(table: Table, method: str, seed: int) -> tuple[str, ...]:
    folder, axes, trials = harness.fresh_folder(), axes_of(table), len(table) // 10
    (folder / "table").write_text("".join(f"/{'/'.join(setting)} {cost or ''}\n"
                                          for setting, cost in table.items()))
    (folder / "noise").write_text("".join(f"{noise}\n" for noise in noises(seed)))
    (folder / "space.yaml").write_text(json.dumps(
        {"parameters": [{"name": f"p{i}", "values": axis} for i, axis in enumerate(axes)]}))
    key = "".join(f"/{{p{i}}}" for i in range(len(axes)))
    runs = max(n for n in range(2 * trials) if n - 2 * min(n // 7, 10) <= trials)
    tuning = json.loads(harness.must_run(
        [harness.SOUNDER, "tune", "--space", "space.yaml", "--method", method, "--seed", seed,
         "--runs", runs, "--minimize", "cost", "--harmless", "count", "--in-place", "--json", "-",
         "--", "awk", "-v", f"key={key}", LOOK_UP, "table"], folder))
    assert sum(trial["purpose"] != "confirmation" for trial in tuning["trials"]) <= trials
    return tuple(tuning["candidate"]["setting"].values())


def with_optuna(table: Table) -> Optional[list[tuple[str, ...]]]:
    task = {"axes": axes_of(table), "table": list(table.items()), "trials": len(table) // 10,
            "noises": {seed: noises(seed) for seed in SEEDS}}
    python = os.environ.get("OPTUNA_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import optuna"], capture_output=True).returncode:
        return None
    chosen = subprocess.check_output([python, HERE / "tuning_optuna.py"], input=json.dumps(task),
                                     text=True)
    return [tuple(setting) for setting in json.loads(chosen)]


def excess(table: Table, chosen: Optional[list[tuple[str, ...]]]) -> str:
    if chosen is None:
        return "not installed"
    best = min(filter(None, table.values()))
    shares = [(table[setting] or math.inf) / best - 1 for setting in chosen]
    return f"{statistics.median(shares):.1%} ({statistics.mean(shares):.1%})"


def main() -> None:
    row = "{:20}{:>9}{:>8}{:>16}{:>16}{:>16}".format
    print(f"Simulated tunings: the median (and mean) cost above the best, over {len(SEEDS)} seeds")
    print(row("space", "settings", "trials", "model", "random", "Optuna"))
    for name, table in spaces().items():
        with ThreadPoolExecutor(harness.cores()) as pool:
            ours = [list(pool.map(lambda seed: with_sounder(table, method, seed), SEEDS))
                    for method in ("model", "random")]
        print(row(name, len(table), len(table) // 10,
                  *(excess(table, chosen) for chosen in [*ours, with_optuna(table)])), flush=True)


if __name__ == "__main__":
    main()
