"""Runs the end-to-end tests that a pytest marker expression selects: run_tests.py 'not long'.

Those marked `parallel` run two at a time, and then the others alone. A test marked `timing` that
has failed runs a second time at the end. Further arguments go to pytest.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Sequence

WORKERS = 2
PARALLEL = "(parallel and not timing)"
#: Pytest's statuses when all tests have passed, when some have failed, and when there were none.
ORDERLY = (0, 1, 5)

Outcomes = dict[str, Any]


def run_pytest(*arguments: str) -> Outcomes:
    """What conftest.py has recorded for each test. Exits if pytest did not get through them."""
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder) / "outcomes.json"
        status = subprocess.call([sys.executable, "-m", "pytest", *arguments],
                                 env={**os.environ, "SOUNDER_TEST_OUTCOMES": str(record)})
        if status not in ORDERLY:
            sys.exit(f"pytest has ended with status {status}")
        outcomes: Outcomes = json.loads(record.read_text())
        return outcomes


def main(selection: str, flags: Sequence[str]) -> int:
    workers = min(WORKERS, len(os.sched_getaffinity(0)))
    together = ["-n", str(workers)] if workers > 1 and importlib.util.find_spec("xdist") else []
    outcomes = {**run_pytest(*flags, *together, "-m", f"({selection}) and {PARALLEL}"),
                **run_pytest(*flags, "-m", f"({selection}) and not {PARALLEL}")}
    repeated = {name: first for name, first in outcomes.items()
                if first["outcome"] == "failed" and first["timing"]}
    if repeated:
        outcomes.update((name, second) for name, second in run_pytest(*repeated).items()
                        if name in repeated and second["outcome"] != "skipped")
    for name, first in repeated.items():
        print(f"SECOND RUN {outcomes[name]['outcome']}: {name}\n    at first: {first['reason']}")
    for name, last in outcomes.items():
        if last["outcome"] == "failed":
            print(f"FAILED {name}\n    {last['reason']}")
    counts = Counter(last["outcome"] for last in outcomes.values())
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
