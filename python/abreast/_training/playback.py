"""Plays a clip's policy in real MuJoCo through `Controller`, and says how closely it follows."""

from __future__ import annotations

import contextlib
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np

from abreast._policies import Policy
from abreast._tasks.own.task import ID as TASK_ID
from abreast._tasks.tracking.task import TrackingTask
from abreast._training.in_mujoco import MujocoRobot


def play_in_mujoco(task: TrackingTask, policy: Policy) -> dict[str, Any]:
    """The robot starts at rest in the clip's first pose. A fall, as the task defines it, ends it.

    A robot from MJCF meets itself as its file says, even if training left that out.
    """
    values = task.complete.values
    collides = values["robot"]["self_collision"] or not task.complete.robot.from_urdf
    task = TrackingTask({**values, "robot": {**values["robot"], "self_collision": collides}})
    reference, episodes = task.complete.reference, task.episodes
    with contextlib.closing(gym.make_vec(TASK_ID, 1, task=task, num_threads=1)) as envs:
        robot = MujocoRobot(envs, policy, values["robot"]["imu"])
    robot.reset(episodes.start_qpos[0], 0)
    # The task's functions take MuJoCo's arrays as a batch of one.
    sim = SimpleNamespace(
        **{key: getattr(robot.data, key)[None] for key in ("qpos", "xpos", "xquat")}
    )
    errors, fell = list[float](), False
    while len(errors) < episodes.most_steps and not fell:
        robot.tick()
        time = np.array([(len(errors) + 1) * reference.period])
        view: Any = SimpleNamespace(sim=sim, state={"start": np.zeros((1, 1))}, time=time)
        errors.append(float(task.metrics["joint_error"](view)[0]))
        fell = bool(episodes.has_fallen(view)[0])
    return {
        "stayed_up": not fell,
        "reached_end": len(errors) - fell >= reference.last,
        "seconds": len(errors) * reference.period,
        "joint_error": float(np.mean(errors[: reference.last])),
        "worst_joint_error": max(errors[: reference.last]),
    }


def describe_tracking(figures: dict[str, Any]) -> list[str]:
    """The lines that an evaluation's `tracking` is printed as."""
    lines = [
        "{reached_end:.1%} follow the clip from its start to its end, with a mean joint error of"
        " {joint_error:.3f} rad".format(**figures)
    ]
    if played := figures.get("mujoco"):
        outcome = "stays up for all" if played["stayed_up"] else "falls after"
        late = ", past the clip's end" if played["reached_end"] and not played["stayed_up"] else ""
        lines.append(
            f"In MuJoCo, the robot {outcome} {played['seconds']:.2f} s{late}, with a mean joint"
            f" error of {played['joint_error']:.3f} rad, and {played['worst_joint_error']:.3f} at"
            " the worst tick"
        )
    return lines


def tracking_figures(
    task: TrackingTask, policy: Policy, figures: dict[str, Any], in_mujoco: bool
) -> dict[str, Any]:
    """`figures` are those of episodes that started at the clip's first frame."""
    return {
        "reached_end": figures["final_metrics"]["reached_end"],
        "joint_error": figures["metrics"]["joint_error"],
        **({"mujoco": play_in_mujoco(task, policy)} if in_mujoco else {}),
    }
