"""A functional step and a rollout, against a step of the Gymnasium environment.

All three take the same random actions from the same states, on one thread. They are timed in turn,
and each ratio is the median over the rounds.
"""

from __future__ import annotations

import argparse
import time

import gymnasium as gym
import numpy as np

import abreast

TASKS = ("Ant-v5", "HalfCheetah-v5", "Humanoid-v5", "Quadruped-v0")
STRETCH = 10


def ratios(task: str, num_envs: int, rounds: int) -> list[float]:
    envs = gym.make_vec(task, num_envs, num_threads=1)
    env = abreast.functional.make(task, num_envs, num_threads=1)
    envs.reset(seed=0)
    state, rng, measured = env.reset(0), np.random.default_rng(0), []
    for _ in range(3 + rounds):
        actions = rng.uniform(-1, 1, (STRETCH, num_envs, env.action_size)).astype(np.float32)
        times, start = [time.perf_counter()], state
        for action in actions:
            envs.step(action)
        times.append(time.perf_counter())
        for action in actions:
            state = env.step(state, action)
        times.append(time.perf_counter())
        env.rollout(start, actions)
        gymnasium, *ours = np.diff([*times, time.perf_counter()])
        measured.append(np.divide(ours, gymnasium))
    return list(np.median(measured[3:], axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--num-envs", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    print("| Task | `step` / Gymnasium's | `rollout` / Gymnasium's |\n|---|---|---|")
    for task in TASKS:
        step, rollout = ratios(f"abreast/{task}", options.num_envs, options.rounds)
        print(f"| {task} | {step:.2f} | {rollout:.2f} |")


if __name__ == "__main__":
    main()
