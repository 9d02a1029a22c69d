"""Records a real program's whole space as a table for tuning.py.

    record_space.py TABLE.csv PASSES OPTIONS... -- COMMAND...

The options and the command are those of `sounder tune`. Each pass has its own random order, so that
the machine's slow minutes hit other settings each time, and a setting keeps its median figure. One
that always fails has none.
"""

import csv
import json
import statistics
import subprocess
import sys
import tempfile

from harness import SOUNDER


def main(table: str, passes: str, *rest: str) -> None:
    figures: dict[tuple[str, ...], list[float]] = {}
    for seed in range(int(passes)):
        with tempfile.TemporaryDirectory() as folder:
            tuning = json.loads(subprocess.check_output(
                [SOUNDER, "tune", "--db", f"{folder}/db", "--json", "-", "--method", "random",
                 "--seed", str(seed), "--runs", "100000", *rest]))
        for trial in tuning["trials"]:
            if trial["purpose"] != "confirmation":
                found = figures.setdefault(tuple(trial["setting"].values()), [])
                found += [trial["value"]] if trial["status"] == "ok" else []
    axes = [[each["value"] for each in parameter["values"]] for parameter in tuning["parameters"]]

    def order(item: tuple[tuple[str, ...], list[float]]) -> list[int]:
        return [axis.index(value) for axis, value in zip(axes, item[0])]

    with open(table, "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*(parameter["name"] for parameter in tuning["parameters"]), "figure"])
        writer.writerows([*setting, f"{statistics.median(found):.4g}" if found else ""]
                         for setting, found in sorted(figures.items(), key=order))


if __name__ == "__main__":
    main(*sys.argv[1:])
