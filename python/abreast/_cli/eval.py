"""Run a policy for whole episodes, and print its returns, its falls, its metrics and its gait."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from abreast._cli import common
from abreast._training.evaluation import evaluate
from abreast._training.gait import describe_gait
from abreast._training.playback import describe_tracking
from abreast._training.progress import telling_metrics


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_task(parser)
    parser.add_argument("--policy", type=Path, metavar="FILE", required=True)
    parser.add_argument("--episodes", type=common.count, metavar="N", help="default: 256")
    parser.add_argument("--num-threads", type=common.count, metavar="N", help="default: all CPUs")
    parser.add_argument(
        "--in-mujoco",
        action="store_true",
        help="judge a gait or a clip in real MuJoCo, through Controller",
    )
    common.add_seed(parser)
    common.add_json(parser)


def execute(options: argparse.Namespace) -> None:
    figures = evaluate(
        options.task,
        options.policy,
        episodes=options.episodes,
        seed=options.seed,
        num_threads=options.num_threads,
        in_mujoco=options.in_mujoco,
    )
    lines = describe_evaluation(figures)
    lines += [f"reward {name}: {mean:.4g} a step" for name, mean in figures["rewards"].items()]
    lines += describe_gait(figures["gait"]) if "gait" in figures else []
    lines += describe_tracking(figures["tracking"]) if "tracking" in figures else []
    print(json.dumps(with_released_keys(figures)) if options.json else "\n".join(lines))


def with_released_keys(figures: dict[str, Any]) -> dict[str, Any]:
    """Programs read the velocity error from the top level of `abreast train --json`."""
    error = figures.get("metrics", {}).get("velocity_error")
    return figures if error is None else {**figures, "velocity_error": error}


def describe_evaluation(figures: dict[str, Any]) -> list[str]:
    first = (
        "{episodes} episodes without exploration: mean return {mean_return:,.1f},"
        " mean length {mean_length:.0f}, {terminated:.1%} terminated"
    )
    means, finals = figures["metrics"], figures["final_metrics"]
    return [first.format(**figures)] + [
        f"{name}: mean {means[name]:.3g}, and {finals[name]:.3g} at an episode's end"
        for name in telling_metrics(means)
    ]
