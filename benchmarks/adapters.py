"""What the adapters add to a step, beside each library's own loop over Gymnasium's environments."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv
from tianshou.env import DummyVectorEnv

from abreast._simulation.accuracy import quiet_mujoco
from abreast.adapters import SB3VecEnv, TianshouVectorEnv


def step_and_restart(venv: Any, actions: Any) -> None:
    _, _, terminated, truncated, _ = venv.step(actions)
    if (ended := np.flatnonzero(terminated | truncated)).size:
        venv.reset(ended)


def microseconds(venv: Any, step: Callable[[Any, Any], Any], actions: Any, seconds: float) -> float:
    """For each environment's step."""
    venv.reset()
    step(venv, actions[0])
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        step(venv, actions[calls % len(actions)])
        calls += 1
    return 1e6 * elapsed / (calls * actions.shape[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="HalfCheetah-v5")
    parser.add_argument("--num-envs", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=2)
    arguments = parser.parse_args()

    def native() -> Any:
        return gym.make_vec(f"abreast/{arguments.task}", arguments.num_envs, num_threads=1)

    def plain(venv: Any, actions: Any) -> None:
        venv.step(actions)

    singles = [lambda: Monitor(gym.make(arguments.task))] * arguments.num_envs
    cases = {
        "the native batch": (native(), plain),
        "SB3VecEnv, info_keys=()": (SB3VecEnv(native(), info_keys=()), plain),
        "SB3VecEnv": (SB3VecEnv(native()), plain),
        "DummyVecEnv on MuJoCo": (DummyVecEnv(singles), plain),
        "TianshouVectorEnv, info_keys=()": (
            TianshouVectorEnv(native(), info_keys=()),
            step_and_restart,
        ),
        "TianshouVectorEnv": (TianshouVectorEnv(native()), step_and_restart),
        "DummyVectorEnv on MuJoCo": (DummyVectorEnv(singles), step_and_restart),
    }
    actions = np.random.default_rng(0).uniform(-1, 1, (64, *native().action_space.shape))
    costs = {name: microseconds(*case, actions, arguments.seconds) for name, case in cases.items()}
    for name, cost in costs.items():
        print(f"{name:32} {cost:8.2f} us a step, {cost / costs['the native batch']:6.2f} x native")


if __name__ == "__main__":
    with quiet_mujoco():
        main()
