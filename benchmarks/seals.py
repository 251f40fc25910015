"""The robot tasks of abreast-seals against those of seals, on one thread.

python benchmarks/seals.py [TASK ...]     after pip install ".[mujoco]" imageio packaging
                                          and pip install --no-deps seals==0.2.1
"""

from __future__ import annotations

import argparse
import importlib
import statistics
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

from abreast import _core
from abreast._simulation.speed import Side, race, speed_ratio

TASKS = ["Ant", "HalfCheetah", "Hopper", "Humanoid", "Swimmer", "Walker2d"]
WARM_UP = 100  # steps, after which the robots have fallen, as they lie for most of an episode


def our_side(task: str, num_envs: int) -> Side:
    envs = gym.make_vec(f"abreast-seals/{task}-v1", num_envs, num_threads=1)
    envs.reset(seed=0)
    rng, space = np.random.default_rng(0), envs.action_space
    actions = np.empty(space.shape, space.dtype)

    def prepare() -> None:
        actions[...] = rng.uniform(space.low, space.high)

    return Side(num_envs, prepare, lambda: envs.step(actions))


def seals_side(task: str) -> Side:
    """One bare environment: its wrappers and resets are left out of its cost."""
    env = gym.make(f"seals/{task}-v1").unwrapped
    env.reset(seed=0)
    rng, space = np.random.default_rng(0), env.action_space
    action = np.empty(space.shape, space.dtype)

    def prepare() -> None:
        action[...] = rng.uniform(space.low, space.high)

    return Side(1, prepare, lambda: env.step(action))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="TASK")
    parser.add_argument("--num-envs", type=int, default=512)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    # This file has the package's name, and would be found in its place.
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).resolve().parent]
    importlib.import_module("seals")

    print(f"Microseconds per environment step, on {_core.instruction_set()}.\n")
    print("| Task | Abreast | seals | Ratio |")
    print("|---|---|---|---|")
    for task in options.tasks:
        sides = {"ours": our_side(task, options.num_envs), "seals": seals_side(task)}
        for side in sides.values():
            side.run(WARM_UP)
        costs = race(sides, options.rounds, 0.2)
        medians = " | ".join(f"{1e6 * statistics.median(cost):.2f}" for cost in costs.values())
        print(
            f"| {task} | {medians} | {speed_ratio(costs['ours'], costs['seals']):.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
