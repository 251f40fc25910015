"""A clip of our quadruped trotting, for the tests of tracking."""

import gymnasium as gym
import numpy as np

from abreast._tasks.tracking.task import TrackingTask
from walker import QUADRUPED

SPEED, HEADING = 0.3, 2.0  # m/s, and rad from the world's x
JOINTS = [
    f"{end}_{side}_{joint}"
    for end in ("front", "hind")
    for side in ("left", "right")
    for joint in ("roll", "pitch", "knee")
]


def frames(seconds=2.0, fps=30):
    """The rows of its CSV file. Feet that stand do not slip."""
    time = np.arange(round(seconds * fps) + 1)[:, None] / fps
    phase = (2 * time + [0, 0.5, 0.5, 0]) % 1
    ahead = SPEED / 2 * (abs(phase - 0.5) - 0.25)
    below = 0.28 - 0.05 * np.maximum(-np.sin(2 * np.pi * phase), 0)
    bend = np.arccos(np.hypot(ahead, below) / 0.4)
    legs = np.stack([0 * bend, bend - np.arctan2(ahead, below), -2 * bend], axis=2)
    place = SPEED * time * [np.cos(HEADING), np.sin(HEADING), 0] + [1, -2, 0.302]
    turn = np.tile([0, 0, np.sin(HEADING / 2), np.cos(HEADING / 2)], (len(time), 1))
    return np.hstack([place, turn, legs.reshape(-1, 12)])


def as_text(rows, separator=","):
    return "".join(separator.join(f"{value:.8f}" for value in row) + "\n" for row in rows)


def task_of(clip, robot=(), motion=(), **sections):
    robot, motion = {"file": QUADRUPED, **dict(robot)}, {"file": clip, **dict(motion)}
    return TrackingTask({"robot": robot, "motion": motion, **sections})


def make(task, num_envs=4, **keywords):
    keywords = {"num_threads": 1, "autoreset_mode": "same_step"} | keywords
    return gym.make_vec("abreast/Task-v0", num_envs, task=task, **keywords)


def replay(envs):
    """The actions that the clip itself suggests."""
    return envs.layout.unflatten(envs.observation_flat)["clip_action"]
