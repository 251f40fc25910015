"""RLlib's runners step any Gymnasium vector environment, so they need only be told to use ours."""

from __future__ import annotations

import os
from typing import Any, TypeVar

import gymnasium as gym

from abreast._base import arguments

Config = TypeVar("Config")


def configure_rllib(config: Config, task: str, num_envs: int, **keywords: Any) -> Config:
    """Makes each env runner of an `AlgorithmConfig` step `num_envs` of `task` as one native batch.

    `keywords` are those of `gym.make_vec`. Here `num_threads` defaults to the CPUs that a runner
    reserves, and `obs_dtype` is best set to "float32".
    """
    if task not in gym.registry or gym.spec(task).vector_entry_point is None:
        raise ValueError(f"{task!r} is not the id of a vector environment, as 'abreast/Ant-v5' is")
    if "autoreset_mode" in keywords:
        raise ValueError("RLlib needs the default autoreset_mode: leave it out")
    builder: Any = config
    keywords.setdefault("num_threads", max(1, int(builder.num_cpus_per_env_runner)))
    for name in ("config", "xml_file"):
        # A runner may have another working folder.
        if isinstance(path := keywords.get(name), str | os.PathLike) and os.path.exists(path):
            keywords[name] = os.path.abspath(path)
    # The prefix makes Gymnasium import Abreast in the runner's process.
    builder.environment(f"abreast:{task}", env_config=keywords)
    builder.env_runners(
        num_envs_per_env_runner=arguments.whole_number("num_envs", num_envs, 1),
        gym_env_vectorize_mode=gym.VectorizeMode.VECTOR_ENTRY_POINT,
    )
    return config
