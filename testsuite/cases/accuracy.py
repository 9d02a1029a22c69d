"""Searches all planted cases at three strengths, their twins and the mixed programs, and prints
how often and how well each property is found. Arguments choose cases by a part of their id."""

import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Optional

import harness
from planting import Case, Judge, all_cases
from trial import Trial, is_place, needs_twin, search

STRENGTHS = (1, 0.6, 0.3)
LEAST_RECALL, MOST_FALSE_ALARMS = 0.95, 0.02


@dataclass
class Score:
    planted: int = 0
    #: With the right line, and the right cause where one was planted.
    found: int = 0
    false_alarms: int = 0
    #: Of each finding: its seconds less the true ones, and the true ones.
    errors: list[tuple[float, float]] = field(default_factory=list)


@dataclass
class Board:
    scores: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    runs: int = 0
    alarmed_runs: int = 0
    mixes: int = 0
    ordered_mixes: int = 0

    def add_alarms(self, label: str, trial: Trial, planted: bool) -> None:
        alarms = trial.false_alarms(planted)
        self.runs += 1
        self.alarmed_runs += bool(alarms)
        for name in alarms:
            self.scores[name].false_alarms += 1
            print(f"{label}: false alarm of {name}, {trial.result.json['totals'].get(name)} s "
                  f"where the stopwatch saw {trial.lost(name):.3f} s", flush=True)

    def add_findings(self, label: str, trial: Trial) -> None:
        for step, job, planted in trial.each_planted():
            score = self.scores[planted.name]
            score.planted += 1
            finding = next(iter(trial.findings_at(step, planted)), None)
            cause = planted.cause
            if not finding:
                print(f"{label}: missed {planted.name}", flush=True)
            elif cause and not (finding["cause"]
                                and is_place(finding["cause"], job, cause.function, cause.marker)):
                print(f"{label}: {planted.name} has the cause {finding['cause']}", flush=True)
            else:
                score.found += 1
            if finding and planted.judge is not Judge.UNTIMED:
                lost = trial.lost(planted.name, step, planted.marker)
                score.errors.append((finding["seconds"] - lost, lost))

    def add_order(self, label: str, trial: Trial) -> None:
        names = [planted.name for _, _, planted in trial.each_planted()]
        reported = dict.fromkeys(finding["property"] for finding in harness.findings(trial.result)
                                 if finding["property"] in names)
        right = list(reported) == sorted(names, key=trial.lost, reverse=True)
        self.mixes += 1
        self.ordered_mixes += right
        if not right:
            print(f"{label}: wrong order {list(reported)}", flush=True)


def try_case(board: Board, label: str, case: Case, cluster: Optional[harness.Cluster]) -> None:
    mixed = label.startswith("mixed-")
    for strength in STRENGTHS[:1] if mixed else STRENGTHS:
        trial = search(case, "planted", cluster, strength)
        if needs_twin(case) or (case.has_twin and strength == 1):
            trial.twin = search(case, "twin", cluster, strength)
            board.add_alarms(f"{label} twin", trial.twin, planted=False)
        board.add_findings(f"{label} at {strength}", trial)
        board.add_alarms(f"{label} at {strength}", trial, planted=True)
        if mixed:
            board.add_order(label, trial)


def show(board: Board) -> bool:
    """Prints the table, and returns whether it meets the targets."""
    print(f"\n{'property':22}{'recall':>9}{'false alarms':>14}{'median error':>22}{'worst':>8}")
    for name, score in sorted(board.scores.items()):
        line = f"{name:22}{f'{score.found}/{score.planted}':>9}{score.false_alarms:>14}"
        if score.errors:
            seconds = statistics.median(abs(error) for error, _ in score.errors)
            shares = [abs(error / lost) for error, lost in score.errors]
            line += f"{seconds:>13.3f} s{statistics.median(shares):>7.1%}{max(shares):>8.1%}"
        print(line)
    found = sum(score.found for score in board.scores.values())
    planted = sum(score.planted for score in board.scores.values())
    print(f"\nRecall: {found} of {planted} planted problems ({found / planted:.1%})")
    print(f"False alarms: in {board.alarmed_runs} of {board.runs} searches "
          f"({board.alarmed_runs / board.runs:.1%})")
    print(f"Mixed problems in the right order: {board.ordered_mixes} of {board.mixes}")
    return (found >= LEAST_RECALL * planted and board.ordered_mixes == board.mixes
            and board.alarmed_runs <= MOST_FALSE_ALARMS * board.runs)


def main(parts: list[str]) -> int:
    board = Board()
    for topic, cases in all_cases().items():
        for case in cases:
            label = f"{topic}-{case.name}"
            if parts and not any(part in label for part in parts):
                continue
            if obstacle := case.obstacle():
                print(f"{label} is left out: {obstacle}")
                continue
            cluster = harness.Cluster(2) if case.two_nodes else None
            try:
                if cluster:
                    cluster.create()
                try_case(board, label, case, cluster)
            finally:
                if cluster:
                    cluster.destroy()
    if not board.runs:
        sys.exit(f"no case has {' or '.join(parts)} in its id")
    return 0 if show(board) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
