"""Gymnasium's robot tasks against EnvPool and mujoco.batch, on one thread.

python benchmarks/tasks.py [TASK ...]        after pip install ".[benchmark]"
"""

from __future__ import annotations

import argparse
import statistics
from typing import Any

import envpool
import gymnasium as gym
import mujoco.batch
import numpy as np

from abreast import _core
from abreast._speed import Side, race, speed_ratio

TASKS = ["Ant", "HalfCheetah", "Hopper", "Humanoid", "Walker2d"]
NUM_ENVS = 1024
PEER_ENVS = 128  # enough to hide their overhead, and few enough to stay in their cache
WARM_UP = 150  # steps, after which episodes are out of phase

# The open intervals of qpos in which an episode goes on.
HEALTHY = {
    "Ant": {2: (0.2, 1.0)},
    "Hopper": {1: (0.7, np.inf), 2: (-0.2, 0.2)},
    "Humanoid": {2: (1.0, 2.0)},
    "Walker2d": {1: (0.8, 2.0), 2: (-1.0, 1.0)},
}


def random_actions(space: gym.spaces.Box, shape: tuple[int, ...]) -> tuple[Any, Any]:
    """An array, and a function that fills it afresh."""
    rng = np.random.default_rng(0)
    actions = np.empty((*shape, *space.shape), space.dtype)

    def refill() -> None:
        actions[...] = rng.uniform(space.low, space.high, actions.shape)

    return actions, refill


def abreast_side(task: str, num_envs: int = NUM_ENVS, num_threads: int = 1) -> Side:
    envs = gym.make_vec(f"abreast/{task}-v5", num_envs, num_threads=num_threads)
    envs.reset(seed=0)
    actions, refill = random_actions(envs.single_action_space, (num_envs,))
    return Side(num_envs, refill, lambda: envs.step(actions))


def envpool_side(task: str) -> Side:
    envs = envpool.make_gymnasium(f"{task}-v5", num_envs=PEER_ENVS, num_threads=1)
    envs.reset()
    actions, refill = random_actions(envs.action_space, (PEER_ENVS,))
    return Side(PEER_ENVS, refill, lambda: envs.step(actions))


def batch_side(task: str) -> Side:
    """Physics only: actions, episode ends and resets are all outside the timed call."""
    env = gym.make(f"{task}-v5").unwrapped
    batch = mujoco.batch.Batch(env.model, PEER_ENVS, nthread=1)
    qpos, qvel, ctrl = (batch.bind(name) for name in ("qpos", "qvel", "ctrl"))
    actions, refill = random_actions(env.action_space, (PEER_ENVS,))
    time_limit = gym.spec(f"{task}-v5").max_episode_steps
    age = np.full(PEER_ENVS, time_limit)
    env.reset(seed=0)

    def prepare() -> None:
        ended = age >= time_limit
        for index, (low, high) in HEALTHY.get(task, {}).items():
            ended |= (qpos[:, index] <= low) | (qpos[:, index] >= high)
        for i in np.flatnonzero(ended):
            env.reset()
            qpos[i], qvel[i], age[i] = env.data.qpos, env.data.qvel, 0
        age[:] += 1
        refill()
        ctrl[:] = actions

    return Side(PEER_ENVS, prepare, lambda: batch.step(nstep=env.frame_skip))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="TASK")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    print(f"Microseconds per environment step, on {_core.instruction_set()}.\n")
    print("| Task | Abreast | EnvPool | `mujoco.batch` | Ratio to the faster |")
    print("|---|---|---|---|---|")
    ratios = []
    for task in options.tasks:
        sides = {"ours": abreast_side(task), "pool": envpool_side(task), "batch": batch_side(task)}
        for side in sides.values():
            side.run(WARM_UP)
        costs = race(sides, options.rounds, 0.2)
        ratios.append(min(speed_ratio(costs["ours"], costs[peer]) for peer in ("pool", "batch")))
        medians = " | ".join(f"{1e6 * statistics.median(cost):.2f}" for cost in costs.values())
        print(f"| {task} | {medians} | {ratios[-1]:.1f} |", flush=True)
    print(f"| Geometric mean | | | | {statistics.geometric_mean(ratios):.1f} |")


if __name__ == "__main__":
    main()
