"""How fast `abreast train` learns, and whether its policies hold on real MuJoCo.

python benchmarks/training.py FOLDER [RUN ...]     after pip install ".[benchmark]"

Each run leaves its curve and its policy in the folder. The chart is drawn from all curves there.
"""

from __future__ import annotations

import argparse
import functools
import json
import time
from importlib import metadata
from pathlib import Path
from typing import Any

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import torch

import abreast
from abreast._cli import main
from abreast._core import available_cpus
from abreast._simulation.accuracy import quiet_mujoco
from abreast._tasks.resolving import resolve_task
from abreast._training.evaluation import evaluate
from abreast._training.settings import preset
from abreast._training.trainer import Trainer, make_envs
from training_peer import PEERS, SEEDS, train_peer

# By name: the task, the seed and the seconds.
RUNS = {
    **{f"HalfCheetah-{seed}": ("HalfCheetah", seed, 20 if seed < 3 else 5) for seed in SEEDS},
    "Ant-0": ("Ant", 0, 100),
    "Quadruped-0": ("Quadruped", 0, 600),
    "Go2-0": ("Go2", 0, 600),
}
GOAL = 3000
GO2 = "cmeel.prefix/share/example-robot-data/robots/go2_description/urdf/go2.urdf"


def train(name: str, folder: Path) -> dict[str, Any]:
    """Keeps the policy at growing intervals, and evaluates those once the clock has stopped."""
    task, seed, seconds = RUNS[name]
    env_id, keywords = resolve_task(go2_task_file(folder) if task == "Go2" else task)
    policy_file = folder / f"{name}.safetensors"
    make = functools.partial(make_envs, env_id, **keywords)
    start = time.monotonic()
    trainer = Trainer(make, preset(gym.spec(env_id).name), seed, threads=available_cpus())
    kept, now = [(0.0, 0, trainer.policy())], 0.0
    while now < seconds - 1:
        trainer.iterate()
        now = time.monotonic() - start
        if now > 1.1 * kept[-1][0] + 0.1 or now >= seconds - 1:
            kept.append((now, trainer.steps, trainer.policy()))
    trainer.policy_to_keep().save(policy_file)
    curve = [{"seconds": t, "steps": n, **evaluate(make(16), p, 1000)} for t, n, p in kept[1:]]
    policy = abreast.Policy.load(policy_file)
    final = evaluate(make(1024), policy, 2000)
    if f"{task}-v5" in gym.registry:
        episodes = 300 if final["terminated"] else 50  # Falls spread the returns widely.
        final["mujoco_return"] = return_on_mujoco(f"{task}-v5", policy, episodes)
    return {"curve": curve, "final": final}


def return_on_mujoco(env_id: str, policy: abreast.Policy, episodes: int) -> float:
    env, total = gym.make(env_id), 0.0
    for seed in range(episodes):
        obs, ended = env.reset(seed=seed)[0], False
        while not ended:
            obs, reward, terminated, truncated, _ = env.step(policy(obs))
            total, ended = total + float(reward), terminated or truncated
    return total / episodes


def go2_task_file(folder: Path) -> str:
    urdf = metadata.distribution("example-robot-data").locate_file(GO2)
    task_file = folder / "go2.toml"
    task_file.unlink(missing_ok=True)
    main(["init", str(urdf), "-o", str(task_file)])
    return str(task_file)


def describe(name: str, result: dict[str, Any]) -> str:
    key, sign, goal = "mean_return", 1, GOAL
    if "velocity_error" in result["curve"][0]:
        key, sign, goal = "velocity_error", -1, 0.2
    passed = [p["seconds"] for p in result["curve"] if sign * p[key] >= sign * goal]
    when = f"passes {goal} at {passed[0]:.1f} s" if passed else f"never passes {goal}"
    last = result["curve"][-1]
    final = ", ".join(f"{key} {value:.4g}" for key, value in result["final"].items())
    return f"{name}: {when}; after {last['seconds']:.0f} s and {last['steps']:,} steps: {final}"


def draw(results: dict[str, Any], path: Path) -> None:
    panels = [
        ("HalfCheetah: return", ("HalfCheetah", "SB3"), "mean_return", GOAL),
        ("Ant: return", ("Ant",), "mean_return", GOAL),
        ("Velocity error, m/s", ("Quadruped", "Go2"), "velocity_error", 0.2),
    ]
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
    for axis, (title, prefixes, key, goal) in zip(axes, panels, strict=True):
        for name in (name for name in results if name.startswith(prefixes)):
            group = name.partition("-")[0]
            points = np.array([(point["seconds"], point[key]) for point in results[name]["curve"]])
            label = None if group in axis.get_legend_handles_labels()[1] else group
            axis.plot(*points.T, f"C{prefixes.index(group)}", linewidth=1, label=label)
            axis.legend(fontsize=8, frameon=False)
        axis.axhline(goal, color="grey", linewidth=0.5)
        axis.set(title=title, xlabel="seconds of training", xscale="log", xlim=(0.3, None))
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="*", default=[*RUNS, *PEERS])
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    torch.optim.Adam([torch.zeros(1)])  # The first one imports more of PyTorch.
    for name in options.runs:
        with quiet_mujoco():
            result = train_peer(name, GOAL) if name in PEERS else train(name, options.folder)
        (options.folder / f"{name}.json").write_text(json.dumps(result))
        print(describe(name, result), flush=True)
    curves = {path.stem: json.loads(path.read_text()) for path in options.folder.glob("*.json")}
    draw(dict(sorted(curves.items())), options.folder / "training.png")
