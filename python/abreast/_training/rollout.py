"""rollout: a policy and a batch of environments, run together without Python."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abreast import _core
from abreast._base import arguments
from abreast._policies import Policy
from abreast._structured.batch import Batch
from abreast._structured.buffer import Cut, cut
from abreast._tasks.vector import RobotVectorEnv


def rollout(
    envs: Any,
    policy: Policy,
    steps: int,
    *,
    deterministic: bool = False,
    memory: ArrayLike | None = None,
) -> Batch:
    """Take `steps` steps from where `envs` stand, and give arrays of shape (steps, num_envs, ...).

    An episode that ends restarts at once, whatever the `autoreset_mode`. Actions are drawn from the
    policy's Gaussian unless `deterministic`. A recurrent policy starts from `memory`, by default
    zeros; pass `batch.memory[-1]` to go on. docs/training.md lists the keys.
    """
    native = native_of(envs)
    if not isinstance(policy, Policy):
        raise ValueError(f"expected an abreast.Policy, got {type(policy).__name__}")
    steps = arguments.whole_number("steps", steps, 1, 2**31 - 1)
    shape = envs.num_envs, policy._native.memory_size()
    rows = np.zeros(0) if memory is None else arguments.real_array("memory", memory, shape)
    try:
        result = native.run_policy(policy._native, steps, bool(deterministic), rows)
    finally:
        envs._follow_native()
    if result is None:
        raise ValueError("the policy gave an action that is not finite; the rollout stopped there")

    arrays, info_shapes = result
    infos, start = {}, 0
    for name, info_shape in info_shapes.items():
        infos[name] = cut(arrays["info"], Cut.of(start, info_shape))
        start += math.prod(info_shape)
    if envs._structured:
        arrays.update({key: envs.layout.unflatten(arrays[key]) for key in ("obs", "final_obs")})
    return Batch({**arrays, "info": infos})


def native_of(envs: Any) -> _core.Environment:
    if not isinstance(envs, RobotVectorEnv):
        raise ValueError(
            "a rollout runs in C++, so it needs one of Abreast's robot tasks as gym.make_vec"
            f" returns it, without wrappers; got {type(envs).__name__}"
        )
    return envs._opened()
