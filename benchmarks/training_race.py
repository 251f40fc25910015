"""A race to a goal that then holds, against other trainers on `mujoco.batch`.

python benchmarks/training_race.py [HalfCheetah] [Quadruped]     after pip install ".[benchmark]"

Everyone has all the cores. The clock runs from making the environments, and stands still while a
policy is judged, which happens in the same environments for all. The time that counts is the first
from which every evaluation meets the goal, until half as much time again has passed.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym

import abreast
import training_rsl
import training_sb3
from tables import print_table

HOLD = 1.5
PATIENCE = 150  # seconds


class Referee:
    """A contestant calls it after each iteration, and stops when it returns true."""

    def __init__(self, envs: Any, is_met: Callable[[dict[str, Any]], bool]) -> None:
        self.envs, self._is_met = envs, is_met
        self.result = {"Seconds": math.inf, "Million steps": math.inf}
        self._start, self._next_look = time.monotonic(), 0.0

    def __call__(self, steps: int, policy: Callable[[], abreast.Policy]) -> bool:
        seconds = time.monotonic() - self._start
        if seconds < self._next_look:
            return False
        if not self._is_met(abreast.evaluate(self.envs, policy())):
            self.result = dict.fromkeys(self.result, math.inf)
        elif self.result["Seconds"] == math.inf:
            self.result = {"Seconds": seconds, "Million steps": steps / 1e6}
        self._start, self._next_look = time.monotonic() - seconds, 1.1 * seconds + 0.1
        first = self.result["Seconds"]
        return seconds >= (HOLD * first if first < math.inf else PATIENCE)


def ours(referee: Referee, seed: int, threads: int) -> None:
    """With the task's default settings, and a budget of a minute."""
    task, config = referee.envs.spec.id, referee.envs.spec.kwargs.get("config")
    if config is not None:
        task = gym.make_vec(task, 256, config=config, num_threads=threads)

    def watch(run: Any) -> None:
        if referee(run.steps, lambda: run.policy):
            run.stop()

    abreast.train(task, minutes=1, seed=seed, num_threads=threads, callback=watch, progress=False)


# By task: the judge's keywords, the goal, and the peer.
RACES = {
    "HalfCheetah": (
        {"id": "abreast/HalfCheetah-v5", "num_envs": 32},
        lambda figures: figures["mean_return"] >= 4800,
        training_sb3,
    ),
    "Quadruped": (
        {"id": "abreast/Quadruped-v0", "num_envs": 64, "config": training_rsl.TASK},
        lambda figures: figures["metrics"]["velocity_error"] < 0.2,
        training_rsl,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="*", default=[*RACES])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_intermixed_args()
    for race in options.races:
        keywords, is_met, peer = RACES[race]
        rows = {}
        for name, contestant in (("Abreast", ours), (peer.NAME, peer.train)):
            for seed in range(options.seeds):
                referee = Referee(gym.make_vec(**keywords), is_met)
                with contextlib.redirect_stdout(sys.stderr):
                    contestant(referee, seed, len(os.sched_getaffinity(0)))
                rows[f"{name}, {seed}"] = referee.result
                print(race, name, seed, referee.result, file=sys.stderr)
        print_table(f"{race}, by seed", rows)


if __name__ == "__main__":
    main()
