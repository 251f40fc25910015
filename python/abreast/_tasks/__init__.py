"""Gymnasium environments over the native tasks. Importing this registers them."""

import warnings

import gymnasium as gym

from abreast import _core
from abreast._tasks import seals_ids
from abreast._tasks.single import RobotEnv
from abreast._tasks.vector import RobotVectorEnv

__all__ = ["RobotEnv", "RobotVectorEnv"]

for _entry in _core.task_entries():
    if _entry.name.startswith("seals/"):
        continue
    gym.register(
        f"abreast/{_entry.name}",
        entry_point="abreast._tasks:RobotEnv",
        vector_entry_point="abreast._tasks:RobotVectorEnv",
        max_episode_steps=_entry.max_episode_steps,
        reward_threshold=_entry.reward_threshold,
        kwargs={"task": _entry.name},
    )

for _name in ("Locomotion-v0", "Quadruped-v0", "Quadruped-v1"):
    gym.register(
        f"abreast/{_name}",
        entry_point="abreast._tasks.locomotion.envs:LocomotionEnv",
        vector_entry_point="abreast._tasks.locomotion.envs:LocomotionVectorEnv",
        max_episode_steps=1000,
        kwargs={"task": _name},
    )

# Gymnasium takes any id that has a later version for one that is going away.
warnings.filterwarnings("ignore", ".*abreast/Quadruped-v0 is out of date", DeprecationWarning)

gym.register(
    "abreast/Task-v0",
    entry_point="abreast._tasks.own.task:TaskEnv",
    vector_entry_point="abreast._tasks.own.task:TaskVectorEnv",
)

seals_ids.register()
