"""What a user's own terms add to a step, and how the built-in tasks compare with a release's.

    python benchmarks/own_terms.py [--release FOLDER]

FOLDER is a release, installed with `pip install --no-deps --target FOLDER`.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import abreast  # noqa: F401

ROBOTS = 1024
ROUNDS = 40
STEPS = 20
TASKS = ["Quadruped-v0", "Ant-v5", "HalfCheetah-v5", "Hopper-v5", "Humanoid-v5", "Walker2d-v5"]

OF_THE_STATE = {
    "rewards": {
        "home": lambda view: -0.1 * np.linalg.norm(view.sim.qpos[:, :2], axis=1),
        "calm": lambda view: -1e-3 * np.sum(view.sim.qvel[:, 6:] ** 2, axis=1),
        "high": lambda view: np.exp(-((view.sim.qpos[:, 2] - 0.3) ** 2) / 0.01),
        "soft": lambda view: -0.01 * np.abs(view.action).mean(axis=1),
    },
    "terminations": {"strayed": lambda view: np.abs(view.sim.qpos[:, 0]) > 50},
    "observations": {"waves": lambda view: np.sin(view.sim.qpos[:, 7:])},
}
WITH_POSES = OF_THE_STATE | {
    "rewards": OF_THE_STATE["rewards"]
    | {"high": lambda view: view.sim.xpos[:, 4::3, 2].mean(axis=1)}
}


def stepper(task: str, **keywords: Any) -> Callable[[], float]:
    """Returns what times some steps under fresh random actions."""
    envs = gym.make_vec(f"abreast/{task}", ROBOTS, num_threads=1, **keywords)
    envs.reset(seed=0)
    rng = np.random.default_rng(0)

    def run() -> float:
        actions = rng.uniform(-1, 1, (STEPS, *envs.action_space.shape)).astype(np.float32)
        start = time.thread_time()
        for action in actions:
            envs.step(action)
        return time.thread_time() - start

    return run


def show_ratio(name: str, one: Callable[[], float], other: Callable[[], float]) -> None:
    ratios = [one() / other() for _ in range(ROUNDS)]
    low, *_, high = statistics.quantiles(ratios, n=10)
    print(f"{name:<58} {statistics.median(ratios):.3f}   ({low:.3f} to {high:.3f})", flush=True)


def against_release(task: str, folder: str) -> None:
    """The release steps in a process of its own, in turn with this one."""
    command = [sys.executable, __file__, "--serve", task]
    environment = {**os.environ, "PYTHONPATH": folder}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as peer:

        def theirs() -> float:
            assert peer.stdin and peer.stdout
            print(file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        show_ratio(f"{task}, over the release", stepper(task), theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", metavar="FOLDER")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        run = stepper(options.serve)
        for _ in sys.stdin:
            print(run(), flush=True)
        return

    print("A step's time: the median ratio, and from the first decile to the last")
    for name, terms in (("six terms", OF_THE_STATE), ("six terms, one of xpos,", WITH_POSES)):
        for trace in (True, False):
            label = f"Quadruped with {name} {'traced' if trace else 'in Python'}"
            show_ratio(label, stepper(TASKS[0], trace=trace, **terms), stepper(TASKS[0]))
    for task in TASKS if options.release else ():
        against_release(task, options.release)
    start = time.perf_counter()
    gym.make_vec(f"abreast/{TASKS[0]}", 4096, trace=True, **WITH_POSES)
    print(f"Making 4,096 of those with traced terms takes {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
