"""The workloads of census.py. Run as a program, this times them for it in another build of Abreast.

It uses only the public interface, so any release can run it.
"""

from __future__ import annotations

import pickle
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import abreast

# Runs a stretch of work, and returns the processor's seconds for one step of one environment.
Workload = Callable[[], float]
NUM_ENVS = 256


def seconds_in(work: Callable[[], object]) -> float:
    start = time.thread_time()
    work()
    return time.thread_time() - start


def scene(path: str, states: dict[str, Any], steps: int, num_envs: int = NUM_ENVS) -> Workload:
    """Time steps from the given states, which repeat to fill the batch."""
    sim = abreast.Simulator(abreast.Model.load(path), num_envs, num_threads=1)

    def run() -> float:
        sim.reset()
        for name, rows in states.items():
            getattr(sim, name)[:] = np.resize(rows, getattr(sim, name).shape)
        sim.step(2)  # for the solver's warm start
        return seconds_in(lambda: sim.step(steps)) / (num_envs * steps)

    return run


def task(name: str, keywords: dict[str, Any], steps: int) -> Workload:
    """Whole steps of a task under random actions, once its episodes are out of phase."""
    envs = gym.make_vec(f"abreast/{name}", NUM_ENVS, num_threads=1, **keywords)
    envs.reset(seed=0)
    envs.action_space.seed(0)

    def run() -> float:
        actions = [envs.action_space.sample() for _ in range(steps)]
        return seconds_in(lambda: [envs.step(one) for one in actions]) / (NUM_ENVS * steps)

    for _ in range(100 // steps):
        run()
    return run


def serve() -> None:
    """Reads a workload's function and arguments, or None to run the last one once more."""
    while sys.stdin.buffer.peek(1):
        if request := pickle.load(sys.stdin.buffer):
            workload = globals()[request[0]](*request[1])
        else:
            print(workload(), flush=True)


if __name__ == "__main__":
    serve()
