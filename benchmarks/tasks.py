"""Gymnasium's robot tasks against EnvPool and mujoco.batch, on one thread.

python benchmarks/tasks.py [TASK ...] [--fallen | --policies FOLDER]

Run it after pip install ".[benchmark]".
"""

from __future__ import annotations

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

import gymnasium as gym
import mujoco.batch
import numpy as np

import abreast
from abreast import _core
from abreast._simulation.accuracy import quiet_mujoco
from abreast._simulation.speed import Side, race, speed_ratio
from tables import print_table

TASKS = ["Ant", "HalfCheetah", "Hopper", "Humanoid", "Walker2d"]
NUM_ENVS = 1024
PEER_ENVS = 128  # enough to hide their overhead, and few enough to stay in their cache
WARM_UP = 150  # steps, after which episodes are out of phase

# Entries of qpos that put a robot on its back. The others fall by themselves.
ON_ITS_BACK = {"Ant": {3: 0.0, 4: 1.0}, "HalfCheetah": {2: np.pi}}


def random_actions(space: gym.spaces.Box, shape: tuple[int, ...]) -> tuple[Any, Any]:
    """An array, and a function that fills it afresh."""
    rng = np.random.default_rng(0)
    actions = np.empty((*shape, *space.shape), space.dtype)

    def refill() -> None:
        actions[...] = rng.uniform(space.low, space.high, actions.shape)

    return actions, refill


class Rollout:
    """A batch with its next actions, which are random unless there is a policy."""

    def __init__(
        self,
        task: str,
        num_envs: int,
        num_threads: int = 1,
        fallen: bool = False,
        policies: Path | None = None,
    ) -> None:
        keywords: dict[str, Any] = {"max_episode_steps": -1} if fallen else {}
        if fallen and task != "HalfCheetah":
            keywords["terminate_when_unhealthy"] = False
        self.envs = gym.make_vec(
            f"abreast/{task}-v5", num_envs, num_threads=num_threads, **keywords
        )
        self.observation = self.envs.reset(seed=0)[0]
        self.sim = self.envs.unwrapped.sim
        if fallen:
            for index, value in ON_ITS_BACK.get(task, {}).items():
                self.sim.qpos[:, index] = value
            self.envs.unwrapped.set_state(self.sim.qpos, self.sim.qvel)
        self.actions, self.refill = random_actions(self.envs.single_action_space, (num_envs,))
        self.policy = abreast.Policy.load(policies / f"{task}.safetensors") if policies else None

    def choose(self) -> None:
        if self.policy is None:
            self.refill()
        else:
            self.actions[...] = self.policy(self.observation)

    def step(self) -> None:
        self.observation = self.envs.step(self.actions)[0]

    def side(self) -> Side:
        return Side(len(self.actions), self.choose, self.step)


def abreast_side(task: str, num_envs: int = NUM_ENVS, num_threads: int = 1) -> Side:
    return Rollout(task, num_envs, num_threads).side()


def envpool_side(task: str) -> Side:
    import envpool  # slow to import, and most benchmarks do without it

    envs = envpool.make_gymnasium(f"{task}-v5", num_envs=PEER_ENVS, num_threads=1)
    envs.reset()
    actions, refill = random_actions(envs.action_space, (PEER_ENVS,))
    side = Side(PEER_ENVS, refill, lambda: envs.step(actions))
    side.run(WARM_UP)
    return side


def batch_side(env: Any, guide: Rollout) -> Side:
    """Physics only. Before each step MuJoCo is given the guide's states and actions, untimed."""
    batch = mujoco.batch.Batch(env.model, PEER_ENVS, nthread=1)
    qpos, qvel, ctrl = (batch.bind(name) for name in ("qpos", "qvel", "ctrl"))

    def prepare() -> None:
        guide.choose()
        qpos[:], qvel[:], ctrl[:] = guide.sim.qpos, guide.sim.qvel, guide.actions
        guide.step()

    side = Side(PEER_ENVS, prepare, lambda: batch.step(nstep=env.frame_skip))
    side.run(2)  # for its solver's warm start
    return side


def mean_contacts(env: Any, rollout: Rollout) -> float:
    counts = []
    for qpos in rollout.sim.qpos:
        env.data.qpos = qpos
        mujoco.mj_fwdPosition(env.model, env.data)
        counts.append(env.data.ncon)
    return statistics.mean(counts)


def measure(task: str, rounds: int, **situation: Any) -> dict[str, float]:
    """A row of the table."""
    ours, guide = Rollout(task, NUM_ENVS, **situation), Rollout(task, PEER_ENVS, **situation)
    for rollout in (ours, guide):
        rollout.side().run(WARM_UP)
    with quiet_mujoco():
        env = gym.make(f"{task}-v5").unwrapped
    peers = {"`mujoco.batch`": batch_side(env, guide)}
    if not any(situation.values()):  # EnvPool's robots cannot be put in a given state
        peers["EnvPool"] = envpool_side(task)
    costs = race({"Abreast": ours.side(), **peers}, rounds, 0.15)
    return {
        "Contacts": mean_contacts(env, ours),
        **{name: 1e6 * statistics.median(cost) for name, cost in costs.items()},
        "Ratio": min(speed_ratio(costs["Abreast"], costs[peer]) for peer in peers),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="TASK")
    parser.add_argument("--rounds", type=int, default=7)
    situation = parser.add_mutually_exclusive_group()
    situation.add_argument("--fallen", action="store_true", help="robots stay on the ground")
    situation.add_argument("--policies", type=Path, help="a folder with Ant.safetensors and so on")
    parser.add_argument("--json", type=Path, help="a file for the figures, which chart.py draws")
    options = parser.parse_args()

    rows = {
        task: measure(task, options.rounds, fallen=options.fallen, policies=options.policies)
        for task in options.tasks
    }
    print(f"Microseconds per environment step, on {_core.instruction_set()}.\n")
    print_table("Task", rows)
    mean = statistics.geometric_mean(row["Ratio"] for row in rows.values())
    print(f"\nThe ratios' geometric mean is {mean:.1f}.")
    if options.json:
        options.json.write_text(json.dumps(rows))


if __name__ == "__main__":
    main()
