"""Records a real program's whole space as a table for tuning.py.

    record_space.py TABLE.csv PASSES OPTIONS... -- COMMAND...

The options and the command are those of `sounder tune`. Each setting keeps its lowest figure of
the passes, since noise only adds time. One that fails has none.
"""

import csv
import json
import subprocess
import sys
import tempfile

from harness import SOUNDER


def main(table: str, passes: str, *rest: str) -> None:
    figures: dict[tuple[str, ...], list[float]] = {}
    for _ in range(int(passes)):
        with tempfile.TemporaryDirectory() as folder:
            tuning = json.loads(subprocess.check_output(
                [SOUNDER, "tune", "--db", f"{folder}/db", "--json", "-", "--method", "exhaustive",
                 *rest]))
        for trial in tuning["trials"]:
            if trial["purpose"] != "confirmation":
                found = figures.setdefault(tuple(trial["setting"].values()), [])
                found += [trial["value"]] if trial["status"] == "ok" else []
    with open(table, "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*(parameter["name"] for parameter in tuning["parameters"]), "figure"])
        writer.writerows([*setting, f"{min(found):.4g}" if found else ""]
                         for setting, found in figures.items())


if __name__ == "__main__":
    main(*sys.argv[1:])
