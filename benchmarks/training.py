"""What `abreast train` reaches within a budget, measured in Gymnasium's own MuJoCo tasks.

python benchmarks/training.py FOLDER [TASK ...] [--seconds S | --steps N]

Each run leaves its policy and its result in the folder, and one that is there is not run again. The
table and the chart are of all the results there.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

import abreast
from abreast._simulation.accuracy import quiet_mujoco
from abreast._training.checkpoint import Checkpoint
from abreast._training.curves import Curves
from abreast._training.outputs import Paths
from tables import print_table

TASKS = ("Hopper", "Walker2d", "HalfCheetah", "Ant", "Humanoid")
EPISODES = 20


def return_on_mujoco(task: str, policy: abreast.Policy) -> float:
    env, total = gym.make(f"{task}-v5"), 0.0
    for seed in range(EPISODES):
        obs, ended = env.reset(seed=seed)[0], False
        while not ended:
            obs, reward, terminated, truncated, _ = env.step(policy(obs))
            total, ended = total + float(reward), terminated or truncated
    return total / EPISODES


def measure(task: str, seed: int, file: Path, options: argparse.Namespace) -> dict[str, Any]:
    budget = {"steps": options.steps} if options.steps else {"minutes": options.seconds / 60}
    abreast.train(task, seed=seed, output=file, num_threads=options.num_threads, **budget)
    policy = abreast.Policy.load(file)
    with quiet_mujoco():
        on_mujoco = return_on_mujoco(task, policy)
    curves = Curves(Checkpoint.read(Paths.of(file).checkpoint)).columns()
    return {
        "steps": policy._training["steps"],
        "mujoco": on_mujoco,
        "abreast": abreast.evaluate(task, policy, episodes=64, num_threads=options.num_threads),
        "curve": [curves[name].tolist() for name in ("steps", "episode/return")],
    }


def summary(runs: list[dict[str, Any]]) -> dict[str, float]:
    returns = [run["mujoco"] for run in runs]
    return {
        "Million steps": float(np.median([run["steps"] for run in runs])) / 1e6,
        "Median on MuJoCo": float(np.median(returns)),
        "Worst": min(returns),
        "Best": max(returns),
        "Median on Abreast": float(np.median([run["abreast"]["mean_return"] for run in runs])),
    }


def draw(results: dict[str, list[dict[str, Any]]], path: Path) -> None:
    size = 2.3 * len(results), 2.4
    figure, axes = plt.subplots(1, len(results), figsize=size, layout="constrained", squeeze=False)
    for axis, (task, runs) in zip(axes[0], results.items(), strict=True):
        for run in runs:
            steps, returns = np.array(run["curve"])[:, ~np.isnan(run["curve"][1])]
            smooth = np.convolve(returns, np.full(15, 1 / 15), "valid")
            axis.plot(steps[7:-7] / 1e6, smooth, "C0", linewidth=0.7)
        axis.set(title=task, xlabel="million steps")
    axes[0, 0].set_ylabel("return while exploring")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--steps", type=float, help="in place of --seconds")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--num-threads", type=int)
    options = parser.parse_intermixed_args()
    options.folder.mkdir(exist_ok=True)
    for task in options.tasks:
        for seed in range(options.seeds):
            if not (file := options.folder / f"{task}-{seed}.json").exists():
                result = measure(task, seed, file.with_suffix(".safetensors"), options)
                file.write_text(json.dumps(result))
    files = {task: sorted(options.folder.glob(f"{task}-*.json")) for task in TASKS}
    results = {
        task: [json.loads(f.read_text()) for f in each] for task, each in files.items() if each
    }
    print_table("Task", {task: summary(runs) for task, runs in results.items()})
    draw(results, options.folder / "training.png")


if __name__ == "__main__":
    main()
