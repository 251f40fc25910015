"""The whole Go1 task, against its own bare physics and against EnvPool's Go1 joystick task.

All three run MuJoCo Playground's Go1 scene on one thread, five steps of 4 ms for each action, under
fresh random actions. They are timed in turn, and each ratio is the median over the rounds.

The bare physics is `Simulator.step(5)` on the task's model, without randomisation. It replays the
motor commands that the task has just given, from the task's own states, in stretches short enough
that the robots stay in like postures.
"""

from __future__ import annotations

import argparse
import statistics
import time
from importlib import metadata
from typing import Any

import gymnasium as gym
import numpy as np

import abreast

GO1 = metadata.distribution("envpool-assets-mujoco-large").locate_file(
    "envpool_assets_mujoco_large/mujoco/playground/assets/mujoco_playground/_src/locomotion/go1/"
    "xmls/scene_mjx_feetonly_flat_terrain.xml"
)
STRETCH = 10


def random_actions(rng: np.random.Generator, count: int) -> list[Any]:
    return [rng.uniform(-1, 1, (count, 12)).astype(np.float32) for _ in range(STRETCH)]


def time_steps(envs: Any, actions: list[Any]) -> float:
    """Microseconds for one step of one environment."""
    start = time.perf_counter()
    for action in actions:
        envs.step(action)
    return (time.perf_counter() - start) * 1e6 / (len(actions) * len(actions[0]))


def time_task_and_physics(envs: Any, bare: abreast.Simulator, actions: list[Any]) -> list[float]:
    # A step of each, not timed, brings it back into the caches.
    envs.step(actions[-1])
    bare.step(envs.frame_skip)
    bare.qpos, bare.qvel = envs.sim.qpos, envs.sim.qvel
    task, commands = 0.0, []
    for action in actions:
        task += time_steps(envs, [action]) / len(actions)
        commands.append(envs.sim.ctrl.copy())
    physics = 0.0
    for command in commands:
        bare.ctrl = command
        start = time.perf_counter()
        bare.step(envs.frame_skip)
        physics += time.perf_counter() - start
    return [task, physics * 1e6 / (len(actions) * bare.num_envs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", default=str(GO1), help="another file; EnvPool is then left out")
    parser.add_argument("--num-envs", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()

    config = {"robot": {"file": options.robot}}
    envs = gym.make_vec("abreast/Locomotion-v0", options.num_envs, config=config, num_threads=1)
    envs.reset(seed=0)
    bare = abreast.Simulator(envs.unwrapped.sim.model, options.num_envs, num_threads=1)
    peer = None
    if options.robot == str(GO1):
        import envpool

        peer = envpool.make_gymnasium("Go1JoystickFlatTerrain-v1", num_envs=64, num_threads=1)
        peer.reset()
    rng = np.random.default_rng(0)
    for _ in range(10):
        time_steps(envs, random_actions(rng, options.num_envs))

    rounds = []
    for _ in range(options.rounds):
        times = time_task_and_physics(envs.unwrapped, bare, random_actions(rng, options.num_envs))
        rounds.append([*times, time_steps(peer, random_actions(rng, 64)) if peer else np.nan])
    task, physics, envpools = np.transpose(rounds)
    print(f"task {np.median(task):.2f} us, bare physics {np.median(physics):.2f} us a step")
    print(f"task / bare physics: {statistics.median(task / physics):.2f}")
    if peer:
        print(f"EnvPool {np.median(envpools):.1f} us; / task: {np.median(envpools / task):.1f}")


if __name__ == "__main__":
    main()
