"""Optuna's side of tuning.py: reads the task as JSON, and prints its choice for each seed.

It uses its default sampler, starts from the same baseline, and knows the order of numbers.
"""

import json
import sys
from typing import Any

import optuna


def ordered(axis: list[str]) -> bool:
    return all(value.replace(".", "", 1).isdigit() for value in axis)


def choose(task: Any, seed: int, noises: list[float]) -> list[str]:
    table = {tuple(setting): cost for setting, cost in task["table"]}
    worst: float = max(filter(None, table.values()))
    axes = [sorted(axis, key=float) if ordered(axis) else axis for axis in task["axes"]]

    def setting_of(trial: Any) -> list[str]:
        return [axis[trial.suggest_int(str(i), 0, len(axis) - 1)] if ordered(axis)
                else trial.suggest_categorical(str(i), axis) for i, axis in enumerate(axes)]

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial({str(i): axis.index(first) if ordered(axis) else first
                         for i, (axis, first) in enumerate(zip(axes, next(iter(table))))})
    study.optimize(lambda trial: (table[tuple(setting_of(trial))] or 2 * worst)
                   * noises[trial.number], n_trials=task["trials"])
    return setting_of(study.best_trial)


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    given = json.load(sys.stdin)
    print(json.dumps([choose(given, int(seed), noises)
                      for seed, noises in given["noises"].items()]))
