"""Step a batch of robots under a policy or random actions, and print the speed and the returns."""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm

from abreast import _core
from abreast._cli import common
from abreast._policies import Policy
from abreast._policies.acting import Actor, keywords_for
from abreast._tasks.resolving import resolve_task
from abreast._visualisation.video import Video
from abreast.wrappers import RecordLog


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_task(parser)
    parser.add_argument("--policy", type=Path, metavar="FILE", help="default: random actions")
    parser.add_argument("--num-envs", type=int, default=4096, metavar="N", help="default: 4096")
    parser.add_argument("--num-threads", type=int, metavar="N", help="default: all CPUs")
    parser.add_argument("--precision", choices=("float32", "float64"), default="float32")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--seconds", type=common.duration, default=3.0, help="default: 3")
    length.add_argument("--steps", type=int, metavar="N", help="run this many steps instead")
    parser.add_argument("--log", type=Path, metavar="FILE", help="write an HDF5 log")
    parser.add_argument(
        "--log-envs", type=int, nargs="+", metavar="I", help="the environments to log; default: 0"
    )
    parser.add_argument(
        "--video", type=Path, metavar="FILE", help="film environment 0, as .mp4, .webm or .gif"
    )
    parser.add_argument(
        "--video-seconds",
        type=common.duration,
        default=10.0,
        metavar="S",
        help="the greatest length of the video; default: 10",
    )
    common.add_seed(parser)
    common.add_json(parser)


def execute(options: argparse.Namespace) -> None:
    if options.steps is not None and options.steps < 1:
        raise ValueError(f"--steps {options.steps}: it must be at least 1")
    if options.log_envs and not options.log:
        raise ValueError("--log-envs needs --log FILE")
    env_id, keywords = resolve_task(options.task)
    policy = Policy.load(options.policy) if options.policy else None
    envs: Any = gym.make_vec(
        env_id,
        options.num_envs,
        num_threads=options.num_threads,
        precision=options.precision,
        **keywords,
        **keywords_for(policy),
    )
    try:
        actor = Actor(policy, envs, options.policy) if policy else None
        video = options.video and Video(options.video, envs.unwrapped, options.video_seconds)
        if options.log:
            envs = RecordLog(envs, options.log, options.log_envs or [0])
        figures = {
            "task": env_id,
            "num_envs": envs.num_envs,
            "precision": options.precision,
            "instruction_set": _core.instruction_set(),
            **_roll_out(envs, options, actor, video),
        }
    finally:
        envs.close()
    print(json.dumps(figures) if options.json else _describe(figures), flush=True)
    if video:
        video.write()


class _Episodes:
    """Returns and lengths, without the step that only resets an environment."""

    def __init__(self, num_envs: int) -> None:
        self._ended = np.zeros(num_envs, bool)
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, int)
        self._count = self._total_length = 0
        self._total_return = 0.0

    def add(self, reward: Any, ended: Any) -> None:
        self._returns += reward
        self._lengths += ~self._ended
        self._count += int(ended.sum())
        self._total_return += float(self._returns[ended].sum())
        self._total_length += int(self._lengths[ended].sum())
        self._returns[ended] = self._lengths[ended] = 0
        self._ended = ended

    def figures(self) -> dict[str, Any]:
        return {
            "episodes": self._count,
            "mean_return": self._total_return / self._count if self._count else None,
            "mean_length": self._total_length / self._count if self._count else None,
            "mean_return_so_far": float(self._returns.mean()),
        }


def _roll_out(
    envs: gym.vector.VectorEnv[Any, Any, Any],
    options: argparse.Namespace,
    actor: Actor | None,
    video: Video | None,
) -> dict[str, Any]:
    space = envs.action_space
    assert isinstance(space, gym.spaces.Box)
    rng = np.random.default_rng(options.seed)
    episodes = _Episodes(envs.num_envs)
    envs.reset(seed=options.seed)
    if video:
        video.capture()
    steps, stepping, done = 0, 0.0, 0.0
    start = time.perf_counter()
    bar_format = "{percentage:3.0f}%|{bar:30}| {desc}"
    with tqdm(total=1.0, bar_format=bar_format, leave=False, disable=None) as bar:
        while done < 1:
            actions = actor.act() if actor else _random_actions(space, rng)
            before = time.perf_counter()
            _, reward, terminated, truncated, _ = envs.step(actions)
            now = time.perf_counter()
            stepping += now - before
            steps += 1
            if video:
                video.capture()
            if actor:
                actor.stepped(terminated | truncated)
            episodes.add(reward, terminated | truncated)
            done = steps / options.steps if options.steps else (now - start) / options.seconds
            speed = steps * envs.num_envs / stepping
            bar.set_description_str(f"{envs.num_envs:,} robots, {speed:,.0f} steps/s", False)
            bar.update(min(done, 1) - bar.n)
    return {"steps": steps, "seconds": stepping, "steps_per_second": speed, **episodes.figures()}


def _random_actions(space: gym.spaces.Box, rng: np.random.Generator) -> Any:
    return space.low + (space.high - space.low) * rng.random(space.shape, np.float32)


def _describe(figures: dict[str, Any]) -> str:
    lines = [
        "{task}: {num_envs:,} environments, {precision} on {instruction_set}",
        "{steps:,} steps of each in {seconds:.2f} s: {steps_per_second:,.0f} steps/s",
        "{episodes:,} episodes ended: mean return {mean_return:.1f}, mean length {mean_length:.1f}"
        if figures["episodes"]
        else "no episode has ended; mean return so far {mean_return_so_far:.1f}",
    ]
    return "\n".join(lines).format(**figures)
