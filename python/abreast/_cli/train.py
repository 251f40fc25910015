"""Train a policy with PPO, and write it to a policy file."""

from __future__ import annotations

import argparse
import contextlib
import functools
import json
import math
import os
import time
from pathlib import Path
from typing import Any

import gymnasium as gym

from abreast import _core
from abreast._base.extras import require
from abreast._cli import common
from abreast._tasks.resolving import resolve_task
from abreast._training.settings import Settings, preset
from abreast.adapters import _ray

_MINUTES = 5


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_task(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: the task's name + .safetensors"
    )
    parser.add_argument(
        "--minutes",
        type=common.duration,
        metavar="M",
        help=f"end within this wall time; default: {_MINUTES}, unless --steps is given",
    )
    parser.add_argument(
        "--steps", type=common.count, metavar="N", help="end after this many steps of all robots"
    )
    parser.add_argument("--resume", action="store_true", help="go on from FILE.checkpoint")
    parser.add_argument("--num-envs", type=common.count, metavar="N", help="default: by the task")
    parser.add_argument("--num-threads", type=common.count, metavar="N", help="default: all CPUs")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"change a setting: {', '.join(vars(Settings()))}",
    )
    parser.add_argument("--tensorboard", type=Path, metavar="FOLDER", help="write curves there")
    parser.add_argument("--ray", metavar="ADDRESS", help="collect on this Ray cluster")
    parser.add_argument(
        "--ray-actors", type=common.count, metavar="N", help="default: one for each of its CPUs"
    )
    common.add_seed(parser)
    common.add_json(parser)


def execute(options: argparse.Namespace) -> None:
    start = time.monotonic()
    env_id, keywords = resolve_task(options.task)
    task_name = gym.spec(env_id).name
    output = options.output or Path(f"{Path(keywords.get('config', task_name)).stem}.safetensors")
    _check_writable(output)
    if "config" in keywords and output.exists() and output.samefile(keywords["config"]):
        raise ValueError(f"{output} is the task file; -o takes a name for the policy")
    changes = options.set + ([f"num_envs={options.num_envs}"] if options.num_envs else [])
    settings = preset(task_name).changed(changes)
    if options.ray_actors and not options.ray:
        raise ValueError("--ray-actors needs --ray ADDRESS")
    minutes = options.minutes or (math.inf if options.steps else _MINUTES)

    torch = require("torch", "train", "training")
    require("safetensors", "train", "training")
    from abreast._training import run
    from abreast._training.checkpoint import Checkpoint
    from abreast._training.progress import Progress
    from abreast._training.trainer import Trainer, make_envs

    checkpoint = Checkpoint.read(run.checkpoint_path(output)) if options.resume else None
    if checkpoint is not None:
        settings = Settings.from_dict(checkpoint.facts["settings"]).changed(changes)
    # PyTorch overlooks a container's quota, and then crawls.
    threads = options.num_threads or min(torch.get_num_threads(), _core.available_cpus())
    make = functools.partial(make_envs, env_id, num_threads=options.num_threads, **keywords)
    budget = run.Budget(start, 60 * minutes, options.steps or math.inf)
    with contextlib.ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        trainer = Trainer(make, settings, options.seed, checkpoint, threads)
        if options.ray:
            ray = stack.enter_context(_ray.joined(options.ray))
            trainer.collect_on_ray(ray, options.ray_actors)
        progress = stack.enter_context(contextlib.closing(Progress(options.tensorboard)))
        result = run.run(trainer, budget, output, progress)
    figures = {"task": env_id, "policy": str(output), **result}
    print(json.dumps(figures) if options.json else _describe(figures), flush=True)
    if result["interrupted"]:
        raise KeyboardInterrupt


def _check_writable(output: Path) -> None:
    """Now, and not after minutes of training."""
    if output.is_dir():
        raise ValueError(f"{output} is a folder; -o takes the name of a file")
    if not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
        raise ValueError(f"cannot write {output}: {output.parent} is not a writable folder")


def _describe(figures: dict[str, Any]) -> str:
    lines = ["{task}: {steps:,} steps in all; this run took {seconds:.0f} s"]
    if "episodes" in figures:
        lines.append(
            "{episodes} episodes without exploration: mean return {mean_return:,.1f},"
            " mean length {mean_length:.0f}, {terminated:.1%} terminated"
        )
    if "velocity_error" in figures:
        lines.append("mean velocity error {velocity_error:.3f} m/s")
    lines.append("wrote {policy}; --resume goes on from here")
    return "\n".join(lines).format(**figures)
