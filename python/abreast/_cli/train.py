"""Train a policy with PPO, and write it to a policy file."""

from __future__ import annotations

import argparse
import json
import shlex
from pathlib import Path
from typing import Any

from abreast._cli import common
from abreast._cli.eval import describe_evaluation, with_released_keys
from abreast._training.outputs import Paths
from abreast._training.settings import Settings
from abreast._training.source import Source
from abreast._training.training import MINUTES, Job


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_task(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: the task's name + .safetensors"
    )
    parser.add_argument(
        "--minutes",
        type=common.duration,
        metavar="M",
        help=f"end within this wall time; default: {MINUTES}, unless --steps is given",
    )
    parser.add_argument(
        "--steps", type=common.count, metavar="N", help="end after this many steps of all robots"
    )
    parser.add_argument("--resume", action="store_true", help="go on from FILE.checkpoint")
    parser.add_argument("--warm-start", type=Path, metavar="FILE", help="start from this policy")
    parser.add_argument(
        "--teacher",
        type=Path,
        metavar="FILE",
        help="first imitate this policy, which may observe the critic's terms",
    )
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
    parser.add_argument("--ray", metavar="ADDRESS", help="train on this Ray cluster")
    parser.add_argument(
        "--ray-actors", type=common.count, metavar="N", help="default: one for each of its CPUs"
    )
    common.add_seed(parser)
    common.add_json(parser)


def execute(options: argparse.Namespace) -> None:
    source = Source(options.task, options.num_threads)
    file, _, name = (
        options.task.rpartition(":") if ".py:" in options.task else (options.task, "", "")
    )
    stem = name or (Path(file).stem if source.keywords else source.name)
    output = options.output or Path(f"{stem}.safetensors")
    if output.exists() and Path(file).exists() and output.samefile(file):
        raise ValueError(f"{output} is the task file; -o takes a name for the policy")
    changes = options.set + ([f"num_envs={options.num_envs}"] if options.num_envs else [])
    job = Job(
        source, options.minutes, options.steps, options.seed, output, options.resume,
        options.warm_start, options.teacher, options.tensorboard, True, options.ray,
        options.ray_actors, changes,
    )  # fmt: skip
    _, result = job.carry_out(None, reports=True)
    figures = {"task": source.env_id, "policy": str(output), **with_released_keys(result)}
    if "best_steps" in result:
        figures["best_policy"] = str(Paths.of(output).best)
    print(json.dumps(figures) if options.json else _describe(figures, options.task), flush=True)
    if result["interrupted"]:
        raise KeyboardInterrupt


def _describe(figures: dict[str, Any], task: str) -> str:
    lines = ["{task}: {steps:,} steps in all; this run took {seconds:.0f} s".format(**figures)]
    if "episodes" in figures:
        lines += describe_evaluation(figures)
    lines.append(f"wrote {figures['policy']}; --resume goes on from here")
    if figures.get("best_steps", figures["steps"]) != figures["steps"]:
        lines.append("{best_policy}, from step {best_steps:,}, did better".format(**figures))
    watch = shlex.join(["abreast", "view", task, "--policy", figures["policy"]])
    lines.append(f'to watch it in a browser: pip install ".[view]" && {watch}')
    return "\n".join(lines)
